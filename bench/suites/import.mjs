// `coscribe import` of one file and of a folder, beside a tenth of each.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { prose } from "../lib/documents.mjs";
import { row } from "../lib/report.mjs";
import { interleave, timed } from "../lib/sample.mjs";

const BIN = fileURLToPath(new URL("../../bin/coscribe.mjs", import.meta.url));

/** Five blocks. */
const section = (at) =>
  `## ${prose(at, 30)}\n\n${prose(at + 1, 150)} **bold** [link](/a${at})\n\n- ${prose(at + 2, 40)}\n  - ${prose(at + 3, 40)}\n\n\`\`\`js\nsow(${at});\n\`\`\`\n\n`;

export default async function suite(scratch) {
  const side = (files, sections) => {
    const notes = scratch.folder();
    const markdown = Array.from({ length: sections }, (_, at) => section(at)).join("");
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
    file: side(1, 1000),
    bigFile: side(1, 10_000),
    folder: side(100, 4),
    bigFolder: side(1000, 4),
  };
  const { start, ...times } = await interleave(sides, { rounds: 3 });
  // Starting the process costs the same at any size, and would flatter the ratio.
  const net = (name) => times[name] - start;
  return [
    row("Import a file of 50,000 blocks", net("bigFile"), net("file"), "5,000", 12),
    row("Import a folder of 1,000 files", net("bigFolder"), net("folder"), "100", 12),
  ];
}
