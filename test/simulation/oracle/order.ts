import { type Inquiry, Unclear } from "./inquiry.js";

export const sameOrder = (a: string[], b: string[]): boolean =>
  a.length === b.length && a.every((id, at) => id === b[at]);

export const among = (ids: string[], others: string[]): string[] => ids.filter((id) => others.includes(id));

function longestRise(numbers: number[]): number {
  const ending: number[] = [];
  for (const number of numbers) ending.push(1 + Math.max(0, ...ending.filter((_, at) => numbers[at] < number)));
  return Math.max(0, ...ending);
}

/** Those that a shortest account of a reordering could name as moved. Of two that swapped, either may have. */
export function perhapsMoved(before: string[], after: string[]): string[] {
  const shared = among(after, before);
  if (sameOrder(shared, among(before, after))) return [];
  const places = shared.map((id) => before.indexOf(id));
  const steady = longestRise(places);
  return shared.filter((_, at) => longestRise(places.toSpliced(at, 1)) === steady);
}

/** The order of a container's `members`, given its children in the three documents. */
export function mergeOrder(inquiry: Inquiry, members: string[], [from, to, now]: string[][]): string[] {
  const [ours, theirs] = [perhapsMoved(from, to), perhapsMoved(from, now)];
  const [wanted, present] = [among(to, members), among(now, members)];
  let shared = among(present, wanted);
  const steady = shared.filter((id) => !ours.includes(id) && !theirs.includes(id));
  const both = ours.length > 0 && theirs.length > 0;
  if (both && !sameOrder(to, now)) inquiry.allow("both reordered one container");

  if (!sameOrder(shared, among(wanted, present))) {
    if (shared.some((id) => !from.includes(id))) throw new Unclear("something came back in another place");
    if (both && ours.length === 1 && sameOrder(ours, theirs)) inquiry.required.add("both moved one thing");
    if (both) {
      const loose = shared.filter((id) => !steady.includes(id));
      shared = loose.reduce((order, id) => order.toSpliced(inquiry.either(gapsOf(order)), 0, id), steady);
    } else if (ours.length > 0) shared = among(wanted, present);
  }

  // What only one side has follows its left neighbour, or its right one, or stays put among those that did not move.
  const placed = (side: string[], movedByOther: string[]): string[][] => {
    const still = shared.filter((id) => !movedByOther.includes(id));
    const gaps: string[][] = gapsOf(shared).map(() => []);
    for (const [at, id] of side.entries()) {
      if (shared.includes(id)) continue;
      const [left, right] = [among(side.slice(0, at), shared), among(side.slice(at), shared)];
      const fits = (gap: number) =>
        shared[gap - 1] === left.at(-1) ||
        shared[gap] === right[0] ||
        among(shared.slice(0, gap), still).length === among(left, still).length;
      gaps[inquiry.either(gapsOf(shared).filter(fits))].push(id);
    }
    return gaps;
  };
  const [added, found] = [
    placed(wanted, both ? [...ours, ...theirs] : theirs),
    placed(present, both ? [...ours, ...theirs] : ours),
  ];
  return added.flatMap((ids, gap) => [...interleaved(inquiry, ids, found[gap]), ...shared.slice(gap, gap + 1)]);
}

const gapsOf = (ids: string[]): number[] => Array.from({ length: ids.length + 1 }, (_, gap) => gap);

function interleaved(inquiry: Inquiry, a: string[], b: string[]): string[] {
  if (a.length === 0 || b.length === 0) return [...a, ...b];
  const [first, second] = inquiry.either([
    [a, b],
    [b, a],
  ]);
  return [first[0], ...interleaved(inquiry, first.slice(1), second)];
}
