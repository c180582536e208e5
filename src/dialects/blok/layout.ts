import * as z from "zod";
import { type BlockType, defineBlockType } from "../../document/block-type.js";
import type { JsonObject } from "../../document/json.js";
import { amount, anything, flag, text } from "../values.js";

const container = { deletesChildren: true, restrictedInCell: true };

export const layoutTypes: BlockType[] = [
  defineBlockType({
    name: "table",
    summary: "A grid. Each cell of data.content lists the blocks it holds, which are the table's children.",
    data: z.object({
      withHeadings: z.boolean(),
      withHeadingColumn: z.boolean(),
      content: anything,
      stretched: flag,
      colWidths: z.array(z.number().positive()).optional(),
      initialColWidth: amount,
      textSize: z.enum(["compact", "comfortable"]).optional(),
    }),
    defaults: { withHeadings: false, withHeadingColumn: false, content: [] },
    attrs: ["withHeadings", "withHeadingColumn"],
    guarded: { content: "table.*" },
    insertWith: "table.create",
    fits: ({ content }: JsonObject): boolean =>
      Array.isArray(content) && content.every((row) => Array.isArray(row) && row.every(isBlokCell)),
    ...container,
  }),
  defineBlockType({
    name: "column_list",
    summary: "Columns side by side. Its children are column blocks.",
    data: z.object({}),
    children: { allow: ["column"] },
    seed: () => [{ type: "column" }, { type: "column" }],
    ...container,
  }),
  defineBlockType({
    name: "column",
    summary: "One column of a column_list.",
    data: z.object({ widthRatio: z.number().positive().optional() }),
    attrs: ["widthRatio"],
    parents: ["column_list"],
    seed: () => [{ type: "paragraph" }],
    ...container,
  }),
  defineBlockType({
    name: "tabs",
    summary: "Tabbed content. Its children are tab blocks.",
    data: z.object({}),
    children: { allow: ["tab"] },
    seed: () => [1, 2, 3].map((number) => ({ type: "tab", data: { title: `Tab ${number}` } })),
    ...container,
  }),
  defineBlockType({
    name: "tab",
    summary: "One tab of a tabs block.",
    data: z.object({ title: z.string(), icon: text }),
    defaults: { title: "" },
    plain: ["title"],
    attrs: ["icon"],
    children: { deny: ["tabs"] },
    parents: ["tabs"],
    ...container,
  }),
];

function isBlokCell(cell: unknown): boolean {
  return typeof cell !== "string" && !Array.isArray(cell);
}
