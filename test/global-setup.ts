import { execFileSync } from "node:child_process";
import { chmodSync, mkdtempSync, rmSync, statfsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { hasPostgres, startPostgres } from "../scripts/services.mjs";

declare module "vitest" {
  interface ProvidedContext {
    /** The port of the Postgres server that test files share. */
    postgresPort: number;
  }
}

const MEMORY = "/dev/shm";
const NEEDED_BYTES = 4 * 2 ** 30;

/** Every save is flushed, which takes no time in memory. A container's /dev/shm is often too small, though. */
function scratchParent(): string {
  if (process.env.TMPDIR) return tmpdir();
  try {
    const { bavail, bsize } = statfsSync(MEMORY);
    return bavail * bsize >= NEEDED_BYTES ? MEMORY : tmpdir();
  } catch {
    return tmpdir();
  }
}

/** Once for a run: builds the binary if it is out of date, makes the folder for scratch files, and starts Postgres. */
export default async function setup(project: TestProject) {
  execFileSync(process.execPath, ["scripts/ensure.mjs"], { stdio: "inherit" });

  const scratch = mkdtempSync(join(scratchParent(), "coscribe-tests-"));
  // Under root, Postgres runs as another user, who must be able to reach its folder.
  chmodSync(scratch, 0o711);
  process.env.TMPDIR = scratch;

  const postgres = hasPostgres ? await startPostgres() : undefined;
  if (postgres) project.provide("postgresPort", postgres.port);
  return async () => {
    await postgres?.remove();
    rmSync(scratch, { recursive: true, force: true });
  };
}
