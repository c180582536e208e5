import { type Catalog, type Field, textOf } from "../document/catalog.js";
import { getAt, type JsonObject, keysOf } from "../document/json.js";
import type { Block, Reader } from "../document/model.js";
import { plainText, type Rich, shorten } from "../document/rich/text.js";
import { leading } from "../document/sharing/narrow.js";
import { type CellAddress, shownCell } from "./cells.js";

const TEXT_LIMIT = 120;

/** One block, as agents read it. */
export interface Row {
  id: string;
  type: string;
  depth: number;
  parentId?: string;
  text?: string;
  truncated?: true;
  attrs?: JsonObject;
  childCount?: number;
  opaque?: true;
  cell?: CellAddress;
  pageTitle?: string;
  /** For a database: the labels that its properties can take. */
  options?: Record<string, string[]>;
  commentCount?: number;
  comments?: object;
  data?: JsonObject;
  tunes?: JsonObject;
  /** In the result of a batch: the data was too large to echo. */
  dataOmitted?: true;
  meta?: { lastEditedAt?: string; lastEditedBy?: { id: string } };
}

/**
 * All of a block's text: a line for each non-empty field, or for each table row. Undefined if it has no text fields.
 */
export function blockRich(block: Block, catalog: Catalog): Rich | undefined {
  const fields = catalog.texts(block);
  return fields.length === 0 ? undefined : joined(block, fields);
}

function joined(block: Block, fields: Field[]): Rich {
  const parts = fields.flatMap((field, index): Rich => {
    const rich = textOf(block, field);
    const sameRow = block.type === "table" && !field.ofPlugin && field.path.length === 3 && field.path[2] !== 0;
    if (rich.every(({ text }) => text === "") && block.type !== "table") return [];
    return [{ text: index === 0 ? "" : sameRow ? " | " : "\n" }, ...rich];
  });
  return parts.slice(1);
}

export function blockText(block: Block, catalog: Catalog): string | undefined {
  const rich = blockRich(block, catalog);
  return rich && plainText(rich);
}

/** A start of `blockText` that is longer than `length`, or all of it. Of a long list it reads only the first items. */
function openingText(block: Block, catalog: Catalog, length: number): string | undefined {
  const first = catalog.narrows(block) ? plainText(joined(block, catalog.fields(block, leading(4 * length)))) : "";
  return first.length > length + 1 ? first : blockText(block, catalog);
}

export function rowOf(
  doc: Reader,
  catalog: Catalog,
  block: Block,
  depth: number,
  full: boolean,
  textLimit = TEXT_LIMIT,
): Row {
  const type = catalog.of(block);
  const text = openingText(block, catalog, textLimit);
  const attrs = (type?.attrs ?? settingNames(block, catalog)).flatMap((name) => {
    const value = getAt(block.data, name.split("."));
    // An inline data: URL can run to megabytes.
    return value === undefined || value === null
      ? []
      : [[name, typeof value === "string" ? shorten(value, 500) : value]];
  });
  const cell = shownCell(doc, block);
  return {
    id: block.id,
    type: block.type,
    depth,
    ...(block.parent !== null && { parentId: block.parent }),
    ...(text !== undefined && { text: shorten(text, textLimit).toWellFormed() }),
    ...(text !== undefined && text.length > textLimit && { truncated: true }),
    ...(attrs.length > 0 && { attrs: Object.fromEntries(attrs) }),
    ...(!type && { opaque: true }),
    ...(cell && { cell }),
    ...(full && details(block)),
  };
}

/** The first settings of a plugin's block, which its text does not show. */
function settingNames(block: Block, catalog: Catalog): string[] {
  const shown = catalog.settings(block).filter(({ path }) => path.length <= 2 && getAt(block.data, path) !== "");
  return shown.slice(0, 8).map(({ name }) => name);
}

function details({ data, tunes, meta }: Block): Partial<Row> {
  const time = new Date(typeof meta.lastEditedAt === "number" ? meta.lastEditedAt : Number.NaN);
  const edited = {
    ...(!Number.isNaN(time.getTime()) && { lastEditedAt: time.toISOString() }),
    ...(typeof meta.lastEditedBy === "string" && { lastEditedBy: { id: meta.lastEditedBy } }),
  };
  return { data, ...(keysOf(tunes).length > 0 && { tunes }), ...(Object.keys(edited).length > 0 && { meta: edited }) };
}

export interface Hit {
  documentId: string;
  title: string | null;
  blockId: string | null;
  snippet: string;
  section?: string;
  complete: boolean;
}
