import { expect, test } from "vitest";
import { query } from "../../scripts/services.mjs";
import { agent } from "../support/agent.js";
import { cli } from "../support/cli.js";
import { command, type Folder, folder, p } from "../support/folder.js";
import { endpointHost } from "../support/servers/endpoint.js";
import { withPostgres } from "../support/servers/postgres.js";

const odd = '{ "blocks":[{"id":"a","type":"paragraph","data":{"text":"Caf\\u00e9 \\u0000"}}],\r\n\t"n": 1.50 }';
const copy = (place: Folder, ...args: string[]) =>
  cli(["copy", ...args, "--json"], { COSCRIBE_DATA_DIR: place.dataDir });

test("copy keeps what is there, names what it cannot read, and can be run again", async () => {
  const from = folder({ a: odd, b: { blocks: [p("a", "New")] }, broken: "{", "Work/豌豆": { blocks: [] } });
  const to = folder({ b: { blocks: [p("a", "Old")] } });
  const run = (...flags: string[]) => copy(from, `files:${from.dir}`, `files:${to.dir}`, ...flags);
  const expected = { copied: ["Work/豌豆", "a"], skipped: ["b"], failed: [{ documentId: "broken" }] };
  expect((await run("--dry-run")).json()).toMatchObject(expected);
  expect(() => to.text("a")).toThrow(/ENOENT/);

  const first = await run();
  expect([first.code, first.json()]).toMatchObject([2, expected]);
  expect(first.stderr).toMatch(/"documentId":"a","done":2,"total":4/);
  expect([to.text("a"), to.json("b").blocks]).toEqual([odd, [p("a", "Old")]]);

  const again = await run("--overwrite", "--only", "a", "--only", "b");
  expect([again.code, again.json()]).toMatchObject([0, { copied: ["b"], unchanged: ["a"] }]);
  expect(to.text("b")).toBe(from.text("b"));
  expect((await copy(from, `files:${from.dir}`, `files:${from.dir}/.`)).stderr).toContain("are the same");
});

test("copy writes to an endpoint and reads from one that lists", async () => {
  const [from, back, host] = [folder({ a: odd }), folder(), await endpointHost()];
  const endpoint = `endpoint:${host.options.url}`;
  for (const expected of [{ copied: ["a"] }, { unchanged: ["a"] }])
    expect((await copy(from, `files:${from.dir}`, endpoint)).json()).toMatchObject(expected);
  expect((await copy(from, endpoint, `files:${back.dir}`)).stderr).toContain("--source-list");
  await copy(from, endpoint, `files:${back.dir}`, "--source-list", host.options.list);
  expect(back.json("a")).toEqual(from.json("a"));
});

withPostgres((server) => {
  test("documents go to Postgres and back with their bytes, and can be edited there", async () => {
    const [from, back, url] = [folder({ a: odd, marked: `\uFEFF${odd}` }), folder(), await server().database()];
    expect((await copy(from, `files:${from.dir}`, `postgres:${url}`)).json().copied).toEqual(["a", "marked"]);
    expect(await query(url, "SELECT body FROM coscribe.documents")).toEqual([{ body: odd }, { body: odd }]);
    const edit = command("text.replace", { id: "a", range: { find: "Café" }, with: "Tea" });
    await agent(folder(), { source: { kind: "postgres", url } }).run("marked", [edit]);
    await copy(from, url, `files:${back.dir}`);
    expect([back.text("a"), back.json("marked").blocks[0].data.text]).toEqual([odd, "Tea \0"]);
  });
});
