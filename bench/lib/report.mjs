/**
 * A suite returns rows of `{name, unit, value, baseline, against, target}`. `target` is the highest ratio of `value`
 * to `baseline` that passes, and `against` names the baseline. A row with no baseline has the highest value as its target.
 * `least` in place of `target` is the lowest ratio that passes. A row with neither is only reported.
 */
export function isMet({ value, baseline = 1, target = Number.POSITIVE_INFINITY, least = 0 }) {
  return value / baseline <= target && value / baseline >= least;
}

function figure(value, unit) {
  const digits = value >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return `${value.toLocaleString("en", digits)} ${unit}`;
}

function cells(row) {
  const { suite, name, unit, value, baseline, against, target, least } = row;
  const bound = (limit) => (baseline === undefined ? figure(limit, unit) : `${limit}×`);
  const goal = target === undefined ? (least === undefined ? "" : `≥ ${bound(least)}`) : `≤ ${bound(target)}`;
  const compared =
    baseline === undefined ? ["", ""] : [`${figure(baseline, unit)} (${against})`, `${(value / baseline).toFixed(2)}×`];
  return [suite, name, figure(value, unit), ...compared, goal, goal && (isMet(row) ? "met" : "MISSED")];
}

/** Markdown, so that it can be pasted into docs/reference/performance.md. */
export function table(rows) {
  const head = ["Suite", "Measure", "Value", "Baseline", "Ratio", "Target", "Result"];
  const body = rows.map(cells);
  const widths = head.map((title, column) => Math.max(title.length, ...body.map((line) => line[column].length)));
  return [head, widths.map((width) => "-".repeat(width)), ...body]
    .map((line) => `| ${line.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`)
    .join("\n");
}

/** A row with a baseline and a target. */
export function row(name, value, baseline, against, target, unit = "ms") {
  return { name, unit, value, baseline, against, target };
}
