import { outOfOrder } from "../out-of-order.js";
import { countsOf } from "./counts.js";
import type { Note } from "./report.js";

export type Side = "from" | "to" | "now";
export const SIDES = ["from", "to", "now"] as const;

/** One item, row or column, with its index on each side that has it. */
export type Member = Partial<Record<Side, number>>;

export interface Arrangement {
  /** For each member of a side, in reading order, the index of its parent, or -1 at the top level. */
  parents: Record<Side, number[]>;
  inTo: Int32Array;
  inNow: Int32Array;
  /** Indexes in `from` that have no match in `now`, but may survive there in rewritten form. */
  doubtful: Set<number>;
  /** A key that is equal on `to` and `now` when both sides have added the same member. */
  key(side: "to" | "now", index: number): string;
  /** Empty members all have the same `key`, so two count as the same addition only if they are in the same place. */
  isEmpty(member: Member): boolean;
  /** Whether others have changed nothing in a member that the change removes. */
  isUntouched(member: Member): boolean;
  describe(member: Member): string;
  note: Note;
}

/**
 * Three-way merge of additions, removals and moves. `children` is the resulting tree, with the top level under `null`.
 * `members` lists every member of any side.
 */
export function mergeOrder(given: Arrangement): { members: Member[]; children: Map<Member | null, Member[]> } {
  const { parents, note, describe } = given;
  const at = membersBySide(given);
  const parentOf = (member: Member, side: Side): Member | null =>
    at[side][parents[side][member[side] ?? -1] ?? -1] ?? null;
  const siblings = (side: Side): Map<Member | null, Member[]> => {
    const lists = new Map<Member | null, Member[]>();
    for (const member of at[side]) {
      const parent = parentOf(member, side);
      (lists.get(parent) ?? lists.set(parent, []).get(parent))?.push(member);
    }
    return lists;
  };
  const lists = { from: siblings("from"), to: siblings("to"), now: siblings("now") };
  const movedIn = (side: Side, since: Side): Set<Member> => {
    const moved = new Set<Member>();
    for (const [parent, list] of lists[side]) {
      const known = list.filter((member) => member[since] !== undefined);
      const stayed = known.filter((member) => parentOf(member, since) === parent || !moved.add(member));
      for (const rank of outOfOrder(stayed.map((member) => member[since] as number))) moved.add(stayed[rank] as Member);
    }
    return moved;
  };
  const [ours, theirs, astray] = [movedIn("to", "from"), movedIn("now", "from"), movedIn("now", "to")];
  // Of two neighbours that `to` and `now` have in opposite order, `astray` names only one, and either may have moved.
  const isSteady = (member: Member): boolean =>
    SIDES.every((side) => member[side] !== undefined) && !ours.has(member) && !theirs.has(member);
  const [wantedAfter, foundAfter] = [lists.to, lists.now].map((side) => predecessors(side.values(), isSteady));
  for (const member of theirs) if (wantedAfter?.get(member) !== foundAfter?.get(member)) astray.add(member);
  const lost = (member: Member): boolean => member.from !== undefined && member.now === undefined;
  const noteLost = (member: Member, outcome: "removed" | "overtaken"): void =>
    note(
      given.doubtful.has(member.from ?? -1) ? "conflict" : outcome,
      describe(member),
      "was rewritten in the same place",
    );

  const placed = new Set<Member>();
  for (const member of at.to) {
    const parent = parentOf(member, "to");
    if (member.from !== undefined && !ours.has(member)) continue;
    if (lost(member)) noteLost(member, "overtaken");
    else if (member.now !== undefined && (member.from === undefined || (theirs.has(member) && !astray.has(member))))
      note("done", describe(member));
    else if (theirs.has(member)) note("conflict", describe(member), "had the same part moved again");
    else if (parent && parent.now === undefined && !placed.has(parent))
      note("conflict", describe(member), "has lost the item that held it");
    else placed.add(member);
  }

  const stays = (member: Member, parent: Member | null): boolean =>
    member.now !== undefined && !placed.has(member) && parentOf(member, "now") === parent;
  const children = new Map<Member | null, Member[]>();
  for (const parent of new Set([...lists.now.keys(), ...lists.to.keys()])) {
    const standing = (lists.now.get(parent) ?? []).filter((member) => !placed.has(member));
    const isAnchor = (member: Member): boolean => stays(member, parent) && !theirs.has(member);
    children.set(parent, interleaved(standing, lists.to.get(parent) ?? [], placed, isAnchor));
  }
  const members = [...new Set([...at.from, ...at.to, ...at.now])];
  const reached = (parent: Member | null): number =>
    (children.get(parent) ?? []).reduce((sum, member) => sum + 1 + reached(member), 0);
  if (reached(null) < new Set([...at.now, ...placed]).size) {
    note("conflict", "", "had its items nested the other way round");
    return { members, children: lists.now };
  }
  for (const member of placed) note("applied", describe(member));

  const removed = new Set<Member>();
  for (const member of at.from.filter(({ to }) => to === undefined).sort((x, y) => (y.now ?? -1) - (x.now ?? -1))) {
    if (lost(member)) continue;
    const keepsChildren = children.get(member)?.some((child) => !removed.has(child));
    if (keepsChildren || !given.isUntouched(member)) note("conflict", describe(member), "was changed in what would go");
    else {
      removed.add(member);
      note("applied", describe(member));
    }
  }
  for (const [parent, list] of children)
    children.set(
      parent,
      list.filter((member) => !removed.has(member)),
    );
  return { members, children };
}

/** For each member, the nearest sibling before it that `counts`. */
function predecessors(lists: Iterable<Member[]>, counts: (member: Member) => boolean): Map<Member, Member | undefined> {
  const found = new Map<Member, Member | undefined>();
  for (const list of lists) {
    let last: Member | undefined;
    for (const member of list) {
      found.set(member, last);
      if (counts(member)) last = member;
    }
  }
  return found;
}

function membersBySide({ parents, inTo, inNow, key, isEmpty }: Arrangement): Record<Side, Member[]> {
  const at = { from: [] as Member[], to: [] as Member[], now: [] as Member[] };
  for (const from of parents.from.keys()) {
    const member: Member = { from };
    at.from.push(member);
    for (const [side, index = -1] of [
      ["to", inTo[from]],
      ["now", inNow[from]],
    ] as const)
      if (index >= 0) at[side][index] = Object.assign(member, { [side]: index });
  }
  const theirs = new Map<string, number[]>();
  for (const now of parents.now.keys()) {
    const added = at.now[now] ? undefined : key("now", now);
    if (added !== undefined) (theirs.get(added) ?? theirs.set(added, []).get(added))?.push(now);
  }
  const keys = theirs.size > 0 ? parents.to.map((_, to) => key("to", to)) : [];
  const counts = countsOf(keys);
  const after = { to: lastShared(at.to, parents.to.length), now: lastShared(at.now, parents.now.length) };
  for (const to of parents.to.keys()) {
    const member = at.to[to] ?? { to };
    at.to[to] = member;
    // If someone else has already added or restored an equal member, use theirs rather than add a second. One under
    // another parent is not the same, nor is one in another place where equal members are usual.
    const [own = "", parent = -1] = [keys[to], parents.to[to]];
    const isSame = (now: number): boolean => {
      if (isEmpty(member)) return now === (at.to[to - 1]?.now ?? -1) + 1;
      const isSibling = parents.now[now] === (parent < 0 ? -1 : at.to[parent]?.now);
      return isSibling && (counts.get(own) === 1 || after.to[to] === after.now[now]);
    };
    const twins = member.now === undefined ? (theirs.get(own) ?? []) : [];
    const rank = twins.findIndex(isSame);
    const [now] = rank < 0 ? [] : twins.splice(rank, 1);
    if (now !== undefined) at.now[now] = Object.assign(member, { now });
  }
  for (const now of parents.now.keys()) at.now[now] ??= { now };
  return at;
}

/** For each index of a side, the last member up to there that both `to` and `now` have. `members` may have holes. */
function lastShared(members: Member[], length: number): (Member | undefined)[] {
  let last: Member | undefined;
  return Array.from({ length }, (_, index) => {
    const member = members[index];
    if (member?.to !== undefined && member.now !== undefined) last = member;
    return last;
  });
}

/** Inserts each run of `placed` members into `standing`, beside the neighbour that the run has in `wanted`. */
function interleaved(
  standing: Member[],
  wanted: Member[],
  placed: Set<Member>,
  isAnchor: (member: Member) => boolean,
): Member[] {
  // The runs to insert, keyed by the member of `standing` that they go before. `undefined` is the end.
  const gaps = new Map<Member | undefined, Member[][]>();
  const following = new Map(standing.map((member, rank) => [member, standing[rank + 1]]));
  let anchor: Member | undefined;
  for (let start = 0, end = 0; start < wanted.length; start = Math.max(end, start + 1)) {
    const first = wanted[start] as Member;
    if (isAnchor(first)) anchor = first;
    for (end = start; placed.has(wanted[end] as Member); ) end++;
    if (end === start) continue;
    const [previous, next] = [wanted[start - 1], wanted[end]];
    const byNext = previous && previous !== anchor && (!next || isAnchor(next));
    let gap = byNext ? next : anchor ? following.get(anchor) : standing[0];
    // Skip what others have added right after the anchor: it may be the second half of a split, and should stay next to
    // it.
    while (!byNext && anchor && gap && gap.from === undefined && gap.to === undefined) gap = following.get(gap);
    gaps.set(gap, [...(gaps.get(gap) ?? []), wanted.slice(start, end)]);
  }
  return [...standing, undefined].flatMap((member) => [
    ...(gaps.get(member) ?? []).flat(),
    ...(member ? [member] : []),
  ]);
}
