import { Failure } from "../failure.js";
import {
  childrenOf,
  columnsOf,
  type Doc,
  kindOf,
  linesOf,
  nodesOf,
  ROOT,
  renamed,
  rowsOf,
  sameWords,
  show,
  showUnnamed,
  spelt,
  textsIn,
  wordsIn,
} from "../model.js";
import { alike, isSign } from "../vocabulary.js";
import { type Inquiry, type Question, Unclear } from "./inquiry.js";
import { among, perhapsMoved, sameOrder } from "./order.js";

const ANOTHER = "′";

/** The model's own ids again, for a result of `weighIdentities`. */
export const withTrueIds = (doc: Doc): Doc => renamed(doc, (id) => id.replaceAll(ANOTHER, ""));

/**
 * The model knows which item, row or column is which, but a file without ids shows only their words. This gives
 * another id to those that keep none, and notes the ones that the words do not tell apart. With `keepsLines`, such a
 * row or column stays the same one.
 */
export function weighIdentities(inquiry: Inquiry, keepsLines: boolean): void {
  const { from, to, now } = inquiry;
  const others = new Set<string>();
  for (const block of childrenOf(from, ROOT)) {
    if (!["list", "table"].includes(kindOf(block))) continue;
    if (![to, now].every((doc) => doc.children[block] && differs(from, doc, block))) continue;
    if (inquiry.repeats) throw new Unclear("both changed a list or table whose words repeat");

    const [ours, theirs] = [compare(from, to, block), compare(from, now, block)];
    const blank = partsOf(to, block).filter((id) => filledTexts(to, block, id).length === 0);
    const blurred = [...ours.blurred, ...theirs.blurred, ...blank];
    const fillsBlank = textsIn(to, block).some(
      (id) => from.texts[id]?.length === 0 && to.texts[id].length > 0 && among(linesOf(id), blurred).length > 0,
    );
    if (
      ours.others.length > 0 ||
      ours.unlike ||
      fillsBlank ||
      (blurred.length > 0 && !sameFrame(from, to, block, true))
    )
      throw new Unclear("the words do not show which item, row or column is which");
    for (const id of blurred) inquiry.blurred.add(id);
    for (const id of theirs.others) if (!keepsLines || kindOf(id) === "item") others.add(id);

    const touches = (id: string) =>
      !partsOf(to, block).includes(id) || textsOf(from, block, id).some((text) => !sameText(from, to, text));
    if (theirs.others.some(touches)) inquiry.allow("an item, row or column was rewritten");
    if (inquiry.way === "accept" && replacedItems(from, to, block).some((id) => !now.texts[id]))
      inquiry.allow("an item is gone that the change may have rewritten");
  }
  const name = (id: string) => (others.has(id) ? id + ANOTHER : id);
  inquiry.now = renamed(now, (id) => linesOf(id).map(name).join(":"));
}

/** The items that a change removes while it adds as many in their place. Without ids, that reads just as a rewrite does. */
function replacedItems(from: Doc, to: Doc, block: string): string[] {
  const [before, after] = [from, to].map((doc) => partsOf(doc, block).filter((id) => kindOf(id) === "item"));
  const kept = among(before, after);
  const placeOf = (items: string[], id: string) => among(items.slice(0, items.indexOf(id)), kept).at(-1);
  const countAt = (items: string[], place?: string) =>
    items.filter((id) => !kept.includes(id) && placeOf(items, id) === place).length;
  return before.filter(
    (id) => !kept.includes(id) && countAt(before, placeOf(before, id)) === countAt(after, placeOf(before, id)),
  );
}

/** Whether a row or column that keeps none of its words may count as another. */
export const hasRewrittenLine = ({ from, now }: Question): boolean =>
  childrenOf(from, ROOT).some(
    (id) => kindOf(id) === "table" && now.children[id] && compare(from, now, id).others.length > 0,
  );

/** Whether a change moves an item that keeps none of its words. Without ids, that is one item removed and another added. */
export const movesRewrittenItem = ({ from, to }: Question): boolean =>
  childrenOf(from, ROOT).some(
    (id) =>
      kindOf(id) === "list" &&
      to.children[id] &&
      among(compare(from, to, id).others, perhapsMoved(partsOf(from, id), partsOf(to, id))).length > 0,
  );

/**
 * The cells of each row or column that a change moves and rewrites, keeping one word at most and not its first cell.
 * Without ids, that reads just as one line removed and another added.
 */
export function cellsOfUnknownLines(from: Doc, to: Doc): string[] {
  return childrenOf(from, ROOT).flatMap((table) =>
    [rowsOf, columnsOf]
      .flatMap((lines) => perhapsMoved(lines(from, table), lines(to, table)))
      .map((line) => textsOf(from, table, line))
      .filter((cells) => {
        const [was, is] = [realWords(from, cells), realWords(to, cells)];
        const keepsName = realWords(from, [cells[0]]).length > 0 && sameText(from, to, cells[0]);
        return !keepsName && among(was, is).length < Math.min(2, was.length, is.length);
      })
      .flat(),
  );
}

/** In a file without ids, a block that an outside change left as it was keeps its id, unless another says the same. */
export function checkIdsKept(before: Doc, after: Doc): void {
  const blocksOf = (doc: Doc) => nodesOf(doc).filter((id) => /^[phbt]\d+$/.test(id));
  const said = (doc: Doc, id: string) => (doc.texts[id] ? spelt(doc.texts[id]) : wordsIn(doc, id)).join(" ");
  for (const id of blocksOf(before)) {
    const [old, next] = [before, after].map((doc) =>
      blocksOf(doc).filter((one) => said(doc, one) === said(before, id)),
    );
    if (old.length > 1 || next.length !== 1 || next[0] === id || !said(before, id)) continue;
    if (showUnnamed(before, id) === showUnnamed(after, next[0]))
      throw new Failure("id not kept", `${show(before, id)} is as it was, and has become ${next[0]}`);
  }
}

/** For each empty heading or list block that others have removed, a new one of theirs that looks just the same. */
export function emptyHeirs({ from, to, now }: Question): Map<string, string> {
  const emptyOnlyIn = (doc: Doc, others: Doc[]) =>
    Object.keys(doc.texts).filter(
      (id) => /^[hb]\d+$/.test(id) && doc.texts[id].length === 0 && others.every(({ texts }) => !texts[id]),
    );
  const [heirs, come] = [new Map<string, string>(), emptyOnlyIn(now, [from, to])];
  for (const id of emptyOnlyIn(from, [now])) {
    const at = come.findIndex((heir) => heir[0] === id[0] && now.values[heir] === from.values[id]);
    if (at >= 0) heirs.set(id, come.splice(at, 1)[0]);
  }
  return heirs;
}

/** Whether a table that went may have come back under another id. The engine may know it again, and the oracle cannot. */
export function hasTableBack(from: Doc, now: Doc): boolean {
  const onlyIn = (doc: Doc, other: Doc) =>
    childrenOf(doc, ROOT).flatMap((id) => (kindOf(id) === "table" && !other.children[id] ? wordsIn(doc, id) : []));
  return among(onlyIn(from, now), onlyIn(now, from)).length > 0;
}

const differs = (a: Doc, b: Doc, block: string): boolean =>
  show(a, block) !== show(b, block) || !sameOrder(nodesOf(a, block), nodesOf(b, block));

const sameText = (a: Doc, b: Doc, id: string): boolean => !!b.texts[id] && sameWords(a.texts[id], b.texts[id]);

const partsOf = (doc: Doc, block: string): string[] =>
  nodesOf(doc, block).filter((id) => ["item", "row", "column"].includes(kindOf(id)));

const textsOf = (doc: Doc, block: string, part: string): string[] =>
  textsIn(doc, block).filter((id) => linesOf(id).includes(part));

const realWords = (doc: Doc, texts: string[]): string[] =>
  texts.flatMap((id) => spelt(doc.texts[id])).filter((word) => !isSign(word));

const filledTexts = (doc: Doc, block: string, part: string): string[] =>
  textsOf(doc, block, part).filter((id) => realWords(doc, [id]).length > 0);

/** Whether nothing in a block was added, removed or moved, nor ticked if `ticks` count. */
const sameFrame = (a: Doc, b: Doc, block: string, ticks = false): boolean =>
  nodesOf(a, block).every(
    (id) => sameOrder(childrenOf(a, id), childrenOf(b, id)) && (!ticks || a.values[id] === b.values[id]),
  );

/** `others` count as other things by law. `unlike` says that some part keeps none of its words, whatever that makes it. */
function compare(old: Doc, next: Doc, block: string): { blurred: string[]; others: string[]; unlike: boolean } {
  const [before, after] = [partsOf(old, block), partsOf(next, block)];
  const [oldWords, nextWords] = [wordsIn(old), wordsIn(next)];
  const [blurred, others] = [[] as string[], [] as string[]];
  let unlike = false;
  for (const id of new Set([...before, ...after])) {
    const [had, has] = [textsOf(old, block, id), textsOf(next, block, id)];
    const [was, is] = [realWords(old, had), realWords(next, has)];
    const traded =
      among(was, nextWords).length > among(was, is).length || among(is, oldWords).length > among(is, was).length;
    const plenty = (doc: Doc) => filledTexts(doc, block, id).length >= (kindOf(id) === "item" ? 1 : 2);
    if (traded) blurred.push(id);
    else if (before.includes(id) && after.includes(id)) {
      const [a, b] = [realWords(old, among(had, has)), realWords(next, among(had, has))];
      const kept = among(a, b).length;
      const parent = childrenOf(old, id).length + childrenOf(next, id).length > 0;
      unlike ||= kept === 0 && a.length + b.length > 0;
      // A lone word with its letters changed may count as kept.
      const replaced = kept === 0 && !(a.length === 1 && b.length === 1 && alike(a[0], b[0]));
      if (replaced && sameOrder(had.toSorted(), has.toSorted()) && plenty(old) && plenty(next) && !parent)
        others.push(id);
      else if (kept === 0 || (kept * 2 <= Math.max(a.length, b.length) && !sameFrame(old, next, block)))
        blurred.push(id);
    } else {
      // One that went and one that came could be the same one, rewritten.
      const [doc, own, opposite] = before.includes(id) ? [old, before, after] : [next, after, before];
      const rival = opposite.some((other) => kindOf(other) === kindOf(id) && !own.includes(other));
      if (rival && (!plenty(doc) || childrenOf(doc, id).length > 0)) blurred.push(id);
    }
  }
  return { blurred, others, unlike };
}
