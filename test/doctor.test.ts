import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { app } from "../cli.js";
import { cli } from "../src/toolkit/testing/index.js";
import { endpointHost } from "./support/endpoint.js";
import { folder, type Loose, p } from "./support/folder.js";
import { service } from "./support/http.js";

async function doctor(env: Loose, flags = "") {
  const { code, stdout } = await cli(app, `doctor --json ${flags}`.trim().split(" "), { env });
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
