import { type Options, stringify } from "csv-stringify/sync";
import { isRecord } from "../../results/dotted.js";
import { reach } from "./records.js";

/** Returns a function that formats records as CSV or TSV. Its first call writes the header and fixes the columns. */
export function table(kind: "csv" | "tsv"): (rows: unknown[], fields: string[]) => string {
  const options: Options = {
    delimiter: kind === "csv" ? "," : "\t",
    escape_formulas: true,
    // Quote a formula character after any separator: a spreadsheet may split the cell there and run the rest.
    quoted_match: /[\r\n]|[,;\t]\s*[=+\-@]/,
    cast: { boolean: String, number: (value) => ({ value: String(value), escape_formulas: false }) },
  };
  let columns: string[][] | undefined;
  return (rows, fields) => {
    const records = rows.map((row) => (isRecord(row) ? row : { value: row }));
    const first = columns === undefined;
    const paths =
      columns ??
      (fields.length > 0
        ? fields.map((field) => field.split("."))
        : [...new Set(records.flatMap(Object.keys))].map((key) => [key]));
    if (paths.length === 0) return "";
    columns = paths;
    const cells = records.map((record) => paths.map((path) => reach(record, path)));
    return stringify(first ? [paths.map((path) => path.join(".")), ...cells] : cells, options);
  };
}
