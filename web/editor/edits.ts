import type { Changes } from "../../src/document/changes.js";
import type { Alias, BlockChars } from "../../src/document/chars.js";
import { CoscribeError } from "../../src/document/errors.js";
import { narrow } from "../../src/document/rich/diff.js";
import { plainText } from "../../src/document/rich/text.js";
import { Draft } from "../../src/interpreter/draft.js";
import { checkLocks } from "../../src/interpreter/locks.js";
import { type Revertible, revert } from "../../src/interpreter/revert.js";
import { Aliases } from "../../src/room/aliases.js";
import { applyPlan } from "../../src/room/apply.js";
import type { RoomDocument } from "../../src/room/document.js";
import { type Caret, caretAt, textAt } from "./place.js";

/** Changes a draft, and says where the caret goes if it moves. */
export type Gesture = (draft: Draft) => Caret | undefined;

/** What one press of undo takes back. */
interface Step {
  edits: Changes[];
  caret: Caret | undefined;
}

const TYPING_PAUSE_MS = 1000;
const MAX_STEPS = 200;

/** A person's edits. They are planned and taken back as an agent's are, so undo never costs anyone else's work. */
export class Edits {
  readonly #room: RoomDocument;
  readonly #authorId: () => string;
  readonly #stacks = { undo: [] as Step[], redo: [] as Step[] };
  readonly #aliases: Alias[] = [];
  #typing: { key: string; at: number } | undefined;

  constructor(room: RoomDocument, authorId: () => string) {
    this.#room = room;
    this.#authorId = authorId;
  }

  /** Applies a gesture whole or not at all. `from` is the caret before it. A run of typing in one text is one step. */
  run(gesture: Gesture, from: Caret | undefined, typing = false): Caret | undefined {
    const draft = this.#draft();
    const caret = gesture(draft);
    const changes = this.#apply(draft);
    if (!changes) return caret;
    const { undo, redo } = this.#stacks;
    const [key, at] = [`${from?.id} ${from?.field}`, Date.now()];
    const continues = typing && this.#typing?.key === key && at - this.#typing.at < TYPING_PAUSE_MS;
    if (continues) undo.at(-1)?.edits.push(changes);
    else if (undo.push({ edits: [changes], caret: from }) > MAX_STEPS) undo.shift();
    this.#typing = typing ? { key, at } : undefined;
    redo.length = 0;
    return caret;
  }

  /** Takes back the last step, and returns the caret from before it. A step that others have built on is dropped. */
  takeBack(way: "undo" | "redo", from: Caret | undefined): Caret | undefined {
    const step = this.#stacks[way].pop();
    const opposite: Step = { edits: [], caret: from };
    const text = (): string => (step?.caret ? plainText(textAt(this.#room, step.caret)) : "");
    const before = text();
    this.#typing = undefined;
    try {
      for (const edit of step?.edits.toReversed() ?? []) {
        const [draft, aliases] = [this.#draft(), new Aliases(this.#aliases)];
        const chars = (id: string): BlockChars => aliases.resolve(this.#room.chars(id));
        const undone = { changes: aliases.resolveChanges(edit), chars };
        revert(draft, undone);
        for (const { id } of edit.blocks) draft.unlocked.add(id);
        const changes = this.#apply(draft, undone);
        if (changes) opposite.edits.push(changes);
      }
    } catch (error) {
      if (!(error instanceof CoscribeError) || error.code !== "CONFLICT") throw error;
      throw new CoscribeError("CONFLICT", "That step stays, because someone else has built on it since.");
    } finally {
      if (opposite.edits.length > 0) this.#stacks[way === "undo" ? "redo" : "undo"].push(opposite);
    }
    const after = text();
    if (!step?.caret || before === after) return step?.caret;
    // Others may have typed before the old caret since, so the change itself says where it is.
    const { bStart, bEnd } = narrow(before, after, { aStart: 0, aEnd: before.length, bStart: 0, bEnd: after.length });
    return caretAt(step.caret, step.edits.some(({ blocks }) => blocks.length > 1) ? bStart : bEnd);
  }

  #draft(): Draft {
    // To the second, so that most keystrokes write no stamp.
    const now = Math.floor(Date.now() / 1000) * 1000;
    return new Draft(this.#room, this.#room.catalog, "", { id: this.#authorId(), now });
  }

  #apply(draft: Draft, undone?: Revertible): Changes | undefined {
    const { ops, changes } = draft.finish();
    if (ops.length === 0) return undefined;
    checkLocks(changes, draft.unlocked);
    const applied = applyPlan(this.#room, { ops, changes }, undone);
    this.#aliases.push(...applied.aliases);
    return applied.changes;
  }
}
