// 50 rooms of 4 stock clients, each typing 5 times a second for a minute.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { blockId, paragraphs, writeDocument } from "../lib/documents.mjs";
import { row } from "../lib/report.mjs";
import { joinAsPerson, startServe } from "../lib/rooms.mjs";

const [ROOMS, WRITERS, PER_SECOND, SECONDS] = [50, 4, 5, 60];
const TOKEN = /~\d+~/g;

export default async function roomLoad(scratch) {
  const folder = scratch.folder();
  const paths = Array.from({ length: ROOMS }, (_, room) => writeDocument(folder, `room${room}`, paragraphs(100)));
  const server = await startServe(scratch, folder);
  process.setMaxListeners(ROOMS * WRITERS + 10);
  const [sentAt, delays, writers] = [[], [], []];
  for (let room = 0; room < ROOMS; room++) {
    for (let seat = 0; seat < WRITERS; seat++) {
      const writer = await joinAsPerson(server.syncUrl, `room${room}`, `writer${seat}`);
      // Each writer watches the next one's paragraph, so every edit is timed once.
      writer.text(blockId((seat + 1) % WRITERS)).observe(({ delta }) => {
        const tokens = delta.flatMap((step) => step.insert?.match(TOKEN) ?? []);
        for (const token of tokens) delays.push(performance.now() - sentAt[token.slice(1, -1)]);
      });
      writers.push({ ...writer, own: writer.text(blockId(seat)) });
    }
  }

  const start = performance.now();
  await Promise.all(
    writers.map(async ({ own }, index) => {
      for (let edit = 0; edit < PER_SECOND * SECONDS; edit++) {
        await sleep(Math.max(0, start + ((edit + index / writers.length) * 1000) / PER_SECOND - performance.now()));
        own.insert(own.length, `~${sentAt.push(performance.now()) - 1}~`);
      }
    }),
  );
  for (let waited = 0; delays.length < sentAt.length && waited < 300; waited++) await sleep(100);
  const memory = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, "utf8"))[1]) / 1024;
  for (const { leave } of writers) leave();
  await server.stop();

  const saved = new Set(paths.flatMap((path) => readFileSync(path, "utf8").match(TOKEN) ?? []));
  delays.sort((a, b) => a - b);
  const percentile = (share) => delays[Math.floor(share * (delays.length - 1))];
  return [
    {
      name: `Of ${sentAt.length.toLocaleString("en")} edits, not in the files`,
      unit: "edits",
      value: sentAt.length - saved.size,
      target: 0,
    },
    { name: "Until a peer sees an edit, p50", unit: "ms", value: percentile(0.5) },
    row("The same, p99", percentile(0.99), percentile(0.5), "p50", 15),
    { name: "The server's peak memory", unit: "MiB", value: memory },
  ];
}
