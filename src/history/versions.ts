import { CoscribeError } from "../document/errors.js";
import type { Reader } from "../document/model.js";
import { Rewound } from "../document/rewound.js";
import { FORMATS, openFile } from "../formats/index.js";
import type { Contributor, Version, VersionHistory } from "../plan/version-history.js";
import type { Head, LoggedEntry, State } from "../state/state.js";
import { digestOf } from "../store/source.js";
import { documentChanged, type Store } from "../store/stored-file.js";
import { attribute } from "./attribution.js";

/** The saved document that versions are rebuilt from. */
export interface Latest {
  head: Head;
  doc(): Reader;
}

const ATTEMPTS = 5;

const GAPS = {
  expired: "have passed the limits of the history",
  dialect: "were in another dialect",
  unrecorded: "lie behind a change that was not recorded in detail",
} as const;

/** A version's name, which is also its stored revision. */
export function versionOf(state: State, { counter, tag }: Pick<LoggedEntry, "counter" | "tag">): string {
  return `${state.epoch}.${counter}.${tag}`;
}

/** The whole history, oldest first. */
export function entriesOf(state: State, documentId: string): Promise<LoggedEntry[]> {
  return state.feed.entriesAfter(documentId, 0, Number.MAX_SAFE_INTEGER);
}

/** The document as last saved. It takes no lock, since the caller may hold one that a write-back needs. */
export async function lastSaved({ state, source, catalogs }: Store, documentId: string): Promise<Latest> {
  for (let count = 0; count < ATTEMPTS; count++) {
    const { head } = await state.document(documentId);
    const matching = (bytes: Buffer | undefined): Buffer | undefined =>
      bytes && digestOf(bytes) === head?.digest ? bytes : undefined;
    const bytes =
      matching((await source.load(documentId))?.bytes ?? (head && FORMATS[head.dialect].empty)) ??
      matching(await state.lastBytes(documentId));
    if (!head || !bytes) continue;
    let doc: Reader | undefined;
    return { head, doc: (): Reader => (doc ??= openFile(bytes, catalogs[head.dialect], head.pins)) };
  }
  throw documentChanged();
}

/** A document's versions. None is stored: each is rebuilt from the latest by reversing the later history entries. */
export async function versionHistoryOf(
  state: State,
  documentId: string,
  { head, doc }: Latest,
  comparable: VersionHistory["comparable"] = (version): Reader => version,
): Promise<VersionHistory> {
  const entries = await entriesOf(state, documentId);
  const saved = entries.filter(({ counter }) => counter !== null && counter <= head.counter).reverse();
  const { chain, gap } = chainFrom(head, saved);
  const latest = versionOf(state, head);

  const list = (): ReturnType<VersionHistory["list"]> => {
    const actors = new Map(chain.map((entry) => [entry, new Map<string, Contributor>()]));
    for (const { saved: entry, authors } of attribute(entries))
      for (const who of authors) entry && actors.get(entry)?.set(who.id, who);
    const versions = [...actors].map(
      ([entry, all]): Version => ({ version: versionOf(state, entry), time: entry.time, actors: [...all.values()] }),
    );
    return { versions, ...(gap && { older: `Earlier versions ${GAPS[gap]}, and cannot be rebuilt.` }) };
  };

  const read = (version: string, path: string): Reader => {
    const missing = (reason: string, message: string): CoscribeError =>
      new CoscribeError("VERSION_NOT_FOUND", message, {
        path,
        hint: "history.versions lists those that can be read.",
        details: { reason },
      });
    const steps = version === latest ? 0 : chain.findIndex((entry) => versionOf(state, entry) === version);
    if (steps < 0) {
      const [epoch, counter] = version.split(".");
      const earlier = epoch === state.epoch && Number(counter) < (chain.at(-1)?.counter ?? head.counter);
      if (earlier && gap) throw missing(gap, `That version cannot be rebuilt: those as old as it ${GAPS[gap]}.`);
      throw missing("unknown", `The document has no version ${JSON.stringify(version)}.`);
    }
    const rewound = new Rewound(doc());
    if (chain.slice(0, steps).every(({ changes }) => changes && rewound.back(changes))) return rewound;
    throw missing("mismatch", "That version cannot be rebuilt exactly: the history does not fit the document.");
  };
  return { latest, list, read, comparable };
}

/** The entries of the versions that can be rebuilt, newest first, and in `gap` why older ones cannot. */
function chainFrom(head: Head, saved: LoggedEntry[]): { chain: LoggedEntry[]; gap?: keyof typeof GAPS } {
  const chain: LoggedEntry[] = [];
  for (const entry of saved) {
    const later = chain.at(-1);
    if (entry.counter !== head.counter - chain.length) return { chain, gap: "expired" };
    if (entry.dialect !== head.dialect) return { chain, gap: "dialect" };
    if (later && !later.changes) return { chain, gap: "unrecorded" };
    chain.push(entry);
  }
  return chain.length < head.counter ? { chain, gap: "expired" } : { chain };
}
