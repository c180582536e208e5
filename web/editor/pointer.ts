import { cellAt } from "./cells.js";
import { command } from "./commands.js";
import type { Editor } from "./context.js";
import { el } from "./drawing/dom.js";
import { offsetIn, offsetNear } from "./drawing/inline.js";
import { caretAt } from "./place.js";
import { addText } from "./structure.js";
import { placeOf } from "./view.js";

function closest(node: EventTarget | null | undefined, selector: string): HTMLElement | undefined {
  const element = node instanceof Text ? node.parentElement : node;
  return (element instanceof Element && element.closest<HTMLElement>(selector)) || undefined;
}

/** Follows a link or a mention. In text that can be edited, a link needs Control or Command. */
export function follow(editor: Editor, event: MouseEvent): boolean {
  const { href, page } = closest(event.target, "[data-href], [data-page]")?.dataset ?? {};
  if (page) editor.options.openDocument(page);
  else if (href && (editor.options.readOnly || event.ctrlKey || event.metaKey))
    open(href, "_blank", "noopener,noreferrer");
  else return false;
  return true;
}

/** The browser has selected in text at rest. That becomes a caret, or whole blocks if it spans several texts. */
export function click(editor: Editor, event: MouseEvent): void {
  const { target, clientX, clientY } = event;
  const { quill } = editor.input;
  if (!(target instanceof Node) || !target.isConnected || closest(target, "button, a, input, .ed-menu, .ed-handle"))
    return;
  const { anchorNode, anchorOffset = 0, focusNode, focusOffset = 0, isCollapsed } = getSelection() ?? {};
  if (editor.input.focused && quill.root.contains(anchorNode ?? null)) return;
  const [from, to] = [closest(anchorNode, ".ed-block")?.dataset.id, closest(focusNode, ".ed-block")?.dataset.id];
  const field =
    closest(isCollapsed ? target : anchorNode, ".ed-field") ??
    closest(target, ".ed-row, td, th")?.querySelector<HTMLElement>(".ed-field");
  const block = closest(target, ".ed-block")?.dataset.id;
  if (field && anchorNode && focusNode && field.contains(anchorNode) && field.contains(focusNode)) {
    const ends = [offsetIn(field, anchorNode, anchorOffset), offsetIn(field, focusNode, focusOffset)];
    editor.focus(caretAt(placeOf(field), Math.min(...ends), Math.max(...ends)));
  } else if (!isCollapsed && from && to) {
    // What is selected inside a block without a text, such as an address, is left to be copied.
    if (from !== to || field) editor.select(from, to);
  } else if (field) editor.focus(caretAt(placeOf(field), offsetNear(field, clientX, clientY)));
  else if (block && closest(target, ".ed-slot:empty")) editor.run((draft) => addText(draft, { parentId: block }));
  else if (block) editor.select(block);
  else if (editor.room.size === 0 || clientY > editor.view.element.getBoundingClientRect().bottom) editor.writeAtEnd();
}

/** The grip beside a block: a click opens its menu, and a drag moves it. */
export class Handle {
  readonly element = el("div", {
    role: "button",
    className: "ed-handle",
    ariaLabel: "Block menu",
    title: "Drag to move, click for the menu",
    tabIndex: -1,
    hidden: true,
    draggable: true,
  });
  readonly #editor: Editor;
  #id = "";
  #dragged = "";
  #over: HTMLElement | undefined;

  constructor(editor: Editor, signal: AbortSignal) {
    this.#editor = editor;
    const { element } = this;
    element.onclick = (): void => editor.openMenu(this.#id, element.getBoundingClientRect());
    element.ondragstart = ({ dataTransfer }): void => {
      this.#dragged = this.#id;
      dataTransfer?.setData("application/x-coscribe-block", this.#id);
      dataTransfer?.setDragImage(editor.view.block(this.#id) ?? element, 0, 0);
    };
    element.ondragend = (): void => {
      this.#dragged = "";
      this.#mark(undefined);
    };
    const options = { signal, capture: true };
    editor.root.addEventListener("mouseover", ({ target, buttons }) => buttons === 0 && this.#hover(target), options);
    editor.root.addEventListener("dragover", (event) => this.#dragOver(event), options);
    editor.root.addEventListener("drop", (event) => this.#drop(event), options);
  }

  /** Stands beside a block; by default, the one that it had. */
  show(id = this.#id): void {
    const { room, root, view } = this.#editor;
    this.#id = cellAt(room, { id, field: "" })?.id ?? id;
    const block = view.block(this.#id);
    if (this.element.hidden === !!block) this.element.hidden = !block;
    if (!block) return;
    const [box, frame] = [block.getBoundingClientRect(), root.getBoundingClientRect()];
    const line = (block.querySelector(":scope > .ed-row p") ?? block).getBoundingClientRect();
    this.element.style.translate = `${box.left - frame.left}px ${line.top - frame.top}px`;
  }

  #hover(target: EventTarget | null): void {
    const block = closest(target, ".ed-block");
    // The way to a nested block's grip leads over the margin of the block that holds it.
    const passing =
      target instanceof Element && target.matches(".ed-nested, .ed-callout, .ed-emoji, .ed-columns, blockquote");
    if (block?.dataset.id && !passing && !this.#editor.menu.isOpen && !/^(column|tab)$/.test(block.dataset.type ?? ""))
      this.show(block.dataset.id);
  }

  #mark(block: HTMLElement | undefined, side = ""): void {
    delete this.#over?.dataset.drop;
    this.#over = block;
    if (block) block.dataset.drop = side;
  }

  #dragOver(event: DragEvent): void {
    if (!this.#dragged) return;
    event.preventDefault();
    const block = closest(closest(event.target, ".ed-table") ?? event.target, ".ed-block");
    const box = block?.getBoundingClientRect();
    if (box) this.#mark(block, event.clientY < box.top + box.height / 2 ? "before" : "after");
  }

  #drop(event: DragEvent): void {
    // Dropped markup would go into the page unread.
    event.preventDefault();
    event.stopPropagation();
    const [id, { id: other, drop } = {} as DOMStringMap] = [this.#dragged, this.#over?.dataset];
    if (id && drop && other !== id)
      this.#editor.run((draft) => void command(draft, "block.move", { id, position: { [drop]: other } }));
  }
}
