import { type Item, readItems } from "../../src/dialects/convert/editorjs-lists.js";
import { textOf } from "../../src/document/catalog.js";
import { CoscribeError } from "../../src/document/errors.js";
import { canonical, type Json } from "../../src/document/json.js";
import type { Block } from "../../src/document/model.js";
import { isRich, plainText, shorten } from "../../src/document/rich/text.js";
import { headingLevel } from "../../src/document/sections.js";
import type { Draft } from "../../src/plan/draft.js";
import { holdsItems } from "./match.js";

/** The least of each unit that is a large loss. */
const LARGE = { block: 5, "table row": 5, "table column": 1, "list item": 5, word: 100, heading: 1, annotation: 1 };

type Unit = keyof typeof LARGE;

/** Counts what a write-back deletes, to warn of each large loss. */
export class Losses {
  readonly #draft: Draft;
  readonly #counts = new Map<Unit, number>();
  readonly #headings: string[] = [];

  constructor(draft: Draft) {
    this.#draft = draft;
  }

  /** `before` has the blocks of a scope as they were, and `addedIds` those that were inserted into it. */
  count(before: Block[], addedIds: string[]): void {
    const draft = this.#draft;
    const tables = new Set(before.filter(({ type }) => type === "table").map(({ id }) => id));
    const changed = before.filter((block) => draft.get(block.id) !== block);
    const now = [...changed.map(({ id }) => id), ...addedIds].flatMap((id) => draft.get(id) ?? []);
    for (const block of changed) {
      const after = draft.get(block.id);
      // A cell's block is counted with its row or its column.
      if (!after && !tables.has(block.parent ?? "")) this.#add("block", 1);
      if (headingLevel(block) && !headingLevel(after)) {
        this.#add("heading", 1);
        this.#headings.push(JSON.stringify(shorten(this.#textOf(block), 40)));
      }
      if (block.type === "table" && after)
        this.#add("table column", rowsOf(block)[0]?.length, rowsOf(after)[0]?.length);
    }
    // Rows, items and words may have gone to another block, so compare their totals.
    const total = (unit: Unit, size: (block: Block) => number): void => {
      const [old, left] = [changed, now].map((blocks) => blocks.reduce((sum, block) => sum + size(block), 0));
      this.#add(unit, old, left);
    };
    total("table row", (block) => rowsOf(block).length);
    total("list item", (block) => (holdsItems(draft, block) ? itemCount(readItems(block.data.items)) : 0));
    total("word", (block) => this.#textOf(block).match(/\p{sc=Han}|[\p{L}\p{N}]+/gu)?.length ?? 0);
    const kept = this.#annotations(now);
    this.#add("annotation", [...this.#annotations(changed)].filter((note) => !kept.has(note)).length);
  }

  /** `told` is the number of deleted blocks that another warning has counted. */
  report(told = 0): void {
    const large = [...this.#counts].filter(([unit, count]) => count >= LARGE[unit]);
    const hasRun = large.some(([unit]) => /block|table|item/.test(unit));
    for (const [unit, count] of large) {
      if ((unit === "word" && hasRun) || (unit === "block" && count === told)) continue;
      const names = unit === "heading" ? ` (${this.#headings.slice(0, 3).join(", ")}${count > 3 ? ", …" : ""})` : "";
      const message = `This deletes ${count} ${unit}${count > 1 ? "s" : ""}${names}. If that was not meant, history.undo takes the batch back.`;
      this.#draft.warn("CONTENT_DELETED", message, { count });
    }
  }

  #add(unit: Unit, before = 0, after = 0): void {
    if (before > after) this.#counts.set(unit, (this.#counts.get(unit) ?? 0) + before - after);
  }

  #textOf(block: Block): string {
    const fields = this.#draft.catalog.allFields(block);
    return fields.map((field) => plainText(textOf(block, field))).join(" ");
  }

  #annotations(blocks: Block[]): Set<string> {
    const segments = blocks.flatMap((block) =>
      this.#draft.catalog.fields(block).flatMap((field) => textOf(block, field)),
    );
    return new Set(segments.flatMap(({ marks }) => (marks?.annotation ? [canonical(marks.annotation)] : [])));
  }
}

/** Refuses a write-back that has turned rows of a table into a paragraph of bars. The arguments are as for `count`. */
export function refuseBrokenTable(draft: Draft, before: Block[], addedIds: string[]): void {
  const table = before.find((block) => rowsOf(block).length > rowsOf(draft.get(block.id) ?? { data: {} }).length);
  if (!table) return;
  const changedIds = before.flatMap((block) => (draft.get(block.id) === block ? [] : [block.id]));
  const isRows = (block: Block | undefined): boolean =>
    block?.type === "paragraph" &&
    isRich(block.data.text) &&
    /^\|.*\|$|---:? ?\||\| ?:?---/s.test(plainText(block.data.text));
  if (![...changedIds, ...addedIds].some((id) => isRows(draft.get(id)))) return;
  throw new CoscribeError(
    "INVALID_ARGS",
    `Rows of table "${table.id}" would become a paragraph, so nothing was applied.`,
    {
      hint: "A table needs as many cells in its line of dashes as in its heading row, and no blank line between its rows.",
      details: { reason: "broken-table", blockId: table.id },
    },
  );
}

function rowsOf({ type, data }: Pick<Block, "data"> & { type?: string }): Json[][] {
  return type === "table" && Array.isArray(data.content) ? (data.content as Json[][]) : [];
}

function itemCount(items: Item[]): number {
  return items.reduce((sum, item) => sum + 1 + itemCount(item.items), 0);
}
