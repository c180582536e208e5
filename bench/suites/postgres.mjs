// Stored documents in Postgres: an edit beside a bare UPDATE, and what it costs to land on another instance.

import assert from "node:assert/strict";
import pg from "pg";
import { hasPostgres, startPostgres } from "../../scripts/services.mjs";
import { blockId, paragraphs } from "../lib/documents.mjs";
import { heapOf } from "../lib/meters.mjs";
import { row } from "../lib/report.mjs";
import { interleave, timed } from "../lib/sample.mjs";
import { BIN, connect } from "../lib/stdio.mjs";

const PROBE = new URL("../lib/heap-probe.mjs", import.meta.url).href;
const HANDLES = 200;

const textOf = (blocks) => `${JSON.stringify({ blocks }, null, 2)}\n`;

export default async function postgres(scratch) {
  assert(hasPostgres, "This suite needs Postgres (on Debian: apt-get install postgresql).");
  const server = await startPostgres();
  scratch.defer(server.remove);
  const url = await server.database();
  const start = () =>
    connect(scratch, ["--expose-gc", "--import", PROBE, BIN, "mcp", "--source", url, "--max-handles", "1000"], {
      COSCRIBE_DATA_DIR: scratch.folder(),
    });
  const [one, two] = [await start(), await start()];
  await one.call("doc_list_documents", {});
  const db = new pg.Client(url);
  await db.connect();
  scratch.defer(() => db.end());

  let [documents, edits] = [0, 0];
  const open = async (instance, blocks) => {
    const documentId = `d${++documents}`;
    await db.query("INSERT INTO coscribe.documents (id, body) VALUES ($1, $2)", [documentId, textOf(blocks)]);
    return { documentId, ...(await instance.call("doc_open", { documentId, write: true })) };
  };
  const edit = async (instance, { documentId, handle }) => {
    const word = `e${String(++edits).padStart(6, "0")}`;
    const args = { id: blockId(50), range: { start: 0, end: 7 }, with: word };
    const batch = { handle, commands: [{ name: "text.replace", args }], idempotencyKey: word };
    const time = await timed(() => instance.call("doc_execute", batch));
    const saved = "SELECT FROM coscribe.documents WHERE id = $1 AND strpos(body, $2) > 0";
    assert.equal((await db.query(saved, [documentId, word])).rowCount, 1);
    return time;
  };

  const blocks = paragraphs(1000);
  const body = textOf(blocks);
  await db.query("CREATE TABLE bare (id integer PRIMARY KEY, body text)");
  await db.query("INSERT INTO bare VALUES (1, $1)", [body]);
  const [kept, passed] = [await open(one, blocks), await open(one, blocks)];
  const { warm, bare, turns, cold } = await interleave(
    {
      warm: () => edit(one, kept),
      bare(round) {
        const changed = body.replace("w000050", `e${String(round).padStart(6, "0")}`);
        return timed(() =>
          db.query({ name: "bare", text: "UPDATE bare SET body = $1 WHERE id = 1", values: [changed] }),
        );
      },
      turns: (round) => edit(round % 2 ? one : two, passed),
      cold: async () => edit(two, await open(one, blocks)),
    },
    { rounds: 60, warmUp: 20 },
  );

  const fresh = await start();
  const small = paragraphs(100);
  const hold = async (count) => {
    const held = [];
    while (held.length < count) {
      held.push(await open(fresh, small));
      await edit(fresh, held.at(-1));
    }
    return held;
  };
  await hold(50);
  const before = await heapOf(fresh.child);
  const held = await hold(HANDLES);
  const after = await heapOf(fresh.child);
  const logged = async () => Number((await db.query("SELECT pg_current_wal_lsn() - '0/0' AS at")).rows[0].at);
  const from = await logged();
  for (const handle of held) await edit(fresh, handle);
  const written = (await logged()) - from;

  return [
    row("One-word edit, 1,000 blocks", warm, bare, "bare UPDATE", 3),
    row("The same, after another instance's edit", turns, warm, "warm"),
    row("The same, on an instance new to the handle", cold, warm, "warm"),
    { name: "Heap for a stored handle, 100 blocks", unit: "KiB", value: (after - before) / HANDLES / 1024 },
    { name: "Write-ahead log for an edit, 100 blocks", unit: "KiB", value: written / HANDLES / 1024 },
  ];
}
