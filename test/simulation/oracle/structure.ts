import { childrenOf, columnsOf, type Doc, kindOf, nodesOf, parentsOf, ROOT, rowsOf, spelt } from "../model.js";
import { isSign } from "../vocabulary.js";
import { type Inquiry, Unclear } from "./inquiry.js";
import { among, mergeOrder, perhapsMoved, sameOrder } from "./order.js";

/** Decides which blocks, items, rows and columns there are, where, and with what values. */
export function mergeStructure(inquiry: Inquiry, result: Doc): void {
  const docs = [inquiry.from, inquiry.to, inquiry.now];
  const [from, to, now] = docs.map(parentsOf);
  checkNoneReplaced(inquiry, from, now);
  const parents = new Map(now);
  for (const [id, parent] of from) {
    const wanted = to.get(id);
    if (!wanted) {
      checkRemoval(inquiry, id, parent, now.get(id));
      parents.delete(id);
      continue;
    }
    if (
      wanted !== parent ||
      perhapsMoved(childrenOf(inquiry.from, parent), childrenOf(inquiry.to, parent)).includes(id)
    )
      checkMove(inquiry, id, parent, wanted, now.get(id));
    if (wanted !== parent && now.has(id)) parents.set(id, wanted);
    mergeValue(inquiry, result, id, now.has(id));
    // A Blok item stores its depth, which changes with that of each item above it.
    const [was, will, is] = [from, to, now].map((side) => depthOf(side, id));
    if (id[0] === "b" && now.has(id) && will !== was && is !== was) inquiry.allow("both changed an item's depth");
  }
  for (const [id, parent] of to) {
    if (from.has(id)) continue;
    if (now.has(id)) checkReturned(inquiry, id, now.get(id) === parent);
    else {
      parents.set(id, parent);
      if (id in inquiry.to.values) result.values[id] = inquiry.to.values[id];
      checkNeighbours(inquiry, id, parent);
    }
  }

  const members = new Map<string, string[]>([[ROOT, []]]);
  for (const [id, parent] of parents) members.set(parent, [...(members.get(parent) ?? []), id]);
  result.children = {};
  for (const [parent, ids] of members) {
    const sides = docs.map((doc) => childrenOf(doc, parent));
    result.children[parent] = mergeOrder(inquiry, ids, sides);
  }
  checkWhole(inquiry, result, [...parents.keys()]);
}

/** A new block with most words of one that is gone may be that block, cut and pasted, so its place and values count. */
function checkNoneReplaced({ from, to, now }: Inquiry, old: Map<string, string>, present: Map<string, string>): void {
  const words = (doc: Doc, id: string) => spelt(doc.texts[id]).filter((word) => !isSign(word));
  for (const [id, parent] of old) {
    const concerned = from.values[id] !== to.values[id] || !sameOrder(childrenOf(from, parent), childrenOf(to, parent));
    if (present.has(id) || !concerned || !to.texts[id]) continue;
    const heirs = [...present.keys()].filter((other) => !old.has(other) && !to.texts[other] && other[0] === id[0]);
    if (heirs.some((heir) => 2 * among(words(from, id), words(now, heir)).length > words(from, id).length))
      throw new Unclear("a new block may be an old one");
  }
}

function depthOf(parents: Map<string, string>, id: string): number {
  const parent = parents.get(id);
  return parent ? 1 + depthOf(parents, parent) : 0;
}

const othersMoved = ({ from, now }: Inquiry, id: string, parent: string): boolean =>
  perhapsMoved(childrenOf(from, parent), childrenOf(now, parent)).includes(id);

function checkRemoval(inquiry: Inquiry, id: string, parent: string, parentNow: string | undefined): void {
  const { from, now } = inquiry;
  if (!parentNow) {
    inquiry.mayName = true;
    return;
  }
  const [had, has] = [childrenOf(from, id), childrenOf(now, id)];
  // Their items could be kept in another place, or the removal refused. Their rows are judged by their cells.
  if (kindOf(id) !== "holder" && has.some((child) => !had.includes(child)))
    throw new Unclear("others put items under what is to go");
  const deeper = id[0] === "b" && depthOf(parentsOf(from), id) !== depthOf(parentsOf(now), id);
  const moved = parentNow !== parent || deeper || othersMoved(inquiry, id, parent);
  if (moved || !sameOrder(had, has) || from.values[id] !== now.values[id])
    inquiry.allow("others changed what is to go");
}

function checkMove(inquiry: Inquiry, id: string, parent: string, wanted: string, parentNow: string | undefined): void {
  const { from, to } = inquiry;
  if (!parentNow) {
    const certain = wanted !== parent || perhapsMoved(childrenOf(from, parent), childrenOf(to, parent)).length === 1;
    if (certain && inquiry.way === "accept") inquiry.required.add("what is to move is gone");
    else inquiry.allow("what is to move is gone");
  } else if (parentNow !== parent && wanted !== parent && parentNow !== wanted)
    inquiry.required.add("both moved one thing");
  else if (parentNow !== parent ? parentNow !== wanted : wanted !== parent && othersMoved(inquiry, id, parent))
    throw new Unclear("one side nested what the other may have reordered");
  else if (parentNow === parent) checkNeighbours(inquiry, id, wanted);
}

function checkNeighbours(inquiry: Inquiry, id: string, parent: string): void {
  const [old, present] = [childrenOf(inquiry.from, parent), childrenOf(inquiry.now, parent)];
  const siblings = childrenOf(inquiry.to, parent).filter((other) => other === id || old.includes(other));
  const neighbours = [-1, 1].flatMap((step) => siblings[siblings.indexOf(id) + step] ?? []);
  if (neighbours.length > 0 && among(neighbours, present).length === 0) inquiry.allow("a place lost its neighbours");
}

function checkReturned(inquiry: Inquiry, id: string, sameParent: boolean): void {
  const { to, now } = inquiry;
  if (!sameParent || to.values[id] !== now.values[id] || !sameOrder(childrenOf(to, id), childrenOf(now, id)))
    throw new Unclear("something came back and has changed since");
}

function mergeValue(inquiry: Inquiry, result: Doc, id: string, stands: boolean): void {
  const [old, wanted, present] = [inquiry.from, inquiry.to, inquiry.now].map((doc) => doc.values[id]);
  if (old === wanted || present === wanted) return;
  const words = spelt(inquiry.from.texts[id]);
  if (!stands || present !== old) {
    inquiry.overtaken(stands ? "others set the field again" : "the field's owner is gone", { id, words });
    const elsewhere = Object.values(inquiry.now.texts).some((text) => among(words, spelt(text)).length > 0);
    if (!stands && elsewhere) inquiry.allow("a field's owner was joined to another");
    return;
  }
  // Its id says that it is the same item, and its words that it is another.
  const kept = among(words, spelt(inquiry.now.texts[id])).filter((word) => !isSign(word));
  const rewritten = kindOf(id) === "item" && kept.length === 0;
  if (rewritten) inquiry.allow("a ticked item was rewritten");
  result.values[id] = rewritten && inquiry.way === "undo" ? inquiry.either([wanted, old]) : wanted;
}

function checkWhole(inquiry: Inquiry, result: Doc, expected: string[]): void {
  const reached = new Set(nodesOf(result));
  // What others have under a removed table is judged by its cells.
  const wanted = parentsOf(inquiry.to);
  if (expected.some((id) => !reached.has(id) && (wanted.has(id) || kindOf(id) === "item"))) {
    if (inquiry.way === "undo") throw new Unclear("something has lost its parent");
    inquiry.required.add("something has lost its parent");
  }
  for (const id of childrenOf(result, ROOT)) {
    const lists = kindOf(id) === "table" ? [rowsOf(result, id), columnsOf(result, id)] : [childrenOf(result, id)];
    if (["table", "list"].includes(kindOf(id)) && lists.some((ids) => ids.length === 0))
      throw new Unclear("a list or table is left empty");
  }
}
