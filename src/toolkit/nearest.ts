import { distance } from "fastest-levenshtein";

// Edit distance is quadratic, and nobody mistypes a name beyond this length.
const COMPARED = 100;

/** The names most like `wanted`, best first. Names that are nothing like it are left out. */
export function nearest(wanted: string, names: Iterable<string>, limit = 3): string[] {
  const target = wanted.slice(0, COMPARED).toLowerCase();
  const scored: [number, string][] = [];
  for (const name of names) {
    const other = name.slice(0, COMPARED).toLowerCase();
    const edits = distance(target, other) / Math.max(target.length, other.length, 1);
    const nested = Math.min(target.length, other.length) > 2 && (other.includes(target) || target.includes(other));
    if (edits <= 0.5 || nested) scored.push([Math.min(edits, 0.5), name]);
  }
  return scored
    .sort((a, b) => a[0] - b[0])
    .slice(0, limit)
    .map(([, name]) => name);
}

/** ` Did you mean "x"?`, or nothing. */
export function didYouMean(wanted: string, names: Iterable<string>): string {
  const [best] = nearest(wanted, names, 1);
  return best === undefined ? "" : ` Did you mean ${JSON.stringify(best)}?`;
}
