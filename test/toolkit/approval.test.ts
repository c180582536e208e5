import { describe, expect, onTestFinished, test } from "vitest";
import { createEndpoint } from "../../src/toolkit/http/endpoint.js";
import { listen } from "../../src/toolkit/http/node.js";
import { defineTool, z } from "../../src/toolkit/index.js";
import { Runtime } from "../../src/toolkit/runtime.js";
import { Settings } from "../../src/toolkit/settings.js";
import type { Loose } from "../support/folder.js";
import { connectHttp, send } from "../support/servers/http.js";

const burn = defineTool({
  name: "burn",
  title: "Burn",
  description: "Burns a pile, if a person agrees.",
  input: z.object({ pile: z.string() }),
  risk: "write",
  handler: async ({ pile }, ctx) => ({ answer: await ctx.approve({ message: `Burn ${pile}?`, label: "Burn" }) }),
});

async function start() {
  const runtime = new Runtime({ name: "yard", version: "1.0.0", tools: [burn] }, new Settings(), {}, () => {});
  const authenticate = ({ headers }: Request) => ({ principal: headers.get("x-user") ?? "ada", scopes: ["w"] });
  const options = {
    kind: "http",
    listen: "127.0.0.1:0",
    auth: { kind: "custom", authenticate },
    scopes: { read: ["r"], write: ["w"] },
  } as Loose;
  const server = await listen(await createEndpoint(runtime, options), options);
  onTestFinished(server.close);
  return server.url;
}

const yes = { action: "accept", content: { approve: true } };

describe.each(["2025", "2026"] as const)("a %s client over HTTP", (era) => {
  test.each([
    [yes, "approved"],
    [{ action: "accept", content: {} }, "declined"],
    [{ action: "decline" }, "declined"],
    [undefined, "unavailable"],
  ])("that answers %j gives %s", async (reply, answer) => {
    const asked: string[] = [];
    const elicit = reply && (({ message }: Loose) => asked.push(message) && reply);
    const { call } = await connectHttp(await start(), { era, elicit });
    expect([await call("burn", { pile: "leaves" }), asked]).toEqual([{ answer }, reply ? ["Burn leaves?"] : []]);
  });
});

test("an approval that is missing, altered, moved or replayed approves nothing", async () => {
  const url = await start();
  const prefix = "io.modelcontextprotocol";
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
    const body = {
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name: "burn", arguments: { pile }, _meta, ...more },
    };
    return (await send(url, { headers, body })).json().result;
  };
  const { requestState } = await call("leaves");
  const answered = { requestState, inputResponses: { approval: yes } };
  const answerTo = async (...args: Parameters<typeof call>) => (await call(...args)).structuredContent?.answer;
  expect(await answerTo("leaves", { inputResponses: answered.inputResponses })).toBeUndefined();
  expect(await answerTo("leaves", { ...answered, requestState: requestState.replace(/\.(.)/, ".A$1") })).toBe(
    "unavailable",
  );
  expect(await answerTo("the shed", answered)).toBe("unavailable");
  expect(await answerTo("leaves", answered, "bo")).toBe("unavailable");
  expect(await answerTo("leaves", answered)).toBe("approved");
  expect(await answerTo("leaves", answered)).toBe("unavailable");
});
