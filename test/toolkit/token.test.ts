import { expect, test } from "vitest";
import { settingsOf } from "../../src/toolkit/app.js";
import { defineTool, z } from "../../src/toolkit/index.js";
import { httpOptionsOf } from "../../src/toolkit/mcp/serving.js";
import { Runtime } from "../../src/toolkit/runtime.js";
import { readSettings } from "../../src/toolkit/settings.js";
import { BIN, runBinary } from "../support/binary.js";
import { folder, p } from "../support/folder.js";
import { connectHttp, listening, send, toolCall } from "../support/servers/http.js";
import { yard } from "../support/yard.js";

const TOKEN = "a-token-of-some-length";

function optionsFor(line: string, env = {}, parts = {}) {
  const app = { name: "yard", version: "1", tools: [], ...parts };
  const { settings } = readSettings(settingsOf(app), line.split(" "), env);
  return httpOptionsOf(new Runtime(app, settings, env, () => {}));
}

test.each([
  ["--http", {}, "127.0.0.1:8787"],
  ["mcp --port 81 --http", { YARD_HTTP_PORT: "82" }, "127.0.0.1:81"],
  ["--http", { YARD_HTTP_PORT: "82", YARD_HTTP_HOST: "::1" }, "[::1]:82"],
  ["--http localhost:83", { YARD_HTTP_PORT: "82", YARD_HTTP_HOST: "::1" }, "localhost:83"],
  ["--http localhost:83 --port=0", {}, "localhost:0"],
  ["--http", { YARD_HTTP_HOST: "0.0.0.0", YARD_HTTP_TOKEN: `${TOKEN}\n` }, "0.0.0.0:8787"],
  ["mcp", { YARD_HTTP_PORT: "82", YARD_HTTP_TOKEN: TOKEN }, undefined],
])("%s with %j listens on %s", (line, env, listen) => {
  expect(optionsFor(line, env)?.listen).toBe(listen);
});

test.each([
  ["--http", { YARD_HTTP_HOST: "0.0.0.0" }, "must sign in"],
  ["--http 0.0.0.0:1", { YARD_HTTP_TOKEN: "short" }, "16 characters"],
  ["--http", { YARD_HTTP_TOKEN: " " }, "one word"],
  ["--http --auth oauth", { YARD_HTTP_TOKEN: TOKEN }, "Choose one"],
  ["--http --port high", {}, "host:port"],
  ["--port 81", {}, "needs --http"],
  ["--port 81 dial", {}, "after it"],
])("%s with %j is refused", (line, env, why) => {
  expect(() => optionsFor(line, env)).toThrow(why);
});

test("a tool's --port and an app's own stay theirs", async () => {
  const input = z.object({ port: z.number() });
  const dial = defineTool({
    name: "dial",
    title: "Dial",
    description: "",
    input,
    risk: "read",
    handler: (args) => args,
  });
  expect((await yard({ tools: [dial] }).run("--json", "dial", "--port", "81")).json()).toEqual({ port: 81 });
  const settings = [{ flag: "--port <number>", description: "The database's port" }];
  expect(optionsFor("--http --port 5432", {}, { settings })?.listen).toBe("127.0.0.1:8787");
});

test("Coscribe answers only callers with the token, and never takes it for OAuth", async () => {
  const env = { ...folder({ notes: { blocks: [p("a", "Peas")] } }).env, COSCRIBE_HTTP_TOKEN: TOKEN };
  const { url, lines } = await listening([BIN, "--http", "--port", "0", "--read-only", "--allow-all"], env);
  for (const authorization of ["", TOKEN, `Bearer ${TOKEN}x`, `Basic ${TOKEN}`]) {
    const { status, headers } = await send(url, { headers: { authorization }, body: toolCall("doc_list_documents") });
    expect([status, headers["www-authenticate"]]).toEqual([401, "Bearer"]);
  }
  for (const era of ["2025", "2026"] as const) {
    const { call } = await connectHttp(url, { era, headers: { authorization: `bearer ${TOKEN}` } });
    expect(JSON.stringify(await call("doc_list_documents"))).toContain("notes");
  }
  expect(lines.join()).not.toContain(TOKEN);
  const refused = await runBinary(["--http", "127.0.0.1:0", "--public", "--authorize", "may.mjs"], env);
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining("--public needs --auth oauth")]);
});
