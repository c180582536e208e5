import type { BlockChange, Changes } from "../document/changes.js";
import { canonical, type Json } from "../document/json.js";
import { sameContent } from "../document/model.js";
import { narrow } from "../document/rich/diff.js";
import { excerpt, shorten } from "../document/rich/text.js";
import type { Catalog } from "../document/types/catalog.js";
import { blockText } from "./rows.js";
import { unseenChanges } from "./unseen.js";

/** What happened to one block or page field, in words. `before` and `after` are plain text. */
export interface ChangeSummary {
  /** Null for a field of the page, which `type` then names. */
  blockId: string | null;
  type: string;
  change: "added" | "removed" | "changed" | "moved";
  before?: string;
  after?: string;
  /** What changed besides the text: `formatting`, `position`, `checked: false → true`, `link added: "/a"`. */
  also?: string[];
}

/** Each text is cut to about `length` units around the place where it changed. */
export function summarize({ blocks, page }: Changes, catalog: Catalog, length: number): ChangeSummary[] {
  const text = (value: Json | undefined): string | undefined =>
    value === undefined || typeof value === "string" ? value : canonical(value);
  return [
    ...page.map(
      ({ key, before, after }): ChangeSummary => ({
        blockId: null,
        type: key,
        change: "changed",
        ...around(text(before), text(after), length),
      }),
    ),
    ...blocks.flatMap((change) => summaryOf(change, catalog, length) ?? []),
  ];
}

/** Undefined when the block is as it was, its stamps aside. */
export function summaryOf(change: BlockChange, catalog: Catalog, length: number): ChangeSummary | undefined {
  const [before, after] = [change.before?.block, change.after?.block];
  const block = after ?? before;
  if (!block) return undefined;
  const named = { blockId: change.id, type: block.type };
  const [from, to] = [before && blockText(before, catalog), after && blockText(after, catalog)];
  if (!after) return { ...named, change: "removed", ...around(from, to, length) };
  const moved = before !== undefined && (change.moved === true || before.parent !== after.parent);
  if (before && sameContent(before, after))
    return moved ? { ...named, change: "moved", ...around(undefined, to, length) } : undefined;
  const also = unseenChanges(before, after, catalog, { sameText: from === to, length });
  if (moved) also.push("position");
  return {
    ...named,
    change: before ? "changed" : "added",
    ...around(from, to, length),
    ...(also.length > 0 && { also }),
  };
}

function around(before: string | undefined, after: string | undefined, length: number): Partial<ChangeSummary> {
  const [a = "", b = ""] = [before, after];
  const differs = before !== undefined && after !== undefined && a !== b;
  const first = differs ? narrow(a, b, { aStart: 0, aEnd: a.length, bStart: 0, bEnd: b.length }).aStart : 0;
  const start = Math.max(a.length, b.length) <= length ? 0 : Math.max(0, first - (length >> 2));
  const cut = (text: string): string =>
    `${start > 0 ? "…" : ""}${shorten(excerpt(text, start, start + length + 1), length)}`.toWellFormed();
  return { ...(before !== undefined && { before: cut(before) }), ...(after !== undefined && { after: cut(after) }) };
}
