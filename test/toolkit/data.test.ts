import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Sqlite from "libsql";
import { expect, onTestFinished, test, vi } from "vitest";
import { ApiError, defineTool, z } from "../../src/toolkit/index.js";
import type { Loose } from "../support/folder.js";
import { connectHttp } from "../support/servers/http.js";
import { yard } from "../support/yard.js";

const about = { title: "A tool", description: "One of the tools of a test." };
const KEY = "key-of-the-yard";

function garden() {
  const root = mkdtempSync(join(tmpdir(), "local data #"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const names = ["Crème peas", `Beans ${KEY}`, "Sweet peas", "Kale\0 NEAR", "Leeks"];
  const state: Loose = { reads: 0, plants: names.map((name, id) => ({ id, name })) };
  const write = { ...about, risk: "write" } as const;
  const service = { id: "id", status: () => ({ done: state.done }), done: ({ done }: Loose) => done };
  const tools = [
    defineTool({
      ...about,
      name: "count",
      input: z.object({ pad: z.number().default(0) }),
      risk: "read",
      cache: { ttlSeconds: 60 },
      async handler({ pad }) {
        const reads = ++state.reads;
        await state.reading?.();
        return { reads, note: KEY + "x".repeat(pad) };
      },
    }),
    defineTool({
      ...about,
      name: "list_plants",
      input: z.object({ from: z.number().default(0), like: z.string().default("") }),
      risk: "read",
      tags: ["plants"],
      cache: { ttlSeconds: 60 },
      paginate: { items: "plants", cursor: "from", next: "next" },
      sync: { id: "id" },
      handler({ from, like }) {
        if (from === state.failsAt) throw new ApiError("Down.");
        const all = state.plants?.filter(({ name }: Loose) => name.includes(like));
        return { plants: all?.slice(from, from + 2), next: from + 2 < all?.length ? from + 2 : null };
      },
    }),
    defineTool({ ...write, name: "dig", handler: () => state.digging?.() }),
    defineTool({ ...write, name: "dig_later", job: { background: true }, handler: () => state.digging?.() }),
    defineTool({ ...write, name: "hire", job: service, handler: () => ({ id: "j" }) }),
  ];
  const settings = [{ env: "YARD_KEY", secret: true, description: "A key" }];
  const dir = join(root, "data");
  const app = (env = {}, parts = {}) =>
    yard({ tools, settings, ...parts }, { YARD_DATA_DIR: dir, YARD_KEY: KEY, ...env });
  const json = async (...argv: string[]) => (await app().run(...argv, "--json")).json();
  const reads = async (env = {}, parts = {}) => (await app(env, parts).run("count")).json().reads;
  const found = async (...words: string[]) =>
    (await json("data", "search", ...words)).results.map(({ id }: Loose) => id).sort();
  return { state, app, json, reads, found, dir, file: join(dir, "yard-local.sqlite") };
}

test("a read is cached per account, masked, in a private file, until it is old or refreshed", async () => {
  const { app, json, reads, dir, file } = garden();
  await json("dig");
  await json("data");
  expect(existsSync(dir)).toBe(false);
  expect([await reads(), await reads(), await reads({ YARD_CACHE: "0" }), await reads()]).toEqual([1, 1, 2, 1]);
  expect([statSync(dir).mode & 0o777, statSync(file).mode & 0o777]).toEqual([0o700, 0o600]);
  expect(readFileSync(file, "latin1")).not.toContain(KEY);
  expect([(await json("count", "--refresh")).reads, await reads(), await reads({ YARD_KEY: "other" })]).toEqual([
    3, 3, 4,
  ]);
  const scoped = { dataScope: () => "account 7" };
  expect([await reads({}, scoped), await reads({ YARD_KEY: "rotated" }, scoped)]).toEqual([5, 5]);
  await json("count", "--pad", "1100000");
  expect((await app().run("data")).out).toContain("Cached results: 1");
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 61_000 });
  onTestFinished(() => void vi.useRealTimers());
  expect(await reads()).toBe(7);
});

test("a write clears the cache, also when it fails, overlaps a read, or runs with the cache off", async () => {
  const { state, app, json, reads } = garden();
  await reads();
  await json("dig", "--dry-run");
  expect(await reads()).toBe(1);
  await app({ YARD_CACHE: "0" }).run("dig");
  expect(await reads()).toBe(2);
  state.digging = () => reads().then(() => Promise.reject(new ApiError("Half dug.")));
  expect([(await app().run("dig")).code, await reads()]).toEqual([5, 4]);
  [state.digging, state.reading] = [undefined, () => json("dig")];
  await json("count", "--refresh");
  state.reading = undefined;
  expect(await reads()).toBe(6);
});

test("over MCP each principal has their own cache, with its age, until anyone's job ends", async () => {
  const { state, app } = garden();
  const url = await app().serve();
  const [ada, bo] = [await connectHttp(url), await connectHttp(url, { era: "2026", headers: { "x-user": "bo" } })];
  const reads = async () => (await ada.call("count")).reads;
  state.digging = () => new Promise((end) => Object.assign(state, { end }));
  const { job_id } = await bo.call("dig_later", { wait_seconds: 0 });
  await expect.poll(() => state.end).toBeDefined();
  expect([await reads(), (await bo.call("count")).reads, await reads()]).toEqual([1, 2, 1]);
  const { _meta } = await bo.client.callTool({ name: "count", arguments: {} });
  expect(_meta["coscribe/cache"]).toEqual({ age_seconds: expect.any(Number), ttl_seconds: 60 });
  state.end();
  await expect.poll(reads).toBe(3);
  expect((await bo.call("dig_later_status", { job_id })).done).toBe(true);
  await bo.call("hire", { wait_seconds: 0 });
  const during = await reads();
  state.done = true;
  await bo.call("hire_status", { job_id: "j" });
  expect(await reads()).toBe(during + 1);
});

test("a sync mirrors the list, unless it is filtered or fails", async () => {
  const { state, app, json, found, file } = garden();
  await json("list-plants");
  expect(await json("data", "sync", "list-plants")).toMatchObject({ pages: 3, records: 5, mirrored: true });
  expect([await found("CREME", "pea"), await found("peas"), await found('near"', "(kale")]).toEqual([
    ["0"],
    ["0", "2"],
    ["3"],
  ]);
  expect(readFileSync(file, "latin1")).not.toContain(KEY);
  state.plants = [{ id: 0, name: "Snap peas" }, ...state.plants.slice(3)];
  expect(await json("data", "sync", "list-plants", "--like", "Snap")).toMatchObject({ records: 1, removed: 0 });
  expect(await found("creme")).toEqual([]);
  for (const broken of [{ failsAt: 2 }, { plants: undefined }, { plants: [{ name: "No id" }] }]) {
    const { plants } = state;
    Object.assign(state, broken);
    expect([(await app().run("data", "sync")).code, await found("peas")]).toEqual([5, ["0", "2"]]);
    Object.assign(state, { plants, failsAt: undefined });
  }
  expect((await json("data", "sync")).synced).toMatchObject([{ records: 3, removed: 2 }]);
  expect([await found("peas"), (await app().run("data", "sync", "count")).code]).toEqual([["0"], 3]);
  expect(await json("data", "clear")).toEqual({ records: 3, cached: 1 });
  expect([(await json("data")).lists, /leeks/i.test(readFileSync(file, "latin1"))]).toEqual([[], false]);
});

test("data sql reads this account's records and changes nothing", async () => {
  const { app, json, dir } = garden();
  await json("data", "sync");
  await app({ YARD_KEY: "other" }).run("data", "sync");
  await app({ YARD_KEY: "other" }).run("data", "clear", "list-plants");
  await app({ YARD_KEY: "third" }).run("data", "sync");
  const endless = "with recursive n as (select 1 union all select 1 from n) select * from n";
  for (const sql of ["delete from copies returning id", `attach '${dir}/new' as new`, "selekt", endless]) {
    expect((await app().run("data", "sql", sql)).code).toBe(2);
  }
  const { rows } = await json("data", "sql", "select count(*) n, max(json_extract(data, '$.name')) last from records");
  expect([rows, existsSync(join(dir, "new"))]).toEqual([[{ n: 5, last: "Sweet peas" }], false]);
});

test("data sql refuses two columns of one name, since a row could hold only one", async () => {
  const { app, json } = garden();
  await json("data", "sync");
  const { code, err } = await app().run("data", "sql", "select a.id, b.id from records a, records b");
  expect([code, JSON.parse(err).error]).toEqual([
    2,
    'The SQL failed: two columns are named "id", so rename one with AS.',
  ]);
});

test("local_sync and local_search keep a copy for each principal, and exist only where a list syncs", async () => {
  const { app } = garden();
  const url = await app().serve();
  const [guest, ada] = [await connectHttp(url, { headers: { "x-user": "guest" } }), await connectHttp(url)];
  expect(await guest.call("local_sync", { tool: "list_plants" })).toMatchObject({ done: true, result: { records: 5 } });
  expect((await guest.call("local_search", { query: "leek" })).results).toMatchObject([{ data: { id: 4 } }]);
  const searched = [{ tool: "list_plants", records: 0, synced_at: null }];
  expect(await ada.call("local_search", { query: "leek" })).toEqual({ results: [], searched });
  for (const without of [app({ YARD_TOOLSETS: "plants" }), app({ YARD_TOOLSETS: "local" }), yard({ tools: [] })]) {
    const { client } = await connectHttp(await without.serve());
    expect(JSON.stringify(await client.listTools())).not.toContain("local_");
  }
  expect((await yard({ tools: [] }).run("data")).code).toBe(2);
});

test("a newer or damaged file is named and left alone, and reads go on without it", async () => {
  const { app, reads, file } = garden();
  await reads();
  const db = new Sqlite(file);
  db.exec("PRAGMA user_version = 99");
  db.close();
  expect([(await app().run("data")).err, await reads()]).toEqual([expect.stringContaining("version 99"), 2]);
  writeFileSync(file, "not a database ".repeat(20));
  expect([(await app().run("data", "sync")).err, await reads()]).toEqual([expect.stringContaining(file), 3]);
  expect((await app().run("dig")).code).toBe(0);
});

test.each([{ verbatim: true }, { risk: "write" }, { cache: { ttlSeconds: 0 } }])(
  "a tool with %j cannot cache",
  (own) => {
    const tool: Loose = { ...about, name: "a", risk: "read", cache: { ttlSeconds: 1 }, handler() {}, ...own };
    expect(() => defineTool(tool)).toThrow("cache");
  },
);

test("search ignores case and accents beyond Latin, and finds words in text without spaces", async () => {
  const { state, json, found } = garden();
  const long = `${"one two ".repeat(10)}Zoë ${"three ".repeat(20)}`;
  const names = ["Ελληνικός καφές", "Straße", "買い物リストです", "Cafe\u0301", "МОЙ сад", long];
  state.plants = names.map((name, id) => ({ id, name }));
  await json("data", "sync");
  const asked = { ΕΛΛΗΝΙΚΟΣ: ["0"], strasse: ["1"], リスト: ["2"], トリ: [], café: ["3"], мой: ["4"], мои: [] };
  for (const [word, ids] of Object.entries(asked)) expect([word, await found(word)]).toEqual([word, ids]);
  const [{ snippet }] = (await json("data", "search", "zoe")).results;
  expect(snippet).toBe(`…two one two one two Zoë${" three".repeat(10)}…`);
  const { rows } = await json("data", "sql", "select 9007199254740993 big, 7 small, x'0a' bytes");
  expect(rows).toEqual([{ big: "9007199254740993", small: 7, bytes: "0a" }]);
});
