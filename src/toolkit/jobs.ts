import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { ApiError, NotFoundError, RateLimitError } from "./errors.js";
import { callOf } from "./handler-context.js";
import { isContent, partText } from "./results/content.js";
import { defineTool, type HandlerContext, type Progress, type ServiceJob, type Tool } from "./tool.js";

const KEPT_MS = 60 * 60 * 1000;
const MAX_JOBS = 1000;
const POLL_MS = { first: 100, most: 2000 };

interface Running {
  tool: string;
  principal: string | undefined;
  stop: AbortController;
  ended: Promise<void>;
  end?: { at: number; result?: unknown; error?: unknown };
  progress?: Progress;
  listeners: Set<HandlerContext["progress"]>;
}

/** The generated tool that checks on a job. Its `statusOf` makes the runtime wait for the job instead of starting one. */
export function statusTool<Context>(tool: Tool<Context>): Tool<Context> {
  const { only, tags, job, verbatim, openWorld } = tool;
  const status = defineTool<z.ZodObject, unknown, Context>({
    name: statusName(tool),
    command: `${tool.command}-status`,
    title: `${tool.title}: status`,
    description: `Check on a job that ${tool.name} started, and wait a while for it to finish.`,
    input: z.object({ job_id: z.string().min(1).max(512).describe(`The job_id that ${tool.name} returned`) }),
    positional: ["job_id"],
    risk: "read",
    handler: ({ job_id }) => job_id,
  });
  return { ...status, only, tags, job, verbatim, openWorld, statusOf: tool };
}

function statusName({ name }: { name: string }): string {
  return `${name.slice(0, 57)}_status`;
}

function unfinished<Context>(tool: Tool<Context>, id: string, status: unknown, { surface }: HandlerContext): object {
  const quoted = /^[\w.:][\w.:-]*$/.test(id) ? id : `--job-id='${id.replaceAll("'", "'\\''")}'`;
  const check =
    surface === "cli"
      ? `Run ${tool.command}-status ${quoted} --wait`
      : `Call ${statusName(tool)} with job_id ${JSON.stringify(id)}`;
  return { job_id: id, done: false, status, check };
}

/** Polls a job that the service runs, for `ms` at most. `started` is what the starting call returned. */
export async function followJob<Context>(
  tool: Tool<Context>,
  job: ServiceJob<Context>,
  from: { started: unknown } | { id: string },
  ms: number,
  ctx: Context & HandlerContext,
): Promise<object> {
  const idIn = (started: unknown): unknown =>
    typeof job.id === "function"
      ? job.id(started as never)
      : job.id.split(".").reduce<unknown>((at, key) => Object(at)[key], started);
  const given = "id" in from ? from.id : idIn(from.started);
  if (typeof given !== "string" && typeof given !== "number") {
    throw new ApiError(`${tool.name} ran, but its answer names no job.`, {
      details: { answer: "started" in from && from.started },
    });
  }
  const [id, deadline] = [String(given), performance.now() + ms];
  for (let pause = POLL_MS.first; ; pause = Math.min(pause * 1.5, POLL_MS.most)) {
    let status: unknown;
    try {
      status = await job.status(id, ctx);
    } catch (error) {
      // The job has been started, and a caller who is told only of a failure would start another.
      if ("id" in from) throw error;
      return unfinished(tool, id, from.started, ctx);
    }
    if (job.failed?.(status as never)) {
      throw new ApiError(`Job ${id} failed.`, { code: "JOB_FAILED", details: { job_id: id, status } });
    }
    if (job.done(status as never)) return { job_id: id, done: true, status };
    const progress = job.progress?.(status as never);
    if (progress) callOf(ctx).progress(progress);
    const left = deadline - performance.now();
    if (left > 0) await sleep(Math.min(job.pollMs ?? pause, left), undefined, { signal: ctx.signal }).catch(() => {});
    if (left <= 0 || ctx.signal.aborted) return unfinished(tool, id, status, ctx);
  }
}

/** The handlers that this process runs in the background. Each result is kept for an hour, for whoever started it. */
export class BackgroundJobs {
  readonly #jobs = new Map<string, Running>();

  /** `work` gets a signal and a progress function that outlast the call. */
  start(
    tool: string,
    { identity }: HandlerContext,
    work: (own: Pick<HandlerContext, "signal" | "progress">) => Promise<unknown>,
  ): string {
    for (const [id, { end }] of this.#jobs) {
      if (end && (performance.now() - end.at > KEPT_MS || this.#jobs.size >= MAX_JOBS)) this.#jobs.delete(id);
    }
    if (this.#jobs.size >= MAX_JOBS) throw new RateLimitError("1,000 jobs are running already.");
    const [id, stop] = [randomUUID(), new AbortController()];
    const progress: HandlerContext["progress"] = (...given) => {
      job.progress = progressOf(...given);
      for (const listener of job.listeners) listener(job.progress);
    };
    const finish = (end: { result?: unknown; error?: unknown }): void => {
      job.end = { ...end, at: performance.now() };
    };
    const ended = sleep(0)
      .then(() => work({ signal: stop.signal, progress }))
      .then(
        (result) => finish({ result }),
        (error: unknown) => finish({ error }),
      );
    const job: Running = { tool, principal: identity?.principal, stop, ended, listeners: new Set() };
    this.#jobs.set(id, job);
    return id;
  }

  async wait<Context>(tool: Tool<Context>, id: string, ms: number, ctx: HandlerContext): Promise<object> {
    const job = this.#jobs.get(id);
    const expired = job?.end && performance.now() - job.end.at > KEPT_MS;
    if (!job || expired || job.tool !== tool.name || job.principal !== ctx.identity?.principal) {
      throw new NotFoundError(`There is no job ${JSON.stringify(id)}.`, {
        hint: "A result is kept for an hour, in the server that ran the job. Start it again.",
      });
    }
    job.listeners.add(ctx.progress);
    const waited = new AbortController();
    const giveUp = (): void => waited.abort();
    ctx.signal.addEventListener("abort", giveUp);
    const patience = sleep(Math.min(ms, 2 ** 31 - 1), undefined, { signal: waited.signal }).catch(() => {});
    await Promise.race([job.ended, patience]);
    giveUp();
    ctx.signal.removeEventListener("abort", giveUp);
    job.listeners.delete(ctx.progress);
    if (!job.end) return unfinished(tool, id, { state: "running", ...job.progress }, ctx);
    if ("error" in job.end) throw job.end.error;
    const { result } = job.end;
    if (!isContent(result)) return { job_id: id, done: true, result };
    return { ...result, data: { job_id: id, done: true, result: result.data ?? result.parts.map(partText) } };
  }

  /** Tells every job to stop, and gives them a second to do so. */
  async close(): Promise<void> {
    for (const { stop } of this.#jobs.values()) stop.abort();
    await Promise.race([
      Promise.all([...this.#jobs.values()].map(({ ended }) => ended)),
      sleep(1000, undefined, { ref: false }),
    ]);
  }
}

export function progressOf(progress: number | Progress, total?: number, message?: string): Progress {
  return typeof progress === "number" ? { progress, total, message } : progress;
}
