import { afterEach, expect, test, vi } from "vitest";
import { CoscribeError } from "../../src/document/errors.js";
import { OpenStoredDocument } from "../../src/engine/stored.js";
import { LiveSession, PENDING } from "../../src/live/session.js";
import { agent } from "../support/agent.js";
import { setText } from "../support/edits.js";
import { command, type Folder, folder, type Loose, p } from "../support/folder.js";
import { reviewer } from "../support/reviewer.js";
import { person, serveInProcess } from "../support/servers/serve.js";

afterEach(() => vi.restoreAllMocks());

async function served() {
  const place = folder({ first: { blocks: [p("a", "old")] }, doc: { blocks: [p("a", "old")] } });
  const server = await serveInProcess(place);
  return { place, server, textInRoom: async () => (await person(server, "doc")).text("a") };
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
const insert = [command("block.insert", { type: "paragraph", data: { text: "added" } })];
const move = (documentId: string) => [command("block.moveTo", { ids: ["a"], documentId })];
const textsIn = (place: Folder, id: string) => place.json(id).blocks.map(({ data }: Loose) => data.text[0].text);

/** The paragraphs of both documents, once a new server has been sent all that the agent left pending. */
async function textsAtLast(place: Folder) {
  const server = await serveInProcess(place);
  const last = agent(place);
  for (const documentId of ["first", "doc"]) await last.call("open", { documentId, write: true });
  await last.close();
  await server.stop();
  const pending = await agent(place).call("close", { documentId: "doc" });
  expect(pending.unsavedBatches).toBe(0);
  return ["first", "doc"].map((id) => textsIn(place, id));
}

test("a pending batch that is undone while its server is away does not land later", async () => {
  const { place, server } = await served();
  const { batchId } = await unsent(() => agent(place).run("doc", insert));
  await server.stop();
  expect((await agent(place).attempt("doc", undo(batchId), { dryRun: true })).error?.code).toBe("ROOM_SYNC_TIMEOUT");
  await agent(place).run("doc", undo(batchId));
  expect(await textsAtLast(place)).toEqual([["old"], ["old"]]);
});

test("such an undo takes back nothing else if the room refuses the pending batch", async () => {
  const { place, server } = await served();
  await agent(place).run("doc", insert);
  const { batchId } = await unsent(() => agent(place).run("doc", setText("a", "new")));
  await server.stop();
  place.write("doc", place.text("doc").replace("old", "outside"));
  const { error } = await agent(place).attempt("doc", [command("history.undo")]);
  expect(error).toMatchObject({ code: "REJECTED", details: { lostBatchIds: [batchId] } });
  expect(await textsAtLast(place)).toEqual([["old"], ["outside", "added"]]);
});

test("a changeset that is abandoned while its server is away, and sent again, is written once", async () => {
  const { place, server } = await served();
  const args = { documents: ["doc", "first"].map((documentId) => ({ documentId, commands: insert })) };
  const execute = () => agent(place).call("execute", { ...args, idempotencyKey: "k" });
  expect((await unsent(execute)).error.code).toBe("OUTCOME_UNKNOWN");
  await server.stop();
  const down = new CoscribeError("SOURCE_UNAVAILABLE", "The server has stopped.");
  vi.spyOn(OpenStoredDocument.prototype, "read").mockRejectedValueOnce(down);
  expect((await execute()).error.code).toBe("SOURCE_UNAVAILABLE");
  expect((await execute()).ok).toBe(true);
  expect(await textsAtLast(place)).toEqual([
    ["old", "added"],
    ["old", "added"],
  ]);
});

test("undoing a move whose removal is pending keeps the original", async () => {
  const { place, server } = await served();
  const { batchId } = await unsent(() => agent(place).run("doc", move("first")));
  await server.stop();
  await agent(place).run("doc", undo(batchId));
  expect(await textsAtLast(place)).toEqual([["old"], ["old"]]);
});

test.each(["runs", "is away"])(
  "a move's copy is not removed before the original is back: the server %s",
  async (is) => {
    const { place, server, textInRoom } = await served();
    const { batchId } = await agent(place).run("doc", move("first"));
    expect((await unsent(() => agent(place).attempt("doc", undo(batchId)))).error.code).toBe("OUTCOME_UNKNOWN");
    if (is === "is away") await server.stop();
    await agent(place).run("doc", undo(batchId));
    expect(is === "runs" ? await textInRoom() : textsIn(place, "doc")[0]).toBe("old");
  },
);

test("a dry run of an undo leaves a pending batch to be sent", async () => {
  const { place, server } = await served();
  const one = agent(place);
  const { batchId } = await one.run("doc", insert);
  await unsent(() => one.run("doc", setText("a", "new")));
  const other = agent(place);
  await other.run("doc", undo(batchId), { dryRun: true });
  await Promise.all([other.close(), server.stop()]);
  expect(await textsAtLast(place)).toEqual([["old"], ["new", "added"]]);
});
