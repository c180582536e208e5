import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { ApiError, NotFoundError } from "../errors.js";
import type { Env } from "../tool.js";
import type { Scope } from "./clients.js";
import type { Entry } from "./entry.js";

/** Claude Code rewrites its file as it runs, so its own program makes the change. That cannot update an entry. */
export async function addToClaudeCode(
  name: string,
  entry: Entry,
  earlier: Entry | undefined,
  scope: Scope,
  env: Env,
): Promise<void> {
  const claude = async (verb: string, ...rest: string[]): Promise<void> => {
    try {
      await promisify(execFile)("claude", ["mcp", verb, name, ...rest, "--scope", scope], { env, timeout: 60_000 });
    } catch (error) {
      // The error's own message repeats the command line, and so whatever the entry holds.
      const { code, stderr = "" } = error as { code?: unknown; stderr?: string };
      if (code !== "ENOENT") throw new ApiError(`claude mcp ${verb} failed: ${stderr.trim() || `status ${code}`}`);
      throw new NotFoundError("The claude program is not on the PATH.", {
        hint: "Install Claude Code. --dry-run prints the entry to add by hand.",
      });
    }
  };
  if (earlier) await claude("remove");
  try {
    await claude("add-json", JSON.stringify(entry));
  } catch (error) {
    if (earlier) await claude("add-json", JSON.stringify(earlier));
    throw error;
  }
}
