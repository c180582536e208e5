import { existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type * as Y from "yjs";
import { query } from "../../scripts/services.mjs";
import type { Dialect } from "../../src/document/model.js";
import { Postgres } from "../../src/state/postgres/connection.js";
import { agent } from "../support/agent.js";
import { connect } from "../support/binary.js";
import { cli } from "../support/cli.js";
import { command, type Folder, folder, type Loose } from "../support/folder.js";
import {
  add,
  DIALECTS,
  documentOf,
  GONE,
  hasPrlimit,
  keptOf,
  limitFiles,
  notSaving,
  roomEditsCheck,
  strandedIn,
  textsIn,
} from "../support/lifecycle.js";
import { connection, describeInBrowser, seriousViolations, servePage, visit } from "../support/servers/page.js";
import { documentIn, putDocument, withPostgres } from "../support/servers/postgres.js";
import { eventually, person, SECRET, serve, serveInProcess } from "../support/servers/serve.js";

const GARDEN = ["Sow peas early", "Water at dawn"];
const BEANS = ["Sow beans early", "Water at dawn"];
const ref = expect.stringMatching(/^[0-9a-f]{8}$/);

type Server = Awaited<ReturnType<typeof serve>>;

/** An agent on another machine. */
const remote = ({ port }: { port: number }) =>
  agent(folder(), {
    source: undefined,
    sync: { url: `ws://127.0.0.1:${port}/sync` },
    tickets: { kind: "secret", secret: SECRET },
  });
const health = async ({ url }: { url: string }): Promise<Loose> => (await fetch(`${url}/health`)).json();
const whenPaused = (server: { url: string }, count = 1) =>
  eventually(async () => expect((await health(server)).paused).toBe(count));
const holds = (docs: Folder, id: string, texts: string[]) =>
  eventually(() => expect(textsIn(docs.json(id))).toEqual(texts));
const lastLine = (server: Server) => JSON.parse(server.stderr().trim().split("\n").at(-1) ?? "").message;
const recover = async (docs: Folder, ...args: string[]) => (await cli(["recover", ...args, "--json"], docs.env)).json();

/** `d` has been deleted under a server, whose room has turned its peas into beans. */
async function strand<S extends { port: number }>(start: (docs: Folder) => Promise<S>, dialect: Dialect = "blok2") {
  const docs = folder({ d: documentOf(GARDEN, dialect) });
  const server = await start(docs);
  const one = remote(server);
  const [{ id }] = (await one.content("d")).blocks;
  rmSync(docs.path("d"));
  const result = await one.run("d", [command("text.replace", { id, range: { find: "peas" }, with: "beans" })]);
  return { docs, server, one, result };
}

describe("when a room cannot write back", () => {
  test("a deleted file is told to the writer, by doctor and at exit", async () => {
    const { docs, server, result } = await strand(serve);
    expect(result.warnings).toEqual(notSaving(GONE));
    expect((await agent(docs).attempt("d", add("Weed"))).error?.code).toBe("DOCUMENT_NOT_FOUND");
    const found = {
      name: "room edits",
      status: "fail",
      exitCode: 5,
      detail: `A room has edits that its document lacks. "d": ${GONE}`,
      fix: "Run `coscribe recover`, which saves what it can and lists the rest.",
    };
    expect(await roomEditsCheck(docs.env)).toEqual(found);
    expect([await server.stop(), lastLine(server)]).toEqual([5, 'Edits of "d" are not saved. Run `coscribe recover`.']);
    expect([await roomEditsCheck(docs.env), readdirSync(docs.dir)]).toEqual([found, []]);
  });

  test("the warning ends when the file is back, and the server exits content", async () => {
    const { docs, server, one } = await strand(serve);
    docs.write("d", documentOf(GARDEN));
    expect((await one.run("d", add("Weed"))).warnings ?? []).toEqual([]);
    expect((await roomEditsCheck(docs.env)).status).toBe("ok");
    expect([await server.stop(), textsIn(docs.json("d"))]).toEqual([0, [...BEANS, "Weed"]]);
  });

  test("a rename is told to an agent from afar, whose edit lands in neither document", async () => {
    const docs = folder({ d: documentOf(GARDEN) });
    const server = await serve(docs);
    const one = remote(server);
    await one.run("d", add("Weed"));
    renameSync(docs.path("d"), docs.path("archive"));
    expect(["ROOM_RESET", "DOCUMENT_NOT_FOUND"]).toContain((await one.attempt("d", add("Lost"))).error?.code);
    expect((await one.attempt("d", add("Lost"))).error?.code).toBe("DOCUMENT_NOT_FOUND");
    expect([await server.stop(), readdirSync(docs.dir)]).toEqual([0, ["archive.json"]]);
    expect(textsIn(docs.json("archive"))).toEqual([...GARDEN, "Weed"]);
  });

  test("a file that does not parse is named as the cause, and is left as it is", async () => {
    const docs = folder({ d: documentOf(GARDEN) });
    const server = await serve(docs);
    const agents = [agent(docs), remote(server)];
    for (const one of agents) await one.content("d");
    docs.write("d", "<<<<<<< HEAD");
    const cause = (await cli(["read", "d", "--json"], { ...docs.env, COSCRIBE_DATA_DIR: folder().dataDir })).json()
      .error;
    for (const one of agents) expect((await one.run("d", add("Weed"))).warnings).toEqual(notSaving(cause.message));
    expect([await server.stop(), docs.text("d")]).toEqual([5, "<<<<<<< HEAD"]);
    expect(await strandedIn(docs.env)).toEqual([{ ref, documentId: "d", reason: cause.message }]);
    docs.write("d", documentOf(GARDEN));
    expect([await strandedIn(docs.env), textsIn(docs.json("d"))]).toEqual([[], [...GARDEN, "Weed", "Weed"]]);
  });

  test.each(["before", "after"])(
    "a broken file is refused with its cause %s the server learns that its room has been recovered",
    async (when) => {
      const docs = folder({ d: documentOf(GARDEN) });
      const [server, one] = [await serve(docs), agent(docs)];
      await one.content("d");
      docs.write("d", "<<<");
      await one.run("d", add("Weed"));
      await whenPaused(server);
      await recover(docs, "d", "--to", "kept");
      if (when === "after") await whenPaused(server, 0);
      const { error } = await one.attempt("d", add("Mulch"));
      expect(error).toMatchObject({ code: "INVALID_ARGS", details: { line: 1 } });
    },
  );

  test("doctor tells a closed room's cause as it is now, and writes nothing", async () => {
    const { docs, server } = await strand(serveInProcess);
    await server.stop();
    const cause = async () => (await roomEditsCheck(docs.env)).detail.split('"d": ')[1];
    docs.write("d", "<<<");
    const told = await cause();
    const [{ reason }] = await strandedIn(docs.env);
    expect([told, reason]).toEqual([reason, expect.stringContaining("JSON")]);
    rmSync(docs.path("d"));
    expect(await cause()).toBe(GONE);
    docs.write("d", documentOf(GARDEN));
    expect(await cause()).toBe(`The document can be read now. The last try to save them failed: ${reason}`);
    expect(textsIn(docs.json("d"))).toEqual(GARDEN);
  });

  test("/health counts a closed room's edits until they are recovered, and an open room once", async () => {
    const { docs, server } = await strand(serveInProcess);
    expect(await health(server)).toEqual({ status: "ok", rooms: 1, paused: 1 });
    await server.stop();
    const next = await serveInProcess(docs);
    expect(await health(next)).toEqual({ status: "ok", rooms: 0, paused: 1 });
    await recover(docs, "d", "--to", "kept");
    expect(await health(next)).toEqual({ status: "ok", rooms: 0, paused: 0 });
  });

  test("a room past a limit names it, and is not recovered into itself", async () => {
    const docs = folder({ d: documentOf(GARDEN) });
    const server = await serve(docs);
    const [ada, one] = [await person(server, "d"), agent(docs)];
    const data = (ada.ydoc.getMap("blocks").get("Sow") as Y.Map<Loose>).get("data");
    data.set("deep", JSON.parse(`${"[".repeat(300)}${"]".repeat(300)}`));
    ada.type("Water", "!");
    await whenPaused(server);
    const [{ reason }] = await strandedIn(docs.env);
    expect(reason).toContain("256");
    expect((await one.run("d", add("Weed"))).warnings).toEqual(notSaving(reason));
    expect((await recover(docs, "d", "--to", "d")).error?.code).toBe("CONFLICT");
    data.delete("deep");
    await holds(docs, "d", ["Sow peas early", "Water at dawn!", "Weed"]);
    expect(await server.stop()).toBe(0);
  });

  test("a moved folder's edits are found from its new place", async () => {
    const docs = folder({ d: documentOf(GARDEN) });
    const server = await serve(docs);
    const [near, far] = [agent(docs), remote(server)];
    for (const one of [near, far]) await one.content("d");
    const moved = folder();
    renameSync(docs.dir, moved.dir);
    moved.env.COSCRIBE_DATA_DIR = docs.dataDir;
    expect((await far.run("d", add("Weed"))).warnings).toMatchObject([{ code: "NOT_SAVING" }]);
    expect((await near.attempt("d", add("Lost"))).error?.code).toBe("DOCUMENT_NOT_FOUND");
    expect([await server.stop(), existsSync(docs.dir)]).toEqual([5, false]);

    expect((await roomEditsCheck(moved.env)).detail).toContain(`"d": Its folder ${docs.dir} is no longer there.`);
    const reason = "The folder is no longer there.";
    expect(await strandedIn(moved.env)).toEqual([{ ref, documentId: "d", folder: docs.dir, reason }]);
    expect(await recover(moved, "d", "--to", "d")).toEqual({ ref, savedTo: "d" });
    expect([textsIn(moved.json("d")), await strandedIn(moved.env)]).toEqual([[...GARDEN, "Weed"], []]);
    expect((await roomEditsCheck(moved.env)).status).toBe("ok");
  });
});

describe("recover", () => {
  test.each(DIALECTS)("saves a whole room as a new document (%s)", async (dialect) => {
    const { docs, server } = await strand(serveInProcess, dialect);
    await server.stop();
    const [listed] = await strandedIn(docs.env);
    expect(listed).toEqual({ ref, documentId: "d", reason: GONE });
    expect((await cli(["recover"], docs.env)).stdout).toBe(
      `${listed.ref}  d  ${GONE}\nSave one with: coscribe recover <ref> --to <document>\n`,
    );
    expect((await cli(["recover", listed.ref, "--to", "kept/d"], docs.env)).stdout).toBe(
      "Saved the edits to kept/d.\n",
    );
    expect(docs.json("kept/d").blocks).toMatchObject(documentOf(BEANS, dialect).blocks);
    expect((await cli(["recover"], docs.env)).stdout).toBe("No edit is waiting to be saved.\n");
  });

  test.each(["d", "kept"])("saves to %s while the server runs", async (to) => {
    const { docs, server } = await strand(serve);
    expect(await recover(docs, "d", "--to", to)).toEqual({ ref, savedTo: to });
    await agent(docs).run(to, add("Weed"));
    expect([await server.stop(), readdirSync(docs.dir)]).toEqual([0, [`${to}.json`]]);
    expect(textsIn(docs.json(to))).toEqual([...BEANS, "Weed"]);
  });

  /** The copies are known as documents of their own before `d` goes. */
  async function withCopies(copies: Record<string, string[]>) {
    const docs = folder({ d: documentOf(GARDEN) });
    for (const [id, texts] of Object.entries(copies)) {
      docs.write(id, documentOf(texts));
      await agent(docs).content(id);
    }
    const server = await serveInProcess(docs);
    const ada = await person(server, "d");
    rmSync(docs.path("d"));
    ada.type("Sow", "snow ", 4);
    await whenPaused(server);
    await eventually(async () => expect(await strandedIn(docs.env)).toHaveLength(1));
    ada.leave();
    return { docs, server };
  }

  test.each(["runs", "has stopped"])("merges into a copy as one batch, when the server %s", async (state) => {
    const { docs, server } = await withCopies({ copy: ["Sow peas early", "Water at dusk"] });
    if (state !== "runs") await server.stop();
    expect(await recover(docs, "d", "--to", "copy")).toEqual({ ref, savedTo: "copy" });
    await holds(docs, "copy", ["Sow snow peas early", "Water at dusk"]);
    expect(await strandedIn(docs.env)).toEqual([]);
    expect((await cli(["undo", "copy"], docs.env)).code).toBe(0);
    await holds(docs, "copy", ["Sow peas early", "Water at dusk"]);
  });

  test("changes nothing where the edits clash, or belong to another document", async () => {
    const copies = { clash: ["Water at dawn"], other: ["Invoice for March"] };
    const { docs, server } = await withCopies(copies);
    await server.stop();
    const refusal = async (to: string) => (await recover(docs, "d", "--to", to)).error?.message;
    expect([await refusal("clash"), await refusal("other")]).toEqual([
      'The edits were not saved to "clash", because it has changed in the same places: Sow.',
      'The edits were not saved to "other", because it is not the document that they were made in.',
    ]);
    expect({ clash: textsIn(docs.json("clash")), other: textsIn(docs.json("other")) }).toEqual(copies);
    expect(await strandedIn(docs.env)).toHaveLength(1);
  });

  test("does not save into a room that is not saving either", async () => {
    const { docs, server } = await withCopies({ copy: GARDEN });
    await person(server, "copy");
    docs.write("copy", "{");
    await whenPaused(server, 2);
    expect((await recover(docs, "d", "--to", "copy")).error).toBeDefined();
    expect(await strandedIn(docs.env)).toEqual([{ ref, documentId: "d", reason: GONE }]);
  });

  test("tells the documents of one id apart by their refs", async () => {
    const { docs, server } = await strand(serveInProcess);
    await agent(docs).run("d", add("Second"), { create: true });
    await holds(docs, "d", ["Second"]);
    const one = remote(server);
    await one.content("d");
    rmSync(docs.path("d"));
    await one.run("d", add("More"));
    await server.stop();
    expect((await recover(docs, "d", "--to", "x")).error?.message).toBe('Several documents have had the id "d".');
    for (const { ref, reason } of await strandedIn(docs.env))
      await recover(docs, ref, "--to", reason === GONE ? "second" : "first");
    expect(["first", "second"].map((id) => textsIn(docs.json(id)))).toEqual([BEANS, ["Second", "More"]]);
  });

  test("discards only when told twice, and in read-only mode only lists", async () => {
    const { docs, server } = await strand(serveInProcess);
    await server.stop();
    const codeOf = async (...args: string[]) => (await recover(docs, ...args)).error?.code;
    expect([
      await codeOf("d", "--discard"),
      await codeOf("d", "--discard", "--confirm", "--read-only"),
      await codeOf("d", "--to", "x", "--read-only"),
      await codeOf("d", "--to", "../x"),
      await codeOf("d", "--to", "x", "--discard"),
      await codeOf("d"),
      await codeOf("e", "--to", "x"),
    ]).toEqual([
      "APPROVAL_REQUIRED",
      "READ_ONLY",
      "READ_ONLY",
      "INVALID_ARGS",
      "INVALID_ARGS",
      "INVALID_ARGS",
      "DOCUMENT_NOT_FOUND",
    ]);
    expect(await strandedIn(docs.env, "--read-only")).toEqual([{ ref, documentId: "d", reason: GONE }]);
    expect(await recover(docs, "d", "--discard", "--confirm")).toEqual({ ref });
    docs.write("d", documentOf(GARDEN));
    expect([await strandedIn(docs.env), (await cli(["export", "d"], docs.env)).stdout]).toEqual([
      [],
      "Sow peas early\n\nWater at dawn\n",
    ]);
  });

  test("--from looks into the state of a folder that is still there", async () => {
    const { docs, server } = await strand(serveInProcess);
    await server.stop();
    const next = folder();
    next.env.COSCRIBE_DATA_DIR = docs.dataDir;
    expect(await strandedIn(next.env)).toEqual([]);
    expect(await strandedIn(next.env, "--from", docs.dir)).toEqual([
      { ref, documentId: "d", folder: docs.dir, reason: GONE },
    ]);
    await recover(next, "d", "--from", docs.dir, "--to", "d");
    expect([textsIn(next.json("d")), await strandedIn(docs.env)]).toEqual([BEANS, []]);
  });
});

test.each(DIALECTS)("--read-only sees what a killed server left, and writes no document (%s)", async (dialect) => {
  const docs = folder({ d: documentOf(GARDEN, dialect) });
  const server = await serve(docs);
  const [one, before] = [agent(docs), docs.text("d")];
  await one.content("d");
  // The room cannot write back while the file is broken, however slow this test is.
  docs.write("d", "{");
  await one.run("d", add("Weed"));
  await server.stop("SIGKILL");
  docs.write("d", before);
  const { blocks } = (await cli(["read", "d", "--read-only", "--json"], docs.env)).json();
  expect(blocks.map(({ text }: Loose) => text)).toEqual([...GARDEN, "Weed"]);
  for (const args of [["log", "d"], ["export", "d"], ["recover"], ["list"], ["search", "peas"], ["changes", "d"]])
    expect([args, (await cli([...args, "--read-only"], docs.env)).code]).toEqual([args, 0]);
  expect([docs.text("d"), readdirSync(docs.dir)]).toEqual([before, ["d.json"]]);
  await cli(["read", "d"], docs.env);
  expect(textsIn(docs.json("d"))).toEqual([...GARDEN, "Weed"]);
});

describe("when the data folder is deleted", () => {
  const restarted = (docs: Folder) =>
    eventually(() => expect(readdirSync(docs.dataDir).some((name) => name.endsWith(".serve.json"))).toBe(true));

  test("the server carries on with its port, tickets, page token and unwritten edits", async () => {
    const docs = folder({ d: documentOf(GARDEN), broken: documentOf(GARDEN) });
    const server = await servePage(docs, { env: {} });
    const { ticket } = (await cli(["ticket", "d", "--write", "--json"], docs.env)).json();
    const [ada, { call }] = [await person(server, "d", { ticket }), await connect(docs.env)];
    const execute = (documentId: string, text: string) => call("doc_execute", { documentId, commands: add(text) });
    await call("doc_read", { documentId: "broken" });
    docs.write("broken", "{");
    await execute("broken", "Kept");
    await execute("d", "Weed");
    rmSync(docs.dataDir, { recursive: true });
    ada.type("Sow", "!");
    await restarted(docs);

    expect(await execute("d", "Mulch")).toMatchObject({ ok: true, delivery: { serverSequence: expect.any(String) } });
    const texts = ["Sow peas early!", "Water at dawn", "Weed", "Mulch"];
    await holds(docs, "d", texts);
    await eventually(() => expect(ada.ydoc.getMap("blocks").size).toBe(4));
    const headers = { authorization: `Bearer ${server.token}`, "content-type": "application/json" };
    const body = JSON.stringify({ person: { id: "ada", name: "Ada" } });
    expect((await fetch(`${server.url}/api/list`, { method: "POST", headers, body })).status).toBe(200);
    docs.write("broken", documentOf(GARDEN));
    expect([await server.stop(), textsIn(docs.json("broken"))]).toEqual([0, [...GARDEN, "Kept"]]);
    expect(server.stderr()).not.toMatch(/INTERNAL|has this document open/);
  });

  test("a deleted document's edits still do not reach the next one of its id", async () => {
    const { docs, server } = await strand(serve);
    rmSync(docs.dataDir, { recursive: true });
    await restarted(docs);
    docs.write("d", documentOf(["Invoice for March"]));
    await agent(docs).run("d", add("Paid"));
    expect([await server.stop(), textsIn(docs.json("d"))]).toEqual([5, ["Invoice for March", "Paid"]]);
    await recover(docs, "d", "--to", "kept");
    expect(textsIn(docs.json("kept"))).toEqual(BEANS);
  });

  test("a server that is stopped at once still keeps the edits that no file has", async () => {
    const { docs, server } = await strand(serve);
    rmSync(docs.dataDir, { recursive: true });
    expect(await server.stop()).toBe(5);
    await recover(docs, "d", "--to", "kept");
    expect(textsIn(docs.json("kept"))).toEqual(BEANS);
  });

  test("a running MCP server starts a new state, which other processes share", async () => {
    const docs = folder({ d: documentOf(GARDEN) });
    const { call } = await connect(docs.env);
    const { handle } = await call("doc_open", { documentId: "d", write: true });
    await call("doc_execute", { handle, commands: add("Weed") });
    rmSync(docs.dataDir, { recursive: true });
    expect((await call("doc_execute", { handle, commands: add("Lost") })).error?.code).toBe("UNKNOWN_HANDLE");
    const { batchId } = await call("doc_execute", { documentId: "d", commands: add("Mulch") });
    expect(await keptOf(docs.env, "d")).toEqual({ batches: [batchId], proposals: [] });
    expect(textsIn(docs.json("d"))).toEqual([...GARDEN, "Weed", "Mulch"]);
  });
});

describe.skipIf(!hasPrlimit)("when the data folder's disk is full", () => {
  test("an MCP server refuses with the cause, and goes on once there is room", async () => {
    const docs = folder({ d: documentOf(GARDEN) });
    const { call, transport } = await connect(docs.env);
    const execute = () => call("doc_execute", { documentId: "d", commands: add("Weed"), idempotencyKey: "k" });
    await call("doc_read", { documentId: "d" });
    limitFiles(transport.pid, 4096);
    expect((await execute()).error).toMatchObject({
      code: "SOURCE_UNAVAILABLE",
      message: expect.stringContaining(`The state file ${docs.dataDir}`),
    });
    expect([textsIn(docs.json("d")), readdirSync(docs.dir)]).toEqual([GARDEN, ["d.json"]]);
    limitFiles(transport.pid, "unlimited");
    expect([(await execute()).ok, textsIn(docs.json("d"))]).toEqual([true, [...GARDEN, "Weed"]]);
  });

  test("a room server confirms nothing, and takes the edits once there is room", async () => {
    const docs = folder({ d: documentOf(GARDEN) });
    const server = await serve(docs);
    const [ada, one, giveUp] = [await person(server, "d"), agent(docs), new AbortController()];
    await one.run("d", add("Weed"));
    limitFiles(server.child.pid, 4096);
    const answer = one.call("execute", { documentId: "d", commands: add("Mulch") }, giveUp.signal);
    await eventually(() => expect(server.stderr()).toMatch(/could not be loaded.*The state file/));
    ada.type("Sow", "!");
    giveUp.abort();
    expect((await answer).delivery).toMatchObject({ durable: false, pending: true });
    expect((await agent(docs, {}, "late").attempt("d", add("Lost"))).error?.code).toBe("SOURCE_UNAVAILABLE");
    limitFiles(server.child.pid, "unlimited");
    await holds(docs, "d", ["Sow peas early!", "Water at dawn", "Weed", "Mulch"]);
    expect(await server.stop()).toBe(0);
    expect(server.stderr()).not.toMatch(/INTERNAL|has this document open/);
  });
});

withPostgres((postgres) => {
  test("a deleted row is told, found by doctor and recovered", async () => {
    const url = await postgres().database();
    await (await Postgres.open(url, "coscribe")).close();
    await putDocument(url, "d", documentOf(GARDEN));
    const docs = folder();
    docs.env.COSCRIBE_SOURCE = url;
    const server = await serve(docs);
    const [near, far] = [agent(docs, { source: { kind: "postgres", url } }), remote(server)];
    for (const one of [near, far]) await one.content("d");
    await query(url, "DELETE FROM coscribe.documents");
    await whenPaused(server);
    expect((await far.run("d", add("Weed"))).warnings).toEqual(notSaving(GONE));
    for (const one of [near, agent(docs, { source: { kind: "postgres", url } }, "late")])
      expect((await one.attempt("d", add("Lost"))).error?.code).toBe("DOCUMENT_NOT_FOUND");
    expect((await roomEditsCheck(docs.env)).detail).toBe(`A room has edits that its document lacks. "d": ${GONE}`);
    expect(await server.stop()).toBe(5);
    expect(await recover(docs, "d", "--to", "d")).toEqual({ ref, savedTo: "d" });
    expect(textsIn(await documentIn(url, "d"))).toEqual([...GARDEN, "Weed"]);
    expect((await roomEditsCheck(docs.env)).status).toBe("ok");
  });

  // With the state in Postgres, the limit meets the documents alone.
  test.skipIf(!hasPrlimit)("a full disk of documents is named, and recover does not claim to have saved", async () => {
    const [docs, url] = [
      folder({ d: documentOf(["Sow peas early", `Water ${"at dawn ".repeat(600)}`]) }),
      await postgres().database(),
    ];
    Object.assign(docs.env, { COSCRIBE_STATE: url });
    const [server, before] = [await serve(docs), docs.text("d")];
    const one = agent(docs, { state: { kind: "postgres", url } });
    limitFiles(server.child.pid, 4096);
    await one.run("d", add("Weed"));
    await whenPaused(server);
    const [{ reason }] = await strandedIn(docs.env);
    expect(reason).toMatch(/^The document could not be saved: .* \(EFBIG\)\.$/);
    expect((await one.run("d", add("Mulch"))).warnings).toEqual(notSaving(reason));
    expect((await recover(docs, "d", "--to", "d")).error?.code).toBe("CONFLICT");
    expect([await server.stop(), docs.text("d"), readdirSync(docs.dir)]).toEqual([5, before, ["d.json"]]);
    expect([await strandedIn(docs.env), textsIn(docs.json("d")).slice(2)]).toEqual([[], ["Weed", "Mulch"]]);
  });
});

describeInBrowser("the page", () => {
  async function start() {
    const docs = folder({ d: documentOf(GARDEN) });
    const page = await visit(await servePage(docs), "d");
    const type = async (text: string) => {
      await page.locator(".paper").getByText("Sow peas").click();
      await page.keyboard.press("End");
      await page.keyboard.type(text);
    };
    return { docs, page, type };
  }

  test("says Not saving with the cause, and Live again once the file is back", async () => {
    const { docs, page, type } = await start();
    rmSync(docs.path("d"));
    await connection(page, "paused");
    expect(await page.locator(".connection").innerText()).toBe("Not saving");
    expect(await page.getByRole("alert").innerText()).toContain(GONE);
    expect(await seriousViolations(page)).toEqual([]);
    await type("!");
    docs.write("d", documentOf(GARDEN));
    await connection(page, "live");
    await holds(docs, "d", ["Sow peas early!", "Water at dawn"]);
    expect([await page.getByRole("alert").count(), page.problems]).toEqual([0, []]);
  });

  test("goes to its document's new name, and the typing is in the new file", async () => {
    const { docs, page, type } = await start();
    const one = agent(docs);
    await type("!");
    await eventually(async () => expect((await one.content("d")).blocks[0].text).toBe("Sow peas early!"));
    renameSync(docs.path("d"), docs.path("archive"));
    // A page that has no receipt for its typing yet stays, and gives the name.
    await eventually(async () =>
      expect(page.url() + (await page.getByRole("alert").allInnerTexts())).toMatch(/doc=archive|renamed to archive/),
    );
    await holds(docs, "archive", ["Sow peas early!", "Water at dawn"]);
    expect(existsSync(join(docs.dir, "d.json"))).toBe(false);
  });

  test("follows an agent's rename, and tells of a deletion", async () => {
    const { docs, page } = await start();
    const one = agent(docs);
    await one.run("d", [{ name: "doc.rename", args: { to: "old/d" } }]);
    await page.waitForURL(/doc=old%2Fd/);
    await connection(page, "live");
    await one.run("old/d", [{ name: "doc.delete" }]);
    await page.getByRole("alert").getByText("The document was deleted. It can be restored").waitFor();
  });

  test("does not bring its old blocks into a new document of the same id", async () => {
    const { docs, page } = await start();
    rmSync(docs.path("d"));
    docs.write("d", documentOf(["Invoice for March"]));
    await page.locator(".paper").getByText("Invoice for March").waitFor();
    await agent(docs).run("d", add("Paid"));
    await holds(docs, "d", ["Invoice for March", "Paid"]);
  });

  test("shows the typing that a renamed document's room did not get", async () => {
    const docs = folder({ d: documentOf(GARDEN) });
    const server = await servePage(docs);
    const page = await visit(server, "d");
    await page.locator(".paper").getByText("Sow peas").click();
    await page.keyboard.press("End");
    // A stopped process reads no socket, so the key is still on its way when the rename is found.
    server.child.kill("SIGSTOP");
    await page.keyboard.type("!");
    renameSync(docs.path("d"), docs.path("archive"));
    server.child.kill("SIGCONT");
    const shown = page.getByLabel("Unsaved text");
    await eventually(async () =>
      expect((await shown.count()) > 0 ? await shown.inputValue() : textsIn(docs.json("archive"))[0]).toBe(
        "Sow peas early!",
      ),
    );
  });

  test("loads a document that an agent has just created in its place", async () => {
    const { docs, page } = await start();
    rmSync(docs.path("d"));
    await agent(docs).run("d", add("Invoice for March"), { create: true });
    await page.locator(".paper").getByText("Invoice for March").waitFor();
  });

  test("goes on when the data folder is deleted", async () => {
    const { docs, page, type } = await start();
    rmSync(docs.dataDir, { recursive: true });
    await eventually(() => expect(readdirSync(docs.dataDir).join()).toContain(".serve.json"));
    await type("!");
    await holds(docs, "d", ["Sow peas early!", "Water at dawn"]);
    await connection(page, "live");
    await page.reload();
    await page.locator(".paper").getByText("Sow peas early!").waitFor();
  });
});
