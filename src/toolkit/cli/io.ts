import { readFile } from "node:fs/promises";
import type { Readable, Writable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { messageOf, UsageError } from "../errors.js";
import type { Env } from "../tool.js";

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
