import type { Verdict } from "./oracle/verdict.js";

type Counts = Record<string, number>;

/** What some histories came to. It is plain data, so that processes can send and add theirs. */
export interface Tally {
  histories: Counts;
  /** By kind of merge, then by column of the report. */
  merges: Record<string, Counts>;
  /** Conflicts that the laws allow and do not require, by the reason that allows them. */
  tolerated: Counts;
  /** Merges judged by the weaker rules, by reason. */
  unclear: Counts;
}

export const emptyTally = (): Tally => ({ histories: {}, merges: {}, tolerated: {}, unclear: {} });

export function count(counts: Counts, key: string, by = 1): void {
  counts[key] = (counts[key] ?? 0) + by;
}

export function countMerge(
  tally: Tally,
  kind: string,
  verdicts: Verdict[],
  conflict: boolean,
  contested: boolean,
): void {
  tally.merges[kind] ??= {};
  const [row, unclear] = [tally.merges[kind], verdicts.find((verdict) => verdict.unclear)?.unclear];
  count(row, "judged");
  if (contested) count(row, "contested");
  count(row, unclear ? "by bounds" : "exactly");
  if (unclear) count(tally.unclear, unclear);
  if (!conflict) return;
  const required = verdicts.every((verdict) => verdict.required.length > 0);
  count(row, required ? "must conflict" : "may conflict");
  if (!required) count(tally.tolerated, verdicts.flatMap(({ required, allowed }) => [...required, ...allowed])[0]);
}

/** Adds counts, and groups of them at any depth, to `total`. */
export function addTo(total: object, counts: object): void {
  const sums = total as Record<string, object>;
  for (const [key, value] of Object.entries(counts)) {
    if (typeof value === "number") count(total as Counts, key, value);
    else {
      sums[key] ??= {};
      addTo(sums[key], value);
    }
  }
}

const COLUMNS = ["judged", "contested", "exactly", "by bounds", "must conflict", "may conflict"];

export function report({ histories, merges, tolerated, unclear }: Tally): string {
  const sum = (column: string) => Object.values(merges).reduce((all, row) => all + (row[column] ?? 0), 0);
  const share = (part = 0, whole = 0) => `${((100 * part) / (whole || 1)).toFixed(1)}%`;
  const line = (name: string, cells: unknown[]) =>
    name.padEnd(16) + cells.map((cell) => String(cell).padStart(15)).join("");
  const ranked = (title: string, counts: Counts) => {
    const rows = Object.entries(counts).sort(([, a], [, b]) => b - a);
    return rows.length > 0 ? ["", title, ...rows.map(([key, value]) => `${String(value).padStart(8)}  ${key}`)] : [];
  };
  const [must, may, judged] = ["must conflict", "may conflict", "judged"].map(sum);
  const rows = Object.entries(merges).sort(([a], [b]) => a.localeCompare(b));
  return [
    ...ranked("Histories", histories).slice(1),
    "",
    line("Merges", COLUMNS),
    ...rows.map(([kind, row]) =>
      line(
        kind,
        COLUMNS.map((column) => row[column] ?? 0),
      ),
    ),
    line("all", COLUMNS.map(sum)),
    "",
    `CONFLICT ended ${share(must + may, judged)} of merges: ${share(must, judged)} required, ${share(may, judged)} allowed.`,
    `${share(histories["with a CONFLICT"], histories.run)} of histories had one.`,
    ...ranked("Conflicts that were allowed and not required", tolerated),
    ...ranked("Merges judged by bounds alone", unclear),
  ].join("\n");
}
