import { CoscribeError } from "../document/errors.js";
import { type Batch, located } from "../interpreter/batch.js";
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
    const steps: Batch["steps"] = [];
    for (const [index, step] of batch.steps.entries()) {
      const effected = await step.command.effect?.(step.args, { ...world, orphan }).catch((error: unknown) => {
        throw located(error, index);
      });
      steps.push({ ...step, effected });
    }
    return await execute({ ...batch, steps });
  } catch (error) {
    if (error instanceof CoscribeError && orphaned.length > 0) error.details = { ...error.details, orphaned };
    throw error;
  }
}
