import type { ServerResponse } from "node:http";
import type { Loose } from "../folder.js";
import { service } from "./http.js";

/** A host's document endpoint. `onPut` gets the function that stores the PUT and gives its status and body. */
export async function endpointHost(documents: Record<string, object> = {}) {
  const rows = new Map<string, { data: Loose; version: string }>();
  const put = (id: string, data: unknown) =>
    rows.set(id, { data, version: String(Number(rows.get(id)?.version ?? 0) + 1) });
  for (const [id, data] of Object.entries(documents)) put(id, data);
  const host = {
    rows,
    put,
    lastBody: "",
    requests: [] as { method?: string; url?: string; authorization?: string }[],
    onPut: undefined as ((store: () => [number, object], response: ServerResponse) => unknown) | undefined,
    onGet: undefined as ((response: ServerResponse) => unknown) | undefined,
  };
  const { url, close } = await service(({ method, url: path, headers }, response, body) => {
    host.requests.push({ method, url: path, authorization: headers.authorization });
    const reply = (status: number, json: unknown) => response.writeHead(status).end(JSON.stringify(json));
    const { pathname, searchParams } = new URL(path ?? "", "http://host");
    if (pathname === "/list") {
      const [start, limit] = [Number(searchParams.get("cursor")), Number(searchParams.get("limit"))];
      const ids = [...rows.keys()].filter((id) => id.includes(searchParams.get("query") ?? ""));
      return reply(200, {
        documents: ids.slice(start, start + limit).map((id) => ({ id })),
        nextCursor: start + limit < ids.length ? String(start + limit) : undefined,
      });
    }
    const id = decodeURIComponent(pathname.slice("/docs/".length));
    if (method === "GET") return host.onGet ? host.onGet(response) : reply(200, rows.get(id) ?? null);
    if (method !== "PUT") {
      const [row, to] = [rows.get(id), method === "PATCH" ? JSON.parse(body.toString()).id : undefined];
      if (!row || headers["blok-doc-version"] !== row.version) return reply(409, {});
      if (rows.has(to)) return reply(412, {});
      rows.delete(id);
      if (to !== undefined) rows.set(to, row);
      return reply(200, {});
    }
    host.lastBody = body.toString();
    const store = (): [number, object] => {
      if (headers["blok-doc-version"] !== rows.get(id)?.version) return [409, {}];
      put(id, JSON.parse(body.toString()));
      return [200, { version: rows.get(id)?.version }];
    };
    const { onPut } = host;
    host.onPut = undefined;
    return onPut ? onPut(store, response) : reply(...store());
  });
  return Object.assign(host, {
    close,
    options: { kind: "endpoint", url: `${url}/docs`, list: `${url}/list`, endpointAuth: "Bearer host-secret" } as const,
  });
}
