// Runs every suite in bench/suites, or those named as arguments, and prints one table. Exits with 1 if a target is missed.
import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { isMet, table } from "./lib/report.mjs";
import { withScratch } from "./lib/scratch.mjs";

const folder = new URL("suites/", import.meta.url);
const known = readdirSync(folder).flatMap((file) => (file.endsWith(".mjs") ? [file.slice(0, -".mjs".length)] : []));
const names = process.argv.length > 2 ? process.argv.slice(2) : known;
const unknown = names.find((name) => !known.includes(name));
if (unknown !== undefined) {
  console.error(`There is no suite "${unknown}". The suites are: ${known.join(", ")}.`);
  process.exit(2);
}

const rows = [];
for (const suite of names) {
  console.error(`Running ${suite}…`);
  const { default: run } = await import(new URL(`${suite}.mjs`, folder));
  for (const row of await withScratch(run)) rows.push({ suite, ...row });
}
console.log(`Node ${process.versions.node}, ${process.platform}, ${cpus().length} × ${cpus()[0]?.model}\n`);
console.log(table(rows));
process.exitCode = rows.every(isMet) ? 0 : 1;
