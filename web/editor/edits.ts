import type { BlockChange, Changes } from "../../src/document/changes.js";
import type { BlockChars } from "../../src/document/chars.js";
import { CoscribeError } from "../../src/document/errors.js";
import { equal } from "../../src/document/json.js";
import { sameContent } from "../../src/document/model.js";
import { narrow } from "../../src/document/rich/diff.js";
import { plainText } from "../../src/document/rich/text.js";
import { Draft } from "../../src/plan/draft.js";
import { keepFirstNumbers } from "../../src/plan/fit-lists.js";
import { fitNodes } from "../../src/plan/fit-nodes.js";
import { checkLocks } from "../../src/plan/locks.js";
import { takeBack } from "../../src/plan/merge/undo.js";
import { recountToggles } from "../../src/plan/toggles.js";
import { applyPlan } from "../../src/room/apply.js";
import type { RoomDocument } from "../../src/room/layout.js";
import { EarlierBlocks, type Moment } from "./earlier-blocks.js";
import { type Point, pointIn, type Span, spanOf, textAt } from "./place.js";
import { Respellings, type Respelt } from "./respellings.js";

/** Changes a draft, and says where the selection goes if it moves. */
export type Gesture = (draft: Draft) => Point | Span | undefined;

/** One gesture's changes, and the moment just after them. */
interface Made {
  changes: Changes;
  moment: Moment;
}

/** What one press of undo takes back. */
interface Step {
  edits: Made[];
  span: Span | undefined;
  respelt: Respelt;
}

const TYPING_PAUSE_MS = 1000;
const MAX_STEPS = 200;

/** A person's edits. They are planned and taken back as an agent's are, so undo never costs anyone else's work. */
export class Edits {
  /** Stops following the room. */
  readonly close: () => void;
  readonly #room: RoomDocument;
  readonly #authorId: () => string;
  readonly #earlier: EarlierBlocks;
  readonly #respellings: Respellings;
  readonly #stacks = { undo: [] as Step[], redo: [] as Step[] };
  #typing: { key: string; at: number; typing: true | number } | undefined;

  constructor(room: RoomDocument, authorId: () => string) {
    this.#room = room;
    this.#authorId = authorId;
    this.#earlier = new EarlierBlocks(room);
    this.#respellings = new Respellings(room);
    this.close = room.onChange(({ ids, structure }) => this.#respellings.follow(this.#earlier.follow(ids), structure));
  }

  /**
   * Applies a gesture whole or not at all. `from` is the selection before it. A run of typing in one text is one step,
   * and so is a composition of an input method, whose number `typing` then is.
   */
  run(gesture: Gesture, from: Span | undefined, typing: boolean | number = false): Span | undefined {
    const draft = this.#draft();
    const result = gesture(draft);
    const span = result && spanOf(result);
    const made = this.#apply(draft, false);
    if (!made) return span;
    const { undo, redo } = this.#stacks;
    const keyOf = (where: Span | undefined): string => `${where?.head.id} ${where?.head.field}`;
    const [last, at] = [this.#typing, Date.now()];
    const composes = typing !== true && last?.typing === typing;
    const continues = typing && last?.key === keyOf(from) && (composes || at - last.at < TYPING_PAUSE_MS);
    const run = continues ? undo.at(-1)?.edits : undefined;
    if (run) append(run, made);
    else if (undo.push({ edits: [made], span: from, respelt: new Map() }) > MAX_STEPS) undo.shift();
    this.#typing = typing ? { key: keyOf(span ?? from), at, typing } : undefined;
    redo.length = 0;
    this.#respellings.noteIn(undo.at(-1)?.respelt);
    return span;
  }

  /** Takes back the last step, and returns the selection from before it. A step that others have built on is dropped. */
  takeBack(way: "undo" | "redo", from: Span | undefined): Span | undefined {
    const step = this.#stacks[way].pop();
    const text = (): string => (step?.span ? plainText(textAt(this.#room, step.span.head)) : "");
    const before = text();
    this.#typing = undefined;
    const [room, draft] = [this.#room, this.#draft()];
    try {
      for (const { changes, moment } of step?.edits.toReversed() ?? []) {
        // The room's characters are of no use for a block that the draft has edited already.
        const chars = (id: string): BlockChars | undefined =>
          draft.get(id) === room.get(id) ? room.chars(id) : undefined;
        takeBack(draft, { changes, evidence: { chars, earlier: () => this.#earlier.since(moment) } });
        for (const { id } of changes.blocks) draft.unlocked.add(id);
      }
    } catch (error) {
      if (!(error instanceof CoscribeError) || error.code !== "CONFLICT") throw error;
      throw new CoscribeError("CONFLICT", "That step stays, because someone else has built on it since.");
    }
    if (step) this.#respellings.takeBack(draft, step.respelt);
    const made = this.#apply(draft, true);
    if (made) {
      const { undo, redo } = this.#stacks;
      (way === "undo" ? redo : undo).push({ edits: [made], span: from, respelt: new Map() });
      this.#respellings.noteIn(undo.at(-1)?.respelt, way === "undo" ? redo.at(-1)?.respelt : undefined);
    }
    const after = text();
    if (!step?.span || before === after || !equal(step.span.anchor, step.span.head)) return step?.span;
    // Others may have typed before the old caret since, so the change itself says where it is.
    const { bStart, bEnd } = narrow(before, after, { aStart: 0, aEnd: before.length, bStart: 0, bEnd: after.length });
    return spanOf(pointIn(step.span.head, step.edits.some(({ changes }) => changes.blocks.length > 1) ? bStart : bEnd));
  }

  #draft(): Draft {
    // To the second, so that most keystrokes write no stamp.
    const now = Math.floor(Date.now() / 1000) * 1000;
    return new Draft(this.#room, this.#room.catalog, "", { id: this.#authorId(), now });
  }

  #apply(draft: Draft, isUndo: boolean): Made | undefined {
    if (!isUndo) keepFirstNumbers(draft);
    fitNodes(draft, isUndo);
    recountToggles(draft, isUndo);
    const { ops, changes } = draft.finish();
    if (ops.length === 0) return undefined;
    checkLocks(changes, draft.unlocked);
    const applied = applyPlan(this.#room, { ops, changes });
    const { undo, redo } = this.#stacks;
    const needed = [...undo, ...redo].flatMap(({ edits }) => edits.map(({ moment }) => moment));
    return { changes: applied.changes, moment: this.#earlier.mark(new Set(needed)) };
  }
}

/** Keystrokes with nobody else's between them become one edit, so that their words are taken back whole. */
function append(edits: Made[], made: Made): void {
  const only = (one: Made | undefined): BlockChange | undefined =>
    one?.changes.blocks.length === 1 && one.changes.page.length === 0 ? one.changes.blocks[0] : undefined;
  const [last, next] = [only(edits.at(-1)), only(made)];
  const follows =
    last?.after && next?.before && last.id === next.id && sameContent(last.after.block, next.before.block);
  if (!follows || last.after?.place || next.before?.place) edits.push(made);
  else edits.splice(-1, 1, { ...made, changes: { blocks: [{ ...next, before: last.before }], page: [] } });
}
