// Markdown files over stdio, beside the reference file server and markdown-it. The tokens need COSCRIBE_CORPUS.
import assert from "node:assert/strict";
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/cl100k_base";
import markdownIt from "markdown-it";
import { marker, prose } from "../lib/documents.mjs";
import { peakMemory } from "../lib/meters.mjs";
import { row } from "../lib/report.mjs";
import { interleave, timed } from "../lib/sample.mjs";
import { startCoscribe, startPeer } from "../lib/stdio.mjs";

const corpus = process.env.COSCRIBE_CORPUS;
const paragraphs = (count) =>
  `${Array.from({ length: count }, (_, at) => `${marker(at)} ${prose(at, 142)}`).join("\n\n")}\n`;
const corpusFiles = () =>
  ["markdown", "markdown-files"].flatMap((folder) =>
    readdirSync(join(corpus, folder))
      .filter((name) => /^[a-z].*\.(md|mdx|qmd)$/.test(name))
      .map((name) => ({ name, path: join(corpus, folder, name) })),
  );

export default async function markdownFiles(scratch) {
  const [medium, large] = [await oneWord(scratch, 1000, 150), await oneWord(scratch, 10_000, 40)];
  const opened = await opening(scratch);
  const growth = await openAndEdit(scratch);
  return [
    row("One word by block id, 1,000 paragraphs", medium.byId, medium.peer, "peer", 0.6),
    row("One word by block id, 10,000 paragraphs", large.byId, large.peer, "peer", 0.25),
    row("One word by markdown.edit, 1,000 paragraphs", medium.byText, medium.peer, "peer", 1),
    row("One word by markdown.edit, 10,000 paragraphs", large.byText, large.peer, "peer", 0.5),
    row("Open 1 MB", opened.ours, opened.parse, "markdown-it", 2),
    row("Open and edit 100,000 paragraphs", growth.large.time, growth.small.time, "10,000", 12),
    row("The same, added memory", growth.large.memory, growth.small.memory, "10,000", 12, "MiB"),
    ...(corpus ? [await readTokens(scratch)] : []),
  ];
}

const execute = (server, documentId, name, args) =>
  server.call("doc_execute", { documentId, commands: [{ name, args }] });

async function oneWord(scratch, size, rounds) {
  const folder = scratch.folder();
  const pathOf = (side) => join(folder, `${side}.md`);
  for (const side of ["byId", "byText", "peer"]) writeFileSync(pathOf(side), paragraphs(size));
  const [ours, peer] = await Promise.all([startCoscribe(scratch, folder), startPeer(scratch, folder)]);
  const side = (name, edit) => async (round) => {
    const [find, word] = [marker((round * 7919) % size), `new${round}x`];
    const run = await edit(find, word);
    const time = await timed(run);
    const bytes = readFileSync(pathOf(name));
    assert(bytes.includes(word) && !bytes.includes(find), `${name} does not hold the edit`);
    return time;
  };
  // The ids are looked up beforehand, as an agent has them from a read.
  const ids = new Map();
  for (let cursor, more = true; more; more = cursor) {
    const page = await ours.call("doc_read", {
      documentId: "byId.md",
      limit: 1000,
      maxTokens: 100_000,
      textLimit: 7,
      cursor,
    });
    for (const { id, text } of page.blocks) ids.set(text.slice(0, 7), id);
    cursor = page.next;
  }
  const sides = {
    byId: side(
      "byId",
      (find, word) => () =>
        execute(ours, "byId.md", "text.replace", { id: ids.get(find), range: { find }, with: word }),
    ),
    byText: side("byText", (find, word) => () => execute(ours, "byText.md", "markdown.edit", { find, with: word })),
    peer: side(
      "peer",
      (find, word) => () => peer.call("edit_file", { path: pathOf("peer"), edits: [{ oldText: find, newText: word }] }),
    ),
  };
  const result = await interleave(sides, { rounds, warmUp: 10 });
  await Promise.all([ours.close(), peer.close()]);
  return result;
}

/** A file that the server has never seen, so that hashing it and storing its first version count too. */
async function opening(scratch) {
  const sample = corpus
    ? corpusFiles()
        .map(({ path }) => readFileSync(path, "utf8"))
        .join("\n\n")
    : paragraphs(1000);
  const text = sample
    .repeat(Math.ceil(1e6 / sample.length))
    .slice(0, 1e6)
    .toWellFormed();
  const [folder, parser] = [scratch.folder(), markdownIt({ html: true })];
  const server = await startCoscribe(scratch, folder);
  const ours = (round) => {
    writeFileSync(join(folder, `${round}.md`), `Number ${round}\n\n${text}`);
    return timed(() => server.call("doc_read", { documentId: `${round}.md`, limit: 1 }));
  };
  const result = await interleave(
    { ours, parse: () => timed(() => parser.parse(text, {})) },
    { rounds: 15, warmUp: 5 },
  );
  await server.close();
  return result;
}

/** A new process each time. It first edits a tiny file, so that loading code does not flatter the ratio. */
function openAndEdit(scratch) {
  const side = (size) => async () => {
    const folder = scratch.folder();
    writeFileSync(join(folder, "tiny.md"), paragraphs(1));
    writeFileSync(join(folder, "doc.md"), paragraphs(size));
    const server = await startCoscribe(scratch, folder);
    const edit = (documentId, index) =>
      execute(server, documentId, "markdown.edit", { find: marker(index), with: "changed" });
    await edit("tiny.md", 0);
    const before = peakMemory(server.pid);
    const time = await timed(() => edit("doc.md", size / 2));
    const memory = peakMemory(server.pid) - before;
    assert(readFileSync(join(folder, "doc.md")).includes("changed"));
    await server.close();
    return { time, memory };
  };
  return interleave({ small: side(10_000), large: side(100_000) }, { rounds: 3 });
}

async function readTokens(scratch) {
  const folder = scratch.folder();
  const server = await startCoscribe(scratch, folder);
  const count = (text) => countTokens(text, { disallowedSpecial: new Set() });
  let [read, source] = [0, 0];
  for (const { name, path } of corpusFiles()) {
    copyFileSync(path, join(folder, name));
    source += count(readFileSync(path, "utf8"));
    for (let cursor, more = true; more; more = cursor) {
      const { markdown, ...rest } = await server.call("doc_read", { documentId: name, format: "markdown", cursor });
      [read, cursor] = [read + count(markdown) + count(JSON.stringify(rest)), rest.next];
    }
  }
  await server.close();
  return row("Tagged read of the corpus", read, source, "the files", 1.2, "tokens");
}
