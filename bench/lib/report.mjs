/**
 * A suite returns rows of `{name, unit, value, baseline, against, target}`. `target` is the highest ratio of `value`
 * to `baseline` that passes, and `against` names the baseline. A row with no baseline has the highest value as its target.
 */
export function isMet({ value, baseline = 1, target }) {
  return value / baseline <= target;
}

function figure(value, unit) {
  const digits = value >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return `${value.toLocaleString("en", digits)} ${unit}`;
}

function cells(row) {
  const { suite, name, unit, value, baseline, against, target } = row;
  const compared =
    baseline === undefined
      ? ["", "", `≤ ${figure(target, unit)}`]
      : [`${figure(baseline, unit)} (${against})`, `${(value / baseline).toFixed(2)}×`, `≤ ${target}×`];
  return [suite, name, figure(value, unit), ...compared, isMet(row) ? "met" : "MISSED"];
}

/** Markdown, so that it can be pasted into docs/performance.md. */
export function table(rows) {
  const head = ["Suite", "Measure", "Value", "Baseline", "Ratio", "Target", "Result"];
  const body = rows.map(cells);
  const widths = head.map((title, column) => Math.max(title.length, ...body.map((line) => line[column].length)));
  return [head, widths.map((width) => "-".repeat(width)), ...body]
    .map((line) => `| ${line.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`)
    .join("\n");
}
