// Shapes that invite quadratic work, each at two sizes. Ten times the size is 10× the time if linear, and 100× if not.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { blockId, marker, paragraph, paragraphs, prose, writeDocument } from "../lib/documents.mjs";
import { row } from "../lib/report.mjs";
import { interleave, timed } from "../lib/sample.mjs";
import { startCoscribe } from "../lib/stdio.mjs";

/** One sample is enough to tell 10× from 100×. */
const ROUGH = { target: 20, rounds: 1 };
/** The shapes that were once slow. Their tighter target takes a median, unless a sample takes many seconds. */
const STRICT = { target: 12, rounds: 3 };

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const replace = (args, find, all) => ({ name: "text.replace", args: { ...args, range: { find, all }, with: "new" } });

function container(type, data, size) {
  const children = paragraphs(size).map((block) => ({ ...block, parent: "box" }));
  return [{ id: "box", type, data, content: children.map(({ id }) => id) }, ...children, paragraph("last", "End")];
}

const toggle = (size) => container("toggle", { text: [{ text: "Box" }] }, size);

function tabs(size) {
  const [tab, ...rest] = container("tab", { title: "Box" }, size);
  return [{ id: "tabs", type: "tabs", data: {}, content: ["box"] }, { ...tab, parent: "tabs" }, ...rest];
}

/** A kilobyte for each `size`, with a word to replace in each. */
const longParagraph = (word) => (size) => [
  paragraph("long", times(size, (at) => `${word(at)} ${prose(at, 991)} `).join("")),
];

function editorList(size) {
  const items = times(size, (at) => ({ content: `${marker(0)} ${prose(at, 40)}`, meta: {}, items: [] }));
  return [{ id: "list", type: "list", data: { style: "unordered", meta: {}, items } }];
}

const CASES = [
  {
    name: "Delete a container of 20,000",
    size: 20_000,
    blocks: tabs,
    commands: () => [{ name: "block.delete", args: { id: "tabs" } }],
  },
  {
    name: "Duplicate a container of 20,000",
    size: 20_000,
    blocks: toggle,
    commands: () => [{ name: "block.duplicate", args: { id: "box" } }],
  },
  {
    name: "Lift 20,000 children",
    size: 20_000,
    blocks: toggle,
    commands: () => [{ name: "block.delete", args: { id: "box" } }],
  },
  {
    name: "Replace 1,000 matches in a 1 MB paragraph",
    size: 1000,
    blocks: longParagraph(() => marker(0)),
    commands: () => [replace({ id: "long" }, marker(0), true)],
  },
  {
    name: "Edit an Editor.js list of 50,000 items",
    size: 50_000,
    ...STRICT,
    blocks: editorList,
    commands: (size) => [replace({ id: "list", field: `items.${size / 2}.content` }, marker(0))],
  },
  {
    name: "Replace in every item of an Editor.js list of 50,000",
    size: 50_000,
    target: STRICT.target,
    blocks: editorList,
    commands: () => [{ name: "doc.replace", args: { find: marker(0), with: "new" } }],
  },
  {
    name: "Insert a twin before 100,000 identical blocks without ids",
    size: 100_000,
    blocks: (size) => times(size, () => ({ type: "paragraph", data: { text: "Same" } })),
    commands: () => [{ name: "block.insert", args: { type: "paragraph", data: { text: "Same" }, position: "start" } }],
  },
  {
    name: "Edit 1,000 of 10,000 blocks in one batch",
    size: 1000,
    blocks: (size) => paragraphs(size * 10),
    commands: (size) => times(size, (at) => replace({ id: blockId(at * 10) }, marker(at * 10))),
  },
];

async function readUnclosed(scratch, count) {
  const folder = scratch.folder();
  for (const id of ["warm", "timed"])
    writeDocument(folder, id, [{ id: "open", type: "paragraph", data: { text: "<b>x".repeat(count) } }]);
  const server = await startCoscribe(scratch, folder);
  const read = async (documentId) => {
    const { handle } = await server.call("doc_open", { documentId });
    await server.call("doc_read", { handle });
  };
  await read("warm");
  const time = await timed(() => read("timed"));
  await server.close();
  return time;
}

/** By their number of files. Samples share them, since so many files are slow to write and to delete. */
const fullFolders = new Map();

async function listAll(scratch, count) {
  const folder = fullFolders.get(count) ?? scratch.folder();
  if (!fullFolders.has(count)) for (let at = 0; at < count; at++) writeDocument(folder, `file-${at}`, paragraphs(1));
  fullFolders.set(count, folder);
  const server = await startCoscribe(scratch, folder);
  await server.call("doc_list_documents", { limit: 1 });
  const time = await timed(async () => {
    let [listed, cursor] = [0, undefined];
    do {
      const page = await server.call("doc_list_documents", { limit: 100, cursor });
      listed += page.documents.length;
      cursor = page.nextCursor;
    } while (cursor);
    assert.equal(listed, count);
  });
  await server.close();
  return time;
}

const READS = [
  { name: "Read 200,000 unclosed tags", size: 200_000, sample: readUnclosed },
  { name: "List every page of 20,000 files", size: 20_000, sample: listAll },
];

/** `sample` takes a size and a round, and returns a time. */
async function growth({ name, size, target = ROUGH.target, rounds = ROUGH.rounds }, sample) {
  const sides = { small: (round) => sample(size / 10, round), large: (round) => sample(size, round) };
  const { small, large } = await interleave(sides, { rounds });
  return row(name, large, small, "a tenth", target);
}

export default async function scaling(scratch) {
  const folder = scratch.folder();
  const server = await startCoscribe(scratch, folder);
  const rows = [];
  for (const [number, { blocks, commands, ...measure }] of CASES.entries()) {
    const { name } = measure;
    const sample = async (count, round) => {
      const [documentId, original] = [`${number}-${count}-${round}`, blocks(count)];
      const path = writeDocument(folder, documentId, original);
      const content = (list) => JSON.stringify(list.map(({ type, data, parent }) => [type, data, parent]));
      const isOriginal = () => content(JSON.parse(readFileSync(path, "utf8")).blocks) === content(original);
      const { handle } = await server.call("doc_open", { documentId, write: true });
      const execute = (batch) => timed(() => server.call("doc_execute", { handle, commands: batch }));
      const edit = await execute(commands(count));
      assert(!isOriginal(), `${name}: nothing changed`);
      const undo = await execute([{ name: "history.undo" }]);
      assert(isOriginal(), `${name}: undo did not restore the content`);
      await server.call("doc_close", { handle });
      return edit + undo;
    };
    await sample(measure.size / 10, "warm-up");
    rows.push(await growth(measure, sample));
  }
  for (const { sample, ...measure } of READS)
    rows.push(await growth({ ...measure, ...STRICT }, (count) => sample(scratch, count)));
  return rows;
}
