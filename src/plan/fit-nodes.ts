import { beyondSchema, editorSchemaOf, schemaAdvice } from "../dialects/prosemirror/catalog.js";
import { fitText } from "../dialects/prosemirror/fit-text.js";
import type { BlockChange } from "../document/changes.js";
import { CoscribeError } from "../document/errors.js";
import { rowsOf } from "../document/grid.js";
import { canonical, equal, getAt, isObject, type Json, type JsonObject, keysOf } from "../document/json.js";
import { type Block, newBlockId, parentOf, type Reader, sameContent } from "../document/model.js";
import { foreignMarks } from "../document/rich/foreign-marks.js";
import { isRich, type Rich, tidy, toRich } from "../document/rich/text.js";
import { NodeCheck } from "../prosemirror/check.js";
import { mappingOf } from "../prosemirror/index.js";
import { CUSTOM, formOf } from "../prosemirror/mapping.js";
import { attrsOf } from "../prosemirror/node.js";
import { isPlaced, Rebuild } from "../prosemirror/rebuild.js";
import type { EditorSchema } from "../prosemirror/schema.js";
import { liftChildren } from "./arrange.js";
import { Draft } from "./draft.js";
import { continueNumbers, keepListStarts, tidyLists } from "./fit-lists.js";
import { readerOf } from "./foreign-blocks.js";
import { checkTunes } from "./plugin-data.js";

/**
 * Ends a batch on a Tiptap or BlockNote document: makes the draft what its nodes will read back as, and refuses it if the
 * editor's schema would. A batch that `replays` recorded changes, as an undo does, is not adapted to the schema.
 */
export function fitNodes(draft: Draft, replays: boolean): void {
  const schema = editorSchemaOf(draft.catalog);
  if (!schema) return;
  const changed = (): BlockChange[] => draft.finish().changes.blocks;
  const planned = changed();
  if (planned.length === 0) return;
  if (!replays) {
    for (const change of planned) adapt(draft, schema, change);
    keepTitleFirst(draft, schema);
    continueNumbers(draft, planned);
    keepListStarts(draft, changed(), schema.dialect === "tiptap");
  }
  for (const id of holdersIn(changed())) fillHolder(draft, schema, id);
  if (schema.dialect === "tiptap") tidyLists(draft, changed());

  const check = new NodeCheck(schema);
  for (const { id, before, after } of changed()) {
    if (after && !(before && sameContent(before.block, after.block))) readBack(draft, check, id);
  }
  refuseProblems(draft, check, changed());
  const assumed = schema.isNamed || schema.inRoom ? [] : [...check.names].filter((name) => !schema.hasUsed(name));
  if (assumed.length > 0 && !replays) {
    const message = `Nearly every editor has ${assumed.join(", ")}, which this document had not used. --editor-schema says for certain.`;
    draft.warn("SCHEMA_ASSUMED", message);
  }
}

/** Gives a new Tiptap or BlockNote document the paragraph without which its editor cannot open it. */
export function fillDocument(draft: Draft): void {
  const schema = editorSchemaOf(draft.catalog);
  if (schema) fillHolder(draft, schema, null);
}

/** A file that is made of another document's blocks is for the same editor, so it may hold what they use. */
export function inheritSchema(draft: Draft, blocks: Block[]): void {
  const schema = editorSchemaOf(draft.catalog);
  if (!schema || schema.inRoom) return;
  const content = new Rebuild(mappingOf(schema), undefined, readerOf(blocks, draft.dialect)).top();
  schema.usage.learn({ type: "doc", content });
}

/** The blocks that changed, and the parents whose children did. Null is the top level. */
function holdersIn(changes: BlockChange[]): Set<string | null> {
  const parents = (change: BlockChange): (string | null)[] =>
    isPlaced(change) || !equal(change.before?.block.tunes, change.after?.block.tunes)
      ? [change.before, change.after].flatMap((state) => (state ? [state.block.parent] : []))
      : [];
  return new Set(changes.flatMap((change) => [change.id, ...parents(change)]));
}

function adapt(draft: Draft, schema: EditorSchema, { id, before }: BlockChange): void {
  const block = draft.get(id);
  if (!block || (before && sameContent(before.block, block))) return;
  if (!before && !fitsHere(schema, block)) draft.edit(id, { op: "set", path: ["meta", "pm"] });
  if (draft.catalog.of(block)?.children === false && draft.children(id).length > 0) liftChildren(draft, block);
  const { text, ...attrs } = block.data;
  // An attr of a custom node, an inline node or a mark may be an address, or HTML that the app shows.
  const had = new Set(textOf(before?.block).flatMap(foreignParts).map(canonical));
  const added = textOf(block)
    .flatMap(foreignParts)
    .filter((part) => !had.has(canonical(part)));
  const isCopy = !before && block.source !== undefined;
  if (!isCopy) checkTunes({ text: added, ...(block.type.startsWith(CUSTOM) && attrs) }, before?.block.data ?? {}, "");
  if (!isRich(text)) return;
  const holder = new NodeCheck(schema).textHolder(draft, block);
  const fitted = fitText(schema, holder, text, textOf(before?.block), (code, message) =>
    draft.warn(code, message, { blockId: id }),
  );
  if (!equal(fitted, text)) draft.update(id, { data: { ...block.data, text: fitted } });
}

/** Some schemas want a title first, so blocks that were put at the start go below it. */
function keepTitleFirst(draft: Draft, schema: EditorSchema): void {
  const [[id = ""], top] = [draft.base.children(null), draft.children(null)];
  if (top[0] === id || draft.get(id)?.parent !== null) return;
  const isValid = (doc: Reader): boolean => new NodeCheck(schema).problems(doc, null, new Set([id])).length === 0;
  if (isValid(draft)) return;
  const tried = new Draft(draft, draft.catalog);
  tried.move(id, null, null);
  if (!isValid(tried)) return;
  for (const other of top.slice(0, top.indexOf(id)).toReversed()) draft.move(other, null, id);
  draft.warn("CORRECTED", "The editor wants this block first, so what was put above it is below it.", { blockId: id });
}

function textOf(block: Block | undefined): Rich {
  return isRich(block?.data.text) ? block.data.text : [];
}

function foreignParts({ embed, marks = {} }: Rich[number]): Json[] {
  const own = Object.values(foreignMarks(marks)) as Json[];
  return embed?.node ? [embed.node, ...own] : own;
}

/** Whether the nodes of a block from another document have names that this one has, and no id but the block's. */
function fitsHere(schema: EditorSchema, block: Block): boolean {
  const { node, text, list, own } = formOf(block);
  const stated = [text, node].map((shell) => attrsOf(shell)[schema.idAttr]).find(Boolean);
  const isKnown = [node, text, list, own].every(
    (shell) => !shell || Object.keys(attrsOf(shell)).every((key) => schema.hasAttr(shell.type, key)),
  );
  const isNamed = [node, text, list, own].every((shell) => !shell || schema.vocabulary.nodes.has(shell.type));
  return isKnown && isNamed && (stated ?? block.id) === block.id;
}

/** Gives a paragraph to a document, a cell or the like that has become empty, as the editors do. */
function fillHolder(draft: Draft, schema: EditorSchema, id: string | null): void {
  const block = id === null ? undefined : draft.get(id);
  const paragraph = (): string => {
    const made = { id: newBlockId(draft), type: "paragraph", parent: id, data: { text: [] }, tunes: {}, meta: {} };
    draft.add(made, null);
    return made.id;
  };
  const needsOne = id === null || block?.type === "column" || (block?.type === "toggle" && schema.dialect === "tiptap");
  if (needsOne && draft.children(id).length === 0) paragraph();
  if (block?.type !== "table") return;

  const unlisted = new Set(draft.children(id));
  const content = rowsOf(block.data.content).map((row) =>
    row.map((cell) => {
      const held = (Array.isArray(cell.blocks) ? cell.blocks : []).map(String).filter((one) => unlisted.delete(one));
      if (held.length === 0 && !cell.mergedInto) return { ...cell, blocks: [paragraph()] };
      return { ...cell, blocks: schema.dialect === "blocknote" ? asOneParagraph(draft, held) : held };
    }),
  );
  draft.update(block.id, { data: { ...block.data, content } });
  const listed = content.flat().flatMap(({ blocks }) => blocks);
  if (!equal(listed, draft.children(id)))
    for (const [at, child] of listed.entries()) draft.move(child, id, listed[at - 1] ?? null);
}

/** BlockNote saves a cell as one text, so paragraphs that a batch brings together become lines of the first. */
function asOneParagraph(draft: Draft, ids: string[]): string[] {
  const [first, ...rest] = ids.map((id) => draft.block(id));
  const isOld = (id: string): boolean => !!draft.base.get(id) && !draft.placed.has(id);
  const cells = new Set(ids.map((id) => canonical(cellIn(draft.base, id))));
  if (!first || rest.length === 0 || (ids.every(isOld) && cells.size === 1)) return ids;
  const lines = [first, ...rest].map(textOf).filter(({ length }) => length > 0);
  const text = tidy(lines.flatMap((line, index) => (index > 0 ? [...toRich("\n"), ...line] : line)));
  draft.update(first.id, { data: { text } });
  for (const { id } of rest) draft.remove(id);
  draft.warn("CORRECTED", "A BlockNote cell holds one paragraph, so its paragraphs became lines of the first.", {
    blockId: first.id,
  });
  return [first.id];
}

function cellIn(doc: Reader, id: string): JsonObject | undefined {
  const cells = rowsOf(parentOf(doc, doc.get(id))?.data.content).flat();
  return cells.find(({ blocks }) => Array.isArray(blocks) && blocks.includes(id));
}

function readBack(draft: Draft, check: NodeCheck, id: string): void {
  const planned = draft.block(id);
  const read = check.readBack(draft, planned);
  if (!read || sameContent(planned, read)) return;
  draft.update(id, { data: read.data, tunes: read.tunes });
  const lost = [...lostKeys(planned.data, read.data), ...lostKeys(planned.tunes, read.tunes, "tunes.")];
  if (lost.length === 0) return;
  const message = `The editor has no place for ${[...new Set(lost)].join(", ")} in this ${planned.type} block, so that was left out. ${schemaAdvice(check.schema)}`;
  draft.warn("CORRECTED", message, { blockId: id });
}

/** The names of the values that are set in `planned` and not in `read`. Cells lose their ids, which say nothing. */
function lostKeys(planned: Json | undefined, read: Json | undefined, prefix = ""): string[] {
  if (Array.isArray(planned)) return planned.flatMap((item, at) => lostKeys(item, getAt(read, [at]), prefix));
  if (!isObject(planned)) return [];
  return keysOf(planned).flatMap((key) => {
    const [wanted, found] = [planned[key], getAt(read, [key])];
    if (/^(text|id|rowId|header|colwidth|rowAttrs)$/.test(key) || getAt(planned, ["mergedInto"])) return [];
    if (typeof wanted === "object")
      return lostKeys(wanted, found, key === "content" ? "a cell's " : `${prefix}${key}.`);
    // 1 is the default of a span, a first number and a column's width, but not of an app's attr, such as an indent.
    const isDefault =
      !wanted || /^(default|left|top-left)$/.test(String(wanted)) || (wanted === 1 && prefix !== "tunes.attrs.");
    return isDefault || equal(wanted, found) || (key === "withHeadingColumn" && !found) ? [] : [prefix + key];
  });
}

/** Faults that a block had before are not the batch's, and do not stop it. */
function refuseProblems(draft: Draft, check: NodeCheck, changes: BlockChange[]): void {
  const near = new Set(changes.flatMap(({ id, before }) => [id, before?.place?.prev, before?.place?.next]));
  const holders = holdersIn(changes);
  // A change inside a custom node may give the one around it the shape of a built-in block, as with a table's row.
  for (const id of holders) {
    const parent = parentOf(draft, draft.get(id ?? ""));
    if (parent?.type.startsWith(CUSTOM) && draft.get(id ?? "")?.type.startsWith(CUSTOM)) holders.add(parent.id);
  }
  for (const id of holders) {
    const problems = id === null || draft.get(id) ? check.problems(draft, id, near) : [];
    if (problems.length === 0) continue;
    const old = id === null || draft.base.get(id) ? new NodeCheck(check.schema).problems(draft.base, id, near) : [];
    const problem = problems.find((one) => !old.includes(one));
    if (problem === undefined) continue;
    if (problem.startsWith("cannot")) throw new CoscribeError("DATA_REJECTED", `Block "${id}" ${problem}.`);
    const isPlace = /^allows no (empty (?!text)|.* (at that place|that holds))/.test(problem);
    throw beyondSchema(check.schema, isPlace ? "PLACEMENT_REFUSED" : "DATA_REJECTED", problem, id ?? undefined);
  }
}
