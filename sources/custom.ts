import * as z from "zod";
import { CoscribeError, type ErrorExtras } from "../src/document/errors.js";
import { shorten } from "../src/document/rich/text.js";
import { formatOfNew, type Held, markdownExtension } from "../src/formats/choose-format.js";
import type { Intent, SaveOutcome } from "../src/state/state.js";
import type { Listing, ListRequest, MoveOutcome, Save, Source, Stored } from "../src/store/source.js";
import { type SourceCaller, sourceCaller } from "../src/store/source-caller.js";
import { messageOf, ToolError } from "../src/toolkit/errors.js";
import { check } from "../src/toolkit/schema.js";
import type { HandlerContext } from "../src/toolkit/tool.js";
import { contentHash, heldAs, isUnchanged, outcomeOf, POLL_MS, proofOf, UNCERTAIN } from "./versioned.js";

type Id = string | number;
type Version = string | number | null;
// biome-ignore lint/suspicious/noExplicitAny: hosts type their own documents and versions.
type HostValue = any;
type MaybePromise<T> = T | Promise<T>;
/** A final no. The agent is shown the reason, and told not to retry. */
type Refusal = { refused: string };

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
  /**
   * The document, as JSON text, parsed JSON or Markdown text, with its version. Null if there is none. Null `data` with
   * a version is an empty document.
   */
  load(id: string, caller: SourceCaller): MaybePromise<{ data: unknown; version?: Version } | null>;
  /**
   * Stores `data` and returns its new version, or "stale" if the stored version is no longer `version`. That is the one
   * that `load` or the last `save` gave, or null for a new document. `data` is parsed JSON, or a string for Markdown.
   */
  save(
    id: string,
    data: HostValue,
    version: HostValue,
    caller: SourceCaller,
  ): MaybePromise<{ version?: Version } | "stale" | Refusal>;
  /** One page of the documents. Without it, they cannot be listed or searched. */
  list?(
    request: ListRequest,
    caller: SourceCaller,
  ): MaybePromise<{ documents: { id: Id; title?: string | null; version?: Version }[]; nextCursor?: Id | null }>;
  /** Gives a document the id `to`. Answers "exists" if that is taken, and "stale" as `save` does. */
  rename?(id: string, to: string, version: HostValue, caller: SourceCaller): MaybePromise<MoveOutcome | Refusal>;
  /** Deletes a document, or answers "stale" as `save` does. Coscribe keeps a copy in its state, as the trash. */
  remove?(id: string, version: HostValue, caller: SourceCaller): MaybePromise<"done" | "stale" | Refusal>;
}

/** `given` is the version with the host's own type, string or number, to pass back to its `save`. */
type Loaded = Stored & { given?: Version };

const MAX_REASON = 1000;
const MOVES = {
  rename: { action: "rename the document", answers: ["done", "stale", "exists"] },
  remove: { action: "delete the document", answers: ["done", "stale"] },
} as const;

const key = z.union([z.string(), z.number(), z.bigint()], "must be a string or a number").transform(String);
const listing = z.looseObject({ documents: z.array(z.looseObject({ id: key })), nextCursor: key.nullish() });

function stored(held: Held, given: Version = null): Loaded {
  return { ...held, version: given === null ? null : String(given), given };
}

/** The error for an answer that is a `Refusal`. */
function refusalIn(answer: unknown, action: string): CoscribeError | undefined {
  const reason: unknown = Object(answer).refused;
  if (reason === undefined || reason === null || reason === false) return undefined;
  return new CoscribeError("REJECTED", `The host refused to ${action}: ${shorten(messageOf(reason), MAX_REASON)}`, {
    hint: "Do not send it again. Tell the person why.",
    details: { outcome: "not-applied" },
  });
}

/** Whether `save` answered `{version}`, or `{}` as a store without versions does. */
function confirmsSave(answer: unknown): boolean {
  if (typeof answer !== "object" || answer === null || Array.isArray(answer)) return false;
  return "version" in answer || Object.keys(answer).length === 0;
}

/** `name` tells the store from others, so that its history is found again after a restart. */
export function customSource(host: CustomSource, name: string, markdown = false, log?: HandlerContext["log"]): Source {
  const asking = async <T>(
    action: string,
    documentId: string | undefined,
    call: (caller: SourceCaller) => MaybePromise<T>,
    extras?: ErrorExtras,
  ): Promise<T> => {
    try {
      return await call(sourceCaller());
    } catch (cause) {
      if (cause instanceof ToolError) throw cause;
      // The error may quote a query, an address or a password, so only the host sees its text.
      const message = `The source failed to ${action}.`;
      log?.(message, { documentId, error: messageOf(cause) });
      throw new CoscribeError("SOURCE_UNAVAILABLE", `${message} The host's log has the cause.`, { cause, ...extras });
    }
  };
  const load = async (id: string, known?: Loaded): Promise<Loaded | null> => {
    const found = await asking("load the document", id, (caller) => host.load(id, caller));
    const { data = null, version = null } = found ?? {};
    if (data === null && version === null) return null;
    const held =
      data === null
        ? { bytes: formatOfNew(id, markdown).empty, json: !(markdown && markdownExtension(id)) }
        : heldAs(data);
    const now = stored(held, version);
    return known?.given === version && isUnchanged(known, now) ? known : now;
  };
  /** Fails as if the method had thrown, since its answer does not say whether it wrote. */
  const unclear = (action: string, id: string, problem: string): Promise<never> =>
    asking(action, id, () => Promise.reject(new Error(problem)), UNCERTAIN);
  const moving = async (
    method: keyof typeof MOVES,
    id: string,
    call: (caller: SourceCaller) => unknown,
  ): Promise<MoveOutcome> => {
    const { action, answers } = MOVES[method];
    const answer = await asking(action, id, call, UNCERTAIN);
    const refusal = refusalIn(answer, action);
    if (refusal) throw refusal;
    const outcome = answers.find((known) => known === answer);
    return outcome ?? unclear(action, id, `${method} must return "${answers.join('", "')}" or {refused}.`);
  };
  const list = (request: ListRequest): Promise<Listing> =>
    asking("list documents", undefined, async (caller) => {
      const checked = check(listing, (await host.list?.(request, caller)) ?? { documents: [] });
      if ("value" in checked) return checked.value;
      throw new Error(`list gave an invalid result: ${checked.problems[0].message}`);
    });
  return {
    key: name,
    markdown,
    pollMs: POLL_MS,
    load,
    async save(id: string, { bytes, base, markdown: isText, intend, withdraw }: Save): Promise<Loaded | "stale"> {
      if (!(await intend(proofOf(base, bytes)))) return "stale";
      const [action, version] = ["save the document", (base as Loaded | null)?.given ?? null];
      const data = isText ? bytes.toString() : JSON.parse(bytes.toString());
      const answer = await asking(action, id, (caller) => host.save(id, data, version, caller), UNCERTAIN);
      const refusal = refusalIn(answer, action);
      if (refusal) {
        await withdraw?.();
        throw refusal;
      }
      if (answer === "stale") return answer;
      if (confirmsSave(answer)) return stored({ bytes, json: !isText }, Object(answer).version);
      // `return rows[0]` gives undefined when an UPDATE matched no row, so only the stored content can tell.
      const now = await load(id);
      if (now && contentHash(now.bytes) === contentHash(bytes)) return stored({ bytes, json: !isText }, now.given);
      return unclear(action, id, 'save must return {version}, "stale" or {refused}.');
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
        moving("rename", id, (caller) => host.rename?.(id, to, given, caller))),
    remove:
      host.remove &&
      ((id: string, { given }: Loaded): Promise<MoveOutcome> =>
        moving("remove", id, (caller) => host.remove?.(id, given, caller))),
    list: host.list && list,
  };
}
