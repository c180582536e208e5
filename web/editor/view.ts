import { getAt, mapAt } from "../../src/document/json.js";
import { ancestors, type Block } from "../../src/document/model.js";
import type { RoomDocument } from "../../src/room/layout.js";
import { drawBlock } from "./drawing/blocks.js";
import { arrange, el, str } from "./drawing/dom.js";
import type { Drawing, ViewHost } from "./drawing/drawing.js";
import { equation, lines } from "./drawing/inline.js";
import { isInlinePicture } from "./drawing/media.js";
import { type Place, TITLE, textAt } from "./place.js";

interface BlockView {
  element: HTMLElement;
  block: Block;
  /** All that was drawn but the texts. While it stays the same, an edit repaints only those. */
  shape: string;
  fields: Map<string, HTMLElement>;
  children?: HTMLElement;
}

/** Top-level blocks stand in groups of about this many, which the browser lays out only while they are in sight. */
const GROUP_SIZE = 40;
const MANY_BLOCKS = 300;

/** The page's elements, kept equal to the room by redrawing only the blocks that changed. */
export class PageView {
  readonly element: HTMLElement;
  readonly #room: RoomDocument;
  readonly #host: ViewHost;
  readonly #views = new Map<string, BlockView>();
  readonly #icon = el("div", "ed-icon");
  readonly #title = newField(TITLE, "Title", "ed-title", "Untitled");
  readonly #body = el("div", "ed-body");
  readonly #contents = new Set<string>();
  /** What this reader has folded, and which tabs they have chosen. It is not shared. */
  readonly #shown = new Map<string, string>();
  readonly #painted = new WeakMap<HTMLElement, string>();
  #groups = new Map<string, HTMLElement>();

  constructor(room: RoomDocument, host: ViewHost) {
    this.#room = room;
    this.#host = host;
    Object.assign(this.#title, { role: "heading", ariaLevel: "1" });
    this.element = el("div", "ed-page", this.#icon, this.#title, this.#body);
    this.update(new Set(), true);
  }

  block(id: string): HTMLElement | undefined {
    return this.#views.get(id)?.element;
  }

  field({ id, field }: Place): HTMLElement | undefined {
    return id === TITLE.id ? this.#title : this.#views.get(id)?.fields.get(field);
  }

  /** The next or previous element in sight that matches `selector`. */
  beside(from: Element, step: 1 | -1, selector = ".ed-field"): HTMLElement | undefined {
    const walker = document.createTreeWalker(this.element, NodeFilter.SHOW_ELEMENT, (node) => {
      if ((node as HTMLElement).hidden) return NodeFilter.FILTER_REJECT;
      return (node as Element).matches(selector) ? NodeFilter.FILTER_ACCEPT : NodeFilter.FILTER_SKIP;
    });
    walker.currentNode = from;
    return ((step > 0 ? walker.nextNode() : walker.previousNode()) as HTMLElement | null) ?? undefined;
  }

  /** Draws a text at rest. The one that holds Quill is Quill's to draw. */
  paint(place: Place): void {
    const field = this.field(place);
    const text = field?.firstElementChild;
    if (!field || !text) return;
    const rich = textAt(this.#room, place);
    const [key, held] = [JSON.stringify(rich), text.firstElementChild?.matches(".ql-container")];
    field.classList.toggle("ed-empty", rich.length === 0);
    if (held || (text.firstChild && this.#painted.get(field) === key)) return;
    this.#painted.set(field, key);
    text.replaceChildren(...lines(rich));
  }

  isFolded(id: string): boolean {
    return this.#shown.get(id) === "closed";
  }

  /** Opens the toggles and tabs that hide a block. */
  uncover(id: string): void {
    let inner = id;
    for (const holder of ancestors(this.#room, id)) {
      if (holder.type === "tabs") this.#show(holder.id, inner);
      else if (this.isFolded(holder.id)) this.#show(holder.id, "open");
      inner = holder.id;
    }
  }

  update(ids: Set<string>, structure: boolean): void {
    this.#drawHead();
    const parents = new Set<string | null>(structure ? [null] : []);
    let headings = structure;
    for (const id of ids) {
      const [view, block] = [this.#views.get(id), this.#room.get(id)];
      headings ||= view?.block.type === "header" || block?.type === "header";
      if (!block) {
        view?.element.remove();
        this.#views.delete(id);
        this.#contents.delete(id);
      } else if (view && this.#refresh(view, block)) parents.add(block.parent);
      if (block && structure) parents.add(id).add(block.parent);
      if (block?.type === "tab" || block?.type === "database-row") parents.add(block.parent);
    }
    for (const id of [...parents, ...(headings ? this.#contents : [])]) {
      const [view, block] = id === null ? [] : [this.#views.get(id), this.#room.get(id)];
      if (id === null) this.#arrangeTop();
      else if (view && block && !this.#refresh(view, block) && view.children) arrange(view.children, this.#run(id));
    }
  }

  #drawHead(): void {
    const { icon } = this.#room.page();
    const [emoji, url] = [str(getAt(icon, ["value"])), str(getAt(icon, ["url"]))];
    this.#title.hidden = !this.#room.catalog.rules.pageKeys.includes("title");
    this.paint(TITLE);
    if (this.#painted.get(this.#icon) === emoji + url) return;
    this.#painted.set(this.#icon, emoji + url);
    this.#icon.replaceChildren(isInlinePicture(url) ? el("img", { src: url, alt: "" }) : emoji);
    this.#icon.hidden = !emoji && !isInlinePicture(url);
  }

  #arrangeTop(): void {
    const members = new Map<string, HTMLElement[]>();
    let group: HTMLElement[] = [];
    members.set("", group);
    // Ids decide where groups start, so a new block leaves the other groups as they are.
    for (const element of this.#run(null)) {
      const id = element.dataset.id ?? "";
      if (startsGroup(id) && group.length > 0) {
        group = [];
        members.set(id, group);
      }
      group.push(element);
    }
    this.#groups = new Map([...members.keys()].map((id) => [id, this.#groups.get(id) ?? el("div", "ed-group")]));
    arrange(this.#body, [...this.#groups.values()]);
    for (const [id, element] of this.#groups) arrange(element, members.get(id) ?? []);
    this.#body.classList.toggle("ed-long", this.#room.size > MANY_BLOCKS);
  }

  /** The elements of a parent's children, with their list items numbered. */
  #run(parent: string | null, ids = this.#room.children(parent)): HTMLElement[] {
    let number: number | undefined;
    return ids.flatMap((id) => {
      const block = this.#room.get(id);
      if (!block) return [];
      const { element } = this.#views.get(id) ?? this.#create(block);
      const ordered = block.type === "list" && block.data.style === "ordered" && !block.data.items;
      number = ordered ? (number === undefined ? Number(block.data.start ?? 1) : number + 1) : undefined;
      const marker = ordered && element.querySelector(".ed-marker");
      if (marker && marker.textContent !== `${number}.`) marker.textContent = `${number}.`;
      return [element];
    });
  }

  #create(block: Block): BlockView {
    const view: BlockView = { element: el("div", "ed-block"), block, shape: "", fields: new Map() };
    view.element.dataset.id = block.id;
    this.#views.set(block.id, view);
    this.#refresh(view, block);
    return view;
  }

  #shapeOf(block: Block): string {
    const room = this.#room;
    const { id, type, data, tunes } = block;
    const known = room.catalog.of(block);
    const typed = known && type !== "raw" && !/^(bookmark|linkTool|audio)$/.test(type);
    const paths = typed ? room.catalog.fields(block).map(({ path }) => path) : [];
    const listsChildren = type === "table" || type === "tabs" || type === "database";
    const inner = listsChildren && room.children(id).map((child) => [child, type !== "table" && room.get(child)?.data]);
    const outline = type === "table_of_contents" && this.#headings().map((heading) => [heading.id, heading.data]);
    return JSON.stringify([
      type,
      mapAt(data, paths, () => 0),
      tunes,
      block.parent === null,
      inner,
      outline,
      this.#shown.get(id),
    ]);
  }

  #headings(parent: string | null = null): Block[] {
    return this.#room.children(parent).flatMap((id) => {
      const block = this.#room.get(id);
      return [...(block?.type === "header" ? [block] : []), ...this.#headings(id)];
    });
  }

  /** Brings one block up to date. Returns whether it had to be drawn anew. */
  #refresh(view: BlockView, block: Block): boolean {
    const { id } = block;
    const shape = this.#shapeOf(block);
    const redraw = shape !== view.shape;
    Object.assign(view, { block, shape });
    if (redraw) {
      Object.assign(view, { fields: new Map(), children: undefined });
      const drawing: Drawing = {
        ...this.#host,
        room: this.#room,
        block,
        shown: this.#shown.get(id),
        show: (state) => this.#show(id, state),
        headings: () => this.#headings(),
        field: (name, label, className = "", placeholder = "") => {
          const field = newField({ id, field: name }, label, className, placeholder);
          view.fields.set(name, field);
          return field;
        },
        blocks: (ids) => this.#run(id, ids),
        children: (className = "ed-nested") => {
          view.children = el("div", className, ...this.#run(id));
          return view.children;
        },
      };
      view.element.dataset.type = this.#room.catalog.of(block) ? block.type : "unknown";
      view.element.replaceChildren(...drawBlock(drawing));
      if (block.type === "table_of_contents") this.#contents.add(id);
    }
    for (const field of view.fields.keys()) this.paint({ id, field });
    const formula = !redraw && block.type === "code" && view.element.querySelector(":scope > .ed-equation");
    if (formula) formula.replaceWith(equation(str(block.data.code), true));
    return redraw;
  }

  #show(id: string, state: string): void {
    if (this.#shown.get(id) === state) return;
    this.#shown.set(id, state);
    const [view, block] = [this.#views.get(id), this.#room.get(id)];
    const buttons = (): Element[] => [...(view?.element.querySelectorAll("button") ?? [])];
    const pressed = buttons().indexOf(document.activeElement as Element);
    if (view && block) this.#refresh(view, block);
    (buttons()[pressed] as HTMLElement | undefined)?.focus();
  }
}

function newField({ id, field }: Place, label: string, className: string, placeholder: string): HTMLElement {
  const element = el("div", `ed-field ${className}`, el("div", { className: "ed-text", dir: "auto" }));
  Object.assign(element.dataset, { block: id, field, label, placeholder });
  return element;
}

export function placeOf(field: HTMLElement): Place {
  return { id: field.dataset.block ?? "", field: field.dataset.field ?? "" };
}

function startsGroup(id: string): boolean {
  let hash = 0;
  for (let at = 0; at < id.length; at++) hash = Math.imul(hash ^ id.charCodeAt(at), 0x9e3779b1);
  return (hash >>> 8) % GROUP_SIZE === 0;
}
