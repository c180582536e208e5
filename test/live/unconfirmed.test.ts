import { afterEach, expect, test, vi } from "vitest";
import { LiveSession, PENDING } from "../../src/live/session.js";
import { agent } from "../support/agent.js";
import { setText } from "../support/edits.js";
import { folder, p } from "../support/folder.js";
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
