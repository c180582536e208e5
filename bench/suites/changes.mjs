// How soon a waiting doc_changes answers, beside a room peer that sees the same edit.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { blockId, paragraphs, writeDocument } from "../lib/documents.mjs";
import { row } from "../lib/report.mjs";
import { joinAsPerson, nextUpdate, startServe } from "../lib/rooms.mjs";
import { interleave } from "../lib/sample.mjs";
import { BIN, connect } from "../lib/stdio.mjs";

// Long enough for the call to be waiting when the edit is made.
const SETTLE_MS = 40;

export default async function changes(scratch) {
  const rows = [];
  for (const count of [100, 5000]) {
    const folder = scratch.folder();
    writeDocument(folder, "doc", paragraphs(count));
    const server = await startServe(scratch, folder);
    const [typist, peer] = [
      await joinAsPerson(server.syncUrl, "doc"),
      await joinAsPerson(server.syncUrl, "doc", "peer"),
    ];
    const agent = await connect(scratch, [BIN, "mcp"], server.env);
    let { cursor } = await agent.call("doc_changes", { documentId: "doc" });
    const typing = async () => {
      const waiting = agent.call("doc_changes", { documentId: "doc", since: cursor, waitSeconds: 10 });
      await sleep(SETTLE_MS);
      const [seen, start] = [nextUpdate(peer.ydoc), performance.now()];
      typist.text(blockId(50)).insert(0, "x");
      const result = await waiting;
      const woke = performance.now() - start;
      assert.equal(result.changes[0].blockId, blockId(50));
      cursor = result.cursor;
      return { woke, seen: (await seen) - start };
    };
    const { woke, seen } = (await interleave({ typing }, { rounds: 100, warmUp: 50 })).typing;
    rows.push(row(`doc_changes wakes, ${count.toLocaleString("en")} blocks`, woke, seen, "room peer", 3));
    for (const one of [typist, peer]) one.leave();
    await agent.close();
    await server.stop();
  }
  return rows;
}
