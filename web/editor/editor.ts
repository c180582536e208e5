import type { Node } from "prosemirror-model";
import {
  EditorState,
  NodeSelection,
  type Plugin,
  type Selection,
  TextSelection,
  type Transaction,
} from "prosemirror-state";
import { AddMarkStep, RemoveMarkStep, ReplaceStep, type Step } from "prosemirror-transform";
import { EditorView } from "prosemirror-view";
import type { Awareness } from "y-protocols/awareness";
import { CoscribeError, type Warning } from "../../src/document/errors.js";
import { toRich } from "../../src/document/rich/text.js";
import { isFrontMatter } from "../../src/markdown/source/properties.js";
import { spellingOf } from "../../src/markdown/source/spelling.js";
import type { Draft } from "../../src/plan/draft.js";
import { fitEditor } from "../../src/plan/fit-editor.js";
import type { RoomDocument } from "../../src/room/layout.js";
import type { Pictures } from "../pictures.js";
import { Edits, type Gesture } from "./edits.js";
import { command } from "./gestures/commands.js";
import { type Action, act } from "./gestures/items.js";
import { clear, realText } from "./gestures/structure.js";
import { Menu } from "./menus/menu.js";
import { editText, type Point, pin, replaceText, type Selected, type Span, spanOf, unpin } from "./place.js";
import type { Host } from "./view/blocks.js";
import { el, str } from "./view/dom.js";
import { Projection } from "./view/projection.js";
import { entryOf, nodeViews, richOf } from "./view/schema.js";
import { BlockSelection, blockAround, selectedIn, selectionOf, spanIn, survivorOf } from "./view/selection.js";

export interface EditorOptions {
  room: RoomDocument;
  awareness: Awareness;
  readOnly: boolean;
  documentId: string;
  pictures: Pictures;
  openDocument(id: string): void;
}

const COMPOSITION_POLL_MS = 100;

/**
 * One ProseMirror view of a room. The room is the truth: no transaction changes the view's document directly. Each edit
 * is planned on a draft and applied to the room, and the view then shows what the room has become.
 */
export class Editor {
  readonly root = el("div", "ed");
  readonly menu = new Menu();
  readonly room: RoomDocument;
  readonly host: Host;
  readonly page: Projection;
  readonly view: EditorView;
  readonly #edits: Edits;
  readonly #notice = el("div", { className: "ed-notice", role: "status" });
  /** Whether the room is changing by this person's hand. */
  #editing = false;
  #poll: ReturnType<typeof setTimeout> | undefined;

  constructor(
    readonly options: EditorOptions,
    signal: AbortSignal,
    reveal: (id: string) => void,
    plugins: (editor: Editor) => Plugin[],
  ) {
    const { room, awareness, readOnly } = options;
    this.room = room;
    this.host = {
      ...options,
      reveal,
      command: (name, args, approved): boolean => this.run((draft) => void command(draft, name, args, approved)),
      askFor: (id, key): void => this.#askFor(id, key),
      show: (id, state): void => {
        this.page.show(id, state);
        this.redraw();
      },
    };
    this.page = new Projection(this.host);
    this.#edits = new Edits(room, () => str(awareness.getLocalState()?.user?.id) || "person");
    const doc = this.page.draw();
    this.view = new EditorView(this.root, {
      state: EditorState.create({
        doc,
        selection: survivorOf(this.page, doc, TextSelection.atStart(doc)),
        plugins: plugins(this),
      }),
      nodeViews,
      editable: (): boolean => !readOnly,
      attributes: (): Record<string, string> => ({
        tabindex: "0",
        class: room.size > 300 ? "ed-long" : "",
        ...(!readOnly && { role: "textbox", "aria-multiline": "true", "aria-label": "Document" }),
      }),
      scrollThreshold: 64,
      scrollMargin: 72,
      dispatchTransaction: (tr): void => this.#dispatch(tr),
    });
    this.root.append(this.menu.element, this.#notice);

    let [pinned, changed] = [this.span, false];
    const before = (): void => {
      if (this.#editing) return;
      const [selection, { anchor, head, ofCells }] = [this.view.state.selection, this.span];
      const [isForward, isBackward] = [selection.anchor < selection.head, selection.anchor > selection.head];
      pinned = { anchor: pin(room, anchor, isForward ? 0 : -1), head: pin(room, head, isBackward ? 0 : -1), ofCells };
    };
    const after = (): void => {
      if (changed && !this.#editing)
        this.redraw({ ...pinned, anchor: unpin(room, pinned.anchor), head: unpin(room, pinned.head) });
      changed = false;
    };
    const stop = room.onChange((change) => {
      changed = true;
      this.page.touch(change);
    });
    room.ydoc.on("beforeAllTransactions", before);
    room.ydoc.on("afterAllTransactions", after);
    signal.addEventListener("abort", () => {
      stop();
      this.#edits.close();
      room.ydoc.off("beforeAllTransactions", before);
      room.ydoc.off("afterAllTransactions", after);
      this.view.destroy();
    });
  }

  /** The selection's ends. The browser tells of a moved caret a moment late, so it is asked. */
  get span(): Span {
    const { view } = this;
    const { anchorNode, anchorOffset = 0, focusNode, focusOffset = 0 } = getSelection() ?? {};
    let { selection } = view.state;
    if (
      selection instanceof TextSelection &&
      view.hasFocus() &&
      !view.composing &&
      anchorNode &&
      focusNode &&
      view.dom.contains(anchorNode) &&
      view.dom.contains(focusNode)
    ) {
      const [$anchor, $head] = [
        view.state.doc.resolve(view.posAtDOM(anchorNode, anchorOffset)),
        view.state.doc.resolve(view.posAtDOM(focusNode, focusOffset)),
      ];
      if ($anchor.parent.inlineContent && $head.parent.inlineContent) selection = new TextSelection($anchor, $head);
    }
    return spanIn(this.page, selection);
  }

  get selected(): Selected {
    return selectedIn(this.page, this.view.state);
  }

  /** Runs an action on the selection, as one step. `near` are the other blocks that it names. */
  perform(action: Action, near: string[] = [], at = this.selected): true {
    this.run((draft) => {
      const span = act(draft, at, action, near);
      const [top] = this.room.children(null);
      // Front matter is that only on a file's first line.
      if (top && isFrontMatter(spellingOf(draft.get(top)))) draft.move(top, null, null);
      return span;
    });
    return true;
  }

  /** Runs a gesture as one step. One that the document's rules refuse changes nothing, and a notice says why. */
  run(gesture: Gesture, typed?: Transaction): boolean {
    const [from, typing] = [
      spanIn(this.page, this.view.state.selection),
      typed?.steps.length === 1 && typed.steps[0] instanceof ReplaceStep,
    ];
    let warnings: Warning[] = [];
    const noted: Gesture = (draft) => {
      warnings = draft.warnings;
      return gesture(draft);
    };
    const done = this.#attempt(
      () => this.#edits.run(noted, from, typing && (typed?.getMeta("composition") ?? true)),
      typed,
    );
    // These, and the rest of such a warning, are for whoever runs the server.
    warnings = warnings.filter(({ code }) => code !== "SCHEMA_ASSUMED");
    if (done && warnings.length > 0)
      this.notify(
        [...new Set(warnings.map(({ message }) => message.replace(/ If the app.*/, "")))].slice(0, 4).join(" "),
      );
    return done;
  }

  takeBack(way: "undo" | "redo"): true {
    this.#attempt(() => this.#edits.takeBack(way, this.span));
    return true;
  }

  /** Types in the place of the selection, whatever that spans. */
  type(text: string): true {
    return this.perform((draft, at) => replaceText(draft, clear(draft, at), toRich(text)));
  }

  select(selection: Selection): true {
    this.view.dispatch(this.view.state.tr.setSelection(selection).scrollIntoView());
    return true;
  }

  /** Shows the room and the plugins' decorations as they are now. */
  redraw(span = this.span): void {
    if (!this.view.isDestroyed) this.#draw(span, this.view.state, false);
  }

  caretBox(): DOMRect {
    const { selection } = this.view.state;
    const first = selection.ranges.reduce((least, { $from }) => Math.min(least, $from.pos), selection.from);
    const [from, to] = [this.view.coordsAtPos(first), this.view.coordsAtPos(selection.to, -1)];
    return new DOMRect(
      from.left,
      from.top,
      0,
      (selection instanceof BlockSelection ? from.top + 28 : to.bottom) - from.top,
    );
  }

  notify(message: string): void {
    const note = el("div", { onanimationend: () => note.remove() }, message);
    this.#notice.replaceChildren(note);
  }

  #askFor(id: string, key: "language" | "alt"): void {
    const [label, box] = [
      key === "alt" ? "Description" : "Language",
      this.root.querySelector(`[data-id="${CSS.escape(id)}"]`)?.getBoundingClientRect(),
    ];
    const value = str(this.room.get(id)?.data[key]).replace(/^plain text$/, "");
    this.menu.ask(label, value, new DOMRect(box?.x, box?.y, 0, 28), this.view, (typed) => {
      if (key === "language" && /[\s`{},]/.test(typed) && this.room.catalog.rules.isMarkdown)
        return "A language is one word.";
      return void this.host.command("block.update", { id, data: { [key]: typed || null } });
    });
  }

  #attempt(edit: () => Span | undefined, typed?: Transaction): boolean {
    const from = spanIn(this.page, this.view.state.selection);
    this.#editing = true;
    try {
      const span = edit();
      if (span) this.page.uncover(span.head.id);
      this.#draw(span ?? (typed ? spanIn(this.page, typed.selection) : from), typed, !!span || !!typed);
      return true;
    } catch (error) {
      if (!(error instanceof CoscribeError)) throw error;
      this.notify(error.message);
      return false;
    } finally {
      this.#editing = false;
    }
  }

  /** Text is typed and formatted by ProseMirror's own transactions, whose steps become edits of the room's texts. */
  #dispatch(tr: Transaction): void {
    const $block =
      !tr.docChanged &&
      tr.selection instanceof NodeSelection &&
      tr.selection.node.isBlock &&
      blockAround(tr.selection.$from);
    if (!tr.docChanged)
      this.view.updateState(this.view.state.apply($block ? tr.setSelection(new BlockSelection($block)) : tr));
    else if (tr.steps.every((step, index) => isInText(step, tr.docs[index] as Node))) {
      const write: Gesture = (draft) => {
        const points = tr.steps.map((step, index) => this.#write(draft, step, tr.docs[index] as Node));
        if (tr.steps.some((step) => step instanceof AddMarkStep)) fitEditor(draft, false);
        return points.at(-1);
      };
      if (!this.run(write, tr)) return;
    } else {
      // The browser has split, joined or replaced blocks by itself, as it does for dictation and some phones' keyboards.
      const { content } = (tr.steps[0] as ReplaceStep).slice;
      const key = content.childCount > 1 && tr.doc.nodeSize > this.view.state.doc.nodeSize ? "Enter" : "Backspace";
      const [text, { empty }] = [content.textBetween(0, content.size), this.view.state.selection];
      if (text && !empty) this.type(text);
      else this.view.someProp("handleKeyDown", (press) => press(this.view, new KeyboardEvent("keydown", { key })));
    }
    tr.getMeta("then")?.();
  }

  /** Returns a point only if the text is a new one, which the transaction's own selection cannot name. */
  #write(draft: Draft, step: Step, doc: Node): Point | undefined {
    const pointAt = (pos: number): Point => this.page.pointAt(doc.resolve(pos));
    if (step instanceof ReplaceStep) {
      // Going by the first character spares what someone else has typed just before a held text's composition.
      const inward = Number(step.to > step.from);
      const start = { ...pointAt(step.from), offset: pointAt(step.from + inward).offset - inward };
      const end = replaceText(draft, realText(draft, start), richOf(step.slice.content), pointAt(step.to).offset);
      return start.field[0] === "+" ? end : undefined;
    }
    const { from, to, mark } = step as AddMarkStep;
    const [name, value] = entryOf(mark);
    doc.nodesBetween(from, to, (node, pos) => {
      if (!node.isTextblock) return true;
      const [start, end] = [pointAt(Math.max(from, pos + 1)), pointAt(Math.min(to, pos + node.nodeSize - 1))];
      const marked = {
        retain: end.offset - start.offset,
        marks: { [name]: step instanceof AddMarkStep ? value : null },
      };
      if (marked.retain > 0 && !node.type.spec.code)
        editText(draft, realText(draft, start), start.offset > 0 ? [{ retain: start.offset }, marked] : [marked]);
      return false;
    });
    return undefined;
  }

  /** `source` has the composing text and the marks for the next letter. Without it, a gesture has done away with both. */
  #draw(span: Span, source: EditorState | Transaction | undefined, scroll: boolean): void {
    const { view, page } = this;
    const [{ state }, text] = [view, view.composing ? source?.selection.$head.parent : undefined];
    const doc = page.draw(text?.inlineContent ? { ...span.head, content: text.content } : undefined);
    const tr = doc.eq(state.doc) ? state.tr : state.tr.replaceWith(0, state.doc.content.size, doc.content);
    const selection = selectionOf(page, tr.doc, spanOf(span)) ?? survivorOf(page, tr.doc, state.selection);
    if (tr.docChanged || !selection.eq(state.selection))
      tr.setSelection(selection).setStoredMarks(source?.storedMarks ?? null);
    const control = document.activeElement?.closest(".ed-control");
    const index = control ? [...control.children].indexOf(document.activeElement as Element) : -1;
    view.updateState(state.apply(scroll && !control ? tr.scrollIntoView() : tr));
    if (control && !control.isConnected)
      (
        (view.dom.querySelector(`[slot="${CSS.escape(control.slot)}"]`)?.children[index] as HTMLElement | undefined) ??
        view
      ).focus();
    clearTimeout(this.#poll);
    // ProseMirror can end a composition without any event.
    if (page.held) this.#poll = setTimeout(() => this.redraw(), COMPOSITION_POLL_MS);
  }
}

function isInText(step: Step, doc: Node): boolean {
  if (!(step instanceof ReplaceStep)) return step instanceof AddMarkStep || step instanceof RemoveMarkStep;
  const $from = doc.resolve(step.from);
  return (
    $from.parent.inlineContent &&
    $from.sameParent(doc.resolve(step.to)) &&
    step.slice.content.content.every((node) => node.isInline)
  );
}
