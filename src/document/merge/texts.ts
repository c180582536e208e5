import type { Catalog } from "../catalog.js";
import type { BlockState } from "../changes.js";
import type { BlockChars, CharRun } from "../chars.js";
import { editPath, type Field, storedAt } from "../field.js";
import { type Block, parentOf, type Reader, walk } from "../model.js";
import type { Edit } from "../ops.js";
import { applyDelta, plainText, type Rich } from "../rich/text.js";
import { asRich } from "./edits.js";
import { type Look, pairUp } from "./pair.js";
import type { Note, Part } from "./report.js";
import { CurrentText } from "./text/current-text.js";
import { Follower, missingStretches } from "./text/follow.js";
import { LostWords } from "./text/lost-words.js";
import { type MergeMode, TextMerge } from "./text/text.js";
import { Whereabouts } from "./text/whereabouts.js";
import { contentWords, Words } from "./text/words.js";

/** One state of a text, with the Yjs ids of its characters if it comes from a room. */
export interface TextState {
  rich: Rich;
  chars?: CharRun[];
}

/** What is known about the edits made between a change and now. It helps a merge to find moved words and blocks. */
export interface Evidence {
  /** The current Yjs ids of a block's characters. Provided only if they are comparable with those in the change. */
  chars?(id: string): BlockChars | undefined;
  /**
   * The blocks that may have been edited since the change, each in its state back then, or null if it is new. An entry,
   * or the whole map, is undefined when unknown. It is called only when something is missing or does not fit.
   */
  earlier(): ReadonlyMap<string, Block | null | undefined> | undefined;
}

/** A removed block's text is recognised in another by this many tokens at its start. */
const OPENING = 3;

/** All the texts that one change edits. They are merged together, since words move from one to another. */
export class Texts {
  readonly catalog: Catalog;
  readonly parts: Part[] = [];
  readonly #doc: Reader | undefined;
  readonly #earlier: Evidence["earlier"];
  readonly #added: ReadonlySet<string>;
  readonly #merges: { merge: TextMerge; fromCell: boolean; follows: boolean }[] = [];
  /** The current texts, by block id and then field name. */
  readonly #current = new Map<string, Map<string, { text: CurrentText; field: Field }>>();
  /** By block id, the names of the fields (as in `from`) that already have a `TextMerge`. */
  readonly #merged = new Map<string, Set<string>>();
  #follower: Follower | undefined;

  /** Without `doc`, moved words are not searched for in other blocks. `added` has the blocks that the change adds. */
  constructor(
    catalog: Catalog,
    doc?: Reader,
    earlier: Evidence["earlier"] = () => new Map(),
    added = new Set<string>(),
  ) {
    [this.catalog, this.#doc, this.#earlier, this.#added] = [catalog, doc, earlier, added];
  }

  get size(): number {
    return this.#merges.length;
  }

  add(
    from: TextState,
    to: TextState,
    origin: { block: Block; field?: Field },
    home: { state: BlockState; field: Field } | undefined,
    note: Note,
  ): void {
    const text = home && this.#text(home.state, home.field);
    const merge = new TextMerge(new Words(from.rich, from.chars), new Words(to.rich, to.chars), text, note);
    const { block, field } = origin;
    // Do not follow words out of an `html` field: it is raw markup, whose tags would match those of unrelated blocks.
    this.#merges.push({ merge, fromCell: this.#isInCell(block), follows: field?.kind !== "html" });
    if (field) this.#merged.set(block.id, (this.#merged.get(block.id) ?? new Set<string>()).add(field.name));
  }

  /** Runs every text merge, and returns `[block id, edit]` pairs. The edits' paths refer to the current blocks. */
  run(mode: MergeMode, isKept?: (word: string) => boolean): [string, Edit][] {
    const follower = (): Follower => (this.#follower ??= this.#arrivals());
    for (const { merge, fromCell, follows } of this.#merges) if (follows) merge.follow(follower, fromCell);
    for (const { merge } of this.#merges) merge.run(mode, isKept);
    return [...this.#current].flatMap(([id, fields]) =>
      [...fields.values()].flatMap(({ text, field }): [string, Edit][] => {
        const delta = text.delta();
        return delta.length > 0 ? [[id, { op: "text", path: editPath(field), delta }]] : [];
      }),
    );
  }

  #isInCell(block: Block): boolean {
    return block.type === "table" || (!!this.#doc && parentOf(this.#doc, block)?.type === "table");
  }

  #text({ block, chars }: BlockState, field: Field): CurrentText {
    const words = new Words(richAt(block, field), chars?.[field.name]);
    const text = new CurrentText(words, { plain: field.kind !== "rich", inCell: this.#isInCell(block) });
    this.#current.set(block.id, (this.#current.get(block.id) ?? new Map()).set(field.name, { text, field }));
    return text;
  }

  /** Builds the `Follower`, after flagging the words that others have added in every block that they changed. */
  #arrivals(): Follower {
    const [doc, earlier] = [this.#doc, this.#earlier()];
    const ids = earlier?.keys() ?? (doc ? Array.from(walk(doc), ([{ id }]) => id) : []);
    const edges: string[] = [];
    const unknown = new Set<CurrentText>();
    const removed: Rich[] = [];
    const lost: string[][] = [];
    // A block whose id has changed is listed under both, and has not been removed.
    const renamed = new Set([...(earlier ?? [])].flatMap(([id, then]) => (then && then.id !== id ? then.id : [])));
    for (const id of ids) {
      const [then, block] = [earlier?.get(id), doc?.get(id)];
      if (then && !block) removed.push(...this.catalog.fields(then).map((field) => richAt(then, field)));
      if ((block ?? then)?.type === "database-comment") continue;
      const fields = (of: Block, has: (name: string) => unknown): Field[] =>
        this.catalog.fields(of).filter(({ kind, name }) => kind !== "html" && !has(name));
      const old = then
        ? fields(then, (name) => this.#merged.get(id)?.has(name)).map((field) => richAt(then, field))
        : [];
      const canLose = !this.#added.has(id) && !renamed.has(id);
      if (!block) {
        if (canLose) for (const rich of old) lost.push(new Words(rich).keys);
        continue;
      }
      for (const words of old.map(contentWords)) edges.push(...words.slice(0, 1), ...words.slice(-1));
      const now = fields(block, (name) => this.#current.get(id)?.has(name));
      const look = (rich: Rich): Look => ({ keys: [plainText(rich)], words: contentWords(rich) });
      const { map } = pairUp(
        now.map((field) => look(richAt(block, field))),
        old.map(look),
        () => false,
      );
      for (const [index, field] of now.entries()) {
        const text = this.#text({ block }, field);
        const where = new Whereabouts(new Words(old[map[index] ?? -1] ?? []), text);
        if (then === undefined) unknown.add(text);
        const { keys } = where.base;
        if (canLose) for (const stretch of missingStretches(where, 0, keys.length)) lost.push(keys.slice(...stretch));
      }
      const paired = new Set(map);
      for (const [index, rich] of old.entries()) if (canLose && !paired.has(index)) lost.push(new Words(rich).keys);
    }
    const all = [...this.#current.values()].flatMap((fields) => [...fields.values()]);
    const texts = all.filter(({ field }) => field.kind !== "html").map(({ text }) => text);
    if (removed.length > 0) markJoins(texts, removed);
    return new Follower(texts, unknown, edges, new LostWords(lost));
  }
}

/** Fills the `joins` of each text, given the texts of the blocks that others have removed. */
function markJoins(texts: CurrentText[], removed: Rich[]): void {
  const phraseAt = ({ keys }: Words, start: number): string => keys.slice(start, start + OPENING).join(" ");
  const long = removed.map((rich) => new Words(rich)).filter(({ length }) => length >= OPENING);
  const openings = new Set(long.map((words) => phraseAt(words, 0)));
  for (const { words, arrived, joins } of texts)
    for (const index of words.keys.keys()) if (arrived[index] && openings.has(phraseAt(words, index))) joins.add(index);
}

function richAt(block: Block, field: Field): Rich {
  return asRich(storedAt(block, field));
}

/** Merges the change `from` → `to` into `now`, for a single text with no document. `note` gets each part's outcome. */
export function mergeText(from: Rich, to: Rich, now: Rich, mode: MergeMode, note: Note): Rich {
  const text = new CurrentText(new Words(now));
  const merge = new TextMerge(new Words(from), new Words(to), text, note);
  merge.follow(() => new Follower([text]), false);
  merge.run(mode);
  return applyDelta(now, text.delta());
}
