import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { ApiError, defineTool, fromOpenAPI, httpExecutor, z } from "../../src/toolkit/index.js";
import type { Loose } from "../support/folder.js";
import { connectHttp, gate } from "../support/servers/http.js";
import { yard } from "../support/yard.js";

const about = { title: "A tool", description: "One of the tools of a test." };
const yes = { action: "accept", content: { approve: true } };
const tool = (name: string, more: Loose) => defineTool({ ...about, name, risk: "read", ...more });
const shed = {
  openapi: "3.1.0",
  info: { title: "Shed", version: "1" },
  paths: { "/spades": { post: { operationId: "addSpade" } } },
};

function scratch() {
  const dir = mkdtempSync(join(tmpdir(), "yard-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return dir;
}

describe("a credential among the arguments", () => {
  const url = "postgres://u:p@w@127.0.0.1:1/db?password=other";
  const shown = "postgres://u:[redacted]@127.0.0.1:1/db?password=[redacted]";
  const connecting = (more = {}) =>
    tool("connect", {
      risk: "write",
      input: z.object({ url: z.string(), user: z.object({ password: z.string() }) }),
      summary: ({ url, user }: Loose) => `connect to ${url} with ${user.password}`,
      handler({ url, user }: Loose, ctx: Loose) {
        ctx.log(`trying ${user.password}`, { url });
        throw new ApiError(`${user.password} does not open ${url}`, { details: { tried: user.password } });
      },
      ...more,
    });
  const args = { url, user: { password: "open-sesame" } };

  test("stays out of errors, logs, previews and the audit log", async () => {
    const audit = join(scratch(), "audit");
    const { run } = yard({ tools: [connecting()] }, { YARD_AUDIT_LOG: audit });
    const failure = await run("connect", "--input", JSON.stringify(args), "--json");
    expect(failure.json().error.message).toBe(`[redacted] does not open ${shown}`);
    const preview = await run("connect", "--input", JSON.stringify(args), "--dry-run");
    expect(preview.json().would_run.url).toBe(shown);
    const typos = [await run(url), await run("mcp", url), await run("connect", `--ur=${url}`)];
    const texts = [failure, preview, ...typos].map(({ out, err }) => out + err);
    for (const text of [...texts, readFileSync(audit, "utf8")]) {
      expect(text).toContain(shown);
      expect(text).not.toMatch(/sesame|p@w|other/);
    }
  });

  test("stays out of a background job's failure, and changes no other call's result", async () => {
    const echo = tool("echo", { handler: () => ({ text: "open-sesame" }) });
    const { call } = await connectHttp(
      await yard({ tools: [connecting({ job: { background: true } }), echo] }).serve(),
    );
    const started = await call("connect", { ...args, wait_seconds: 0 });
    const ended = started.error ? started : await call("connect_status", { job_id: started.job_id });
    expect(ended.error.message).toBe(`[redacted] does not open ${shown}`);
    expect(await call("echo", {})).toEqual({ text: "open-sesame" });
  });
});

test("the audit log tells a tool's own dry run from a write", async () => {
  const audit = join(scratch(), "audit");
  const rake = tool("rake", { risk: "write", input: z.object({ dryRun: z.boolean().optional() }), handler: () => 1 });
  const dig = tool("dig", { risk: "write", input: z.looseObject({}), handler: () => 1 });
  const { call } = await connectHttp(await yard({ tools: [rake, dig] }, { YARD_AUDIT_LOG: audit }).serve());
  await call("rake", { dryRun: true });
  await call("rake", { dryRun: false });
  await call("dig", { dryRun: true });
  const lines = readFileSync(audit, "utf8").trim().split("\n");
  expect(lines.map((line) => JSON.parse(line).outcome)).toEqual(["dry-run", "ok", "ok"]);
});

test("resources and their errors are masked, unless they are verbatim", async () => {
  const read = () => "the key is k-123456";
  const resources = [
    { name: "a", uri: "yard://a", read },
    { name: "b", uri: "yard://b", read, verbatim: true },
    { name: "c", uri: "yard://c", read: () => Promise.reject(new ApiError(read())) },
  ];
  const { client } = await connectHttp(await yard({ tools: [], resources, secrets: () => ["k-123456"] }).serve());
  const textAt = async (uri: string) => (await client.readResource({ uri })).contents[0].text;
  expect([await textAt("yard://a"), await textAt("yard://b")]).toEqual(["the key is [redacted]", read()]);
  await expect(textAt("yard://c")).rejects.toThrow("the key is [redacted]");
});

test.each([
  ["a path", "token"],
  ["a function", (page: Loose) => page.token],
])("a cursor called token, found by %s, is followed", async (_name, next) => {
  const list = tool("list", {
    input: z.object({ token: z.string().optional() }),
    paginate: { items: "pots", cursor: "token", next },
    handler: ({ token }: Loose) => ({
      pots: [{ id: token ?? "first", token: "mine" }],
      token: token ? null : "second",
    }),
  });
  const { run } = yard({ tools: [list] });
  expect((await run("list")).json()).toEqual({ pots: [{ id: "first", token: "[redacted]" }], token: "second" });
  expect((await run("list", "--all", "--quiet")).out).toBe("first\nsecond\n");
});

test("a cursor that masking has changed is not sent", async () => {
  const list = tool("list", {
    input: z.object({ url: z.string().optional() }),
    paginate: { items: "pots", cursor: "url", next: "next" },
    handler: ({ url }: Loose) => ({ pots: [], next: url ? null : "/pots?key=k-123456" }),
  });
  const { code, err } = await yard({ tools: [list], secrets: () => ["k-123456"] }).run("list", "--all");
  expect([code, JSON.parse(err).error]).toEqual([5, "The next url of list holds a credential, which was masked."]);
});

test("a write through invoke_operation clears the cache", async () => {
  let spades = 0;
  const count = tool("count", { cache: { ttlSeconds: 60 }, handler: () => ({ spades }) });
  const api = fromOpenAPI(shed, { mode: "dynamic", execute: () => ({ spades: ++spades }) });
  const { run } = yard({ tools: [count, ...api] }, { YARD_DATA_DIR: scratch() });
  await run("count");
  await run("invoke-operation", "POST /spades");
  expect((await run("count")).json()).toEqual({ spades: 1 });
});

test("a key in an undeclared variable never gets another key's cached answer", async () => {
  let calls = 0;
  const execute = (_: unknown, ctx: Loose) => ({ owner: ctx.env.YARD_AUTH, call: ++calls });
  const api = fromOpenAPI({ ...shed, paths: { "/me": { get: { operationId: "me" } } } }, { execute });
  const [tools, YARD_DATA_DIR] = [api.map((one) => ({ ...one, cache: { ttlSeconds: 60 } })), scratch()];
  const me = async (YARD_AUTH: string) => (await yard({ tools }, { YARD_AUTH, YARD_DATA_DIR }).run("me")).json();
  const ada = { owner: "ada", call: 1 };
  expect([await me("ada"), await me("bo"), await me("ada")]).toEqual([ada, { owner: "bo", call: 2 }, ada]);
});

describe("an app that knows nothing of the toolkit's later features", () => {
  test("keeps its context's own names, and those features still work", async () => {
    const own = { colour: "green", emit: 1, offers: [2], progress: 3, secrets: "shed" };
    const handler = (_: unknown, { colour, emit, offers, progress, secrets }: Loose) => ({
      ...{ colour, emit, offers, progress, secrets },
    });
    const server = createServer((request, response) => response.end(`got ${request.headers["x-key"]}`));
    await new Promise((listening) => server.listen(0, "127.0.0.1", () => listening(undefined)));
    onTestFinished(() => void server.close());
    const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    let polls = 0;
    const job = { id: "emit", status: () => ++polls, done: (n: number) => n > 1, progress: () => ({ progress: 1 }) };
    const tools = [
      tool("plain", { handler }),
      tool("behind", { handler, job: { background: true } }),
      tool("served", { handler, job: { ...job, pollMs: 1 } }),
      tool("list", { sync: { id: "id" }, handler: () => [{ id: 1 }] }),
      ...fromOpenAPI(shed, { execute: httpExecutor({ baseUrl, headers: { "x-key": "k-123456" } }) }),
    ];
    const { run } = yard({ tools, context: () => own }, { YARD_DATA_DIR: scratch() });
    expect((await run("plain")).json()).toEqual(own);
    expect((await run("behind")).json().result).toEqual(own);
    expect((await run("served")).json().done).toBe(true);
    expect((await run("data", "sync", "list")).code).toBe(0);
    expect((await run("add-spade")).out).toBe("got [redacted]\n");
  });

  test("renders dates, classes and big integers beside a masked field", async () => {
    class Pot {
      password = "x";
      at = new Date(0);
      seeds = 2n ** 64n;
      line() {
        return `${this.at.getUTCFullYear()} ${this.seeds + 1n} ${this.password}`;
      }
    }
    const { run } = yard({ tools: [tool("pot", { handler: () => new Pot(), render: (pot: Pot) => pot.line() })] });
    expect((await run("pot")).out).toBe("1970 18446744073709551617 [redacted]\n");
  });

  test("may have a confirm that is a word to type", async () => {
    const input = z.object({ confirm: z.literal("shed").optional() });
    const { run } = yard({ tools: [tool("burn", { risk: "destructive", input, handler: () => "burnt" })] });
    expect([(await run("burn")).code, (await run("burn", "--confirm", "no")).code]).toEqual([2, 2]);
    expect((await run("burn", "--confirm", "shed")).out).toBe("burnt\n");
  });

  test("may have its own use for <PREFIX>_DEBUG", async () => {
    const { run } = yard({ tools: [tool("rake", { handler: () => "raked" })] }, { YARD_DEBUG: "verbose" });
    expect(await run("rake")).toMatchObject({ code: 0, out: "raked\n", err: "" });
  });

  test.each(["2025", "2026"] as const)("asks its own question after the guard's, in %s", async (era) => {
    const handler = async (_: unknown, ctx: Loose) => ({
      answer: await ctx.approve({ message: "Sure?", label: "Yes" }),
    });
    const url = await yard({ tools: [tool("burn", { risk: "destructive", handler })] }).serve();
    const no = { action: "decline" };
    const replies = [yes, yes, yes, no, no];
    const { call } = await connectHttp(url, { era, elicit: () => replies.shift() });
    expect([await call("burn", {}), await call("burn", {})]).toEqual([{ answer: "approved" }, { answer: "declined" }]);
    expect([(await call("burn", {})).error.code, replies]).toEqual(["APPROVAL_DECLINED", []]);
  });
});

test.each([
  ["2025", false],
  ["2026", false],
  ["2026", true],
] as const)("a call over HTTP is aborted when its %s client hangs up (streaming: %s)", async (era, streaming) => {
  const [started, aborted] = [gate(), gate()];
  const handler = (_: unknown, { signal, progress }: Loose) => {
    signal.addEventListener("abort", aborted.open);
    progress(1);
    if (!streaming) started.open();
    return aborted.opened;
  };
  const { client } = await connectHttp(await yard({ tools: [tool("wait", { handler })] }).serve(), { era });
  const call = (client as Loose).callTool({ name: "wait" }, streaming ? { onprogress: started.open } : undefined);
  await started.opened;
  await Promise.all([expect(call).rejects.toThrow(), client.close()]);
  await aborted.opened;
});
