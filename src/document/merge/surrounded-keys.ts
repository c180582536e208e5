import { countsOf } from "./counts.js";

/** What comes before an entry that has equals. Each name includes the entry's own key. */
interface Surroundings {
  key: string;
  /** Names the last entry before it that has no equal. */
  nearest: string;
  /** Names the last such entry that both sides have, which is `distance` entries away. */
  shared: string;
  distance: number;
}

/** For each entry of both sides, keys for `pairUp` that tell equal entries apart by the ones before them. */
export function surroundedKeys(a: string[], b: string[]): [string[][], string[][]] {
  const [inA, inB] = [countsOf(a), countsOf(b)];
  const isRepeated = (key: string): boolean => (inA.get(key) ?? 0) > 1 || (inB.get(key) ?? 0) > 1;
  if (!a.some(isRepeated)) return [a.map((key) => [key]), b.map((key) => [key])];
  // An index stands for a key, since keys may be long.
  const indexes = new Map(a.map((key, at) => [key, at]));
  const surroundings = (keys: string[]): Surroundings[] => {
    let [nearest, shared] = [-1, -1];
    const name = (at: number): number | string => (at < 0 ? "start" : (indexes.get(keys[at] as string) ?? "new"));
    return keys.map((key, at) => {
      if (isRepeated(key))
        return { key, nearest: `${name(nearest)}\0${key}`, shared: `${name(shared)}\0${key}`, distance: at - shared };
      [nearest, shared] = [at, inA.has(key) && inB.has(key) ? at : shared];
      return { key, nearest: key, shared: key, distance: 0 };
    });
  };
  const [left, right] = [surroundings(a), surroundings(b)];
  const [before, after] = [left, right].map((side) => countsOf(side.map(({ shared }) => shared)));
  // Equally many are paired in order, and otherwise the distance picks among them.
  const keysOf = ({ key, nearest, shared, distance }: Surroundings): string[] => [
    nearest,
    before?.get(shared) === after?.get(shared) ? shared : `${distance}\0${shared}`,
    shared,
    key,
  ];
  return [left.map(keysOf), right.map(keysOf)];
}
