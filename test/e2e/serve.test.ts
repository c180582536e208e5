import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import * as Y from "yjs";
import { localRooms } from "../../sources/rooms/local.js";
import { runningServer } from "../../src/relay/announcement.js";
import { defaultActor } from "../../src/request/access.js";
import { statePrefix } from "../../src/state/location.js";
import { SqliteState } from "../../src/state/sqlite/state.js";
import { runBinary } from "../support/binary.js";
import { type Folder, folder, p } from "../support/folder.js";
import { eventually, person, plainText, SECRET, serve, sharedText } from "../support/servers/serve.js";
import { member, wire } from "../support/servers/wire.js";

const notes = () => folder({ notes: { blocks: [p("a", "Hello"), p("b", "World")] } });
const prefixOf = (docs: Folder) => statePrefix(docs.dataDir, `files:${docs.dir}`);

test.each(["SIGTERM", "SIGINT"] as const)("%s writes back, closes 1001 and exits 0", async (signal) => {
  const docs = notes();
  const server = await serve(docs);
  const ada = await member(server, "notes");
  await ada.submit(ada.append("a", "!"));
  expect([await server.stop(signal), await ada.closed]).toEqual([0, 1001]);
  expect(docs.json("notes").blocks[0]).toEqual(p("a", "Hello!"));
  expect([readdirSync(docs.dir), runningServer(prefixOf(docs))]).toEqual([["notes.json"], undefined]);
});

test("convert --write is refused only while someone else has the room open", async () => {
  const post = { blocks: [{ id: "a", type: "paragraph", data: { text: "a <b>b</b>" } }] };
  const docs = folder({ open: post, shut: post });
  await member(await serve(docs), "open");
  const convert = (id: string) => runBinary(["convert", id, "--write", "--json"], docs.env);
  const [open, shut] = await Promise.all([convert("open"), convert("shut")]);
  expect(open.json().error).toMatchObject({
    code: "STORED_WRITE_FORBIDDEN",
    hint: expect.stringContaining("30 seconds"),
  });
  expect([shut.code, docs.json("shut").blocks[0].data.text[0]]).toEqual([0, { text: "a " }]);
});

test("kill -9 right after an ack loses nothing, and reconnecting clients duplicate nothing", async () => {
  const docs = notes();
  const first = await serve(docs);
  const [ada, bo] = [await member(first, "notes"), await person(first, "notes", { user: "bo" })];
  const operation = ada.append("a", "!");
  ada.socket.on("message", (data: Buffer) => data[0] === 103 && first.stop("SIGKILL"));
  const ack = await ada.submit(operation);
  await first.stop("SIGKILL");
  // Held back, so that the edit can only come from the journal.
  bo.provider.disconnect();
  bo.type("b", " offline");

  const second = await serve(docs, { port: first.port });
  const again = await member(second, "notes");
  expect([again.lineage, plainText(again.ydoc, "a")]).toEqual([ada.lineage, "Hello!"]);
  expect(await again.submit(operation)).toEqual(ack);
  bo.provider.connect();
  await eventually(() => expect(plainText(again.ydoc, "b")).toBe("World offline"));
  await second.stop();
  expect(docs.json("notes").blocks).toEqual([p("a", "Hello!"), p("b", "World offline")]);
});

test("a server is found while it runs, and not once it is killed, even if its pid is reused", async () => {
  const docs = notes();
  const prefix = prefixOf(docs);
  expect(runningServer(prefix)).toBeUndefined();
  const server = await serve(docs);
  const announced = runningServer(prefix);
  expect(announced).toMatchObject({ version: 1, url: server.url, pid: server.child.pid });
  for (const name of readdirSync(docs.dataDir))
    expect(readFileSync(join(docs.dataDir, name)).includes(SECRET)).toBe(false);
  await server.stop("SIGKILL");
  writeFileSync(`${prefix}.serve.json`, JSON.stringify({ ...announced, pid: process.pid }));
  expect(runningServer(prefix)).toBeUndefined();
});

test("localRooms joins with no secret, across a restart, and lets go of a server that has moved", async () => {
  const docs = notes();
  const state = new SqliteState(prefixOf(docs));
  onTestFinished(() => state.close());
  const rooms = localRooms({ prefix: prefixOf(docs), state });
  const request = {
    documentId: "notes",
    actor: defaultActor("me", "t"),
    principal: "me",
    clientName: "t",
    write: true,
  };
  await expect(rooms.join(request)).rejects.toMatchObject({ code: "SOURCE_UNAVAILABLE" });
  const first = await serve(docs);
  const link = await rooms.join(request);
  onTestFinished(() => link.close());
  const type = (text: string) => {
    const before = Y.encodeStateVector(link.ydoc);
    sharedText(link.ydoc, "a").insert(0, text);
    return link.send({ id: randomBytes(16).toString("hex"), update: Y.encodeStateAsUpdate(link.ydoc, before) });
  };
  expect([rooms.available(), await rooms.openRooms?.(), await rooms.recordLags?.("notes")]).toEqual([
    true,
    ["notes"],
    false,
  ]);
  await type("1");
  await first.stop("SIGKILL");
  expect([rooms.available(), await rooms.openRooms?.(), await rooms.recordLags?.("notes")]).toEqual([false, [], true]);

  const sent = type("2");
  const second = await serve(docs, { port: first.port });
  await sent;
  await second.stop();
  expect(docs.json("notes").blocks[0]).toEqual(p("a", "21Hello"));

  await serve(docs);
  await eventually(() => expect(link.ended).toMatchObject({ code: "OUTCOME_UNKNOWN" }));
});

test("with no secret given, `coscribe ticket` signs with the kept one, which outlives the server", async () => {
  const docs = notes();
  const ticket = (await runBinary(["ticket", "notes", "--user", "ada", "--write"], docs.env)).stdout.trim();
  const server = await serve(docs, {
    env: {},
    args: ["--allow-origin", "https://a.example", "--allow-origin=https://b.example", "--no-page"],
  });
  for (const origin of ["https://a.example", "https://b.example"]) {
    const ada = await member(server, "notes", { protocols: ["blok-sync.v2", ticket], origin });
    expect((await ada.submit(ada.append("a", "!"))).type).toBe("ack");
  }
  const reader = await member(server, "notes", {
    protocols: ["blok-sync.v2", (await runBinary(["ticket", "notes", "--json"], docs.env)).json().ticket],
  });
  expect(await reader.submit(reader.append("a", "?"))).toMatchObject({ code: "read-only" });
  expect(await (await wire(server, "notes")).closed).toBe(4401);
  expect((await fetch(server.url)).status).toBe(404);
  if (process.platform === "win32") return;
  for (const kind of ["secret", "serve"]) expect(statSync(`${prefixOf(docs)}.${kind}.json`).mode & 0o777).toBe(0o600);
});

test("refuses to start, and says why", async () => {
  const [docs, other] = [notes(), notes()];
  const server = await serve(docs, { env: { BLOK_SECRET: SECRET } });
  const cases: [string[], Record<string, string>, number, string][] = [
    [["serve", "--port", "0"], docs.env, 2, `already being served at ${server.url}`],
    [["serve", "--port", `${server.port}`], other.env, 5, "the port is in use"],
    [["serve", "--port", "0", "--host", "127.0.0.1"], other.env, 2, "--host needs a secret"],
    [["serve", "--port", "0"], { ...other.env, COSCRIBE_SECRET: "short" }, 2, "at least 32 characters"],
    [["serve", "--port", "0", "--allow-origin", "*"], other.env, 2, "--allow-origin needs an origin"],
    [["serve", "--port", "0", "--read-only"], other.env, 2, "read-only"],
    [["serve", "--port", "0"], {}, 10, "No source"],
    [["ticket", "notes"], docs.env, 10, "was started with COSCRIBE_SECRET"],
    [["ticket", "notes", "--write", "--read-only"], other.env, 2, "read-only"],
  ];
  for (const [args, env, code, message] of cases) {
    expect(await runBinary(args, env), args.join(" ")).toMatchObject({
      code,
      stderr: expect.stringContaining(message),
    });
  }
  expect(runningServer(prefixOf(docs))?.url).toBe(server.url);
});
