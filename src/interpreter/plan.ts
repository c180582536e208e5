import type { Changes } from "../document/changes.js";
import { CoscribeError } from "../document/errors.js";
import type { Op } from "../document/ops.js";
import { didYouMean } from "../toolkit/nearest.js";
import { pointer } from "../toolkit/schema.js";
import { type Batch, located } from "./batch.js";
import type { Host } from "./command.js";
import type { Draft } from "./draft.js";
import { checkLocks } from "./locks.js";
import { mapBlockIds } from "./refs.js";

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

/** Runs each command's `prepare`. Everything awaited happens here, so that planning and applying need no `await`. */
export async function prepareBatch(batch: Batch, host: Host): Promise<unknown[]> {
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

/** `named` is filled as planning goes, so that a caller can tell a stale failure from a wrong one. */
export function planBatch(draft: Draft, batch: Batch, prepared: unknown[], named = new Set<string>()): Plan {
  const refs = new Map<string, string>();
  draft.warnings.push(...batch.warnings);
  const results = batch.steps.map(({ command, args, ref }, index) => {
    draft.commandIndex = index;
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
      return result;
    } catch (error) {
      throw located(error, index);
    }
  });
  draft.commandIndex = undefined;
  const { ops, changes } = draft.finish();
  checkLocks(changes, draft.unlocked);
  return { draft, ops, changes, results, refs: Object.fromEntries(refs), named };
}
