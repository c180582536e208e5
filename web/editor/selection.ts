import { ancestors, type Reader } from "../../src/document/model.js";
import type { PageView } from "./view.js";

/** Whole blocks that are selected: a run of siblings, from `anchor` to `head`. */
export class BlockSelection {
  ids: string[] = [];
  anchor = "";
  head = "";
  readonly #doc: Reader;
  readonly #view: PageView;

  constructor(doc: Reader, view: PageView) {
    this.#doc = doc;
    this.#view = view;
  }

  /** Selects the shortest run that holds both blocks. */
  set(anchor: string, head = anchor): void {
    this.clear();
    const [from = [], to = []] = [anchor, head].map((id) =>
      [this.#doc.get(id) ?? [], ...ancestors(this.#doc, id)].flat(),
    );
    const first = from.find(({ parent }) => to.some((block) => block.parent === parent));
    const last = to.find(({ parent }) => parent === first?.parent);
    if (!first || !last) return;
    const holder = this.#doc.get(first.parent ?? "");
    // Cells, columns and tabs are not blocks that a person can take one by one.
    const whole = first !== last && holder?.type === "table";
    if (holder && (whole || holder.type === "column_list" || holder.type === "tabs")) {
      this.set(holder.id);
      return;
    }
    const siblings = this.#doc.children(first.parent);
    const ends = [siblings.indexOf(first.id), siblings.indexOf(last.id)];
    [this.anchor, this.head] = [first.id, last.id];
    this.ids = siblings.slice(Math.min(...ends), Math.max(...ends) + 1);
    for (const id of this.ids) this.#view.block(id)?.classList.add("ed-selected");
    this.#view.element.parentElement?.classList.add("ed-selecting");
  }

  clear(): void {
    for (const id of this.ids) this.#view.block(id)?.classList.remove("ed-selected");
    if (this.ids.length > 0) this.#view.element.parentElement?.classList.remove("ed-selecting");
    this.ids = [];
  }

  /** The sibling of the head, or else what follows or holds it. */
  beside(step: 1 | -1): string {
    for (const block of [this.#doc.get(this.head) ?? [], ...ancestors(this.#doc, this.head)].flat()) {
      const siblings = this.#doc.children(block.parent);
      const next = siblings[siblings.indexOf(block.id) + step] ?? (step < 0 ? block.parent : null);
      if (next !== null) return next;
    }
    return this.head;
  }
}
