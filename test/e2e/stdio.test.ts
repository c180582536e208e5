import { Ajv2020 } from "ajv/dist/2020.js";
import { countTokens } from "gpt-tokenizer/encoding/cl100k_base";
import { describe, expect, test } from "vitest";
import { BIN, connect, runBinary } from "../support/binary.js";
import { command, folder, type Loose, p } from "../support/folder.js";

describe.each(["2025", "2026"] as const)("a %s client", (era) => {
  test("reads, edits and undoes through the built binary", async () => {
    const place = folder({ notes: { blocks: [p("a", "Sow peas early"), p("b", "Water them")] } });
    const before = place.text("notes");
    const { call } = await connect(place.env, { era, name: "my client" });
    expect((await call("doc_read", { documentId: "notes" })).blocks[0].text).toBe("Sow peas early");

    const commands = [command("text.replace", { id: "a", range: { find: "peas" }, with: "beans" })];
    const result = await call("doc_execute", { documentId: "notes", commands });
    expect(result).toMatchObject({ ok: true, changed: { updated: ["a"] }, delivery: { durable: true } });
    expect(place.json("notes").blocks[0]).toMatchObject({
      data: { text: [{ text: "Sow beans early" }] },
      lastEditedWith: "agent:local:my-client",
    });

    await call("doc_execute", { documentId: "notes", commands: [command("history.undo")] });
    expect(place.text("notes")).toBe(before);
  });

  test("gets tool definitions and instructions within 2,800 tokens", async () => {
    const { client } = await connect({}, { era });
    const { tools } = await client.listTools();
    expect(countTokens(JSON.stringify(tools)) + countTokens(client.getInstructions())).toBeLessThan(2800);
    const [opening] = client.getInstructions().split("\n\n");
    for (const tool of ["doc_search", "doc_read", "doc_execute"]) expect(opening).toContain(tool);
  });
});

const garden = () => folder({ notes: { blocks: [p("a", "Sow peas early")] } });
const replace = (id: string, text: string) => [command("text.replace", { id, range: { find: "peas" }, with: text })];

test("starts with nothing configured, describes itself and says what is missing", async () => {
  const { call } = await connect({});
  expect((await call("doc_describe", { command: "block.insert" })).command.args.type).toBe("object");
  expect((await call("doc_list_documents")).error).toMatchObject({
    code: "NOT_CONFIGURED",
    hint: expect.stringContaining("--source"),
  });
  expect((await call("doc_raed")).error.message).toContain("doc_read");
});

test("answers what it was sent, with only protocol on stdout, and exits when its input closes", async () => {
  const place = garden();
  const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "pipe", version: "1" } };
  const edit = { name: "doc_execute", arguments: { documentId: "notes", commands: replace("a", "beans") } };
  const lines = [
    { id: 1, method: "initialize", params: hello },
    { method: "notifications/initialized" },
    { id: 2, method: "tools/list" },
    { id: 3, method: "tools/call", params: edit },
  ].map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\r\n`);
  const { code, stdout } = await runBinary(
    [`--source=files:${place.dir}`],
    { COSCRIBE_DATA_DIR: place.dataDir },
    lines.join(""),
  );
  const answers = stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect([code, ...answers.map(({ id }) => id).sort()]).toEqual([0, 1, 2, 3]);
  expect(place.text("notes")).toContain("Sow beans early");
});

test("--tool-prefix renames the tools, also where they name each other", async () => {
  const { client, call } = await connect(garden().env, { args: [BIN, "mcp", "--tool-prefix", "blok"] });
  expect(JSON.stringify([await client.listTools(), client.getInstructions()])).not.toContain("doc_");
  expect((await call("blok_read", { documentId: "notes" })).blocks).toHaveLength(1);
  expect(JSON.stringify(await call("blok_read", { handle: "gone" }))).not.toContain("doc_");
  const unknown = await call("blok_execute", { documentId: "notes", commands: [command("nothing.known")] });
  expect(JSON.stringify(unknown)).not.toContain("doc_");
});

test("in read-only mode every tool says that it only reads, and does", async () => {
  const { client, call } = await connect(garden().env, { args: [BIN, "mcp", "--read-only"] });
  for (const tool of (await client.listTools()).tools) expect(tool.annotations.readOnlyHint).toBe(true);
  expect((await call("doc_execute", { documentId: "notes", commands: replace("a", "beans") })).error.code).toBe(
    "READ_ONLY",
  );
});

test("a command list may be a JSON string, and prose that looks like JSON stays prose", async () => {
  const { call } = await connect(garden().env);
  const prose = '[{"text":"x","marks":{"bold":true}}]';
  const insert = command("block.insert", { type: "paragraph", data: { text: prose } });
  await call("doc_execute", { documentId: "notes", commands: JSON.stringify([...replace("a", prose), insert]) });
  const { blocks } = await call("doc_read", { documentId: "notes" });
  expect(blocks.map((row: Loose) => row.text)).toEqual([`Sow ${prose} early`, prose]);
  expect((await call("doc_execute", { documentId: "notes", commands: "[{" })).error.message).toContain(
    "not valid JSON",
  );
});

test.each([
  ["mixed", true, false],
  ["envelope", false, false],
  ["full", true, true],
])("--schema %s gives schemas that strict clients accept", async (mode, everyday, rare) => {
  const { client } = await connect({}, { args: [BIN, "mcp", "--schema", mode] });
  const { tools } = await client.listTools();
  for (const { inputSchema } of tools) {
    expect(inputSchema.type).toBe("object");
    for (const union of ["anyOf", "oneOf", "allOf"]) expect(inputSchema).not.toHaveProperty(union);
    const text = JSON.stringify(inputSchema, (_key, node) => {
      if ([node?.type].flat().includes("array")) expect(node).toHaveProperty("items");
      return node;
    });
    expect(text).not.toMatch(/"\$(ref|defs|schema)"|draft-07/);
    new Ajv2020({ allowUnionTypes: true, keywords: ["x-mcp-header"] }).compile(inputSchema);
  }
  const { inputSchema } = tools.find((tool: Loose) => tool.name === "doc_execute");
  expect(
    new Ajv2020({ strict: false }).validate(inputSchema, { documentId: "notes", commands: replace("a", "b") }),
  ).toBe(true);
  const spelt = (name: string) => JSON.stringify(inputSchema).includes(name);
  expect(["block.update", "doc.find", "markdown.export"].map(spelt)).toEqual([everyday, everyday, rare]);
});

test.each([
  ["content", (result: Loose) => JSON.parse(result.content[0].text)],
  ["structuredContent", (result: Loose) => result.structuredContent],
])("%s alone is enough to make the next edit", async (_part, seen) => {
  const { client } = await connect(garden().env);
  const call = async (name: string, input: object) => seen(await client.callTool({ name, arguments: input }));
  const documentId = (await call("doc_list_documents", {})).documents[0].id;
  const { blocks, revision } = await call("doc_read", { documentId });
  const { batchId } = await call("doc_execute", {
    documentId,
    commands: replace(blocks[0].id, "beans"),
    expectRevision: revision,
  });
  expect(batchId).toEqual(expect.any(String));
  const undone = await call("doc_execute", { documentId, commands: [command("history.undo", { batchId })] });
  expect(undone.changed.updated).toEqual(["a"]);
});
