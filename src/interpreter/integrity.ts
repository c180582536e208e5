import { mergesOf, rowsOf, withSpans } from "../document/grid.js";
import { equal, isObject, type JsonObject, objectsIn } from "../document/json.js";
import type { Block, Reader } from "../document/model.js";

function tableFaults(doc: Reader, table: Block): string[] {
  const rows = rowsOf(table.data.content);
  const inCells = new Set(rows.flat().flatMap(({ blocks }) => (Array.isArray(blocks) ? blocks : [])));
  const merges = mergesOf(rows);
  const misfit = (cell: JsonObject, row: number, col: number): boolean => {
    const { mergedInto } = withSpans(cell, merges, row, col);
    return !equal(cell.mergedInto, mergedInto) || (mergedInto !== undefined && !equal(cell.blocks, []));
  };
  return [
    ...doc
      .children(table.id)
      .filter((id) => !inCells.has(id))
      .map((id) => `a block "${id}" in no cell`),
    ...[...inCells]
      .filter((id) => doc.get(String(id))?.parent !== table.id)
      .map((id) => `a cell that lists the missing "${id}"`),
    ...(rows.some(
      (row) =>
        !equal(
          row.map(({ id }) => id),
          rows[0]?.map(({ id }) => id),
        ),
    )
      ? ["rows with different columns"]
      : []),
    ...(rows.some((cells, row) => cells.some((cell, col) => misfit(cell, row, col)))
      ? ["merged cells that do not agree"]
      : []),
  ];
}

function databaseFaults(doc: Reader, { id, data }: Block): string[] {
  const schema = new Map(objectsIn(data.schema).map((property) => [property.id, property]));
  const rows = doc.children(id).flatMap((rowId) => doc.get(rowId) ?? []);
  const values = rows.flatMap((row) =>
    Object.entries(isObject(row.data.properties) ? row.data.properties : {}).flatMap(([key, value]) => {
      const property = schema.get(key);
      const options =
        isObject(property?.config) && /select|status/i.test(String(property.type))
          ? objectsIn(property.config.options)
          : undefined;
      const dangles =
        value !== null &&
        value !== undefined &&
        (!property || (options && [value].flat().some((one) => !options.some((option) => option.id === one))));
      return dangles ? [`row "${row.id}" with a value that its property "${key}" cannot have`] : [];
    }),
  );
  const rules = objectsIn(data.views).flatMap((view) => [
    { propertyId: view.groupBy },
    ...objectsIn(view.sorts),
    ...objectsIn(view.filters),
  ]);
  return [
    ...values,
    ...rules
      .filter(({ propertyId }) => propertyId && !schema.has(propertyId))
      .map(({ propertyId }) => `a view of the missing property "${propertyId}"`),
  ];
}

/** What dangles in a table, a column list or a database, each as the end of "it would have …". */
export function faultsOf(doc: Reader, id: string): string[] {
  const block = doc.get(id);
  if (doc.dialect === "editorjs" || !block) return [];
  if (block.type === "table") return tableFaults(doc, block);
  if (block.type === "column_list") return doc.children(id).length < 2 ? ["fewer than two columns"] : [];
  return block.type === "database" ? databaseFaults(doc, block) : [];
}
