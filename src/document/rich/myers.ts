/** One edit: the item at `a` is removed, or the item at `b` is added. */
export interface Edit {
  a: number;
  b: number;
  adds: boolean;
}

/** For one number of edits, the furthest index in `a` reached on each diagonal, or -1 if it is out of bounds. */
type Reach = Int32Array;

/**
 * Myers' diff: the fewest edits that turn `a` into `b`. If that takes more than `most`, it returns the first `most`
 * edits of the most promising path, with `complete` false.
 */
export function fewestEdits(a: Int32Array, b: Int32Array, most: number): { edits: Edit[]; complete: boolean } {
  const rounds: Reach[] = [];
  /** Whether the best path to a diagonal ends with an addition rather than a removal. */
  const adds = (count: number, index: number): boolean => {
    const [left, above] = [rounds[count - 1]?.[index - 1] ?? -1, rounds[count - 1]?.[index] ?? -1];
    return above >= 0 && above - (2 * index - count) <= b.length && (left < above || left >= a.length);
  };
  const wayTo = (last: number): Edit[] => {
    const edits: Edit[] = [];
    for (let count = rounds.length - 1, index = last; count > 0; count--) {
      const added = adds(count, index);
      if (!added) index--;
      const x = rounds[count - 1]?.[index] ?? 0;
      edits.push({ a: x, b: x - (2 * index - count + 1), adds: added });
    }
    return edits.reverse();
  };

  let reach: Reach = Int32Array.of(0);
  for (let count = 0; count <= most; count++) {
    const earlier = reach;
    reach = new Int32Array(count + 1).fill(-1);
    rounds.push(reach);
    for (let index = 0; index <= count; index++) {
      const added = count === 0 || adds(count, index);
      const from = added || index > 0 ? (earlier[added ? index : index - 1] ?? -1) : -1;
      if (from < 0 || (!added && from >= a.length)) continue;
      let x = added ? from : from + 1;
      let y = x - (2 * index - count);
      for (; x < a.length && y < b.length && a[x] === b[y]; x++) y++;
      reach[index] = x;
      if (x === a.length && y === b.length) return { edits: wayTo(index), complete: true };
    }
  }
  // Score each path by how far it has come, less a penalty for the difference between the remaining lengths.
  const promise = Array.from(reach, (x, index) => {
    const y = x - (2 * index - most);
    return x < 0 ? Number.NEGATIVE_INFINITY : x + y - 2 * Math.abs(a.length - x - (b.length - y));
  });
  return { edits: wayTo(promise.indexOf(Math.max(...promise))), complete: false };
}
