import { readFile } from "node:fs/promises";
import type { Readable, Writable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { messageOf, UsageError } from "../errors.js";
import type { Env } from "../tool.js";

const CONTROLS = /(?!\r\n)[^\P{Cc}\n\t]/gu;

/** The process as the command line sees it. */
export interface Io {
  env: Env;
  stdin: Readable;
  stdout: Writable;
  stderr: Writable;
}

export function isTerminal(stream: object): boolean {
  return "isTTY" in stream && stream.isTTY === true;
}

/**
 * Writes text that may quote others. A terminal gets no control character but tabs and line ends, and anything else
 * gets the text as it is. JSON leaves DEL and the C1 controls bare, so those become escapes, and it keeps its meaning.
 */
export function writeSafely(stream: Writable, text: string): void {
  const shown = (control: string): string => (control < " " ? "\uFFFD" : `\\u00${control.charCodeAt(0).toString(16)}`);
  stream.write(isTerminal(stream) ? text.replace(CONTROLS, shown) : text);
}

export function holdsControls(value: unknown): boolean {
  if (typeof value === "string") return value.search(CONTROLS) >= 0;
  return typeof value === "object" && value !== null && Object.entries(value).flat().some(holdsControls);
}

export function wantsColour({ stdout, env }: Io): boolean {
  return isTerminal(stdout) && !env.NO_COLOR && env.TERM !== "dumb";
}

/** Parses a flag's JSON: inline, from `@file`, or from standard input for `-`. */
export async function readJson(flag: string, value: string, io: Io): Promise<unknown> {
  try {
    const fromStdin = value === "-" || value === "@-";
    if (!fromStdin && !value.startsWith("@")) return JSON.parse(value);
    const bytes = await (fromStdin ? buffer(io.stdin) : readFile(value.slice(1)));
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch (error) {
    throw new UsageError(`${flag} could not be read as JSON: ${messageOf(error)}`, {
      hint: `Pass JSON, @file for a UTF-8 file, or - for standard input.`,
    });
  }
}
