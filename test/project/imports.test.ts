import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { folder } from "../support/folder.js";

test("the import check reads TypeScript and fails on each kind of breach", () => {
  const { root } = folder();
  const uses = (path: string) => `import type { T } from "${path}";\nexport type U = T;\n`;
  const leaf = "export type T = string;\n";
  const breaches = [
    ["toolkit-imports-one-way", "src/toolkit/a.ts", "../document/leaf.js"],
    ["document-imports-one-way", "src/document/a.ts", "../dialects/leaf.js"],
    ["pure-uses-little-of-the-toolkit", "src/read/a.ts", "../toolkit/runtime.js"],
    ["formats-stay-behind-their-seam", "src/store/a.ts", "../formats/json/leaf.js"],
    ["layouts-stay-behind-their-seam", "src/live/a.ts", "../room/blok/leaf.js"],
    ["room-imports-one-way", "src/room/a.ts", "../engine/leaf.js"],
    ["relay-imports-one-way", "src/relay/a.ts", "../../commands/leaf.js"],
    ["pure-does-no-io", "src/plan/a.ts", "node:fs"],
    ["web-imports-pure-code", "web/a.ts", "../src/engine/leaf.js"],
    ["no-cycles", "src/state/a.ts", "./b.js"],
  ];
  const files = {
    "src/document/leaf.ts": leaf,
    "src/toolkit/runtime.ts": leaf,
    "src/engine/leaf.ts": leaf,
    "src/dialects/leaf.ts": leaf,
    "src/formats/json/leaf.ts": leaf,
    "src/room/blok/leaf.ts": leaf,
    "commands/leaf.ts": leaf,
    "src/state/b.ts": uses("./a.js"),
    "src/engine/allowed.ts": uses("../document/leaf.js"),
    ...Object.fromEntries(breaches.map(([, file, target]) => [file, uses(target)])),
  };
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), text);
  }
  const script = resolve("scripts/check-imports.mjs");
  const { status, stdout } = spawnSync(process.execPath, [script], {
    cwd: root,
    env: { NO_COLOR: "1" },
    encoding: "utf8",
  });
  for (const [rule, file] of breaches) expect(stdout).toContain(`${rule}: ${file}`);
  expect(stdout).not.toContain("allowed.ts");
  expect(status).toBe(breaches.length);
});

test("the linter refuses a comparison of a dialect's name, except where dialects and formats are defined", () => {
  const { root } = folder();
  for (const path of ["biome.json", "scripts/lint", ".gitignore"]) cpSync(path, join(root, path), { recursive: true });
  const asks = {
    "src/plan/equal.ts": 'export const is = (name: string): boolean => name === "editorjs";',
    "web/unequal.ts": 'export const is = (name: string): boolean => "blok2" !== name;',
    "commands/case.ts": 'export function is(name: string): void { switch (name) { case "blok1": } }',
    "src/dialects/allowed.ts": 'export const is = (name: string): boolean => name === "editorjs";',
    "src/plan/allowed.ts": 'export const is = (name: string): boolean => name === "list";',
  };
  for (const [file, text] of Object.entries(asks)) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), text);
  }
  const { stdout } = spawnSync(resolve("node_modules/.bin/biome"), ["lint", "--reporter=github"], {
    cwd: root,
    encoding: "utf8",
  });
  const refused = [...stdout.matchAll(/file=([^,]+),.*Ask the dialect's rules/g)].map(([, file]) =>
    file.replace(`${root}/`, ""),
  );
  expect(refused.sort()).toEqual(["commands/case.ts", "src/plan/equal.ts", "web/unequal.ts"]);
});
