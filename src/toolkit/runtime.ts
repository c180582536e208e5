import { asToolError, type ToolError, UsageError } from "./errors.js";
import { didYouMean } from "./nearest.js";
import { check } from "./schema.js";
import type { Setting, Settings } from "./settings.js";
import type { CallContext, Env, Tool } from "./tool.js";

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
  settings?: Setting[];
  /** Built on the first call that needs it, so that the app starts with nothing configured. */
  context?(env: Env, settings: Settings): Context | Promise<Context>;
  /** Releases what `context` opened. */
  close?(context: Context): void | Promise<void>;
}

export type Caller = Pick<CallContext, "surface" | "clientName" | "signal">;

/** How a call ended. `data` is the structured result either way; `text` is set when the tool rendered its own. */
export interface Outcome {
  data: Record<string, unknown>;
  text?: string;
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
  readonly #tools: Tool<Context>[];
  readonly #running = new Set<Promise<unknown>>();
  readonly #stderr: (text: string) => void;
  #context: Promise<Context> | undefined;

  constructor(app: AppDefinition<Context>, settings: Settings, env: Env, stderr: (text: string) => void) {
    this.app = app;
    this.settings = settings;
    this.env = env;
    this.readOnly = settings.on("read-only");
    this.instructions = typeof app.instructions === "function" ? app.instructions(settings) : app.instructions;
    this.#tools = typeof app.tools === "function" ? app.tools(settings) : app.tools;
    this.#stderr = stderr;
  }

  /** Every tool of a surface, those that read-only mode hides included. */
  all(surface: "mcp" | "cli"): Tool<Context>[] {
    return this.#tools.filter((tool) => (tool.only ?? surface) === surface);
  }

  offers(tool: Tool<Context>): boolean {
    return !this.readOnly || tool.risk === "read" || tool.honoursReadOnly === true;
  }

  readonly log = (message: string, fields: Record<string, unknown> = {}): void => {
    this.#stderr(`${JSON.stringify({ time: new Date().toISOString(), message, ...fields })}\n`);
  };

  /** Never throws: a failure is an outcome. */
  async call(name: string, input: unknown, caller: Caller): Promise<Outcome> {
    const tools = this.all(caller.surface);
    const tool = tools.find((candidate) => candidate.name === name);
    const names = tools.map((known) => known.name);
    const running = tool
      ? this.#run(tool, input, caller)
      : Promise.reject(
          new UsageError(`There is no tool "${name}".${didYouMean(name, names)}`, { code: "UNKNOWN_TOOL" }),
        );
    this.#running.add(running);
    try {
      return await running;
    } catch (error) {
      return failed(error, tool);
    } finally {
      this.#running.delete(running);
    }
  }

  async #run(tool: Tool<Context>, input: unknown, caller: Caller): Promise<Outcome> {
    if (!this.offers(tool)) {
      const hint = "Whoever runs the server can turn read-only mode off.";
      throw new UsageError(`${tool.name} writes, and the server is read-only.`, { code: "READ_ONLY", hint });
    }
    const checked = check(tool.input, input ?? {});
    if ("problems" in checked) {
      const message = checked.problems.slice(0, 5).map((problem) => problem.message);
      throw new UsageError(message.join("; "), { path: checked.problems[0].path });
    }
    const context = { ...(await this.context()), ...caller, env: this.env, readOnly: this.readOnly, log: this.log };
    const result = await tool.handler(checked.value, context);
    const isObject = typeof result === "object" && result !== null && !Array.isArray(result);
    const data = isObject ? (result as Record<string, unknown>) : { result: result ?? null };
    const text = tool.render?.(result, caller.surface) ?? (typeof result === "string" ? result : undefined);
    return { data, text, exitCode: tool.exitCode?.(result) ?? 0 };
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

  /** Resolves once no call is in flight. */
  async idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.allSettled(this.#running);
  }

  async close(): Promise<void> {
    await this.idle();
    const context = await this.#context?.catch(() => undefined);
    this.#context = undefined;
    if (context) await this.app.close?.(context);
  }
}

export function failed(thrown: unknown, tool?: Pick<Tool, "failure">): Outcome {
  const error = asToolError(thrown);
  return { data: tool?.failure?.(error) ?? { error: error.toJSON() }, error, exitCode: error.exitCode };
}
