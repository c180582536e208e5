import { afterEach, expect, test, vi } from "vitest";
import type { RoomLink } from "../../src/live/link.js";
import { LiveSession } from "../../src/live/session.js";
import { agent } from "../support/agent.js";
import { setText } from "../support/edits.js";
import { command, folder, p } from "../support/folder.js";
import { serveInProcess } from "../support/servers/serve.js";

afterEach(() => vi.restoreAllMocks());

const find = [command("doc.find", { text: "new" })];

/** An agent in a room, whose link is down from now on. `meanwhile` runs in place of each wait for it. */
async function cutOff(meanwhile: (stop: () => Promise<void>, other: ReturnType<typeof agent>) => Promise<unknown>) {
  const place = folder({ doc: { blocks: [p("a", "old")] } });
  const { stop } = await serveInProcess(place);
  const one = agent(place);
  const sends = vi.spyOn(LiveSession.prototype, "send");
  await one.run("doc", setText("a", "older"));
  const { link } = sends.mock.contexts[0] as { link: RoomLink };
  await link.close();
  Object.assign(link, { ended: undefined, whenConnected: () => meanwhile(stop, agent(place)).then(() => false) });
  return one;
}

test("a call whose local server stops while it waits reads the stored document, not the last state seen", async () => {
  const one = await cutOff(async (stop, other) => {
    await stop();
    await other.run("doc", setText("a", "new"));
  });
  const { results, warnings } = await one.run("doc", find);
  expect([results[0].count, warnings]).toEqual([1, undefined]);
});

test("a batch that fails on the last state seen says so", async () => {
  const one = await cutOff(async () => {});
  expect((await one.run("doc", find)).warnings).toMatchObject([{ code: "OFFLINE" }]);
  expect((await one.attempt("doc", setText("b", "new"))).error).toMatchObject({
    code: "BLOCK_NOT_FOUND",
    message: expect.stringContaining("connection to the room is down"),
    details: { offline: true },
  });
});
