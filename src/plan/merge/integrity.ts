import type { Catalog } from "../../document/catalog.js";
import type { Changes } from "../../document/changes.js";
import { mergesOf, rowsOf, withSpans } from "../../document/grid.js";
import { canonical, equal, getAt, isObject, type Json, type JsonObject, objectsIn } from "../../document/json.js";
import { blocksInCells } from "../../document/merge/cell-successors.js";
import { shapeOf } from "../../document/merge/lists.js";
import type { Evidence } from "../../document/merge/texts.js";
import { type Block, newBlockId, type Reader } from "../../document/model.js";
import { blockText } from "../../read/rows.js";
import type { Draft } from "../draft.js";

function tableFaults(doc: Reader, table: Block): string[] {
  const rows = rowsOf(table.data.content);
  const listed = blocksInCells(table).flat(2);
  const inCells = new Map(listed.map((id, at) => [id, at]));
  const merges = mergesOf(rows);
  const misfit = (cell: JsonObject, row: number, col: number): boolean => {
    const { mergedInto } = withSpans(cell, merges, row, col);
    return !equal(cell.mergedInto, mergedInto) || (mergedInto !== undefined && !equal(cell.blocks, []));
  };
  return [
    ...(getAt(table.data, ["content", 0, 0]) === undefined ? ["no cells"] : []),
    ...doc
      .children(table.id)
      .filter((id) => !inCells.has(id))
      .map((id) => `a block "${id}" in no cell`),
    ...listed.filter((id, at) => inCells.get(id) !== at).map((id) => `a block "${id}" in two cells`),
    ...listed.filter((id) => doc.get(id)?.parent !== table.id).map((id) => `a cell that lists the missing "${id}"`),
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

function databaseFaults({ data }: Block, rows: Block[]): string[] {
  const schema = new Map(objectsIn(data.schema).map((property) => [property.id, property]));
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

function listFaults({ data }: Block): string[] {
  const shape = shapeOf(getAt(data, ["items", 0]));
  const hasOthers = (items: Json | undefined): boolean =>
    Array.isArray(items) && items.some((item) => shapeOf(item) !== shape || (isObject(item) && hasOthers(item.items)));
  return hasOthers(data.items) ? ["items of different shapes"] : [];
}

/** The inconsistencies in a table, list, column list or database, each worded to follow "would be left with". */
export function faultsOf(doc: Reader, catalog: Catalog, id: string): string[] {
  const block = doc.get(id);
  if (!block || !catalog.of(block)) return [];
  if (block.type === "table") return tableFaults(doc, block);
  if (block.type === "column_list") return doc.children(id).length < 2 ? ["fewer than two columns"] : [];
  if (block.type !== "database") return listFaults(block);
  const rows = doc.children(id).flatMap((rowId) => doc.get(rowId) ?? []);
  return databaseFaults(block, rows);
}

/**
 * The inconsistencies that changes would leave in a database even if nobody had edited it since, as when an undo brings
 * back a row with a value of no property. `doc` is the document before the merge.
 */
export function ownFaults(doc: Reader, { blocks }: Changes, id: string, earlier: Evidence["earlier"]): string[] {
  if (doc.get(id)?.type !== "database") return [];
  const states = blocks.flatMap(({ after }) => after?.block ?? []);
  const known = earlier();
  const database = states.find((block) => block.id === id) ?? (known?.has(id) ? known.get(id) : known && doc.get(id));
  const rows = states.filter(({ parent }) => parent === id);
  return database ? databaseFaults(database, rows) : [];
}

/**
 * After a merge, makes a Blok table's children match its cells. A new empty cell gets a paragraph. A child in no cell
 * is removed if it is blank or one of `added`; returns the text of the non-blank ones removed.
 */
export function settleTable(draft: Draft, id: string, added: Set<string>): string[] {
  const [table, old] = [draft.get(id), draft.base.get(id)];
  if (table?.type !== "table" || draft.catalog.of(table)?.children === false || !draft.catalog.of(table)) return [];
  if (equal(table.data.content, old?.data.content) && equal(draft.children(id), draft.base.children(id))) return [];
  const blocksOf = ({ blocks }: JsonObject): string[] => (Array.isArray(blocks) ? blocks.map(String) : []);
  const wereEmpty = new Set(
    rowsOf(old?.data.content)
      .flat()
      .filter((cell) => blocksOf(cell).length === 0)
      .map(canonical),
  );
  const content = rowsOf(table.data.content).map((row) =>
    row.map((cell) => {
      if (!equal(cell, { blocks: [], id: cell.id, rowId: cell.rowId }) || wereEmpty.has(canonical(cell))) return cell;
      const block = { id: newBlockId(draft), type: "paragraph", parent: id, data: { text: [] }, tunes: {}, meta: {} };
      draft.add(block, null);
      return { ...cell, blocks: [block.id] };
    }),
  );
  draft.update(id, { data: { ...table.data, content } });
  const listed = new Set(content.flat().flatMap(blocksOf));
  const dropped: string[] = [];
  for (const block of draft.children(id).flatMap((child) => (listed.has(child) ? [] : [draft.block(child)]))) {
    const blank = block.type === "paragraph" && equal(block.data.text, []) && draft.children(block.id).length === 0;
    if (blank || (added.has(block.id) && !draft.base.get(block.id))) draft.remove(block.id);
    if (!blank && !draft.get(block.id)) dropped.push(blockText(block, draft.catalog) || block.type);
  }
  const standing = [...listed].filter((child) => draft.get(child)?.parent === id);
  for (const [at, child] of standing.entries()) draft.move(child, id, standing[at - 1] ?? null);
  return dropped;
}
