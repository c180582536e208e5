import type * as z from "zod";
import type { ToolError } from "./errors.js";
import type { JsonSchema } from "./schema.js";

/** `write` is easy to undo; `destructive` is public, irreversible or both. */
export type Risk = "read" | "write" | "destructive";

export type Env = Record<string, string | undefined>;

/** Who a signed-in HTTP caller is. */
export interface Identity {
  principal: string;
  scopes: string[];
  /** The OAuth client that holds the token. */
  clientId?: string;
}

/** Something that only a person may allow. An approval holds for this exact question and call, once. */
export interface Question {
  message: string;
  /** Beside the box to tick: "Unlock". */
  label: string;
  /** Anything else that must not change between the question and the answer. */
  binding?: unknown;
}

/** `unavailable` means that there is nobody to ask, or that the approval which came back does not hold. */
export type Answer = "approved" | "declined" | "unavailable";

/** What the toolkit adds to the app's own context on every call. */
export interface CallContext {
  signal: AbortSignal;
  surface: "mcp" | "cli";
  env: Env;
  /** The MCP client's own name for itself, which nothing verifies; `cli` in a terminal. */
  clientName: string;
  transport: "stdio" | "http" | "cli";
  identity?: Identity;
  /** True in read-only mode, and for a caller without the write scope. */
  readOnly: boolean;
  /** Whether the output goes to a terminal that wants colour. `render` is told the same. */
  colour?: boolean;
  /** Asks a person, at most once a call. Ask before any side effect: over MCP the call runs again with the answer. */
  approve(question: Question): Promise<Answer>;
  /** Names the document or record that the call is about, for analytics that opt in to it. */
  about(id: string): void;
  /** In a terminal, prints a result before the call has ended, as a command that follows something does. */
  emit(result: unknown): void;
  /** Writes one structured line to stderr. */
  log(message: string, fields?: Record<string, unknown>): void;
}

export interface ToolDefinition<Input extends z.ZodObject = z.ZodObject, Result = unknown, Context = object> {
  /** snake_case: the MCP tool's name. */
  name: string;
  /** The CLI command. Defaults to the name with dashes. */
  command?: string;
  /** Further names for the CLI command. */
  aliases?: string[];
  /** Set to offer the tool on one surface only. */
  only?: "mcp" | "cli";
  title: string;
  description: string;
  /** Unknown keys are always refused. */
  input: Input;
  /** Rewrites the schema that MCP clients see. Validation still uses `input`. */
  advertise?(schema: JsonSchema): JsonSchema | Promise<JsonSchema>;
  risk: Risk;
  /** A write tool that stays on in read-only mode, because its handler honours `ctx.readOnly`. */
  honoursReadOnly?: boolean;
  /** Whether these unvalidated arguments need the write scope. Defaults to whether `risk` is not `read`. */
  writes?(args: Record<string, unknown>, context: Context): boolean;
  /** The call only waits, so its signal aborts as soon as the server is told to stop. */
  waits?: boolean;
  /** Defaults to true for reads. */
  idempotent?: boolean;
  /** Defaults to true. Set false when the tool reaches only the app's own data. */
  openWorld?: boolean;
  /** Inputs that may be typed as bare words, in order. */
  positional?: (keyof z.input<Input> & string)[];
  examples?: { description: string; args: z.input<Input> }[];
  /** Text for a result that JSON does not suit; a list makes several content items. Undefined keeps the JSON. */
  render?(result: Result, surface: "mcp" | "cli", colour?: boolean): string | string[] | undefined;
  /** The structured result of a failed call. Defaults to `{error}`. */
  failure?(error: ToolError): Record<string, unknown>;
  /** The CLI's exit code for a call that succeeded. Defaults to 0. */
  exitCode?(result: Result): number;
  handler(args: z.output<Input>, ctx: Context & CallContext): Result | Promise<Result>;
}

export type Tool<Context = object> = ToolDefinition<z.ZodObject, unknown, Context> & { command: string };

/**
 * Describes a tool once; an app serves it as an MCP tool and as a CLI command.
 *
 * @example
 * const getNote = defineTool({
 *   name: "get_note", title: "Get a note", description: "Read one note by its id.",
 *   input: z.object({ id: z.number().int() }), risk: "read", positional: ["id"],
 *   handler: ({ id }) => ({ id, body: notes.get(id) }),
 * });
 */
export function defineTool<Input extends z.ZodObject, Result, Context = object>(
  definition: ToolDefinition<Input, Result, Context>,
): Tool<Context> {
  if (!/^[a-z][a-z0-9_]{0,63}$/.test(definition.name)) {
    throw new TypeError(`Tool name ${JSON.stringify(definition.name)} must be snake_case, at most 64 characters.`);
  }
  const command = definition.command ?? definition.name.replaceAll("_", "-");
  const input = definition.input.def.catchall ? definition.input : definition.input.strict();
  return { ...definition, command, input } as Tool<Context>;
}

/** Binds the context type once, so that every handler's `ctx` is typed. */
export function toolkit<Context>(): {
  defineTool<Input extends z.ZodObject, Result>(definition: ToolDefinition<Input, Result, Context>): Tool<Context>;
} {
  return { defineTool };
}
