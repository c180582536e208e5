/** The indexes to take out of `values` so that the rest ascends, as few as possible. */
export function outOfOrder(values: number[]): Set<number> {
  const tails: number[] = [];
  const previous: number[] = [];
  values.forEach((value, index) => {
    let [low, high] = [0, tails.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((values[tails[middle] ?? 0] ?? 0) < value) low = middle + 1;
      else high = middle;
    }
    previous[index] = tails[low - 1] ?? -1;
    tails[low] = index;
  });
  const rest = new Set(values.keys());
  for (let index = tails.at(-1) ?? -1; index >= 0; index = previous[index] ?? -1) rest.delete(index);
  return rest;
}
