import { expect, test } from "vitest";
import * as Y from "yjs";
import { commandsWith } from "../../commands/index.js";
import { textOf } from "../../src/document/catalog.js";
import { JSON_DIALECTS, type Reader, walk } from "../../src/document/model.js";
import { plainText, splitsPair } from "../../src/document/rich/text.js";
import { parseBatch } from "../../src/plan/batch.js";
import { Draft } from "../../src/plan/draft.js";
import { faultsOf } from "../../src/plan/merge/integrity.js";
import { planBatch, prepareBatch } from "../../src/plan/plan.js";
import { readView } from "../../src/read/view.js";
import { readRoom } from "../../src/room/index.js";
import type { RoomDocument } from "../../src/room/layout.js";
import { everything } from "../support/everything.js";
import { command, type Loose } from "../support/folder.js";
import { pick, type Random, randomCommand, seeded } from "../support/random-commands.js";
import { isRefusal } from "../support/refusal.js";
import { samples } from "../support/samples.js";
import { CATALOGS, memoryRoom } from "../support/servers/memory-room.js";

// COSCRIBE_HISTORIES=10000 runs the long form.
const HISTORIES = Number(process.env.COSCRIBE_HISTORIES ?? 20);
const PER_TEST = 20;
const STEPS = 30;
const COMMANDS = new Map(commandsWith({}).map((one) => [one.name, one]));

/** People type characters that nobody else does, each once. */
const PERSONAL = /[\u5000-\u7fff]/g;

const outline = (doc: Reader) =>
  [...walk(doc)].map(([{ id, type, parent, data, tunes }]) =>
    JSON.parse(JSON.stringify({ id, type, parent, data, tunes })),
  );
const faults = (doc: Reader) => [...walk(doc)].flatMap(([{ id }]) => faultsOf(doc, CATALOGS[doc.dialect], id));
const typedByPeople = (rows: Loose[]) => new Set(JSON.stringify(rows.map((row) => row.data)).match(PERSONAL));
const rowsOf = (room: RoomDocument) =>
  readView({ doc: room, catalog: room.catalog, revision: "" }, { detail: "full", limit: 1000, maxTokens: 100_000 })
    .blocks;

/** A command that writes no second copy of text, so that each character has one author. */
function commandFor(random: Random, rows: Loose[], dialect: Loose): Loose {
  for (;;) {
    const made: Loose = randomCommand({ random, rows, dialect });
    const typed = JSON.stringify(made).match(PERSONAL) ?? [];
    if (!/duplicate|fill|Template/i.test(made.name) && new Set(typed).size === typed.length) return made;
  }
}

async function edit(room: RoomDocument, made: object) {
  const batch = parseBatch([made], COMMANDS);
  let plan: ReturnType<typeof planBatch>;
  try {
    const prepared = await prepareBatch(batch, { documentId: "doc" } as Loose);
    plan = planBatch(new Draft(room, room.catalog), batch, prepared);
  } catch (error) {
    if (isRefusal(error)) return;
    throw new Error(JSON.stringify(made), { cause: error });
  }
  const [planned, old] = [outline(plan.draft), faults(room)];
  room.apply(plan.ops);
  // Concurrent edits can leave a table ragged or a value without its option. No command adds to that.
  if (old.length === 0) expect(faults(room), JSON.stringify(made)).toEqual([]);
  expect(outline(room), JSON.stringify(made)).toEqual(planned);
}

function typing(random: Random, room: RoomDocument, text: string) {
  const fields = [...walk(room)].flatMap(([block]) => room.catalog.fields(block).map((field) => ({ block, field })));
  const found = pick(
    random,
    fields.filter(({ block, field }) => field.kind === "rich" || block.type === "code"),
  );
  if (!found) return command("block.insert", { type: "paragraph", data: { text } });
  const now = plainText(textOf(found.block, found.field));
  const at = Math.floor(random() * (now.length + 1));
  return command("text.insert", {
    id: found.block.id,
    field: found.field.name,
    at: splitsPair(now, at) ? at - 1 : at,
    text,
  });
}

async function simulate(seed: number) {
  const random = seeded(seed);
  const dialect = JSON_DIALECTS[seed % 3] as Loose;
  const net = memoryRoom(seed % 6 === 0 ? everything : samples[dialect as "blok2"], dialect);
  const people = [net.person(), net.person()];
  const agents = ["one", "two"].map((name) => ({ name, process: net.agent(name), batchIds: [] as string[] }));
  let [typed, undone] = [0x5000, 0];

  for (let step = 0; step < STEPS; step++) {
    const roll = random();
    const agent = pick(random, agents);
    const { room } = pick(random, people);
    const rows = (await agent.process.read()).blocks;
    if (roll < 0.25) await edit(room, typing(random, room, String.fromCharCode(typed++, typed++)));
    else if (roll < 0.33) await edit(room, commandFor(random, rowsOf(room), dialect));
    else if (roll < 0.65) {
      const result = await agent.process.attempt([commandFor(random, rows, dialect)]);
      expect(result.ok || isRefusal(result.error), `seed ${seed}: ${JSON.stringify(result.error)}`).toBe(true);
      if (result.batchId) agent.batchIds.push(result.batchId);
    } else if (roll < 0.9) {
      const batchId = random() < 0.3 ? pick(random, agent.batchIds) : undefined;
      const result = await agent.process.attempt([command("history.undo", { batchId })]);
      const after = (await agent.process.read()).blocks;
      const kept = typedByPeople(after);
      expect(
        [...typedByPeople(rows)].filter((char) => !kept.has(char)),
        `seed ${seed}, step ${step}`,
      ).toEqual([]);
      if (result.ok) undone++;
      else expect([result.error.code, after]).toEqual([expect.stringMatching(/^(CONFLICT|NOTHING_TO_UNDO)$/), rows]);
    } else if (roll < 0.97) {
      const result = await agent.process.attempt([command("history.redo")]);
      if (!result.ok) expect(result.error.code).toMatch(/^(CONFLICT|NOTHING_TO_REDO)$/);
    } else {
      await agent.process.close();
      agent.process = net.agent(agent.name);
    }

    for (const wire of net.wires) {
      const weather = random();
      if (!wire.online) weather < 0.4 && net.reconnect(wire);
      else if (weather < 0.04) net.drop(wire);
      else if (weather < 0.7) net.deliver(wire, 1 + Math.floor(random() * 3));
    }
  }

  for (const { process } of agents) await process.read();
  net.settle();
  const copy = new Y.Doc();
  Y.applyUpdate(copy, Y.encodeStateAsUpdate(net.server));
  const fresh = readRoom(copy, CATALOGS);
  for (const { room } of people) expect(outline(room), `seed ${seed}`).toEqual(outline(fresh));
  const newcomer = net.agent();
  // Whether a comment is one's own depends on who reads, and so does the size of the read.
  const seenBy = async (reader: typeof newcomer) =>
    JSON.parse(
      JSON.stringify(await reader.read(), (key, value) => (key === "own" || key === "budget" ? undefined : value)),
    );
  const expected = await seenBy(newcomer);
  for (const { process } of agents) expect(await seenBy(process), `seed ${seed}`).toEqual(expected);
  expect(outline(fresh)).toHaveLength(fresh.size);
  for (const process of [newcomer, ...agents.map((one) => one.process)]) await process.close();
  return undone;
}

const firstSeeds = Array.from({ length: Math.ceil(HISTORIES / PER_TEST) }, (_, index) => index * PER_TEST);

test.each(firstSeeds)(
  "agents and people converge, and no undo removes a person's character (from seed %i)",
  async (first) => {
    let undone = 0;
    for (let seed = first; seed < first + PER_TEST; seed++) undone += await simulate(seed);
    expect(undone).toBeGreaterThan(PER_TEST);
  },
);

test.each(JSON_DIALECTS)(
  "alone in a %s room, undoing a random history restores it and redo repeats it",
  async (dialect) => {
    for (let seed = 0; seed < 15; seed++) {
      const random = seeded(seed);
      const agent = memoryRoom(samples[dialect], dialect).agent();
      const content = async () => (await agent.read()).blocks.map(({ meta: _meta, ...row }: Loose) => row);
      const states = [await content()];
      for (let step = 0; step < 10; step++) {
        const result = await agent.attempt([randomCommand({ random, rows: states.at(-1), dialect })]);
        if (result.batchId) states.push(await content());
      }
      for (const [name, expected] of [
        ["undo", states.slice(0, -1).reverse()],
        ["redo", states.slice(1)],
        ["undo", states.slice(0, -1).reverse()],
      ] as const) {
        for (const state of expected) {
          expect((await agent.attempt([command(`history.${name}`)])).error, `seed ${seed}`).toBeUndefined();
          expect(await content(), `seed ${seed}`).toEqual(state);
        }
      }
      await agent.close();
    }
  },
);

test("a moved list item keeps its identity through undo and redo, though its neighbour is the one put back", async () => {
  const blocks = [{ id: "l", type: "list", data: { style: "unordered", items: ["Dig", "Rake", "Dig"] } }];
  const agent = memoryRoom({ time: 1, version: "2.30.0", blocks }, "editorjs").agent();
  const steps = [
    command("list.moveItem", { id: "l", from: 2, to: 1 }),
    command("block.update", { id: "l", data: { items: ["Dig", "Rake"] } }),
    ...["undo", "undo", "redo", "redo"].map((name) => command(`history.${name}`)),
  ];
  for (const step of steps) expect((await agent.attempt([step])).error).toBeUndefined();
  expect((await agent.read()).blocks[0].data.items).toEqual([[{ text: "Dig" }], [{ text: "Rake" }]]);
  await agent.close();
});
