import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { folder } from "../support/folder.js";

test("the import check reads TypeScript and fails on each kind of breach", () => {
  const { root } = folder();
  const uses = (path: string) => `import type { T } from "${path}";\nexport type U = T;\n`;
  const leaf = "export type T = string;\n";
  const breaches = [
    ["toolkit-imports-one-way", "src/toolkit/a.ts", "../document/leaf.js"],
    ["document-imports-one-way", "src/document/a.ts", "../toolkit/runtime.js"],
    ["room-imports-one-way", "src/room/a.ts", "../handles/leaf.js"],
    ["relay-imports-one-way", "src/relay/a.ts", "../../commands/leaf.js"],
    ["pure-does-no-io", "src/interpreter/a.ts", "node:fs"],
    ["web-imports-pure-code", "web/a.ts", "../src/handles/leaf.js"],
    ["no-cycles", "src/state/a.ts", "./b.js"],
  ];
  const files = {
    "src/document/leaf.ts": leaf,
    "src/toolkit/runtime.ts": leaf,
    "src/handles/leaf.ts": leaf,
    "commands/leaf.ts": leaf,
    "src/state/b.ts": uses("./a.js"),
    "src/handles/allowed.ts": uses("../document/leaf.js"),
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
