import { once } from "node:events";
import { existsSync, rmSync } from "node:fs";
import { get } from "node:http";
import { describe, expect, test, vi } from "vitest";
import * as Y from "yjs";
import { CoscribeError } from "../../src/document/errors.js";
import { OwnedRoom } from "../../src/owned-room/owned-room.js";
import type { RelayOptions } from "../../src/relay/index.js";
import { readEntries, writeEntries } from "../../src/room/protocol/awareness.js";
import type { Frame } from "../../src/room/protocol/frames.js";
import { folder, type Loose, p } from "../support/folder.js";
import { eventually, person, plainText, relay, SECRET, type Server, ticketFor } from "../support/servers/serve.js";
import { member, wire } from "../support/servers/wire.js";

const note = () => ({ blocks: [p("a", "Hello"), p("b", "World")] });

async function start(options: Partial<RelayOptions> = {}) {
  const docs = folder({ notes: note(), "team/é plan": note() });
  return { docs, server: await relay(docs, options) };
}

const awareness = (clientId: number, clock: number, state: unknown): Frame => ({
  type: "awareness",
  update: writeEntries([{ clientId, clock, state: JSON.stringify(state) }]),
});

async function statusOf(server: Server, path: string, headers = {}) {
  const [response] = await once(get(`${server.url}${path}`, { headers, agent: false }), "response");
  return response.resume().statusCode;
}

describe("the handshake", () => {
  test("picks v2, then sends control, limits and identities", async () => {
    const { server } = await start();
    const client = await wire(server, "notes", {
      protocols: ["blok-sync.v1", await ticketFor("notes"), "blok-sync.v2"],
    });
    expect(client.socket.protocol).toBe("blok-sync.v2");
    client.send({ type: "step1", stateVector: Uint8Array.of(0) });
    await client.next("step1");
    expect(client.frames).toMatchObject([
      { type: "control", format: 2, lineage: server.room("notes")?.lineage },
      { type: "limits", maxMessageBytes: 2 ** 20 },
      { type: "identities", identities: [] },
      { type: "step2" },
    ]);
  });

  test("checks Origin and Host, on plain requests too", async () => {
    const { server } = await start({ allowOrigins: ["https://App.example/"], allowHosts: ["docs.example"] });
    const cases: [Record<string, string>, boolean][] = [
      [{}, true],
      [{ origin: `http://localhost:${server.port}` }, true],
      [{ origin: "https://app.example" }, true],
      [{ host: "Docs.example:8443" }, true],
      [{ origin: `http://localhost:${server.port + 1}` }, false],
      [{ origin: "http://app.example" }, false],
      [{ origin: "null" }, false],
      [{ host: "other.example" }, false],
      [{ host: "other.example@localhost" }, false],
    ];
    for (const [headers, allowed] of cases) {
      const statuses = [(await wire(server, "notes", { headers })).status, await statusOf(server, "/health", headers)];
      expect(statuses, JSON.stringify(headers)).toEqual(allowed ? [101, 200] : [403, 403]);
    }
  });

  test("answers 400 without a Blok subprotocol, and 404 off /sync", async () => {
    const { server } = await start();
    expect((await wire(server, "notes", { protocols: [await ticketFor("notes")] })).status).toBe(400);
    expect((await wire(server, "notes", { path: "/notes" })).status).toBe(404);
    expect([await statusOf(server, "/"), await statusOf(server, "/sync/notes")]).toEqual([404, 426]);
  });

  test("closes 4401 on a bad ticket, and opens no room for it", async () => {
    const { server } = await start();
    vi.setSystemTime(Date.now() - 301_000);
    const expired = await ticketFor("notes").finally(() => vi.useRealTimers());
    const forged = await ticketFor("notes", { secret: `another ${SECRET}` });
    for (const offered of [[], ["a.b.c"], [expired], [forged], [await ticketFor("other")]]) {
      const client = await wire(server, "notes", { protocols: ["blok-sync.v2", ...offered] });
      expect([await client.closed, client.frames]).toEqual([4401, []]);
    }
    expect(server.room("notes")).toBeUndefined();
  });

  test("takes ids with plain or encoded slashes, and closes 4400 on bad ones", async () => {
    const { server } = await start();
    const [plain, encoded] = [await person(server, "team/é plan"), await member(server, "team/é plan")];
    plain.type("a", "!");
    await eventually(() => expect(plainText(encoded.ydoc, "a")).toBe("Hello!"));
    for (const id of ["../notes", "team//x", ".hidden", "a\\b", "NOTES"]) {
      expect(await (await wire(server, id)).closed, id).toBe(4400);
    }
    for (const path of ["/sync/", "/sync/%E0"]) expect(await (await wire(server, "x", { path })).closed).toBe(4400);
  });

  test("closes 4503 on a file that does not parse and 4403 on one that the source denies", async () => {
    const { docs, server } = await start();
    docs.write("broken", '{"blocks": [');
    expect(await (await wire(server, "broken")).closed).toBe(4503);
    expect(docs.text("broken")).toBe('{"blocks": [');
    docs.write("broken", note());
    expect((await person(server, "broken")).text("a")).toBe("Hello");
    vi.spyOn(server.store.source, "load").mockRejectedValueOnce(new CoscribeError("FORBIDDEN", "No."));
    expect(await (await wire(server, "notes")).closed).toBe(4403);
  });

  test("answers 429 to a user's ninth socket in a document", async () => {
    const { server } = await start();
    const clients = await Promise.all(Array.from({ length: 9 }, () => wire(server, "notes")));
    expect(clients.map(({ status }) => status).sort()).toEqual([...Array(8).fill(101), 429]);
    expect((await wire(server, "notes", { user: "bo" })).status).toBe(101);
  });

  test("answers 429 to a run of failed handshakes, and still admits a good ticket", async () => {
    const { server } = await start();
    const fail = async () => (await wire(server, "notes", { protocols: ["blok-sync.v1"] })).status;
    expect(await Promise.all(Array.from({ length: 250 }, fail))).toContain(429);
    expect((await wire(server, "notes")).status).toBe(101);
  });
});

describe("editing", () => {
  test("two stock clients converge, and the file follows", async () => {
    const { docs, server } = await start();
    const before = docs.text("notes");
    const [ada, bo] = await Promise.all([person(server, "notes"), person(server, "notes", { user: "bo" })]);
    ada.type("a", " there");
    bo.type("a", "Oh, ", 0);
    await eventually(() => expect([ada.text("a"), bo.text("a")]).toEqual(["Oh, Hello there", "Oh, Hello there"]));
    await eventually(() => expect(docs.text("notes")).toBe(before.replace("Hello", "Oh, Hello there")));
  });

  test("an outside change of the file reaches the clients and keeps their typing", async () => {
    const { docs, server } = await start();
    const ada = await person(server, "notes");
    ada.type("a", "!");
    docs.edit("notes", (doc) => doc.blocks.splice(1, 1, p("b", "Wide World")));
    await eventually(() => expect([ada.text("a"), ada.text("b")]).toEqual(["Hello!", "Wide World"]));
  });

  test("a client that declines the echo gets only the ack, and the others get the update", async () => {
    const { server } = await start();
    const [ada, bo] = [await member(server, "notes", { path: "/sync/notes?echo=0" }), await member(server, "notes")];
    expect((await ada.submit(ada.append("a", "!"))).type).toBe("ack");
    await bo.next("update");
    expect(ada.frames.filter(({ type }) => type === "update")).toEqual([]);
  });

  test("an operation is echoed and acked, and a resend gets the same ack", async () => {
    const { server } = await start();
    const ada = await member(server, "notes");
    const operation = ada.append("a", "!");
    const ack = await ada.submit(operation);
    expect(ack).toMatchObject({ type: "ack", operationId: operation.operationId });
    await ada.next("update");
    await ada.submit(ada.append("a", "?"));
    expect(await (await member(server, "notes")).submit(operation)).toEqual(ack);
    expect((await person(server, "notes")).text("a")).toBe("Hello!?");
  });

  test("rejects operations by code, and keeps the socket", async () => {
    const { server } = await start();
    const [ada, reader] = [await member(server, "notes"), await member(server, "notes", { write: false })];
    const codeOf = async (answer: Promise<Frame>) => ((await answer) as Loose).code;
    const first = ada.append("a", "1");
    const early = await wire(server, "notes");
    early.send(first);
    expect(await codeOf(early.next("rejection"))).toBe("not-synced");
    expect(await codeOf(reader.submit(reader.append("a", "x")))).toBe("read-only");
    expect(await codeOf(ada.submit({ ...first, lineage: "0".repeat(32) }))).toBe("lineage-mismatch");
    expect(await codeOf(ada.submit(ada.operation(Uint8Array.of(9, 9, 9))))).toBe("invalid-update");
    expect((await ada.submit(first)).type).toBe("ack");
    const second = { ...ada.append("a", "2"), operationId: first.operationId };
    expect(await codeOf(ada.submit(second))).toBe("operation-id-conflict");
    expect((await person(server, "notes")).text("a")).toBe("Hello1");
  });

  test("a read-only stock client's writes vanish", async () => {
    const { server } = await start();
    const [reader, ada] = [await person(server, "notes", { write: false }), await person(server, "notes")];
    reader.type("a", "?");
    reader.provider.awareness.setLocalState({ typed: true });
    await eventually(() =>
      expect(ada.provider.awareness.getStates().get(reader.ydoc.clientID)).toEqual({ typed: true }),
    );
    expect(ada.text("a")).toBe("Hello");
  });

  test("a failed commit closes 4503 with no ack, and a fault of the server closes 1011", async () => {
    const { server } = await start();
    const [ada, bo] = [await member(server, "notes"), await member(server, "notes")];
    const room = server.room("notes") as OwnedRoom;
    vi.spyOn(room, "commit").mockRejectedValueOnce(new Error("disk full"));
    ada.send(ada.append("a", "1"));
    ada.send(ada.append("a", "2"));
    expect(await ada.closed).toBe(4503);
    expect(ada.frames.filter(({ type }) => type === "ack" || type === "rejection")).toEqual([]);
    vi.spyOn(room, "commit").mockResolvedValueOnce(undefined as Loose);
    bo.send(bo.append("b", "1"));
    expect(await bo.closed).toBe(1011);
  });

  test("a file that changes its dialect resets the room: 4409, then a new lineage", async () => {
    const { docs, server } = await start();
    const ada = await member(server, "notes");
    docs.write("notes", { blocks: [{ id: "a", type: "paragraph", data: { text: "<b>New</b>" } }] });
    expect(await ada.closed).toBe(4409);
    const again = await member(server, "notes");
    expect(again.lineage).not.toBe(ada.lineage);
    expect(plainText(again.ydoc, "a")).toBe("New");
  });

  test("a journal that fails closes 4503, and the resend lands once", async () => {
    const { server } = await start();
    const [ada, bo] = [await member(server, "notes"), await member(server, "notes")];
    vi.spyOn(server.store.state.rooms, "append").mockRejectedValueOnce(new Error("disk full"));
    const operation = ada.append("a", "!");
    ada.send(operation);
    expect([await ada.closed, await bo.closed, plainText(bo.ydoc, "a")]).toEqual([4503, 4503, "Hello"]);
    expect((await (await member(server, "notes")).submit(operation)).type).toBe("ack");
    expect((await person(server, "notes")).text("a")).toBe("Hello!");
  });
});

describe("presence", () => {
  test("is relayed, named, safe from others, and removed with its socket", async () => {
    const { server } = await start();
    const [ada, bo] = [await member(server, "notes"), await member(server, "notes", { user: "bo" })];
    await Promise.all([ada.next("query"), bo.next("identities")]);
    ada.send(awareness(7, 1, { name: "Ada" }));
    expect((await bo.next("identities")).identities).toEqual([{ clientId: 7, actorId: "ada" }]);
    expect(readEntries((await bo.next("awareness")).update)).toEqual([
      { clientId: 7, clock: 1, state: '{"name":"Ada"}' },
    ]);
    bo.send(awareness(7, 2, { name: "Bo" }));
    bo.send(awareness(7, 3, null));
    bo.send({ type: "query" });
    expect(readEntries((await bo.next("awareness")).update)).toMatchObject([{ state: '{"name":"Ada"}' }]);
    ada.socket.terminate();
    expect(readEntries((await bo.next("awareness")).update)).toEqual([{ clientId: 7, clock: 1, state: "null" }]);
    expect((await bo.next("identities")).identities).toEqual([]);
  });

  test("a stock client shows again as soon as it has reconnected", async () => {
    const { server } = await start();
    const [ada, bo] = [await person(server, "notes"), await person(server, "notes", { user: "bo" })];
    const seen = () => bo.provider.awareness.getStates().get(ada.ydoc.clientID);
    ada.provider.awareness.setLocalState({ name: "Ada" });
    await eventually(() => expect(seen()).toEqual({ name: "Ada" }));
    const left = new Promise((resolve) => bo.provider.awareness.once("change", resolve));
    (ada.provider.ws as Loose).terminate();
    await left;
    await vi.waitFor(() => expect(seen()).toEqual({ name: "Ada" }), 8000);
  });

  test("a stock client is not closed for echoing a busy room", async () => {
    const { server } = await start();
    const ada = await person(server, "notes");
    const socket = ada.provider.ws;
    const others = await Promise.all([1, 2, 3, 4].map((id) => member(server, "notes", { user: `user${id}` })));
    for (const [id, other] of others.entries()) {
      for (let clock = 1; clock <= 80; clock++) other.send(awareness(id, clock, { clock }));
    }
    const states = ada.provider.awareness.getStates();
    await eventually(() => expect([0, 1, 2, 3].map((id) => states.get(id)?.clock)).toEqual([80, 80, 80, 80]));
    ada.type("a", "!");
    await others[0]?.next("update");
    expect(ada.provider.ws).toBe(socket);
  });
});

describe("a bad client costs only its own socket", () => {
  type Client = Awaited<ReturnType<typeof member>>;
  const times = (count: number, frame: Frame) => (client: Client) => {
    for (let sent = 0; sent < count; sent++) client.send(frame);
  };
  test.each<[string, number, (client: Client) => void]>([
    ["a text message", 1003, (client) => client.socket.send("hello")],
    ["an oversized frame", 1009, (client) => client.socket.send(new Uint8Array(2 ** 20 + 1))],
    ["a truncated frame", 1008, (client) => client.socket.send(Uint8Array.of(0, 2, 50, 1))],
    ["a bad state vector", 1008, times(1, { type: "step1", stateVector: Uint8Array.of(200) })],
    ["bad awareness", 1008, times(1, { type: "awareness", update: Uint8Array.of(1, 1, 1, 1, 123) })],
    ["oversized awareness", 1008, times(1, awareness(1, 1, { name: "x".repeat(70_000) }))],
    ["a raw update in v2", 1008, (client) => client.send({ type: "update", update: client.append("a", "x").update })],
    ["too many frames", 1008, times(1000, { type: "activity" })],
    ["too many queries", 1008, times(30, { type: "query" })],
  ])("%s closes %i", async (_, code, misbehave) => {
    const { server } = await start();
    const [bad, ada] = [await member(server, "notes"), await member(server, "notes")];
    misbehave(bad);
    expect(await bad.closed).toBe(code);
    ada.send({ type: "unknown", messageType: 105 });
    expect((await ada.submit(ada.append("a", "!"))).type).toBe("ack");
    expect((await person(server, "notes")).text("a")).toBe("Hello!");
  });

  test("a slow reader is closed with 1008", async () => {
    const { docs, server } = await start();
    docs.write("big", { blocks: [p("a", "Hello"), { id: "b", type: "blob", data: { blob: "x".repeat(3_000_000) } }] });
    const [slow, ada] = [await member(server, "big", { user: "slow" }), await member(server, "big")];
    slow.socket.pause();
    times(8, { type: "step1", stateVector: Uint8Array.of(0) })(slow);
    slow.send(slow.append("a", "!"));
    await ada.next("update");
    slow.socket.resume();
    expect(await slow.closed).toBe(1008);
    expect((await ada.submit(ada.append("a", "?"))).type).toBe("ack");
  });

  test("a socket that answers no ping is dropped", async () => {
    const { server } = await start({ heartbeatMs: 300 });
    const ada = await member(server, "notes");
    expect(await (await wire(server, "notes", { autoPong: false })).closed).toBe(1006);
    expect((await ada.submit(ada.append("a", "!"))).type).toBe("ack");
  });
});

describe("a room's life", () => {
  test("an idle room is written back and evicted, and keeps its history", async () => {
    const { docs, server } = await start({ idleMs: 20 });
    const health = async () => (await fetch(`${server.url}/health`)).json();
    const ada = await member(server, "notes");
    await ada.submit(ada.append("a", "!"));
    expect(await health()).toEqual({ status: "ok", rooms: 1, paused: 0 });
    ada.socket.close();
    await eventually(async () => expect(await health()).toMatchObject({ rooms: 0 }));
    const again = await member(server, "notes", { ydoc: ada.ydoc });
    expect(docs.json("notes").blocks[0]).toEqual(p("a", "Hello!"));
    expect([again.lineage, plainText(again.ydoc, "a")]).toEqual([ada.lineage, "Hello!"]);
  });

  test("a client that comes while its room is closing waits for the next one", async () => {
    const { server } = await start({ idleMs: 0 });
    const ada = await member(server, "notes");
    const room = server.room("notes") as OwnedRoom;
    const close = room.close.bind(room);
    const held = new Promise<() => void>((resolve) => {
      vi.spyOn(room, "close").mockImplementation(() => new Promise<void>(resolve).then(close));
    });
    await ada.submit(ada.append("a", "!"));
    ada.socket.close();
    const release = await held;
    const open = vi.spyOn(OwnedRoom, "open");
    const bo = await wire(server, "notes");
    expect(open).not.toHaveBeenCalled();
    open.mockRestore();
    release();
    await bo.sync();
    expect(plainText(bo.ydoc, "a")).toBe("Hello!");
  });

  test("what a client sent just before it left is kept, also while the room loads", async () => {
    const { docs, server } = await start({ idleMs: 0 });
    const ada = await member(server, "notes");
    ada.socket.close();
    await eventually(() => expect(server.room("notes")).toBeUndefined());
    const hasty = await wire(server, "notes", { protocols: ["blok-sync.v1", await ticketFor("notes")] });
    for (const letter of "abc") hasty.send({ type: "update", update: ada.append("a", letter).update });
    hasty.socket.close();
    await eventually(() => expect(docs.json("notes").blocks[0]).toEqual(p("a", "Helloabc")));
    const stateVector = await server.withRoom("notes", ({ room }) => Y.encodeStateVector(room.ydoc));
    expect(stateVector).toEqual(Y.encodeStateVector(ada.ydoc));
  });

  test("stopping acks what has come in, and answers 503 to a handshake under way", async () => {
    const { docs, server } = await start();
    const ada = await member(server, "notes");
    const room = server.room("notes") as OwnedRoom;
    const commit = room.commit.bind(room);
    const held = new Promise<() => void>((resolve) => {
      vi.spyOn(room, "commit").mockImplementationOnce((...args) =>
        new Promise<void>(resolve).then(() => commit(...args)),
      );
    });
    ada.send(ada.append("a", "!"));
    const release = await held;
    const verify = crypto.subtle.verify.bind(crypto.subtle);
    const verifying = vi.spyOn(crypto.subtle, "verify").mockImplementation((...args) => {
      void server.close();
      return verify(...args);
    });
    const late = await wire(server, "notes").finally(() => verifying.mockRestore());
    release();
    await server.close();
    expect([late.status, await ada.closed]).toEqual([503, 1001]);
    await ada.next("ack");
    expect(docs.json("notes").blocks[0]).toEqual(p("a", "Hello!"));
  });

  test("a file that a checkout removes or breaks is left alone until it is back", async () => {
    // The folder has no second file, since a new one with the same bytes would pass for the first one renamed.
    const docs = folder({ notes: note() });
    const server = await relay(docs);
    const ada = await member(server, "notes");
    const room = server.room("notes") as OwnedRoom;
    // Remove the file as the edit arrives: on a busy machine, write-back can come before the receipt.
    room.room.ydoc.once("update", () => rmSync(docs.path("notes")));
    await ada.submit(ada.append("a", "!"));
    await room.flush();
    expect(existsSync(docs.path("notes"))).toBe(false);
    docs.write("notes", "<<<<<<< HEAD");
    await room.flush();
    expect(docs.text("notes")).toBe("<<<<<<< HEAD");
    expect(await (await fetch(`${server.url}/health`)).json()).toMatchObject({ paused: 1 });
    docs.write("notes", { blocks: [p("a", "Hello"), p("b", "Branch")] });
    await eventually(() => expect(docs.json("notes").blocks).toEqual([p("a", "Hello!"), p("b", "Branch")]));
  });
});
