import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { build } from "esbuild";
import { expect, test } from "vitest";

test("the binary lists its tools without loading the planner, a format or a dialect", async () => {
  const options = { bundle: true, format: "esm", platform: "node", packages: "external", write: false } as const;
  const { inputs } = (await build({ ...options, entryPoints: ["cli.ts"], metafile: true })).metafile;
  const loaded = new Set(["cli.ts"]);
  for (const file of loaded)
    for (const { kind, path } of inputs[file]?.imports ?? []) if (kind !== "dynamic-import") loaded.add(path);
  const heavy = /^(src\/plan\/draft|src\/(formats|markdown|dialects|prosemirror|engine|state)\/|yjs|htmlparser2|jose)/;
  expect(loaded).toContain("src/tools/execute.ts");
  expect([...loaded].filter((file) => heavy.test(file))).toEqual([]);
  // The bundle passes on what these files export only once, after they have run.
  expect([...loaded].filter((file) => file in inputs && /^export let /m.test(readFileSync(file, "utf8")))).toEqual([]);
});

test("a new process accepts the build's cache of compiled code", () => {
  const chunks = readFileSync("dist/cli.js", "utf8").match(/cli-chunk-\w+\.js/) ?? [];
  const program = `const { codeCache } = await import("./dist/${chunks[0]}");
    process.stdout.write(String(codeCache.script.cachedDataRejected));`;
  const rejected = execFileSync(process.execPath, ["--input-type=module", "-e", program], { encoding: "utf8" });
  expect(rejected, "after a change of Node's version, build again").toBe("false");
});
