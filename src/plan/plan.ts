import type { Changes } from "../document/changes.js";
import { CoscribeError } from "../document/errors.js";
import type { Op } from "../document/ops.js";
import { mapBlockIds } from "../read/refs.js";
import { didYouMean } from "../toolkit/nearest.js";
import { pointer } from "../toolkit/schema.js";
import { type Batch, located } from "./batch.js";
import { Budget } from "./budget.js";
import type { PrepareContext } from "./command.js";
import type { Draft } from "./draft.js";
import { checkLocks } from "./locks.js";

/** A batch that is valid from end to end, and has changed nothing yet. */
export interface Plan {
  /** The document as it would be. */
  draft: Draft;
  ops: Op[];
  changes: Changes;
  results: object[];
  refs: Record<string, string>;
  /** The existing blocks that its writing commands named, whether they changed or not. */
  named: Set<string>;
}

/** Runs each command's `prepare`. All that a command must await happens here, so that it need not while it runs. */
export async function prepareBatch(batch: Batch, host: PrepareContext): Promise<unknown[]> {
  const prepared: unknown[] = [];
  for (const [index, { command, args, effected }] of batch.steps.entries()) {
    try {
      prepared.push(command.prepare ? await command.prepare(args, host) : effected);
    } catch (error) {
      throw located(error, index);
    }
  }
  return prepared;
}

/** Plans a batch without a pause. */
export function planBatch(draft: Draft, batch: Batch, prepared: unknown[]): Plan {
  const steps = planSteps(draft, batch, prepared);
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
}

/**
 * Plans a batch, and yields between its commands. The draft's document must not change until the plan is made.
 * `named` is filled as planning goes, so that a caller can tell a stale failure from a wrong one.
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
  for (const [index, { command, args, ref }] of batch.steps.entries()) {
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
      // A neighbour or parent only says where; what it holds does not matter to the batch.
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
      throw located(error, index);
    }
  }
  draft.commandIndex = undefined;
  draft.budget = undefined;
  const { ops, changes } = draft.finish();
  checkLocks(changes, draft.unlocked);
  return { draft, ops, changes, results, refs: Object.fromEntries(refs), named };
}
