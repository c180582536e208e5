import { sequenceHunks } from "../../src/document/rich/diff.js";
import type { Parsed } from "../../src/markdown/parse.js";
import { type Likeness, unchanged } from "./pair.js";
import { flatten, innerOf } from "./parts.js";

/**
 * Adds to `pairs` the headings and parents that can be recognised wherever they stand, and then what is equal inside
 * each. Without this, two sections or parents that changed places would be paired by their place, and rewritten.
 */
export function pairFamilies(
  base: Parsed[],
  edited: Parsed[],
  { key, text, compatible }: Required<Likeness<Parsed>>,
  pairs: Map<Parsed, Parsed>,
): void {
  const [before, after] = [flatten(base), flatten(edited)];
  const taken = new Set(pairs.values());
  const pair = (old: Parsed | undefined, now: Parsed | undefined): void => {
    if (!old || !now || taken.has(old) || pairs.has(now) || !compatible(old, now)) return;
    pairs.set(now, old);
    taken.add(old);
  };
  const pairUnique = (keyOf: (node: Parsed) => string): void => {
    const olds = uniqueBy(before, keyOf);
    for (const [name, now] of uniqueBy(after, keyOf)) pair(olds.get(name), now);
  };
  pairUnique(key);
  // Sections that change places are often numbered again.
  pairUnique((node) =>
    node.type === "header"
      ? (text(node)
          .match(/\p{L}+/gu)
          ?.join(" ") ?? "")
      : "",
  );

  // Containers often look alike, so know one by what it holds.
  const parents = new Map(before.flatMap((node) => innerOf(node).map((child) => [child, node] as const)));
  for (const now of after.toReversed()) {
    const votes = new Map<Parsed, number>();
    for (const old of innerOf(now).flatMap((child) => parents.get(pairs.get(child) as Parsed) ?? []))
      votes.set(old, (votes.get(old) ?? 0) + 1);
    for (const [old, count] of votes) if (count * 2 > innerOf(old).length && key(old) === key(now)) pair(old, now);
  }

  const [oldMembers, newMembers] = [membersOf(base), membersOf(edited)];
  for (const now of after) {
    const old = pairs.get(now);
    const [from, to] = [old && oldMembers.get(old), newMembers.get(now)];
    if (!from || !to) continue;
    const hunks = sequenceHunks(from.map(key), to.map(key), () => 1);
    for (const [a, b] of unchanged(hunks, from.length)) pair(from[a], to[b]);
  }
}

/** The nodes whose key is not empty and is no other node's, by that key. */
function uniqueBy(nodes: Parsed[], keyOf: (node: Parsed) => string): Map<string, Parsed | undefined> {
  const found = new Map<string, Parsed | undefined>();
  for (const node of nodes) {
    const key = keyOf(node);
    if (key) found.set(key, found.has(key) ? undefined : node);
  }
  return found;
}

/** What each parent or heading holds directly. A subsection counts as its heading. */
function membersOf(siblings: Parsed[], parent?: Parsed, found = new Map<Parsed, Parsed[]>()): Map<Parsed, Parsed[]> {
  const headings: Parsed[] = [];
  for (const node of siblings) {
    const level = node.type === "header" ? Number(node.data?.level) : undefined;
    while (level !== undefined && Number(headings.at(-1)?.data?.level) >= level) headings.pop();
    const holder = headings.at(-1) ?? parent;
    if (holder) (found.get(holder) ?? found.set(holder, []).get(holder))?.push(node);
    if (level !== undefined) headings.push(node);
    membersOf(innerOf(node), node, found);
  }
  return found;
}
