import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { createApp, httpError, NotConfiguredError, toolkit, z } from "../../src/toolkit/index.js";
import { folder, type Loose } from "../support/folder.js";

const { defineTool } = toolkit<{ key: string }>();

const app = createApp({
  name: "shop",
  version: "1.2.3",
  settings: [{ flag: "--key <key>", env: "SHOP_KEY", description: "The shop's key" }],
  context(_env, settings) {
    const key = settings.text("key");
    if (!key) throw new NotConfiguredError("No key is set.", { hint: "Set SHOP_KEY." });
    return { key };
  },
  tools: [
    defineTool({
      name: "find_items",
      title: "Find items",
      description: "Answers with what it was asked.",
      input: z.object({
        query: z.string().optional().describe("Part of a name"),
        maxPrice: z.number().optional(),
        inStock: z.boolean().optional(),
        sort: z.enum(["name", "price"]).optional(),
        tags: z.array(z.string()).optional(),
        sizes: z.array(z.number()).optional(),
        filter: z.object({ colour: z.string() }).optional(),
      }),
      risk: "read",
      positional: ["query"],
      examples: [{ description: "Cheap hats", args: { query: "men's hats", maxPrice: 5, inStock: true } }],
      handler: (args) => args,
    }),
    defineTool({
      name: "drop_item",
      title: "Drop an item",
      description: "Fails with the status it is given.",
      input: z.object({ status: z.number().optional() }),
      risk: "destructive",
      requireConfirm: false,
      handler({ status }, ctx) {
        if (status === 0) throw new RangeError("A bug");
        if (status) throw httpError(status, "The shop said no.");
        return { droppedBy: ctx.key };
      },
    }),
  ],
});

async function run(argv: string[], { env = { SHOP_KEY: "k" } as Loose, stdin = "" } = {}) {
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  const output = Promise.all([text(stdout), text(stderr)]);
  const code = await app.run(argv, { env, stdin: Readable.from([Buffer.from(stdin)]), stdout, stderr });
  stdout.end();
  stderr.end();
  const [out, err] = await output;
  return { code, out, err, json: () => JSON.parse(out), error: () => JSON.parse(err) };
}

/** The result of one MCP request, sent after a handshake and just before the input closes. */
async function ask(method: string, params: object = {}, flags: string[] = []) {
  const hello = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  const stdin = [
    { id: 1, method: "initialize", params: hello },
    { method: "notifications/initialized" },
    { id: 2, method, params },
  ]
    .map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`)
    .join("");
  const { out } = await run(["mcp", ...flags], { stdin });
  return JSON.parse(out.trim().split("\n")[1]).result;
}

describe("flags", () => {
  test.each([
    ["007", { query: "007" }],
    ["--query=a=b --max-price -1.5", { query: "a=b", maxPrice: -1.5 }],
    ["--maxPrice=2 --in_stock", { maxPrice: 2, inStock: true }],
    ["--no-in-stock", { inStock: false }],
    ["--in-stock=false", { inStock: false }],
    ["--tags a,b --tags c --sizes 1,2", { tags: ["a", "b", "c"], sizes: [1, 2] }],
    ['--tags ["a,b"] --filter {"colour":"red"}', { tags: ["a,b"], filter: { colour: "red" } }],
    ['--input {"query":"a","sort":"name"} --sort price', { query: "a", sort: "price" }],
    ["-- --json", { query: "--json" }],
    ["@home", { query: "@home" }],
  ])("%s", async (line, args) => {
    expect((await run(["find-items", ...line.split(" ")])).json()).toEqual(args);
  });

  test("JSON comes from a file, with or without a BOM, and from standard input", async () => {
    const path = join(folder().root, "filter.json");
    writeFileSync(path, '\uFEFF{"colour": "red"}\r\n');
    expect((await run(["find-items", "--filter", `@${path}`])).json()).toEqual({ filter: { colour: "red" } });
    expect((await run(["find-items", "--input", "-"], { stdin: '{"query":"é"}' })).json()).toEqual({ query: "é" });
  });

  test.each([
    ["find-item", /Did you mean "find-items"/],
    ["find-items --max-prize 1", /Did you mean --max-price/],
    ["find-items --max-price cheap", /maxPrice.*expected number/],
    ["find-items --sort size", /sort.*"name"\|"price"/],
    ["find-items --filter {", /--filter could not be read as JSON/],
    ["find-items --filter @missing.json", /missing\.json/],
    ["find-items --input []", /JSON object/],
    ['find-items --input {"qeury":"a"}', /Did you mean "query"/],
    ["find-items a b", /too many arguments/],
    ["find-items a --query b", /given twice/],
    ["find-items --key", /needs a value/],
    ["mcp --kye=k", /unknown option/],
  ])("%s is refused with a hint", async (line, message) => {
    const result = await run(line.split(" "));
    expect(result).toMatchObject({ code: 2, out: "" });
    expect(result.error()).toMatchObject({
      code: "INVALID_ARGS",
      error: expect.stringMatching(message),
      hint: expect.any(String),
    });
  });

  test("a setting's flag wins over its variable", async () => {
    expect((await run(["drop-item", "--key=flag", "--compact"])).out).toBe('{"droppedBy":"flag"}\n');
  });
});

test("help needs no configuration, and quotes its examples for a shell", async () => {
  const bare = await run([], { env: {} });
  expect(bare.out).toMatch(/find-items.*Find items\n.*drop-item.*\[destructive\].*SHOP_KEY/s);
  const { out, code } = await run(["find-items", "--help"], { env: {} });
  expect(out).toContain("shop find-items 'men'\\''s hats' --max-price 5 --in-stock");
  expect(out).toContain("--sort <name|price>");
  expect([bare.code, code]).toEqual([0, 0]);
  expect((await run(["--version"])).out).toBe("1.2.3\n");
  expect(await run(["find-items"], { env: {} })).toMatchObject({
    code: 10,
    err: expect.stringContaining("Set SHOP_KEY"),
  });
});

test.each([
  [0, 1, "INTERNAL"],
  [400, 2, "INVALID_ARGS"],
  [404, 3, "NOT_FOUND"],
  [401, 4, "FORBIDDEN"],
  [503, 5, "API_ERROR"],
  [429, 7, "RATE_LIMITED"],
])("status %i exits with %i, and is %s on both surfaces", async (status, exitCode, code) => {
  const typed = await run(["drop-item", `--status=${status}`, "--json"]);
  expect([typed.code, typed.error().code]).toEqual([exitCode, code]);
  const called = await ask("tools/call", { name: "drop_item", arguments: { status } });
  expect([called.isError, called.structuredContent]).toEqual([true, typed.json()]);
});

test("annotations follow the risk", async () => {
  expect((await ask("tools/list")).tools.map((tool: Loose) => tool.annotations)).toEqual([
    { readOnlyHint: true, openWorldHint: true },
    { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true },
  ]);
});

test("read-only mode hides and refuses writes on both surfaces", async () => {
  expect((await ask("tools/list", {}, ["--read-only"])).tools).toMatchObject([{ name: "find_items" }]);
  expect((await ask("tools/call", { name: "drop_item" }, ["--read-only"])).structuredContent.error.code).toBe(
    "READ_ONLY",
  );
  const env = { SHOP_KEY: "k", SHOP_READ_ONLY: "true" };
  expect((await run([], { env })).out).not.toContain("drop-item");
  expect((await run(["drop-item"], { env })).error().code).toBe("READ_ONLY");
  expect((await run(["drop-item"], { env: { ...env, SHOP_READ_ONLY: "ture" } })).error().error).toContain("ture");
});
