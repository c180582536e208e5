import { createHash } from "node:crypto";
import { CoscribeError } from "../document/errors.js";
import type { Block, Reader } from "../document/model.js";
import { splitsPair } from "../document/rich/text.js";
import { BUDGET_BYTES, BUDGET_TOKENS, type Budget, budgetOf, countBytes, countTokens, largest } from "./tokens.js";

/** Where a read resumes: at `block`, or `offset` units into its text if that text still has this `digest`. */
export interface Resume {
  block: Block;
  offset: number;
  digest?: string;
}

/** How the items of one format make a reply. */
export interface Pages<Item extends { id: string }, Body> {
  items: Iterable<Item>;
  limit: number;
  maxTokens: number;
  /** Also keeps the reply within `PAGE_CHARACTERS`. */
  capped?: boolean;
  from?: Resume;
  /** What an item adds to the reply. This is also the text that is cut when the item alone is over the budget. */
  text(item: Item): string;
  body(items: Item[]): Body;
  /** The reply for a part of an item's text. Without this an item is never cut. */
  part?(item: Item, text: string, offset: number): Body;
}

export type Paged<Body> = Body & { next?: string; budget: Budget };

/** The longest result that every common MCP client passes on whole. */
export const PAGE_CHARACTERS = 40_000;

// No token has more characters than this, so a text longer than this times the tokens left need not be counted.
const LONGEST_TOKEN = 128;

export function digestOf(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 8);
}

/** The parts of a cursor. `id` is undefined if it is malformed. */
export function parseCursor(cursor: string): { id?: string; offset: number; digest?: string } {
  const [, offset, digest, id] = /^(?:c|p(\d{1,9})\.([\da-f]{8})):(.*)$/s.exec(cursor) ?? [];
  return { id, offset: Number(offset ?? 0), digest };
}

export function resumeAt(doc: Reader, cursor: string): Resume {
  const { id, offset, digest } = parseCursor(cursor);
  if (id === undefined) throw badCursor("INVALID_ARGS", "The cursor is not the `next` of an earlier read.");
  const block = doc.get(id);
  if (!block) throw badCursor("STALE", "The block that the cursor points at is gone.");
  return { block, offset, digest };
}

export function badCursor(code: "STALE" | "INVALID_ARGS", problem: string): CoscribeError {
  return new CoscribeError(code, problem, { path: "/cursor", hint: "Read again without a cursor." });
}

/** As many whole items as the budget holds or, when the first alone is over it, a part of that one. */
export function pageOf<Item extends { id: string }, Body extends object>(pages: Pages<Item, Body>): Paged<Body> {
  const { limit, maxTokens, from } = pages;
  const source = pages.items[Symbol.iterator]();
  const items: Item[] = [];
  const has = (index: number): boolean => {
    const next = index < items.length ? undefined : source.next();
    if (next && !next.done) items.push(next.value);
    return index < items.length;
  };
  const reply = (kept: number): Body & { next?: string } => ({
    ...pages.body(items.slice(0, kept)),
    ...(has(kept) && { next: `c:${items[kept]?.id}` }),
  });
  /** How many items fit, going by the sum of their sizes. */
  const fitting = (size: (text: string) => number, room: number): number => {
    let [kept, left] = [0, room];
    for (; kept < limit && has(kept); kept++) {
      const text = pages.text(items[kept] as Item);
      left -= text.length > left * LONGEST_TOKEN ? text.length : size(text);
      if (left < 0) break;
    }
    return kept;
  };
  if (from?.digest !== undefined) return partOf(pages, has(0) ? items[0] : undefined, () => has(1) && items[1]?.id);

  let kept = fitting(countBytes, maxTokens);
  const bytes = countBytes(JSON.stringify(reply(kept))) + BUDGET_BYTES;
  if (bytes <= maxTokens && (kept === limit || !has(kept))) return withBudget(reply(kept), maxTokens, bytes);

  const guess = fitting(countTokens, maxTokens);
  const costs = new Map<number, number>();
  const fits = (count: number): boolean =>
    isShort(pages, reply(count)) && costs.set(count, cost(reply(count))) && (costs.get(count) ?? 0) <= maxTokens;
  kept = largest(guess, fits);
  if (kept > 0 || !has(0)) return withBudget(reply(kept), maxTokens, costs.get(kept) ?? cost(reply(kept)));
  if (!pages.part) return withBudget(reply(1), maxTokens, cost(reply(1)));
  return partOf(pages, items[0], () => has(1) && items[1]?.id);
}

function partOf<Item extends { id: string }, Body extends object>(
  { from, maxTokens, ...pages }: Pages<Item, Body>,
  item: Item | undefined,
  following: () => string | false | undefined,
): Paged<Body> {
  const text = item ? pages.text(item) : "";
  const [offset, digest] = [from?.offset ?? 0, digestOf(text)];
  if (!item || !pages.part || (from?.digest ?? digest) !== digest || offset >= text.length) {
    throw badCursor("STALE", "The block that the cursor points into has changed, or was read in another format.");
  }
  const reply = (length: number): Body & { next?: string } => {
    const end = offset + length + Number(splitsPair(text, offset + length));
    const next = end < text.length ? `p${end}.${digest}:${item.id}` : following() && `c:${following()}`;
    return { ...(pages.part?.(item, text.slice(offset, end), offset) as Body), ...(next && { next }) };
  };
  const fits = (length: number): boolean => isShort(pages, reply(length)) && cost(reply(length)) <= maxTokens;
  const most = Math.max(1, largest(Math.min(text.length - offset, maxTokens * 8), fits));
  // Prefer to cut between nested blocks, after an id tag or a blank line, and otherwise at the end of any line.
  const taken = text.slice(offset, offset + most);
  const breaks = [Math.max(taken.lastIndexOf("}\n"), taken.lastIndexOf("\n\n")) + 2, taken.lastIndexOf("\n") + 1];
  const atBreak = offset + most < text.length && breaks.find((length) => length > most / 2 && fits(length));
  const chosen = reply(atBreak || most);
  return withBudget(chosen, maxTokens, cost(chosen));
}

function isShort({ capped }: { capped?: boolean }, reply: object): boolean {
  return !capped || JSON.stringify(reply).length + BUDGET_BYTES <= PAGE_CHARACTERS;
}

function cost(reply: object): number {
  return countTokens(JSON.stringify(reply)) + BUDGET_TOKENS;
}

function withBudget<Body extends { next?: string }>(
  reply: Body,
  most: number,
  tokens: number,
): Body & { budget: Budget } {
  return { ...reply, budget: budgetOf(most, tokens, reply.next !== undefined) };
}
