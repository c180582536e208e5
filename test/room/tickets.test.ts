import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { inspect } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { roomOptionsOf, roomSettings, roomsOf } from "../../app/rooms.js";
import { ticketsFor } from "../../sources/rooms/tickets.js";
import { defaultActor } from "../../src/request/access.js";
import { signTicket, verifyTicket } from "../../src/room/protocol/tickets.js";
import { readSettings } from "../../src/toolkit/settings.js";
import { ScriptedRoom } from "../support/servers/scripted-room.js";

const secret = "hunter2 hunter2 hunter2 hunter2 hunter2";
const actor = defaultActor("ada", "claude");
const request = { documentId: "notes", actor, principal: "ada", clientName: "claude", write: true };
const optionsOf = (argv: string[], env: Record<string, string>) =>
  roomOptionsOf(readSettings(roomSettings, argv, env).settings);

type Answer = (response: ServerResponse) => unknown;
const status =
  (code: number): Answer =>
  (response) =>
    response.writeHead(code, { location: "/" }).end("hunter2");
const granting =
  (claims = {}): Answer =>
  async (response) =>
    response.end(
      JSON.stringify({ ticket: await signTicket({ secret, user: actor.id, doc: "notes", write: true, ...claims }) }),
    );

async function host(answer: Answer) {
  const asked: unknown[] = [];
  const server = createServer(async (incoming, response) => {
    asked.push([incoming.method, incoming.headers.authorization, await json(incoming)]);
    answer(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/?key=hunter2`;
  return { asked, tickets: { kind: "url", url, hostToken: "hunter2" } as const };
}

test("the host is asked again for a fresh ticket, or within 30 s of expiry", async () => {
  for (const [ttlSeconds, asks] of [
    [300, 2],
    [30, 3],
  ]) {
    const { asked, tickets } = await host(granting({ ttlSeconds }));
    const ticket = ticketsFor(tickets, request);
    for (const fresh of [false, false, true]) await ticket(fresh);
    const body = { doc: "notes", write: true, principal: "ada", clientName: "claude", actorId: actor.id };
    expect(asked).toEqual(Array(asks).fill(["POST", "Bearer hunter2", body]));
  }
});

test.each<[string, Answer, string, boolean?]>([
  ["403", status(403), "FORBIDDEN"],
  ["401", status(401), "SOURCE_UNAVAILABLE"],
  ["500", status(500), "SOURCE_UNAVAILABLE"],
  ["a redirect", status(307), "SOURCE_UNAVAILABLE"],
  ["text", status(200), "SOURCE_UNAVAILABLE"],
  ["no JWT", (response) => response.end('{"ticket":"hunter2"}'), "SOURCE_UNAVAILABLE"],
  ["another user", granting({ user: "ada" }), "FORBIDDEN"],
  ["another document", granting({ doc: "other" }), "FORBIDDEN"],
  ["no write access", granting({ write: false }), "FORBIDDEN"],
  ["unasked write access", granting(), "FORBIDDEN", false],
])("a host that answers with %s gives an error that holds no credential", async (_name, answer, code, write = true) => {
  const { tickets, asked } = await host(answer);
  const error = await ticketsFor(tickets, { ...request, write })(false).catch((thrown) => thrown);
  expect([error.code, asked.length]).toEqual([code, 1]);
  expect(inspect(error)).not.toMatch(/hunter2|eyJ/);
});

test("a silent host times out", async () => {
  const { tickets } = await host(() => {});
  await expect(ticketsFor(tickets, request, 50)(false)).rejects.toThrow("did not answer within");
});

test("on a reconnect a 401 is retried and a 403 ends the link", async () => {
  const answers = [granting(), status(401), status(403)];
  const { tickets } = await host((response) => answers.shift()?.(response));
  const room = await ScriptedRoom.start();
  const link = await (await roomsOf({ sync: { url: room.url }, tickets }))?.join(request);
  room.drop();
  await expect.poll(() => link?.ended, { timeout: 5000 }).toMatchObject({ code: "FORBIDDEN" });
  expect(answers).toEqual([]);
});

test("Blok's variables join a room, and ours win", async () => {
  const room = await ScriptedRoom.start();
  const env = {
    BLOK_SYNC_URL: room.url,
    BLOK_MCP_ORIGIN: "https://app.test/",
    BLOK_SECRET: "x",
    COSCRIBE_SECRET: secret,
  };
  await (await (await roomsOf(optionsOf([], env)))?.join(request))?.close();
  expect(room.peers[0]?.request.headers.origin).toBe("https://app.test");
  expect(await verifyTicket(room.peers[0]?.ticket ?? "", secret, "notes")).toMatchObject({
    user: actor.id,
    write: true,
  });
  expect(await roomsOf(optionsOf([], { BLOK_SECRET: "x" }))).toBeUndefined();
});

test.each([
  ["--sync-url ws://127.0.0.1", {}, "needs tickets"],
  ["--sync-url ws://127.0.0.1", { BLOK_SECRET: "hunter2" }, "32 characters"],
  ["--sync-url hunter2:80", { BLOK_SECRET: secret }, "--sync-url must"],
  ["--sync-url ws://127.0.0.1 --origin app.test", { BLOK_SECRET: secret }, "--origin must"],
  ["--sync-url ws://127.0.0.1 --ticket-url http://127.0.0.1", { BLOK_SECRET: secret }, "host token"],
  ["--ticket-url http://u:hunter2@127.0.0.1", { BLOK_MCP_HOST_TOKEN: "t" }, "--ticket-url must"],
])("%s is refused at start-up", (line, env, message) => {
  const start = () => optionsOf(line.split(" "), env);
  expect(start).toThrow(message);
  expect(start).not.toThrow("hunter2");
});
