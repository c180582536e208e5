import { CoscribeError } from "../document/errors.js";
import { checkSignal } from "../history/planning.js";
import { hasEffect, located, type Step } from "../plan/batch.js";
import type { EffectContext } from "../plan/command.js";
import type { BatchRequest, Executed } from "../request/open-document.js";
import type { KeyClaims } from "./key-claims.js";

/** What `executeWithEffects` needs from `Handles`. */
export interface EffectHooks {
  claims: KeyClaims;
  context(dryRun: boolean): Omit<EffectContext, "orphan">;
  run(request: BatchRequest): Promise<Executed>;
}

/**
 * Runs a batch that has side effects, such as an upload. No person is asked and no effect runs until a rehearsal shows
 * that the batch would apply. With an idempotency key, the effects run only while this call holds the key's lock.
 */
export async function executeWithEffects(request: BatchRequest, hooks: EffectHooks): Promise<Executed> {
  const { batch, retry } = request;
  const due = batch.steps.filter(hasEffect);
  if (request.dryRun) return hooks.run(await effected(request, due, hooks.context(true)));
  const [asking, acting] = [due.filter(({ command }) => command.asks), due.filter(({ command }) => !command.asks)];

  /** Throws if the batch would be refused. If its idempotency key was used before, returns that call's result. */
  const rehearse = async (given: BatchRequest, steps: Step[]): Promise<Executed | undefined> => {
    // Answer a retry before running any effect: even a dry run of one may fail now, as when the file to upload is gone.
    if (retry && (await hooks.claims.isUsed(retry))) {
      // The key may belong to an earlier document with this id. Nothing is replayed then, and the batch runs as new.
      const first = await hooks.run({ ...given, batch: { ...batch, steps: [] }, rehearsal: true });
      if (first.replayed) return first;
    }
    const result = await hooks.run({ ...(await effected(given, steps, hooks.context(true))), rehearsal: true });
    return result.replayed ? result : undefined;
  };

  let answered = request;
  // A person may take minutes to answer, so ask before taking the key's lock.
  if (asking.length > 0) {
    const first = await rehearse(request, due);
    if (first) return first;
    answered = await effected(request, asking, hooks.context(false));
  }
  if (acting.length === 0) return hooks.run(answered);
  const finish = async (): Promise<Executed> => (await rehearse(answered, acting)) ?? act(answered, acting, hooks);
  return retry ? hooks.claims.holding(retry, finish) : finish();
}

/** Runs the effects, then the batch. Effects cannot be undone, so a later error lists what they made as `orphaned`. */
async function act(request: BatchRequest, steps: Step[], hooks: EffectHooks): Promise<Executed> {
  const orphaned: object[] = [];
  try {
    const ready = await effected(request, steps, hooks.context(false), orphaned);
    if (!steps.some(({ command }) => command.writesElsewhere)) return await hooks.run(ready);
    // The effect already wrote to another document, so the batch must no longer fail as stale or cancelled.
    const { signal } = new AbortController();
    return await hooks.run({ ...ready, signal, expectRevision: undefined, baseRevision: undefined });
  } catch (error) {
    if (error instanceof CoscribeError && orphaned.length > 0) error.details = { ...error.details, orphaned };
    throw error;
  }
}

/** Runs the effects of the `due` steps, and returns the request with each result in its step's `effected`. */
async function effected(
  request: BatchRequest,
  due: Step[],
  context: Omit<EffectContext, "orphan">,
  orphaned: object[] = [],
): Promise<BatchRequest> {
  const orphan = (thing: object): void => void orphaned.push(thing);
  const steps = [...request.batch.steps];
  for (const [index, step] of steps.entries()) {
    if (!due.includes(step)) continue;
    checkSignal(request.signal);
    const result = await step.command.effect?.(step.args, { ...context, orphan }).catch((error: unknown) => {
      throw located(error, index);
    });
    steps[index] = { ...step, effected: result };
  }
  return { ...request, batch: { ...request.batch, steps } };
}
