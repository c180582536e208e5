import { Failure } from "../failure.js";
import {
  childrenOf,
  type Doc,
  kindOf,
  nodesOf,
  pathUp,
  ROOT,
  renamed,
  show,
  showExactly,
  withIdsOf,
  wordsIn,
} from "../model.js";
import { checkBounds, countOf, surplus } from "./bounds.js";
import type { Verdict } from "./verdict.js";

/** Returns `actual` under the ids of the expected document that it is, or says how it differs from the nearest. */
export function matching(expected: Doc[], actual: Doc, before: Doc): Doc {
  const shown = show(actual);
  const match = expected.find((doc) => show(doc) === shown);
  if (match) return withIdsOf(match, actual);
  const [found, had, options] = [wordsIn(actual), wordsIn(before), expected.map((doc) => wordsIn(doc))];
  for (const word of new Set([...found, ...options.flat()])) {
    const [has, counts] = [countOf(word, found), options.map((words) => countOf(word, words))];
    if (has > Math.max(...counts)) throw new Failure(surplus(has, countOf(word, had)), `"${word}" should not be there`);
    if (has < Math.min(...counts)) throw new Failure("lost word", `"${word}" is missing`);
  }
  throw new Failure("misplaced", "the words are right, but a word, mark, tick, cell or block is in the wrong place");
}

/** Judges the document that an `ok` left. It is right if any of the verdicts has it. Returns it under the model's ids. */
export function judgeResult(verdicts: Verdict[], actual: Doc): Doc {
  const results = verdicts.flatMap((verdict) => verdict.results);
  const [{ question, required }, unclear] = [verdicts[0], verdicts.filter((verdict) => verdict.unclear)];
  const { from, to, now, way } = question;
  const alone = way === "undo" && showExactly(now) === showExactly(from);
  if (alone && show(actual) === show(to) && showExactly(actual) !== showExactly(to))
    throw new Failure("misplaced", "nobody else has written, and yet a space has other marks than it had");
  if (unclear.length === 0 && results.length === 0) throw new Failure("missed conflict", required.join("; "));
  if (unclear.length === 0 || results.some((doc) => show(doc) === show(actual))) return matching(results, actual, now);

  let failure: unknown;
  for (const verdict of unclear) {
    try {
      checkBounds(verdict.question, actual);
      return recognized(actual, [now, to]);
    } catch (error) {
      failure ??= error;
    }
  }
  throw failure;
}

/** Gives each block the ids of a known one that looks the same. In the rest, what has no id in the file counts as new. */
export function recognized(actual: Doc, known: Doc[]): Doc {
  const names = new Map<string, string>();
  for (const block of childrenOf(actual, ROOT)) {
    const twinIn = (doc: Doc) =>
      childrenOf(doc, ROOT).find(
        (id) => (id === block || (kindOf(id) === "table" && !doc.fileIds[id])) && show(doc, id) === show(actual, block),
      );
    const source = known.find(twinIn);
    const ids = source ? nodesOf(source, twinIn(source)) : [];
    if (ids.some((id) => [...names.values()].includes(id))) continue;
    for (const [index, id] of nodesOf(actual, block).entries()) names.set(id, ids[index] ?? id);
  }
  return renamed(actual, (id) => names.get(id) ?? id);
}

export function judgeConflict(verdicts: Verdict[]): void {
  if (verdicts.every(({ allowed, required }) => allowed.length + required.length === 0))
    throw new Failure("needless conflict", "nothing stands in the way");
}

/** Judges what an undo or a redo says that it skipped. */
export function judgeNames({ question, skips, mayName }: Verdict, named: { blockId: string; text: string }[]): void {
  const { from } = question;
  if (named.length > 0 && skips.length === 0 && !mayName)
    throw new Failure("part named wrongly", `nothing was skipped, but the answer names ${JSON.stringify(named)}`);
  for (const { id, words } of skips) {
    const owners = [id, ...pathUp(from, id)].map((node) => from.fileIds[node] ?? node);
    if (!named.some(({ blockId, text }) => owners.includes(blockId) || words.some((word) => text?.includes(word))))
      throw new Failure("skipped part not named", `"${words.join(" ")}" is not in ${JSON.stringify(named)}`);
  }
}

/** The verdicts as lines of a failure's message. */
export function describe(verdicts: Verdict[]): string[] {
  return verdicts.flatMap(({ question: { from, to, now }, results, unclear, allowed, required }) => {
    const shown = [...new Set(results.map((doc) => show(doc)))];
    const conflict = required.length > 0 ? `must be: ${required.join("; ")}` : `may be: ${allowed.join("; ")}`;
    return [
      `change    ${show(from)}`,
      `into      ${show(to)}`,
      `in        ${show(now)}`,
      ...shown.slice(0, 4).map((doc) => `right     ${doc}`),
      ...(shown.length > 4 ? [`right     ${shown.length - 4} more`] : []),
      ...(unclear ? ["right     whatever invents, loses and doubles no word, and leaves other blocks alone"] : []),
      ...(allowed.length + required.length > 0 ? [`CONFLICT  ${conflict}`] : []),
    ];
  });
}
