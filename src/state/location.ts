import { createHash } from "node:crypto";
import { join, resolve } from "node:path";
import envPaths from "env-paths";

export function shortHash(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}

/** The start of the path of every file that is kept for one source. */
export function statePrefix(dataDir: string | undefined, sourceKey: string): string {
  return join(dataDir ? resolve(dataDir) : envPaths("coscribe", { suffix: "" }).data, shortHash(sourceKey));
}
