import type { Outcome } from "../../results/outcome.js";
import { type Io, writeSafely } from "../io.js";

export type Output = "text" | "json" | "compact";

/**
 * Takes `--json` and `--compact` out of a command line first, so that they apply even to an error in parsing the rest.
 */
export function outputOf(argv: string[]): { output: Output; rest: string[] } {
  const end = argv.includes("--") ? argv.indexOf("--") : argv.length;
  const flags = argv.slice(0, end);
  const output = flags.includes("--compact") ? "compact" : flags.includes("--json") ? "json" : "text";
  return { output, rest: argv.filter((word, index) => index >= end || !["--json", "--compact"].includes(word)) };
}

/** Writes an outcome and returns its exit code. An error always goes to stderr, as one line of JSON. */
export function print(outcome: Outcome, output: Output, io: Io, command: string): number {
  const { error, exitCode } = outcome;
  if (error) {
    const { message, ...rest } = error.toJSON();
    const hint = error.hint ?? (error.code === "INVALID_ARGS" ? `Run \`${command} --help\`.` : undefined);
    writeSafely(io.stderr, `${JSON.stringify({ error: message, ...rest, hint })}\n`);
    if (output === "text") return exitCode;
  }
  writeSafely(io.stdout, bodyOf(outcome, output));
  return exitCode;
}

export function bodyOf({ data, text }: Pick<Outcome, "data" | "text">, output: Output): string {
  if (output === "text" && Array.isArray(text) && text.length === 0) return "";
  const body =
    output === "text" && text !== undefined
      ? [text].flat().join("\n")
      : JSON.stringify(data, null, output === "compact" ? 0 : 2);
  return body.endsWith("\n") ? body : `${body}\n`;
}
