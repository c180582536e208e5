import { readdirSync, watch } from "node:fs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { agent } from "../support/agent.js";
import { connect } from "../support/binary.js";
import { addText, texts } from "../support/edits.js";
import { folder, p } from "../support/folder.js";

const insert = (text: string) => ({ documentId: "doc", commands: addText(text), idempotencyKey: text });

it("loses nothing when five processes write, and applies a key that all of them send once", async () => {
  const place = folder({ doc: { blocks: [p("a", "start")] } });
  const servers = await Promise.all([0, 1, 2, 3, 4].map(() => connect(place.env)));
  const shared = await Promise.all(servers.map(({ call }) => call("doc_execute", insert("shared"))));
  expect(shared.filter((result) => result.replayed)).toHaveLength(4);
  expect(new Set(shared.map((result) => result.batchId)).size).toBe(1);
  const words = Array.from({ length: 100 }, (_, index) => `w${index}`);
  const results = await Promise.all(words.map((word, index) => servers[index % 5].call("doc_execute", insert(word))));
  expect(results.filter((result) => !result.ok)).toEqual([]);
  expect(texts(place.json("doc")).sort()).toEqual(["start", "shared", ...words].sort());
  expect(readdirSync(place.dir)).toEqual(["doc.json"]);
});

it("never tears the file under kill -9, and applies each retried key once", async () => {
  const place = folder({ doc: { blocks: [p("a", "long ".repeat(100_000))] } });
  const sent: string[] = [];
  // A save is several changes to the folder, so counting them spreads the kills over its steps.
  for (const moment of fc.sample(fc.noBias(fc.integer({ min: 2, max: 30 })), { seed: 9, numRuns: 5 })) {
    const { call, transport } = await connect(place.env);
    const { pid } = transport;
    let changes = 0;
    const watcher = watch(place.dir, () => ++changes === moment && process.kill(pid, "SIGKILL"));
    do sent.push(`w${sent.length}`);
    while (
      await call("doc_execute", insert(sent.at(-1) ?? "")).then(
        () => true,
        () => false,
      )
    );
    watcher.close();
    expect([sent, sent.slice(0, -1)]).toContainEqual(texts(place.json("doc")).slice(1));
    const retries = await Promise.all(
      [agent(place), agent(place)].map(({ call }) => call("execute", insert(sent.at(-1) ?? ""))),
    );
    expect(retries).toMatchObject([{ ok: true }, { ok: true, batchId: retries[0].batchId }]);
    expect(texts(place.json("doc")).slice(1)).toEqual(sent);
    expect(readdirSync(place.dir)).toEqual(["doc.json"]);
  }
});
