import * as z from "zod";
import { CoscribeError } from "../src/document/errors.js";
import { equal, isObject } from "../src/document/json.js";
import { deltaBetween } from "../src/document/merge/edits.js";
import { acceptMarks, acceptRich, type Destination, MARK_NAMES } from "../src/document/rich/accept.js";
import type { Span } from "../src/document/rich/find.js";
import { FOREIGN, keepForeignMarks } from "../src/document/rich/foreign-marks.js";
import { lostMarks, reword } from "../src/document/rich/replace.js";
import { marksInput, type RichInput, richInput } from "../src/document/rich/schema.js";
import {
  Cursor,
  type Delta,
  lengthOf,
  type Marks,
  markOf,
  plainText,
  type Rich,
  type Segment,
  slice,
  tidy,
  toRich,
} from "../src/document/rich/text.js";
import { deltaBytes, STEPS } from "../src/plan/budget.js";
import { type Command, defineCommand } from "../src/plan/command.js";
import type { Draft } from "../src/plan/draft.js";
import { findTargets, type Range, range, type Target, takesMarks, writeText } from "../src/plan/text.js";
import { blockId } from "../src/read/refs.js";
import { didYouMean } from "../src/toolkit/nearest.js";

const address = { id: blockId, field: z.string().optional() };

function destination(draft: Draft, { block, field, rich }: Target, path: string): Destination {
  return {
    rules: draft.catalog.rulesOf(block),
    warn: (code, message) => draft.warn(code, message, { blockId: block.id, field: field.name }),
    path,
    existing: rich,
    inlineTools: draft.catalog.inlineTools,
  };
}

function accept(draft: Draft, target: Target, input: RichInput, path: string): Rich {
  const isCode = target.field.kind === "plain" && typeof input === "string";
  return isCode ? toRich(input) : acceptRich(input, destination(draft, target, path));
}

/** Rewrites each span of a target by the delta that `change` gives for its text. Returns the field's new length. */
function editSpans(draft: Draft, target: Target, change: (old: Rich) => Delta): number {
  const cursor = new Cursor(target.rich);
  const delta: Delta = [];
  let [at, read, growth, bytes] = [0, 0, 0, 0];
  for (const { start, end } of target.spans) {
    cursor.take(start - read);
    read = end;
    if (start > at) delta.push({ retain: start - at });
    at = start;
    const shifted = start + growth;
    draft.budget?.spend((end - start) * STEPS.rewritten);
    const steps = change(cursor.take(end - start));
    // A long replacement for many matches is refused before its text is put together.
    bytes += deltaBytes(steps);
    draft.budget?.checkRoom(bytes);
    for (const step of steps) {
      delta.push(step);
      if ("insert" in step) growth += lengthOf([step.insert]);
      else at += "delete" in step ? step.delete : step.retain;
      if ("delete" in step) growth -= step.delete;
    }
    draft.lastRange = { blockId: target.block.id, field: target.field.name, start: shifted, end: end + growth };
  }
  return writeText(draft, target, delta);
}

/** The matches of one search mostly look alike, so each look is worked out once. */
function oncePerLook(change: (old: Rich) => Delta): (old: Rich) => Delta {
  const known = new Map<string, Delta>();
  return (old: Rich): Delta => {
    const look = JSON.stringify(old);
    const delta = known.get(look) ?? change(old);
    known.set(look, delta);
    return delta;
  };
}

const insert = defineCommand({
  name: "text.insert",
  summary: "Insert text at an offset, after some text, or by default at the end.",
  guidance: "Inside a formatted run, a string without marks takes the marks of that run.",
  args: z.object({
    ...address,
    at: z
      .union(
        [z.number().int().min(0), z.strictObject({ after: z.string().min(1) })],
        "expected an offset or {after: text}",
      )
      .optional(),
    text: richInput,
    marks: marksInput.optional(),
  }),
  result: "{length}",
  example: { id: "intro", at: { after: "peas" }, text: " and beans" },
  everyday: true,
  run(draft, { id, field, at, text, marks }) {
    const where: Range =
      at === undefined ? "all" : typeof at === "number" ? { start: at, end: at } : { find: at.after };
    const [found] = findTargets(draft, id, field, where, "/at") as [Target];
    const { end } = found.spans[0] as Span;
    const target = { ...found, spans: [{ start: end, end }] };
    const inherits = typeof text === "string" && end > 0 ? sharedMarks(slice(target.rich, end - 1, end + 1)) : {};
    const base = marks ? acceptMarks(marks as Marks, destination(draft, target, "/marks")) : inherits;
    const segments = accept(draft, target, text, "/text");
    const steps = toInserts(segments.map((segment) => withMarks(segment, { ...base, ...segment.marks })));
    return { length: editSpans(draft, target, () => steps) };
  },
});

/** A segment with these marks, less those that cannot go together. */
function withMarks(segment: Segment, marks: Marks): Segment {
  return {
    ...segment,
    marks: { ...marks, ...(marks.sup === true && { sub: null }), ...(segment.embed?.page && { link: null }) },
  };
}

/** The marks that the characters on both sides of a gap have. */
function sharedMarks(around: Rich): Marks {
  const [left, right = left] = around;
  if (lengthOf(around) < 2) return {};
  return Object.fromEntries(
    Object.entries(left?.marks ?? {}).filter(([key, value]) => equal(markOf(right?.marks, key), value)),
  );
}

function toInserts(rich: Rich): Delta {
  return deltaBetween([], tidy(rich));
}

const remove = defineCommand({
  name: "text.delete",
  summary: "Delete a range of text.",
  args: z.object({ ...address, range }),
  result: "{removed}",
  example: { id: "intro", range: { find: " early" } },
  everyday: true,
  run(draft, { id, field, range: where }) {
    const removed: string[] = [];
    for (const target of findTargets(draft, id, field, where)) {
      editSpans(draft, target, (old) => {
        removed.push(plainText(old));
        return old.length > 0 ? [{ delete: lengthOf(old) }] : [];
      });
    }
    return { removed: removed.join("") };
  },
});

const MARKDOWN_SIGNS = /[*`]|\b_|_\b|~~|\]\(|\]\[|\\\W|&#?\w+;|^(#+|[-+>]|\d+[.)]) /;

/** What a text had that the string which replaced it could not carry. Marks count only where new words inherit them. */
function lossesBetween(old: Rich, next: Rich, inherit: boolean): string[] {
  const losses: string[] = [];
  const marks = inherit ? lostMarks(old, next) : [];
  if (marks.length > 0)
    losses.push(`The new words lack a mark that some of the old ones had: ${marks.join(", ")}. text.format sets it.`);
  const embedsIn = (rich: Rich): number => rich.filter(({ embed }) => embed).length;
  if (embedsIn(next) < embedsIn(old))
    losses.push(
      "The old text had a mention, picture or other embed, which is gone. To keep one, replace only the words beside it.",
    );
  return losses;
}

/** Replaces the spans of a target. `searched` is the text they were found by. */
export function replaceSpans(
  draft: Draft,
  target: Target,
  input: RichInput,
  inherit: boolean,
  searched?: string,
): number {
  if (
    target.bySource &&
    typeof input === "string" &&
    [searched, input].every((text) => MARKDOWN_SIGNS.test(text ?? ""))
  ) {
    throw new CoscribeError(
      "INVALID_ARGS",
      "find was matched as Markdown, but with is literal text, so its signs would show.",
      {
        path: "/with",
        hint: "Use markdown.edit to replace Markdown with Markdown.",
      },
    );
  }
  const rich = accept(draft, target, input, "/with");
  const change = (old: Rich): Delta => {
    if (typeof input !== "string") return deltaBetween(old, keepForeignMarks(old, rich));
    const next = keepForeignMarks(old, reword(old, plainText(rich), { inherit, searched }), rich);
    const where = { blockId: target.block.id, field: target.field.name };
    for (const loss of input !== "" ? lossesBetween(old, next, inherit) : [])
      draft.warn("FORMATTING_LOST", loss, where);
    return deltaBetween(old, next);
  };
  return editSpans(draft, target, oncePerLook(change));
}

const replace = defineCommand({
  name: "text.replace",
  summary: "Replace a range of text, by default all of it.",
  guidance:
    "Only the difference is written. With a string, unchanged words keep their marks and new words take those of the words they replace. Segments set the marks exactly.",
  args: z.object({ ...address, range: range.optional(), with: richInput }),
  result: "{length, count?}",
  example: { id: "intro", range: { find: "peas" }, with: "beans" },
  everyday: true,
  run(draft, { id, field, range: where = "all", with: input }) {
    const targets = findTargets(draft, id, field, where);
    const search = where !== "all" && "find" in where ? where : undefined;
    const lengths = targets.map((target) => replaceSpans(draft, target, input, where !== "all", search?.find));
    const count = targets.reduce((sum, target) => sum + target.spans.length, 0);
    return { length: lengths[0], ...(search?.all && { count }) };
  },
});

const format = defineCommand({
  name: "text.format",
  summary: 'Set and unset marks on a range. unset takes names, "*" or "tag:*".',
  args: z.object({
    ...address,
    range,
    set: marksInput.optional(),
    unset: z
      .union([z.array(z.string()), z.string()])
      .meta({ title: "[name]" })
      .optional(),
  }),
  example: { id: "intro", range: { find: "peas" }, set: { bold: true } },
  everyday: true,
  run(draft, { id, field, range: where, set, unset = [] }) {
    const names = [unset].flat();
    if (!set && names.length === 0) throw new CoscribeError("INVALID_ARGS", "Give set, unset or both.");
    for (const target of findTargets(draft, id, field, where)) {
      if (!takesMarks(target.field)) {
        throw new CoscribeError("FIELD_NOT_RICH_TEXT", `${target.field.name} is plain text, which takes no marks.`, {
          path: "/field",
        });
      }
      const added = acceptMarks((set ?? {}) as Marks, destination(draft, target, "/set"));
      const cleared = clearing(target.rich, [...names, ...Object.keys(added).filter((key) => added[key] === null)]);
      const marked = (old: Rich): Rich =>
        old.map((segment) => withMarks(segment, withAdded({ ...segment.marks, ...cleared(segment.marks) }, added)));
      editSpans(
        draft,
        target,
        oncePerLook((old) => deltaBetween(old, tidy(marked(old)))),
      );
    }
    return {};
  },
});

/** A link that gets another address keeps the attrs that an agent cannot give, such as an app's `class`. */
function withAdded(marks: Marks, added: Marks): Marks {
  if (!isObject(marks.link) || !isObject(added.link)) return { ...marks, ...added };
  const { href: _href, target: _target, rel: _rel, ...others } = marks.link;
  return { ...marks, ...added, link: { ...others, ...added.link } };
}

/** For a segment's marks, the ones that `names` removes. */
function clearing(rich: Rich, names: string[]): (marks: Marks | undefined) => Marks {
  const known = [...MARK_NAMES, "*", ...rich.flatMap((segment) => Object.keys(segment.marks ?? {}))];
  const stranger = names.find((name) => !known.includes(name) && !name.startsWith("tag:"));
  if (stranger !== undefined) {
    const message = `There is no mark ${JSON.stringify(stranger)}.${didYouMean(stranger, known)}`;
    throw new CoscribeError("INVALID_ARGS", message, { path: "/unset" });
  }
  // A highlight is stored as a yellow background.
  const matches = ([key, value]: [string, unknown]): boolean =>
    names.some(
      (name) =>
        name === key || (name === "*" && !key.startsWith(FOREIGN)) || (name === "tag:*" && key.startsWith("tag:")),
    ) ||
    (key === "background" && value === "yellow" && names.includes("highlight"));
  return (marks = {}): Marks =>
    Object.fromEntries(
      Object.entries(marks)
        .filter(matches)
        .map(([key]) => [key, null]),
    );
}

export const textCommands: Command[] = [insert, remove, replace, format];
