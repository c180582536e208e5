// Search of 2,000 documents against grep on the same files, and how searching and indexing grow.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { setTimeout } from "node:timers/promises";
import { blockId, marker, paragraph, prose, writeDocument } from "../lib/documents.mjs";
import { row } from "../lib/report.mjs";
import { interleave, timed } from "../lib/sample.mjs";
import { startCoscribe } from "../lib/stdio.mjs";

const [DOCUMENTS, BLOCKS] = [2000, 100];
// A file's time stamp is trusted only once it is this old.
const SETTLE_MS = 2600;

/** Every tenth block is a heading, and each paragraph starts with a word that no other block holds. */
function blocks(first, count) {
  return Array.from({ length: count }, (_, at) =>
    at % 10 === 0
      ? { id: blockId(at), type: "header", data: { text: [{ text: prose(first + at, 24) }], level: 2 } }
      : paragraph(blockId(at), `${marker(first + at)} ${prose(first + at, 142)}`),
  );
}

function library(scratch, documents, size) {
  const folder = scratch.folder();
  for (let at = 0; at < documents; at++) writeDocument(folder, `doc-${at}`, blocks(at * size, size));
  return folder;
}

/** The first search of a folder with new state, in a process that is up already. */
async function indexing(scratch, folder) {
  const server = await startCoscribe(scratch, folder);
  await server.call("doc_describe", {});
  const time = await timed(async () =>
    assert.equal((await server.call("doc_search", { query: marker(1) })).results.length, 1),
  );
  await server.close();
  return time;
}

async function warm(scratch, folder, tenfold) {
  const [server, large] = [await startCoscribe(scratch, folder), await startCoscribe(scratch, tenfold)];
  const search = (one, query, hits) => () =>
    timed(async () => assert.equal((await one.call("doc_search", { query })).results.length, hits));
  const grep = (word, files) => () =>
    timed(() => {
      const found = execFileSync("grep", ["-rli", word, folder], { env: { PATH: process.env.PATH, LANG: "C.UTF-8" } });
      assert.equal(found.toString().trim().split("\n").length, files);
    });
  const [word, sampling] = [marker(123_456), { rounds: 31, warmUp: 10 }];
  const rare = await interleave({ ours: search(server, word, 1), grep: grep(word, 1) }, sampling);
  const common = await interleave({ ours: search(server, "water", 8), grep: grep("water", DOCUMENTS) }, sampling);
  const growth = await interleave({ small: search(server, word, 1), large: search(large, word, 1) }, sampling);
  await Promise.all([server.close(), large.close()]);
  return [
    row("Warm search of 2,000 documents, a rare word", rare.ours, rare.grep, "grep -rli", 0.1),
    row("Warm search of 2,000 documents, a common word", common.ours, common.grep, "grep -rli", 0.75),
    row("Warm search of 20,000 documents, a rare word", growth.large, growth.small, "2,000", 3),
  ];
}

export default async function run(scratch) {
  const [many, few] = [library(scratch, DOCUMENTS, BLOCKS), library(scratch, DOCUMENTS / 10, BLOCKS)];
  const [long, short] = [library(scratch, 1, 100_000), library(scratch, 1, 10_000)];
  const tenfold = library(scratch, DOCUMENTS * 10, BLOCKS);
  await setTimeout(SETTLE_MS);
  const rows = await warm(scratch, many, tenfold);
  const sides = Object.entries({ many, few, long, short }).map(([name, folder]) => [
    name,
    () => indexing(scratch, folder),
  ]);
  const times = await interleave(Object.fromEntries(sides), { rounds: 3 });
  return [
    ...rows,
    row("Index 2,000 documents", times.many, times.few, "200", 12),
    row("Index one document of 100,000 blocks", times.long, times.short, "10,000", 12),
  ];
}
