import { toStandardJsonSchema } from "@valibot/to-json-schema";
import * as v from "valibot";
import { describe, expect, test } from "vitest";
import { audio, content, defineTool, file, image, jsonSchema, resourceLink, z } from "../../src/toolkit/index.js";
import type { Loose } from "../support/folder.js";
import { connectHttp } from "../support/servers/http.js";
import { yard } from "../support/yard.js";

const about = { title: "A tool", description: "One of the tools of a test.", risk: "read" } as const;
const echo = (args: unknown) => args;
const contract = {
  type: "object",
  properties: { bed_id: { type: "integer" } },
  required: ["bed_id"],
  additionalProperties: false,
};

test.each([
  ["Valibot", toStandardJsonSchema(v.strictObject({ bed_id: v.pipe(v.number(), v.integer()) }))],
  ["jsonSchema()", jsonSchema(contract)],
  ["plain JSON Schema", contract],
])("%s gives flags, a schema and validation", async (_name, input: Loose) => {
  const { run, serve } = yard({ tools: [defineTool({ ...about, name: "dig", input, handler: echo })] });
  expect((await run("dig", "--bed-id", "7")).json()).toEqual({ bed_id: 7 });
  const { client, call } = await connectHttp(await serve());
  expect((await client.listTools()).tools[0].inputSchema).toEqual(contract);
  expect((await call("dig", { bed_id: "x" })).error).toMatchObject({ code: "INVALID_ARGS", path: "/bed_id" });
  expect((await call("dig", { bed_id: 1, deep: true })).error.path).toBe("/deep");
});

describe.each(["2025", "2026"] as const)("a %s client", (era) => {
  test("gets results that fit their output schema, or an error that it can read", async () => {
    const input = z.object({ value: z.unknown() });
    const handler = ({ value }: Loose) => value;
    const tools = [
      defineTool({ ...about, name: "one", input, output: z.object({ id: z.number() }), handler }),
      defineTool({ ...about, name: "many", input, output: z.array(z.string()), handler }),
    ];
    const { client, call } = await connectHttp(await yard({ tools }).serve(), { era });
    expect((await client.listTools()).tools[0].outputSchema.required).toEqual(["id"]);
    expect(await call("one", { value: { id: 1, internal: true } })).toEqual({ id: 1 });
    expect(await call("many", { value: ["a"] })).toEqual({ result: ["a"] });
    const wrong = await client.callTool({ name: "one", arguments: { value: { id: "1" } } });
    expect([wrong.isError, JSON.parse(wrong.content[0].text).error.code]).toEqual([true, "INVALID_OUTPUT"]);
  });

  test("gets pictures, sound, files and links, which a terminal describes", async () => {
    const bytes = Buffer.from("abc");
    const parts = [
      image(bytes, "image/png"),
      audio(bytes, "audio/wav"),
      file(bytes, "application/pdf", "a b.pdf"),
      resourceLink("yard://plan"),
    ];
    const { run, serve } = yard({
      tools: [defineTool({ ...about, name: "show", handler: () => content(parts, { ok: true }) })],
    });
    const result = await (await connectHttp(await serve(), { era })).client.callTool({ name: "show" });
    expect(result.content.map(({ type }: Loose) => type)).toEqual([
      "image",
      "audio",
      "resource",
      "resource_link",
      "text",
    ]);
    expect([result.content[0].data, result.structuredContent]).toEqual(["YWJj", { ok: true }]);
    expect((await run("show")).out).toMatch(/^\[image image\/png, 3 bytes\]\n.*\n\[file file:\/\/\/a%20b.pdf/);
  });

  test("waits for a service's job, hears its progress, and checks on it later", async () => {
    let polls = 0;
    const job = {
      id: "render.id",
      status: (id: string) => ({ id, percent: 25 * ++polls }),
      done: (status: Loose) => status.percent === 100,
      failed: (status: Loose) => status.percent > 100,
      progress: (status: Loose) => ({ progress: status.percent, total: 100 }),
      pollMs: 1,
    };
    const tools = [
      defineTool({ ...about, name: "render", risk: "write", job, handler: () => ({ render: { id: 7 } }) }),
    ];
    const { client, call } = await connectHttp(await yard({ tools }).serve(), { era });
    expect(await call("render", { wait_seconds: 0 })).toMatchObject({
      job_id: "7",
      done: false,
      check: expect.stringContaining("render_status"),
    });
    const heard: number[] = [];
    const options = { onprogress: ({ progress }: Loose) => heard.push(progress) };
    const request = { name: "render_status", arguments: { job_id: "7" } };
    const { structuredContent } = await client.callTool(
      request,
      ...(era === "2025" ? [undefined, options] : [options]),
    );
    expect([structuredContent, heard]).toEqual([
      { job_id: "7", done: true, status: { id: "7", percent: 100 } },
      [50, 75],
    ]);
    expect((await call("render_status", { job_id: "7" })).error).toMatchObject({
      code: "JOB_FAILED",
      details: { status: { percent: 125 } },
    });
    expect((await call("render", { wait_seconds: 56 })).error.path).toBe("/wait_seconds");
  });
});

test("a background job outlasts its call, and only its starter gets the result", async () => {
  let finish = (_: object) => {};
  const work = new Promise((resolve) => {
    finish = resolve;
  });
  const handler = async (_: unknown, ctx: Loose) => ({ ...((await work) as object), aborted: ctx.signal.aborted });
  const { run, serve } = yard({ tools: [defineTool({ ...about, name: "mow", job: { background: true }, handler })] });
  const url = await serve();
  const [ada, bo] = [await connectHttp(url), await connectHttp(url, { headers: { "x-user": "bo" } })];
  const { job_id, done } = await ada.call("mow", { wait_seconds: 0 });
  const [checked, inTerminal] = [ada.call("mow_status", { job_id }), run("mow", "--wait-seconds", "0")];
  expect([done, (await bo.call("mow_status", { job_id })).error.code]).toEqual([false, "NOT_FOUND"]);
  finish({ mown: true });
  expect(await checked).toEqual({ job_id, done: true, result: { mown: true, aborted: false } });
  expect((await inTerminal).json()).toMatchObject({ done: true, result: { mown: true } });
});

describe("a large catalog", () => {
  const tool = (name: string, description: string, tags?: string[]) =>
    defineTool({ ...about, name, description, tags, handler: () => ({ name }) });
  const tools = [
    tool("delete_note", "Delete a note for good.", ["notes"]),
    tool("list_notes", "List the notes.", ["notes"]),
    tool("delete_user", "Delete a user.", ["Users"]),
    tool("ping", "Check the line."),
  ];
  const names = async (app: ReturnType<typeof yard>) =>
    (await (await connectHttp(await app.serve())).client.listTools()).tools.map(({ name }: Loose) => name);

  test("is cut down by toolsets on both surfaces", async () => {
    const defaults = { toolsets: ["notes"] };
    expect(await names(yard({ tools, defaults }))).toEqual(["delete_note", "list_notes", "ping"]);
    expect(await names(yard({ tools, defaults }, { YARD_TOOLSETS: "users" }))).toEqual(["delete_user", "ping"]);
    expect(await names(yard({ tools, defaults }, { YARD_TOOLSETS: "all" }))).toHaveLength(4);
    expect(await yard({ tools, defaults }).run("delete-user")).toMatchObject({
      code: 2,
      err: expect.stringContaining("YARD_TOOLSETS"),
    });
  });

  test("is found, described and called through three tools", async () => {
    const app = yard({ tools }, { YARD_SURFACE: "search" });
    expect(await names(app)).toEqual(["search_tools", "describe_tool", "call_tool"]);
    const { call } = await connectHttp(await app.serve());
    expect((await call("search_tools", { query: "remove a note" })).tools[0].name).toBe("delete_note");
    expect(await call("describe_tool", { name: "ping" })).toMatchObject({
      risk: "read",
      inputSchema: { type: "object" },
    });
    expect(await call("call_tool", { name: "ping" })).toEqual({ name: "ping" });
  });
});
