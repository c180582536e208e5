import { compare } from "../../src/document/compare.js";
import { extended } from "../../src/document/json.js";
import { type Block, newBlockId, type Reader } from "../../src/document/model.js";
import { BLOCK_TAG, tagId } from "../../src/markdown/block-tags.js";
import { contentOf } from "../../src/markdown/source/block-read.js";
import { isSpelt, referencesOf, type Written } from "../../src/markdown/source/context.js";
import { pairSpellings } from "../../src/markdown/source/pair.js";
import { linksIn, type Scan } from "../../src/markdown/source/scan.js";
import { encoded, fileText, type References, type Spelling } from "../../src/markdown/source/spelling.js";
import { writtenBlocks } from "../../src/markdown/source/view.js";
import type { Draft } from "../../src/plan/draft.js";
import { replayChanges } from "../../src/plan/merge/restore.js";
import type { Spot } from "../../src/plan/place.js";
import { spellChanges, withTypedSpaces } from "../../src/plan/spell.js";

/** Markdown without its block tags, and the offset that each had in what is left. */
export interface Untagged {
  text: string;
  tags: { id: string; offset: number }[];
}

const TAG = new RegExp(` ?${BLOCK_TAG}`, "g");
const MADE_ID = /^[A-Za-z]\d{9}$/;

/** Takes out each `{#x}` whose x is a block's id, or has the form of one. Any other is the file's own anchor. */
export function withoutTags(doc: Reader, markdown: string): Untagged {
  const tags: Untagged["tags"] = [];
  let removed = 0;
  const text = markdown.replace(TAG, (tag, written: string, _kind, at: number) => {
    const id = tagId(written);
    if (!doc.get(id) && !MADE_ID.test(id)) return tag;
    tags.push({ id, offset: at - removed });
    removed += tag.length;
    return "";
  });
  return { text, tags };
}

/** The blocks `ids` as the file would have them after the batch's earlier commands. */
export function writtenIn(draft: Draft, ids: () => readonly string[]): Written[] {
  const { base } = draft;
  if (!spellChanges(draft) && isSpelt(base) && ids() === base.children(null)) return base.blocks;
  return writtenBlocks(draft, ids(), (id) => (isSpelt(base) && !draft.touches(id) ? base.spelling(id) : undefined));
}

export interface Rewrite {
  /** The blocks to replace: a run of siblings with all that they hold. */
  old: Written[];
  now: Scan;
  /** Where the run begins. */
  spot: Spot;
  /** The id that a tag gave to a block of `now`, by index. */
  tagged?: Map<number, string>;
  /** Whether the first block of `now` has the gap and the indentation that it is to have in the file. */
  inPlace?: boolean;
}

/** Makes a run of blocks into those of `now`, spelt as they are there. Returns their ids. A block that is recognised keeps its id. */
export function rewrite(draft: Draft, { old, now, spot, tagged = new Map(), inPlace }: Rewrite): string[] {
  const ids = idsFor(draft, old, now, tagged);
  let known: References | undefined;
  const references = (): References => (known ??= { ...referencesOf(draft.base), ...now.references });
  const before = new Map(old.map((block) => [block.id, block]));
  const blocks = now.blocks.map(({ spelling, parent }, at): Written => {
    const [id = "", had] = [ids[at], before.get(ids[at] ?? "")?.spelling];
    const spelt = (as: Spelling): Written => ({ id, parent: ids[parent] ?? spot.parent, spelling: as });
    // Inside a container the Markdown was shown without its prefix, so what is unchanged keeps its own.
    if (
      !inPlace &&
      had &&
      (spot.parent !== null || at === 0) &&
      had.marker + had.text === spelling.marker + spelling.text
    )
      return spelt(had);
    if (spot.parent !== null && had?.kind === spelling.kind && had.marker === spelling.marker)
      return spelt({ ...had, text: spelling.text, breaks: undefined, links: undefined });
    const after = at > 0 ? ids[at - 1] : inPlace ? old[0]?.spelling.after : undefined;
    const first = at === 0 && !inPlace && old[0]?.spelling.indent === spelling.indent && old[0].spelling;
    const kept = first ? { gap: first.gap, after: first.after } : { after };
    return spelt(Object.assign(extended(spelling, kept), { sent: true as const }));
  });

  const read = (id: string, { parent, spelling: given }: Written, refs: () => References): Block => {
    const spelling =
      given.links || /^(raw|fence|indented)$/.test(given.kind) ? given : { ...given, links: linksIn(given.text, refs) };
    return { id, parent, ...contentOf(spelling), tunes: {}, meta: {}, spelling: encoded(spelling) };
  };
  const readerOf = (all: Written[], refs: () => References): Reader => {
    const [byId, children] = [new Map(all.map((block) => [block.id, block])), new Map<string | null, string[]>()];
    for (const { id, parent } of all) (children.get(parent) ?? children.set(parent, []).get(parent))?.push(id);
    const made = new Map<string, Block>();
    const get = (id: string): Block | undefined => {
      const block = byId.get(id);
      if (block && !made.has(id)) made.set(id, read(id, block, refs));
      return made.get(id);
    };
    return {
      dialect: draft.dialect,
      size: all.length,
      get,
      children: (parent) => children.get(parent ?? spot.parent) ?? [],
      page: () => ({}),
    };
  };
  const after = new Map(blocks.map(({ id, spelling }) => [id, spelling]));
  const isUnchanged = (id: string): boolean => isSame(before.get(id)?.spelling, after.get(id));
  const changes = compare(readerOf(old, references), readerOf(blocks, references), isUnchanged);
  for (const change of isSpelt(draft.base) ? [] : changes.blocks)
    if (change.after) change.after.block = withTypedSpaces(change.after.block, draft.get(change.id));
  replayChanges(draft, changes, ({ parent }, prev) => prev ?? (parent === spot.parent ? spot.after : null));
  return ids;
}

function isSame(a: Spelling | undefined, b: Spelling | undefined): boolean {
  return (
    !!a &&
    !!b &&
    a.kind === b.kind &&
    a.after === b.after &&
    a.within === b.within &&
    !a.opens === !b.opens &&
    fileText(a) === fileText(b)
  );
}

function idsFor(draft: Draft, old: Written[], { blocks }: Scan, tagged: Map<number, string>): string[] {
  const free = new Set(old.map(({ id }) => id));
  const ids = blocks.map((_, at) => (free.delete(tagged.get(at) ?? "") ? tagged.get(at) : undefined));
  const [left, right] = [
    old.filter(({ id }) => free.has(id)),
    blocks.flatMap(({ spelling }, at) => (ids[at] ? [] : [{ spelling, at }])),
  ];
  const origins = pairSpellings(
    left.map(({ spelling }) => spelling),
    right.map(({ spelling }) => spelling),
  );
  const made = new Set<string>();
  const fresh = (): string => {
    const id = newBlockId(draft);
    return made.has(id) ? fresh() : made.add(id) && id;
  };
  for (const [index, { at }] of right.entries()) ids[at] = left[origins[index] ?? -1]?.id ?? fresh();
  return ids as string[];
}

/** The block of `now` that each tag stood in. */
export function taggedIn({ blocks }: Scan, tags: Untagged["tags"]): Map<number, string> {
  const tagged = new Map<number, string>();
  let [next, end] = [0, 0];
  for (const [at, { spelling }] of blocks.entries()) {
    end += fileText(spelling).length;
    for (; next < tags.length && (tags[next]?.offset ?? 0) <= end; next++)
      if (!tagged.has(at)) tagged.set(at, tags[next]?.id ?? "");
  }
  return tagged;
}
