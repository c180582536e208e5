import type { Changes } from "../document/changes.js";
import { CoscribeError } from "../document/errors.js";
import type { Op } from "../document/ops.js";
import { mapBlockIds } from "../read/refs.js";
import { didYouMean } from "../toolkit/nearest.js";
import { pointer } from "../toolkit/schema.js";
import { type Batch, located, withinArguments } from "./batch.js";
import { Budget } from "./budget.js";
import type { PrepareContext } from "./command.js";
import type { Draft } from "./draft.js";
import { fitEditor } from "./fit-editor.js";
import { keepFirstNumbers } from "./fit-lists.js";
import { fitNodes } from "./fit-nodes.js";
import { checkLocks } from "./locks.js";
import { warnOfLostMarkers } from "./plugin-data.js";
import { spellChanges } from "./spell.js";
import { recountToggles } from "./toggles.js";

/** A batch that has run successfully on a draft. The real document is not changed yet. */
export interface Plan {
  /** The document as it would be. */
  draft: Draft;
  ops: Op[];
  changes: Changes;
  results: object[];
  refs: Record<string, string>;
  /** The ids that its writing commands were given as targets, whether those blocks changed or not. */
  named: Set<string>;
}

/**
 * Runs each command's `prepare`, so that planning itself can be synchronous. Returns the `prepared` value for each
 * `run`.
 */
export async function prepareBatch(batch: Batch, context: PrepareContext): Promise<unknown[]> {
  const prepared: unknown[] = [];
  for (const [index, { command, args, effected }] of batch.steps.entries()) {
    try {
      prepared.push(command.prepare ? await command.prepare(args, context) : effected);
    } catch (error) {
      throw located(error, index);
    }
  }
  return prepared;
}

/** Runs `planSteps` to the end without yielding. */
export function planBatch(draft: Draft, batch: Batch, prepared: unknown[]): Plan {
  const steps = planSteps(draft, batch, prepared);
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
}

/**
 * Plans a batch, yielding between its commands. `draft.base` must not change until it is done. `named` is filled as it
 * goes, so that after a failure the caller can check whether one of those blocks had changed.
 */
export function* planSteps(
  draft: Draft,
  batch: Batch,
  prepared: unknown[],
  named = new Set<string>(),
): Generator<void, Plan> {
  const budget = new Budget();
  const results: object[] = [];
  const refs = new Map<string, string>();
  draft.warnings.push(...batch.warnings);
  for (const [index, step] of batch.steps.entries()) {
    const { command, args, ref } = step;
    if (index > 0) yield;
    draft.commandIndex = index;
    draft.budget = command.unbudgeted ? undefined : budget;
    budget.begin(command.name);
    const resolve = (id: string, path: PropertyKey[]): string => {
      const made = id.startsWith("$") ? refs.get(id.slice(1)) : undefined;
      if (made !== undefined) return made;
      if (id.startsWith("$") && !draft.get(id)) {
        const names = [...refs.keys()].map((name) => `$${name}`);
        const message = `No earlier command has the ref "${id.slice(1)}".${didYouMean(id, names)}`;
        throw new CoscribeError("INVALID_ARGS", message, { path: pointer(path) });
      }
      // Leave out blocks that only give a position: the batch does not depend on their content.
      if (!command.readOnly && path[0] !== "position" && path[0] !== "parentId") named.add(id);
      return id;
    };
    try {
      const result = command.run(draft, mapBlockIds(command.args, args, resolve) as typeof args, prepared[index]) ?? {};
      const { id, rowId, templateId } = result as Record<string, string | undefined>;
      if (ref !== undefined) refs.set(ref, String(id ?? rowId ?? templateId));
      draft.budget?.end(result);
      results.push(result);
    } catch (error) {
      throw located(withinArguments(error, step), index);
    }
  }
  draft.commandIndex = undefined;
  draft.budget = undefined;
  const replays = batch.steps.some(({ command }) => command.unbudgeted);
  if (draft.rules.isMarkdown) spellChanges(draft, replays);
  if (!replays) keepFirstNumbers(draft);
  fitNodes(draft, replays);
  fitEditor(draft, replays);
  recountToggles(draft, replays);
  const { ops, changes } = draft.finish();
  if (!replays) warnOfLostMarkers(draft, changes);
  checkLocks(changes, draft.unlocked);
  return { draft, ops, changes, results, refs: Object.fromEntries(refs), named };
}
