import type { DialectSigns } from "../document/format.js";
import type { Dialect } from "../document/model.js";

/** The dialect for a document whose only sign is HTML strings. `chosen` is the user's `--dialect`. */
export function dialectOfHtml(chosen: Dialect | undefined): Dialect {
  return chosen === "blok1" || chosen === "blok2" ? chosen : "editorjs";
}

/**
 * The dialect to read a document in, or undefined if nothing indicates one. `chosen` is the user's `--dialect`, and
 * `recorded` the dialect that the document was last read in.
 */
export function chooseDialect(signs: DialectSigns, chosen?: Dialect, recorded?: Dialect): Dialect | undefined {
  if (signs === undefined) return chosen ?? recorded;
  if (signs === "html") return chosen ? dialectOfHtml(chosen) : (recorded ?? dialectOfHtml(chosen));
  // A Blok 1 document that has lost all its text looks like a Blok 2 one.
  return signs === "blok2" && recorded === "blok1" ? recorded : signs;
}

/** The most common dialect among documents, or undefined on a tie. The sign `html` counts as `ambiguous`. */
export function usualAmong(all: DialectSigns[], ambiguous: Dialect): Dialect | undefined {
  const counts = new Map<Dialect, number>();
  for (const evidence of all) {
    const dialect = evidence === "html" ? ambiguous : evidence;
    if (dialect) counts.set(dialect, (counts.get(dialect) ?? 0) + 1);
  }
  const [first, second] = [...counts].sort((a, b) => b[1] - a[1]);
  return first?.[1] === second?.[1] ? undefined : first?.[0];
}
