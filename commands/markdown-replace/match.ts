import { CoscribeError } from "../../src/document/errors.js";
import type { Block } from "../../src/document/model.js";
import { isRetouch } from "../../src/document/rich/diff.js";
import { FENCE, hasTag, writeTag } from "../../src/markdown/block-tags.js";
import { inputOptions, parseNote } from "../../src/markdown/import.js";
import { usesNotation } from "../../src/markdown/notation.js";
import { type Parsed, parseMarkdown } from "../../src/markdown/parse.js";
import { pluginItems } from "../../src/markdown/plugin-blocks.js";
import { renderRun } from "../../src/markdown/render.js";
import { isExpressible, type Shown, shownAs } from "../../src/markdown/shown.js";
import type { Draft } from "../../src/plan/draft.js";
import { pairFamilies } from "./families.js";
import type { Place } from "./fields.js";
import { pairUp } from "./pair.js";
import { flatten, innerOf, keyOf, targetOf, wordsIn } from "./parts.js";
import { isSameNote, takeNotes } from "./plugins.js";

/** The scope's current Markdown (`base`), the agent's version (`edited`), and the pairing of their nodes. */
export interface Match {
  /** The ids of the scope's outermost blocks. */
  scope: Set<string>;
  /** The scope's Markdown, in the form that the input has. */
  markdown: string;
  /** Each node's `tags` are the ids of the blocks that it shows. */
  base: Parsed[];
  edited: Parsed[];
  /** From edited nodes to base ones. */
  pairs: Map<Parsed, Parsed>;
  /** The base nodes that show each block. */
  parts: Map<string, Parsed[]>;
  /** The base nodes that show a note, such as a footnote, which are not among its block's parts. */
  notes: Map<Parsed, Place>;
}

/** Whether the agent's Markdown uses block tags, `:::` fences, inline notation and alerts. */
export interface Form {
  tagged: boolean;
  fences: boolean;
  notation: boolean;
  alerts?: boolean;
}

/** The agent's parsed Markdown. */
export interface Input extends Form {
  title?: string;
  edited: Parsed[];
  /** What the parser could not keep. */
  losses: string[];
}

interface Base {
  markdown: string;
  nodes: Parsed[];
  losses: Set<string>;
}

/** Prefixes the ids in the tags that `readBase` writes, to tell them from document text that looks like a tag. */
const OWN = "\uE000";
const CONVERTIBLE = /^(paragraph|header|list|quote|code)$/;

export function formOf(draft: Draft, markdown: string): Form {
  if (hasTag(markdown, (id) => draft.get(id) !== undefined)) return { tagged: true, fences: true, notation: true };
  return {
    tagged: false,
    fences: new RegExp(String.raw`^[ \t>]*${FENCE}$`, "m").test(markdown),
    notation: usesNotation(markdown),
    alerts: /> ?\[!\w+\]/.test(markdown),
  };
}

/** Parses the agent's Markdown. `isWhole` says that it is for the whole document, so its front matter may set the title. */
export function readInput(draft: Draft, markdown: string, form: Form, isWhole: boolean): Input {
  const losses: string[] = [];
  const to = { ...targetOf(draft), warn: (_: string, message: string): unknown => losses.push(message) };
  const { title, nodes: edited } = parseNote(markdown, to, inputOptions(draft, draft.catalog), isWhole);
  return { title, edited, losses, ...form };
}

/** Parses Markdown that is known to be a part of a tagged read. */
export function readTagged(draft: Draft, markdown: string, joinsLines = false): Input {
  const losses: string[] = [];
  const edited = parseMarkdown(markdown, (_, message) => losses.push(message), {
    ...inputOptions(draft, draft.catalog),
    joinsLines,
  });
  return { edited, tagged: true, fences: true, notation: true, losses };
}

/** Renders the scope and parses it like the input, so that what Markdown cannot express never shows up as an edit. */
function readBase(
  draft: Draft,
  ids: readonly string[],
  { tagged, fences }: Input,
  notation: boolean,
  alerts = false,
): Base {
  const tag = ({ owner, type, kind }: Shown, empty: boolean): string =>
    empty && !tagged ? "" : writeTag(OWN + owner, kind === "table" && type !== "paragraph" ? kind : undefined);
  const shown = ids.flatMap((id) => shownAs(draft.block(id), draft, draft.catalog));
  const { markdown } = renderRun(shown, { notation, fences, alerts, tag });
  const losses = new Set<string>();
  const nodes = parseMarkdown(markdown, (_, loss) => losses.add(loss), {
    notation: true,
    warnsOfMarkup: true,
    alerts: alerts && inputOptions(draft, draft.catalog).alerts,
    fences,
    tagsEndText: tagged,
    readTag: (id) => (id.startsWith(OWN) ? id.slice(1) : undefined),
  });
  if (alerts) tagAlerts(draft, nodes);
  return { markdown, nodes, losses };
}

/** An alert has no place for a tag, so its callout is found as the parent of its first block. */
function tagAlerts(draft: Draft, nodes: Parsed[]): void {
  for (const node of flatten(nodes).toReversed()) {
    const [first] = node.type === "callout" && !node.tags?.length ? innerOf(node) : [];
    const parent = first && draft.get(draft.get(ownerOf(first))?.parent ?? "");
    if (parent?.type === "callout") node.tags = [parent.id];
  }
}

/**
 * Diffs untagged input against the `markdown.export` text. If it uses inline notation, tries the `doc_read` text too,
 * and with alerts the exported file. It takes the one that shares most blocks.
 */
function likeliestBase(draft: Draft, ids: readonly string[], input: Input): Base {
  const first = readBase(draft, ids, input, input.tagged);
  if (input.tagged || !(input.notation || input.alerts)) return first;
  const others = [...(input.notation ? [false] : []), ...(input.alerts ? [true] : [])].map((alerts) =>
    readBase(draft, ids, input, true, alerts),
  );
  const keys = new Set(flatten(input.edited).map(keyOf));
  const shared = ({ nodes }: Base): number => flatten(nodes).filter((node) => keys.has(keyOf(node))).length;
  return others.reduce((best, other) => (shared(other) > shared(best) ? other : best), first);
}

export function matchScope(draft: Draft, ids: readonly string[], input: Input): Match {
  const { edited } = input;
  const { markdown, nodes: base, losses } = likeliestBase(draft, ids, input);
  for (const loss of input.losses) if (!losses.has(loss)) draft.warn("MARKDOWN_DEGRADED", loss);

  const [before, after] = [flatten(base), flatten(edited)];
  const parts = new Map<string, Parsed[]>();
  for (const node of before) for (const id of node.tags ?? []) (parts.get(id) ?? parts.set(id, []).get(id))?.push(node);
  const notes = takeNotes(draft, parts);
  const blockOf = (node: Parsed): Block | undefined => draft.get(ownerOf(node));
  const compatible = (old: Parsed, now: Parsed): boolean => {
    const [block, note] = [blockOf(old), notes.get(old)];
    if (note) return isSameNote(note, now);
    if (!block || old.type === now.type) return block !== undefined;
    // An Editor.js list is one block of many items, so a single item cannot be converted to or from another type.
    if (holdsItems(draft, block) || (draft.rules.lists === "items" && now.type === "list")) return false;
    const own = parts.get(block.id) ?? [];
    const alone = (own.length === 1 || (block.type === "quote" && own[0] === old)) && old.tags?.length === 1;
    return (
      alone && isExpressible(block, draft.catalog) && [block, old, now].every(({ type }) => CONVERTIBLE.test(type))
    );
  };
  const pairs = pairByTag(draft, after, parts, compatible);
  // New text in the place of a block that Markdown cannot express must not overwrite that block.
  const replaces = (old: Parsed, now: Parsed, taken: Set<Parsed>): boolean => {
    const block = blockOf(old);
    if (!block || old.type !== now.type) return false;
    if (isExpressible(block, draft.catalog) || notes.has(old)) return true;
    const [from, to] = [wordsIn(old), wordsIn(now)];
    const retouched = isRetouch(from, to, { aStart: 0, aEnd: from.length, bStart: 0, bEnd: to.length });
    const near = [...(parts.get(block.id) ?? []), ...innerOf(old)];
    return (retouched && from !== "" && to !== "") || near.some((part) => taken.has(part));
  };
  const keys = new Map([...before, ...after].map((node) => [node, keyOf(node)]));
  const likeness = { key: (node: Parsed): string => keys.get(node) ?? "", text: wordsIn, compatible, replaces };
  pairFamilies(base, edited, likeness, pairs);
  pairUp(before, after, likeness, pairs);
  freeCaptions(draft, parts, pairs);
  return { scope: new Set(ids), markdown, base, edited, pairs, parts, notes };
}

/** Unpairs the caption of each quote that is one no longer, so that it becomes the paragraph that it reads as. */
function freeCaptions(draft: Draft, parts: Map<string, Parsed[]>, pairs: Map<Parsed, Parsed>): void {
  const quotes = new Set([...pairs].flatMap(([now, old]) => (now.type === "quote" ? [old] : [])));
  for (const [now, old] of pairs) {
    const [first = old] = parts.get(ownerOf(old)) ?? [];
    const isCaption = first !== old && first.type === "quote" && draft.get(ownerOf(old))?.type === "quote";
    if (isCaption && parts.get(ownerOf(old))?.includes(old) && !quotes.has(first)) pairs.delete(now);
  }
}

function pairByTag(
  draft: Draft,
  edited: Parsed[],
  parts: Map<string, Parsed[]>,
  compatible: (old: Parsed, now: Parsed) => boolean,
): Map<Parsed, Parsed> {
  const claims = new Map<Parsed, Parsed>();
  for (const node of edited) {
    const id = node.tags?.find((tag) => draft.get(tag));
    if (id === undefined) continue;
    const old = parts.get(id)?.[0];
    if (!old) {
      throw new CoscribeError("INVALID_ARGS", `The Markdown has the tag of block "${id}", which is out of scope.`, {
        hint: "Give the section or rootId that was read. block.move brings in a block from elsewhere.",
      });
    }
    // If a tag occurs twice, the node whose content is unchanged keeps the block. Otherwise the first does.
    if (compatible(old, node) && (!claims.has(old) || isOriginal(old, node, claims.get(old)))) claims.set(old, node);
  }
  return new Map([...claims].map(([old, node]) => [node, old]));
}

function isOriginal(old: Parsed, node: Parsed, rival = node): boolean {
  return keyOf(old) === keyOf(node) && keyOf(old) !== keyOf(rival);
}

/** The block that a base node shows; the outermost, where it shows several. */
export function ownerOf(node: Parsed | undefined): string {
  return node?.tags?.[0] ?? "";
}

export function holdsItems({ catalog }: Draft, block: Block | undefined): boolean {
  if (!block || !/list$/i.test(block.type) || !Array.isArray(block.data.items)) return false;
  return isExpressible(block, catalog) || pluginItems(block, catalog) !== undefined;
}
