import { once } from "node:events";
import { createRequire } from "node:module";
import type { AddressInfo } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { WebsocketProvider } from "y-websocket";
import * as Y from "yjs";
import type { ServerOptions } from "../../app/options.js";
import { openFile } from "../../src/formats/index.js";
import { seedRoom } from "../../src/room/index.js";
import { PROTOCOL_V1 } from "../../src/room/protocol/frames.js";
import { agent } from "../support/agent.js";
import { runBinary } from "../support/binary.js";
import { command as c, folder, type Loose, p } from "../support/folder.js";
import { CATALOGS } from "../support/servers/memory-room.js";
import { proxy } from "../support/servers/proxy.js";
import { ScriptedRoom } from "../support/servers/scripted-room.js";
import {
  eventually,
  person,
  plainText,
  relay,
  SECRET,
  serve,
  serveInProcess,
  sharedText,
} from "../support/servers/serve.js";

const notes = { blocks: [p("a", "Sow peas"), p("b", "Water them")] };
const append = (text: string) => [c("text.insert", { id: "a", at: { after: "peas" }, text })];
const seed = (ydoc: Y.Doc) =>
  seedRoom(ydoc, openFile(Buffer.from(JSON.stringify(notes)), CATALOGS.blok2), CATALOGS.blok2);
const remote = (url: string, protocol?: "y-websocket"): ServerOptions => ({
  source: undefined,
  sync: { url, protocol },
  tickets: { kind: "secret", secret: SECRET },
});
const textOf = async (one: ReturnType<typeof agent>) => (await one.content("notes")).blocks[0].text;

async function scripted(settings: Partial<ScriptedRoom> = {}) {
  const room = await ScriptedRoom.start(settings);
  seed(room.ydoc);
  const place = folder();
  return { room, place, start: () => agent(place, remote(room.url)) };
}

/** A call that its client gives up on once the room has been sent the batch, which leaves it pending at once. */
async function leftPending(room: ScriptedRoom, one: ReturnType<typeof agent>, extra: object) {
  const giveUp = new AbortController();
  room.onFrame = (frame) => frame.type === "operation" && (giveUp.abort() ?? true);
  const result = await one.call("execute", { documentId: "notes", commands: append("!"), ...extra }, giveUp.signal);
  expect(result).toMatchObject({ ok: true, delivery: { durable: false, pending: true } });
  room.onFrame = undefined;
  return result;
}

describe("with coscribe serve", () => {
  test("a process on the same source joins by itself, and a stock client sees its edit, stamp and cursor", async () => {
    const place = folder({ notes });
    const server = await serve(place);
    const [ada, one] = [await person(server, "notes"), agent(place)];
    const opened = await one.call("open", { documentId: "notes", write: true });
    expect(opened).toMatchObject({ mode: "live", durability: "acknowledged", exists: true });
    expect((await one.call("list_documents")).documents).toEqual([{ id: "notes", title: null, live: true }]);

    const result = await one.call("execute", { handle: opened.handle, commands: append(" early") });
    expect(result.delivery).toEqual({
      durable: true,
      pending: false,
      serverSequence: expect.any(String),
      savedVersion: null,
    });
    await eventually(() => {
      expect(ada.text("a")).toBe("Sow peas early");
      expect([...ada.provider.awareness.getStates().values()]).toContainEqual(
        expect.objectContaining({
          user: expect.objectContaining({ name: "test", id: "agent:local:test" }),
          agent: { via: "mcp", onBehalfOf: "local" },
          agentCursor: expect.objectContaining({ blockId: "a", field: "text", start: 8, end: 14 }),
        }),
      );
    });
    expect((ada.ydoc.getMap("blocks").get("a") as Loose).get("lastEditedWith")).toBe("agent:local:test");
    expect(await one.call("close", { handle: opened.handle })).toEqual({
      closed: true,
      unsavedBatches: 0,
      hostRecordLags: true,
    });

    expect((await one.attempt("missing", append("!"))).error.code).toBe("DOCUMENT_NOT_FOUND");
    await one.run("fresh", [c("doc.setTitle", { title: "New" })], { create: true });
    await server.stop();
    expect(place.json("fresh").title).toBe("New");
  });

  test("typing elsewhere survives a write from an older revision; in the same block it is STALE", async () => {
    const place = folder({ notes });
    const ada = await person(await serveInProcess(place), "notes");
    const [reader, writer] = [agent(place), agent(place)];
    const { revision } = await reader.call("read", { documentId: "notes" });
    ada.type("b", " daily");
    await eventually(async () => expect((await writer.content("notes")).blocks[1].text).toBe("Water them daily"));
    expect((await writer.attempt("notes", append("!"), { expectRevision: revision })).error.code).toBe("STALE");
    const { error } = await writer.attempt("notes", [c("text.replace", { id: "b", with: "x" })], {
      baseRevision: revision,
    });
    expect(error).toMatchObject({ code: "STALE", details: { current: [{ id: "b", text: "Water them daily" }] } });
    const written = await writer.run("notes", append("!"), { baseRevision: revision });
    await eventually(async () =>
      expect((await reader.call("read", { documentId: "notes" })).revision).toBe(written.revision),
    );
    expect((await reader.attempt("notes", append("?"), { baseRevision: "r0.unknown" })).error.code).toBe("STALE");
  });

  test("a batch is undone from a new process after two people typed, and only that batch goes", async () => {
    const place = folder({ notes });
    const server = await serveInProcess(place);
    const [ada, bo] = [await person(server, "notes"), await person(server, "notes", { user: "bo" })];
    const written = await runBinary(
      ["execute", "notes", "--json", "--commands", JSON.stringify(append(" and beans"))],
      place.env,
    );
    expect([written.code, written.json().delivery.durable]).toEqual([0, true]);
    await eventually(() => expect([ada.text("a"), bo.text("a")]).toEqual(["Sow peas and beans", "Sow peas and beans"]));
    ada.type("a", "[A]", 13);
    bo.type("a", "[B]");
    await eventually(() => expect([ada.text("a"), bo.text("a")]).toEqual(Array(2).fill("Sow peas and [A]beans[B]")));
    expect((await runBinary(["undo", "notes", "--batch-id", written.json().batchId], place.env)).code).toBe(0);
    await eventually(() => expect(bo.text("a")).toBe("Sow peas[A][B]"));
  });

  test("history follows a document from stored to live, and back when the server is killed", async () => {
    const place = folder({ notes });
    const one = agent(place);
    await one.run("notes", append(" stored"));
    const server = await serve(place);
    expect((await one.run("notes", [c("history.undo")])).delivery.serverSequence).not.toBeNull();
    await one.run("notes", append(" live"));
    const { handle } = await one.call("open", { documentId: "notes", mode: "stored", write: true });
    expect((await one.call("execute", { handle, commands: append("!") })).error.code).toBe("STORED_WRITE_FORBIDDEN");

    await server.stop("SIGKILL");
    await eventually(async () => expect((await one.call("open", { documentId: "notes" })).mode).toBe("stored"));
    expect(place.text("notes")).toContain("Sow peas live");
    expect((await one.run("notes", [c("history.undo")])).delivery.savedVersion).not.toBeNull();
    expect(await textOf(one)).toBe("Sow peas");
    await serveInProcess(place);
    expect((await one.run("notes", [c("history.redo")])).delivery.serverSequence).not.toBeNull();
    expect(await textOf(one)).toBe("Sow peas live");
  });
});

describe("with a sync service", () => {
  test("a success is seen by a peer; with the socket cut the result is pending, and lands once later", async () => {
    const server = await relay(folder({ notes }));
    const wire = await proxy(server.port);
    onTestFinished(wire.close);
    const [ada, place] = [await person(server, "notes"), folder()];
    const one = agent(place, remote(`ws://127.0.0.1:${wire.port}/sync`));
    expect((await one.run("notes", append("1"))).delivery.durable).toBe(true);
    await eventually(() => expect(ada.text("a")).toBe("Sow peas1"));

    wire.cut();
    const giveUp = new AbortController();
    const batch = { documentId: "notes", commands: append("2"), idempotencyKey: "k" };
    const answer = one.call("execute", batch, giveUp.signal);
    await eventually(async () => expect(await textOf(one)).toBe("Sow peas21"));
    giveUp.abort();
    const cut = await answer;
    expect(cut.delivery).toEqual({ durable: false, pending: true, serverSequence: null, savedVersion: null });
    wire.mend();
    const again = await one.run("notes", append("2"), { idempotencyKey: "k" });
    expect(again).toMatchObject({ replayed: true, batchId: cut.batchId });
    await eventually(() => expect(ada.text("a")).toBe("Sow peas21"));
  });

  test("a CLI call whose batch is never acknowledged exits with 8, and its retry sends the same bytes", async () => {
    const { room, place } = await scripted({ onFrame: (frame) => frame.type === "operation" });
    const env = { COSCRIBE_DATA_DIR: place.dataDir, COSCRIBE_SECRET: SECRET, COSCRIBE_SYNC_URL: room.url };
    const args = ["execute", "notes", "--json", "--idempotency-key", "k", "--commands", JSON.stringify(append("!"))];
    expect((await runBinary(args, env)).code).toBe(8);
    room.onFrame = undefined;
    const retried = await runBinary(args, env);
    expect([retried.code, retried.json().replayed, retried.json().delivery.durable]).toEqual([0, true, true]);
    const [first, ...later] = room.received("operation");
    expect(later).toEqual([first]);
    expect(plainText(room.ydoc, "a")).toBe("Sow peas!");
  });

  test("two processes that send one key at once apply it once", async () => {
    const { room, start } = await scripted();
    const results = await Promise.all(
      [start(), start()].map((one) => one.run("notes", append("!"), { idempotencyKey: "k" })),
    );
    expect(results.map((result) => result.replayed ?? false).sort()).toEqual([false, true]);
    expect(plainText(room.ydoc, "a")).toBe("Sow peas!");
  });

  test("after a reseed one copy remains, and the unsent edit is reported", async () => {
    const { room, start } = await scripted();
    const one = start();
    const { batchId } = await leftPending(room, one, { idempotencyKey: "k" });
    room.reset();
    seed(room.ydoc);
    room.drop(4409);
    await eventually(async () =>
      expect((await one.call("read", { documentId: "notes" })).error).toMatchObject({
        code: "ROOM_RESET",
        details: { lostBatchIds: [batchId] },
      }),
    );
    expect((await one.attempt("notes", append("!"), { idempotencyKey: "k" })).error.code).toBe("ROOM_RESET");
    await one.run("notes", append("?"));
    expect([room.ydoc.getArray("root").toArray(), plainText(room.ydoc, "a")]).toEqual([["a", "b"], "Sow peas?"]);
  });

  test("closing counts a pending batch, and the next stay in the room delivers it", async () => {
    const { room, start } = await scripted();
    const one = start();
    await leftPending(room, one, {});
    expect(await one.call("close", { documentId: "notes" })).toEqual({
      closed: true,
      unsavedBatches: 1,
      hostRecordLags: true,
    });
    await start().run("notes", append("?"));
    expect(plainText(room.ydoc, "a")).toBe("Sow peas?!");
  });

  test("a rejected batch leaves no history and frees its key", async () => {
    const { room, start } = await scripted();
    room.onFrame = (frame, peer) => {
      if (frame.type === "operation")
        peer.send({ type: "rejection", lineage: frame.lineage, operationId: frame.operationId, code: "read-only" });
      return frame.type === "operation";
    };
    const one = start();
    expect((await one.attempt("notes", append("!"), { idempotencyKey: "k" })).error.code).toBe("REJECTED");
    room.onFrame = undefined;
    expect(await textOf(one)).toBe("Sow peas");
    expect((await one.attempt("notes", [c("history.undo")])).error.code).toBe("NOTHING_TO_UNDO");
    expect((await one.run("notes", append("!"), { idempotencyKey: "k" })).replayed).toBeUndefined();
  });

  test("a v1 room makes no claim of durability", async () => {
    const { room, start } = await scripted({ protocol: PROTOCOL_V1 });
    const one = start();
    expect((await one.call("open", { documentId: "notes" })).durability).toBe("best-effort");
    expect((await one.run("notes", append("!"))).delivery).toEqual({
      durable: false,
      pending: false,
      serverSequence: null,
      savedVersion: null,
    });
    expect(plainText(room.ydoc, "a")).toBe("Sow peas!");
  });

  test("another format is VERSION_SKEW, a denial ends the handle, and stored writes are refused", async () => {
    const { room, start } = await scripted({ format: 3 });
    const one = start();
    expect((await one.call("open", { documentId: "notes" })).error.code).toBe("VERSION_SKEW");
    room.format = 2;
    const { handle } = await one.call("open", { documentId: "notes" });
    room.onConnect = (peer) => peer.ws.close(4403) ?? true;
    room.drop(4403);
    await eventually(async () => expect((await one.call("read", { handle })).error?.code).toBe("FORBIDDEN"));
    expect((await one.call("read", { handle })).error.code).toBe("UNKNOWN_HANDLE");
    expect((await one.call("open", { documentId: "notes", mode: "stored", write: true })).error.code).toBe(
      "STORED_WRITE_FORBIDDEN",
    );
  });

  test("the agent shares a room with a stock client on a third party's server", async () => {
    // The package ships no types for this path.
    const stock = await import(
      createRequire(import.meta.url)
        .resolve("@y/websocket-server/package.json")
        .replace("package.json", "src/utils.js")
    );
    const server = new WebSocketServer({ host: "127.0.0.1", port: 0 }).on("connection", stock.setupWSConnection);
    await once(server, "listening");
    const url = `ws://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const ydoc = new Y.Doc();
    seed(ydoc);
    const provider = new WebsocketProvider(url, "notes", ydoc, {
      WebSocketPolyfill: WebSocket as Loose,
      disableBc: true,
    });
    onTestFinished(() => {
      provider.destroy();
      ydoc.destroy();
      server.close();
    });
    const place = folder();
    const one = agent(place, remote(url, "y-websocket"));
    await eventually(async () => expect(await textOf(one)).toBe("Sow peas"));
    await one.run("notes", append(" and beans"));
    await eventually(() => expect(plainText(ydoc, "a")).toBe("Sow peas and beans"));
    sharedText(ydoc, "a").insert(13, "[A]");
    const later = agent(place, remote(url, "y-websocket"));
    await eventually(async () => expect(await textOf(later)).toContain("[A]"));
    await later.run("notes", [c("history.undo")]);
    await eventually(() => expect(plainText(ydoc, "a")).toBe("Sow peas[A]"));
  });
});
