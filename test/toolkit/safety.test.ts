import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ApiError, defineTool, z } from "../../src/toolkit/index.js";
import { cli } from "../support/cli.js";
import { folder, type Loose, p } from "../support/folder.js";
import { connectHttp, send } from "../support/servers/http.js";
import { yard } from "../support/yard.js";

const about = { title: "A tool", description: "One of the tools of a test." };
const yes = { action: "accept", content: { approve: true } };

function burning(env = {}) {
  const burnt: string[] = [];
  const input = z.object({ pile: z.string() });
  const tools = [
    defineTool({
      ...about,
      name: "burn",
      input,
      risk: "destructive",
      positional: ["pile"],
      summary: ({ pile }) => `burn ${pile}`,
      handler: ({ pile }) => ({ count: burnt.push(pile) }),
    }),
    defineTool({ ...about, name: "rake", risk: "write", handler: () => ({ raked: true }) }),
  ];
  return { burnt, ...yard({ tools }, env) };
}

describe.each(["2025", "2026"] as const)("a destructive call from a %s client", (era) => {
  test.each([
    ["runs when a person approves", yes, {}, {}, ["leaves"]],
    ["is not confirmed by the model where a person can be asked", { action: "decline" }, { confirm: true }, {}, []],
    ["is not approved by an empty form", { action: "accept", content: {} }, { confirm: true }, {}, []],
    ["is refused where nobody can be asked", undefined, {}, {}, []],
    ["is confirmed by the model there", undefined, { confirm: true }, {}, ["leaves"]],
    [
      "is confirmed by the model when it is set to",
      { action: "decline" },
      { confirm: true },
      { YARD_CONFIRM: "model" },
      ["leaves"],
    ],
    ["is refused when such tools are off", yes, { confirm: true }, { YARD_ALLOW_DESTRUCTIVE: "0" }, []],
  ])("%s", async (_name, reply, extra, env, wanted) => {
    for (const surface of ["full", "search"]) {
      const { burnt, serve } = burning({ ...env, YARD_SURFACE: surface });
      const { call } = await connectHttp(await serve(), { era, elicit: reply && (() => reply) });
      const args = { pile: "leaves", ...extra };
      const result = await (surface === "full"
        ? call("burn", args)
        : call("call_tool", { name: "burn", arguments: args }));
      expect([burnt, result.error !== undefined]).toEqual([wanted, wanted.length === 0]);
    }
  });
});

describe("an approval that is missing, altered, moved or replayed burns nothing", () => {
  const prefix = "io.modelcontextprotocol";

  test("in 2026", async () => {
    const { burnt, serve } = burning();
    const url = await serve();
    const _meta = {
      [`${prefix}/protocolVersion`]: "2026-07-28",
      [`${prefix}/clientCapabilities`]: { elicitation: {} },
      [`${prefix}/clientInfo`]: { name: "raw", version: "1" },
    };
    const call = async (pile: string, more: object = {}, user = "ada") => {
      const headers = {
        "mcp-protocol-version": "2026-07-28",
        "mcp-method": "tools/call",
        "mcp-name": "burn",
        "x-user": user,
      };
      const params = { name: "burn", arguments: { pile, confirm: true }, _meta, ...more };
      return (await send(url, { headers, body: { jsonrpc: "2.0", id: 1, method: "tools/call", params } })).json()
        .result;
    };
    const answered = { requestState: (await call("leaves")).requestState, inputResponses: { approval: yes } };
    await call("leaves", { inputResponses: answered.inputResponses });
    await call("leaves", { requestState: (await call("leaves")).requestState });
    await call("leaves", { ...answered, requestState: answered.requestState.replace(/\.(.)/, ".A$1") });
    await call("the shed", answered);
    await call("leaves", answered, "bo");
    expect(burnt).toEqual([]);
    await Promise.all([call("leaves", answered), call("leaves", answered)]);
    expect(burnt).toEqual(["leaves"]);
  });

  test("in 2025, where a client may send what a 2026 one was given", async () => {
    const { burnt, serve } = burning();
    const url = await serve();
    const modern = { "mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": "burn" };
    const _meta = {
      [`${prefix}/protocolVersion`]: "2026-07-28",
      [`${prefix}/clientCapabilities`]: { elicitation: {} },
    };
    const ask = (more = {}) =>
      send(url, {
        headers: modern,
        body: {
          jsonrpc: "2.0",
          id: 1,
          method: "tools/call",
          params: { name: "burn", arguments: { pile: "leaves" }, _meta, ...more },
        },
      });
    const [fresh, used] = [(await ask()).json().result.requestState, (await ask()).json().result.requestState];
    await ask({ requestState: used, inputResponses: { approval: yes } });
    const answers = [yes];
    const { client } = await connectHttp(url, { era: "2025", elicit: () => answers.shift() ?? { action: "cancel" } });
    const call = (pile: string, requestState?: string) =>
      client
        .callTool({ name: "burn", arguments: { pile }, requestState, inputResponses: { approval: yes } })
        .catch(() => {});
    await client.callTool({ name: "burn", arguments: { pile: "twigs" } });
    expect(burnt).toEqual(["leaves", "twigs"]);
    await call("twigs");
    await call("leaves", fresh.replace(/\.(.)/, ".A$1"));
    await call("the shed", fresh);
    await call("leaves", used);
    expect(burnt).toEqual(["leaves", "twigs"]);
  });
});

test("a 2025 client whose session is in another instance cannot fall back on the model's word", async () => {
  const { burnt, serve } = burning();
  const { client } = await connectHttp(await serve(), { elicit: () => yes });
  const headers = { "mcp-session-id": client.transport.sessionId, "mcp-protocol-version": "2025-11-25" };
  const params = { name: "burn", arguments: { pile: "leaves", confirm: true } };
  const { result } = (
    await send(await serve(), { headers, body: { jsonrpc: "2.0", id: 1, method: "tools/call", params } })
  ).json();
  expect([result.structuredContent.error.code, burnt]).toEqual(["APPROVAL_REQUIRED", []]);
});

test("the audit log has every attempted write, its outcome and who confirmed it", async () => {
  const path = join(folder().root, "audit.jsonl");
  const { run, serve } = burning({ YARD_AUDIT_LOG: path });
  expect(await run("burn", "leaves")).toMatchObject({ code: 2, err: expect.stringMatching(/burn leaves.*--confirm/) });
  expect((await run("burn", "leaves", "--confirm")).code).toBe(0);
  await run("rake", "--read-only");
  await (await connectHttp(await serve(), { era: "2026", elicit: () => yes })).call("burn", { pile: "twigs" });
  const lines = readFileSync(path, "utf8").trim().split("\n");
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { tool: "burn", summary: "burn leaves", outcome: "refused" },
    { outcome: "ok", confirmedBy: "flag", surface: "cli" },
    { tool: "rake", outcome: "refused", error: "READ_ONLY" },
    { outcome: "asked" },
    { summary: "burn twigs", outcome: "ok", confirmedBy: "person", principal: "ada" },
  ]);

  const unlogged = burning({ YARD_AUDIT_LOG: join(path, "nowhere") });
  expect([(await unlogged.run("burn", "leaves", "--confirm")).code, unlogged.burnt]).toEqual([10, []]);
});

test("a reader cannot write through call_tool, nor find the tools that write", async () => {
  const url = await burning({ YARD_SURFACE: "search" }).serve();
  const { call } = await connectHttp(url, { headers: { "x-user": "guest" } });
  expect((await call("search_tools", { query: "" })).tools).toEqual([]);
  await expect(call("call_tool", { name: "rake" })).rejects.toThrow(/scope/);
});

test("a tool that runs too long ends with TIMEOUT", async () => {
  const handler = (_: unknown, { signal }: Loose) =>
    new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  const tools = [defineTool({ ...about, name: "hang", risk: "read", handler })];
  const { code, err } = await yard({ tools }, { YARD_TOOL_TIMEOUT_MS: "5" }).run("hang");
  expect([code, JSON.parse(err).code]).toEqual([5, "TIMEOUT"]);
});

test("credentials are masked in results, errors and logs, and paging tokens are not", async () => {
  const key = 'k3y/"0123456789';
  const leak = defineTool({
    ...about,
    name: "leak",
    input: z.object({ fail: z.boolean().optional() }),
    risk: "read",
    handler({ fail }, ctx) {
      ctx.secrets.add("Bearer session-abcdef");
      ctx.log(`using ${key}`, { Authorization: "Basic xyz" });
      if (fail) throw new ApiError(`?key=${encodeURIComponent(key)} refused`, { hint: key, details: { sent: [key] } });
      return { note: `${key} session-abcdef from-context`, user: { api_key: "other" }, next_page_token: "t2" };
    },
  });
  const settings = [{ env: "YARD_KEY", description: "The key", secret: true }];
  const { run } = yard({ tools: [leak], settings, secrets: () => ["from-context"] }, { YARD_KEY: key });
  const [good, bad] = [await run("leak"), await run("leak", "--fail", "--json")];
  expect(good.json()).toEqual({
    note: "[redacted] [redacted] [redacted]",
    user: { api_key: "[redacted]" },
    next_page_token: "t2",
  });
  expect(good.err + bad.err + bad.out).not.toMatch(/0123456789|xyz/);
  expect(bad.err).toContain("?key=[redacted] refused");
});

test("a document that holds a credential, or a field named like one, reads as it is", async () => {
  const secret = "the secret of this server: 0123456789abcdef";
  const blocks = [p("a", secret), { id: "b", type: "login", data: { password: "hunter2" } }];
  const { stdout } = await cli(["read", "doc", "--detail", "full", "--json"], {
    ...folder({ doc: { blocks } }).env,
    COSCRIBE_SECRET: secret,
  });
  expect(JSON.parse(stdout).blocks.map((row: Loose) => row.data)).toEqual(blocks.map((block) => block.data));
});
