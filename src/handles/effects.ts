import { CoscribeError } from "../document/errors.js";
import { type Batch, hasEffect, located } from "../interpreter/batch.js";
import type { World } from "../interpreter/command.js";

/**
 * Runs a batch's side effects once, then `execute` with their results. What they left behind cannot be taken back,
 * so a failure after them lists it as `orphaned`.
 */
export async function withEffects<T>(
  batch: Batch,
  world: Omit<World, "orphan">,
  execute: (batch: Batch) => Promise<T>,
): Promise<T> {
  const orphaned: object[] = [];
  const orphan = (thing: object): void => void orphaned.push(thing);
  try {
    const steps = batch.steps.map((step) => ({ ...step }));
    const due = [...steps.entries()].filter(([, step]) => hasEffect(step));
    for (const [index, step] of due.sort(([, a], [, b]) => Number(!a.command.asks) - Number(!b.command.asks))) {
      step.effected = await step.command.effect?.(step.args, { ...world, orphan }).catch((error: unknown) => {
        throw located(error, index);
      });
    }
    return await execute({ ...batch, steps });
  } catch (error) {
    if (error instanceof CoscribeError && orphaned.length > 0) error.details = { ...error.details, orphaned };
    throw error;
  }
}
