import type { BlockState, Changes } from "../../document/changes.js";
import { type Reader, walk } from "../../document/model.js";
import type { Context, Touched } from "./compose.js";
import { type Habits, habitsOf } from "./habits.js";
import { scan } from "./scan.js";
import { type References, type Spelling, spellingOf } from "./spelling.js";

/** A block as the file has it, or would have it if it were saved now. */
export interface Written {
  id: string;
  parent: string | null;
  spelling: Spelling;
}

/** A document that has its spellings at hand, as a file has. A room's must be read from its blocks, and may be old. */
export interface Spelt extends Reader {
  readonly mdx: boolean;
  readonly eol: string;
  readonly references: References;
  /** In reading order. */
  readonly blocks: Written[];
  readonly bytes: Buffer;
  spelling(id: string): Spelling | undefined;
  checkWritable(): void;
}

export function isSpelt(doc: Reader): doc is Spelt {
  return "spelling" in doc;
}

/** The ids below `parent`, in reading order. No block is read. */
export function* idsIn(doc: Reader, parent: string | null = null): Generator<string> {
  for (const id of doc.children(parent)) {
    yield id;
    if (doc.children(id).length > 0) yield* idsIn(doc, id);
  }
}

function* spellingsIn(doc: Reader): Generator<Spelling> {
  for (const id of idsIn(doc)) {
    const spelling = isSpelt(doc) ? doc.spelling(id) : spellingOf(doc.get(id));
    if (spelling) yield spelling;
  }
}

function definitionsIn(state: Pick<BlockState, "block"> | null): string | undefined {
  const text = state?.block.type === "raw" ? String(state.block.data.text) : "";
  return /^\[(?!\^)/.test(text) ? text : undefined;
}

export function referencesOf(doc: Reader): References {
  if (isSpelt(doc)) return doc.references;
  return scan(
    Array.from(walk(doc), ([block]) => definitionsIn({ block }) ?? "")
      .filter(Boolean)
      .join("\n\n"),
    false,
  ).references;
}

/**
 * What is known of the file around an edit. If the edit changes link definitions, `redefines` is set, and the blocks
 * that may refer to them are added to `touched`.
 */
export function contextOf(
  base: Reader,
  next: Reader,
  changes: Changes,
  touched: Touched,
): Context & { redefines: boolean } {
  const redefines = changes.blocks.some(({ before, after }) => definitionsIn(before) ?? definitionsIn(after));
  if (redefines) for (const [{ id, spelling }] of walk(next)) if (spelling?.includes("]")) touched.ids.add(id);
  const [first] = isSpelt(base) ? [base] : spellingsIn(base);
  let [habits, references, mixes]: [Habits?, References?, boolean?] = [];
  return {
    redefines,
    mdx: !!first?.mdx,
    eol: first?.eol ?? "\n",
    mixesLineEnds: (): boolean =>
      (mixes ??= isSpelt(base) && new Set(base.bytes.toString().match(/\r\n?|\n/g)).size > 1),
    habits: (): Habits => (habits ??= habitsOf(spellingsIn(base))),
    references: (): References => (references ??= referencesOf(redefines ? next : base)),
  };
}
