import type { IncomingMessage, ServerResponse } from "node:http";
import type { OpenRooms } from "./rooms.js";

export const SYNC_PATH = "/sync/";

export const API_PATH = "/api/";

/** The web page's handlers, for its static files and its API. Neither rejects. */
export interface Page {
  file(request: IncomingMessage, response: ServerResponse): Promise<void>;
  api(request: IncomingMessage, response: ServerResponse): Promise<void>;
}

export interface Site {
  rooms: OpenRooms;
  page?: Page;
}

/** The path as it was sent: a URL parser would resolve `..` in a document id. */
export function pathOf(request: IncomingMessage): string {
  return request.url?.split("?")[0] ?? "";
}

export function answer(response: ServerResponse, status: number, body: string | object): void {
  const isText = typeof body === "string";
  response.writeHead(status, {
    "Content-Type": isText ? "text/plain; charset=utf-8" : "application/json",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
  });
  response.end(`${isText ? body : JSON.stringify(body)}\n`);
}

/** Answers a plain HTTP request that has passed the Host and Origin checks. */
export function route(request: IncomingMessage, response: ServerResponse, { rooms, page }: Site): void {
  const path = pathOf(request);
  if (page && path.startsWith(API_PATH)) {
    void page.api(request, response);
  } else if (request.method !== "GET" && request.method !== "HEAD") {
    answer(response.setHeader("Allow", "GET, HEAD"), 405, "Only GET and HEAD are served.");
  } else if (path === "/health") {
    void rooms.countPaused().then((paused) => answer(response, 200, { status: "ok", rooms: rooms.all.length, paused }));
  } else if (path.startsWith(SYNC_PATH)) {
    answer(response.setHeader("Upgrade", "websocket"), 426, "Connect with a WebSocket.");
  } else if (page) {
    void page.file(request, response);
  } else answer(response, 404, "Not found.");
}
