import { type Field, textOf } from "../document/catalog.js";
import { type Changes, isEmpty } from "../document/changes.js";
import { beyondMarkdown, CoscribeError } from "../document/errors.js";
import { equal, getAt, keysOf } from "../document/json.js";
import { type Block, type Reader, sameContent } from "../document/model.js";
import { isRich, plainText, type Rich, tidy } from "../document/rich/text.js";
import { contentOf } from "../markdown/source/block-read.js";
import { writeBlock } from "../markdown/source/block-write.js";
import { compose, touchedBy } from "../markdown/source/compose.js";
import { contextOf, isSpelt } from "../markdown/source/context.js";
import { isFrontMatter } from "../markdown/source/properties.js";
import { SEPARATOR } from "../markdown/source/scan.js";
import { encoded, spellingOf } from "../markdown/source/spelling.js";
import { sourceOf } from "../markdown/source/view.js";
import { liftChildren } from "./arrange.js";
import type { Draft } from "./draft.js";

/** The marks that Markdown has syntax for. */
export const MARKS = new Set(["bold", "italic", "strikethrough", "code", "link", "markup"]);

/**
 * Works out how a Markdown document's changes are written, and makes the draft what the file will read back as. So a
 * dry run, a proposal and a batch in a room are refused or reported just as a save would be. `replays` is set for an
 * undo, a restore or an accepted proposal, which may bring back what people typed and Markdown does not keep.
 * False if nothing has changed.
 */
export function spellChanges(draft: Draft, replays = false): boolean {
  keepFrontMatterFirst(draft);
  if (!replays) keepAttributesAttached(draft);
  const { base } = draft;
  if (!isSpelt(base)) dropIdleSpellings(draft);
  const { changes } = draft.finish();
  if (isEmpty(changes)) return false;
  if (isSpelt(base)) base.checkWritable();
  const touched = { ...touchedBy(changes, draft), replays };
  const edited = new Set(changes.blocks.map(({ id }) => id));
  const own = new Set([...edited, ...(changes.spellings ?? []).map(({ id }) => id)]);
  // A person in a room may be between two words, and the space that they have just typed must stay.
  const isBeingTyped = (id: string): boolean =>
    !isSpelt(base) && (replays || textsOf(draft, base.get(id)).some((text) => /^ | $/.test(plainText(text))));
  for (const id of own) if (!replays && !isBeingTyped(id)) touched.exact.add(id);
  if (!replays) checkHeld(draft, changes);

  const context = contextOf(base, draft, changes, touched);
  const { blocks, faithful } = compose(base, draft, touched, context);
  if (!faithful && isSpelt(base))
    throw new CoscribeError(
      "CONFLICT",
      "Nothing was changed, because the result would not read back as the same Markdown.",
    );
  const lifted = new Map<string, string>();
  for (const [id, composed] of blocks) {
    const block = draft.block(id);
    const settles = isSpelt(base) || touched.exact.has(id);
    if (!composed) {
      // An emptied block would not outlast its room, and then nothing could put its words back.
      const isEmptied =
        replays && edited.has(id) && textsOf(draft, base.get(id)).some((text) => plainText(text).trim());
      if (settles || isEmptied) removeEmpty(draft, block, replays);
      continue;
    }
    const { spelling, parent } = composed;
    if (settles && parent !== block.parent && block.parent !== null) {
      draft.move(id, parent, lifted.get(block.parent) ?? block.parent);
      lifted.set(block.parent, id);
    }
    const read = { ...block, ...contentOf(spelling) };
    const given = spellingOf(block);
    const isRelinked = given?.text === spelling.text && !equal(given.links, spelling.links);
    const redefined = isRelinked || (context.redefines && !own.has(id) && !isBeingTyped(id));
    if ((settles || redefined) && !sameContent(block, read)) {
      // A block whose source was given reads as it does, even if that is because a link's definition has gone.
      if (touched.exact.has(id) && !isRelinked) checkReadsBack(draft, block, read);
      draft.update(id, { type: read.type, data: read.data });
    } else if (block.data.style === "ordered" && block.data.start !== read.data.start) {
      draft.update(id, { data: { ...block.data, start: read.data.start } });
    }
    if (spelling.gap.includes(SEPARATOR) && !given?.gap.includes(SEPARATOR))
      draft.warn(
        "CORRECTED",
        `The line ${SEPARATOR} was written before this block, to keep it apart from the one above.`,
        { blockId: id },
      );
    // What people have typed in a neighbour is not this batch's change, so only its place is brought up to date.
    const isRewritten = edited.has(id) || given?.text !== spellingOf(base.get(id))?.text;
    const hint = isSpelt(base) || isRewritten || redefined ? undefined : given;
    const words =
      hint?.kind === spelling.kind && hint.text !== spelling.text && hint.text !== ""
        ? { text: hint.text, breaks: undefined, links: hint.links }
        : {};
    draft.spell(id, encoded({ ...spelling, ...words }));
  }
  if (isSpelt(base) || edited.size > 0) return true;
  // Fitting the spellings to their neighbours may have undone all that set them apart.
  dropIdleSpellings(draft);
  return !isEmpty(draft.finish().changes);
}

/** A room's spelling may be older than its block, so another spelling is no change if both would be written alike. */
function dropIdleSpellings(draft: Draft): void {
  const { changes } = draft.finish();
  if (!changes.spellings?.length) return;
  const file = { ...contextOf(draft.base, draft, changes, touchedBy(changes, draft)), exact: false };
  const source = (doc: Reader): string => sourceOf(doc, doc.children(null));
  // A gap or a number depends on the blocks around it, so only the whole text shows that it stays as it is.
  const allIdle = changes.blocks.length === 0 && source(draft) === source(draft.base);
  for (const { id, before, after } of changes.spellings) {
    const [old, next] = [before, after].map((spelling) => writeBlock(spellingOf({ spelling }), draft.block(id), file));
    if (before && (allIdle || (old && next && encoded(old) === encoded(next)))) draft.spell(id, before);
  }
}

/** Keeps a space that a person in a room has just typed at the end of the block, which its source does not show. */
export function withTypedSpaces(block: Block, typed: Block | undefined): Block {
  const [text, had] = [block.data.text, getAt(typed?.data, ["text"])];
  const spaces =
    isRich(had) && !had.at(-1)?.marks?.code && !/&#\w+;"/.test(typed?.spelling ?? "")
      ? / +$/.exec(plainText(had).slice(-100))?.[0]
      : undefined;
  return spaces && isRich(text)
    ? { ...block, data: { ...block.data, text: tidy([...text, { text: spaces }]) } }
    : block;
}

/** Front matter is that only on the first line, so blocks that were put at the start go below it. */
function keepFrontMatterFirst(draft: Draft): void {
  const [id = ""] = draft.base.children(null);
  const top = draft.children(null);
  if (top[0] === id || !isFrontMatter(spellingOf(draft.get(id))) || draft.get(id)?.parent !== null) return;
  const above = top.slice(0, top.indexOf(id));
  if (above.some((other) => isFrontMatter(spellingOf(draft.get(other))))) return;
  for (const other of above.toReversed()) draft.move(other, null, id);
  draft.warn("CORRECTED", "Front matter must come first, so what was put above it is below it.", { blockId: id });
}

/** A line such as `{: .note }` or a table's `: Caption` belongs to the block directly above it, and goes where that goes. */
function keepAttributesAttached(draft: Draft): void {
  const { base } = draft;
  for (const { before, after } of draft.finish().changes.blocks) {
    for (const id of [before?.place?.next, after?.place?.next]) {
      const [block, line] = [draft.get(id ?? ""), spellingOf(base.get(id ?? ""))];
      const isAttribute = line?.kind === "raw" && /^(\{:|: )/.test(line.text) && /^(\r\n?|\n)[ \t>]*$/.test(line.gap);
      const had = isAttribute && !draft.touches(id ?? "") ? base.get(line.after ?? "") : undefined;
      // Under a list it belongs to all of the list, and not to the last item.
      if (!block || !had || had.type === "list" || had.parent !== block.parent) continue;
      const owner = draft.get(had.id);
      if (owner) draft.move(block.id, owner.parent, owner.id);
      else draft.remove(block.id);
    }
  }
}

function textsOf({ catalog }: Draft, block: Block | undefined): Rich[] {
  return block ? catalog.fields(block).map((field) => textOf(block, field)) : [];
}

function checkHeld(draft: Draft, { blocks }: Changes): void {
  const marksOf = (block: Block | undefined): string[] =>
    textsOf(draft, block)
      .flat()
      .flatMap(({ marks, embed }) => [...Object.keys(marks ?? {}), ...(embed?.page ? ["mention"] : [])]);
  for (const { id, before, after } of blocks) {
    if (!after) continue;
    const mark = marksOf(after.block).find((name) => !MARKS.has(name) && !marksOf(before?.block).includes(name));
    if (mark) throw beyondMarkdown(`the mark ${mark}`, id);
    if (keysOf(after.block.tunes).length > 0) throw beyondMarkdown("tunes", id);
  }
}

function removeEmpty(draft: Draft, block: Block, replays: boolean): void {
  if (!replays && !draft.base.get(block.id)) throw beyondMarkdown(`an empty ${block.type} block`, block.id);
  liftChildren(draft, block);
  draft.remove(block.id);
  draft.warn("CORRECTED", `Markdown cannot hold an empty ${block.type} block, so it was deleted.`, {
    blockId: block.id,
  });
}

/** Refuses a block whose words would read back as others, and warns of lost white space. */
function checkReadsBack(draft: Draft, planned: Block, read: Block): void {
  // A paragraph that holds only a picture becomes an image.
  if (planned.type !== read.type) return;
  // Without a line below it, an alert's title would be read as its text.
  if (planned.data.alert && String(planned.data.title ?? "").trim() && !read.data.title) {
    const error = beyondMarkdown("an alert that has a title and no text", planned.id);
    throw Object.assign(error, { hint: "Give it a text, or remove its title too." });
  }
  // An embed may become its source, which reads as text.
  const embeds = (block: Block, field: Field): number => textOf(block, field).filter(({ embed }) => embed).length;
  const fields = draft.catalog.fields(planned).filter((field) => embeds(planned, field) <= embeds(read, field));
  const [wanted = "", found = ""] = [planned, read].map((block) =>
    fields.map((field) => plainText(textOf(block, field))).join(""),
  );
  if (wanted === found) return;
  if (wanted.replace(/\s/g, "") !== found.replace(/\s/g, ""))
    throw beyondMarkdown(`block "${planned.id}" (${planned.type}) as it would be`, planned.id);
  draft.warn("CORRECTED", "White space that Markdown does not show, as at the end of a line, was left out.", {
    blockId: planned.id,
  });
}
