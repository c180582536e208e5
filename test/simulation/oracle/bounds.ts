import { Failure } from "../failure.js";
import { childrenOf, type Doc, kindOf, nodesOf, ROOT, show, spelt, textsIn, wordsIn } from "../model.js";
import { isSign } from "../vocabulary.js";
import type { Question } from "./inquiry.js";
import { among, perhapsMoved, sameOrder } from "./order.js";

export const countOf = (word: string, words: string[]): number => words.filter((other) => other === word).length;

const shownIn = (doc: Doc, block: string): string | undefined =>
  childrenOf(doc, ROOT).includes(block) ? show(doc, block) : undefined;

/** The top-level blocks that differ between two documents. */
export const changedBlocks = (a: Doc, b: Doc): string[] =>
  [...new Set([...childrenOf(a, ROOT), ...childrenOf(b, ROOT)])].filter((id) => shownIn(a, id) !== shownIn(b, id));

/** The blocks of `now` that a change has no business in: it does not touch them, and nothing of its was carried there. */
export function bystanders({ from, to, now }: Pick<Question, "from" | "to" | "now">): string[] {
  const [ours, theirs] = [changedBlocks(from, to), changedBlocks(from, now)];
  const holds = (doc: Doc, id: string) => (shownIn(doc, id) ? [...nodesOf(doc, id), ...wordsIn(doc, id)] : []);
  const concerned = ours.flatMap((id) => [...holds(from, id), ...holds(to, id)]);
  return childrenOf(now, ROOT).filter(
    (id) => !ours.includes(id) && !(theirs.includes(id) && among(holds(now, id), concerned).length > 0),
  );
}

export function checkKept(blocks: string[], source: Doc, actual: Doc): void {
  const changed = blocks.find((id) => shownIn(actual, id) !== shownIn(source, id));
  if (changed) throw new Failure("misplaced", `${show(source, changed)} is no part of this, and should be as it was`);
}

/** The rules that hold for any merge, however little the words show. */
export function checkBounds(question: Question, actual: Doc): void {
  const { from, to, now, repeats, way } = question;
  const [old, wanted, present, found] = [from, to, now, actual].map((doc) => wordsIn(doc));
  const [ours, inTables] = [changedBlocks(from, to), textsIn(to).filter((id) => kindOf(id) === "cell")];
  const touched = (doc: Doc) => among(ours, childrenOf(doc, ROOT)).flatMap((id) => wordsIn(doc, id));
  const [mayGo, mayCome] = [touched(from), touched(to)];
  const homeOf = (doc: Doc, word: string) => textsIn(doc).find((id) => spelt(doc.texts[id]).includes(word));
  /** Whether others made the change's own edit to the word's text, so that the word elsewhere may be a new one. */
  const wasReplaced = (word: string) => {
    const home = homeOf(from, word) ?? "";
    const added = spelt(to.texts[home]).filter((one) => !old.includes(one));
    return homeOf(now, word) !== home && among(added, spelt(now.texts[home])).length > 0;
  };

  for (const word of new Set([...wanted, ...present, ...found])) {
    const [before, has] = [countOf(word, present), countOf(word, found)];
    let [least, most] = [before - countOf(word, mayGo), before + countOf(word, mayCome)];
    if (!repeats) {
      const [was, will] = [old.includes(word), wanted.includes(word)];
      const moves = was && will && (mayGo.includes(word) || homeOf(from, word) !== homeOf(to, word));
      const needed = way === "accept" && !inTables.includes(homeOf(to, word) ?? "");
      if (was && !will) [least, most] = [0, isSign(word) || wasReplaced(word) ? before : 0];
      // A word that came back somewhere else may pass for another word.
      else if (will && !was) [least, most] = [needed ? 1 : before, before + 1];
      // A sign that moves alone cannot be told from one that is deleted here and typed there.
      else [least, most] = [moves && isSign(word) ? 0 : before, moves ? 1 : before];
    }
    if (has < least) throw new Failure("lost word", `"${word}" is missing`);
    if (has > most) throw new Failure(surplus(has, before), `"${word}" should not be there`);
  }

  const aside = bystanders(question);
  checkKept(aside, now, actual);
  const [first, ...sides] = [from, to, now].map((doc) => childrenOf(doc, ROOT));
  const moved = sides.map((side) => perhapsMoved(first, side));
  // What others added or moved may follow a neighbour that the change moves.
  const steady = moved[0].length > 0 ? among(aside, first).filter((id) => !moved.flat().includes(id)) : aside;
  if (!sameOrder(among(childrenOf(actual, ROOT), steady), steady))
    throw new Failure("misplaced", "blocks that are no part of this have moved");
}

/** What it is called when a word is there `has` times, which is too often, and was there `had` times. */
export const surplus = (has: number, had: number): Failure["kind"] =>
  has <= had ? "word left standing" : had > 0 || has > 1 ? "doubled word" : "invented word";
