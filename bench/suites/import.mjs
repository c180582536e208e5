// `coscribe import` of one file and of a folder, beside a tenth of each and beside markdown-it's parse.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { prose } from "../lib/documents.mjs";
import { row } from "../lib/report.mjs";
import { interleave, timed } from "../lib/sample.mjs";

const BIN = fileURLToPath(new URL("../../bin/coscribe.mjs", import.meta.url));

/** Parses standard input in a new process, as cold as an import is, and prints the milliseconds of the parse alone. */
const PARSE = `
  import { readFileSync } from "node:fs";
  import markdownIt from ${JSON.stringify(import.meta.resolve("markdown-it"))};
  const [parser, text] = [markdownIt(), readFileSync(0, "utf8")];
  const start = performance.now();
  parser.parse(text, {});
  console.log(performance.now() - start);`;

/** Five blocks. */
const section = (at) =>
  `## ${prose(at, 30)}\n\n${prose(at + 1, 150)} **bold** [link](/a${at})\n\n- ${prose(at + 2, 40)}\n  - ${prose(at + 3, 40)}\n\n\`\`\`js\nsow(${at});\n\`\`\`\n\n`;

const sectionsOf = (count) => Array.from({ length: count }, (_, at) => section(at)).join("");

function parsing(sections) {
  const options = { input: sectionsOf(sections), env: {}, encoding: "utf8" };
  return () => Number(execFileSync(process.execPath, ["--input-type=module", "--eval", PARSE], options));
}

export default async function suite(scratch) {
  const side = (files, sections) => {
    const notes = scratch.folder();
    const markdown = sectionsOf(sections);
    for (let at = 0; at < files; at++) writeFileSync(join(notes, `n${at}.md`), markdown);
    return async () => {
      const source = scratch.folder();
      const env = { COSCRIBE_SOURCE: `files:${source}`, COSCRIBE_DATA_DIR: scratch.folder() };
      const time = await timed(() => promisify(execFile)(process.execPath, [BIN, "import", notes], { env }));
      assert.equal(readdirSync(source).filter((name) => name.endsWith(".json")).length, files);
      assert.equal(JSON.parse(readFileSync(join(source, "n0.json"), "utf8")).blocks.length, 5 * sections);
      return time;
    };
  };
  const sides = {
    start: side(1, 1),
    parseStart: parsing(1),
    parse: parsing(2000),
    parsedFile: side(1, 2000),
    file: side(1, 1000),
    bigFile: side(1, 10_000),
    folder: side(100, 4),
    bigFolder: side(1000, 4),
  };
  const { start, ...times } = await interleave(sides, { rounds: 3 });
  // Starting the process costs the same at any size, and would flatter the ratio.
  const net = (name) => times[name] - start;
  return [
    row("Import a file of 10,000 blocks", net("parsedFile"), times.parse - times.parseStart, "markdown-it", 4),
    row("Import a file of 50,000 blocks", net("bigFile"), net("file"), "5,000", 12),
    row("Import a folder of 1,000 files", net("bigFolder"), net("folder"), "100", 12),
  ];
}
