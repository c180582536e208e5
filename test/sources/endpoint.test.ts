import { expect, test } from "vitest";
import { agent } from "../support/agent.js";
import { cli } from "../support/cli.js";
import { command as c, folder, type Loose, p } from "../support/folder.js";
import { endpointHost } from "../support/servers/endpoint.js";
import { eventually, person, SECRET, serve } from "../support/servers/serve.js";

const notes = { blocks: [p("a", "Sow")] };
const insert = [c("block.insert", { type: "paragraph", data: { text: "Water" } })];

async function start(more: object = {}) {
  const [host, place] = [await endpointHost({ notes }), folder()];
  const another = () => agent(place, { source: { ...host.options, ...more } });
  return { host, place, one: another(), another, count: () => host.rows.get("notes")?.data.blocks.length };
}

test("flags and Blok's variable name the endpoint; an id stays one path segment; a new document is made by its first save", async () => {
  const { host, place } = await start();
  const flags = ["--source", `endpoint:${host.options.url}`, "--source-list", host.options.list, "--json"];
  const env = { COSCRIBE_DATA_DIR: place.dataDir, BLOK_DOC_ENDPOINT_AUTH: "Bearer host-secret" };
  expect((await cli(["open", "../a b?#", ...flags], env)).json().exists).toBe(false);
  const made = await cli(["execute", "../a b?#", "--create", "--commands", JSON.stringify(insert), ...flags], env);
  expect(made.json().delivery.savedVersion).toBe("1");
  expect(host.requests.at(-1)).toEqual({
    method: "PUT",
    url: "/docs/..%2Fa%20b%3F%23",
    authorization: "Bearer host-secret",
  });
  expect((await cli(["list", ...flags], env)).json().documents.map(({ id }: Loose) => id)).toEqual([
    "notes",
    "../a b?#",
  ]);
  expect((await cli(["read", "..", ...flags], env)).code).toBe(2);
});

test("a 409 plans the batch again on what the host has now", async () => {
  const { host, one, count } = await start();
  host.onPut = (store, response) => {
    host.put("notes", { blocks: [p("a", "Sow"), p("b", "Theirs")] });
    response.writeHead(store()[0]).end();
  };
  await one.run("notes", insert);
  expect(count()).toBe(3);
});

test("what the host wrote under a version that it had used before is kept", async () => {
  const { host, one, count } = await start();
  await one.call("read", { documentId: "notes" });
  host.rows.delete("notes");
  host.put("notes", { blocks: [p("a", "Sow"), p("b", "Theirs")] });
  await one.run("notes", insert);
  expect(count()).toBe(3);
});

test.each([
  ["404", (response: Loose) => response.writeHead(404).end(), "answered 404"],
  ["a redirect", (response: Loose) => response.writeHead(302, { location: "/docs/other" }).end(), "answered 302"],
  ["silence", () => {}, "within 200 ms"],
  ["a page of HTML", (response: Loose) => response.end("<html>"), "not valid JSON"],
  [
    "Latin-1",
    (response: Loose) => response.end(JSON.stringify({ data: { blocks: [p("a", "Café")] }, version: 1 }), "latin1"),
    "not UTF-8",
  ],
])("%s from the endpoint is an error that names the cause and no credential", async (_name, onGet, cause) => {
  const { host, one } = await start({ timeoutMs: 200, list: undefined });
  host.onGet = onGet;
  const { error } = await one.call("read", { documentId: "notes" });
  expect([error.message, host.requests.length]).toEqual([expect.stringContaining(cause), 1]);
  expect(JSON.stringify(error)).not.toContain("host-secret");
  expect((await one.call("list_documents")).supported).toBe(false);
});

test("a reply past the size limit is refused", async () => {
  const { host, one } = await start();
  host.onGet = (response) => response.end(Buffer.alloc(66 * 1024 * 1024, " "));
  expect((await one.call("read", { documentId: "notes" })).error.message).toContain("past the limit");
});

test("a PUT whose answer is lost is uncertain, and its retry returns the first result", async () => {
  const { host, one, another, count } = await start();
  host.onPut = (store, response) => store() && response.destroy();
  expect((await one.attempt("notes", insert, { idempotencyKey: "k" })).error).toMatchObject({
    message: expect.stringContaining("uncertain"),
    details: { outcome: "unknown" },
  });
  expect(await another().run("notes", insert, { idempotencyKey: "k" })).toMatchObject({
    replayed: true,
    delivery: { savedVersion: "2" },
  });
  expect(count()).toBe(2);
});

test("a lost PUT that arrives in the middle of the retry does not apply it twice", async () => {
  const { host, one, count } = await start();
  let late = (): [number, object] => [0, {}];
  host.onPut = (store, response) => {
    late = store;
    response.destroy();
  };
  await one.attempt("notes", insert, { idempotencyKey: "k" });
  host.onPut = (store, response) => {
    late();
    const [status, body] = store();
    response.writeHead(status).end(JSON.stringify(body));
  };
  expect((await one.run("notes", insert, { idempotencyKey: "k" })).replayed).toBe(true);
  expect(count()).toBe(2);
});

test("a lost PUT that never arrived is applied by the retry, and can no longer land", async () => {
  const { host, one, count } = await start();
  let late = (): [number, object] => [0, {}];
  host.onPut = (store, response) => {
    late = store;
    response.destroy();
  };
  await one.attempt("notes", insert, { idempotencyKey: "k" });
  expect((await one.run("notes", insert, { idempotencyKey: "k" })).replayed).toBeUndefined();
  expect([late()[0], count()]).toEqual([409, 2]);
});

test("a refused PUT is certain, and leaves its key free", async () => {
  const { host, one, count } = await start();
  host.onPut = (_store, response) => response.writeHead(403).end();
  expect((await one.attempt("notes", insert, { idempotencyKey: "k" })).error.details).toBeUndefined();
  await one.run("notes", insert, { idempotencyKey: "k" });
  expect(count()).toBe(2);
});

test("coscribe serve seeds a room from the endpoint and writes it back", async () => {
  const { host, place, one } = await start();
  const server = await serve(place, {
    env: { COSCRIBE_SECRET: SECRET, COSCRIBE_SOURCE: `endpoint:${host.options.url}` },
  });
  const ada = await person(server, "notes");
  expect((await one.run("notes", insert)).delivery.serverSequence).not.toBeNull();
  ada.type("a", " peas");
  await eventually(() =>
    expect(host.rows.get("notes")?.data.blocks.map((block: Loose) => block.data.text[0].text)).toEqual([
      "Sow peas",
      "Water",
    ]),
  );
});

test("an enveloped document keeps the bytes of the blocks that an edit does not touch", async () => {
  const { host, one } = await start();
  const untouched = '{"id":"n","type":"counter","data":{"n":9007199254740993}}';
  host.onGet = (response) =>
    response.end(`{"version":"1","data":{"blocks":[${JSON.stringify(p("a", "Sow"))},${untouched}]}}`);
  await one.run("notes", insert);
  expect(host.lastBody).toContain(untouched);
});
