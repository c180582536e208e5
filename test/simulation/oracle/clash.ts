import { Failure } from "../failure.js";
import {
  childrenOf,
  type Doc,
  kindOf,
  nodesOf,
  pathUp,
  ROOT,
  sameWords,
  show,
  spelt,
  textsIn,
  wordsIn,
} from "../model.js";
import { isSign } from "../vocabulary.js";
import { bystanders, changedBlocks, checkKept, countOf } from "./bounds.js";
import { cellsOfUnknownLines } from "./identity.js";
import { among, perhapsMoved, sameOrder } from "./order.js";

/** A file and its room, which both changed `base`. */
export interface Clash {
  base: Doc;
  room: Doc;
  file: Doc;
  repeats: boolean;
}

/** With no proposal, there is nowhere else that a word which either side wrote could be. */
export function checkNoneDropped({ base, room, file, repeats }: Clash, actual: Doc): void {
  const known = [...wordsIn(base), ...wordsIn(actual)];
  const lost = [...wordsIn(room), ...wordsIn(file)].find((word) => !known.includes(word));
  if (lost && !repeats) throw new Failure("lost word", `"${lost}" is neither in the document nor in a proposal`);
}

/** The file's words stand, and the room's edits of blocks that the file left alone are merged all the same. */
export function checkClash(clash: Clash, actual: Doc): void {
  const { base, room, file, repeats } = clash;
  checkWords(clash, actual, file, room, []);
  checkKept(bystanders({ from: base, to: room, now: file }), file, actual);
  const apart = among(bystanders({ from: base, to: file, now: room }), childrenOf(base, ROOT));
  // Words or items that the room carried out of a block, or into it, may be held back with the clash.
  const holds = (doc: Doc, id: string) => [...nodesOf(doc, id), ...wordsIn(doc, id)];
  const [old, live] = [holds(base, ROOT), holds(room, ROOT)];
  const selfContained = (id: string) => {
    const [had, has] = [holds(base, id), holds(room, id)];
    return among(had, live).length === among(had, has).length && among(has, old).length === among(has, had).length;
  };
  if (!repeats) checkKept(apart.filter(selfContained), room, actual);
}

/** Accepting what was kept gives the room's words, and costs the file only those that were in their way. */
export function checkClashAccepted(clash: Clash, actual: Doc): void {
  const { base, room, file } = clash;
  // A new cell goes with a row or column that the file has removed.
  const cells = textsIn(room).filter((id) => kindOf(id) === "cell" && !base.texts[id]);
  const added = textsIn(file).filter((id) => kindOf(id) !== "cell" && !base.texts[id]);
  checkWords(
    clash,
    actual,
    room,
    file,
    cells.flatMap((id) => wordsIn(room, id)),
    added.flatMap((id) => mayBeRetyped(clash, id)),
  );
  const lost = writtenAside(clash).find((word) => !wordsIn(actual).includes(word));
  if (lost) throw new Failure("lost word", `the file wrote "${lost}" in nobody's way`);
  // Words that the file carried into the clash go back where they came from.
  const keepsItsWords = (id: string) =>
    among(wordsIn(base, id), wordsIn(file)).length === among(wordsIn(base, id), wordsIn(file, id)).length;
  const aside = among(bystanders({ from: base, to: room, now: file }), childrenOf(base, ROOT));
  // An item that the room moved and the file nested goes to the room's place.
  const moved = perhapsMoved(childrenOf(base, ROOT), childrenOf(room, ROOT));
  const holdsMoved = (id: string) => among(nodesOf(file, id).slice(1), moved).length > 0;
  checkKept(
    aside.filter((id) => keepsItsWords(id) && !holdsMoved(id) && !isUnjoined(clash, actual, id)),
    file,
    actual,
  );
}

/** The file's new words in texts that the room left alone, as it did every text that gave them words. */
function writtenAside(clash: Clash): string[] {
  const { base, room, file, repeats } = clash;
  const old = wordsIn(base);
  // If such a word was moved after all, and only half of that move fits, both its blocks go back whole.
  if (repeats || among(textsIn(file), textsIn(base)).some((id) => mayBeRetyped(clash, id).length > 0)) return [];
  const edited = textsIn(base).filter((id) => !room.texts[id] || !sameWords(base.texts[id], room.texts[id]));
  const concerned = edited.flatMap((id) => spelt(base.texts[id]));
  // Of a text that both sides brought back with other words, nothing shows which words the room has deleted.
  const contested = among(textsIn(file), textsIn(room)).filter(
    (id) => !base.texts[id] && !sameOrder(spelt(file.texts[id]), spelt(room.texts[id])),
  );
  // An item that keeps none of its words is another one, so it stands in the way of the old one's tick.
  const replaced = among(textsIn(file), textsIn(base)).filter(
    (id) =>
      id.startsWith("i") &&
      base.values[id] !== room.values[id] &&
      among(spelt(base.texts[id]), spelt(file.texts[id])).every(isSign),
  );
  const inClash = [...contested, ...replaced, ...cellsOfUnknownLines(base, room)];
  const gaveItsStart = (id: string) => {
    const start = spelt(base.texts[id]).slice(0, 1);
    return among(start, wordsIn(file)).length > among(start, spelt(file.texts[id])).length;
  };
  const isAside = (id: string) => {
    const block = pathUp(file, id).at(-1) as string;
    if (block === id) return !edited.includes(id);
    // Where items may have been split or joined, they go back, and a new one among them is dropped.
    const sameItems = sameOrder(nodesOf(base, block).sort(), nodesOf(file, block).sort());
    return !edited.includes(id) && sameItems && !textsIn(base, block).some(gaveItsStart);
  };
  // A last word that ends like one of those may have been joined on without a space.
  return textsIn(file)
    .filter((id) => isAside(id) && !inClash.includes(id))
    .map((id) => spelt(file.texts[id]))
    .filter((words) => among(words, concerned).length === 0 && !concerned.some((word) => words.at(-1)?.endsWith(word)))
    .flatMap((words) => words.filter((word) => !old.includes(word) && !isSign(word)));
}

/** The old words of a text of the file that have come to it alone and stand beside a new one, as if typed with that. */
function mayBeRetyped({ base, file }: Clash, id: string): string[] {
  const [words, old] = [spelt(file.texts[id]), wordsIn(base)];
  const isNew = (word?: string) => word !== undefined && !isSign(word) && !old.includes(word);
  const fellows = (word: string) => {
    const home = textsIn(base).find((text) => spelt(base.texts[text]).includes(word)) ?? "";
    return among(spelt(base.texts[home]), words).filter((one) => !isSign(one) && movedOut(one, home));
  };
  const movedOut = (word: string, home: string) => home !== id || movedAlone(word, base, file);
  return words.filter((word, at) => (isNew(words[at - 1]) || isNew(words[at + 1])) && sameOrder(fellows(word), [word]));
}

/**
 * Whether the file joined a block to `id` after carrying some of its words into the clash, and both blocks now have the
 * old words that the room has in them, so that those words could go back.
 */
function isUnjoined({ base, room, file }: Clash, actual: Doc, id: string): boolean {
  const inClash = among(changedBlocks(base, room), childrenOf(file, ROOT)).flatMap((block) => wordsIn(file, block));
  const gave = (block: string, words: string[]) => among(wordsIn(base, block), words).length > 0;
  const shared = among(wordsIn(room), wordsIn(file)).filter((word) => !isSign(word));
  const isAsInRoom = (block: string) =>
    sameOrder(among(wordsIn(actual, block), shared), among(wordsIn(room, block), shared));
  const isBack = (block: string) => !nodesOf(file).includes(block) && isAsInRoom(block);
  return (
    isAsInRoom(id) &&
    childrenOf(base, ROOT).some((block) => isBack(block) && gave(block, inClash) && gave(block, wordsIn(file, id)))
  );
}

function checkWords(
  { base, repeats }: Clash,
  actual: Doc,
  winner: Doc,
  loser: Doc,
  excused: string[],
  retyped: string[] = [],
): void {
  const [old, won, lost, found] = [base, winner, loser, actual].map((doc) => wordsIn(doc));
  for (const word of new Set([...won, ...found])) {
    const [has, wins, loses] = [found, won, lost].map((words) => countOf(word, words));
    if (has > 0 && wins + loses === 0) throw new Failure("invented word", `neither side has "${word}"`);
    const mayBeTwo =
      repeats || !old.includes(word) || retyped.includes(word) || (isSign(word) && movedAlone(word, base, loser));
    if (has > (mayBeTwo ? wins + loses : 1)) throw new Failure("doubled word", `"${word}"`);
    const owed = !repeats && wins > 0 && (loses > 0 || !(old.includes(word) || excused.includes(word)));
    // A sign that moves alone cannot be told from one that is deleted here and typed there.
    const homes = [winner, loser].map((doc) => textsIn(doc).find((id) => wordsIn(doc, id).includes(word)));
    if (isSign(word) && loses > 0 && homes[0] !== homes[1]) continue;
    if (owed && has === 0) throw new Failure("lost word", `"${word}" of ${show(winner)} is missing`);
  }
}

/**
 * Whether a side has a sign in another place, and beside neither of its old neighbours. It may then be newly typed, and
 * stay beside the old one that the winning side keeps.
 */
function movedAlone(sign: string, base: Doc, side: Doc): boolean {
  const [old, { home, left, right }] = [base, side].map((doc) => {
    const home = textsIn(doc).find((id) => spelt(doc.texts[id]).includes(sign));
    const words = spelt(doc.texts[home ?? ""]);
    return { home, left: words.slice(0, words.indexOf(sign)), right: words.slice(words.indexOf(sign) + 1) };
  });
  const moved = home !== old.home || among(left, old.right).length + among(right, old.left).length > 0;
  const beside = [...among(left.slice(-1), old.left.slice(-1)), ...among(right.slice(0, 1), old.right.slice(0, 1))];
  return moved && beside.length === 0;
}
