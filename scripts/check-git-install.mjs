import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { checkConsumer } from "./consumer.mjs";

// Installs the last commit outside the checkout: npm clones, builds and packs it, and fetches its dependencies.
// test/e2e/package.test.ts does the same for a tarball of the work tree, without the registry.
const project = mkdtempSync(join(tmpdir(), "coscribe-install-"));
try {
  const commit = execFileSync("git", ["rev-parse", "HEAD"], { encoding: "utf8" }).trim();
  const spec = `git+${pathToFileURL(process.cwd())}#${commit}`;
  writeFileSync(join(project, "package.json"), '{"private": true}');
  execFileSync("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", spec], { cwd: project });
  await checkConsumer(project);
  console.log("The git install works.");
} finally {
  rmSync(project, { recursive: true, force: true });
}
