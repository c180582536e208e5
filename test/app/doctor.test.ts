import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { app } from "../../cli.js";
import { freePort, query } from "../../scripts/services.mjs";
import { cli } from "../../src/toolkit/testing/index.js";
import { BIN } from "../support/binary.js";
import { folder, type Loose, p } from "../support/folder.js";
import { endpointHost } from "../support/servers/endpoint.js";
import { service } from "../support/servers/http.js";
import { withOwnPostgres } from "../support/servers/postgres.js";

async function doctor(env: Loose, flags = "") {
  const { code, stdout, stderr } = await cli(app, `doctor --json ${flags}`.trim().split(" "), { env });
  expect(stdout + stderr).not.toContain("hunter");
  const checks = Object.fromEntries(JSON.parse(stdout).checks.map((check: Loose) => [check.name, check]));
  return { code, stdout, ...checks } as Loose;
}
const failing = (detail: RegExp, fix = /./) => ({
  status: "fail",
  detail: expect.stringMatching(detail),
  fix: expect.stringMatching(fix),
});

test("nothing configured is exit code 10", async () => {
  expect(await doctor({})).toMatchObject({ code: 10, source: failing(/No source/, /COSCRIBE_SOURCE/) });
});

test("a sound setup passes and is left alone, and a damaged state file is found", async () => {
  const place = folder({ notes: { blocks: [p("a", "Peas")] } });
  expect(await doctor(place.env)).toMatchObject({ code: 0, source: { status: "ok" }, state: { status: "ok" } });
  expect(existsSync(place.dataDir)).toBe(false);
  await cli(app, ["list"], { env: place.env });
  expect((await doctor(place.env)).state.detail).toMatch(/is sound/);
  const other = folder();
  const name = readdirSync(place.dataDir).find((file) => file.endsWith(".sqlite")) ?? "";
  writeFileSync(join(other.root, name), "not a database, though long enough to look like one".repeat(9));
  expect(await doctor({ ...place.env, COSCRIBE_DATA_DIR: other.root })).toMatchObject({
    code: 5,
    state: failing(/cannot be read/),
  });
});

test("a publication needs a folder, with documents", async () => {
  const place = folder({ "stable/2/en/notes": { blocks: [p("a", "Peas")] } });
  mkdirSync(join(place.dir, "stable/2/de"));
  const check = (language: string) => doctor(place.env, `--publication stable/2/en --publication stable/2/${language}`);
  expect(await doctor(place.env, "--publication stable/2/en")).toMatchObject({
    code: 0,
    publications: { status: "ok" },
  });
  expect((await check("de")).publications).toMatchObject({ status: "warn", detail: "No document is in stable/2/de." });
  expect(await check("fr")).toMatchObject({ code: 2, publications: failing(/has no folder stable\/2\/fr/) });
});

test("every wrong setting is reported in one run", async () => {
  const env = { COSCRIBE_SOURCE: "docs", COSCRIBE_SYNC_URL: "ws://127.0.0.1:1/sync" };
  expect(await doctor(env, "--http --auth oauth")).toMatchObject({
    code: 2,
    source: failing(/must be files/),
    rooms: failing(/needs tickets/, /COSCRIBE_SECRET/),
    oauth: failing(/--oauth-issuer/),
  });
});

test("--network asks the endpoint, the room server and the issuer", async () => {
  const host = await endpointHost({ notes: { blocks: [] } });
  const issuer = await service(({ url }, response) =>
    response.end(JSON.stringify({ keys: url === "/keys" ? [{}] : [] })),
  );
  const env = {
    ...folder().env,
    COSCRIBE_SOURCE: `endpoint:${host.options.url}`,
    COSCRIBE_SYNC_URL: issuer.url,
    COSCRIBE_SECRET: "s".repeat(32),
  };
  const flags = `--source-list ${host.options.list} --http --auth oauth --oauth-issuer ${issuer.url} --oauth-audience ${issuer.url} --oauth-jwks ${issuer.url}`;
  expect([(await doctor(env, flags)).endpoint.status, host.requests]).toEqual(["skip", []]);
  const ok = { status: "ok" };
  expect(await doctor(env, `${flags}/keys --network`)).toMatchObject({
    endpoint: ok,
    "room server": ok,
    "oauth keys": ok,
    setup: failing(/--authorize/),
  });
  host.onGet = (response) => response.writeHead(401).end();
  expect(await doctor(env, `${flags}/none --network`)).toMatchObject({
    endpoint: failing(/401/, /ENDPOINT_AUTH/),
    "oauth keys": failing(/no keys/),
  });
  await issuer.close();
  expect((await doctor(env, `${flags} --network`))["room server"]).toMatchObject(failing(/does not answer/));
});

test("--network compares the issuer with its discovery document", async () => {
  const { url } = await service((request, response) => {
    const found = request.url === "/.well-known/openid-configuration";
    response.writeHead(found ? 200 : 404).end(JSON.stringify({ issuer: `${url}/`, jwks_uri: `${url}/keys` }));
  });
  const check = (issuer: string, keys = `${url}/keys`) =>
    doctor(
      folder().env,
      `--network --http --auth oauth --oauth-issuer ${issuer} --oauth-audience a-guid --oauth-jwks ${keys}`,
    );
  const warning = (fix: RegExp) => ({ status: "warn", fix: expect.stringMatching(fix) });
  expect(await check(`${url}/`)).toMatchObject({
    oauth: warning(/--oauth-resource/),
    "oauth issuer": { status: "ok" },
  });
  expect((await check(url))["oauth issuer"]).toMatchObject(failing(new RegExp(`calls itself "${url}/"`), /slash/));
  expect((await check(`${url}/`, `${url}/other`))["oauth issuer"]).toMatchObject(warning(/--oauth-jwks/));
  expect((await check(`${url}/realm`))["oauth issuer"]).toMatchObject(warning(/--oauth-issuer/));
});

test("without the package pg, doctor says to install it", () => {
  const module = (code: string) => `data:text/javascript,${encodeURIComponent(code)}`;
  const hook = module('export const resolve = (name, at, next) => next(name === "pg" ? "pg-is-absent" : name, at);');
  const hide = module(`import { register } from "node:module"; register(${JSON.stringify(hook)});`);
  const args = ["--import", hide, BIN, "doctor", "--source", "postgres://me@127.0.0.1:1/db"];
  const { status, stdout } = spawnSync(process.execPath, args, { env: {}, encoding: "utf8" });
  expect([status, stdout]).toEqual([10, expect.stringMatching(/^fail +source .*\n +Fix: Run `npm install pg`/)]);
});

test.each(["hunter/2", "hunter#2", "hunter?2", "a@hunter/2", "1/hunter", "hunter%ff"])(
  "the password %s, which breaks a Postgres URL, is explained and not repeated",
  async (password) => {
    const url = `postgres://me:${password}@127.0.0.1:1/db`;
    expect(await doctor({ COSCRIBE_SOURCE: url, COSCRIBE_STATE: url })).toMatchObject({
      code: 2,
      source: failing(/--source is malformed/, /%2F/),
      state: failing(/--state is malformed/),
    });
  },
);

test("Postgres is called only with --network, and each database that is down is named", async () => {
  const url = `postgres:postgres://me:hunter2@127.0.0.1:${await freePort()}/db?application_name=a@b`;
  const env = { COSCRIBE_SOURCE: url, COSCRIBE_STATE: url };
  expect(await doctor(env)).toMatchObject({ code: 0, "source database": { status: "skip" } });
  expect(await doctor(env, "--network")).toMatchObject({
    code: 5,
    "source database": failing(/ECONNREFUSED/, /Start the server.*--source/),
    "state database": failing(/ECONNREFUSED/, /Start the server.*--state/),
  });
});

withOwnPostgres((server) => {
  const source = async (url: string) => (await doctor({ COSCRIBE_SOURCE: url }, "--network"))["source database"];
  const use = async (env: Loose) =>
    expect((await cli(app, ["list"], { env: { ...folder().env, ...env } })).code).toBe(0);
  const passing = (detail: RegExp) => ({ status: "ok", detail: expect.stringMatching(detail) });
  const schemas = (url: string) => query(url, "SELECT nspname FROM pg_namespace WHERE nspname LIKE 'coscribe%'");

  test("a database is looked at and left alone, as a source and as a folder's state", async () => {
    const url = await server().database();
    const files = { ...folder().env, COSCRIBE_STATE: url };
    const state = async () => (await doctor(files, "--network"))["state database"];
    expect([await source(url), await state()]).toMatchObject([passing(/will be made/), passing(/will be made/)]);
    expect([await schemas(url), existsSync(files.COSCRIBE_DATA_DIR)]).toEqual([[], false]);
    await use({ COSCRIBE_SOURCE: url });
    await use(files);
    expect([await source(url), await state()]).toMatchObject([passing(/up to date/), passing(/up to date/)]);
    await query(url, "UPDATE coscribe.migrations SET version = 999");
    expect(await source(url)).toMatchObject(failing(/newer release/, /Upgrade Coscribe/));
  });

  test("a database that holds another source's state is refused", async () => {
    const [one, other, kept] = [await server().database(), await server().database(), await server().database()];
    await use({ COSCRIBE_SOURCE: one, COSCRIBE_STATE: kept });
    const state = async (url: string) =>
      (await doctor({ COSCRIBE_SOURCE: url, COSCRIBE_STATE: kept }, "--network"))["state database"];
    const taken = failing(/another Postgres source/);
    expect([await state(one), await state(other), await source(kept)]).toMatchObject([
      passing(/up to date/),
      taken,
      taken,
    ]);
    expect(await schemas(other)).toEqual([]);
  });

  test("a wrong or missing password, and each missing right, has its fix", async () => {
    const url = await server().database();
    const as = (user: string) => url.replace("coscribe@", `${user}@`);
    const [{ hba_file: rules }] = await query(url, "SHOW hba_file");
    writeFileSync(rules, `host all guest 127.0.0.1/32 scram-sha-256\n${readFileSync(rules)}`);
    await query(url, "CREATE USER guest PASSWORD 'hunter2'; SELECT pg_reload_conf()");
    await expect.poll(() => source(as("guest:hunter3"))).toMatchObject(failing(/authentication failed/, /password/));
    expect(await source(as("guest"))).toMatchObject(failing(/asks for a password/, /PGPASSWORD/));
    const guest = as("guest:hunter2");
    expect(await source(`${guest}x`)).toMatchObject(failing(/does not exist/));
    expect(await source(guest)).toMatchObject(failing(/may not make/, /CREATE/));
    await use({ COSCRIBE_SOURCE: url });
    for (const what of ["SCHEMA", "ALL TABLES IN SCHEMA", "ALL SEQUENCES IN SCHEMA"]) {
      expect(await source(guest)).toMatchObject(failing(/may not read and write/));
      await query(url, `GRANT ALL ON ${what} coscribe TO guest`);
    }
    expect(await source(guest)).toMatchObject(passing(/up to date/));
    await use({ COSCRIBE_SOURCE: guest });
    await query(url, "ALTER USER guest SET default_transaction_read_only = on");
    expect(await source(guest)).toMatchObject(failing(/takes no writes/, /primary/));
  });

  test("a server that is too old is refused, and a database that is not UTF-8 is warned of", async () => {
    const url = await server().database();
    await query(url, "CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0");
    expect(await source(url.replace(/\w+$/, "latin"))).toMatchObject({
      status: "warn",
      fix: expect.stringContaining("UTF8"),
    });
    // Put before the real function, this one makes the server say that it is Postgres 13.
    await query(url, "CREATE FUNCTION public.current_setting(text) RETURNS text LANGUAGE sql AS $$ SELECT '130020' $$");
    expect(await source(`${url}?options=-csearch_path=public,pg_catalog`)).toMatchObject(failing(/needs 14 or later/));
  });
});
