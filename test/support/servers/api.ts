import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import { onTestFinished } from "vitest";
import { createApp, fromOpenAPI, httpExecutor } from "../../../src/toolkit/index.js";
import { type ConnectOptions, connect } from "../../../src/toolkit/testing/connect.js";
import type { Loose } from "../folder.js";
import { service } from "./http.js";

export interface Seen {
  /** `GET /pets?a=1`, as it arrived. */
  line: string;
  headers: IncomingHttpHeaders;
  body: string;
}

export function reply(response: ServerResponse, status: number, body: unknown, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body));
}

/** A loopback API that keeps the requests it gets. */
export async function api(answer = (_seen: Seen, response: ServerResponse) => reply(response, 200, { ok: true })) {
  const seen: Seen[] = [];
  const { url, close } = await service(({ method, url: target, headers }, response, body) => {
    const request = { line: `${method} ${target}`, headers, body: body.toString() };
    seen.push(request);
    answer(request, response);
  });
  return { url, close, seen, lines: () => seen.map(({ line }) => line), last: () => seen.at(-1) as Seen };
}

export const spec = (paths: object, components: object = {}): Loose => ({
  openapi: "3.0.3",
  info: { title: "Shop", version: "1" },
  paths,
  components,
});
export const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` });
export const json = (schema: object, required = true) => ({ required, content: { "application/json": { schema } } });
export const param = (name: string, place: string, schema: object = { type: "string" }, more = {}) => ({
  name,
  in: place,
  schema,
  ...more,
});

export const SHOP = spec({
  "/pets": {
    get: { operationId: "listPets", tags: ["Pets"], summary: "List the pets" },
    post: {
      operationId: "addPet",
      tags: ["Pets"],
      requestBody: json({ type: "object", required: ["name"], properties: { name: { type: "string" } } }),
    },
  },
  "/pets/{id}": {
    parameters: [param("id", "path")],
    get: { operationId: "getPet", tags: ["Pets"] },
    delete: { operationId: "deletePet", tags: ["Pets"], summary: "Remove a pet" },
  },
  "/store/orders": { get: { operationId: "listOrders", tags: ["Store Front"], summary: "List the orders" } },
  "/photos": { post: { operationId: "addPhoto", requestBody: { content: { "image/png": {} } } } },
});

/** A document's tools, called by an MCP client and answered by a loopback API. */
export async function wired(
  document: object,
  parts: { options?: Loose; http?: Loose; answer?: Parameters<typeof api>[0]; client?: ConnectOptions } = {},
) {
  const server = await api(parts.answer);
  const execute = httpExecutor({ baseUrl: server.url, ...parts.http });
  const tools = fromOpenAPI(document, { execute, ...parts.options });
  const app = createApp({ name: "shop", version: "1.0.0", tools });
  const client = await connect(app, parts.client);
  onTestFinished(client.close);
  const call = async (name: string, args = {}): Promise<Loose> => (await client.callTool(name, args)).structuredContent;
  return { ...server, app, client, call };
}
