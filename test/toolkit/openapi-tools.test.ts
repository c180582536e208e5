import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv2020 } from "ajv/dist/2020.js";
import { describe, expect, test } from "vitest";
import { fromOpenAPI, httpExecutor, readOpenAPI } from "../../src/toolkit/index.js";
import { outputSchemaOf, ownInput } from "../../src/toolkit/signature.js";
import { cli } from "../../src/toolkit/testing/cli.js";
import { folder, type Loose } from "../support/folder.js";
import { api, json, ref, reply, SHOP, spec, wired } from "../support/servers/api.js";
import { send, toolCall } from "../support/servers/http.js";
import { yard } from "../support/yard.js";

function made(document: object, options: Loose = {}) {
  const skipped: Loose[] = [];
  const tools = fromOpenAPI(document, { execute() {}, onSkip: (skip: object) => skipped.push(skip), ...options });
  return { tools, skipped, names: tools.map(({ name }) => name), inputs: tools.map(ownInput) as Loose[] };
}
const posting = (schema: object, schemas = {}) => spec({ "/a": { post: { requestBody: json(schema) } } }, { schemas });

test.each(["3.0/json", "3.0/yaml", "3.1/json", "3.1/yaml"])("the examples in %s load", async (part) => {
  const dir = join("node_modules/@readme/oas-examples", part);
  const files = readdirSync(dir, { recursive: true, encoding: "utf8" }).filter((name) => /\.(json|yaml)$/.test(name));
  const ajv = new Ajv2020({ strict: false, validateFormats: false, code: { optimize: false } });
  expect(files.length).toBeGreaterThan(10);
  for (const file of files) {
    const document: Loose = await readOpenAPI(join(dir, file));
    const { tools, skipped } = made(document, { typedOutput: true });
    const operations = Object.values<Loose>(document.paths ?? {})
      .flatMap((item) => Object.keys(item.$ref ? document.paths[item.$ref.slice(8).replaceAll("~1", "/")] : item))
      .filter((key) => /^(get|put|post|delete|options|head|patch|trace)$/.test(key));
    expect(tools.length + skipped.length, file).toBe(operations.length);
    for (const { reason } of skipped) expect(reason, file).toMatch(/file upload|raw text|TRACE/);
    if (part.endsWith("yaml")) continue;
    for (const tool of tools) for (const schema of [ownInput(tool), outputSchemaOf(tool) ?? {}]) ajv.compile(schema);
  }
});

describe("a document", () => {
  test("gives each operation its name, risk and toolsets, and each skip its reason", () => {
    const { tools, skipped } = made(SHOP);
    expect(tools.map(({ name, risk, tags }) => `${name} ${risk} ${tags}`)).toEqual([
      "list_pets read pets",
      "add_pet write pets",
      "get_pet read pets",
      "delete_pet destructive pets",
      "list_orders read store-front",
    ]);
    expect(skipped).toEqual([{ operation: "POST /photos", reason: "its body is a file upload (image/png)" }]);
  });

  test("reads the same from JSON, from YAML as Windows saves it and from a URL", async () => {
    const place = folder();
    const document = spec({ "/a": { get: { summary: "é" } } });
    const yaml =
      'openapi: 3.0.3\r\ninfo: {title: Shop, version: "1"}\r\npaths:\r\n  /a: {get: {summary: é}}\r\ncomponents: {}';
    const { url } = await api((_, response) => reply(response, 200, document));
    const files = [
      ["a.yml", `\uFEFF${yaml}`],
      ["a.json", `\uFEFF${JSON.stringify(document)}`],
    ] as const;
    for (const [name, text] of files) writeFileSync(join(place.root, name), text);
    for (const from of [...files.map(([name]) => join(place.root, name)), url]) {
      expect(await readOpenAPI(from)).toEqual(document);
    }
    writeFileSync(join(place.root, "old.yaml"), 'swagger: "2.0"');
    await expect(readOpenAPI(join(place.root, "old.yaml"))).rejects.toThrow("not Swagger 2.0");
    await expect(readOpenAPI(join(place.root, "none.yaml"))).rejects.toThrow("no such file");
  });

  test("is refused once it differs from its pin", () => {
    const pin = { sha256: createHash("sha256").update(JSON.stringify(SHOP)).digest("hex") };
    expect(made(SHOP, { pin }).tools).toHaveLength(5);
    expect(() => made({ ...SHOP, info: {} }, { pin })).toThrow("has changed since it was pinned");
  });

  test("never has a reference fetched, and loses only the operations that are broken", async () => {
    const { url, seen } = await api();
    const post = (schema: object) => ({ post: { requestBody: json(schema) } });
    const paths = { "/far": post({ $ref: `${url}/pet.json` }), "/none": post(ref("None")), "/ok": post({}) };
    const { names, skipped } = made(spec({ ...paths, "/loop": { $ref: "#/paths/~1loop" } }));
    expect(names).toEqual(["post_ok"]);
    expect(skipped.map(({ reason }) => reason.replace(/\$ref \S+ /, ""))).toEqual([
      "points only at itself",
      "is outside the document, and is not fetched",
      "points at nothing",
    ]);
    await fetch(url);
    expect(seen).toHaveLength(1);
  });
});

describe("a schema", () => {
  test("of 3.0 becomes 2020-12", () => {
    const properties = {
      id: { type: "integer", readOnly: true },
      age: { type: "integer", minimum: 0, exclusiveMinimum: true, example: 3 },
      kind: { type: "string", enum: ["cat"], nullable: true },
      code: { type: "string", pattern: "(?i)\\p{Alpha}" },
    };
    expect(made(posting({ type: "object", required: ["id", "age"], properties })).inputs[0]).toEqual({
      type: "object",
      properties: {
        age: { type: "integer", exclusiveMinimum: 0, examples: [3] },
        kind: { type: ["string", "null"], enum: ["cat", null] },
        code: { type: "string" },
      },
      required: ["age"],
      additionalProperties: false,
    });
  });

  test("is cut at a cycle and past three references, and takes deeper values still", async () => {
    const holding = (name: string) => ({ type: "object", properties: { next: ref(name) } });
    const schemas = { A: holding("B"), B: holding("C"), C: holding("D"), D: holding("A"), Self: holding("Self") };
    expect(made(posting(ref("A"), schemas)).inputs[0].properties.next.properties.next.properties.next).toEqual({
      type: "object",
      description: "D, with fields such as next.",
    });
    const { call, last } = await wired(posting(ref("Self"), schemas));
    await call("post_a", { next: { next: { next: {} } } });
    expect(last().body).toBe('{"next":{"next":{"next":{}}}}');
    expect((await call("post_a", { next: 1 })).error.path).toBe("/next");
  });

  test("that stands for millions of parts is skipped", () => {
    let schema: object = { type: "string" };
    for (let level = 0; level < 40; level++) schema = { properties: { a: schema, b: schema } };
    expect(made(posting(schema)).skipped[0].reason).toContain("over 50000 parts");
  });

  test("keeps the meaning of allOf, oneOf, anyOf and not", async () => {
    const own = {
      required: ["one"],
      properties: {
        one: { oneOf: [{ multipleOf: 2 }, { multipleOf: 3 }] },
        any: { anyOf: [{ type: "string" }, { type: "boolean" }] },
        not: { not: { enum: ["x"] } },
        name: { maxLength: 3 },
      },
    };
    const Base = { type: "object", required: ["name"], properties: { name: { type: "string" } } };
    const { call, seen } = await wired(posting({ allOf: [ref("Base"), own] }, { Base }));
    const good = { name: "Rex", one: 2, any: true, not: "y" };
    for (const bad of [{ one: 6 }, { any: 1 }, { not: "x" }, { name: "Rexy" }, { name: 1 }, { name: undefined }]) {
      expect((await call("post_a", { ...good, ...bad })).error?.code, JSON.stringify(bad)).toBe("INVALID_ARGS");
    }
    await call("post_a", good);
    expect(seen.map(({ body }) => JSON.parse(body))).toEqual([good]);
  });

  test("of a response is declared and enforced with typedOutput", async () => {
    const responses = { 200: json({ type: "object", required: ["id"], properties: { id: { type: "integer" } } }) };
    const { client } = await wired(spec({ "/a": { get: { responses } } }), { options: { typedOutput: true } });
    expect((await client.listTools())[0]?.outputSchema).toMatchObject({ required: ["id"] });
    expect(JSON.stringify(await client.callTool("get_a"))).toContain("INVALID_OUTPUT");
  });
});

describe("a name", () => {
  const long = "actions/list-the-selected-repositories-for-an-organization-secret-configuration";
  const paths = {
    "/a": { get: { operationId: "getHTTPStatus" }, put: { operationId: "3dRender" } },
    "/b/{id}": { get: {}, put: { operationId: "same" }, post: { operationId: "Same" } },
    "/c": { get: { operationId: long } },
  };

  test("is unique, readable and within 64 characters, whatever the order or the filter", () => {
    const { names } = made(spec(paths));
    expect(names.map((name) => name.replace(/_[0-9a-f]{6}$/, "_#"))).toEqual([
      "get_http_status",
      "op_3d_render",
      "get_b_by_id",
      "same_#",
      "same_#",
      "actions_list_the_selected_repos_for_an_org_secret_config_#",
    ]);
    expect(new Set(names).size).toBe(6);
    const reversed = made(spec(Object.fromEntries(Object.entries(paths).reverse())));
    expect(reversed.names.toSorted()).toEqual(names.toSorted());
    expect(made(spec(paths), { filter: { methods: ["post"] } }).names).toEqual([names[4]]);
    for (const operationId of ["x".repeat(200), "ab_".repeat(90), "名前"]) {
      const [name] = made(spec({ "/a": { get: { operationId } } }), { prefix: "a".repeat(24) }).names;
      expect(name).toMatch(/^a{24}_\w{1,39}$/);
    }
  });

  test("that is too long is refused with abbreviation off, until it is given another", () => {
    expect(() => made(spec(paths), { abbreviate: false })).toThrow("The name of GET /c is over 64");
    expect(made(spec(paths), { abbreviate: false, names: { "get /c": "secret_repos" } }).names).toContain(
      "secret_repos",
    );
  });
});

test.each([
  [{ filter: { tags: ["STORE FRONT"] } }, "list_orders"],
  [{ filter: { methods: ["get"], resources: ["PETS"] } }, "list_pets get_pet"],
  [{ filter: { resources: ["/Store"], tools: ["DELETEPET"] } }, "delete_pet list_orders"],
  [{ filter: { tools: ["get /PETS/{id}", "ADD_PET"] } }, "add_pet get_pet"],
  [{ mode: "explicit", filter: { tools: ["getPet"], tags: ["pets"] } }, "get_pet"],
  [{ include: ({ method }: Loose) => method === "POST", prefix: "shop" }, "shop_add_pet"],
  [{ mode: "dynamic" }, "list_operations describe_operation invoke_operation"],
])("%j gives %s", (options, names) => {
  expect(made(SHOP, options).names.join(" ")).toBe(names);
});

test.each([
  [{ filter: { tags: ["pest"] } }, 'no operation has "pest"'],
  [{ filter: { tag: ["pets"] } }, 'unknown key "tag"'],
  [{ risk: { addPets: "destructive" } }, 'Did you mean "add_pet"'],
  [{ risk: () => "fatal" }, "is none of read"],
  [{ names: { addPet: "a", getPet: "a" } }, "are both named a"],
  [{ mode: "explicit" }, "needs the tools to be named"],
  [{ filter: { tools: ["addPhoto"] } }, "cannot be a tool"],
])("%j is refused", (options, message) => {
  expect(() => made(SHOP, options)).toThrow(message);
});

test("a risk that is raised needs confirming", async () => {
  const { app, lines } = await wired(SHOP, { options: { risk: { "POST /pets": "destructive" } } });
  expect((await cli(app, ["add-pet", "--name", "Rex"])).stderr).toContain("APPROVAL_REQUIRED");
  expect((await cli(app, ["add-pet", "--name", "Rex", "--confirm"])).code).toBe(0);
  expect(lines()).toEqual(["POST /pets"]);
});

describe("the dynamic mode", () => {
  const options = { mode: "dynamic" } as const;
  const removal = { operation: "delete /pets/{id}", arguments: { id: "7" } };

  test("lists, describes and invokes, by name or by method and path", async () => {
    const { call, lines } = await wired(SHOP, { options });
    expect((await call("list_operations", { query: "erase a pet" })).operations[0].name).toBe("delete_pet");
    expect(await call("list_operations", { tag: "PETS", limit: 3 })).toMatchObject({ total: 4, next_offset: 3 });
    expect((await call("describe_operation", { operation: "POST /pets" })).inputSchema.required).toEqual(["name"]);
    expect((await call("invoke_operation", { operation: "addPet" })).error.code).toBe("INVALID_ARGS");
    expect((await call("invoke_operation", { operation: "get_pets" })).error.message).toContain("Did you mean");
    expect((await call("invoke_operation", removal)).error.code).toBe("APPROVAL_REQUIRED");
    await call("invoke_operation", { operation: "get_pet", arguments: { id: "7" } });
    await call("invoke_operation", { ...removal, confirm: true });
    expect(lines()).toEqual(["GET /pets/7", "DELETE /pets/7"]);
  });

  test.each(["legacy", "modern"] as const)("asks a person on a %s client, and logs the operation", async (era) => {
    const [asked, log] = [[] as string[], join(folder().root, "audit")];
    const elicit = ({ message }: Loose): Loose => ({ action: "accept", content: { approve: asked.push(message) > 1 } });
    const { call, lines } = await wired(SHOP, { options, client: { era, elicit, env: { SHOP_AUDIT_LOG: log } } });
    expect((await call("invoke_operation", { ...removal, confirm: true })).error.code).toBe("APPROVAL_DECLINED");
    await call("invoke_operation", removal);
    expect(asked[1]).toContain("Remove a pet (DELETE /pets/7)");
    expect(lines()).toEqual(["DELETE /pets/7"]);
    expect(readFileSync(log, "utf8")).toMatch(/"tool":"delete_pet".*"confirmedBy":"person"/);
  });

  test.each([
    [{ SHOP_READ_ONLY: "1" }, 3, "READ_ONLY"],
    [{ SHOP_ALLOW_DESTRUCTIVE: "0" }, 4, "DESTRUCTIVE_OFF"],
    [{ SHOP_TOOLSETS: "store-front" }, 1, "TOOLSET_OFF"],
  ])("honours %j, also behind the search surface", async (switches, total, code) => {
    const { call, lines } = await wired(SHOP, { options, client: { env: { ...switches, SHOP_SURFACE: "search" } } });
    const through = (name: string, args = {}) => call("call_tool", { name, arguments: args });
    expect((await through("list_operations")).total).toBe(total);
    expect((await through("describe_tool", { name: "invoke_operation" })).risk).toBe("destructive");
    expect((await through("invoke_operation", { ...removal, confirm: true })).error.code).toBe(code);
    await through("invoke_operation", { operation: "list_orders" });
    expect(lines()).toEqual(["GET /store/orders"]);
  });

  test("needs the scope of the operation", async () => {
    const { url, lines } = await api();
    const at = await yard({
      tools: fromOpenAPI(SHOP, { ...options, execute: httpExecutor({ baseUrl: url }) }),
    }).serve();
    const asGuest = async (args: object) =>
      (await send(at, { headers: { "x-user": "guest" }, body: toolCall("invoke_operation", args) })).status;
    expect([await asGuest({ ...removal, confirm: true }), await asGuest({ operation: "listPets" })]).toEqual([
      403, 200,
    ]);
    expect(lines()).toEqual(["GET /pets"]);
  });
});
