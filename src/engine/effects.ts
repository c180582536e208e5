import { CoscribeError } from "../document/errors.js";
import { checkSignal } from "../history/planning.js";
import { hasEffect, located, type Step } from "../plan/batch.js";
import type { EffectContext } from "../plan/command.js";
import type { BatchRequest, Executed } from "../request/open-document.js";
import type { KeyClaims } from "./key-claims.js";

/** What a batch with side effects needs of the handle manager. */
export interface Stage {
  claims: KeyClaims;
  world(dryRun: boolean): Omit<EffectContext, "orphan">;
  run(request: BatchRequest): Promise<Executed>;
}

/**
 * Runs a batch that has side effects. Nobody is asked and nothing is made until a rehearsal has shown that the batch
 * would be applied, and nothing is made without the claim of its retry key.
 */
export async function executeWithEffects(request: BatchRequest, stage: Stage): Promise<Executed> {
  const { batch, retry } = request;
  const due = batch.steps.filter(hasEffect);
  if (request.dryRun) return stage.run(await effected(request, due, stage.world(true)));
  const [asking, acting] = [due.filter(({ command }) => command.asks), due.filter(({ command }) => !command.asks)];

  /** Throws what would refuse the batch. Returns the first result of a batch that has run already. */
  const rehearse = async (given: BatchRequest, steps: Step[]): Promise<Executed | undefined> => {
    // A retry is answered before any effect, since even a dry one may fail by now, as when the file to upload has gone.
    if (retry && (await stage.claims.isUsed(retry))) {
      // The key may turn out to be that of an earlier document under this id.
      const first = await stage.run({ ...given, batch: { ...batch, steps: [] }, rehearsal: true });
      if (first.replayed) return first;
    }
    const result = await stage.run({ ...(await effected(given, steps, stage.world(true))), rehearsal: true });
    return result.replayed ? result : undefined;
  };

  let answered = request;
  // A person may take minutes to answer, so no claim is held meanwhile.
  if (asking.length > 0) {
    const first = await rehearse(request, due);
    if (first) return first;
    answered = await effected(request, asking, stage.world(false));
  }
  if (acting.length === 0) return stage.run(answered);
  const finish = async (): Promise<Executed> => (await rehearse(answered, acting)) ?? act(answered, acting, stage);
  return retry ? stage.claims.holding(retry, finish) : finish();
}

/** What the effects leave behind cannot be taken back, so a failure after them lists it as `orphaned`. */
async function act(request: BatchRequest, steps: Step[], stage: Stage): Promise<Executed> {
  const orphaned: object[] = [];
  try {
    const ready = await effected(request, steps, stage.world(false), orphaned);
    if (!steps.some(({ command }) => command.writesElsewhere)) return await stage.run(ready);
    // The effect was the write, so it is too late to call the batch stale or cancelled.
    const { signal } = new AbortController();
    return await stage.run({ ...ready, signal, expectRevision: undefined, baseRevision: undefined });
  } catch (error) {
    if (error instanceof CoscribeError && orphaned.length > 0) error.details = { ...error.details, orphaned };
    throw error;
  }
}

/** The request, once the effects of the steps that are `due` have run. */
async function effected(
  request: BatchRequest,
  due: Step[],
  world: Omit<EffectContext, "orphan">,
  orphaned: object[] = [],
): Promise<BatchRequest> {
  const orphan = (thing: object): void => void orphaned.push(thing);
  const steps = [...request.batch.steps];
  for (const [index, step] of steps.entries()) {
    if (!due.includes(step)) continue;
    checkSignal(request.signal);
    const result = await step.command.effect?.(step.args, { ...world, orphan }).catch((error: unknown) => {
      throw located(error, index);
    });
    steps[index] = { ...step, effected: result };
  }
  return { ...request, batch: { ...request.batch, steps } };
}
