import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { createServer } from "../../index.js";
import { runBinary } from "../support/binary.js";
import { command as c, folder, type Loose, p } from "../support/folder.js";
import {
  connectHttp,
  gate,
  hosted,
  hostedBinary,
  listening,
  send,
  service,
  toolCall,
} from "../support/servers/http.js";
import { eventually, SECRET } from "../support/servers/serve.js";

const notes = { blocks: [p("a", "Sow peas")] };
const read = toolCall("doc_read", { documentId: "notes" });
const edit = { documentId: "notes", commands: [c("text.replace", { id: "a", with: "Sow beans" })] };
const byHeader = {
  kind: "custom",
  authenticate: ({ headers }: Request) => ({ principal: headers.get("x-user") ?? "ada", scopes: ["doc.write"] }),
};

/** An access check that holds every call until it is let go. */
function holding() {
  const { open, opened } = gate();
  const held = { count: 0, open, authorize: () => ++held.count && opened.then(() => true) };
  return held;
}

test.each(["2025", "2026"] as const)("a %s client edits and undoes over HTTP, under its own name", async (era) => {
  const place = folder({ notes });
  const before = place.text("notes");
  const { call, client } = await connectHttp((await hosted(place)).url, { era, name: "my client" });
  const { tools } = await client.listTools();
  expect(tools.find((tool: Loose) => tool.name === "doc_read").inputSchema.properties.handle["x-mcp-header"]).toBe(
    "Blok-Handle",
  );
  const { handle } = await call("doc_open", { documentId: "notes", write: true });
  expect((await call("doc_execute", { handle, commands: edit.commands })).ok).toBe(true);
  expect(place.json("notes").blocks[0].lastEditedWith).toBe("agent:local:my-client");
  await call("doc_execute", { handle, commands: [c("history.undo")] });
  expect(place.text("notes")).toBe(before);
});

describe("start-up", () => {
  const oauth = ["--auth", "oauth", "--oauth-issuer", "https://a.test", "--oauth-audience", "https://b.test/mcp"];
  const check = ["--authorize", "http://127.0.0.1:1/"];
  test.each([
    [["--http", "0.0.0.0:0", ...check], "needs --public"],
    [["--http", "0.0.0.0:0", "--public", ...check], "--public needs --auth oauth"],
    [["--http", "127.0.0.1:0", ...oauth, ...check], "--oauth-jwks"],
    [["--http", "127.0.0.1:0", ...oauth, "--oauth-jwks", "http://keys.test/", ...check], "https"],
    [["--http"], "a check for each document"],
    [["--http", "--sync-url", "ws://127.0.0.1:1/sync"], "local secret"],
    [["--http", "--allow-all"], "--read-only"],
    [["--http", "0.0.0.0:0", "--public", "--read-only"], "a check for each document"],
    [
      ["--http", "0.0.0.0:0", "--public", "--read-only", "--sync-url", "ws://127.0.0.1:1/sync", ...check],
      "--auth oauth",
    ],
    [["--http", "nonsense", ...check], "host:port"],
    [["--http", "127.0.0.1:0", "--authorize", "./missing.mjs"], "could not load"],
    [["mcp", ...oauth], "need --http"],
  ])("%j is refused", async (flags, cause) => {
    const { code, stderr } = await runBinary(flags, { ...folder().env, COSCRIBE_SECRET: SECRET });
    expect([code, JSON.parse(stderr).error]).toEqual([2, expect.stringContaining(cause)]);
  });

  test("createServer refuses the same, also when it is only mounted", () => {
    const source = { kind: "files", dir: "." } as const;
    expect(() => createServer({ transport: { kind: "http" }, source })).toThrow("a check for each document");
    expect(() => createServer({ transport: { kind: "http", public: true }, source, authorize: () => true })).toThrow(
      "--auth oauth",
    );
    const rooms = {
      sync: { url: "wss://a.test/sync" },
      tickets: { kind: "url", url: "https://a.test/t", hostToken: "t" },
    } as const;
    expect(() => createServer({ transport: { kind: "http" }, ...rooms })).not.toThrow();
  });

  test("public documentation starts with no sign-in, reads, and refuses writes", async () => {
    const { url, stop } = await hostedBinary(
      ["--public", "--read-only", "--allow-all", "--http-path", "/api/mcp"],
      folder({ notes }).env,
    );
    const { call } = await connectHttp(url);
    expect([new URL(url).pathname, (await call("doc_read", { documentId: "notes" })).blocks[0].text]).toEqual([
      "/api/mcp",
      "Sow peas",
    ]);
    expect((await call("doc_execute", edit)).error.code).toBe("READ_ONLY");
    expect((await send(new URL("/mcp", url).href, { body: read })).status).toBe(404);
    expect((await send(new URL("/health", url).href, { method: "GET" })).json()).toEqual({ status: "ok" });
    expect(await stop()).toBe(0);
  });
});

test("Host and Origin are checked, can be widened, and forwarded headers count for nothing", async () => {
  const { url } = await hosted(folder({ notes }), {
    transport: { allowHosts: ["docs.test"], allowOrigins: ["https://app.test"] },
  });
  const status = async (headers: Record<string, string>) => (await send(url, { body: read, headers })).status;
  const refused = [
    { host: "evil.test" },
    { host: "evil.test", "x-forwarded-host": "docs.test" },
    { origin: "https://evil.test" },
    { origin: "null" },
    { origin: "http://localhost.evil.test" },
  ];
  for (const headers of refused) expect(await status(headers as Loose), JSON.stringify(headers)).toBe(403);
  for (const headers of [
    { host: "docs.test:443" },
    { origin: "http://localhost:5173" },
    { origin: "https://app.test" },
  ])
    expect(await status(headers as Loose)).toBe(200);
  const preflight = await send(url, {
    method: "OPTIONS",
    headers: { origin: "https://app.test", "access-control-request-headers": "authorization" },
  });
  expect([
    preflight.status,
    preflight.headers["access-control-allow-origin"],
    preflight.headers["access-control-allow-headers"],
  ]).toEqual([204, "https://app.test", "authorization"]);
});

describe("limits", () => {
  test("a large body is 413, a broken one 400, and too many requests 429 for that principal alone", async () => {
    const { url } = await hosted(folder({ notes }), {
      auth: byHeader,
      transport: { limits: { bodyBytes: 1000, requestsPerMinute: 2 } },
    });
    expect((await send(url, { body: toolCall("doc_read", { documentId: "x".repeat(2000) }) })).status).toBe(413);
    expect((await send(url, { body: "{" })).status).toBe(400);
    const answers = [await send(url, { body: read }), await send(url, { body: read }), await send(url, { body: read })];
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 429]);
    expect(Number(answers[2]?.headers["retry-after"])).toBeGreaterThan(20);
    expect((await send(url, { body: read, headers: { "x-user": "bo" } })).status).toBe(200);
  });

  test("a call past the concurrent limit is 429, and stopping lets the one in flight finish", async () => {
    const [place, held] = [folder({ notes }), holding()];
    const { url, server } = await hosted(place, {
      authorize: held.authorize,
      transport: { limits: { concurrentCalls: 1 } },
    });
    const first = send(url, { body: toolCall("doc_execute", edit) });
    await eventually(() => expect(held.count).toBe(1));
    expect(await send(url, { body: read })).toMatchObject({ status: 429, headers: { "retry-after": "1" } });
    const stopped = server.stop();
    held.open();
    expect((await first).json().result.structuredContent.delivery.durable).toBe(true);
    await stopped;
  });

  test("a call past its deadline is answered, and does not write afterwards", async () => {
    const [place, held] = [folder({ notes }), holding()];
    const { url, server } = await hosted(place, {
      authorize: held.authorize,
      transport: { limits: { callTimeoutMs: 20 } },
    });
    expect((await send(url, { body: toolCall("doc_execute", edit) })).json().result.structuredContent.error.code).toBe(
      "TIMEOUT",
    );
    held.open();
    await server.stop();
    expect(place.json("notes")).toEqual(notes);
  });

  test("a cancelled call changes nothing", async () => {
    const [place, held] = [folder({ notes }), holding()];
    const { url } = await hosted(place, { authorize: held.authorize });
    const headers = { "mcp-session-id": "one" };
    const first = send(url, { headers, body: toolCall("doc_execute", edit, 7) });
    await eventually(() => expect(held.count).toBe(1));
    await send(url, { headers, body: { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 7 } } });
    held.open();
    expect((await first).json().result.structuredContent.error.code).toBe("CANCELLED");
    expect(place.json("notes")).toEqual(notes);
  });
});

describe("--authorize", () => {
  test("a webhook is asked on every call, and anything but 200 {allowed: true} is no", async () => {
    const asked: unknown[] = [];
    let answer: [number, string] = [200, '{"allowed":true}'];
    const hook = await service((_request, response, body) => {
      asked.push(JSON.parse(body.toString()));
      response.writeHead(answer[0], { location: "/" }).end(answer[1]);
    });
    const { call } = await connectHttp((await hosted(folder({ notes }), { authorize: hook.url })).url);
    expect((await call("doc_execute", edit)).ok).toBe(true);
    expect(asked).toEqual([{ principal: "local", documentId: "notes", write: true }]);
    for (answer of [
      [200, '{"allowed":"true"}'],
      [200, "yes"],
      [201, '{"allowed":true}'],
      [307, ""],
      [500, '{"allowed":true}'],
    ] as Loose) {
      expect((await call("doc_read", { documentId: "notes" })).error.code).toBe("FORBIDDEN");
    }
    hook.close();
    expect((await call("doc_read", { documentId: "notes" })).error.code).toBe("FORBIDDEN");
  });

  test("a check that never answers is no", async () => {
    const { call } = await connectHttp(
      (await hosted(folder({ notes }), { authorize: () => new Promise(() => {}) })).url,
    );
    expect((await call("doc_read", { documentId: "notes" })).error.code).toBe("FORBIDDEN");
  });

  test("a module filters the listing over all its pages, and no cursor, hint or skipped file names a hidden one", async () => {
    const ids = Array.from(
      { length: 130 },
      (_, index) => `n${String(index).padStart(3, "0")}${index % 40 === 3 ? "" : "-secret"}`,
    );
    const place = folder({ ...Object.fromEntries(ids.map((id) => [id, notes])), "broken-secret": "{" });
    const module = join(place.root, "check.mjs");
    writeFileSync(module, 'export default async (principal, id) => !id.includes("secret");');
    const { call } = await connectHttp((await hosted(place, { authorize: module })).url);
    const pages = [await call("doc_list_documents", { limit: 3 })];
    while (pages.at(-1).nextCursor)
      pages.push(await call("doc_list_documents", { limit: 3, cursor: pages.at(-1).nextCursor }));
    expect(pages.flatMap((page) => page.documents.map(({ id }: Loose) => id))).toEqual([
      "n003",
      "n043",
      "n083",
      "n123",
    ]);
    const told = [
      pages,
      Buffer.from(pages[0].nextCursor, "base64url").toString(),
      await call("doc_read", { documentId: "n004" }),
    ];
    expect(JSON.stringify(told)).not.toContain("secret");
  });
});

describe("embedding", () => {
  test("fetch answers a request with no listener and no start", async () => {
    const place = folder({ notes });
    const server = createServer({
      transport: { kind: "http" },
      source: { kind: "files", dir: place.dir },
      dataDir: place.dataDir,
      readOnly: true,
      allowAll: true,
    });
    const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
    const ask = (host: string) =>
      server.fetch(new Request(`http://${host}/mcp`, { method: "POST", headers, body: JSON.stringify(read) }));
    expect(((await (await ask("localhost")).json()) as Loose).result.structuredContent.blocks[0].text).toBe("Sow peas");
    expect((await ask("evil.test")).status).toBe(403);
    await server.stop();
  });

  test("the Express example signs callers in and leaves the app its other routes", async () => {
    const place = folder({ notes });
    const { url } = await listening(["examples/express.mjs", place.dir], {
      ...place.env,
      API_TOKEN: "open sesame",
      PORT: "0",
    });
    expect((await send(url, { body: read })).status).toBe(401);
    const headers = { authorization: "Bearer open sesame" };
    expect((await send(url, { headers, body: Buffer.from(JSON.stringify(toolCall("é")), "latin1") })).status).toBe(400);
    const { call } = await connectHttp(url, { era: "2026", headers });
    expect((await call("doc_execute", edit)).blocks[0].meta.lastEditedBy.id).toBe("editor");
    expect((await send(new URL("/", url).href, { method: "GET" })).raw).toBe("The rest of the app.");
  });
});

test.each([
  "server-initialize",
  "ping",
  "tools-list",
  "prompts-list",
  "server-sse-multiple-streams",
  "dns-rebinding-protection",
])("the conformance scenario %s passes", async (scenario) => {
  const place = folder();
  const { url } = await hosted(place);
  const suite = join(process.cwd(), "node_modules/@modelcontextprotocol/conformance/dist/index.js");
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [suite, "server", "--url", url, "--scenario", scenario],
    { cwd: place.root },
  );
  expect(stdout).toMatch(/Passed: [1-9]\d*\/\d+, 0 failed/);
});
