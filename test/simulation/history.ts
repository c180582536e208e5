import type { Dialect, Namer } from "./dialects/dialect.js";
import { variantsFor } from "./dialects/index.js";
import { Dice } from "./dice.js";
import { type Answer, Driver } from "./driver.js";
import { DeadEnd, Failure } from "./failure.js";
import type { Stage } from "./gestures.js";
import { type Batch, Ledger, type Way } from "./ledger.js";
import {
  type Doc,
  emptyDoc,
  type Letter,
  show,
  showExactly,
  showUnnamed,
  withBlockIdsOf,
  withIdsOf,
  withoutEmptyParagraphs,
  wordsIn,
} from "./model.js";
import { checkIdsKept, hasTableBack } from "./oracle/identity.js";
import type { Question } from "./oracle/inquiry.js";
import { describe, judgeConflict, judgeResult, matching } from "./oracle/judge.js";
import { type Verdict, verdictOn } from "./oracle/verdict.js";
import { countMerge, emptyTally } from "./tally.js";
import { Supply } from "./vocabulary.js";
import type { World } from "./world.js";

export const AGENTS = ["one", "two"];
/** The client through which people accept, reject and restore. */
export const REVIEWER = "cli";

export interface Proposal {
  proposalId: string;
  /** The document that it was made on, and each one that it may have shown. */
  before: Doc;
  afters: Doc[];
  takesBack?: { way: Way; target: Batch };
}

/** One document's life: what the model knows of it, and the means to check that the engine agrees. */
export class History implements Stage {
  readonly dice: Dice;
  readonly dialect: Dialect;
  readonly supply: Supply;
  readonly driver: Driver;
  ledger = new Ledger();
  readonly tally = emptyTally();
  readonly past: Doc[] = [];
  readonly spots: Stage["spots"] = [];
  readonly proposals: Proposal[] = [];
  /** What each person's page could undo and redo. */
  readonly pages = new Map<string, Record<Way, { before: Doc; after: Doc }[]>>();
  /** Each state that the file has had. In a room, the last may lag behind `doc`. */
  readonly saved: { doc: Doc; file: string }[] = [];
  readonly trace: string[] = [];
  /** What the step in hand expects and what it saw, for the message of a failure. */
  evidence: string[] = [];
  doc = emptyDoc();
  #ids = 0;
  #pairing = false;
  #client = AGENTS[0];
  readonly #names = new Map<string, string>();
  /** The blocks at the last two looks, with what the model leaves out. */
  #looks: unknown[] = [];

  constructor(world: World, seed: number) {
    this.dice = new Dice(seed);
    this.dialect = this.dice.pick(variantsFor(seed));
    this.supply = new Supply(this.dice, { repeats: this.dice.chance(0.15), unspaced: this.dice.chance(0.1) });
    this.driver = new Driver(world, `doc${seed}`, this.dialect.extension);
  }

  readonly newId = (letter: Letter): string => `${letter}${++this.#ids}`;

  readonly name: Namer = (letter, fileId = "") => {
    const id = this.#names.get(fileId) ?? (new RegExp(`^${letter}\\d+$`).test(fileId) ? fileId : this.newId(letter));
    if (!fileId || this.dialect.blocksHaveIds) return id;
    if (id[0] !== letter)
      throw this.#pairing ? new DeadEnd() : new Failure("malformed document", `${id} has another type now`);
    this.#names.set(fileId, id);
    return id;
  };

  /** The id has come to name a new document, to which nothing that happened so far applies. */
  forget(): void {
    for (const list of [this.past, this.spots, this.proposals, this.saved]) list.length = 0;
    this.pages.clear();
    [this.ledger, this.doc] = [new Ledger(), emptyDoc()];
  }

  /** Starts a line of the trace. `client` is the one whose read is checked next. */
  say(line: string, client = this.#client): void {
    this.#client = client;
    this.trace.push(line);
    this.evidence = [];
  }

  /** Adds an answer to the line. */
  note(answer: Answer): Answer {
    const skipped = answer.results?.[0]?.skipped;
    const ok = `${answer.unchanged ? "unchanged" : "ok"}${skipped ? `, skipped ${JSON.stringify(skipped)}` : ""}`;
    this.trace[this.trace.length - 1] += ` → ${answer.error?.code ?? ok}`;
    if (answer.error) this.evidence.push(`error     ${answer.error.message}`);
    return answer;
  }

  /** The document as the file or the people's replica has it. An agent must read the same. */
  async look(): Promise<Doc> {
    const { driver, dialect, name } = this;
    const [blocks, read] = [driver.readRoom(), await driver.read(this.#client)];
    const told = dialect.readBlocks(read, name);
    const seen = blocks ? dialect.readBlocks(blocks, name) : this.#parse(driver.readFile(), told);
    this.evidence.push(`actual    ${show(seen)}`);
    const invented = wordsIn(seen).find((word) => !this.supply.wasWritten(word));
    if (invented) throw new Failure("invented word", `nobody wrote "${invented}"`);
    this.#agree("An agent reads", told, seen);
    // Markdown can be written in another way and still say the same, which is a change too.
    const source = dialect.extension === "json" ? "" : await driver.readMarkdown(this.#client);
    if (source) this.#agree("An agent's Markdown has", this.#parse(source, seen), seen);
    this.#looks = [this.#looks[1], [read, source]];
    return seen;
  }

  /** Whether the last look found anything other than the one before it. */
  get changed(): boolean {
    const differ = (replacer?: typeof sortedKeys) =>
      JSON.stringify(this.#looks[0], replacer) !== JSON.stringify(this.#looks[1], replacer);
    return differ() && differ(sortedKeys);
  }

  /** Goes on from a document that was judged right. */
  adopt(doc: Doc): void {
    if (show(doc) !== show(this.doc)) this.trace.push(`    ${show(doc)}`);
    this.doc = doc;
    this.past.push(doc);
    for (const [id, fileId] of Object.entries(doc.fileIds)) if (!id.includes(":")) this.#names.set(fileId, id);
    const words = wordsIn(doc);
    if (new Set(words).size < words.length) this.supply.repeats = true;
    if (!this.driver.live) this.#noteSaved();
  }

  /** Checks that the document is now `expected`. */
  async expect(expected: Doc): Promise<void> {
    this.evidence.push(`right     ${show(expected)}`);
    this.adopt(matching([expected], await this.look(), this.doc));
  }

  /** The same for a document that was written into the file. */
  async expectWritten(written: Doc): Promise<void> {
    if (this.dialect.blocksHaveIds) return this.expect(written);
    this.evidence.push(`right     ${show(written)}`);
    const seen = await this.paired(() => this.look());
    const named = matching([withBlockIdsOf(seen, written)], seen, this.doc);
    checkIdsKept(this.doc, named);
    this.adopt(named);
  }

  /** Reads what the engine made of an outside change, which may pair a block with one of another type. */
  async paired(read: () => Promise<Doc>): Promise<Doc> {
    this.#pairing = true;
    const doc = await read();
    this.#pairing = false;
    return doc;
  }

  async expectNoChange(why: string): Promise<void> {
    await this.look();
    if (this.changed) throw new Failure("answer belies effect", `the document changed, though ${why}`);
  }

  /** Writes the room back, and checks that the file then has what the room has. */
  async flush(): Promise<void> {
    await this.driver.flush();
    this.checkFile();
    // A write-back settles the blank lines around people's blocks, which is no effect of the next call.
    if (this.driver.live && !this.dialect.blocksHaveIds) matching([this.doc], await this.look(), this.doc);
  }

  checkFile(): void {
    this.#agree("The file has", this.#parse(this.driver.readFile(), this.doc), this.doc);
    this.#noteSaved();
  }

  /** What may come of making a change in the present document. */
  verdict(way: Question["way"], from: Doc, to: Doc, now = this.doc): Verdict {
    if (!this.dialect.blocksHaveIds && hasTableBack(from, now)) throw new DeadEnd();
    const { hasIds, cellsAreBlocks } = this.dialect;
    const verdict = verdictOn({ way, from, to, now, hasIds, cellsAreBlocks, repeats: this.supply.repeats });
    if (!this.dialect.keepsEmptyParagraphs) verdict.results = verdict.results.map(withoutEmptyParagraphs);
    this.evidence.push(...describe([verdict]));
    return verdict;
  }

  count(kind: string, verdicts: Verdict[], conflict: boolean): void {
    const { from, now } = verdicts[0].question;
    countMerge(this.tally, kind, verdicts, conflict, show(from) !== show(now));
  }

  /** Judges a merge by its answer and by the document that it left. Returns whether it went through. */
  async judge(kind: string, verdicts: Verdict[], answer: Answer): Promise<boolean> {
    if (answer.error) {
      expectError(answer, "CONFLICT");
      await this.expectNoChange("the answer was CONFLICT");
      judgeConflict(verdicts);
    } else this.adopt(judgeResult(verdicts, await this.look()));
    this.count(kind, verdicts, !!answer.error);
    return !answer.error;
  }

  /** Checks what a batch said of itself against the last look. */
  checkAnswer({ unchanged = false, batchId, warnings = [] }: Answer): void {
    const warned = warnings.some(({ code }: { code: string }) => code === "NO_CHANGE");
    if (unchanged !== this.changed && warned === unchanged && !batchId === unchanged) return;
    const effect = this.changed ? "the document changed" : "nothing changed";
    throw new Failure(
      "answer belies effect",
      `${effect}, and the answer has ${JSON.stringify({ unchanged, batchId, warnings })}`,
    );
  }

  /** A file without ids takes those of a view that says the same. */
  #parse(file: string, named: Doc): Doc {
    if (this.dialect.blocksHaveIds) return this.dialect.read(file, this.name);
    this.evidence.push(`file      ${JSON.stringify(file)}`);
    const doc = this.dialect.read(file, this.name);
    return showUnnamed(doc) === showUnnamed(named) ? { ...withIdsOf(named, doc), fileIds: named.fileIds } : doc;
  }

  #agree(who: string, view: Doc, truth: Doc): void {
    if (showExactly(view) !== showExactly(truth))
      throw new Failure("views disagree", `${who} ${showExactly(view)}\n  and not ${showExactly(truth)}`);
  }

  #noteSaved(): void {
    const file = this.driver.readFile();
    if (file === this.saved.at(-1)?.file) this.saved.pop();
    this.saved.push({ doc: this.doc, file });
  }
}

/** Fails unless the answer has one of these codes, or with none given, no error. */
export function expectError({ error }: Answer, ...codes: string[]): void {
  if (error ? codes.includes(error.code) : codes.length === 0) return;
  const wanted = codes.length > 0 ? codes.join(" or ") : "ok";
  if (!error) throw new Failure("answer belies effect", `the answer is ok, and should be ${wanted}`);
  throw new Failure("unexpected error", `${error.code}: ${error.message}`);
}

function sortedKeys(_key: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
