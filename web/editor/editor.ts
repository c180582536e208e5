import { CoscribeError } from "../../src/document/errors.js";
import type { RoomChange, RoomDocument } from "../../src/room/layout.js";
import type { Editor, EditorOptions } from "./context.js";
import { el, str } from "./drawing/dom.js";
import { boxesOf } from "./drawing/inline.js";
import { Presence } from "./drawing/presence.js";
import { Edits, type Gesture } from "./edits.js";
import { applyShortcut } from "./format.js";
import { TextInput } from "./input.js";
import { blockChoices, slashChoices } from "./menus/choices.js";
import { Menu } from "./menus/menu.js";
import { Toolbar } from "./menus/toolbar.js";
import { type Caret, editText, endOf, firstCaret, type Pinned, pin, TITLE, textAt, unpin } from "./place.js";
import { Handle } from "./pointer.js";
import { BlockSelection } from "./selection.js";
import { addText, deleteBlocks } from "./structure.js";
import { PageView, placeOf } from "./view.js";

/** Holds the editor's parts, and keeps the caret in place while the room changes under it. */
export class PageEditor implements Editor {
  readonly options: EditorOptions;
  readonly room: RoomDocument;
  readonly root = el("div", { className: "ed", role: "group", ariaLabel: "Document" });
  readonly view: PageView;
  readonly input: TextInput;
  readonly selection: BlockSelection;
  readonly menu = new Menu();
  readonly toolbar = new Toolbar(this);
  readonly #handle: Handle | undefined;
  readonly #presence: Presence;
  readonly #edits: Edits;
  readonly #notice = el("div", { className: "ed-notice", role: "status" });
  #changes: RoomChange[] = [];
  #pinned: Pinned | undefined;
  #slashed = false;

  constructor(options: EditorOptions, signal: AbortSignal) {
    const { room, awareness, readOnly, openDocument } = options;
    this.options = options;
    this.room = room;
    this.view = new PageView(room, {
      readOnly,
      openDocument,
      run: (gesture): void => this.run(gesture),
      reveal: (id): void => this.reveal(id),
    });
    this.selection = new BlockSelection(room, this.view);
    this.#edits = new Edits(room, () => str(awareness.getLocalState()?.user?.id) || "person");
    this.#presence = new Presence(room, awareness, this.view, signal);
    this.input = new TextInput(room, this.view, {
      typed: (from, delta): void =>
        this.#attempt(() => this.#edits.run((draft) => void editText(draft, from, delta), from, true)),
      settled: (text): void => this.#settled(text),
      moved: (): void => this.#moved(),
    });
    this.root.append(this.view.element);
    this.root.classList.toggle("ed-read-only", readOnly);
    if (!readOnly) {
      this.#handle = new Handle(this, signal);
      this.root.tabIndex = 0;
      this.root.append(this.#handle.element, this.menu.element, this.toolbar.element, this.#notice);
    }

    const before = (): void => {
      const { caret } = this.input;
      this.#pinned = caret && pin(room, caret);
    };
    const after = (): void => this.#update();
    const resizes = new ResizeObserver(() => {
      this.#presence.redraw();
      this.#handle?.show();
      this.toolbar.update();
    });
    resizes.observe(this.view.element);
    const stop = room.onChange((change) => this.#changes.push(change));
    room.ydoc.on("beforeAllTransactions", before);
    room.ydoc.on("afterAllTransactions", after);
    signal.addEventListener("abort", () => {
      stop();
      resizes.disconnect();
      room.ydoc.off("beforeAllTransactions", before);
      room.ydoc.off("afterAllTransactions", after);
    });
  }

  run(gesture: Gesture): void {
    if (!this.options.readOnly) this.#attempt(() => this.#edits.run(gesture, this.input.caret));
  }

  takeBack(way: "undo" | "redo"): void {
    this.#attempt(() => this.#edits.takeBack(way, this.input.caret));
  }

  focus(caret: Caret): void {
    this.selection.clear();
    this.view.uncover(caret.id);
    if (!this.input.open(caret)) return;
    this.input.quill.scrollSelectionIntoView();
    this.#handle?.show(caret.id);
    this.#moved();
  }

  select(anchor: string, head = anchor): void {
    this.input.close();
    this.root.focus({ preventScroll: true });
    getSelection()?.removeAllRanges();
    this.selection.set(anchor, head);
    this.view.block(this.selection.head)?.scrollIntoView({ block: "nearest" });
    this.#handle?.show(this.selection.head);
    this.#moved();
  }

  remove(ids: string[]): void {
    const first = this.view.block(ids[0] ?? "");
    const above = first && this.view.beside(first, -1);
    this.run((draft) => {
      deleteBlocks(draft, ids);
      // What is typed or pasted next needs a text to go to, and the title is not meant.
      if (above && placeOf(above).id !== TITLE.id) return endOf(draft, placeOf(above));
      if (!first) return undefined;
      const top = draft.children(null);
      return top.length === 0 ? addText(draft, { position: "end" }) : firstCaret(draft, top[0] ?? "");
    });
  }

  writeAtEnd(): void {
    const last = { id: this.room.children(null).at(-1) ?? "", field: "text" };
    const waits = this.room.get(last.id)?.type === "paragraph" && textAt(this.room, last).length === 0;
    this.run((draft) => (waits ? endOf(draft, last) : addText(draft, { position: "end" })));
  }

  openMenu(id: string, box: DOMRect): void {
    const { caret } = this.input;
    const field = caret && this.view.field(caret);
    if (caret && field && this.view.block(id)?.contains(field)) this.input.open(caret);
    else this.select(id);
    this.menu.open(blockChoices(this, id), box);
  }

  askAddress(value: string, answer: (url: string, caret: Caret | undefined) => unknown): void {
    const { caret } = this.input;
    const pinned = caret && pin(this.room, caret);
    this.toolbar.ask(value, (url) => {
      if (pinned) this.focus(unpin(this.room, pinned));
      if (url !== undefined) answer(url, this.input.caret);
    });
  }

  caretBox(): DOMRect {
    const { caret } = this.input;
    const field = caret && this.view.field(caret);
    const [first, ...others] = caret && field ? boxesOf(field, caret.start, caret.end) : [];
    return first
      ? new DOMRect(first.x, first.y, first.width, (others.at(-1) ?? first).bottom - first.y)
      : new DOMRect();
  }

  reveal(id: string): void {
    this.view.uncover(id);
    let shown = this.room.get(id);
    // A database draws its rows itself.
    while (shown && !this.view.block(shown.id)) shown = this.room.get(shown.parent ?? "");
    this.view.block(shown?.id ?? "")?.scrollIntoView({ block: "center" });
    this.#presence.flash(shown?.id ?? "");
  }

  notify(message: string): void {
    const note = el("div", { onanimationend: () => note.remove() }, message);
    this.#notice.replaceChildren(note);
  }

  /** Runs an edit. One that the document's rules refuse changes nothing, and says why. */
  #attempt(edit: () => Caret | undefined): void {
    try {
      const caret = edit();
      if (caret) this.focus(caret);
    } catch (error) {
      if (!(error instanceof CoscribeError)) throw error;
      this.notify(error.message);
    }
  }

  #update(): void {
    const { input, room, selection } = this;
    const changes = this.#changes.splice(0);
    if (changes.length === 0) return;
    const ids = new Set(changes.flatMap((change) => [...change.ids]));
    const structure = changes.some((change) => change.structure);
    const [focused, held] = [input.focused, this.root.contains(document.activeElement)];
    const caret = this.#pinned ? unpin(room, this.#pinned) : undefined;
    this.view.update(ids, structure);

    // Typing and composing go on undisturbed, unless their text was drawn anew.
    const now = input.busy ? undefined : (caret ?? input.caret);
    const touched = now && (!input.quill.root.isConnected || input.focused !== focused || ids.has(now.id) || !now.id);
    if (touched && !input.open(now, focused)) input.close();
    if (structure && selection.ids.length > 0) selection.set(selection.anchor, selection.head);
    if (held && document.activeElement === document.body) this.root.focus({ preventScroll: true });
    if (structure) this.#handle?.show();
    this.#presence.redraw(structure ? undefined : ids);
    for (const change of changes) this.#presence.highlight(change);
    if (touched) this.#moved();
  }

  #settled(text: string): void {
    const { caret } = this.input;
    if (!caret) return;
    this.#presence.redraw(new Set([caret.id]));
    this.#slashed = text === "/" || (this.#slashed && this.menu.isOpen);
    if (!this.#slashed) this.menu.close();
    else this.#offer(caret);
    if (/[ `*_~-]$/.test(text) && !this.menu.isOpen) applyShortcut(this, caret);
    this.#moved();
  }

  #offer(caret: Caret): void {
    const choices = slashChoices(this, caret);
    if (choices.length > 0) this.menu.open(choices, this.caretBox());
    else this.menu.close();
  }

  #moved(): void {
    this.toolbar.update();
    this.#presence.publish(this.input.caret);
  }
}
