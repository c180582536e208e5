import { once } from "node:events";
import { createRequire } from "node:module";
import type { AddressInfo } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocketServer } from "ws";
import { Awareness, applyAwarenessUpdate } from "y-protocols/awareness";
import * as Y from "yjs";
import { type JoinOptions, joinRoom } from "../../sources/rooms/link.js";
import type { RoomLink } from "../../src/live/link.js";
import { defaultActor } from "../../src/request/access.js";
import { encodeFrame, PROTOCOL_V1 } from "../../src/room/protocol/frames.js";
import { type Peer, randomId, ScriptedRoom, updateOf } from "../support/servers/scripted-room.js";

// The package ships no types for this path.
const stock = await import(
  createRequire(import.meta.url)
    .resolve("@y/websocket-server/package.json")
    .replace("package.json", "src/utils.js")
);

const actor = defaultActor("ada", "claude");
const request = { documentId: "notes", actor, principal: "ada", clientName: "claude", write: true };
const poll = <T>(read: () => T) => expect.poll(read, { interval: 5, timeout: 5000 });
const text = ({ ydoc }: { ydoc: Y.Doc }) => ydoc.getText("t").toString();
const append = (words: string) => (ydoc: Y.Doc) => ydoc.getText("t").insert(ydoc.getText("t").length, words);
const write = (link: RoomLink, words: string) =>
  link.send({ id: randomId(), update: updateOf(link.ydoc, append(words)) });

async function join({ url }: { url: string }, options: Partial<JoinOptions> = {}) {
  let count = 0;
  const ticket = async (fresh: boolean) => `ticket-${fresh ? ++count : count}`;
  const timing = { firstRetryMs: 2, leaveMs: 500, ...options.timing };
  const link = await joinRoom({ url, protocol: "blok", ticket, request, ...options, timing });
  onTestFinished(() => link.close());
  return link;
}

function statesIn(room: ScriptedRoom) {
  const awareness = new Awareness(new Y.Doc());
  for (const { update } of room.received("awareness")) applyAwarenessUpdate(awareness, update, null);
  awareness.destroy();
  return awareness.getStates();
}

describe("blok-sync.v2", () => {
  test.each([true, false])("edits flow both ways, with the ack first: %s", async (ackFirst) => {
    const room = await ScriptedRoom.start({ ackFirst });
    room.edit(append("a"));
    const link = await join(
      { url: `${room.url}/?x=1` },
      { origin: "https://app.test", request: { ...request, documentId: "a b/c" } },
    );
    expect([text(link), link.durability, link.lineage]).toEqual(["a", "acknowledged", room.lineage]);
    expect(room.peers[0]?.request).toMatchObject({
      url: "/sync/a%20b%2Fc?x=1&frames=large&status=1&echo=0",
      headers: { origin: "https://app.test" },
    });
    expect(await Promise.all([write(link, "b"), write(link, "c")])).toEqual(["1", "2"]);
    room.edit(append("d"));
    await poll(() => text(link)).toBe("abcd");
    expect(room.peers).toHaveLength(1);
  });

  test.each([undefined, 1001, 1008, 1011, 4503])(
    "after close %s the same operations are sent again, in order",
    async (code) => {
      const room = await ScriptedRoom.start();
      const link = await join(room);
      room.onFrame = (frame) => {
        if (frame.type !== "operation" || room.peers.length > 1) return false;
        room.drop(code);
        return true;
      };
      expect(await Promise.all([write(link, "a"), write(link, "b")])).toEqual(["1", "2"]);
      const [lost, again] = room.received("operation");
      expect(again).toEqual(lost);
      expect([text(room), ...room.peers.map((peer) => peer.ticket)]).toEqual(["ab", "ticket-0", "ticket-1"]);
    },
  );

  test.each(["not-synced", "no answer", "a malformed frame", "a dead socket"])("an edit survives %s", async (fault) => {
    const room = await ScriptedRoom.start();
    const timing = { "no answer": { receiptMs: 100 }, "a dead socket": { heartbeatMs: 100 } }[fault];
    const link = await join(room, { timing });
    room.onFrame = (frame, peer) => {
      if (frame.type !== "operation") return false;
      room.onFrame = undefined;
      if (fault === "not-synced") peer.send({ ...frame, type: "rejection", code: fault });
      if (fault === "a malformed frame") peer.ws.send(Uint8Array.of(0, 9));
      if (fault === "a dead socket") peer.ws.pause();
      return true;
    };
    expect(await write(link, "a")).toBe("1");
    expect(room.peers.length).toBeGreaterThan(1);
  });

  test.each([
    ["read-only", "REJECTED"],
    ["teapot", "REJECTED"],
    ["lineage-mismatch", "ROOM_RESET"],
    [1009, "REJECTED"],
    [4403, "FORBIDDEN"],
    [4409, "ROOM_RESET"],
  ])("%s ends the link with %s, and the edits behind it stay unsent", async (answer, code) => {
    const room = await ScriptedRoom.start();
    const link = await join(room);
    room.onFrame = (frame, peer) => {
      if (frame.type !== "operation") return false;
      if (typeof answer === "number") peer.ws.close(answer);
      else peer.send({ ...frame, type: "rejection", code: answer });
      return true;
    };
    const outcomes = await Promise.allSettled([write(link, "a"), write(link, "b")]);
    expect(outcomes).toMatchObject([{ reason: { code } }, { reason: { code } }]);
    expect([link.connected, await link.whenConnected(9000), room.received("operation").length]).toEqual([
      false,
      false,
      1,
    ]);
  });

  test("a caller that waits for the room ends the back-off", async () => {
    const room = await ScriptedRoom.start();
    const link = await join(room, { timing: { firstRetryMs: 600_000, longestRetryMs: 600_000 } });
    room.drop();
    await poll(() => link.connected).toBe(false);
    room.edit(append("meanwhile"));
    expect([await link.whenConnected(2000), text(link), room.peers.length]).toEqual([true, "meanwhile", 2]);
  });

  test("a new lineage neither gets the old history nor enters it", async () => {
    const room = await ScriptedRoom.start();
    room.edit(append("old"));
    const link = await join(room);
    room.drop();
    room.reset();
    room.edit(append("new"));
    await expect(write(link, "!")).rejects.toMatchObject({ code: "ROOM_RESET" });
    expect([text(room), text(link)]).toEqual(["new", "old!"]);
    expect((await join(room)).continues(link.lineage)).toBe(false);
  });

  test("an update too large for a frame is never sent", async () => {
    const room = await ScriptedRoom.start({ maxMessageBytes: 300 });
    const link = await join(room);
    const update = new Uint8Array(link.maxUpdateBytes);
    expect(
      encodeFrame({ type: "operation", lineage: room.lineage, operationId: randomId(), update }).length,
    ).toBeLessThanOrEqual(300);
    await expect(write(link, "x".repeat(300))).rejects.toMatchObject({ details: { reason: "oversized-update" } });
    expect(room.received("operation")).toEqual([]);
  });

  test("a server that is silent while it takes a large update is waited for", async () => {
    const room = await ScriptedRoom.start({ maxMessageBytes: 32 << 20 });
    const link = await join(room, { timing: { heartbeatMs: 100, receiptMs: 100 } });
    const peer = room.peers.at(-1) as Peer;
    peer.ws.pause();
    const sent = write(link, "x".repeat(16 << 20));
    // A second link that has sent nothing shows when the usual patience has run out.
    room.onFrame = (frame, from) => void (from !== peer && frame.type === "activity" && from.ws.pause());
    await join(room, { timing: { heartbeatMs: 200 } });
    await expect.poll(() => room.peers.length, { timeout: 20_000 }).toBeGreaterThan(2);
    peer.ws.resume();
    await sent;
    expect([peer.ws.readyState, room.received("operation").length]).toEqual([peer.ws.OPEN, 1]);
  });

  test("a link asks for large frames and status frames, and leaves the rest of the query as it is spelt", async () => {
    const room = await ScriptedRoom.start();
    await join({ url: `${room.url}?key=a%20b~` });
    await join(room, { request: { ...request, write: false } });
    expect(room.peers.map((peer) => peer.request.url)).toEqual([
      "/sync/notes?key=a%20b~&frames=large&status=1&echo=0",
      "/sync/notes?frames=large&status=1&echo=0",
    ]);
  });

  test("frames keep to the rate", async () => {
    const room = await ScriptedRoom.start();
    const start = performance.now();
    const link = await join(room);
    await Promise.all(Array.from({ length: 115 }, () => write(link, "x")));
    expect(room.peers[0]?.frames.length).toBeLessThanOrEqual(100 + (performance.now() - start) / 20);
  });
});

describe("joining", () => {
  const closing = (code: number): Partial<ScriptedRoom> => ({ onConnect: ({ ws }) => ws.close(code) ?? true });

  test.each<[Partial<ScriptedRoom>, string, number]>([
    [{ format: 3 }, "VERSION_SKEW", 1],
    [{ status: 403 }, "FORBIDDEN", 0],
    [{ status: 404 }, "SOURCE_UNAVAILABLE", 0],
    [{ status: 429 }, "SOURCE_UNAVAILABLE", 0],
    [closing(4400), "INVALID_ARGS", 1],
    [closing(4401), "FORBIDDEN", 2],
    [closing(4503), "SOURCE_UNAVAILABLE", 4],
  ])("%o is %s", async (settings, code, sockets) => {
    const room = await ScriptedRoom.start(settings);
    const error = await join({ url: `${room.url.replace("//", "//u:hunter2@")}?key=hunter2` }).catch(
      (thrown) => thrown,
    );
    expect([error.code, room.peers.length]).toEqual([code, sockets]);
    expect(JSON.stringify(error)).not.toMatch(/hunter2|ticket-\d/);
  });

  test("a silent server times out", async () => {
    const room = await ScriptedRoom.start({ onConnect: () => true });
    await expect(join(room, { timing: { syncMs: 50 } })).rejects.toMatchObject({ code: "ROOM_SYNC_TIMEOUT" });
  });

  test("a refused ticket is replaced", async () => {
    const room = await ScriptedRoom.start({
      onConnect: ({ ws, ticket }) => ticket === "ticket-0" && (ws.close(4401) ?? true),
    });
    expect((await join(room)).connected).toBe(true);
  });
});

describe("blok-sync.v1", () => {
  test.each([PROTOCOL_V1, false] as const)(
    "with subprotocol %s, what the server forgot is restored",
    async (protocol) => {
      const room = await ScriptedRoom.start({ protocol });
      const link = await join(room);
      expect([link.durability, await write(link, "a")]).toEqual(["best-effort", null]);
      room.drop();
      room.ydoc = new Y.Doc();
      await write(link, "b");
      expect(text(room)).toBe("ab");
    },
  );

  test("an update that the server has not read is not delivered", async () => {
    const room = await ScriptedRoom.start({ protocol: PROTOCOL_V1 });
    const link = await join(room, { timing: { leaveMs: 30 } });
    room.peers[0]?.ws.pause();
    const sent = write(link, "a");
    void link.close();
    await expect(sent).rejects.toMatchObject({ code: "SOURCE_UNAVAILABLE" });
    room.drop();
  });

  test("a reader's update is refused, not dropped", async () => {
    const room = await ScriptedRoom.start({ protocol: PROTOCOL_V1 });
    const link = await join(room, { request: { ...request, write: false } });
    await expect(write(link, "a")).rejects.toMatchObject({ code: "REJECTED" });
  });
});

test("presence names the agent, coalesces, answers queries, outlives a drop and is cleared", async () => {
  const room = await ScriptedRoom.start();
  const [link, other] = [await join(room), await join(room)];
  const id = link.ydoc.clientID;
  for (let end = 0; end <= 200; end++) link.showCursor({ blockId: "b1", field: "text", start: 0, end });
  await poll(() => statesIn(room).get(id)).toMatchObject({
    user: { name: "claude", id: actor.id, color: expect.stringMatching(/^#[0-9a-f]{6}$/) },
    agent: { via: "mcp", onBehalfOf: "ada" },
    blockId: "b1",
    agentCursor: { actorId: actor.id, blockId: "b1", end: 200 },
  });
  const count = room.received("awareness").length;
  expect([count <= 4, room.received("activity").length]).toEqual([true, 2]);
  expect(other.actorOf(id)).toBeUndefined();
  room.broadcast({ type: "identities", identities: [{ clientId: id, actorId: "verified" }] });
  room.broadcast({ type: "query" });
  await poll(() => other.actorOf(id)).toEqual({ id: "verified", name: "claude" });
  await poll(() => room.received("awareness").length).toBe(count + 2);
  room.drop();
  await poll(() => room.received("awareness").length).toBe(count + 4);
  await link.close();
  expect(statesIn(room).has(id)).toBe(false);
});

describe("a stock y-websocket server", () => {
  async function start() {
    const docName = randomId();
    const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
    server.on("connection", (ws, request) => stock.setupWSConnection(ws, request, { docName }));
    await once(server, "listening");
    const restart = () => {
      for (const ws of server.clients) ws.terminate();
      stock.docs.get(docName)?.destroy();
      stock.docs.delete(docName);
    };
    onTestFinished(() => {
      restart();
      server.close();
    });
    return {
      url: `ws://127.0.0.1:${(server.address() as AddressInfo).port}`,
      restart,
      get ydoc() {
        return stock.getYDoc(docName);
      },
    };
  }

  test("shares edits and presence, and gets its state back after a restart", async () => {
    const room = await start();
    append("a")(room.ydoc);
    const link = await join(room, { protocol: "y-websocket" });
    expect(await write(link, "b")).toBeNull();
    append("c")(room.ydoc);
    await poll(() => text(link)).toBe("abc");
    expect(room.ydoc.awareness.getStates().get(link.ydoc.clientID).user.name).toBe("claude");
    room.restart();
    await write(link, "d");
    await link.close();
    expect([text(room), room.ydoc.awareness.getStates().size]).toEqual(["abcd", 0]);
    expect((await join(room, { protocol: "y-websocket", ticket: undefined })).continues(link.lineage)).toBe(true);
  });

  test("a reseed is a reset", async () => {
    const room = await start();
    append("old")(room.ydoc);
    const link = await join(room, { protocol: "y-websocket" });
    const { lineage } = link;
    room.restart();
    append("new")(room.ydoc);
    await expect(write(link, "!")).rejects.toMatchObject({ code: "ROOM_RESET" });
    expect([text(room), text(link)]).toEqual(["new", "old!"]);
    expect((await join(room, { protocol: "y-websocket" })).continues(lineage)).toBe(false);
  });

  test("joining it as Blok names the flag", async () => {
    await expect(join(await start())).rejects.toMatchObject({
      code: "VERSION_SKEW",
      hint: expect.stringContaining("y-websocket"),
    });
  });
});
