import { readdirSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import type { ServerOptions } from "../../app/options.js";
import { type Agent, agent } from "../support/agent.js";
import { BIN, connect } from "../support/binary.js";
import { everything } from "../support/everything.js";
import { command as c, type Folder, folder, type Loose, p } from "../support/folder.js";
import { gate } from "../support/servers/http.js";
import { documentIn, putDocument, withPostgres } from "../support/servers/postgres.js";
import { eventually, serveInProcess } from "../support/servers/serve.js";

const doc = { blocks: [p("a", "Sow"), { id: "link", type: "page", data: { pageId: "diary" } }] };
const diary = { title: "Diary", blocks: [] };
const page = c("block.insert", { type: "page" });
const upload = c("file.uploadFile", { data: "c2VlZHM=", fileName: "a.txt", position: { after: "a" } });
const filesIn = (place: Folder) => readdirSync(place.dir).filter((name) => /^[^.].*\.json$/.test(name));

/** A client of the binary, in a process of its own. */
async function client(place: Folder, options: Loose = {}) {
  const { call } = await connect(place.env, { args: [BIN, "mcp", "--page-titles", "page-map"], ...options });
  const execute = (commands: object[], extra: object = {}) =>
    call("doc_execute", { documentId: "doc", commands, ...extra });
  return { call, execute };
}

function uploader(meanwhile: () => unknown = () => {}) {
  const files: File[] = [];
  const uploadByFile = async (file: File) => {
    const url = `/stored/${files.push(file)}`;
    await meanwhile();
    return { url };
  };
  return { files, uploads: { uploader: { uploadByFile } } };
}

describe.each(["stored", "live"])("%s", (mode) => {
  async function start(documents: Record<string, unknown> = { doc, diary }) {
    const place = folder(documents);
    if (mode === "live") await serveInProcess(place);
    return place;
  }

  test("a stale batch renames no page and makes none", async () => {
    const place = await start();
    const { call, execute } = await client(place);
    const { revision } = await call("doc_read", { documentId: "doc" });
    const edit = c("text.insert", { id: "a", at: 0, text: "Do " });
    await execute([edit]);
    const rename = c("page.rename", { id: "link", title: "Seeds" });
    expect((await execute([rename], { expectRevision: revision })).error.code).toBe("STALE");
    expect((await execute([page, edit], { baseRevision: revision })).error.code).toBe("STALE");
    expect((await call("doc_read", { documentId: "diary" })).page.title).toBe("Diary");
    expect(filesIn(place)).toHaveLength(2);
  });

  test("overlapping inserts of a sub-page with one key make one page, from one process or two", async () => {
    const place = await start();
    const [one, two] = await Promise.all([client(place), client(place)]);
    const results = await Promise.all([one, one, two, two].map((by) => by.execute([page], { idempotencyKey: "k" })));
    expect(filesIn(place)).toHaveLength(3);
    expect(new Set(results.map((result) => result.results[0].pageId)).size).toBe(1);
    expect(results.filter((result) => result.replayed)).toHaveLength(3);
  });

  test("a key of a document that has gone makes a page for the next one of that id", async () => {
    const place = await start();
    const { execute } = await client(place);
    await execute([page], { idempotencyKey: "k" });
    rmSync(place.path("doc"));
    const { replayed, results } = await execute([page], { idempotencyKey: "k", create: true });
    expect([replayed, place.json(results[0].pageId)]).toEqual([undefined, { blocks: [] }]);
  });

  test("a batch that fails after its upload names the orphan", async () => {
    const place = await start();
    const { uploads } = uploader(() => one.run("doc", [c("block.delete", { id: "a" })]));
    const one: Agent = agent(place, { uploads });
    const { revision } = await one.call("read", { documentId: "doc" });
    const { error } = await one.attempt("doc", [upload], { expectRevision: revision });
    expect([error.code, error.details.orphaned]).toEqual(["STALE", [{ kind: "file", url: "/stored/1" }]]);
  });
});

test("a stored write to a document that a room owns uploads nothing", async () => {
  const place = folder({ doc });
  await serveInProcess(place);
  await agent(place).run("doc", [c("doc.setTitle", { title: "Open" })]);
  const { files, uploads } = uploader();
  const one = agent(place, { uploads });
  const { handle } = await one.call("open", { documentId: "doc", mode: "stored", write: true });
  expect((await one.call("execute", { handle, commands: [upload] })).error.code).toBe("STORED_WRITE_FORBIDDEN");
  expect(files).toEqual([]);
});

test.each(["2025", "2026"])(
  "nobody is asked about a batch that would fail, and a page waits for a yes, %s",
  async (era) => {
    const place = folder({ doc: everything });
    const filesWhenAsked: number[] = [];
    const elicit = ({ requestedSchema }: Loose) => {
      filesWhenAsked.push(filesIn(place).length);
      return {
        action: "accept",
        content: Object.fromEntries(Object.keys(requestedSchema.properties).map((key) => [key, true])),
      };
    };
    const { execute } = await client(place, { era, elicit });
    await execute([c("database.setLock", { id: "tasks", locked: true })]);
    const batch = [page, c("database.setLock", { id: "tasks", locked: false })];
    expect((await execute([...batch, c("block.delete", { id: "gone" })])).error.code).toBe("BLOCK_NOT_FOUND");
    expect(filesWhenAsked).toEqual([]);
    expect((await execute(batch, { idempotencyKey: "k" })).ok).toBe(true);
    expect((await execute(batch, { idempotencyKey: "k" })).replayed).toBe(true);
    expect([filesWhenAsked, filesIn(place).length]).toEqual([[1], 2]);
  },
);

withPostgres((server) => {
  test("in Postgres, two instances upload once for a key, and many claims leave the pool room for others", async () => {
    const url = await server().database();
    const { open, opened } = gate();
    const { files, uploads } = uploader(() => opened);
    const options: ServerOptions = { source: { kind: "postgres", url }, uploads };
    const [one, two] = [agent(folder(), options), agent(folder(), options)];
    await one.call("list_documents");
    await putDocument(url, "doc", doc);
    const keys = Array.from({ length: 12 }, (_, n) => `k${n}`);
    const calls = [one, two].flatMap((by) => keys.map((key) => by.run("doc", [upload], { idempotencyKey: key })));
    await eventually(() => expect(files.length).toBeGreaterThanOrEqual(5));
    await one.run("doc", [c("doc.setTitle", { title: "Meanwhile" })]);
    open();
    await Promise.all(calls);
    expect([files.length, (await documentIn(url, "doc")).blocks.length]).toEqual([12, 14]);
  });
});
