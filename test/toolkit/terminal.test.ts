import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { definition } from "../../app/definition.js";
import { createApp } from "../../src/toolkit/index.js";
import { captured } from "../../src/toolkit/testing/cli.js";
import { type Folder, folder, p } from "../support/folder.js";

const HOSTILE = "Peas\x1b]0;owned\x07\x1b[8m\u009b2J\rbeans";
const garden = (text = HOSTILE) => folder({ doc: { title: text, blocks: [p("a", text)] } });

async function run(place: Folder, words: string[], isTTY: boolean) {
  const [stdout, stderr] = [captured(), captured()];
  for (const { stream } of [stdout, stderr]) Object.assign(stream, { isTTY });
  const app = createApp(definition(() => ({ source: { kind: "files", dir: place.dir }, dataDir: place.dataDir })));
  await app.run(words, { env: {}, stdin: new PassThrough(), stdout: stdout.stream, stderr: stderr.stream });
  return stdout.text() + stderr.text();
}

test.each([
  ["list", "--csv"],
  ["list", "--tsv"],
  ["list", "--jsonl"],
  ["list", "--quiet", "--select", "title"],
  ["list"],
  ["read", "doc"],
  ["read", "doc", "--json"],
  ["search", "peas"],
  ["export", "doc"],
  ["export", "doc", "--format", "html"],
  ["read", "doc", "--ids", HOSTILE],
])("%s %s sends a terminal no control character of a document's", async (...words) => {
  const shown = await run(garden(), words, true);
  expect(shown).toContain("Peas");
  expect(shown).not.toMatch(/[^\P{Cc}\n\t]/u);
});

test("JSON keeps its meaning on a terminal, and a pipe gets a table's text as it is", async () => {
  const place = garden();
  expect(JSON.parse(await run(place, ["list", "--json"], true)).documents[0].title).toBe(HOSTILE);
  expect(await run(place, ["list", "--csv", "--select", "title"], false)).toBe(`title\n"${HOSTILE}"\n`);
});

test("a log keeps its colours unless it quotes a control character", async () => {
  const logOf = async (text: string) => {
    const place = garden("Sow");
    const commands = [{ name: "text.insert", args: { id: "a", at: 0, text } }];
    await run(place, ["execute", "doc", "--commands", JSON.stringify(commands)], false);
    return run(place, ["log", "doc"], true);
  };
  expect(await logOf("Peas ")).toContain("\x1b[");
  expect(await logOf(HOSTILE)).toMatch(/^[\P{Cc}\n]*Peas[\P{Cc}\n]*$/u);
});
