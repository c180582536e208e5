import * as z from "zod";
import type { Cell } from "../../src/document/grid.js";
import { plainText, type Rich } from "../../src/document/rich/text.js";
import { defineCommand } from "../../src/plan/command.js";
import { blockId } from "../../src/read/refs.js";
import { blockText } from "../../src/read/rows.js";
import { cannot, checkIndex, index, invalid } from "../actions.js";
import { Sheet } from "./sheet.js";

/** A number, perhaps with a currency before it and a unit after it. The groups are signs, digits and unit. */
const AMOUNT = /^[~≈<>≤≥]? ?([-+−]? ?\p{Sc}? ?[-+−]?)(\.?\d(?:[\d.,]|\s(?=\d{3}))*(?:e[-+]?\d+)?)\s?(\D*)$/iu;

/** The ways to write a number, in the order that they are tried on a column. */
const NOTATIONS = [
  { pattern: /^(\d{1,3}([,\s]\d{3})+|\d*)(\.\d+)?(e[-+]?\d+)?\.?$/i, thousands: /[,\s]/g },
  { pattern: /^(\d{1,3}([.\s]\d{3})+|\d*)(,\d+)?$/, thousands: /[.\s]/g },
];

function textOf({ draft, holdsText }: Sheet, cell: Cell | undefined): string {
  const texts = holdsText
    ? [plainText((cell?.rich ?? []) as Rich)]
    : (cell?.blocks ?? []).map((id) => blockText(draft.block(id), draft.catalog) ?? "");
  return texts.join(" ").trim();
}

/** Each text's number, if it is one. A column of dates or versions has none, since those sort rightly as text. */
function amountsOf(texts: string[]): ({ value: number; unit: string } | undefined)[] {
  const parts = texts.map((text) => AMOUNT.exec(text));
  if (texts.some((text, row) => /^\d/.test(text) && !parts[row])) return [];
  const notation = NOTATIONS.find(({ pattern }) => parts.every((part) => !part || pattern.test(part[2] ?? "")));
  if (!notation) return [];
  return parts.map((part) => {
    if (!part) return undefined;
    const [, signs = "", digits = "", unit = ""] = part;
    const size = Number(digits.replace(notation.thousands, "").replace(",", "."));
    return {
      value: /[-−]/.test(signs) ? -size : size,
      unit: signs.replace(/\P{Sc}/gu, "") + unit.replace(/(?<=\w\w)s$/, ""),
    };
  });
}

function columnNamed(sheet: Sheet, name: string): number {
  const names = (sheet.cells[0] ?? []).map((cell) => textOf(sheet, cell));
  const found = [...names.keys()].filter((col) => names[col]?.toLowerCase() === name.trim().toLowerCase());
  if (found.length === 1) return found[0] ?? 0;
  const problem = found.length > 1 ? "More than one column is" : "No column is";
  throw invalid(`${problem} named "${name}". Give an index, or one of: ${names.slice(0, 30).join(", ")}.`, "/column");
}

export const sortTable = defineCommand({
  name: "table.sort",
  summary: "Sort a table's rows by a column, given by its index or its heading.",
  guidance:
    "Numbers sort by value, before any text, and empty cells come last. Equal rows keep their order. The first row stays if the table has headings, or if column is a name.",
  args: z.object({ id: blockId, column: z.union([index, z.string()]), order: z.enum(["asc", "desc"]).optional() }),
  example: { id: "crops", column: 0, order: "desc" },
  everyday: true,
  echoesIds: true,
  run(draft, { id, column, order }) {
    const sheet = new Sheet(draft, id);
    const col = typeof column === "string" ? columnNamed(sheet, column) : column;
    checkIndex(col, sheet.size(1) - 1, "/column");
    const first = typeof column === "string" || draft.block(id).data.withHeadings === true ? 1 : 0;
    if (sheet.merges.some(({ size }) => size[0] > 1))
      throw cannot("merged", "The table has cells merged across rows. Split them first with table.splitCell.");

    const texts = sheet.cells.map((line, row) => (row < first ? "" : textOf(sheet, line[col])));
    const amounts = amountsOf(texts);
    const units = new Set(amounts.flatMap((amount) => amount?.unit || []));
    if (units.size > 1)
      draft.warn(
        "MIXED_UNITS",
        `The rows were sorted by their numbers alone, whatever the unit: ${[...units].slice(0, 5).join(", ")}.`,
        { blockId: id },
      );
    const { compare } = new Intl.Collator("en", { numeric: true });
    const kind = (row: number): number => (amounts[row] ? 0 : texts[row] ? 1 : 2);
    const ascending = (a: number, b: number): number =>
      amounts[a] && amounts[b] ? amounts[a].value - amounts[b].value : compare(texts[a] ?? "", texts[b] ?? "");
    const rows = [...texts.keys()];
    const sorted = [
      ...rows.slice(0, first),
      ...rows.slice(first).sort((a, b) => kind(a) - kind(b) || (order === "desc" ? ascending(b, a) : ascending(a, b))),
    ];
    if (sorted.every((row, at) => row === at)) return {};
    sheet.cells = sorted.map((row) => sheet.cells[row] ?? []);
    for (const merge of sheet.merges) merge.start[0] = sorted.indexOf(merge.start[0]);
    sheet.save();
    return {};
  },
});
