import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { app } from "../../cli.js";
import { createServer } from "../../index.js";
import { fromOpenAPI, httpExecutor } from "../../src/toolkit/index.js";
import { cli } from "../../src/toolkit/testing/cli.js";
import { connect } from "../../src/toolkit/testing/connect.js";
import { BIN } from "../support/binary.js";
import { folder, type Loose, p } from "../support/folder.js";
import { api, json, SHOP, spec } from "../support/servers/api.js";
import { connectHttp, hosted, listening, send, toolCall } from "../support/servers/http.js";

function saved(document: object, name = "shop.json") {
  const path = join(folder().root, name);
  writeFileSync(path, name.endsWith(".json") ? JSON.stringify(document, null, 2) : stringify(document));
  return path;
}
const command = (...words: string[]) => cli(app, ["toolkit", "openapi", ...words]);

describe("coscribe toolkit openapi", () => {
  test("previews the tools, the skips, large schemas and a hash that pins", async () => {
    const large = { put: { requestBody: json({ type: "string", description: "word ".repeat(4000) }) } };
    const file = saved(spec({ ...SHOP.paths, "/big\u001b[2J": large }));
    const { stdout } = await command(file);
    expect(stdout).toMatch(/delete_pet +destructive +DELETE \/pets\/\{id\}/);
    expect(stdout).toContain("POST /photos: its body is a file upload (image/png)");
    expect(stdout).toMatch(/put_big_2_j: 20\d{3} characters/);
    expect(stdout).not.toContain("\u001b");
    const pin = ["--pin", /sha256: (\w{64})/.exec(stdout)?.[1] ?? ""];
    const chosen = ["--method", "post", "--name", "addPet=adopt", "--risk", "POST /pets=destructive", "--json"];
    expect(JSON.parse((await command(file, ...pin, ...chosen)).stdout).tools).toMatchObject([
      { name: "adopt", risk: "destructive" },
    ]);
    expect((await command(saved(SHOP), ...pin)).stderr).toContain("PIN_MISMATCH");
  });

  test.each([
    [["--serve"], "needs --base-url"],
    [["--base-url", "http://127.0.0.1"], "do nothing without --serve"],
    [["--serve", "--base-url", "http://127.0.0.1", "--header-env", "X-Key=KEY"], "KEY, which is not set"],
    [["--serve", "--base-url", "http://127.0.0.1", "--header", "s3cret"], "--header takes"],
  ])("refuses %j", async (flags, message) => {
    const { stderr } = await command(saved(SHOP), ...flags);
    expect(stderr).toContain(message);
    expect(stderr).not.toContain("s3cret");
  });

  test.each(["legacy", "modern"] as const)("serves a %s client over stdio, under Coscribe's switches", async (era) => {
    const [server, named] = [await api(), await api()];
    const file = saved({ ...SHOP, servers: [{ url: named.url }] });
    const headers = ["--header", "Accept: a/b, c/d", "--header-env", "Authorization=SHOP_AUTH"];
    const words = ["toolkit", "openapi", file, "--serve", "--base-url", `${server.url}/v1`, "--read-only", ...headers];
    const client = await connect({ run: (_, io) => app.run(words, io) }, { era, env: { SHOP_AUTH: "Bearer t0ken!" } });
    expect((await client.listTools()).map(({ name }) => name)).toEqual(["list_pets", "get_pet", "list_orders"]);
    await client.callTool("get_pet", { id: "7" });
    await client.close();
    expect(server.seen).toMatchObject([
      { line: "GET /v1/pets/7", headers: { accept: "a/b, c/d", authorization: "Bearer t0ken!" } },
    ]);
    expect(named.seen).toEqual([]);
  });

  test("prints nothing of its own on stdout while it serves", async () => {
    const { url } = await api();
    expect(await command(saved(SHOP), "--serve", "--base-url", url)).toMatchObject({ code: 0, stdout: "" });
  });

  test("serves YAML over HTTP from the binary, and outlives a call's time-out", async () => {
    const { url } = await api(() => {});
    const flags = ["--serve", "--base-url", url, "--http", "127.0.0.1:0", "--mode", "dynamic", "--method", "get"];
    const served = await listening([BIN, "toolkit", "openapi", saved(SHOP, "shop.yaml"), ...flags], {
      COSCRIBE_TOOL_TIMEOUT_MS: "200",
    });
    const { call, client } = await connectHttp(served.url);
    expect((await call("invoke_operation", { operation: "GET /pets" })).error.code).toBe("TIMEOUT");
    expect((await call("list_operations")).total).toBe(3);
    await client.close();
    expect(await served.stop()).toBe(0);
  });
});

describe("createServer({tools})", () => {
  const toolsOn = (baseUrl: string, options = {}) =>
    fromOpenAPI(SHOP, { execute: httpExecutor({ baseUrl }), ...options });

  test("serves a host's API beside the documents, each tool under the scope of its risk", async () => {
    const server = await api();
    const authenticate = ({ headers }: Request) => ({ principal: "ada", scopes: [headers.get("x-scope")] });
    const { url } = await hosted(folder({ notes: { blocks: [p("a", "Sow peas")] } }), {
      auth: { kind: "custom", authenticate },
      tools: toolsOn(server.url),
    } as Loose);
    const reader = await connectHttp(url, { headers: { "x-scope": "doc.read" } });
    expect((await reader.call("doc_read", { documentId: "notes" })).blocks[0].text).toBe("Sow peas");
    expect(await reader.call("list_pets")).toEqual({ ok: true });
    const body = toolCall("add_pet", { name: "Rex" });
    expect((await send(url, { headers: { "x-scope": "doc.read" }, body })).status).toBe(403);
    const writer = await connectHttp(url, { headers: { "x-scope": "doc.write" } });
    await writer.call("add_pet", { name: "Rex" });
    expect((await writer.call("delete_pet", { id: "7" })).error.code).toBe("APPROVAL_REQUIRED");
    expect(server.lines()).toEqual(["GET /pets", "POST /pets"]);
  });

  test("hides a host's writes with readOnly", async () => {
    const { url } = await hosted(folder(), { readOnly: true, tools: toolsOn((await api()).url) });
    const { tools } = await (await connectHttp(url)).client.listTools();
    const names = tools.map(({ name }: Loose) => name).filter((name: string) => !name.startsWith("doc_"));
    expect(names).toEqual(["list_pets", "get_pet", "list_orders"]);
  });

  test("refuses a taken name, what is no tool, and tools that anyone could call", async () => {
    const { url } = await api();
    expect(() => createServer({ tools: toolsOn(url, { names: { getPet: "doc_read" } }) })).toThrow("named doc_read");
    expect(() => createServer({ tools: [{ name: "a" }] as Loose })).toThrow("must come from defineTool");
    const open = { transport: { kind: "http", public: true }, readOnly: true, allowAll: true } as const;
    expect(() => createServer({ ...open, tools: toolsOn(url) })).toThrow("needs auth");
  });
});
