import { app } from "../../cli.js";
import { cli as run } from "../../src/toolkit/testing/cli.js";
import type { Loose } from "./folder.js";

/**
 * Runs one command line in this process, with only the given variables and an engine of its own.
 * Where the process itself matters, use `runBinary`, which takes many times as long.
 */
export async function cli(args: string[], env: Record<string, string> = {}, stdin = "") {
  const result = await run(app, args, { env, stdin });
  return { ...result, json: (): Loose => JSON.parse(result.stdout) };
}
