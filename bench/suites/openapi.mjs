// GitHub's OpenAPI description as tools. npm fetches it (29 MB, MIT), so it is no dependency of the project.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import { connect } from "../../dist/testing.js";
import { createApp, fromOpenAPI } from "../../dist/toolkit.js";
import { row } from "../lib/report.mjs";
import { interleave } from "../lib/sample.mjs";

const PACKAGE = "@octokit/openapi@23.0.2";
const FILE = "package/generated/api.github.com.json";
const METHOD = /^(get|put|post|delete|options|head|patch|trace)$/;

// A program makes its tools once, as it starts, so each sample is a new process.
const SAMPLE = `
  import { readFileSync } from "node:fs";
  import { fromOpenAPI } from ${JSON.stringify(new URL("../../dist/toolkit.js", import.meta.url))};
  const text = readFileSync(process.argv[1], "utf8");
  const start = performance.now();
  const document = JSON.parse(text);
  const parsed = performance.now();
  const { length } = fromOpenAPI(document, { execute() {}, typedOutput: process.argv[2] === "typed" });
  console.log(JSON.stringify({ parse: parsed - start, make: performance.now() - parsed, length }));`;

export default async function suite(scratch) {
  const cwd = scratch.folder();
  const tarball = execFileSync("npm", ["pack", "--silent", "--prefer-offline", PACKAGE], { cwd, encoding: "utf8" });
  execFileSync("tar", ["-xzf", tarball.trim(), FILE], { cwd });
  const path = join(cwd, FILE);
  const side = (kind) => () =>
    JSON.parse(execFileSync(process.execPath, ["--input-type=module", "-e", SAMPLE, path, kind]));
  const { plain, typed } = await interleave({ plain: side("plain"), typed: side("typed") }, { rounds: 7 });

  const document = JSON.parse(readFileSync(path, "utf8"));
  const operations = Object.values(document.paths)
    .flatMap(Object.keys)
    .filter((key) => METHOD.test(key)).length;
  const skipped = [];
  const tools = fromOpenAPI(document, { execute() {}, typedOutput: true, onSkip: (skip) => skipped.push(skip) });
  const client = await connect(createApp({ name: "github", version: "1.0.0", tools }));
  const listed = await client.listTools().finally(client.close);
  assert.deepEqual([plain.length, typed.length], [listed.length, listed.length]);
  for (const { operation, reason } of skipped) console.error(`Skipped ${operation}: ${reason}`);

  const ajv = new Ajv2020({ strict: false, validateFormats: false, logger: false, code: { optimize: false } });
  const schemas = listed.flatMap(({ inputSchema, outputSchema }) => [inputSchema, outputSchema ?? []].flat());
  const refused = schemas.filter((schema) => {
    try {
      return !ajv.compile(schema);
    } catch (error) {
      console.error(error.message);
      return true;
    }
  });
  const unexplained = operations - listed.length - skipped.filter(({ reason }) => reason).length;
  return [
    {
      name: "Operations that become tools",
      unit: "tools",
      value: listed.length,
      baseline: operations,
      against: "all",
      least: 0.998,
    },
    { name: "Operations left out with no reason", unit: "operations", value: unexplained, target: 0 },
    row("Make the tools", plain.make, plain.parse, "JSON.parse", 10),
    row("The same, with typedOutput", typed.make, typed.parse, "JSON.parse", 10),
    {
      name: `Of ${schemas.length.toLocaleString("en")} schemas, refused by Ajv 2020`,
      unit: "schemas",
      value: refused.length,
      target: 0,
    },
  ];
}
