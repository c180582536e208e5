import { Analytics, type AnalyticsOptions, analyticsChoices } from "./analytics.js";
import { withDeadline } from "./deadline.js";
import { asToolError, type ToolError, UsageError } from "./errors.js";
import type { HttpOptions } from "./http/options.js";
import { didYouMean } from "./nearest.js";
import type { Prompt } from "./prompts.js";
import type { Resource, ResourceTemplate } from "./resources.js";
import { check } from "./schema.js";
import type { Setting, Settings } from "./settings.js";
import type { Answer, CallContext, Env, Tool } from "./tool.js";

type Derived<T> = T | ((settings: Settings) => T);

export interface AppDefinition<Context = object> {
  /** The binary's name. */
  name: string;
  title?: string;
  version: string;
  description?: string;
  /** The prefix of the toolkit's variables. Defaults to the name in capitals. */
  envPrefix?: string;
  /** Sent to MCP clients when they connect. */
  instructions?: Derived<string>;
  tools: Derived<Tool<Context>[]>;
  prompts?: Derived<Prompt[]>;
  resources?: Derived<Resource<Context>[]>;
  resourceTemplates?: Derived<ResourceTemplate<Context>[]>;
  settings?: Setting[];
  /** Built on the first call that needs it, so that the app starts with nothing configured. */
  context?(env: Env, settings: Settings): Context | Promise<Context>;
  /** Replaces the toolkit's own reading of the HTTP settings, and may refuse them. Undefined means stdio. */
  http?(settings: Settings): HttpOptions | undefined;
  /** Replaces the toolkit's own reading of the analytics settings. */
  analytics?(settings: Settings): AnalyticsOptions | undefined;
  /** Runs before a server starts serving. A throw stops it. */
  start?(runtime: { context(): Promise<Context> }, settings: Settings): void | Promise<void>;
  /** Releases what `context` opened. */
  close?(context: Context): void | Promise<void>;
}

export interface Caller
  extends Pick<CallContext, "surface" | "clientName" | "signal">,
    Partial<Pick<CallContext, "transport" | "identity" | "approve" | "colour">> {
  /** False without the write scope. */
  mayWrite?: boolean;
  timeoutMs?: number;
  emit?(outcome: Outcome): void;
  /** For analytics alone; handlers never see these. */
  headers?: Headers;
  meta?: Record<string, unknown>;
}

/** How a call ended. `data` is the structured result either way; `text` is set when the tool rendered its own. */
export interface Outcome {
  data: Record<string, unknown>;
  text?: string | string[];
  error?: ToolError;
  exitCode: number;
}

/** An app under one set of settings. Every call, from either surface, goes through `call`. */
export class Runtime<Context = object> {
  readonly app: AppDefinition<Context>;
  readonly settings: Settings;
  readonly env: Env;
  readonly readOnly: boolean;
  readonly instructions: string | undefined;
  readonly prompts: Prompt[];
  readonly resources: Resource<Context>[];
  readonly resourceTemplates: ResourceTemplate<Context>[];
  analytics: Analytics | undefined;
  readonly #tools: Tool<Context>[];
  readonly #running = new Set<Promise<unknown>>();
  readonly #waits = new Set<() => void>();
  readonly #stderr: (text: string) => void;
  #context: Promise<Context> | undefined;

  constructor(app: AppDefinition<Context>, settings: Settings, env: Env, stderr: (text: string) => void) {
    this.app = app;
    this.settings = settings;
    this.env = env;
    this.readOnly = settings.on("read-only");
    this.instructions = typeof app.instructions === "function" ? app.instructions(settings) : app.instructions;
    this.#tools = typeof app.tools === "function" ? app.tools(settings) : app.tools;
    const listed = <T>(given: Derived<T[]> = []): T[] => (typeof given === "function" ? given(settings) : given);
    this.prompts = listed(app.prompts);
    this.resources = listed(app.resources);
    this.resourceTemplates = listed(app.resourceTemplates);
    this.#stderr = stderr;
  }

  /** Every tool of a surface, those that read-only mode hides included. */
  all(surface: "mcp" | "cli"): Tool<Context>[] {
    return this.#tools.filter((tool) => (tool.only ?? surface) === surface);
  }

  /** Loads what a server needs before its first request, so that a wrong setting stops it now. */
  async start(): Promise<void> {
    const options = (this.app.analytics ?? analyticsChoices)(this.settings);
    this.analytics ??= options && (await Analytics.load(options, this.app.version, this.log));
    await this.app.start?.(this, this.settings);
  }

  /** Whether a call, not yet validated, needs the write scope. */
  async writes(name: string, input: unknown): Promise<boolean> {
    const tool = this.all("mcp").find((candidate) => candidate.name === name);
    if (!tool?.writes) return tool !== undefined && tool.risk !== "read";
    return tool.writes({ ...(input as object) }, await this.context());
  }

  offers(tool: Tool<Context>, readOnly = this.readOnly): boolean {
    return !readOnly || tool.risk === "read" || tool.honoursReadOnly === true;
  }

  readonly log = (message: string, fields: Record<string, unknown> = {}): void => {
    this.#stderr(`${JSON.stringify({ time: new Date().toISOString(), message, ...fields })}\n`);
  };

  /** Never throws: a failure is an outcome. */
  async call(name: string, input: unknown, caller: Caller): Promise<Outcome> {
    const tools = this.all(caller.surface);
    const tool = tools.find((candidate) => candidate.name === name);
    const startedAt = performance.now();
    let subject: string | undefined;
    const about = (id: string): void => {
      subject = id;
    };
    const outcome = await withDeadline(caller.signal, caller.timeoutMs, (signal) => {
      if (tool) return this.#track(this.#run(tool, input, { ...caller, signal }, about));
      const guess = didYouMean(
        name,
        tools.map((known) => known.name),
      );
      throw new UsageError(`There is no tool "${name}".${guess}`, { code: "UNKNOWN_TOOL" });
    }).catch((error: unknown) => failed(error, tool));
    // An unexpected error's message may quote the caller's text, so only its class is logged.
    if (outcome.error?.code === "INTERNAL" && caller.surface === "mcp") {
      this.log("call failed", { tool: tool?.name, error: (outcome.error.cause as Error | undefined)?.name });
    }
    this.analytics?.record({
      ...caller,
      tool,
      subject,
      durationMs: performance.now() - startedAt,
      errorCode: outcome.error?.code,
    });
    return outcome;
  }

  /** Runs a read that is no tool call, with a call's context and deadline. */
  serve<T>(caller: Caller, work: (ctx: Context & CallContext) => T | Promise<T>): Promise<T> {
    return withDeadline(caller.signal, caller.timeoutMs, (signal) =>
      this.#track(this.#contextFor({ ...caller, signal }, true, () => {}).then(work)),
    );
  }

  #track<T>(running: Promise<T>): Promise<T> {
    this.#running.add(running);
    return running.finally(() => this.#running.delete(running));
  }

  async #run(tool: Tool<Context>, input: unknown, caller: Caller, about: (id: string) => void): Promise<Outcome> {
    const readOnly = this.readOnly || caller.mayWrite === false;
    if (!this.offers(tool, readOnly)) {
      const hint = "Whoever runs the server can turn read-only mode off.";
      throw new UsageError(`${tool.name} writes, and the server is read-only.`, { code: "READ_ONLY", hint });
    }
    const checked = check(tool.input, input ?? {});
    if ("problems" in checked) {
      const message = checked.problems.slice(0, 5).map((problem) => problem.message);
      throw new UsageError(message.join("; "), { path: checked.problems[0].path });
    }
    const emit = (result: unknown): void => caller.emit?.(succeeded(result, tool, caller));
    const context = { ...(await this.#contextFor(caller, readOnly, about)), emit };
    if (!tool.waits) return succeeded(await tool.handler(checked.value, context), tool, caller);
    const wait = new AbortController();
    const end = (): void => wait.abort();
    if (caller.signal.aborted) end();
    caller.signal.addEventListener("abort", end, { once: true });
    this.#waits.add(end);
    try {
      return succeeded(await tool.handler(checked.value, { ...context, signal: wait.signal }), tool, caller);
    } finally {
      this.#waits.delete(end);
    }
  }

  async #contextFor(caller: Caller, readOnly: boolean, about: (id: string) => void): Promise<Context & CallContext> {
    const { surface, clientName, signal, identity, transport = surface === "cli" ? "cli" : "stdio" } = caller;
    const approve = caller.approve ?? (async (): Promise<Answer> => "unavailable");
    const call = { surface, transport, clientName, signal, identity, readOnly, approve, about, emit: (): void => {} };
    return { ...(await this.context()), ...call, colour: caller.colour, env: this.env, log: this.log };
  }

  context(): Promise<Context> {
    this.#context ??= Promise.resolve()
      .then(() => this.app.context?.(this.env, this.settings) ?? ({} as Context))
      .catch((error: unknown) => {
        this.#context = undefined;
        throw error;
      });
    return this.#context;
  }

  /** Ends the calls that only wait, and resolves once no call is in flight. */
  async idle(): Promise<void> {
    for (const end of this.#waits) end();
    while (this.#running.size > 0) await Promise.allSettled(this.#running);
  }

  async close(): Promise<void> {
    await this.idle();
    await this.analytics?.flush();
    const context = await this.#context?.catch(() => undefined);
    this.#context = undefined;
    if (context) await this.app.close?.(context);
  }
}

export function failed(thrown: unknown, tool?: Pick<Tool, "failure">): Outcome {
  const error = asToolError(thrown);
  return { data: tool?.failure?.(error) ?? { error: error.toJSON() }, error, exitCode: error.exitCode };
}

function succeeded<Context>(result: unknown, tool: Tool<Context>, { surface, colour }: Caller): Outcome {
  const isObject = typeof result === "object" && result !== null && !Array.isArray(result);
  const data = isObject ? (result as Record<string, unknown>) : { result: result ?? null };
  const text = tool.render?.(result, surface, colour) ?? (typeof result === "string" ? result : undefined);
  return { data, text, exitCode: tool.exitCode?.(result) ?? 0 };
}
