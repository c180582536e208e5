import { CoscribeError, type ErrorExtras } from "../src/document/errors.js";
import type { Held } from "../src/formats/choose-format.js";
import type { Intent, SaveOutcome } from "../src/state/state.js";
import type { Listing, ListRequest, MoveOutcome, Save, Source, Stored } from "../src/store/source.js";
import { messageOf, ToolError } from "../src/toolkit/errors.js";
import { heldAs, outcomeOf, POLL_MS, proofOf, UNCERTAIN } from "./versioned.js";

type Version = string | number | null;
type MaybePromise<T> = T | Promise<T>;

/**
 * Your own store of documents, for `source: { kind: "custom", source }`.
 *
 * @example
 * const rows = new Map<string, { data: unknown; version: number }>();
 * const source: CustomSource = {
 *   load: (id) => rows.get(id) ?? null,
 *   save(id, data, version) {
 *     if ((rows.get(id)?.version ?? null) !== version) return "stale";
 *     rows.set(id, { data, version: (version ?? 0) + 1 });
 *     return { version: (version ?? 0) + 1 };
 *   },
 * };
 */
export interface CustomSource {
  /** The document, as JSON text, parsed JSON or Markdown text, with its version. Null if it was never saved. */
  load(id: string): MaybePromise<{ data: unknown; version?: Version } | null>;
  /**
   * Stores `data` and returns its new version, or "stale" if the stored version is no longer `version`. That is the one
   * that `load` or the last `save` gave, or null for a new document. `data` is parsed JSON, or a string for Markdown.
   */
  // biome-ignore lint/suspicious/noExplicitAny: hosts type their own documents and versions.
  save(id: string, data: any, version: any): MaybePromise<{ version?: Version } | "stale">;
  /** One page of the documents. Without it, they cannot be listed or searched. */
  list?(request: ListRequest): MaybePromise<Pick<Listing, "documents" | "nextCursor">>;
  /** Gives a document the id `to`. Answers "exists" if that is taken, and "stale" as `save` does. */
  // biome-ignore lint/suspicious/noExplicitAny: hosts type their own versions.
  rename?(id: string, to: string, version: any): MaybePromise<MoveOutcome>;
  /** Deletes a document, or answers "stale" as `save` does. Coscribe keeps a copy in its state, as the trash. */
  // biome-ignore lint/suspicious/noExplicitAny: hosts type their own versions.
  remove?(id: string, version: any): MaybePromise<"done" | "stale">;
}

/** `given` is the version with the host's own type, string or number, to pass back to its `save`. */
type Loaded = Stored & { given?: Version };

function stored(held: Held, given: Version = null): Loaded {
  return { ...held, version: given === null ? null : String(given), given };
}

async function asking<T>(action: string, call: () => MaybePromise<T>, extras?: ErrorExtras): Promise<T> {
  try {
    return await call();
  } catch (cause) {
    if (cause instanceof ToolError) throw cause;
    throw new CoscribeError("SOURCE_UNAVAILABLE", `The source failed to ${action}: ${messageOf(cause)}`, {
      cause,
      ...extras,
    });
  }
}

/** `key` names the store, so that its history is found again after a restart. */
export function customSource(host: CustomSource, key: string, markdown = false): Source {
  const load = async (id: string, known?: Loaded): Promise<Loaded | null> => {
    const found = await asking("load the document", () => host.load(id));
    if (found?.data === null || found?.data === undefined) return null;
    if (known && known.version !== null && known.given === found.version) return known;
    return stored(heldAs(found.data), found.version);
  };
  const moving = async (action: string, call: () => MaybePromise<MoveOutcome | undefined>): Promise<MoveOutcome> => {
    const answer = await asking(action, call, UNCERTAIN);
    return answer === "stale" || answer === "exists" ? answer : "done";
  };
  return {
    key,
    markdown,
    pollMs: POLL_MS,
    load,
    async save(id: string, { bytes, base, markdown: isText, intend }: Save): Promise<Loaded | "stale"> {
      if (!(await intend(proofOf(base, bytes)))) return "stale";
      const version = (base as Loaded | null)?.given ?? null;
      const answer = await asking(
        "save the document",
        () => host.save(id, isText ? bytes.toString() : JSON.parse(bytes.toString()), version),
        UNCERTAIN,
      );
      return answer === "stale" ? answer : stored({ bytes, json: !isText }, answer?.version);
    },
    async settle(
      id: string,
      intent: Intent,
      record: (outcome: SaveOutcome, version?: string | null) => Promise<void>,
    ): Promise<void> {
      const now = await load(id);
      return record(outcomeOf(intent.proof, now), now?.version);
    },
    rename:
      host.rename &&
      ((id: string, to: string, { given }: Loaded): Promise<MoveOutcome> =>
        moving("rename the document", () => host.rename?.(id, to, given))),
    remove:
      host.remove &&
      ((id: string, { given }: Loaded): Promise<MoveOutcome> =>
        moving("delete the document", () => host.remove?.(id, given))),
    list:
      host.list &&
      ((request: ListRequest): Promise<Listing> =>
        asking("list documents", () => host.list?.(request) ?? { documents: [] })),
  };
}
