import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { checkConsumer } from "./consumer.mjs";

// Installs the package outside the checkout, from a tarball of the work tree and from the last commit.
const scratch = mkdtempSync(join(tmpdir(), "coscribe-install-"));
const npm = (cwd, ...args) => execFileSync("npm", [...args, "--loglevel=error"], { cwd, stdio: "inherit" });

try {
  npm(".", "pack", "--pack-destination", scratch);
  const commit = execFileSync("git", ["rev-parse", "HEAD"], { encoding: "utf8" }).trim();
  const specs = {
    tarball: join(scratch, readdirSync(scratch)[0]),
    git: `git+${pathToFileURL(process.cwd())}#${commit}`,
  };
  for (const [name, spec] of Object.entries(specs)) {
    const project = join(scratch, name);
    mkdirSync(project);
    writeFileSync(join(project, "package.json"), '{"private": true}');
    npm(project, "install", "--prefer-offline", "--no-audit", "--no-fund", spec);
    await checkConsumer(project);
    console.log(`The ${name} install works.`);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
