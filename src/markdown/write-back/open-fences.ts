import { CoscribeError } from "../../document/errors.js";
import { shorten } from "../../document/rich/text.js";
import { BLOCK_TAG, taggedIds } from "../block-tags.js";
import { type IsTag, linesOf } from "./stretch.js";

const LAST_TAG = new RegExp(String.raw`(?<!\\)${BLOCK_TAG}$`);

/**
 * Refuses `edited` if a code fence that lacks its end has taken in other blocks of `view`. They are known by their
 * tags, or else by their lines in a fence that never ends.
 */
export function refuseOpenFence(view: string, edited: string, isTag: IsTag): void {
  if (!/```|~~~/.test(edited)) return;
  const bare = (line: string): string => line.trim().replace(LAST_TAG, "").trim();
  const [code, prose] = [new Set<string>(), new Set<string>()];
  for (const { text, inCode } of linesOf(view)) (inCode ? code : prose).add(inCode ? text.trim() : bare(text));
  // The line that is added here is in code only if the last fence is open.
  const lines = [...linesOf(`${edited}\n`)];
  const lastOutside = lines.findLastIndex(({ inCode }) => !inCode);
  const kept = new Set(lines.flatMap(({ text, inCode }) => (inCode ? [] : [bare(text)])));
  const swallowed = lines.find(({ text, inCode }, index) => {
    const line = text.trim();
    if (!inCode || code.has(line)) return false;
    if (taggedIds(LAST_TAG.exec(line)?.[0] ?? "").some(isTag)) return true;
    return index > lastOutside && /\p{L}/u.test(line) && prose.has(line) && !kept.has(line);
  });
  if (!swallowed) return;
  const message = `A code block would swallow ${JSON.stringify(shorten(swallowed.text.trim(), 60))}, so nothing was applied.`;
  throw new CoscribeError("INVALID_ARGS", message, {
    hint: "Close each code fence, and put no block tag inside one.",
    details: { reason: "open-fence" },
  });
}
