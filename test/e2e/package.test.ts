import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { checkConsumer } from "../../scripts/consumer.mjs";
import { folder } from "../support/folder.js";

test("the packed package and the example app work outside the checkout, with only its declared dependencies", async () => {
  const { root } = folder();
  const project = join(root, "project");
  const installed = join(project, "node_modules/coscribe");
  mkdirSync(installed, { recursive: true });
  execFileSync(process.execPath, ["scripts/ensure.mjs", "--types"]);
  // The `prepare` script would build again, and rewrite dist/ under the other tests.
  const pack = ["pack", "--ignore-scripts", "--silent", "--pack-destination", root];
  const packed = execFileSync("npm", pack, { encoding: "utf8" });
  execFileSync("tar", ["-xzf", join(root, packed.trim()), "-C", installed, "--strip-components=1"]);
  const link = (name: string, target: string) => {
    const path = join(project, "node_modules", name);
    mkdirSync(dirname(path), { recursive: true });
    symlinkSync(target, path);
  };
  const { dependencies, bin } = JSON.parse(readFileSync(join(installed, "package.json"), "utf8"));
  for (const name of Object.keys(dependencies)) link(name, resolve("node_modules", name));
  link(".bin/coscribe", join(installed, bin.coscribe));
  await checkConsumer(project);

  // The example app takes every feature of the toolkit through both surfaces.
  cpSync("examples/bikes", join(project, "bikes"), { recursive: true });
  const options = { cwd: join(project, "bikes"), encoding: "utf8" } as const;
  const { status, stdout } = spawnSync(process.execPath, ["--test", "--test-reporter=tap"], options);
  expect([status, stdout], stdout).toEqual([0, expect.stringMatching(/^# pass 15$/m)]);
}, 180_000);

test("the lock file names no registry host", () => {
  expect(readFileSync("package-lock.json", "utf8")).not.toContain('"resolved"');
});
