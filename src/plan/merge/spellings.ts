import type { Changes, SpellingChange } from "../../document/changes.js";
import { equal } from "../../document/json.js";
import { noteInto, type Part } from "../../document/merge/report.js";
import type { MergeMode } from "../../document/merge/text/text.js";
import { type Evidence, mergeText } from "../../document/merge/texts.js";
import { type Block, sameContent } from "../../document/model.js";
import { plainText, toRich } from "../../document/rich/text.js";
import { numberOf } from "../../markdown/source/block-read.js";
import { scan } from "../../markdown/source/scan.js";
import { encoded, ownText, type Spelling, spellingOf } from "../../markdown/source/spelling.js";
import { rowShapes } from "../../markdown/source/table.js";
import type { Draft } from "../draft.js";

/**
 * The three-way merge of how Markdown blocks are written, which is what makes an undo restore the bytes. Call it before
 * the content is merged, and its result afterwards. Where a merged spelling and its block's content differ, the content
 * is what gets written.
 */
export function spellingMerge(
  draft: Draft,
  { blocks, spellings = [] }: Changes,
  earlier: Evidence["earlier"],
): (mode: MergeMode, parts: Part[]) => void {
  const edited = blocks.flatMap(({ id, before, after }): SpellingChange[] =>
    before && after?.block.spelling ? [{ id, before: before.block.spelling, after: after.block.spelling }] : [],
  );
  const all = [...edited, ...spellings].map((change) => ({ ...change, was: draft.get(change.id) }));
  const sides = new Map(blocks.map(({ id, before, after }) => [id, [before?.block, after?.block]]));
  /** Whether the merge made none of its change to what a block says. Then it must not change how that is written. */
  const isSkipped = (was: Block | undefined, mode: MergeMode): boolean => {
    const [from, to] = sides.get(was?.id ?? "") ?? [];
    const now = was && draft.get(was.id);
    if (!from || !to || !now || !sameContent(was, now) || sameContent(from, to)) return false;
    // A file that has come to say what its room says keeps its own way of writing that.
    return mode === "undo" || !sameContent(to, now);
  };
  const changed = new Set([...blocks, ...spellings].map(({ id }) => id));
  /** Whether the item after this one was there already, and the change left its number alone, as `markdown.edit` does. */
  const sparesNext = (id: string): boolean => {
    const next = draft.next(draft.block(id));
    return next?.data.style === "ordered" && !changed.has(next.id) && earlier()?.has(next.id) === false;
  };
  return (mode, parts): void => {
    for (const [index, { id, before, after, was }] of all.entries()) {
      const now = was?.spelling;
      const [from, to, current] = [before, after, now].map((spelling) => spellingOf({ spelling }));
      // A new way of writing the same words is an edit of its own, so the caller is told what became of it.
      const isOwnEdit = index >= edited.length && from && to && from.text !== to.text;
      const note = isOwnEdit ? noteInto(parts, id, "source") : undefined;
      if (!draft.get(id)) note?.("overtaken", to?.text ?? "", "was deleted");
      else if (!from || !to || !current) draft.spell(id, now === before ? after : now);
      else {
        const words = isSkipped(was, mode) ? undefined : mergedWords(from, to, current, mode);
        note?.(words ? "applied" : "overtaken", to.text, "was rewritten in the same place");
        const merged = { ...mergedPlace(from, to, current), ...(words ?? wordsOf(current)) };
        if (numberOf(merged) !== numberOf(current) && sparesNext(id)) merged.sent = true;
        draft.spell(id, encoded(merged));
      }
    }
  };
}

type Words = Pick<Spelling, "kind" | "text" | "breaks" | "links">;

function wordsOf({ kind, text, breaks, links }: Spelling): Words {
  return { kind, text, breaks, links };
}

function mergedWords(from: Spelling, to: Spelling, now: Spelling, mode: MergeMode): Words | undefined {
  if (equal(wordsOf(from), wordsOf(now))) return wordsOf(to);
  if (equal(wordsOf(from), wordsOf(to)) || to.text === now.text) return wordsOf(now);
  if (from.kind !== to.kind || from.kind !== now.kind) return undefined;
  let whole = true;
  const text = mergeText(toRich(from.text), toRich(to.text), toRich(now.text), mode, (outcome) => {
    whole &&= outcome === "applied" || outcome === "done";
  });
  const words = { kind: now.kind, text: plainText(text), breaks: undefined, links: { ...to.links, ...now.links } };
  // A row that one side added lacks the column that the other added.
  const isRagged = now.kind === "table" && rowShapes(words) > Math.max(rowShapes(to), rowShapes(now));
  return whole && !isRagged && isOneBlock({ ...now, ...words }) ? words : undefined;
}

/** Two changes that each keep a block whole may break it together, as when they move a table's line of dashes. */
function isOneBlock(spelling: Spelling): boolean {
  const { blocks } = scan(ownText({ ...spelling, indent: "" }), !!spelling.mdx);
  return blocks.length === 1 && blocks[0]?.spelling.kind === spelling.kind;
}

function mergedPlace(from: Spelling, to: Spelling, now: Spelling): Spelling {
  const pick = <Key extends keyof Spelling>(...keys: Key[]): Pick<Spelling, Key> => {
    const winner = keys.every((key) => from[key] === now[key]) ? to : now;
    return Object.fromEntries(keys.map((key) => [key, winner[key]])) as Pick<Spelling, Key>;
  };
  const sameKind = from.kind === now.kind && (from.kind === to.kind || from.text === now.text);
  return {
    ...now,
    ...pick("gap", "indent", "after", "within", "opens"),
    ...pick("trail"),
    ...(sameKind && pick("marker")),
  };
}
