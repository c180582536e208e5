import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { createApp, toolkit, z } from "../../src/toolkit/index.js";

const { defineTool } = toolkit<object>();

const encoded = (message: object, encoding: BufferEncoding = "utf8") =>
  Buffer.from(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`, encoding);
const call = (id: number, name: string) => ({
  id,
  method: "tools/call",
  params: { name, arguments: { text: "Café" } },
});

async function session() {
  const saved: string[] = [];
  const tool = (name: string, risk: "write" | "destructive") =>
    defineTool({
      name,
      title: name,
      description: "Keeps a text.",
      input: z.object({ text: z.string() }),
      risk,
      handler: ({ text }) => ({ count: saved.push(text) }),
    });
  const tools = [tool("save", "write"), tool("overwrite", "destructive")];
  const app = createApp({ name: "notes", version: "1.0.0", context: () => ({}), tools });
  const [stdin, stdout] = [new PassThrough(), new PassThrough()];
  const ended = app.run(["mcp"], { env: {}, stdin, stdout, stderr: new PassThrough() });
  onTestFinished(async () => {
    stdin.end();
    await ended;
  });
  const lines = createInterface(stdout)[Symbol.asyncIterator]();
  const next = async () => JSON.parse((await lines.next()).value);
  const clientInfo = { name: "test", version: "1" };
  const params = { protocolVersion: "2025-11-25", capabilities: { elicitation: {} }, clientInfo };
  stdin.write(encoded({ id: 1, method: "initialize", params }));
  await next();
  stdin.write(encoded({ method: "notifications/initialized" }));
  return { saved, stdin, next };
}

test.each([
  ["in one piece", (bytes: Buffer) => [bytes]],
  ["byte by byte", (bytes: Buffer) => [...bytes].map((byte) => Buffer.of(byte))],
])("a request that is not UTF-8 is refused, and the next one is served, when they come %s", async (_, pieces) => {
  const { saved, stdin, next } = await session();
  for (const piece of pieces(Buffer.concat([encoded(call(2, "save"), "latin1"), encoded(call(3, "save"))])))
    stdin.write(piece);
  expect([await next(), (await next()).id, saved]).toEqual([
    { jsonrpc: "2.0", id: 2, error: { code: -32_700, message: "The message is not UTF-8." } },
    3,
    ["Café"],
  ]);
});

test("an answer that is not UTF-8 fails the call that asked for it", async () => {
  const { saved, stdin, next } = await session();
  stdin.write(encoded(call(2, "overwrite")));
  const question = await next();
  stdin.write(
    encoded({ id: question.id, result: { action: "accept", content: { approve: true, by: "Zoë" } } }, "latin1"),
  );
  const { id, result } = await next();
  expect([question.method, id, result.isError, saved]).toEqual(["elicitation/create", 2, true, []]);
});
