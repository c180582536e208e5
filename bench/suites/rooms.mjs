// Live rooms on `coscribe serve`, beside a bare relay and a stock client.

import assert from "node:assert/strict";
import { fsyncSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { blockId, marker, paragraph, paragraphs, prose, writeDocument } from "../lib/documents.mjs";
import { heapOf } from "../lib/meters.mjs";
import { row } from "../lib/report.mjs";
import { joinAsPerson, nextUpdate, startProgram, startServe } from "../lib/rooms.mjs";
import { interleave, timed } from "../lib/sample.mjs";
import { BIN, connect } from "../lib/stdio.mjs";

const lib = (name) => fileURLToPath(new URL(`../lib/${name}.mjs`, import.meta.url));
const MIB = 1024 * 1024;
// A room takes 50 frames a second from one socket, and an edit also moves the agent's cursor.
const PACE_MS = 15;

export default async function rooms(scratch) {
  const folder = scratch.folder();
  writeDocument(folder, "small", paragraphs(100));
  writeDocument(folder, "large", paragraphs(10_000));
  const server = await startServe(scratch, folder);
  const { small, large, bare } = await edits(scratch, server);
  const { ours, stock } = await joins(scratch, server);
  const { short, long } = await undos(scratch, folder, server);
  return [
    row("One-word batch until a peer sees it, 10,000 blocks", large.seen, small.seen, "100", 2),
    row("The same, acknowledged", large.acked, bare, "relay + fsync", 2.5),
    row("Join 10,000 blocks", ours.time, stock.time, "stock client", 1.5),
    row("The same, added heap", ours.heap / MIB, stock.heap / MIB, "stock client", 1.5, "MiB"),
    row("Undo one word in a paragraph of 50,000 words", long.alone, short.alone, "5,000", 12),
    row("The same, after someone typed at both ends", long.typed, short.typed, "5,000", 12),
  ];
}

async function edits(scratch, server) {
  const agent = await connect(scratch, [BIN, "mcp"], server.env);
  const people = [];
  const person = async (...where) => people[people.push(await joinAsPerson(...where)) - 1];
  const editing = async (documentId) => {
    const peer = await person(server.syncUrl, documentId);
    const { handle } = await agent.call("doc_open", { documentId, write: true });
    let word = marker(50);
    return async (round) => {
      await sleep(PACE_MS);
      const args = { id: blockId(50), range: { find: word }, with: `edit${round}x` };
      word = args.with;
      const [seen, start] = [nextUpdate(peer.ydoc), performance.now()];
      const { delivery } = await agent.call("doc_execute", { handle, commands: [{ name: "text.replace", args }] });
      const times = { acked: performance.now() - start, seen: (await seen) - start };
      assert(delivery.durable && peer.text(blockId(50)).toString().includes(word));
      return times;
    };
  };

  const { first: port } = await startProgram(scratch, [lib("bare-relay")]);
  const [sender, receiver] = [
    await person(`ws://127.0.0.1:${port}`, "bare"),
    await person(`ws://127.0.0.1:${port}`, "bare"),
  ];
  const journal = openSync(join(scratch.folder(), "journal"), "a");
  const bare = async () => {
    await sleep(PACE_MS);
    return timed(async () => {
      const seen = nextUpdate(receiver.ydoc);
      sender.ydoc.getText().insert(0, "word ");
      await seen;
      writeSync(journal, "word ");
      fsyncSync(journal);
    });
  };
  const sides = { small: await editing("small"), large: await editing("large"), bare };
  const medians = await interleave(sides, { rounds: 200, warmUp: 100 });
  for (const { leave } of people) leave();
  await agent.close();
  return medians;
}

async function undos(scratch, folder, server) {
  const agent = await connect(scratch, [BIN, "mcp"], server.env);
  const undoing = async (words) => {
    const documentId = `words${words}`;
    // A word of this prose takes five characters with its space.
    writeDocument(folder, documentId, [paragraph("p", `${prose(1, 2.5 * words)} middle ${prose(2, 2.5 * words)}`)]);
    const peer = await joinAsPerson(server.syncUrl, documentId);
    scratch.defer(peer.leave);
    const text = peer.text("p");
    const run = async (name, args) => {
      const seen = nextUpdate(peer.ydoc);
      const time = await timed(() => agent.call("doc_execute", { documentId, commands: [{ name, args }] }));
      await seen;
      return time;
    };
    const undo = async (meanwhile) => {
      await run("text.replace", { id: "p", range: { find: "middle" }, with: "centre" });
      await meanwhile?.();
      const time = await run("history.undo", {});
      assert(text.toString().includes(" middle "));
      return time;
    };
    const type = async () => {
      const revision = async () => (await agent.call("doc_read", { documentId, maxTokens: 500 })).revision;
      const before = await revision();
      peer.ydoc.transact(() => {
        text.insert(0, "more ");
        text.insert(text.length, " more");
      });
      while ((await revision()) === before) await sleep(PACE_MS);
    };
    return async () => ({ alone: await undo(), typed: await undo(type) });
  };
  const medians = await interleave(
    { short: await undoing(5000), long: await undoing(50_000) },
    { rounds: 5, warmUp: 2 },
  );
  await agent.close();
  return medians;
}

function joins(scratch, server) {
  const ours = async () => {
    const agent = await connect(scratch, ["--expose-gc", "--import", lib("heap-probe"), BIN, "mcp"], server.env);
    const heap = () => heapOf(agent.child);
    await agent.call("doc_open", { documentId: "small" });
    const before = await heap();
    const time = await timed(async () =>
      assert.equal((await agent.call("doc_open", { documentId: "large" })).mode, "live"),
    );
    const added = (await heap()) - before;
    await agent.close();
    return { time, heap: added };
  };
  const stock = async () => {
    const { first, stop } = await startProgram(scratch, [
      "--expose-gc",
      lib("stock-joiner"),
      server.syncUrl,
      "small",
      "large",
    ]);
    await stop();
    const { time, heap, blocks } = JSON.parse(first);
    assert.equal(blocks, 10_000);
    return { time, heap };
  };
  return interleave({ ours, stock }, { rounds: 5, warmUp: 1 });
}
