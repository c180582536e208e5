import { ApiError, ToolError } from "./errors.js";

/** How long a call that is told to stop may take to say how far it got. */
const GRACE_MS = 1000;

/**
 * Runs `work` with a signal that also aborts after `ms`. If `work` ignores the signal, this rejects after a short
 * grace period.
 */
export async function withDeadline<T>(
  signal: AbortSignal,
  ms: number | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  if (ms === undefined || ms === Number.POSITIVE_INFINITY) return work(signal);
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  if (signal.aborted) abort();
  signal.addEventListener("abort", abort);
  let timer: NodeJS.Timeout | undefined;
  let passed = false;
  const timeout = (): ApiError => {
    const hint = "A write may still take effect. Retry it only in a way that cannot apply it twice.";
    return new ApiError(`The call passed its deadline of ${ms} ms.`, { code: "TIMEOUT", retryable: true, hint });
  };
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      passed = true;
      abort();
      timer = setTimeout(() => reject(timeout()), GRACE_MS);
    }, ms);
  });
  try {
    return await Promise.race([work(controller.signal), late]);
  } catch (error) {
    // An aborted fetch says only that it was aborted.
    throw passed && !(error instanceof ToolError) ? timeout() : error;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", abort);
  }
}
