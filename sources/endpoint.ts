import { CoscribeError } from "../src/document/errors.js";
import { isObject } from "../src/document/json.js";
import { MAX_DOCUMENT_BYTES } from "../src/document/limits.js";
import { holdsMarkdown, markdownExtension } from "../src/formats/choose-format.js";
import { memberBytes } from "../src/formats/index.js";
import type { Intent, SaveOutcome } from "../src/state/state.js";
import type { Listing, ListRequest, MoveOutcome, Save, Source, Stored } from "../src/store/source.js";
import { type Ask, askJson, checkServiceUrl, ReplyTooLarge } from "./http.js";
import { heldAs, isUnchanged, outcomeOf, POLL_MS, proofOf, UNCERTAIN } from "./versioned.js";

/** An HTTP route of yours that loads and saves documents. */
export interface EndpointOptions {
  /** Documents are loaded with `GET <url>/<id>` and saved with `PUT`. */
  url: string;
  /** Sent as the `Authorization` header of every request, so it must grant access to all documents. */
  endpointAuth?: string;
  /** The URL of the list route. Without it, documents cannot be listed or searched. */
  list?: string;
  /** What else it does: `rename` is `PATCH <url>/<id>` with `{"id": to}`, and `remove` is `DELETE <url>/<id>`. */
  offers?: ("rename" | "remove")[];
  /** How long each request may take. Default: 15,000. */
  timeoutMs?: number;
}

const SMALL_REPLY = 1024 * 1024;
/** Error codes that mean that the request was never sent. */
const NEVER_SENT = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;

/** A host's document endpoint: `GET` and `PUT <url>/<id>`, with versions in `Blok-Doc-Version`. */
export class EndpointSource implements Source {
  readonly key: string;
  readonly markdown: boolean;
  readonly pollMs = POLL_MS;
  readonly list: Source["list"];
  readonly rename: Source["rename"];
  readonly remove: Source["remove"];
  readonly #url: URL;
  readonly #options: EndpointOptions;
  /** The documents whose last PUT was answered with 500, so that it cannot still arrive later. */
  readonly #answered = new Set<string>();

  constructor(options: EndpointOptions, markdown = false) {
    this.markdown = markdown;
    this.#options = options;
    this.#url = checkServiceUrl("--source endpoint:", options.url);
    this.key = `endpoint:${this.#url.origin}${this.#url.pathname.replace(/\/$/, "")}${this.#url.search}`;
    const route = options.list === undefined ? undefined : checkServiceUrl("--source-list", options.list);
    this.list = route && ((request: ListRequest): Promise<Listing> => this.#list(route, request));
    if (options.offers?.includes("rename"))
      this.rename = (id, to, base): Promise<MoveOutcome> =>
        this.#move("rename the document", id, base, { method: "PATCH", body: JSON.stringify({ id: to }) });
    if (options.offers?.includes("remove"))
      this.remove = (id, base): Promise<MoveOutcome> =>
        this.#move("delete the document", id, base, { method: "DELETE" });
  }

  async load(id: string, known?: Stored): Promise<Stored | null> {
    const { status, bytes, json } = await this.#ask("load the document", this.#address(id), {
      maxBytes: MAX_DOCUMENT_BYTES + SMALL_REPLY,
    });
    if (status !== 200) {
      throw failure(
        "load the document",
        `it answered ${status}`,
        status === 404 ? "A document that was never saved is answered with 200 and null." : undefined,
      );
    }
    const enveloped = isObject(json) && "data" in json && !("blocks" in json);
    if (json === null || (enveloped && json.data === null)) return null;
    const data = enveloped ? json.data : json;
    // Pass on a reply that is no document unchanged, so that the parser reports what is wrong.
    const held =
      typeof data === "string" && markdownExtension(id)
        ? heldAs(data)
        : { bytes: enveloped ? (memberBytes(bytes, "data") ?? Buffer.from(JSON.stringify(data))) : bytes, json: true };
    const found = { ...held, version: enveloped ? versionIn(json) : null };
    return known && isUnchanged(known, found) ? known : found;
  }

  async save(id: string, { bytes, base, markdown = false, intend, withdraw }: Save): Promise<Stored | "stale"> {
    const address = this.#address(id);
    if (!(await intend(proofOf(base, bytes)))) return "stale";
    this.#answered.delete(id);
    const reply = await this.#put(address, bodyOf(bytes, markdown), base?.version ?? null).catch(
      async (error: CoscribeError) => {
        if (!NEVER_SENT.test(String(error.details?.reason))) throw uncertain(error.message);
        await withdraw?.();
        throw error;
      },
    );
    const { status, json } = reply;
    if (status === 409) return "stale";
    if (status >= 200 && status < 300) return { bytes, json: !markdown, version: versionIn(json) };
    const refusal = failure("save the document", `it answered ${status}`);
    if (status < 500) await withdraw?.();
    // Only a 500 shows that the request ended. Another 5xx may come from a gateway, while the server still works on it.
    else if (status === 500) this.#answered.add(id);
    throw status < 500 ? refusal : uncertain(refusal.message);
  }

  async settle(
    id: string,
    intent: Intent,
    record: (outcome: SaveOutcome, version?: string | null) => Promise<void>,
  ): Promise<void> {
    let now = await this.load(id);
    let outcome = outcomeOf(intent.proof, now);
    if (outcome === "aborted" && !this.#answered.delete(id)) {
      // The lost PUT may still arrive. Save the current content again to advance the version, so that it would be
      // stale.
      const version = now?.version ?? null;
      if (now && version !== null)
        await this.#put(this.#address(id), bodyOf(now.bytes, holdsMarkdown(id, now)), version);
      now = await this.load(id);
      outcome = (now?.version ?? null) === version ? "unknown" : outcomeOf(intent.proof, now, { fenced: true });
    }
    return record(outcome, now?.version);
  }

  async #move(
    action: string,
    id: string,
    { version }: Stored,
    ask: Pick<Ask, "method" | "body">,
  ): Promise<MoveOutcome> {
    const headers = version === null ? undefined : { "blok-doc-version": version };
    const { status } = await this.#ask(action, this.#address(id), { ...ask, headers, maxBytes: SMALL_REPLY }).catch(
      (error: CoscribeError) =>
        Promise.reject(NEVER_SENT.test(String(error.details?.reason)) ? notApplied(error) : uncertain(error.message)),
    );
    if (status >= 200 && status < 300) return "done";
    if (status === 409 || status === 412) return status === 409 ? "stale" : "exists";
    const refusal = failure(action, `it answered ${status}`);
    throw status < 500 ? notApplied(refusal) : uncertain(refusal.message);
  }

  async #list(route: URL, { query = "", cursor = "", limit }: ListRequest): Promise<Listing> {
    const url = new URL(route);
    for (const [name, value] of Object.entries({ query, cursor, limit })) url.searchParams.set(name, String(value));
    const { status, json } = await this.#ask("list documents", url, { maxBytes: SMALL_REPLY });
    const { documents, nextCursor } = isObject(json) ? json : {};
    if (status !== 200 || !Array.isArray(documents)) {
      throw failure("list documents", status === 200 ? 'its reply has no "documents" array' : `it answered ${status}`);
    }
    const listed = documents.filter(isObject).filter(({ id }) => typeof id === "string" || typeof id === "number");
    return {
      documents: listed.map(({ id, title, version }) => ({
        id: String(id),
        title: typeof title === "string" ? title : null,
        ...((typeof version === "string" || typeof version === "number") && { version }),
      })),
      nextCursor: typeof nextCursor === "string" || typeof nextCursor === "number" ? String(nextCursor) : null,
    };
  }

  #address(id: string): URL {
    // A URL treats "." and ".." as path steps even when they are percent-encoded.
    if (id === "." || id === ".." || !id.isWellFormed()) {
      throw new CoscribeError("INVALID_ARGS", `${JSON.stringify(id)} cannot be a document id.`, {
        path: "/documentId",
      });
    }
    const url = new URL(this.#url);
    url.pathname = `${url.pathname.replace(/\/$/, "")}/${encodeURIComponent(id)}`;
    return url;
  }

  #put(url: URL, body: Buffer, version: string | null): ReturnType<typeof askJson> {
    const headers = version === null ? undefined : { "blok-doc-version": version };
    return this.#ask("save the document", url, {
      method: "PUT",
      body,
      headers,
      maxBytes: MAX_DOCUMENT_BYTES + SMALL_REPLY,
    });
  }

  async #ask(action: string, url: URL, ask: Omit<Ask, "timeoutMs">): ReturnType<typeof askJson> {
    const { endpointAuth, timeoutMs = 15_000 } = this.#options;
    try {
      return await askJson(url, {
        ...ask,
        timeoutMs,
        headers: { ...ask.headers, ...(endpointAuth && { authorization: endpointAuth }) },
      });
    } catch (error) {
      // Use only the error's code or name, since its message may quote a header.
      const reason = ((error as Error).cause as NodeJS.ErrnoException | undefined)?.code ?? (error as Error).name;
      const slow =
        reason === "TimeoutError" ? `it did not answer within ${timeoutMs} ms` : `the request failed (${reason})`;
      throw Object.assign(failure(action, error instanceof ReplyTooLarge ? error.message : slow), {
        details: { reason },
      });
    }
  }
}

/** Markdown travels as a JSON string. */
function bodyOf(bytes: Buffer, markdown: boolean): Buffer {
  return markdown ? Buffer.from(JSON.stringify(bytes.toString())) : bytes;
}

function versionIn(json: unknown): string | null {
  const version = isObject(json) && !("blocks" in json) && json.type !== "doc" ? json.version : undefined;
  return typeof version === "string" || typeof version === "number" ? String(version) : null;
}

function failure(action: string, why: string, hint?: string): CoscribeError {
  return new CoscribeError("SOURCE_UNAVAILABLE", `The endpoint failed to ${action}: ${why}.`, { hint });
}

function notApplied(error: CoscribeError): CoscribeError {
  return Object.assign(error, { details: { ...error.details, outcome: "not-applied" } });
}

function uncertain(message: string): CoscribeError {
  return new CoscribeError("SOURCE_UNAVAILABLE", `${message} Whether it was saved is uncertain.`, UNCERTAIN);
}
