import { chmodSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import type { ServerOptions } from "../../app/options.js";
import { query } from "../../scripts/services.mjs";
import type { CustomSource } from "../../sources/custom.js";
import { markdownExtension } from "../../src/formats/choose-format.js";
import { Postgres } from "../../src/state/postgres/connection.js";
import { agent } from "../support/agent.js";
import { cli } from "../support/cli.js";
import { command, folder, type Loose } from "../support/folder.js";
import { add, DIALECTS, documentOf, filesIn, textsIn, UNDO } from "../support/lifecycle.js";
import { reviewer } from "../support/reviewer.js";
import { endpointHost } from "../support/servers/endpoint.js";
import { putDocument, withPostgres } from "../support/servers/postgres.js";
import { eventually, person, serveInProcess } from "../support/servers/serve.js";

const rename = (to: string) => [command("doc.rename", { to })];
const duplicate = (to: string) => [command("doc.duplicate", { to })];
const restore = (args = {}) => [command("doc.restore", args)];
const DELETE = [command("doc.delete")];
const REDO = [command("history.redo")];
const GARDEN = documentOf(["Sow peas early", "Water at dawn"]);
const START = { d: GARDEN, "m.md": "# Beds\n\n*  Rake\n", other: documentOf(["Invoice"]) };

/** A source with `START` in it. `held` gives all its documents, without asking Coscribe. */
type Place = () => Promise<{ options: ServerOptions; docs: ReturnType<typeof folder>; held(): Promise<Loose> }>;

const parsed = (pairs: [string, string][]) =>
  Object.fromEntries(pairs.map(([id, text]) => [id, markdownExtension(id) ? text : JSON.parse(text)]));

const inFolder: Place = async () => {
  const docs = folder(START);
  const held = async () =>
    parsed(Object.entries(filesIn(docs.dir)).map(([name, text]) => [name.replace(/\.json$/, ""), text]));
  return { docs, options: {}, held };
};

function hostRows(start: object) {
  const rows = new Map(Object.entries(start).map(([id, data]) => [id, { data, version: 1 }]));
  const source: CustomSource = {
    load: (id) => rows.get(id) ?? null,
    save(id, data, version) {
      if ((rows.get(id)?.version ?? null) !== version) return "stale";
      rows.set(id, { data, version: version + 1 });
      return { version: version + 1 };
    },
    list: () => ({ documents: [...rows.keys()].map((id) => ({ id })) }),
    rename(id, to, version) {
      const row = rows.get(id);
      if (!row || row.version !== version) return "stale";
      if (rows.has(to)) return "exists";
      rows.set(to, row).delete(id);
      return "done";
    },
    remove: (id, version) => (rows.get(id)?.version === version && rows.delete(id) ? "done" : "stale"),
  };
  return { rows, source };
}

const dataOf = (rows: Map<string, Loose>) => async () =>
  Object.fromEntries([...rows].map(([id, { data }]) => [id, data]));

const inCustom: Place = async () => {
  const { rows, source } = hostRows(START);
  return { docs: folder(), options: { source: { kind: "custom", source } }, held: dataOf(rows) };
};

const inEndpoint: Place = async () => {
  const host = await endpointHost(START as Loose);
  const options: ServerOptions = { source: { ...host.options, offers: ["rename", "remove"] } };
  return { docs: folder(), options, held: dataOf(host.rows) };
};

function lifecycleSuite(place: Place, served = false) {
  async function start() {
    const { docs, options: given, held } = await place();
    const options = { ...given, markdown: true };
    const server = served ? await serveInProcess(docs, options) : undefined;
    const one = agent(docs, options);
    const holds = (expected: object) =>
      eventually(async () => {
        for (const id of Object.keys(expected)) await server?.room(id)?.flush();
        expect(await held()).toEqual(expected);
      });
    const trash = async () => (await one.call("list_documents", { trash: true })).documents;
    return { docs, options, one, held, holds, trash };
  }
  const { d, "m.md": m, other } = START;

  test("a rename carries the history, proposals and keys, and is undone and redone", async () => {
    const { docs, options, one, holds } = await start();
    await one.run("m.md", add("Weed"), { idempotencyKey: "edit" });
    const { proposalId } = await one.run("m.md", add("Mulch"), { propose: {} });
    const renamed = await one.run("m.md", rename("new/m.md"), { idempotencyKey: "k" });
    expect(renamed).toMatchObject({ results: [{ documentId: "new/m.md" }], delivery: { durable: true } });
    await holds({ d, other, "new/m.md": `${m}\nWeed\n` });
    expect((await one.call("read", { documentId: "m.md" })).error.code).toBe("DOCUMENT_NOT_FOUND");
    expect(await one.run("m.md", rename("new/m.md"), { idempotencyKey: "k" })).toEqual({ ...renamed, replayed: true });
    expect((await one.run("new/m.md", add("Weed"), { idempotencyKey: "edit" })).replayed).toBe(true);
    expect((await (await reviewer(docs, options, "new/m.md")).list()).proposals).toMatchObject([{ proposalId }]);
    await one.run("new/m.md", UNDO);
    await holds({ d, other, "m.md": `${m}\nWeed\n` });
    expect((await one.run("m.md", rename("new/m.md"), { idempotencyKey: "k" })).replayed).toBe(true);
    await one.run("m.md", REDO);
    await one.run("m.md", [command("history.undo", { batchId: renamed.batchId })]);
    await one.run("m.md", UNDO);
    await holds(START);
  });

  test("a deleted document waits in the trash, and comes back with its history", async () => {
    const { one, holds, trash } = await start();
    await one.run("m.md", add("Weed"));
    const [first] = (await one.run("m.md", DELETE)).results;
    await holds({ d, other });
    await one.run("m.md", add("# Second"), { create: true });
    expect((await one.attempt("m.md", restore())).error).toMatchObject({ code: "CONFLICT", retryable: false });
    const [second] = (await one.run("m.md", DELETE)).results;
    expect(await trash()).toEqual([
      { id: "m.md", title: "Second", ...second },
      { id: "m.md", title: "Beds", ...first },
    ]);
    await one.run("m.md", restore({ ...first, to: "old.md" }));
    await one.run("m.md", UNDO);
    await holds({ d, other, "old.md": `${m}\nWeed\n`, "m.md": "# Second\n" });
    expect(await trash()).toEqual([]);
    await one.run("m.md", REDO);
    await one.run("old.md", UNDO);
    await holds({ d, other });
    expect((await trash()).map(({ id }: Loose) => id).sort()).toEqual(["m.md", "old.md"]);
  });

  test("a copy has the latest edits, and undo removes it only while nobody has changed it", async () => {
    const { one, held, holds } = await start();
    await one.run("d", add("Weed"));
    await one.run("d", duplicate("copy"), { idempotencyKey: "k" });
    expect((await one.run("d", duplicate("copy"), { idempotencyKey: "k" })).replayed).toBe(true);
    expect(textsIn((await held()).copy)).toEqual(["Sow peas early", "Water at dawn", "Weed"]);
    await one.run("copy", add("Mulch"));
    expect((await one.attempt("d", UNDO)).error.code).toBe("CONFLICT");
    await one.run("copy", UNDO);
    await one.run("d", UNDO);
    await one.run("d", REDO);
    expect(Object.keys(await held())).toContain("copy");
    await one.run("d", UNDO);
    await one.run("d", UNDO);
    await holds(START);
  });

  test("nothing is overwritten, and a dry run or a proposal changes nothing until it is accepted", async () => {
    const { docs, options, one, held, holds, trash } = await start();
    for (const commands of [rename("other"), duplicate("other")])
      expect((await one.attempt("d", commands)).error).toMatchObject({ details: { reason: "exists" } });
    for (const commands of [rename("x"), duplicate("x"), DELETE])
      expect(await one.run("d", commands, { dryRun: true })).toMatchObject({ dryRun: true });
    const accept = async (id: string, commands: object[], row: object) => {
      const before = await held();
      const { proposalId } = await one.run(id, commands, { propose: {} });
      const person = await reviewer(docs, options, id);
      expect((await person.list()).proposals[0]).toMatchObject({ proposalId, status: "pending", changes: [row] });
      expect(await held()).toEqual(before);
      await person.accept(proposalId);
      expect((await person.waiting()).waiting).toEqual([]);
    };
    await accept("d", rename("x"), { type: "document", before: "d", after: "x" });
    await accept("x", duplicate("y"), { change: "added", after: "y" });
    await accept("x", DELETE, { change: "removed", before: "x" });
    await accept("x", restore(), { change: "added", after: "x" });
    await one.run("y", rename("z"));
    await accept("z", UNDO, { before: "z", after: "y" });
    await holds({ x: d, y: d, "m.md": m, other });
    expect(await trash()).toEqual([]);
  });

  test("createAs chooses the dialect, also through a proposal, and a failed batch leaves no document", async () => {
    const { docs, options, one, held } = await start();
    const dialectOf = async (documentId: string) => (await one.call("open", { documentId })).dialect;
    for (const createAs of DIALECTS) {
      await one.call("read", { documentId: createAs });
      const failed = await one.attempt(createAs, [command("block.delete", { id: "x" })], { create: true, createAs });
      expect([failed.error.code, (await held())[createAs]]).toEqual(["BLOCK_NOT_FOUND", undefined]);
      expect((await one.run(createAs, add("Hi"), { create: true, createAs })).warnings).toBeUndefined();
      expect(await dialectOf(createAs)).toBe(createAs);
    }
    const asked = { create: true, createAs: "editorjs" };
    const { proposalId } = await one.run("later", add("Hi"), { ...asked, propose: {} });
    await (await reviewer(docs, options, "later")).accept(proposalId);
    expect(await dialectOf("later")).toBe("editorjs");
    await one.call("execute", { documents: [{ documentId: "item", commands: add("Hi"), ...asked }] });
    expect(await dialectOf("item")).toBe("editorjs");
    await one.run("later", duplicate("twin"));
    expect(await dialectOf("twin")).toBe("editorjs");
    expect((await one.attempt("d", add("Hi"), asked)).error.code).toBe("CONFLICT");
    expect((await one.attempt("n.md", add("Hi"), asked)).error.code).toBe("INVALID_ARGS");
    expect((await one.attempt("n", add("Hi"), { create: true, createAs: "markdown" })).error.code).toBe("INVALID_ARGS");
  });
}

describe("in a folder", () => lifecycleSuite(inFolder));
describe("in a served folder", () => lifecycleSuite(inFolder, true));
describe("in a custom source", () => lifecycleSuite(inCustom));
describe("behind an endpoint", () => lifecycleSuite(inEndpoint));
withPostgres((server) => {
  const inPostgres: Place = async () => {
    const url = await server().database();
    await (await Postgres.open(url, "coscribe")).close();
    for (const [id, document] of Object.entries(START)) await putDocument(url, id, document);
    const held = async () =>
      parsed((await query(url, "SELECT id, body FROM coscribe.documents")).map(({ id, body }: Loose) => [id, body]));
    return { docs: folder(), options: { source: { kind: "postgres", url } }, held };
  };
  describe("in Postgres", () => lifecycleSuite(inPostgres));
  describe("in served Postgres", () => lifecycleSuite(inPostgres, true));
});

test.each(DIALECTS)("a %s file keeps its bytes and its mode on the way through the trash", async (dialect) => {
  const docs = folder({ d: documentOf(["Sow"], dialect) });
  const [one, bytes] = [agent(docs), docs.text("d")];
  chmodSync(docs.path("d"), 0o600);
  await one.run("d", rename("a/b"));
  await one.run("a/b", DELETE);
  expect(Object.values(filesIn(join(docs.dir, ".coscribe", "trash")))).toEqual([bytes]);
  await one.close();
  rmSync(docs.dataDir, { recursive: true });
  await agent(docs).run("a/b", restore({ to: "e" }));
  expect([filesIn(docs.dir), statSync(docs.path("e")).mode & 0o777]).toEqual([{ "e.json": bytes }, 0o600]);
});

test("the trash is listed in pages, and emptied after 30 days", async () => {
  const docs = folder({ a: GARDEN, b: GARDEN, c: GARDEN });
  const one = agent(docs);
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const days = (count: number) => vi.setSystemTime(Date.now() + count * 86_400_000);
  for (const id of ["a", "b", "c"]) await one.run(id, DELETE).then(() => days(1));
  const first = await one.call("list_documents", { trash: true, limit: 2 });
  const second = await one.call("list_documents", { trash: true, limit: 2, cursor: first.nextCursor });
  expect([first, second].map(({ documents }) => documents.map(({ id }: Loose) => id))).toEqual([["c", "b"], ["a"]]);
  days(28.5);
  expect((await one.attempt("b", restore())).error.code).toBe("DOCUMENT_NOT_FOUND");
  await one.run("c", restore());
  expect(readdirSync(join(docs.dir, ".coscribe", "trash"))).toEqual([".gitignore"]);
});

test("both ids are authorized, and the trash shows only what may be read", async () => {
  const docs = folder({ d: GARDEN, fixed: GARDEN, hidden: GARDEN });
  await agent(docs).run("hidden", DELETE);
  const authorize = (_: string, id: string, write: boolean) => id !== "hidden" && !(write && id.startsWith("fixed"));
  const one = agent(docs, { authorize });
  const refused: [string, object[]][] = [
    ["d", rename("fixed2")],
    ["d", duplicate("fixed2")],
    ["fixed", rename("x")],
    ["fixed", DELETE],
    ["hidden", restore({ to: "x" })],
  ];
  for (const [id, commands] of refused) expect((await one.attempt(id, commands)).error.code).toBe("FORBIDDEN");
  expect((await one.call("list_documents", { trash: true })).documents).toEqual([]);
  await one.run("fixed", duplicate("x"));
  expect((await agent(docs, { readOnly: true }).attempt("d", duplicate("y"))).error.code).toBe("READ_ONLY");
  expect(Object.keys(filesIn(docs.dir))).toEqual(["d.json", "fixed.json", "x.json"]);
});

test("what cannot be done is refused, and changes nothing", async () => {
  const database = { id: "db", type: "database", data: { schema: [{ id: "p", type: "title", databaseLocked: true }] } };
  const docs = folder({ ...START, locked: { blocks: [database] } });
  symlinkSync(docs.path("d"), docs.path("link"));
  const [one, before] = [agent(docs, { markdown: true }), filesIn(docs.dir)];
  const refused: [string, object[], string, object?][] = [
    ...["d", "D", "../out", ".coscribe/x", "d.md", "e.json"].map((to): Loose => ["d", rename(to), "INVALID_ARGS"]),
    ["m.md", rename("m"), "INVALID_ARGS"],
    ["d", [...DELETE, ...add("Hi")], "INVALID_ARGS"],
    ["none", DELETE, "DOCUMENT_NOT_FOUND"],
    ["locked", DELETE, "PRECONDITION_FAILED"],
    ["link", DELETE, "COMMAND_UNAVAILABLE"],
    ["d", DELETE, "STALE", { baseRevision: "0.0.0" }],
  ];
  for (const [id, commands, code, extra] of refused)
    expect([commands, (await one.attempt(id, commands, extra)).error?.code]).toEqual([commands, code]);
  expect(filesIn(docs.dir)).toEqual(before);
  const { load, save } = hostRows(START).source;
  const plain = agent(folder(), { source: { kind: "custom", source: { load, save } } });
  for (const commands of [rename("x"), DELETE, restore()])
    expect((await plain.attempt("d", commands)).error.code).toBe("COMMAND_UNAVAILABLE");
});

test("the command line renames, logs, lists the trash and undoes, and --review makes a proposal", async () => {
  const docs = folder({ d: GARDEN });
  const run = (id: string, commands: object[], ...flags: string[]) =>
    cli(["execute", id, "--commands", JSON.stringify(commands), "--json", ...flags], docs.env);
  expect((await run("d", DELETE, "--review")).json().proposalId).toBeDefined();
  await run("d", rename("e"));
  await run("e", DELETE);
  expect((await cli(["list", "--trash", "--json"], docs.env)).json().documents).toMatchObject([{ id: "e" }]);
  await cli(["undo", "e"], docs.env);
  const { entries } = (await cli(["log", "e", "--json"], docs.env)).json();
  expect(entries.slice(0, 3)).toMatchObject([
    { kind: "undo", changes: [{ change: "added", after: "e" }] },
    { kind: "edit", undone: true, changes: [{ change: "removed", before: "e" }] },
    { kind: "edit", changes: [{ before: "d", after: "e", also: ["renamed"] }] },
  ]);
});

test.each([
  ["renamed", rename("e")],
  ["deleted", DELETE],
])("a person whose document is %s is told so, and their typing goes with it", async (fate, commands) => {
  const docs = folder({ d: GARDEN });
  const server = await serveInProcess(docs);
  const [ada, one] = [await person(server, "d"), agent(docs)];
  const closed = new Promise<Loose>((resolve) => ada.provider.once("connection-close", resolve));
  ada.type("Sow", " in March");
  await eventually(async () => expect((await one.content("d")).blocks[0].text).toContain("March"));
  await one.run("d", commands);
  const { code, reason } = await closed;
  ada.leave();
  expect([code, reason]).toEqual([4410, `the document was ${fate}`]);
  if (fate === "deleted") await one.run("d", restore({ to: "e" }));
  expect(textsIn(docs.json("e"))).toEqual(["Sow peas early in March", "Water at dawn"]);
  expect(Object.keys(filesIn(docs.dir))).toEqual(["e.json"]);
});
