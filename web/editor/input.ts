import type Quill from "quill/core.js";
import type { Delta as QuillDelta } from "quill/core.js";
import { canonical, equal } from "../../src/document/json.js";
import { type Delta, type Marks, type Rich, slice, tidyMarks } from "../../src/document/rich/text.js";
import type { RoomDocument } from "../../src/room/layout.js";
import { el } from "./drawing/dom.js";
import { type Caret, caretAt, type Place, textAt } from "./place.js";
import { createQuill, fromQuill, parseMarks, toQuill } from "./quill.js";
import type { PageView } from "./view.js";

export interface InputEvents {
  /** The person changed the text. `from` is where. */
  typed(from: Caret, delta: Delta): void;
  /** Quill and the room agree again after typing. `text` is what was typed last. */
  settled(text: string): void;
  moved(): void;
}

/** The one Quill of the page. It moves into the text that has the caret; every other text is plain elements. */
export class TextInput {
  readonly quill: Quill;
  place: Place | undefined;
  readonly #room: RoomDocument;
  readonly #view: PageView;
  readonly #events: InputEvents;
  #host: HTMLElement | undefined;
  #typing = false;

  constructor(room: RoomDocument, view: PageView, events: InputEvents) {
    this.#room = room;
    this.#view = view;
    this.#events = events;
    this.quill = createQuill(el("div"));
    this.quill.on("text-change", (change, before, source) => source === "user" && this.#typed(change, before));
    // Quill learns of a moved caret a moment late, and would take the next letter for a replacement of the old selection.
    this.quill.root.addEventListener(
      "beforeinput",
      ({ isComposing }) => isComposing || this.quill.selection.update("silent"),
    );
    this.quill.on("selection-change", () => events.moved());
    this.quill.on("composition-start", () => this.#host?.classList.add("ed-composing"));
    this.quill.on("composition-end", () => {
      this.#host?.classList.remove("ed-composing");
      queueMicrotask(() => this.#sync());
    });
  }

  get focused(): boolean {
    return this.quill.hasFocus();
  }

  /** Whether Quill is ahead of the room, and must be left alone. */
  get busy(): boolean {
    return this.#typing || (this.quill.composition.isComposing && this.focused);
  }

  /** The selection, or the last one if the focus is elsewhere. */
  get caret(): Caret | undefined {
    const { selection } = this.quill;
    const { index, length } = (this.focused && selection.getRange()[0]) || selection.savedRange;
    return this.place && caretAt(this.place, index, index + length);
  }

  /** Shows the room's text at `caret` and selects there. Returns false if the page has no such text. */
  open(caret: Caret, focus = true): boolean {
    const { quill } = this;
    const host = this.#view.field(caret);
    if (host !== this.#host || !focus || !this.focused) this.close();
    if (!host || !focus) return !!host;
    this.place = { id: caret.id, field: caret.field };
    if (!this.#host) {
      this.#host = host;
      quill.setContents(toQuill(textAt(this.#room, caret)), "silent");
      quill.root.ariaLabel = host.dataset.label ?? "Text";
      host.firstElementChild?.replaceChildren(quill.container);
    } else this.#sync();
    const last = quill.getLength() - 1;
    const [start, end] = [Math.min(caret.start, last), Math.min(caret.end, last)];
    const now = this.focused ? this.caret : undefined;
    // Selecting again would turn a backward selection round, and forget a mark that waits for the next letter.
    if (now?.start !== start || now.end !== end) {
      quill.root.focus({ preventScroll: true });
      quill.setSelection(start, end - start, "silent");
    }
    return true;
  }

  close(): void {
    const { place } = this;
    [this.place, this.#host] = [undefined, undefined];
    const { composition, container, scroll, selection } = this.quill;
    // A composition whose text is taken off the page never ends by itself. What it had not committed is dropped.
    [composition.isComposing, selection.composing] = [false, false];
    scroll.batchEnd();
    container.closest(".ed-composing")?.classList.remove("ed-composing");
    container.remove();
    if (place) this.#view.paint(place);
  }

  /** The marks that the next letter gets. */
  get marks(): Marks {
    return parseMarks(this.quill.getFormat().marks) ?? {};
  }

  set marks(marks: Marks) {
    const tidied = tidyMarks(marks);
    this.quill.format("marks", tidied ? canonical(tidied) : false, "silent");
  }

  #sync(): void {
    if (!this.place || this.busy) return;
    const change = this.quill.getContents().diff(toQuill(textAt(this.#room, this.place)));
    if (change.ops.length > 0) this.quill.updateContents(change, "api");
  }

  #typed(change: QuillDelta, before: QuillDelta): void {
    const { place } = this;
    if (!place) return;
    const rich = textAt(this.#room, place);
    // Edits that arrived during a composition are in the room but not yet in Quill.
    const delta = fromQuill(before.diff(toQuill(rich)).transform(change, true), rich);
    const [first] = delta;
    const at = first && "retain" in first ? first.retain : 0;
    this.#typing = true;
    try {
      this.#events.typed(caretAt(place, at), endLink(delta, rich, at));
    } finally {
      this.#typing = false;
    }
    const text = change.ops.findLast((op) => op.insert)?.insert;
    queueMicrotask(() => {
      this.#sync();
      this.#events.settled(typeof text === "string" ? text : "");
    });
  }
}

/** What is typed at the edge of a link is not part of it. */
function endLink(delta: Delta, rich: Rich, at: number): Delta {
  const linkAt = (offset: number): unknown => offset >= 0 && slice(rich, offset, offset + 1)[0]?.marks?.link;
  if (delta.some((step) => "delete" in step) || equal(linkAt(at - 1), linkAt(at))) return delta;
  return delta.map((step) =>
    "insert" in step ? { insert: { ...step.insert, marks: tidyMarks({ ...step.insert.marks, link: null }) } } : step,
  );
}
