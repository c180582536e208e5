// Stored documents over stdio, beside the reference file server and the least that a safe save can cost.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { closeSync, fsyncSync, openSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { countTokens } from "gpt-tokenizer/encoding/cl100k_base";
import { asBlockNote, asTiptap, blockId, marker, paragraphs, prose, writeDocument } from "../lib/documents.mjs";
import { peakMemory } from "../lib/meters.mjs";
import { row } from "../lib/report.mjs";
import { interleave, timed } from "../lib/sample.mjs";
import { startCoscribe, startPeer } from "../lib/stdio.mjs";

export default async function stored(scratch) {
  const large = await oneWord(scratch, 10_000, 40);
  const medium = await oneWord(scratch, 1000, 150);
  const small = await oneWord(scratch, 100, 300);
  const tiptap = await oneWord(scratch, 10_000, 40, asTiptap);
  const blockNote = await oneWord(scratch, 10_000, 40, asBlockNote);
  const start = await startUp(scratch);
  const growth = await openAndEdit(scratch);
  const batch = await inserts(scratch);
  return [
    row("One-word edit, 10,000 blocks", large.ours, large.peer, "peer", 0.12),
    row("One-word edit, 10,000 blocks", large.ours, large.floor, "floor", 1.75),
    row("One-word edit, 1,000 blocks", medium.ours, medium.peer, "peer", 0.4),
    row("One-word edit, 100 blocks", small.ours, small.peer, "peer", 1.1),
    row("One-word edit, 10,000 Tiptap blocks", tiptap.ours, tiptap.peer, "peer", 0.25),
    row("One-word edit, 10,000 BlockNote blocks", blockNote.ours, blockNote.peer, "peer", 0.25),
    row("Start to first tools/list", start.ours, start.peer, "peer", 0.5),
    row("Open and edit 100,000 blocks", growth.large.time, growth.small.time, "10,000", 12),
    row("The same, added memory", growth.large.memory, growth.small.memory, "10,000", 12, "MiB"),
    row("One batch of 1,000 inserts", batch.large, batch.small, "100", 12),
    { name: "tools/list and instructions", unit: "tokens", value: await definitionTokens(scratch), target: 2800 },
  ];
}

function replace(server, handle, id, find, word) {
  const commands = [{ name: "text.replace", args: { id, range: { find }, with: word } }];
  return server.call("doc_execute", { handle, commands });
}

/** Times an edit, then looks in the file for its outcome. */
async function checkedEdit(path, find, word, edit) {
  const time = await timed(edit);
  const bytes = readFileSync(path);
  assert(bytes.includes(word) && !bytes.includes(find), `${path} does not hold the edit`);
  return time;
}

function floorSave(path) {
  const bytes = readFileSync(path);
  createHash("sha256").update(bytes).digest();
  const fd = openSync(`${path}.tmp`, "w");
  writeFileSync(fd, bytes);
  fsyncSync(fd);
  closeSync(fd);
  renameSync(`${path}.tmp`, path);
}

/** Tiptap states no ids by default, so they are read. */
async function idsOf(server, handle) {
  const ids = [];
  for (let cursor; ids.length === 0 || cursor; ) {
    const page = await server.call("doc_read", { handle, cursor, limit: 1000, maxTokens: 100_000 });
    ids.push(...page.blocks.map(({ id }) => id));
    cursor = page.next;
  }
  return ids;
}

async function oneWord(scratch, size, rounds, rootOf) {
  const folder = scratch.folder();
  const blocks = paragraphs(size);
  const [ourPath, peerPath, floorPath] = ["ours", "peer", "floor"].map((id) =>
    writeDocument(folder, id, blocks, rootOf),
  );
  const [ours, peer] = await Promise.all([startCoscribe(scratch, folder), startPeer(scratch, folder)]);
  const { handle } = await ours.call("doc_open", { documentId: "ours", write: true });
  const ids = rootOf === asTiptap ? await idsOf(ours, handle) : blocks.map(({ id }) => id);
  // Each round edits another block. On coming back to one, it replaces the word that it left there.
  const editOf = (round) => {
    const index = (round * 7919) % size;
    return { index, find: round < size ? marker(index) : `new${round - size}x`, word: `new${round}x` };
  };
  const sides = {
    ours(round) {
      const { index, find, word } = editOf(round);
      return checkedEdit(ourPath, find, word, async () => {
        const { batchId, delivery } = await replace(ours, handle, ids[index], find, word);
        assert(batchId && delivery.durable);
      });
    },
    peer(round) {
      const { find, word } = editOf(round);
      const edits = [{ oldText: find, newText: word }];
      return checkedEdit(peerPath, find, word, () => peer.call("edit_file", { path: peerPath, edits }));
    },
    floor: () => timed(() => floorSave(floorPath)),
  };
  const result = await interleave(sides, { rounds, warmUp: 10 });
  await Promise.all([ours.close(), peer.close()]);
  return result;
}

function startUp(scratch) {
  const folder = scratch.folder();
  const side = (start) => async () => {
    let server;
    const time = await timed(async () => {
      server = await start(scratch, folder);
      assert((await server.request("tools/list")).tools.length > 0);
    });
    await server.close();
    return time;
  };
  return interleave({ ours: side(startCoscribe), peer: side(startPeer) }, { rounds: 9, warmUp: 1 });
}

/** A new process each time. It first edits a tiny document, so that loading code does not flatter the ratio. */
function openAndEdit(scratch) {
  const side = (blocks) => async () => {
    const folder = scratch.folder();
    writeDocument(folder, "tiny", paragraphs(1));
    const path = writeDocument(folder, "doc", blocks);
    const server = await startCoscribe(scratch, folder);
    const edit = async (documentId, index) => {
      const { handle } = await server.call("doc_open", { documentId, write: true });
      await replace(server, handle, blockId(index), marker(index), "changed");
    };
    await edit("tiny", 0);
    const [before, middle] = [peakMemory(server.pid), blocks.length / 2];
    const time = await checkedEdit(path, marker(middle), "changed", () => edit("doc", middle));
    const memory = peakMemory(server.pid) - before;
    await server.close();
    return { time, memory };
  };
  return interleave({ large: side(paragraphs(100_000)), small: side(paragraphs(10_000)) }, { rounds: 3 });
}

async function inserts(scratch) {
  const folder = scratch.folder();
  const server = await startCoscribe(scratch, folder);
  const side = (count) => async (round) => {
    const documentId = `insert-${count}-${round}`;
    const path = writeDocument(folder, documentId, paragraphs(100));
    const { handle } = await server.call("doc_open", { documentId, write: true });
    const commands = Array.from({ length: count }, (_, index) => ({
      name: "block.insert",
      args: { type: "paragraph", data: { text: prose(index, 150) } },
    }));
    const time = await timed(() => server.call("doc_execute", { handle, commands }));
    assert.equal(JSON.parse(readFileSync(path, "utf8")).blocks.length, 100 + count);
    await server.call("doc_close", { handle });
    return time;
  };
  return interleave({ large: side(1000), small: side(100) }, { rounds: 11, warmUp: 2 });
}

async function definitionTokens(scratch) {
  const server = await startCoscribe(scratch, scratch.folder());
  const { tools } = await server.request("tools/list");
  return countTokens(JSON.stringify(tools)) + countTokens(server.instructions);
}
