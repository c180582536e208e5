import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { httpExecutor } from "../../src/toolkit/index.js";
import { cli } from "../../src/toolkit/testing/cli.js";
import type { Loose } from "../support/folder.js";
import { api, json, param, reply, SHOP, spec, wired } from "../support/servers/api.js";

describe.each(["3.0", "3.1"])("the parameter styles of the %s examples", (version) => {
  const example = (name: string) =>
    JSON.parse(readFileSync(`node_modules/@readme/oas-examples/${version}/json/${name}.json`, "utf8"));
  const lists = { array: ["a", "b c"], object: { name: "n", description: "d" } };
  const all = { primitive: "x/y", ...lists };

  test("in the path and the query", async () => {
    const { call, last } = await wired(example("parameters-style"));
    const exploded = "primitive=x%2Fy&array=a&array=b%20c&name=n&description=d";
    const cases: [string, object, string][] = [
      ["paths_standard", all, "GET path/x%2Fy/a,b%20c/name,n,description,d"],
      ["paths_simple_non_exploded", all, "GET path/simple/x%2Fy/a,b%20c/name,n,description,d"],
      ["paths_simple_exploded", all, "POST path/simple/x%2Fy/a,b%20c/name=n,description=d"],
      ["paths_label_non_exploded", all, "GET path/label/.x%2Fy/.a,b%20c/.name,n,description,d"],
      ["paths_label_exploded", all, "POST path/label/.x%2Fy/.a.b%20c/.name=n.description=d"],
      [
        "paths_matrix_non_exploded",
        all,
        "GET path/matrix/;primitive=x%2Fy/;array=a,b%20c/;object=name,n,description,d",
      ],
      ["paths_matrix_exploded", all, "POST path/matrix/;primitive=x%2Fy/;array=a;array=b%20c/;name=n;description=d"],
      ["query_standard", all, `GET query?${exploded}`],
      ["query_form_exploded", all, `POST query/form?${exploded}`],
      ["query_form_non_exploded", all, "GET query/form?primitive=x%2Fy&array=a,b%20c&object=name,n,description,d"],
      [
        "query_space_delimited_non_exploded",
        lists,
        "GET query/spaceDelimited?array=a%20b%20c&object=name%20n%20description%20d",
      ],
      [
        "query_pipe_delimited_non_exploded",
        lists,
        "GET query/pipeDelimited?array=a%7Cb%20c&object=name%7Cn%7Cdescription%7Cd",
      ],
      [
        "query_deep_object_non_exploded",
        { object: lists.object },
        "GET query/deepObject?object%5Bname%5D=n&object%5Bdescription%5D=d",
      ],
    ];
    for (const [name, args, line] of cases) {
      expect(await call(name, args), name).toEqual({ ok: true });
      expect(last().line).toBe(line.replace(" ", " /anything/"));
    }
  });

  test("in headers and cookies", async () => {
    const { call, last } = await wired(example("parameters-style"));
    const cookie = "primitive=x%2Fy; array=a; array=b%20c; name=n; description=d";
    const simple = { primitive: "x/y", array: "a,b c", object: "name,n,description,d" };
    for (const [name, headers] of Object.entries({
      headers_standard: simple,
      headers_simple_non_exploded: simple,
      headers_simple_exploded: { ...simple, object: "name=n,description=d" },
      cookies_standard: { cookie },
      cookies_form_exploded: { cookie },
      cookies_form_non_exploded: { cookie: "primitive=x%2Fy; array=a,b%20c; object=name,n,description,d" },
    })) {
      expect(await call(name, all), name).toEqual({ ok: true });
      expect(last().headers).toMatchObject(headers);
    }
    expect(last().line).toBe("GET /cookies");
  });

  test("in multipart forms", async () => {
    const { call, last } = await wired(example("parameters-style"));
    const cases: [string, object, string[]][] = [
      ["form_data_standard", all, ["primitive=x/y", "array=a", "array=b c", 'object={"name":"n","description":"d"}']],
      ["form_data_form_non_exploded", all, ["primitive=x/y", "array=a,b c", "object=name,n,description,d"]],
      ["form_data_form_exploded", all, ["primitive=x/y", "array=a", "array=b c", "name=n", "description=d"]],
      ["form_data_space_delimited_non_exploded", { array: ["a", "b"] }, ["array=a b"]],
      ["form_data_pipe_delimited_non_exploded", { array: ["a", "b"] }, ["array=a|b"]],
      ["form_data_deep_object_exploded", { object: lists.object }, ["object[name]=n", "object[description]=d"]],
    ];
    for (const [name, args, parts] of cases) {
      // In the 3.1 example this one is a GET, which has no body.
      if (version === "3.1" && name.includes("space")) continue;
      expect(await call(name, args), name).toEqual({ ok: true });
      const form = await new Response(last().body, { headers: last().headers as Loose }).formData();
      expect([...form].map((pair) => pair.join("="))).toEqual(parts);
    }
  });
});

describe("a request", () => {
  test("inherits the path's parameters, which the operation overrides", async () => {
    const parameters = [param("id", "path", { type: "integer" }), param("ids", "query"), param("X-Trace", "header")];
    const own = [param("ids", "query", { type: "array" }, { explode: false }), param("id", "query")];
    const { call, last } = await wired(spec({ "/a/{id}": { parameters, get: { operationId: "a", parameters: own } } }));
    await call("a", { id: 7, ids: [1, "2,3"], query_id: "q", "X-Trace": "t" });
    expect(last()).toMatchObject({ line: "GET /a/7?ids=1,2%2C3&id=q", headers: { "x-trace": "t" } });
  });

  test("gives clashing body fields back their names, and sends no default", async () => {
    const fields = { id: {}, confirm: {}, "$odd name": {}, constructor: { type: "string" }, size: { default: 3 } };
    const post = { operationId: "a", requestBody: json({ type: "object", properties: fields }) };
    const { call, last } = await wired(spec({ "/a/{id}": { post } }));
    await call("a", { id: "1", body_id: 2, body_confirm: false, odd_name: null });
    expect(last()).toMatchObject({ line: "POST /a/1", body: '{"id":2,"confirm":false,"$odd name":null}' });
    expect(last().headers["content-type"]).toBe("application/json");
  });

  test("sends a list as `body`, an optional body only when given, and forms and JSON parameters", async () => {
    const object = { type: "object", required: ["a"], properties: { a: {}, b: {}, c: {} } };
    const form = { schema: object, encoding: { c: { style: "deepObject", explode: true } } };
    const filter = { name: "filter", in: "query", content: { "application/json": { schema: {} } } };
    const { call, last } = await wired(
      spec({
        "/a": {
          put: { requestBody: json({ type: "array" }) },
          patch: { requestBody: json(object, false) },
          post: { requestBody: { content: { "application/x-www-form-urlencoded": form } } },
          get: { parameters: [filter, param("to", "query", {}, { allowReserved: true })] },
        },
      }),
    );
    const sent = (name: string, args: object) => call(name, args).then(() => last().body);
    expect(await sent("put_a", { body: [1, "é"] })).toBe('[1,"é"]');
    expect(await sent("patch_a", {})).toBe("");
    expect((await call("patch_a", { b: 1 })).error.message).toBe("a: required with b, but missing");
    expect(await sent("post_a", { a: "x&y=+", b: [1, 2], c: { k: 1 } })).toBe("a=x%26y%3D%2B&b=1&b=2&c%5Bk%5D=1");
    await call("get_a", { filter: { a: 1 }, to: "/x?y&z#" });
    expect(last().line).toBe("GET /a?filter=%7B%22a%22%3A1%7D&to=/x?y%26z%23");
  });

  test("keeps 64-bit ids exact in both directions", async () => {
    const id = { type: "integer", format: "int64" };
    const body = { type: "object", properties: { parents: { type: "array", items: id }, note: { type: "string" } } };
    const responses = { 200: json({ type: "object", properties: { id } }) };
    const put = { operationId: "a", parameters: [param("id", "path", id)], requestBody: json(body), responses };
    const long = "9007199254740993";
    const { call, client, seen } = await wired(spec({ "/a/{id}": { put } }), {
      options: { typedOutput: true },
      answer: (_, response) => reply(response, 200, `{"id":${long},"text":"a ${long}","part":0.${long}}`),
    });
    const result = await call("a", { id: long, parents: [long, 1], note: long });
    expect(result).toEqual({ id: long, text: `a ${long}`, part: Number(`0.${long}`) });
    expect(JSON.stringify(await client.callTool("a", { id: Number(long) }))).toContain("as a JSON string");
    expect(seen).toMatchObject([{ line: `PUT /a/${long}`, body: `{"parents":[${long},1],"note":"${long}"}` }]);
  });

  test("keeps any path argument in its segment, or refuses it", async () => {
    const server = await api();
    const { call } = await wired(SHOP, { http: { baseUrl: `${server.url}/v1/` } });
    for (const id of ["..", ".", "", "../admin", "a/../..", "..\\x", "..;"]) {
      expect((await call("get_pet", { id })).error).toMatchObject({ code: "INVALID_ARGS", path: "/id" });
    }
    expect(server.seen).toEqual([]);
    const unit = fc.constantFrom(..."./\\?#%;&= \t\né😀a", "%2e", "%2F", "{id}", "$&");
    await fc.assert(
      fc.asyncProperty(fc.string({ unit, minLength: 1 }), async (id) => {
        if ((await call("get_pet", { id })).error) return void expect(id).toContain(".");
        expect(decodeURIComponent(/^GET \/v1\/pets\/([^/?#\\]+)$/.exec(server.last().line)?.[1] ?? "")).toBe(id);
      }),
      { seed: 8, numRuns: 80 },
    );
  });

  test("is shown, not sent, by --dry-run", async () => {
    const { app, seen } = await wired(SHOP, { http: { headers: { authorization: "Bearer s3cret-token" } } });
    const { stdout } = await cli(app, ["add-pet", "--name", "Rex", "--dry-run"]);
    expect(JSON.parse(stdout).would_run).toMatchObject({ request: "POST /pets", body: { name: "Rex" } });
    expect([seen, stdout.includes("s3cret")]).toEqual([[], false]);
  });
});

describe("credentials", () => {
  test("are not an argument's to replace", async () => {
    const parameters = [
      ...["Authorization", "X-Key", "X-Own", "Host", "X-HTTP-Method-Override", "X-Note"].map((name) =>
        param(name, "header"),
      ),
      param("sid", "cookie"),
      param("more", "query", { type: "object" }),
    ];
    const securitySchemes = { key: { type: "apiKey", in: "header", name: "x-key" } };
    const headers = { authorization: "Bearer token-1", "x-key": "key-123", "x-own": "own-123", cookie: "sid=sid-123" };
    const { call, client, seen } = await wired(spec({ "/a": { get: { parameters } } }, { securitySchemes }), {
      http: { headers, query: { key: "query-123" } },
    });
    const [tool] = await client.listTools();
    expect(Object.keys(tool?.inputSchema.properties ?? {})).toEqual(["X-Own", "X-Note", "sid", "more"]);
    expect((await call("get_a", { Authorization: "Bearer mine" })).error.code).toBe("INVALID_ARGS");
    expect((await call("get_a", { "X-Note": "a\r\nAuthorization: mine" })).error.path).toBe("/X-Note");
    await call("get_a", { "X-Own": "mine", sid: "mine", more: { KEY: "mine", "key[0]": "mine", page: 2 } });
    expect(seen).toMatchObject([{ line: "GET /a?page=2&key=query-123", headers }]);
  });

  test.each([
    [[401, 200], true, ["token-1", "token-2"], undefined],
    [[403, 403, 200], true, ["token-1", "token-2"], "FORBIDDEN"],
    [[401, 200], false, ["token-1"], "FORBIDDEN"],
    [[500, 200], true, ["token-1"], "API_ERROR"],
  ])("from a provider, after %j with retry %s", async (statuses, again, tokens, code) => {
    let count = 0;
    const auth = { headers: async () => ({ authorization: `token-${++count}` }), retry: () => again };
    const { call, seen } = await wired(SHOP, {
      http: { auth },
      answer: (_, response) => reply(response, statuses[count - 1] ?? 0, {}),
    });
    expect((await call("add_pet", { name: "Rex" })).error?.code).toBe(code);
    expect(seen.map(({ headers, body }) => [headers.authorization, body])).toEqual(
      tokens.map((token) => [token, '{"name":"Rex"}']),
    );
  });

  test("are masked when the API echoes them, though a tenant's name is not", async () => {
    const { call } = await wired(SHOP, {
      http: { headers: { authorization: "Bearer s3cret-token", "x-tenant-id": "acme-corp" } },
      answer: ({ line }, response) =>
        reply(response, line === "GET /pets" ? 200 : 401, { message: "s3cret-token of acme-corp" }),
    });
    expect(await call("list_pets")).toEqual({ message: "[redacted] of acme-corp" });
    expect((await call("list_orders")).error.message).toBe("The API answered 401: [redacted] of acme-corp");
  });

  test("do not follow a redirect to another origin", async () => {
    const other = await api();
    const { call, lines } = await wired(SHOP, {
      http: { headers: { "x-key": "key-123" } },
      answer: ({ line }, response) =>
        reply(response, 302, {}, { location: line === "GET /pets" ? "/moved" : `${other.url}/file` }),
    });
    expect(await call("list_pets")).toEqual({ status: 302, location: `${other.url}/file` });
    expect((await call("add_pet", { name: "Rex" })).error.message).toContain("was not followed");
    expect([lines(), other.seen]).toEqual([["GET /pets", "GET /moved", "POST /pets"], []]);
  });

  // Making an executor sends nothing.
  test("are refused for plain HTTP to another machine", () => {
    const options = { baseUrl: "http://shop.invalid", headers: { "x-key": "key-123" } };
    expect(() => httpExecutor(options)).toThrow("over plain HTTP");
    expect(() => httpExecutor({ ...options, allowPlainHttp: true })).not.toThrow();
    expect(() => httpExecutor({ baseUrl: "shop/v1" })).toThrow("http or https URL");
  });
});

describe("an answer", () => {
  test.each([
    [400, { errors: [{ message: "Too young" }] }, 2, "Too young"],
    [404, { title: "Not Found", detail: "No such pet" }, 3, "No such pet"],
    [403, { error: { message: "Not yours" } }, 4, "Not yours"],
    [429, "Slow down", 7, "Slow down"],
    [503, "", 5, "Service Unavailable"],
  ])("of %i fails with the API's message", async (status, body, code, message) => {
    const { app } = await wired(SHOP, { answer: (_, response) => reply(response, status, body) });
    const result = await cli(app, ["get-pet", "7"]);
    expect([result.code, JSON.parse(result.stderr).error]).toEqual([code, `The API answered ${status}: ${message}`]);
  });

  test("may be empty, text in its charset, a picture, too large or missing", async () => {
    const answers: Record<string, [number, string | Buffer, string]> = {
      empty: [204, "", "text/plain"],
      text: [200, Buffer.from([0xe0, 0xe1]), "text/plain; charset=windows-1251"],
      picture: [200, "png", "image/png"],
      large: [200, "x".repeat(101), "text/plain"],
    };
    const { call, client, close } = await wired(SHOP, {
      http: { maxResponseBytes: 100 },
      answer({ line }, response) {
        const [status = 0, body, type] = answers[line.slice("GET /pets/".length)] ?? [];
        reply(response, status, body, { "content-type": type });
      },
    });
    expect(await call("get_pet", { id: "empty" })).toEqual({ status: 204 });
    expect(await call("get_pet", { id: "text" })).toEqual({ result: "аб" });
    const { content } = await client.callTool("get_pet", { id: "picture" });
    expect(content).toEqual([{ type: "image", mimeType: "image/png", data: btoa("png") }]);
    expect((await call("get_pet", { id: "large" })).error.code).toBe("TOO_LARGE");
    close();
    expect((await call("list_pets")).error.message).toMatch(/^No answer from 127.0.0.1/);
  });

  test("that never comes ends at the time-out", async () => {
    const { call } = await wired(SHOP, { answer() {}, client: { env: { SHOP_TOOL_TIMEOUT_MS: "30" } } });
    expect((await call("list_pets")).error.code).toBe("TIMEOUT");
  });
});
