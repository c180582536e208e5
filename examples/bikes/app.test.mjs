import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { checkApp, cli, connect } from "coscribe/toolkit/testing";
import { KEY, startApi } from "./api.mjs";
import app from "./app.mjs";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const { deepEqual, equal, match } = assert;

async function setUp(t, more = {}) {
  const [api, home] = [await startApi(), mkdtempSync(join(tmpdir(), "bikes-"))];
  t.after(() => [api.close(), rmSync(home, { recursive: true })]);
  const env = {
    BIKES_URL: api.url,
    BIKES_KEY: KEY,
    BIKES_DATA_DIR: home,
    BIKES_AUDIT_LOG: join(home, "audit"),
    ...more,
  };
  const run = (line, changed) => cli(app, line.split(" "), { env: { ...env, ...changed } });
  const mcp = async (options = {}) => {
    const client = await connect(app, { ...options, env: { ...env, ...options.env } });
    t.after(() => client.close());
    return client;
  };
  return { api, home, env, run, mcp };
}

/** Each surface as one function from a tool and its arguments to the structured result. */
const surfaces = {
  cli:
    ({ env }, changed) =>
    async (name, args = {}) => {
      const argv = [name.replaceAll("_", "-"), "--input", JSON.stringify(args), "--json"];
      const { stdout, stderr } = await cli(app, argv, { env: { ...env, ...changed } });
      return stdout ? JSON.parse(stdout) : { error: JSON.parse(stderr) };
    },
  ...Object.fromEntries(
    ["legacy", "modern"].map((era) => [
      era,
      async ({ mcp }, env) => {
        const client = await mcp({ era, env });
        return async (name, args = {}) => {
          // A failure fits no output schema, so a tool that has one reports it as text alone.
          const { structuredContent, content } = await client.callTool(name, args);
          return structuredContent ?? JSON.parse(content[0].text);
        };
      },
    ]),
  ),
};

for (const [surface, open] of Object.entries(surfaces)) {
  test(`${surface}: reads are cached until a write, and arguments are checked`, async (t) => {
    const place = await setUp(t);
    const call = await open(place);
    for (const _ of [1, 2])
      deepEqual(await call("get_bike", { id: 1 }), { id: 1, name: "Red tandem", station: "park" });
    deepEqual(place.api.requests, ["GET /bikes/1"]);
    equal((await call("move_bike", { id: 1, station: "moon" })).error.code, "INVALID_ARGS");
    await call("move_bike", { id: 1, station: "harbour" });
    equal((await call("get_bike", { id: 1 })).station, "harbour");
    equal((await call("get_bike", { id: 9 })).error.code, "NOT_FOUND");
    match(readFileSync(place.env.BIKES_AUDIT_LOG, "utf8"), /"tool":"move_bike"/);
  });

  test(`${surface}: secrets are masked, time runs out, and switches hold`, async (t) => {
    const place = await setUp(t);
    const call = await open(place);
    deepEqual(await call("get_account"), { account: "City Bikes", key: "[redacted]", password: "[redacted]" });
    equal((await call("get_weather")).error.code, "TIMEOUT");
    const wrong = await open(place, { BIKES_KEY: "a-wrong-key" });
    match(JSON.stringify((await wrong("get_account")).error), /Bearer \[redacted\] is not valid/);
    equal((await call("scrap_bike", { id: 1 })).error.code, "APPROVAL_REQUIRED");
    const attempts = [
      [{ BIKES_READ_ONLY: "1" }, "move_bike", { id: 1, station: "harbour" }],
      [{ BIKES_ALLOW_DESTRUCTIVE: "0" }, "scrap_bike", { id: 1, confirm: true }],
      [{ BIKES_TOOLSETS: "stations" }, "repair_bike", { id: 1 }],
      [{ BIKES_KEY: "" }, "move_bike", { id: 1, station: "harbour" }],
    ];
    for (const [env, name, args] of attempts) assert((await (await open(place, env))(name, args)).error, name);
    deepEqual(
      place.api.requests.filter((line) => !line.startsWith("GET")),
      [],
    );
  });

  test(`${surface}: jobs and OpenAPI tools run`, async (t) => {
    const place = await setUp(t);
    const call = await open(place);
    const { job_id, done } = await call("repair_bike", { id: 1, wait_seconds: 0 });
    equal(done, false);
    deepEqual(await call("repair_bike_status", { job_id, wait_seconds: 20 }), {
      job_id,
      done: true,
      status: { step: 3, of: 3 },
    });
    deepEqual((await call("count_bikes")).result, { count: 5 });
    deepEqual(await call("find_stations", { names: ["park", "old town"] }), { stations: ["park", "old town"] });
    deepEqual(await call("open_station", { name: "Quay" }), { opened: "Quay" });
  });
}

for (const era of ["legacy", "modern"]) {
  test(`${era}: a person approves, or else the model confirms`, async (t) => {
    const { api, mcp } = await setUp(t);
    const scrap = async (id, options) => (await mcp({ era, ...options })).callTool("scrap_bike", { id, confirm: true });
    const answering = (approve) => () => ({ action: "accept", content: { approve } });
    await scrap(1, { elicit: answering(true) });
    await scrap(2, { elicit: answering(false) });
    await scrap(3, {});
    await scrap(4, { elicit: answering(false), env: { BIKES_CONFIRM: "model" } });
    deepEqual([...api.bikes.keys()], [2, 5]);
  });

  test(`${era}: content, progress, resources, prompts, local data and the search surface`, async (t) => {
    const { mcp } = await setUp(t);
    const { callTool, client } = await mcp({ era });
    const { content } = await callTool("welcome_pack", { id: 2 });
    deepEqual(
      content.map(({ type }) => type),
      ["image", "audio", "resource", "resource_link"],
    );
    equal((await client.readResource({ uri: content[3].uri })).contents[0].text, "Blue cargo");
    match((await client.getPrompt({ name: "rebalance" })).messages[0].content.text, /^List the bikes/);
    const steps = [];
    await callTool("repair_bike", { id: 1 }, { onProgress: ({ progress }) => steps.push(progress) });
    deepEqual(steps.slice(0, 2), [1, 2]);
    await callTool("local_sync", { tool: "list_bikes" });
    match((await callTool("local_search", { query: "tandem" })).content[0].text, /Red tandem/);

    const small = await mcp({ era, env: { BIKES_SURFACE: "search" } });
    deepEqual(
      (await small.listTools()).map(({ name }) => name),
      ["search_tools", "describe_tool", "call_tool"],
    );
    match((await small.callTool("search_tools", { query: "scrap" })).content[0].text, /scrap_bike/);
    equal((await small.callTool("call_tool", { name: "get_bike", arguments: { id: 2 } })).structuredContent.id, 2);
  });
}

test("the command line finds, shapes, confirms and keeps", async (t) => {
  const { api, home, run } = await setUp(t);
  const out = async (line) => (await run(line)).stdout;
  match(await out("which take a bike out for good"), /^Best first:\s+scrap-bike/);
  deepEqual(JSON.parse(await out("schema get-bike")).required, ["id"]);
  match(await out("agent-context --brief"), /open-station/);
  match(await out("login"), /node api\.mjs/);
  match(await out("doctor --network"), /City Bikes/);
  for (const shell of ["bash", "zsh", "fish"]) match(await out(`completion ${shell}`), /bikes/);

  equal(await out("list-bikes --all --quiet"), "1\n2\n3\n4\n5\n");
  match(
    await out("list-bikes --max-items 3 --csv --select id,name"),
    /^id,name\s+1,Red tandem\s+2,Blue cargo\s+3,"?'=Green racer"?\s+$/,
  );
  match(await out("list-bikes --tsv --select id,station"), /^id\tstation\s+1\tpark/);
  await run(`list-bikes --jsonl --select id --out ${join(home, "ids")}`);
  equal(readFileSync(join(home, "ids"), "utf8"), '{"id":1}\n{"id":2}\n');
  match(await out("welcome-pack 1"), /image\/svg\+xml/);
  equal(JSON.parse(await out("repair-bike 1 --wait --json")).done, true);

  await run("data sync list-bikes");
  match(await out("data search cargo"), /Blue cargo/);
  const counted = await cli(app, ["data", "sql", "select count(*) as n from records", "--jsonl"], {
    env: { BIKES_URL: api.url, BIKES_KEY: KEY, BIKES_DATA_DIR: home },
  });
  equal(counted.stdout, '{"n":5}\n');
  await run("data clear");
  assert.doesNotMatch(await out("data search cargo"), /Blue cargo/);

  match(await out("scrap-bike 1 --dry-run"), /Red tandem/);
  const codes = [];
  for (const line of ["scrap-bike 1 --agent --yes", "scrap-bike 2 --confirm", "get-bike 2", "get-weather"])
    codes.push((await run(line)).code);
  for (const BIKES_KEY of ["a-wrong-key", ""]) codes.push((await run("get-account", { BIKES_KEY })).code);
  deepEqual(
    [codes, [...api.bikes.keys()]],
    [
      [2, 0, 3, 5, 4, 10],
      [1, 3, 4, 5],
    ],
  );
});

test("the binary installs itself, serves HTTP behind a token, and passes the release check", async (t) => {
  const { home, env } = await setUp(t, { PATH: process.env.PATH });
  execFileSync(process.execPath, [here("bikes.mjs"), "install", "cursor"], { env: { ...env, HOME: home } });
  const entry = JSON.parse(readFileSync(join(home, ".cursor/mcp.json"), "utf8")).mcpServers.bikes;
  equal(entry.args[0], here("bikes.mjs"));
  match(entry.env.BIKES_KEY, /^\$\{env:BIKES_KEY}$/);

  const server = spawn(entry.command, [...entry.args, "--http", "--port", "0"], {
    env: { ...env, BIKES_HTTP_TOKEN: "let-me-in" },
  });
  t.after(() => server.kill());
  const { url } = JSON.parse(await once(server.stderr, "data"));
  const post = (token) =>
    fetch(url, {
      method: "POST",
      headers: {
        authorization: `Bearer ${token}`,
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
      },
      body: JSON.stringify({
        jsonrpc: "2.0",
        id: 1,
        method: "tools/call",
        params: { name: "list_bikes", arguments: {} },
      }),
    });
  equal((await post("guess")).status, 401);
  match(await (await post("let-me-in")).text(), /Red tandem/);

  const { ok, findings } = await checkApp(app, { bin: here("bikes.mjs"), docs: [here("README.md")] });
  deepEqual([ok, findings.map(({ check }) => check)], [true, ["install"]]);
});
