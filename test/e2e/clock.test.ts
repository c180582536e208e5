import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { coscribeRooms } from "../../hocuspocus.js";
import { withFileLock } from "../../src/state/file-lock.js";
import { createApp, defineTool } from "../../src/toolkit/index.js";
import { cli } from "../../src/toolkit/testing/cli.js";
import { agent } from "../support/agent.js";
import { folder, p } from "../support/folder.js";
import { add } from "../support/lifecycle.js";
import { hocuspocus, visitor } from "../support/servers/hocuspocus.js";
import { withPostgres } from "../support/servers/postgres.js";
import { eventually, person, SECRET, serve } from "../support/servers/serve.js";

const HOUR = 3_600_000;
const garden = (text: string) => ({ blocks: [p("a", text)] });

afterEach(() => {
  vi.restoreAllMocks();
});

/** Moves a clock by `ms`, from where it runs on. */
function step(clock: { now(): number }, ms: number) {
  const now = clock.now.bind(clock);
  vi.spyOn(clock, "now").mockImplementation(() => now() + ms);
}

test("a doc_changes wait ends though the clock steps back during it", async () => {
  const stored = { data: garden("Sow peas"), version: 1 };
  const source = { load: vi.fn(() => stored), save: () => "stale" as const };
  const one = agent(folder(), { source: { kind: "custom", source } });
  const { cursor } = await one.call("changes", { documentId: "doc" });
  source.load.mockImplementationOnce(() => step(Date, -HOUR) ?? stored);
  expect((await one.call("changes", { documentId: "doc", since: cursor, waitSeconds: 0.2 })).changes).toEqual([]);
});

test("the wait for a job ends though the clock steps back during it", async () => {
  const status = vi.fn(() => "running").mockImplementationOnce(() => step(Date, -HOUR) ?? "running");
  const job = { id: "id", status, done: () => false, pollMs: 10 };
  const tool = defineTool({
    name: "render",
    title: "R",
    description: "R",
    risk: "read",
    job,
    handler: () => ({ id: 1 }),
  });
  const { stdout } = await cli(createApp({ name: "app", version: "1", tools: [tool] }), [
    "render",
    "--wait-seconds",
    "1",
  ]);
  expect(JSON.parse(stdout).done).toBe(false);
});

test("an idle handle stops counting against the limit", async () => {
  const one = agent(folder({ doc: garden("Sow peas") }), { maxHandlesPerPrincipal: 1 });
  await one.call("open", { documentId: "doc" });
  step(Date, -HOUR);
  step(performance, 600_001);
  expect((await one.call("open", { documentId: "doc" })).handle).toBeTypeOf("string");
});

test("a lock that the step leaves dated ahead stays its owner's, until it has been seen unchanged for 30 s", async () => {
  const path = join(folder().dir, ".doc.json.lock");
  writeFileSync(path, "");
  step(Date, -HOUR);
  const work = vi.fn(async (takenOver: boolean) => takenOver);
  const waiting = withFileLock(path, work);
  expect([work.mock.calls, existsSync(path)]).toEqual([[], true]);
  step(performance, 30_000);
  expect(await waiting).toBe(true);
});

test("a room's server is not taken for dead because its last sign is dated ahead", async () => {
  const docs = folder({ doc: garden("Sow peas") });
  await person(await serve(docs), "doc");
  step(Date, -HOUR);
  const one = agent(docs);
  const { handle } = await one.call("open", { documentId: "doc", mode: "stored", write: true });
  expect((await one.call("execute", { handle, commands: add("Weed") })).error?.code).toBe("STORED_WRITE_FORBIDDEN");
});

withPostgres((server) => {
  test("a room node goes on looking for outside changes", async () => {
    let [stored, loads] = [{ data: garden("Sow peas"), version: 1 }, 0];
    const source = { load: () => ++loads && stored, save: () => "stale" as const };
    const state = { kind: "postgres", url: await server().database() } as const;
    const rooms = coscribeRooms({
      source: { kind: "custom", source },
      state,
      secret: SECRET,
      writeBackMs: 30,
      log() {},
    });
    const node = await hocuspocus({ extensions: [rooms] });
    onTestFinished(node.stop);
    const ada = await visitor(node, "doc");
    const seen = loads;
    step(performance, 5000);
    await eventually(() => expect(loads).toBeGreaterThan(seen));
    step(Date, -HOUR);
    stored = { data: garden("Sow oats"), version: 2 };
    vi.mocked(performance.now).mockRestore();
    step(performance, 10_000);
    await eventually(() => expect(ada.text("a")).toBe("Sow oats"));
  });
});
