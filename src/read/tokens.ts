import { createRequire } from "node:module";
import * as z from "zod";

export const MAX_TOKENS = 100_000;
export const maxTokens = z.number().int().min(256).max(MAX_TOKENS);

/** What a reply cost. `tokens` is never below the count of the reply's JSON. */
export interface Budget {
  maxTokens: number;
  encoding: "cl100k_base";
  tokens: number;
  truncated: boolean;
}

/** Returns the number of tokens in a text, or an upper bound on it. */
export type Count = (text: string) => number;

/** No token is shorter than a byte, so this bound needs no tokenizer. */
export const countBytes: Count = (text) => Buffer.byteLength(text);

/** The allowance for the reply's own `budget` key: here in bytes, and in `BUDGET_TOKENS` in tokens. */
export const BUDGET_BYTES = 96;
export const BUDGET_TOKENS = 32;

// Byte-pair encoding takes quadratic time on one unbroken run, so such runs are counted by their bytes.
const LONG_RUN = /(?<!\p{L})\p{L}{600,}|(?<!\s)\s{600,}|(?<![^\s\p{L}\p{N}])[^\s\p{L}\p{N}]{600,}/gu;

type Tokenizer = typeof import("gpt-tokenizer/encoding/cl100k_base");
let tokenizer: Tokenizer | undefined;
const AS_TEXT = { disallowedSpecial: new Set<string>() };

/**
 * The first call takes about 300 ms to load the tokenizer. It uses `require`, because the document being read could
 * change during an `await`.
 */
export const countTokens: Count = (text) => {
  tokenizer ??= createRequire(import.meta.url)("gpt-tokenizer/encoding/cl100k_base") as Tokenizer;
  let runs = 0;
  const rest = text.replace(LONG_RUN, (run) => {
    runs += countBytes(run) + 4;
    return "\n";
  });
  return runs + tokenizer.countTokens(rest, AS_TEXT);
};

export function budgetOf(maxTokens: number, tokens: number, truncated: boolean): Budget {
  return { maxTokens, encoding: "cl100k_base", tokens, truncated };
}

/** The reply for the first `kept` of `total` items, with as many of them as the budget allows. */
export async function fitItems<Reply extends object>(
  total: number,
  most: number,
  reply: (kept: number) => Reply,
): Promise<Reply & { budget: Budget }> {
  const bytes = countBytes(JSON.stringify(reply(total))) + BUDGET_BYTES;
  if (bytes <= most) return { ...reply(total), budget: budgetOf(most, bytes, false) };
  const cost = (kept: number): number => countTokens(JSON.stringify(reply(kept))) + BUDGET_TOKENS;
  const kept = largest(total, (candidate) => cost(candidate) <= most);
  return { ...reply(kept), budget: budgetOf(most, cost(kept), kept < total) };
}

/** The largest number up to `most` that `fits`, or 0. */
export function largest(most: number, fits: (candidate: number) => boolean): number {
  if (fits(most)) return most;
  let [low, high] = [0, most];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (fits(middle)) low = middle;
    else high = middle;
  }
  return low;
}
