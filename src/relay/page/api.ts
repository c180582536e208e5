import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import * as z from "zod";
import { CoscribeError } from "../../document/errors.js";
import { messageOf } from "../../toolkit/errors.js";
import { jsonIn, NOT_JSON } from "../../toolkit/http/body.js";
import type { Log } from "../rooms.js";
import { API_PATH, answer, type Page, pathOf } from "../routes.js";
import { MAX_PICTURE_BYTES } from "./pictures.js";

/** `signal` aborts when the browser has gone. */
export type Call = (input: unknown, signal: AbortSignal) => Promise<object>;

/** Enough for the longest comment, with the selection that it is on. */
const MAX_BODY_BYTES = 256 * 1024;
const STATUS: Record<string, number> = { INVALID_ARGS: 400, FORBIDDEN: 403, READ_ONLY: 403, DOCUMENT_NOT_FOUND: 404 };

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

/** Answers `POST /api/{name}`, JSON in and out, for the bearer of the token. */
export function pageApi(token: string, calls: Map<string, Call>, log: Log): Page["api"] {
  const expected = digest(`Bearer ${token}`);
  return async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const refuse = (status: number, code: string, message: string, blockIds?: unknown): void =>
      answer(response, status, { error: { code, message, blockIds } });
    if (!timingSafeEqual(digest(request.headers.authorization ?? ""), expected)) {
      response.setHeader("WWW-Authenticate", "Bearer");
      return refuse(401, "BAD_TOKEN", "The token is missing or wrong.");
    }
    const name = pathOf(request).slice(API_PATH.length);
    const call = calls.get(name);
    if (!call) return refuse(404, "NOT_FOUND", "There is no such call.");
    if (request.method !== "POST") return answer(response.setHeader("Allow", "POST"), 405, "Only POST is served.");
    const limit = MAX_BODY_BYTES + (name === "addPicture" ? (MAX_PICTURE_BYTES * 4) / 3 : 0);
    if (!(Number(request.headers["content-length"]) <= limit))
      return refuse(413, "TOO_LARGE", `The body needs a Content-Length of at most ${limit}.`);

    const gone = new AbortController();
    response.once("close", () => gone.abort());
    try {
      const input = await buffer(request).then(jsonIn, () => undefined);
      if (input === undefined) return refuse(400, "INVALID_ARGS", NOT_JSON);
      answer(response, 200, await call(input, gone.signal));
    } catch (error) {
      if (error instanceof z.ZodError) return refuse(400, "INVALID_ARGS", z.prettifyError(error));
      if (error instanceof CoscribeError)
        return refuse(STATUS[error.code] ?? 409, error.code, error.message, error.details?.blockIds);
      if (!gone.signal.aborted) log("A call from the page failed", { error: messageOf(error) });
      refuse(500, "INTERNAL", "The server failed. Its log has the cause.");
    }
  };
}
