import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { checkConsumer } from "./consumer.mjs";

// Installs the package outside the checkout, from a tarball of the work tree and from the last commit.
const scratch = mkdtempSync(join(tmpdir(), "coscribe-install-"));
const run = async (cwd, command, ...args) => (await promisify(execFile)(command, args, { cwd })).stdout.trim();

const SPECS = {
  tarball: async () => join(scratch, await run(".", "npm", "pack", "--silent", "--pack-destination", scratch)),
  git: async () => `git+${pathToFileURL(process.cwd())}#${await run(".", "git", "rev-parse", "HEAD")}`,
};

async function check([name, specOf]) {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), '{"private": true}');
  await run(project, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", await specOf());
  await checkConsumer(project);
  console.log(`The ${name} install works.`);
}

// Both must have ended before their folder is removed.
const outcomes = await Promise.allSettled(Object.entries(SPECS).map(check));
rmSync(scratch, { recursive: true, force: true });
for (const { status, reason } of outcomes) if (status === "rejected") throw reason;
