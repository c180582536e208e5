import { afterEach, describe, expect, test, vi } from "vitest";
import type { ServerOptions } from "../../app/options.js";
import { CoscribeError } from "../../src/document/errors.js";
import { OpenStoredDocument } from "../../src/engine/stored.js";
import { LiveSession, PENDING } from "../../src/live/session.js";
import { agent } from "../support/agent.js";
import { setText, unstamped } from "../support/edits.js";
import { command, folder, p } from "../support/folder.js";
import { reviewer } from "../support/reviewer.js";
import { withPostgres } from "../support/servers/postgres.js";
import { person, serveInProcess } from "../support/servers/serve.js";

afterEach(() => vi.restoreAllMocks());

async function served(options: ServerOptions = {}) {
  const place = folder({ first: { blocks: [p("a", "old")] }, doc: { blocks: [p("a", "old")] } });
  const server = await serveInProcess(place, options);
  const one = () => agent(place, options);
  const stored = () => ["first", "doc"].map((id) => unstamped(place.text(id)));
  /** Both documents, once a new server has been sent all that the agent left pending. */
  const storedAtLast = async () => {
    const next = await serveInProcess(place, options);
    const last = one();
    for (const documentId of ["first", "doc"]) await last.call("open", { documentId, write: true });
    await last.close();
    await next.stop();
    const pending = await one().call("close", { documentId: "doc" });
    expect(pending.unsavedBatches).toBe(0);
    return stored();
  };
  return { place, server, one, stored, storedAtLast, textInRoom: async () => (await person(server, "doc")).text("a") };
}

/** Runs `call`, whose batch for `doc` is recorded and never reaches the room, as when either side is killed. */
async function unsent<T>(call: () => Promise<T>): Promise<T> {
  const { send } = LiveSession.prototype;
  vi.spyOn(LiveSession.prototype, "send").mockImplementation(function (this: LiveSession, outgoing) {
    if (outgoing.documentId !== "doc") send.call(this, outgoing);
  });
  return call().finally(() => vi.restoreAllMocks());
}

const documents = ["first", "doc"].map((documentId) => ({ documentId, commands: setText("a", "new") }));

test("a retry delivers the last part of a changeset that was left pending", async () => {
  const { place, textInRoom } = await served();
  const execute = () => agent(place).call("execute", { documents, idempotencyKey: "k" });
  const { batchId, delivery } = await unsent(execute);
  expect([delivery, await textInRoom()]).toEqual([PENDING, "old"]);
  expect(await execute()).toMatchObject({ batchId, delivery: { durable: true, pending: false } });
  expect(await textInRoom()).toBe("new");
});

test("a proposed changeset stays pending until its last part is confirmed", async () => {
  const { place, textInRoom } = await served();
  const { proposalId } = await agent(place).call("execute", { documents, propose: {} });
  const [first, second] = [await reviewer(place), await reviewer(place)];
  await expect(unsent(() => first.accept(proposalId))).rejects.toMatchObject({ code: "OUTCOME_UNKNOWN" });
  expect((await second.show(proposalId)).status).toBe("pending");
  await second.accept(proposalId);
  expect([(await second.show(proposalId)).status, await textInRoom()]).toEqual(["accepted", "new"]);
});

test("an acceptance that was recorded and never sent is delivered when its reviewer looks again", async () => {
  const { place, textInRoom } = await served();
  const { proposalId } = await agent(place).run("doc", setText("a", "new"), { propose: {} });
  const [first, second] = [await reviewer(place), await reviewer(place)];
  await unsent(() => first.accept(proposalId));
  const { status, unconfirmed } = await second.show(proposalId);
  expect([status, unconfirmed, await textInRoom()]).toEqual(["accepted", undefined, "new"]);
});

test("while its room is away, such an acceptance is shown as unconfirmed", async () => {
  const { place, server } = await served();
  const { proposalId } = await agent(place).run("doc", setText("a", "new"), { propose: {} });
  const [first, second] = [await reviewer(place), await reviewer(place)];
  await unsent(() => first.accept(proposalId));
  await server.stop();
  expect(await second.show(proposalId)).toMatchObject({ status: "accepted", unconfirmed: true });
});

const undo = (batchId: string) => [command("history.undo", { batchId })];
const insert = [command("block.insert", { id: "b", type: "paragraph", data: { text: "added" } })];
const move = (documentId: string) => [command("block.moveTo", { ids: ["a"], documentId })];
const OLD = { blocks: [p("a", "old")] };
/** A document after `insert`. */
const extended = (text: string) => ({ blocks: [p("a", text), p("b", "added")] });

/** Taking back a pending batch, which must first be delivered, also into a room that has closed. */
function takingBack(servers: string[], options: () => Promise<ServerOptions>) {
  test("a pending batch that is undone while its server is away does not land later", async () => {
    const { server, one, storedAtLast } = await served(await options());
    const { batchId } = await unsent(() => one().run("doc", insert));
    await server.stop();
    expect((await one().attempt("doc", undo(batchId), { dryRun: true })).error?.code).toBe("ROOM_SYNC_TIMEOUT");
    await one().run("doc", undo(batchId));
    expect(await storedAtLast()).toEqual([OLD, OLD]);
  });

  test("such an undo takes back nothing else if the room refuses the pending batch", async () => {
    const { place, server, one, storedAtLast } = await served(await options());
    await one().run("doc", insert);
    const { batchId } = await unsent(() => one().run("doc", setText("a", "new")));
    await server.stop();
    place.write("doc", place.text("doc").replace("old", "outside"));
    const { error } = await one().attempt("doc", [command("history.undo")]);
    expect(error).toMatchObject({ code: "REJECTED", details: { lostBatchIds: [batchId] } });
    expect(await storedAtLast()).toEqual([OLD, extended("outside")]);
  });

  test.each(servers)("a move's copy is not removed before the original is back: the server %s", async (is) => {
    const { server, one, stored } = await served(await options());
    const { batchId } = await one().run("doc", move("first"));
    expect((await unsent(() => one().attempt("doc", undo(batchId)))).error.code).toBe("OUTCOME_UNKNOWN");
    if (is === "is away") await server.stop();
    await one().run("doc", undo(batchId));
    await server.stop();
    expect(stored()).toEqual([OLD, OLD]);
  });
}

describe("with state in SQLite", () => takingBack(["runs", "is away"], async () => ({})));

describe("with state in Postgres", () => {
  withPostgres((postgres) => {
    // Each folder has a schema of its own, so one database serves all the tests.
    let database: Promise<string> | undefined;
    takingBack(["is away"], async () => {
      database ??= postgres().database() as Promise<string>;
      return { state: { kind: "postgres", url: await database } };
    });
  });
});

test("a changeset that is abandoned while its server is away, and sent again, is written once", async () => {
  const { server, one, storedAtLast } = await served();
  const args = { documents: ["doc", "first"].map((documentId) => ({ documentId, commands: insert })) };
  const execute = () => one().call("execute", { ...args, idempotencyKey: "k" });
  expect((await unsent(execute)).error.code).toBe("OUTCOME_UNKNOWN");
  await server.stop();
  const down = new CoscribeError("SOURCE_UNAVAILABLE", "The server has stopped.");
  vi.spyOn(OpenStoredDocument.prototype, "read").mockRejectedValueOnce(down);
  expect((await execute()).error.code).toBe("SOURCE_UNAVAILABLE");
  expect((await execute()).ok).toBe(true);
  expect(await storedAtLast()).toEqual([extended("old"), extended("old")]);
});

test("undoing a move whose removal is pending keeps the original", async () => {
  const { server, one, storedAtLast } = await served();
  const { batchId } = await unsent(() => one().run("doc", move("first")));
  await server.stop();
  await one().run("doc", undo(batchId));
  expect(await storedAtLast()).toEqual([OLD, OLD]);
});

test("a dry run of an undo leaves a pending batch to be sent", async () => {
  const { place, server, storedAtLast } = await served();
  const one = agent(place);
  const { batchId } = await one.run("doc", insert);
  await unsent(() => one.run("doc", setText("a", "new")));
  const other = agent(place);
  await other.run("doc", undo(batchId), { dryRun: true });
  await Promise.all([other.close(), server.stop()]);
  expect(await storedAtLast()).toEqual([OLD, extended("new")]);
});
