import { UsageError } from "../../errors.js";
import { didYouMean } from "../../nearest.js";
import { isRecord } from "../../results/dotted.js";
import type { Outcome } from "../../results/outcome.js";
import type { Tool } from "../../tool.js";
import type { Options } from "../options.js";
import { bodyOf, type Output } from "./output.js";
import { fullPaths, listPath, pick, reach, recordsOf } from "./records.js";

const BY_RECORD = ["jsonl", "csv", "tsv", "quiet"] as const;

/** How a command's result is to be printed. */
export interface Format {
  output: Output;
  byRecord?: (typeof BY_RECORD)[number];
  select: string[];
}

/** Refuses flags that contradict each other, before anything has run. */
export function formatOf(options: Options, output: Output): Format {
  const chosen = BY_RECORD.filter((name) => options.has(`--${name}`));
  const [one, other] = [...(output === "text" ? [] : [output]), ...chosen];
  if (other) throw new UsageError(`Give --${one} or --${other}, not both.`);
  const select = (options.get("--select")?.split(",") ?? []).map((field) => field.trim());
  if (select.some((field) => field.split(".").includes("")))
    throw new UsageError("--select needs field names with commas between them, such as id,author.name.");
  const [byRecord] = chosen;
  if (byRecord === "quiet" && select.length > 1)
    throw new UsageError("--quiet prints one field.", { hint: "Select one, or use --tsv." });
  return { output: options.has("--agent") && !byRecord ? "compact" : output, byRecord, select };
}

/** Returns a function that formats a successful outcome. `warn` is called for each `--select` field that it lacks. */
export async function formatter(
  { output, byRecord, select }: Format,
  tool: Pick<Tool, "paginate">,
  warn: (message: string) => void,
): Promise<(outcome: Outcome, early?: boolean) => string> {
  const table = byRecord === "csv" || byRecord === "tsv" ? (await import("./table.js")).table(byRecord) : undefined;
  return (outcome, early) => {
    const { data } = outcome;
    const shape = early && (output !== "text" || select.length > 0) ? "compact" : output;
    if (!byRecord && select.length === 0) return bodyOf(outcome, shape);
    const list = listPath(tool, data);
    const paths = fullPaths(data, list, select);
    const { rows, fields } = recordsOf(data, list, paths);
    const split = fields.map((field) => field.split("."));
    for (const [at, path] of split.entries()) {
      if (rows.length === 0 || rows.some((row) => reach(row, path) !== undefined)) continue;
      warn(`The result has no field "${fields[at]}".${didYouMean(fields[at] ?? "", Object.keys(Object(rows[0])))}`);
    }
    if (table) return table(rows, fields);
    if (!byRecord) {
      const kept = pick(
        data,
        paths.map((path) => path.split(".")),
      );
      return bodyOf({ data: kept as Outcome["data"] }, shape);
    }
    const lines =
      byRecord === "jsonl"
        ? rows.map((row) => JSON.stringify(split.length > 0 ? (pick(row, split) ?? null) : row))
        : rows.flatMap((row) => (split[0] ? reach(row, split[0]) : idOf(row)) ?? []).map(oneLine);
    return lines.map((line) => `${line}\n`).join("");
  };
}

function idOf(row: unknown): unknown {
  if (!isRecord(row)) return row;
  const keys = Object.keys(row);
  return row.id ?? row[keys.find((key) => /(_id|Id)$/.test(key)) ?? ("name" in row ? "name" : (keys[0] ?? ""))];
}

/** Text with a line break or another control character is printed as JSON, so that a line stays one value. */
function oneLine(value: unknown): string {
  return typeof value === "string" && !/\p{Cc}/u.test(value) ? value : JSON.stringify(value);
}
