import { readFileSync } from "node:fs";
import { catalogs } from "../../src/dialects/index.js";
import { textOf } from "../../src/document/catalog.js";
import { BLOCK_DIALECTS } from "../../src/document/model.js";
import { plainText } from "../../src/document/rich/text.js";
import { openFile } from "../../src/formats/index.js";
import { exportBlocks } from "../../src/markdown/export.js";
import { judged } from "../formats/markdown/judge.js";
import { command } from "../support/command.js";
import { inMemory, said } from "../support/in-memory.js";
import { lostWords } from "../support/servers/nodes.js";
import { damaged } from "./damage.js";
import { randomMarkdown } from "./random-markdown.js";
import { checkRefusal, checkSame, type Trial } from "./trial.js";

// Markdown that an agent sends to a document of blocks.

const CATALOGS = catalogs();
const ignore = () => {};

/** The paragraphs of the notation in which the samples are read, which has a form for every type of block. */
const NOTATION = (
  [
    ["notes", "blok2"],
    ["post", "editorjs"],
  ] as const
).flatMap(([name, dialect]) => {
  const file = openFile(readFileSync(`fixtures/samples/${name}.json`), CATALOGS[dialect]);
  return exportBlocks(file, file.catalog, true, ignore).split("\n\n");
});
const SIGNS = [
  ..."<>/\"'=:{}#[]$|\n",
  "\n\n",
  ":::",
  "<details>",
  "</details>",
  "<u>",
  "</span>",
  "<table><tr><td>",
  "<li>",
  "{#a}",
];

function randomNotation(trial: Trial): string {
  const start = trial.upTo(NOTATION.length);
  let text = NOTATION.slice(start, start + 1 + trial.upTo(4)).join("\n\n");
  while (trial.chance(0.6)) text = damaged(trial, text, SIGNS);
  return text;
}

export async function fuzzMarkdownInput(trial: Trial): Promise<void> {
  const catalog = CATALOGS[trial.pick(BLOCK_DIALECTS)];
  const markdown = trial.chance(0.6) ? randomMarkdown(trial) : randomNotation(trial);
  trial.note(catalog.dialect, markdown);
  const doc = inMemory(openFile(null, catalog));
  const result = await doc.run(command("markdown.insert", { markdown })).catch(checkRefusal);
  trial.count(result ? "batches judged" : "batches refused");
  if (!result || doc.file.size === 0) return;
  trial.note("read", exportBlocks(doc.file, doc.file.catalog, true, ignore));
  checkSame(
    said(openFile(doc.file.bytes, catalog, doc.file.pins)),
    said(doc.file),
    "the saved bytes open as other blocks",
  );
  // Tags and notation are words to the reference parser, and markup to us.
  if (/[<{$]|:::|\[[!^xX[]|^---/.test(markdown) || result.warnings.some(({ code }) => code !== "SCHEMA_ASSUMED"))
    return;
  const shown = judged(markdown).map((line) => line.replace(/^>*\w+|‹\w+›/g, ""));
  const held = said(doc.file).flatMap((block) =>
    doc.file.catalog.fields(block).map((field) => plainText(textOf(block, field))),
  );
  const words = (texts: string[]) => texts.join(" ").replaceAll("\uFEFF", " ");
  checkSame(lostWords(words(shown), words(held)), [], "words were lost without a warning");
}
