/**
 * Whether a document id fits a glob: `*` and `?` stay within a name, and `**` stands for any folders. A regular
 * expression could take exponential time on a pattern with many stars.
 */
export function matchesGlob(glob: string, id: string): boolean {
  const names = (text: string): string[] => text.normalize().split("/");
  const fitsName = (pattern: string, name: string): boolean =>
    fits([...pattern], [...name], "*", (wanted, character) => wanted === "?" || wanted === character);
  return fits(names(glob), names(id), "**", fitsName);
}

/** Matches two sequences, where `star` stands for any number of items. */
function fits(pattern: string[], items: string[], star: string, same: (a: string, b: string) => boolean): boolean {
  let [at, lastStar, taken] = [0, -1, 0];
  for (let index = 0; index < items.length; ) {
    const wanted = pattern[at];
    if (wanted === star) [lastStar, taken] = [at++, index];
    else if (wanted !== undefined && same(wanted, items[index] as string)) [at, index] = [at + 1, index + 1];
    else if (lastStar < 0) return false;
    else [at, index] = [lastStar + 1, ++taken];
  }
  return pattern.slice(at).every((wanted) => wanted === star);
}
