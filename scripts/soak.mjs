import { spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { build } from "esbuild";

// Runs the long tests of test/soak/ on today's source. docs/internals/testing.md has its arguments and settings.

// Inside the project, where the bundle finds its packages. Not in dist/, which a build empties and npm packs.
const outfile = `.soak-${process.pid}.mjs`;
await build({
  entryPoints: ["test/soak/main.ts"],
  outfile,
  bundle: true,
  packages: "external",
  platform: "node",
  format: "esm",
  sourcemap: "inline",
  logLevel: "warning",
});
// Ctrl-C reaches the soak too, and this process outlives it to remove the bundle.
process.on("SIGINT", () => {});
// Source maps slow down every error that is made, so only a replay has them.
// A long run makes mostly short-lived objects, which a larger young generation collects more cheaply. Every core has
// a worker, so threads that help the collector only add work.
const flags = process.env.COSCRIBE_SEED
  ? ["--enable-source-maps"]
  : ["--max-semi-space-size=64", "--single-threaded-gc"];
const { status } = spawnSync(process.execPath, [...flags, outfile, ...process.argv.slice(2)], { stdio: "inherit" });
rmSync(outfile);
process.exitCode = status ?? 1;
