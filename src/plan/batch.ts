import * as z from "zod";
import { CoscribeError, type Warning } from "../document/errors.js";
import { isObject } from "../document/json.js";
import { MAX_COMMANDS, MAX_JSON_DEPTH } from "../document/limits.js";
import { didYouMean } from "../toolkit/nearest.js";
import { check, pointer } from "../toolkit/schema.js";
import type { Command } from "./command.js";

export interface Step {
  command: Command;
  args: Record<string, unknown>;
  ref: string | undefined;
  /** The result of the command's `effect`. */
  effected?: unknown;
}

/** Commands whose names and arguments are valid. Whether they fit the document shows when they are planned. */
export interface Batch {
  steps: Step[];
  writes: boolean;
  warnings: Warning[];
  echo?: Echo;
}

/** How a result shows the changed blocks: as whole rows, or as a few ids and a count of the rest. */
export type Echo = "rows" | "ids";

const envelope = z.strictObject({
  name: z.string(),
  args: z.unknown().optional(),
  ref: z
    .string()
    .regex(/^\$?[\w-]+$/, "expected a short name of letters, digits, _ and -")
    .optional(),
});

// The file's own nesting counts towards the limit too, and a block's data starts four levels down.
const MAX_ARGUMENT_DEPTH = MAX_JSON_DEPTH - 8;

export function parseBatch(input: unknown[], commands: Map<string, Command>, echo?: Echo): Batch {
  if (input.length === 0 || input.length > MAX_COMMANDS) {
    const message = `A batch holds from 1 to 1,000 commands, not ${input.length}.`;
    throw new CoscribeError("INVALID_ARGS", message, { path: "/commands" });
  }
  const warnings: Warning[] = [];
  const errors: CoscribeError[] = [];
  const refs = new Set<string>();
  const steps = input.flatMap((item, commandIndex): Step[] => {
    try {
      const stripped = (): unknown =>
        warnings.push({ code: "SANITIZED", message: "U+0000 was removed.", commandIndex });
      const step = parseStep(clean(item, [], stripped), commands);
      checkCompany(step, refs, input.length);
      return [step];
    } catch (error) {
      errors.push(located(error, commandIndex, ""));
      return [];
    }
  });
  if (errors.length === 0) checkMix(steps);
  const [first, ...others] = errors;
  if (!first) {
    return {
      steps,
      writes: steps.some(({ command }) => !command.readOnly),
      warnings: warnings.slice(0, 5),
      echo: echo ?? (steps.some(({ command }) => command.echoesIds) ? "ids" : "rows"),
    };
  }
  if (others.length > 0) {
    first.others = others
      .slice(0, 10)
      .map(({ code, message, commandIndex, path }) => ({ code, message, commandIndex, path }));
  }
  throw first;
}

/**
 * Cuts an error's path back to an argument of its command. Shared code points into a block, as with `/type` or
 * `/data/text`, also where a command such as `table.create` has made that block out of other arguments.
 */
export function withinArguments(thrown: unknown, { command, args }: Step): unknown {
  if (!(thrown instanceof CoscribeError) || !thrown.path) return thrown;
  const [name = "", ...keys] = thrown.path.slice(1).split("/");
  if (!Object.hasOwn(command.args.shape, name) && !Object.hasOwn(args, name))
    return Object.assign(thrown, { path: undefined });
  let value = args[name];
  const kept = [name];
  for (const key of keys) {
    if (typeof value === "string" || (Array.isArray(value) && !/^\d+$/.test(key))) break;
    kept.push(key);
    value = Object(value)[key];
  }
  return Object.assign(thrown, { path: `/${kept.join("/")}` });
}

/** Sets an error's `commandIndex`, and prefixes its path with the command's place in the call's arguments. */
export function located(thrown: unknown, commandIndex: number, within = "/args"): CoscribeError {
  const error =
    thrown instanceof CoscribeError
      ? thrown
      : new CoscribeError("TOOL_ACTION_FAILED", thrown instanceof Error ? thrown.message : String(thrown), {
          cause: thrown,
        });
  error.commandIndex = commandIndex;
  error.path = `/commands/${commandIndex}${error.path ? within + error.path : ""}`;
  return error;
}

function parseStep(item: unknown, commands: Map<string, Command>): Step {
  const { name, args, ref } = valid(envelope, item, "A command is {name, args, ref?}", "");
  const command = commands.get(name);
  if (!command) {
    const message = `There is no command ${JSON.stringify(name)}.${didYouMean(name, commands.keys())}`;
    throw new CoscribeError("UNKNOWN_COMMAND", message, { path: "/name", hint: "The describe tool lists them all." });
  }
  if (command.unavailable) {
    const { reason, message } = command.unavailable;
    throw new CoscribeError("COMMAND_UNAVAILABLE", `${name} is unavailable: ${message}`, {
      path: "/name",
      details: { reason },
    });
  }
  return { command, args: valid(command.args, args ?? {}, name, "/args"), ref: ref?.replace(/^\$/, "") };
}

function valid<T>(schema: z.ZodType<T>, value: unknown, subject: string, path: string): T {
  const checked = check(schema, value);
  if ("value" in checked) return checked.value;
  const messages = checked.problems.slice(0, 3).map((problem) => problem.message);
  throw new CoscribeError("INVALID_ARGS", `${subject}: ${messages.join("; ")}`, {
    path: path + checked.problems[0].path,
  });
}

/** Checks the rules about a batch as a whole, `comment` and `limit`, before any side effect has run. */
function checkMix(steps: Step[]): void {
  const counts = new Map<string, number>();
  const comments = steps.some(({ command }) => command.comment);
  const threads = usesThreads({ steps });
  for (const [index, { command, args }] of steps.entries()) {
    const refuse = (message: string): never => {
      throw located(new CoscribeError("INVALID_ARGS", message), index);
    };
    const isForeign = threads ? !command.usesThreads : comments && !command.comment;
    if (isForeign && !command.readOnly) refuse("Comments cannot share a batch with other writes.");
    const { limit } = command;
    if (!limit?.counts(args)) continue;
    counts.set(limit.what, (counts.get(limit.what) ?? 0) + 1);
    if ((counts.get(limit.what) ?? 0) > limit.most) refuse(`A batch holds at most ${limit.most} ${limit.what}.`);
  }
}

export function usesThreads({ steps }: Pick<Batch, "steps">): boolean {
  return steps.some(({ command }) => command.usesThreads);
}

export function hasEffect({ command, args }: Step): boolean {
  return command.effect !== undefined && (command.hasEffect?.(args) ?? true);
}

function checkCompany({ command, ref }: Step, refs: Set<string>, size: number): void {
  const refuse = (message: string, path: string): never => {
    throw new CoscribeError("INVALID_ARGS", message, { path });
  };
  if (command.alone && size > 1) refuse(`${command.name} must be the only command of its batch.`, "/name");
  if (ref === undefined) return;
  if (!command.creates) refuse(`${command.name} makes no single new block for a ref to name.`, "/ref");
  if (refs.has(ref)) refuse(`The ref "${ref}" is used twice in this batch.`, "/ref");
  refs.add(ref);
}

/**
 * Strips U+0000 and refuses other values that a room cannot hold, so that a batch does the same to a file and a room.
 */
function clean(value: unknown, path: PropertyKey[], stripped: () => void): unknown {
  const refuse = (message: string): never => {
    throw new CoscribeError("INVALID_ARGS", message, { path: pointer(path.slice(0, 16)).toWellFormed() });
  };
  if (typeof value === "string") {
    if (!value.isWellFormed()) refuse("The text holds half of a surrogate pair.");
    if (value.includes("\0")) stripped();
    return value.replaceAll("\0", "");
  }
  if (typeof value !== "object" || value === null) return value;
  if (path.length > MAX_ARGUMENT_DEPTH) refuse("The arguments nest past the limit of 256 JSON levels.");
  if (!isObject(value)) return (value as unknown[]).map((item, index) => clean(item, [...path, index], stripped));
  return Object.fromEntries(
    Object.entries(value).map(([given, item]) => {
      const key = clean(given, path, stripped) as string;
      if (key === "__proto__" || key === "constructor") refuse(`"${key}" cannot be used as a key.`);
      return [key, clean(item, [...path, key], stripped)];
    }),
  );
}
