import { describe, expect, onTestFinished, test, vi } from "vitest";
import type * as Y from "yjs";
import { coscribeRooms } from "../../hocuspocus.js";
import { joinRoom } from "../../sources/rooms/link.js";
import { catalogs } from "../../src/dialects/index.js";
import { defaultActor } from "../../src/request/access.js";
import { readRoom } from "../../src/room/index.js";
import { LARGE_MESSAGE_BYTES } from "../../src/room/protocol/frames.js";
import { RETENTION } from "../../src/state/state.js";
import { type Agent, agent } from "../support/agent.js";
import { command as c, folder, type Loose, p } from "../support/folder.js";
import { reviewer } from "../support/reviewer.js";
import { hocuspocus, joining, visitor } from "../support/servers/hocuspocus.js";
import { documentIn, putDocument, withPostgres } from "../support/servers/postgres.js";
import { ScriptedRoom } from "../support/servers/scripted-room.js";
import { eventually, person, relay, SECRET, serveInProcess, ticketFor } from "../support/servers/serve.js";
import { member, wire } from "../support/servers/wire.js";

const MIB = 2 ** 20;
const [clear, undo, redo] = [[c("block.delete", { id: "tabs" })], [c("history.undo")], [c("history.redo")]];

/** One paragraph, and `count` more of `length` characters that `clear` deletes. */
function large(count = 130, length = 10_000) {
  const inner = Array.from({ length: count }, (_, n) => p(`p${n}`, `${n} `.padEnd(length, "peas "), { parent: "tab" }));
  const tab = { id: "tab", type: "tab", data: { title: "Beds" }, parent: "tabs", content: inner.map(({ id }) => id) };
  return { blocks: [p("a", "Stays"), { id: "tabs", type: "tabs", data: {}, content: ["tab"] }, tab, ...inner] };
}

/** Short enough that a failure can be printed. */
const lines = ({ blocks }: Loose): string[] => blocks.map(({ id, data }: Loose) => `${id} ${JSON.stringify(data)}`);
const sameAs = (document: Loose, wanted: Loose) => lines(document).join() === lines(wanted).join();
const blocksIn = (ydoc: Y.Doc) => ydoc.getMap("blocks").size;
const versionsOf = async (one: Agent): Promise<string[]> =>
  (await one.run("doc", [c("history.versions")])).results[0].versions.map(({ version }: Loose) => version);
const syncing = (url: string): Loose => ({
  source: undefined,
  sync: { url },
  tickets: { kind: "secret", secret: SECRET },
});

/** Makes each entry of `large()` larger than the whole history may be. */
function shrinkHistory() {
  const limit = vi.spyOn(RETENTION, "bytesPerDocument", "get").mockReturnValue(MIB as never);
  onTestFinished(() => limit.mockRestore());
}

describe("in a room of serve", () => {
  test("deleting 1.3 MB is undone, redone and restored, each as one update that a stock client gets", async () => {
    const docs = folder({ doc: large() });
    const server = await serveInProcess(docs);
    const [one, ada] = [agent(docs), await person(server, "doc")];
    const seen: number[] = [];
    ada.ydoc.on("update", () => seen.push(blocksIn(ada.ydoc)));
    const [version] = await versionsOf(one);
    for (const batch of [clear, undo, redo, [c("history.restore", { version })]])
      expect((await one.run("doc", batch)).delivery.durable).toBe(true);
    await eventually(() => expect(seen).toEqual([1, 133, 1, 133]));
    await server.stop();
    expect(sameAs(docs.json("doc"), large())).toBe(true);
  });

  test("a proposal of 1.3 MB is accepted", async () => {
    const docs = folder({ doc: large() });
    const server = await serveInProcess(docs);
    const { proposalId } = await agent(docs).run("doc", [c("block.duplicate", { id: "tabs" })], { propose: {} });
    expect((await (await reviewer(docs)).accept(proposalId)).delivery.durable).toBe(true);
    await server.stop();
    expect(docs.json("doc").blocks.length).toBe(265);
  });

  test("an agent that joins by its URL undoes 1.3 MB", async () => {
    const server = await relay(folder({ doc: large() }));
    const one = agent(folder(), syncing(`ws://127.0.0.1:${server.port}/sync`));
    for (const batch of [clear, undo]) await one.run("doc", batch);
    expect(server.room("doc")?.room.size).toBe(133);
  });

  test("the version before a batch of over 20,000 blocks is restored after its write-back", async () => {
    const docs = folder({ doc: JSON.stringify(large(20_001, 8)) });
    const server = await serveInProcess(docs);
    const one = agent(docs);
    await one.run("doc", clear);
    await server.room("doc")?.flush();
    expect(docs.text("doc").length).toBeLessThan(1000);
    await eventually(async () => expect((await versionsOf(one)).length).toBe(2));
    await one.run("doc", [c("history.restore", { version: (await versionsOf(one))[1] })]);
    await server.stop();
    expect(sameAs(docs.json("doc"), large(20_001, 8))).toBe(true);
  }, 180_000);

  test("only a writer that asks gets large frames", async () => {
    const server = await relay(folder({ doc: { blocks: [p("a", "")] } }));
    const path = "/sync/doc?frames=large";
    const writer = await member(server, "doc", { path });
    expect((await writer.next("limits")).maxMessageBytes).toBe(LARGE_MESSAGE_BYTES);
    expect((await writer.submit(writer.append("a", "x".repeat(2 * MIB)))).type).toBe("ack");
    for (const options of [{}, { path, write: false }]) {
      const other = await wire(server, "doc", options);
      expect((await other.next("limits")).maxMessageBytes).toBe(MIB);
      other.socket.send(new Uint8Array(MIB + 1));
      expect(await other.closed).toBe(1009);
    }
  });
});

describe("on a server that is not ours", () => {
  async function foreign(document: object) {
    const docs = folder({ doc: document });
    const ydoc = await (await relay(docs)).withRoom("doc", ({ room }) => room.ydoc);
    const room = await ScriptedRoom.start({ ydoc });
    return { room, one: agent(folder(), syncing(room.url)), size: () => readRoom(ydoc, catalogs()).size };
  }

  test("a batch whose undo would not fit a frame is refused first", async () => {
    const { room, one, size } = await foreign(large());
    const { error } = await one.attempt("doc", clear);
    expect(error).toMatchObject({ code: "REJECTED", details: { reason: "oversized-undo", limit: MIB - 102 } });
    expect(error.message).toMatch(/could not be undone.*Nothing was changed/);
    expect([room.journal, size()]).toEqual([[], 133]);
  });

  test("a batch that removes too much text, or too many small blocks, is refused first", async () => {
    const text = await foreign({ blocks: [p("a", "é".repeat(600_000))] });
    const cut = await text.one.attempt("doc", [c("text.delete", { id: "a", range: { start: 1, end: 600_000 } })]);
    const many = await (await foreign(large(7000, 1))).one.attempt("doc", clear);
    expect([cut, many].map(({ error }) => error?.details.reason)).toEqual(["oversized-undo", "oversized-undo"]);
  });

  test("a small edit to a large block, and a deletion that fits, are made and undone", async () => {
    const { one, size } = await foreign({
      blocks: [...large(90).blocks, p("z", "peas", { tunes: { note: "x".repeat(2 * MIB) } })],
    });
    for (const batch of [[c("text.insert", { id: "z", at: 0, text: "y " })], undo, clear, undo, redo, undo])
      await one.run("doc", batch);
    expect(size()).toBe(94);
  });
});

/** `start` gives an agent on the stored document `doc`. */
function historyOfLargeBatches(start: () => Promise<{ one: Agent; now(): Promise<Loose>; accept(id: string): Loose }>) {
  test("a batch larger than the history is undone and redone, and the version before it restored", async () => {
    shrinkHistory();
    const { one, now } = await start();
    const { batchId } = await one.run("doc", clear);
    await one.run("doc", [c("text.insert", { id: "a", at: 0, text: "It ".repeat(6000) })]);
    const version = (await versionsOf(one))[2];
    for (const batch of [[c("history.undo", { batchId })], redo, [c("history.restore", { version })]])
      await one.run("doc", batch);
    expect(sameAs(await now(), large())).toBe(true);
  });

  test("a proposal larger than the limit waits beside others, and is accepted", async () => {
    shrinkHistory();
    const { one, now, accept } = await start();
    const small = [c("text.insert", { id: "a", at: 0, text: "It " })];
    const proposed = [];
    for (const batch of [small, clear, small]) proposed.push(await one.run("doc", batch, { propose: {} }));
    await accept(proposed[1].proposalId);
    expect((await now()).blocks.length).toBe(1);
  });
}

describe("with SQLite", () => {
  historyOfLargeBatches(async () => {
    const docs = folder({ doc: large() });
    return { one: agent(docs), now: async () => docs.json("doc"), accept: (await reviewer(docs)).accept };
  });

  test("a live batch larger than the history is undone and redone after each write-back", async () => {
    shrinkHistory();
    const docs = folder({ doc: large() });
    const server = await relay(docs);
    const one = agent(docs, {
      ...syncing(`ws://127.0.0.1:${server.port}/sync`),
      source: { kind: "files", dir: docs.dir },
    });
    for (const batch of [clear, undo, redo]) {
      await one.run("doc", batch);
      await server.room("doc")?.flush();
    }
    expect(docs.json("doc").blocks.length).toBe(1);
  });

  test("the version before an outside rewrite of over 20,000 blocks is restored", async () => {
    const docs = folder({ doc: JSON.stringify(large(20_001, 8)) });
    const one = agent(docs);
    const [version] = await versionsOf(one);
    docs.write("doc", { blocks: [p("a", "Stays")] });
    await one.run("doc", [c("history.restore", { version })]);
    expect(sameAs(docs.json("doc"), large(20_001, 8))).toBe(true);
  });
});

withPostgres((server) => {
  async function stored() {
    const url: string = await server().database();
    const source = { kind: "postgres", url } as const;
    const one = agent(folder(), { source });
    await one.call("list_documents");
    await putDocument(url, "doc", large());
    return { source, one, now: () => documentIn(url, "doc") };
  }

  async function node(source: Loose, socketOptions = {}) {
    const extensions = [coscribeRooms({ source, secret: SECRET, writeBackMs: 30 })];
    const started = await hocuspocus({ extensions }, socketOptions);
    onTestFinished(started.stop);
    return started;
  }

  describe("with Postgres", () => {
    historyOfLargeBatches(async () => {
      const { source, one, now } = await stored();
      return { one, now, accept: (await reviewer(folder(), { source })).accept };
    });
  });

  describe("in a room of the Hocuspocus extension", () => {
    test("a batch larger than the history is undone after its write-back, and reaches another node", async () => {
      shrinkHistory();
      const { source, now } = await stored();
      const one = agent(folder(), { ...joining((await node(source)).port), source });
      const ada = await visitor(await node(source), "doc");
      await one.run("doc", clear);
      await eventually(async () => expect([(await now()).blocks.length, blocksIn(ada.ydoc)]).toEqual([1, 1]));
      await one.run("doc", undo);
      await eventually(async () => expect([sameAs(await now(), large()), blocksIn(ada.ydoc)]).toEqual([true, 133]));
    });

    test("a node that takes 1 MiB says so, and a batch whose undo would not fit is refused first", async () => {
      const { source } = await stored();
      const one = agent(folder(), { ...joining((await node(source, { maxPayload: MIB })).port), source });
      expect((await one.attempt("doc", clear)).error?.details.reason).toBe("oversized-undo");
    });

    test.each([
      [{}, 100 * MIB],
      [{ maxPayload: 200 * MIB }, 200 * MIB],
      [{ maxPayload: 0 }, LARGE_MESSAGE_BYTES],
    ])("with the socket options %j, the limit is %i", async (socketOptions, limit) => {
      const { port } = await node((await stored()).source, socketOptions);
      const who = { actor: defaultActor("ada", "test"), principal: "ada", clientName: "test" };
      const link = await joinRoom({
        url: `ws://127.0.0.1:${port}`,
        protocol: "hocuspocus",
        ticket: () => ticketFor("doc"),
        request: { ...who, documentId: "doc", write: true },
      });
      onTestFinished(() => link.close());
      expect(limit - link.maxUpdateBytes).toSatisfy((margin: number) => margin > 0 && margin < 200);
    });
  });
});
