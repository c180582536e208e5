import * as z from "zod";
import { textOf } from "../document/catalog.js";
import { CoscribeError } from "../document/errors.js";
import { editPath, type Field, spanOf, storedAt } from "../document/field.js";
import { equal } from "../document/json.js";
import { deltaBetween } from "../document/merge/edits.js";
import type { Block } from "../document/model.js";
import { checkScripts } from "../document/rich/accept.js";
import { type FindOptions, finder, nearestText, type Search, type Span } from "../document/rich/find.js";
import { isEvidentlyHtml } from "../document/rich/html-source.js";
import { toHtml } from "../document/rich/html-write.js";
import { applyDelta, type Delta, plainText, type Rich, shorten, splitsPair, toRich } from "../document/rich/text.js";
import { along } from "../document/sharing/narrow.js";
import { sourceMatches, withoutPrefixes } from "../markdown/source/find.js";
import { didYouMean } from "../toolkit/nearest.js";
import { STEPS } from "./budget.js";
import { checkEditedText } from "./data.js";
import type { Draft } from "./draft.js";

const offset = z.number().int().min(0);

export const range = z
  .union(
    [
      z.literal("all"),
      z.strictObject({
        find: z.string().min(1),
        occurrence: z.number().int().min(1).optional(),
        matchCase: z.boolean().optional(),
        wholeWord: z.boolean().optional(),
        all: z.boolean().optional(),
      }),
      z.strictObject({ start: offset, end: offset, expectText: z.string().optional() }),
    ],
    'expected "all", {find} or {start, end}',
  )
  .meta({ title: "Range" });

export type Range = z.output<typeof range>;

/** The parts of one text field that a command is to change. */
export interface Target {
  block: Block;
  field: Field;
  rich: Rich;
  spans: Span[];
  /** The spans were found in a Markdown file's source, and not in the text as it shows. */
  bySource?: boolean;
}

/** The text fields that a command may edit: the named one, or without a name all of them. Throws if there is none. */
function candidates(draft: Draft, block: Block, name: string | undefined, searches: boolean): [Field, ...Field[]] {
  if (block.type === "database-comment") {
    throw new CoscribeError("ANNOTATION_BLOCK", "A comment is changed with database.editComment.", { path: "/id" });
  }
  const type = draft.catalog.of(block);
  const wanted = name?.replace(/^data\./, "");
  // A long list has too many fields to list for each edit.
  const [named, ...more] =
    wanted === undefined ? [] : withName(draft.catalog.texts(block, along(wanted.split("."))), wanted);
  if (named) return [named, ...more];
  const fields = draft.catalog.texts(block);
  // Offsets mean a block's main text, and among a plugin's several texts none is known to be that.
  const main = fields.filter((field) => !field.inTunes && (!type || !field.ofPlugin));
  const unnamed = searches ? fields : type || main.length === 1 ? main : [];
  const [first, ...rest] = wanted === undefined ? unnamed : otherFieldsNamed(draft, block, fields, wanted, searches);
  if (first && rest.length > 0 && wanted === undefined && !searches && typeof type?.rich === "function")
    checkUnnamedCell(draft, block, first);
  if (first) return [first, ...rest];
  // A declared plain field that the block lacks, such as a caption, can still be edited, which creates it.
  const absent = type?.plain?.find((plain) => plain === (wanted ?? plain));
  if (absent) return [{ name: absent, path: absent.split("."), kind: "plain" }];

  const names = fields.map((field) => field.name);
  const problem =
    wanted === undefined
      ? `Block "${block.id}" (${block.type}) ${type ? "has no text of its own" : "is of an unknown type, so name its field"}.`
      : `Block "${block.id}" has no text field "${wanted}".${didYouMean(wanted, names)}`;
  const children = draft.children(block.id).slice(0, 10);
  const elsewhere = children.length > 0 ? `Its text is in its children: ${children.join(", ")}.` : undefined;
  throw new CoscribeError("FIELD_NOT_RICH_TEXT", problem, {
    path: wanted === undefined ? "/id" : "/field",
    hint: names.length > 0 ? `Its text fields: ${names.slice(0, 20).join(", ")}.` : elsewhere,
  });
}

/** No cell or item is its block's main text. In Editor.js the first is still taken, since callers may rely on that. */
function checkUnnamedCell(draft: Draft, { id, type }: Block, { name }: Field): void {
  const hint = `Give field, such as "${name}", or a range with find.`;
  const message = `Block "${id}" (${type}) has several texts`;
  if (draft.rules.isMarkdown) throw new CoscribeError("FIELD_NOT_RICH_TEXT", `${message}.`, { path: "/id", hint });
  draft.warn("AMBIGUOUS_MATCH", `${message}; the first was used. ${hint}`, { blockId: id, field: name });
}

function withName(fields: Field[], name: string): Field[] {
  return fields.filter((field) => field.name === name);
}

/** A setting can be edited by its name. So can a plugin's HTML of several paragraphs, whole or through a search. */
function otherFieldsNamed(draft: Draft, block: Block, texts: Field[], name: string, searches: boolean): Field[] {
  const [whole] = withName(draft.catalog.allFields(block), name);
  if (!whole) return withName(draft.catalog.settings(block), name);
  return searches ? texts.filter((field) => equal(editPath(field), editPath(whole))) : [whole];
}

/** Resolves a range. Without a field name, a search covers all of the block's fields and offsets mean its first. */
export function findTargets(
  draft: Draft,
  id: string,
  name: string | undefined,
  where: Range,
  path = "/range",
): Target[] {
  const block = draft.block(id);
  const fields = candidates(draft, block, name, where !== "all" && "find" in where);
  if (where === "all" || "start" in where) {
    const rich = textOf(block, fields[0]);
    const text = plainText(rich);
    const span = where === "all" ? { start: 0, end: text.length } : checkedSpan(block, text, where, path);
    return [{ block, field: fields[0], rich, spans: [span] }];
  }
  if (where.all && where.occurrence !== undefined) {
    throw new CoscribeError("INVALID_ARGS", "Give either all or occurrence, not both.", { path });
  }

  const shown = searchFor(draft, where.find, where);
  const bySource =
    draft.rules.isMarkdown &&
    !fields.some((field) => matchesIn(draft, shown, plainText(textOf(block, field))).length > 0);
  const search = (matchAccents: boolean): Target[] => {
    const options = { ...where, matchAccents };
    const [find, inSource] = [
      searchFor(draft, where.find, options),
      bySource && sourceSearch(draft, where.find, options),
    ];
    return fields.map((field) => {
      const rich = textOf(block, field);
      return {
        block,
        field,
        rich,
        bySource,
        spans: inSource ? inSource(block, field) : matchesIn(draft, find, plainText(rich)),
      };
    });
  };
  const exact = search(true);
  // `occurrence` counts what `doc.find` lists, which ignores accents.
  const isExact = where.occurrence === undefined && exact.some(({ spans }) => spans.length > 0);
  const searched = isExact ? exact : search(false);
  const found = searched.filter((target) => target.spans.length > 0);
  const matches = found.flatMap((target) => target.spans.map((span) => ({ ...target, spans: [span] })));
  const chosen = matches[(where.occurrence ?? 1) - 1];
  if (!chosen) throw notFound(block, where.find, matches.length, searched, path);
  const [span] = chosen.spans as [Span];
  if (!exact.some(({ field, spans }) => field === chosen.field && spans.some((other) => equal(other, span)))) {
    const used = quoted(plainText(chosen.rich).slice(span.start, span.end));
    const message = `${quoted(where.find)} was taken to mean ${used}, whose accents differ.`;
    draft.warn("ACCENTS_DIFFER", message, { blockId: id, field: chosen.field.name });
  }
  if (where.all) return found;
  if (matches.length > 1 && where.occurrence === undefined) {
    const message = `${quoted(where.find)} occurs ${matches.length} times; the first was used. Give occurrence to choose.`;
    draft.warn("AMBIGUOUS_MATCH", message, { blockId: id, field: chosen.field.name, count: matches.length });
  }
  return [chosen];
}

/** A search whose work counts against the batch's budget. */
export function searchFor(draft: Draft, needle: string, options: FindOptions): Search {
  return finder(needle, options, (length) => draft.budget?.spend(length * STEPS.folded));
}

/** A search of a Markdown file's fields by how they are written, for a text such as `**two** words` that does not show. */
export function sourceSearch(
  draft: Draft,
  needle: string,
  options: FindOptions,
): (block: Block, field: Field) => Span[] {
  const lines = withoutPrefixes(needle);
  const [written, unwrapped] = [lines, lines.replace(/\s*\n/g, " ")].map((text) => searchFor(draft, text, options)) as [
    Search,
    Search,
  ];
  return (block, field): Span[] => {
    if (field.kind !== "rich") return [];
    const text = plainText(textOf(block, field));
    const spans = sourceMatches(block, field.path, text, (source) => matchesIn(draft, written, source));
    if (spans.length > 0) return spans;
    return sourceMatches(block, field.path, text, (source) =>
      matchesIn(draft, unwrapped, source.replaceAll("\n", " ")),
    );
  };
}

/**
 * Every match in a text. Each is charged to the budget as it is found, so too many fail before they fill the memory.
 */
export function matchesIn(draft: Draft, search: Search, text: string): Span[] {
  const spans: Span[] = [];
  search(text, (span) => {
    draft.budget?.spend(STEPS.keptMatch);
    spans.push(span);
  });
  return spans;
}

function quoted(text: string): string {
  return `"${shorten(text, 200)}"`;
}

function notFound(block: Block, wanted: string, count: number, searched: Target[], path: string): CoscribeError {
  const texts = searched.map((target) => plainText(target.rich));
  const nearest = count > 0 ? undefined : nearestText(wanted, texts);
  const message =
    count > 0
      ? `${quoted(wanted)} occurs only ${count} time${count > 1 ? "s" : ""} in block "${block.id}".`
      : `${quoted(wanted)} is not in block "${block.id}".${nearest ? ` The nearest text is ${quoted(nearest)}.` : ""}`;
  return new CoscribeError("RANGE_NOT_FOUND", message, {
    path,
    details: { count, nearest, text: shorten(texts.join("\n"), 500) },
  });
}

function checkedSpan(
  block: Block,
  text: string,
  { start, end, expectText }: Span & { expectText?: string },
  path: string,
): Span {
  if (expectText !== undefined && text.slice(start, end) !== expectText) {
    throw new CoscribeError(
      "STALE",
      `The text there is ${quoted(text.slice(start, end))}, not ${quoted(expectText)}.`,
      {
        path: `${path}/expectText`,
        details: { current: [{ id: block.id, type: block.type, text: shorten(text, 2000) }] },
      },
    );
  }
  const outside = start > end || end > text.length;
  const split = [start, end].find((at) => splitsPair(text, at));
  if (!outside && split === undefined) return { start, end };
  const message = outside
    ? `${start}-${end} is not a range in a text of length ${text.length}.`
    : `Offset ${split} lies inside one character. Offsets count UTF-16 units, and an emoji takes two or more.`;
  throw new CoscribeError("RANGE_OUT_OF_BOUNDS", message, { path, details: { length: text.length } });
}

/** Whether a field can take bold, links and the like. */
export function takesMarks({ kind, mayBeHtml }: Field): boolean {
  return kind !== "plain" || mayBeHtml === true;
}

/** Applies a delta to a target's field, and returns the field's new length. */
export function writeText(draft: Draft, { block, field, rich }: Target, delta: Delta): number {
  const next = applyDelta(rich, delta);
  const text = plainText(next);
  checkScripts(next, rich);
  const path = editPath(field);
  const marked = next.some((segment) => segment.marks || segment.embed);
  if (marked && !takesMarks(field)) {
    throw new CoscribeError("FIELD_NOT_RICH_TEXT", `${field.name} is plain text, which takes no marks or embeds.`);
  }
  const needsHtml = field.mayBeHtml && (marked || /<[a-z/!?]/i.test(text) || isEvidentlyHtml(text));
  if (needsHtml) {
    const message = `${field.name} was written as HTML. If the ${block.type} plugin takes plain text, it will show the markup.`;
    draft.warn("ASSUMED_HTML", message, { blockId: block.id, field: field.name });
  }
  if (field.kind === "html" || needsHtml) {
    checkEditedText(draft, block, { ...field, kind: "html" }, text);
    writeHtml(draft, draft.block(block.id), field, next);
    return text.length;
  }
  if (field.kind === "plain") checkEditedText(draft, block, field, text);
  const stored = storedAt(block, field);
  if (stored === undefined || stored === null) draft.edit(block.id, { op: "set", path, value: text });
  else if (delta.length > 0) draft.edit(block.id, { op: "text", path, delta });
  return text.length;
}

/** Splices the stored string, so that what a person types into it meanwhile survives. */
function writeHtml(draft: Draft, block: Block, field: Field, next: Rich): void {
  const stored = String(storedAt(block, field));
  const { start, end } = spanOf(stored, field);
  const old = stored.slice(start, end);
  const delta = deltaBetween(toRich(old), toRich(toHtml(next, draft.rules, old)));
  if (delta.length === 0) return;
  draft.edit(block.id, { op: "text", path: editPath(field), delta: start > 0 ? [{ retain: start }, ...delta] : delta });
}
