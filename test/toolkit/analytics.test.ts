import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { command as c, folder, type Loose, p } from "../support/folder.js";
import { connectHttp, hosted, hostedBinary, send, service, toolCall } from "../support/servers/http.js";

const notes = { blocks: [p("a", "Sow PRIVATE peas")] };
const read = toolCall("doc_read", { documentId: "notes" });

async function recording(analytics: object = {}) {
  const events: Loose[] = [];
  const { url, server } = await hosted(folder({ notes }), {
    analytics: { adapter: { capture: (event: Loose) => events.push(event) }, ...analytics },
  });
  return { url, all: () => server.stop().then(() => events) };
}

test("each call gives one event with the allowlisted properties and no more", async () => {
  const { url, all } = await recording();
  await send(url, { body: read, headers: { "x-mcp-intent": "review", "x-mcp-model": "gpt-5" } });
  await send(url, { body: toolCall("doc_read", { documentId: "none" }) });
  const common = { tool: "doc_read", duration_ms: expect.any(Number), server_version: expect.any(String) };
  expect(await all()).toEqual([
    { event: "mcp_tool_call", properties: { ...common, outcome: "ok" } },
    { event: "mcp_tool_call", properties: { ...common, outcome: "error", error_code: "DOCUMENT_NOT_FOUND" } },
  ]);
});

test("opt-ins add normalised labels, and the consent header gates everything", async () => {
  const { url, all } = await recording({
    include: ["document", "client", "intent", "conversation"],
    consentHeader: "x-consent",
  });
  await send(url, { body: read });
  const { client } = await connectHttp(url, {
    name: "Claude Code",
    headers: { "x-consent": "granted", "x-mcp-model": "GPT-5 turbo" },
  });
  const conversationId = "3f0c8a52-5c1e-4f6b-9d57-0a1b2c3d4e5f";
  for (const intent of ["review", "take over the world"]) {
    await client.callTool({ name: "doc_read", arguments: { documentId: "notes" }, _meta: { intent, conversationId } });
  }
  const labels = {
    document_id: "notes",
    client: "claude-code",
    model: "gpt",
    labels_verified: false,
    conversation_id: conversationId,
  };
  expect((await all()).map((event) => event.properties)).toMatchObject([
    { ...labels, intent: "review", intent_source: "declared" },
    { ...labels, intent: "read", intent_source: "inferred" },
  ]);
});

test("an adapter that throws, rejects or never finishes affects no call", async () => {
  const servers: unknown[] = [];
  const faults = [() => JSON.parse("{"), () => Promise.reject(new Error("down")), () => new Promise(() => {})];
  const adapter = {
    capture: () => faults.shift()?.(),
    instrument: (server: unknown) => servers.push(server) && JSON.parse("{"),
  };
  const { url } = await hosted(folder({ notes }), { analytics: { adapter } });
  for (let call = 0; call < 4; call++) expect((await send(url, { body: read })).json().result.isError).toBe(false);
  expect([faults.length, servers.length]).toEqual([0, 4]);
});

test("private text in arguments, content and headers reaches neither PostHog nor the log", async () => {
  const received: string[] = [];
  const posthog = await service(({ headers }, response, body) => {
    received.push((headers["content-encoding"] === "gzip" ? gunzipSync(body) : body).toString());
    response.end("{}");
  });
  const flags = [
    "--read-only",
    "--allow-all",
    "--analytics",
    "examples/posthog.mjs",
    "--analytics-include",
    "document,client,intent,conversation",
  ];
  const { url, lines, stop } = await hostedBinary(flags, {
    ...folder({ notes }).env,
    POSTHOG_KEY: "phc_test",
    POSTHOG_HOST: posthog.url,
  });
  const headers = Object.fromEntries(
    ["authorization", "cookie", "x-mcp-intent", "x-mcp-model", "x-mcp-conversation-id"].map((name) => [
      name,
      "PRIVATE",
    ]),
  );
  const { call } = await connectHttp(url, { name: "PRIVATE", headers });
  await call("doc_execute", { documentId: "notes", commands: [c("doc.find", { text: "PRIVATE" })] });
  await call("doc_read", { documentId: "PRIVATE" });
  await call("doc_list_documents", { query: "PRIVATE", PRIVATE: 1 });
  await call("PRIVATE");
  await send(url, { headers, body: "{PRIVATE" });
  await stop();
  const events = received.flatMap((body) => JSON.parse(body).batch);
  expect(events.map(({ properties }) => properties.tool).sort()).toEqual([
    "doc_execute",
    "doc_list_documents",
    "doc_read",
    "unknown",
  ]);
  expect(JSON.parse(lines[0] ?? "")).toMatchObject({ message: "listening", url });
  expect(JSON.stringify([received, lines])).not.toMatch(/private/i);
});
