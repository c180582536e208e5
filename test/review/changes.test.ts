import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { describe, expect, onTestFinished, test } from "vitest";
import { openFile } from "../../src/formats/index.js";
import { Feed } from "../../src/review/feed.js";
import { agent } from "../support/agent.js";
import { BIN, connect } from "../support/binary.js";
import { command, folder, type Loose, p } from "../support/folder.js";
import { owning } from "../support/owned-room.js";
import { reviewer } from "../support/reviewer.js";
import { eventually, person, serveInProcess } from "../support/servers/serve.js";

const append = (id: string, after: string, text: string) => command("text.insert", { id, text, at: { after } });
const garden = () => folder({ doc: { title: "Garden", blocks: [p("a", "Sow"), p("b", "Water"), p("c", "Weed")] } });

async function following(place = garden(), options = {}) {
  const ai = agent(place, options);
  let { cursor } = await ai.call("changes", { documentId: "doc" });
  const next = async (waitSeconds = 0) => {
    const result = await ai.call("changes", { documentId: "doc", since: cursor, waitSeconds });
    cursor = result.cursor;
    return result;
  };
  return { place, ai, other: agent(place, {}, "other"), next, first: cursor };
}

describe.each(["stored", "live"])("following a %s document", (mode) => {
  const start = async () => {
    const place = garden();
    if (mode === "live") await serveInProcess(place);
    return following(place);
  };

  test("others' changes between calls come coalesced by block, without the caller's own, in any process", async () => {
    const { place, ai, other, next, first } = await start();
    await ai.run("doc", [append("a", "Sow", " peas"), command("block.move", { id: "b", position: "end" })]);
    await other.run("doc", [append("b", "Water", " them")]);
    await other.run("doc", [
      append("b", "them", " daily"),
      append("a", "peas", "!"),
      command("doc.setTitle", { title: "Plot" }),
    ]);
    await other.run("doc", [command("block.delete", { id: "c" })]);
    const author = { name: "other" };
    await eventually(async () => expect((await ai.content("doc")).blocks).toHaveLength(2));
    const elsewhere = await agent(place).call("changes", { documentId: "doc", since: first });
    expect(elsewhere.changes).toContainEqual(expect.objectContaining({ before: "Sow", after: "Sow peas!" }));
    expect((await next()).changes).toMatchObject([
      { blockId: null, type: "title", before: "Garden", after: "Plot", author },
      { blockId: "a", change: "changed", before: "Sow peas", after: "Sow peas!", author },
      { blockId: "b", change: "changed", before: "Water", after: "Water them daily", author },
      { blockId: "c", change: "removed", before: "Weed", author },
    ]);
    expect((await next()).changes).toEqual([]);
  });

  test("a wait passes over the caller's edits, and ends with another's, or with a decision", async () => {
    const { place, ai, other, next } = await start();
    const waiting = next(50);
    const { batchId } = await ai.run("doc", [append("a", "Sow", " peas")]);
    await other.run("doc", [append("c", "Weed", " often")]);
    expect((await waiting).changes).toMatchObject([{ blockId: "c", after: "Weed often" }]);

    const undoing = next(50);
    await other.run("doc", [command("history.undo", { batchId })]);
    expect((await undoing).changes).toMatchObject([{ blockId: "a", before: "Sow peas", after: "Sow" }]);

    const { proposalId } = await ai.run("doc", [append("b", "Water", "?")], { propose: {} });
    const deciding = next(50);
    await (await reviewer(place)).reject(proposalId);
    expect((await deciding).proposals).toEqual([{ proposalId, status: "rejected", by: "local" }]);
    expect(await next(0.05)).toMatchObject({ changes: [] });
  });
});

test("a wait hears an editor save the file, and a person type in a room that opened meanwhile", async () => {
  const { place, next } = await following();
  const saved = next(50);
  place.edit("doc", (document) =>
    document.blocks.splice(0, 1, p("a", "Sow rye", { lastEditedAt: 1, lastEditedBy: "bo" })),
  );
  expect((await saved).changes).toMatchObject([{ blockId: "a", after: "Sow rye", author: { id: "bo" } }]);

  const ada = await person(await serveInProcess(place), "doc");
  ada.provider.awareness.setLocalStateField("user", { name: "Ada" });
  expect((await next()).changes).toEqual([]);
  const typed = next(50);
  ada.type("b", " it");
  expect((await typed).changes).toMatchObject([
    { blockId: "b", after: "Water it", author: { id: "ada", name: "Ada" } },
  ]);
});

test("a reply is short and bounded, however much changed", async () => {
  const long = (word: string) => `${"🌱 filler ".repeat(500)}${word}${" more".repeat(500)}`;
  const { place, next } = await following(folder({ doc: { blocks: [p("a", long("peas"))] } }));
  place.write("doc", { blocks: [p("a", long("beans")), ...Array.from({ length: 80 }, (_, n) => p(`n${n}`, "New"))] });
  const { changes, moreChanges } = await next();
  expect([changes.length, moreChanges]).toEqual([50, 31]);
  expect(changes[0]).toMatchObject({
    before: expect.stringMatching(/^….{1,60}peas.{1,130}…$/u),
    after: expect.stringContaining("beans"),
  });
});

test("a cursor that is unknown says so, and access is checked again when a wait ends", async () => {
  let allowed = true;
  const { ai, other, next } = await following(garden(), { authorize: () => allowed });
  const since = (cursor: string) => ai.call("changes", { documentId: "doc", since: cursor });
  expect((await since("abc.1.def~1~0")).error).toMatchObject({ code: "STALE", details: { reason: "cursor-too-old" } });
  expect((await since("yesterday")).error.code).toBe("INVALID_ARGS");
  const waiting = next(50);
  await ai.content("doc");
  allowed = false;
  await other.run("doc", [append("a", "Sow", " secrets")]);
  expect((await waiting).error.code).toBe("FORBIDDEN");
});

test("coscribe watch prints changes as they come, and an idle agent is sent nothing", async () => {
  const place = garden();
  const { client, call } = await connect(place.env);
  const notifications: Loose[] = [];
  client.fallbackNotificationHandler = async (notification: Loose) => void notifications.push(notification);
  await call("doc_changes", { documentId: "doc" });
  const child = spawn(process.execPath, [BIN, "watch", "doc", "--json"], { env: place.env });
  onTestFinished(() => void child.kill());
  await once(child.stderr, "data");
  const line = once(createInterface(child.stdout), "line");
  await agent(place, {}, "cli").run("doc", [append("a", "Sow", " oats")]);
  expect(JSON.parse((await line)[0]).changes).toMatchObject([{ after: "Sow oats", author: { name: "cli" } }]);
  await call("doc_read", { documentId: "doc" });
  expect(notifications).toEqual([]);
});

test("a server that is told to stop answers a waiting call at once", async () => {
  const { ai, next } = await following();
  const waiting = next(50);
  await ai.content("doc");
  await ai.close();
  expect(await waiting).toMatchObject({ changes: [] });
});

test("an earlier stamp that comes back, as after an undo, names no author", async () => {
  const stamped = (text: string, lastEditedAt: number, lastEditedBy: string) => ({
    blocks: [p("a", text, { lastEditedAt, lastEditedBy })],
  });
  const { place, next } = await following(folder({ doc: stamped("Sow rye", 2, "bo") }));
  place.write("doc", stamped("Sow", 1, "ada"));
  expect((await next()).changes).toEqual([
    { blockId: "a", type: "paragraph", change: "changed", before: "Sow rye", after: "Sow" },
  ]);
});

test("a wait names the author of a batch that was recorded before the room had it", async () => {
  const { place, store } = owning({ blocks: [p("a", "Sow")] });
  const parsed = () => openFile(Buffer.from(place.text("doc")), store.catalogs.blok2);
  const [feed, before] = [new Feed(store), parsed()];
  const caller = { principal: "local", clientName: "watch", signal: new AbortController().signal } as Loose;
  const { cursor } = await feed.changes(
    caller,
    "doc",
    async (look) => look({ doc: before, revision: "1" } as Loose),
    {},
  );
  await agent(place, {}, "other").run("doc", [append("a", "Sow", " peas")]);
  const lagging = [
    { doc: before, revision: "1" },
    { doc: parsed(), revision: "2" },
  ];
  store.source.pollMs = 1;
  const { changes } = await feed.changes(caller, "doc", async (look) => look(lagging.shift() as Loose), {
    since: cursor,
    waitSeconds: 5,
  });
  expect(changes).toMatchObject([{ after: "Sow peas", author: { name: "other" } }]);
});
