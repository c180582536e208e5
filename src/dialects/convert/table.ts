import type { JsonObject } from "../../document/json.js";
import type { BlockNode } from "../../document/model.js";
import type { Rich } from "../../document/rich/text.js";

/** A Blok table with a paragraph for each cell that is given. `styles` holds each column's extra cell keys. */
export function tableNode(
  rows: (Rich | undefined)[][],
  data: JsonObject,
  nextId: () => string,
  styles: JsonObject[] = [],
): BlockNode {
  const width = rows.reduce((most, row) => Math.max(most, row.length), 0);
  const columns = Array.from({ length: width }, () => nextId());
  const children: BlockNode[] = [];
  const content = rows.map((row) => {
    const rowId = nextId();
    return columns.map((id, column) => {
      const text = row[column];
      const blocks = text ? [nextId()] : [];
      if (text) children.push({ id: blocks[0], type: "paragraph", data: { text } });
      return { blocks, id, rowId, ...styles[column] };
    });
  });
  return { type: "table", data: { withHeadings: false, withHeadingColumn: false, ...data, content }, children };
}
