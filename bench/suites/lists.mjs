// One word in a list of 50,000 items, beside one word in a document of paragraphs that has the same bytes.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { asTiptap, blockId, marker, paragraphs, prose } from "../lib/documents.mjs";
import { row } from "../lib/report.mjs";
import { interleave, timed } from "../lib/sample.mjs";
import { startCoscribe } from "../lib/stdio.mjs";

const ITEMS = 50_000;
const COLUMNS = 5;
const TARGET = 3;

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const item = (index) => `${marker(index)} ${prose(index, 40)}`;
const textOf = ({ data }) => data.text[0].text;
const json = (root) => `${JSON.stringify(root, null, 2)}\n`;
const editorJs = (blocks) => json({ time: 1, blocks, version: "2.31.0" });
const editorJsProse = (blocks) => editorJs(blocks.map((block) => ({ ...block, data: { text: textOf(block) } })));

const KINDS = [
  {
    name: "an Editor.js list of 50,000 items",
    list() {
      const items = times(ITEMS, (at) => ({ content: item(at), meta: {}, items: [] }));
      return editorJs([{ id: "list", type: "list", data: { style: "unordered", meta: {}, items } }]);
    },
    prose: editorJsProse,
  },
  {
    name: "an Editor.js table of 50,000 cells",
    list() {
      const content = times(ITEMS / COLUMNS, (at) => times(COLUMNS, (column) => item(at * COLUMNS + column)));
      return editorJs([{ id: "table", type: "table", data: { withHeadings: false, content } }]);
    },
    prose: editorJsProse,
  },
  {
    name: "a Markdown list of 50,000 items",
    extension: "md",
    list: () => times(ITEMS, (at) => `- ${item(at)}\n`).join(""),
    prose: (blocks) => blocks.map((block) => `${textOf(block)}\n`).join("\n"),
  },
  {
    name: "a Blok list of 50,000 items",
    list() {
      const data = (at) => ({ style: "unordered", text: [{ text: item(at) }] });
      return json({ blocks: times(ITEMS, (at) => ({ id: blockId(at), type: "list", data: data(at) })) });
    },
    prose: (blocks) => json({ blocks }),
  },
  {
    name: "a Tiptap list of 50,000 items",
    list() {
      const paragraph = (at) => ({ type: "paragraph", content: [{ type: "text", text: item(at) }] });
      const content = times(ITEMS, (at) => ({ type: "listItem", content: [paragraph(at)] }));
      return json({ type: "doc", content: [{ type: "bulletList", content }] });
    },
    prose: (blocks) => json(asTiptap(blocks)),
  },
];

export default async function lists(scratch) {
  const rows = [];
  for (const { name, extension = "json", list, prose: asProse } of KINDS) {
    const text = list();
    const count = Math.round((1000 * text.length) / asProse(paragraphs(1000)).length);
    const sides = {
      list: await editor(scratch, extension, text, ITEMS),
      prose: await editor(scratch, extension, asProse(paragraphs(count)), count),
    };
    const time = await interleave({ list: sides.list.sample, prose: sides.prose.sample }, ROUNDS);
    for (const { close } of Object.values(sides)) await close();
    rows.push(
      row(`One word in ${name}`, time.list.edit, time.prose.edit, "paragraphs", TARGET),
      row("Its undo", time.list.undo, time.prose.undo, "paragraphs", TARGET),
    );
  }
  return rows;
}

const ROUNDS = { rounds: 15, warmUp: 3 };
const MARKED = ROUNDS.rounds + ROUNDS.warmUp;

/** Opens a document of `count` marked texts. Each sample edits another, undoes that, and redoes it so that edits add up. */
async function editor(scratch, extension, text, count) {
  const folder = scratch.folder();
  const path = join(folder, `doc.${extension}`);
  writeFileSync(path, text);
  const server = await startCoscribe(scratch, folder);
  const { handle } = await server.call("doc_open", { documentId: extension === "md" ? "doc.md" : "doc", write: true });
  const execute = (...commands) => server.call("doc_execute", { handle, commands });
  const markers = times(MARKED, (round) => marker((round * 7919) % count));
  const { results } = await execute(...markers.map((text) => ({ name: "doc.find", args: { text } })));
  const sample = async (round) => {
    const [find, word, [{ id, field }]] = [markers[round], `new${round}x`, results[round].matches];
    const before = readFileSync(path);
    const edit = await timed(() => execute({ name: "text.replace", args: { id, field, range: { find }, with: word } }));
    const after = readFileSync(path);
    assert(after.includes(word) && !after.includes(find), `${path} does not hold the edit`);
    const undo = await timed(() => execute({ name: "history.undo" }));
    assert(readFileSync(path).equals(before), `${path} is not as it was`);
    await execute({ name: "history.redo" });
    return { edit, undo };
  };
  return { sample, close: server.close };
}
