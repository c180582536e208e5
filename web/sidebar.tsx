import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Hit } from "../src/read/rows.js";
import { addressOf, openDocument } from "./address.js";
import { type ApiError, call } from "./api.js";
import { useEvent } from "./hooks.js";
import { Icon } from "./icon.js";

export interface Listed {
  id: string;
  title: string | null;
}

interface Listing {
  documents: Listed[];
  nextCursor: string | null;
  skipped?: { id: string; reason: string }[];
}

interface Waiting {
  documentId: string;
  pending: number;
}

interface Documents {
  listing?: Listing;
  waiting: Waiting[];
  error?: ApiError;
  load(morePages?: number): void;
  /** The open document's title is newer than its file's. */
  retitle(document: Listed): void;
  /** The open document's proposals are followed as they come and go. */
  recount(open: Waiting): void;
}

type Choose = (documentId: string, blockId?: string | null) => void;

const MAX_NAMED = 5;
const TYPING_MS = 150;
const RETRY_MS = 2000;

export function useDocuments(): Documents {
  const [listing, setListing] = useState<Listing>();
  const [error, setError] = useState<ApiError>();
  const [waiting, setWaiting] = useState<Waiting[]>([]);
  const pages = useRef(1);
  const load = async (morePages = 0): Promise<void> => {
    pages.current += morePages;
    try {
      let all = await call<Listing>("list");
      for (let page = 1; page < pages.current && all.nextCursor; page++) {
        const next = await call<Listing>("list", { cursor: all.nextCursor });
        const skipped = [...(all.skipped ?? []), ...(next.skipped ?? [])];
        all = { ...next, documents: [...all.documents, ...next.documents], skipped };
      }
      setListing(all);
      setWaiting((await call<{ waiting: Waiting[] }>("waiting")).waiting);
      setError(undefined);
    } catch (failure) {
      setError(failure as ApiError);
    }
  };
  useEffect(() => void load(), []);
  useEffect(() => {
    const timer = error?.passing ? setTimeout(load, RETRY_MS) : undefined;
    return (): void => clearTimeout(timer);
  }, [error]);
  useEvent(window, "focus", () => load());
  const retitle = (open: Listed): void =>
    setListing((now) => now && { ...now, documents: now.documents.map((one) => (one.id === open.id ? open : one)) });
  const recount = ({ documentId, pending }: Waiting): void => {
    if (pending !== (waiting.find((one) => one.documentId === documentId)?.pending ?? 0)) void load();
  };
  return { listing, waiting, error, load, retitle, recount };
}

export function Sidebar({
  list,
  current,
  opened,
  onChoose,
  onCreated,
}: {
  list: Documents;
  current: string | null;
  /** The current document, once it has arrived. A new one has no file until it is written back. */
  opened?: string;
  onChoose: Choose;
  onCreated(id: string): void;
}): JSX.Element {
  const [query, setQuery] = useState("");
  const { listing, waiting, error } = list;
  const counts = new Map(waiting.map(({ documentId, pending }) => [documentId, pending]));
  // A proposal may be for a document that does not exist yet, or that is on a later page of the list.
  const listed = new Set(listing?.documents.map(({ id }) => id));
  const unlisted = [...new Set([...counts.keys(), ...(opened ? [opened] : [])])]
    .filter((id) => !listed.has(id))
    .map((id) => ({ id, title: null }));
  const created = (id: string): void => {
    setQuery("");
    list.load();
    onChoose(id);
    onCreated(id);
    openDocument(id);
  };
  return (
    <nav class="sidebar" aria-label="Documents">
      <a class="brand" href={addressOf(null)}>
        <img src="page/icon.svg" width="22" height="22" alt="" />
        Coscribe
      </a>
      <label class="search">
        <Icon name="search" />
        <input
          type="search"
          placeholder="Search"
          aria-label="Search the documents"
          maxLength={200}
          value={query}
          onInput={(event): void => setQuery(event.currentTarget.value)}
        />
      </label>
      <NewDocument onCreated={created} />
      <div class="documents">
        {query.trim() ? (
          <Hits query={query.trim()} listed={listing?.documents ?? []} onChoose={onChoose} />
        ) : (
          <>
            <ul>
              {[...unlisted, ...(listing?.documents ?? [])].map(({ id, title }) => (
                <li key={id}>
                  <a
                    class="row"
                    href={addressOf(id)}
                    title={id}
                    aria-current={id === current && "page"}
                    onClick={(): void => onChoose(id)}
                  >
                    <Icon name="document" />
                    <span class="clip">{title || id}</span>
                    {counts.has(id) && (
                      <span class="count" role="img" aria-label={`${counts.get(id)} to review`}>
                        {counts.get(id)}
                      </span>
                    )}
                  </a>
                </li>
              ))}
            </ul>
            {listing?.nextCursor && (
              <button type="button" class="row" onClick={(): void => list.load(1)}>
                Show more
              </button>
            )}
            {listing?.documents.length === 0 && unlisted.length === 0 && (
              <p class="hint">There are no documents yet.</p>
            )}
            {listing?.skipped?.map(({ id, reason }) => (
              <p key={id} class="hint">
                <b>{id}</b> cannot be opened. {reason}
              </p>
            ))}
            {error && <p class="hint">{error.message}</p>}
          </>
        )}
      </div>
    </nav>
  );
}

function Hits({ query, listed, onChoose }: { query: string; listed: Listed[]; onChoose: Choose }): JSX.Element {
  const [{ hits, message }, setFound] = useState<{ hits: Hit[]; message?: string }>({
    hits: [],
    message: "Searching…",
  });
  useEffect(() => {
    const stale = new AbortController();
    const search = (): Promise<void> =>
      call<{ hits: Hit[] }>("search", { query }, stale.signal).then(
        ({ hits }) => setFound({ hits }),
        ({ message }: ApiError) => void (stale.signal.aborted || setFound({ hits: [], message })),
      );
    const timer = setTimeout(search, TYPING_MS);
    return (): void => {
      clearTimeout(timer);
      stale.abort();
    };
  }, [query]);
  // The index matches whole words, and a name should be found from its first letters.
  const named = listed
    .filter(({ id, title }) => `${title ?? ""}\n${id}`.toLowerCase().includes(query.toLowerCase()))
    .filter(({ id }) => !hits.some(({ documentId }) => documentId === id))
    .map(({ id, title }) => ({ documentId: id, blockId: null, title, snippet: id }));
  const all = [...named.slice(0, MAX_NAMED), ...hits];
  return (
    <>
      <ul>
        {all.map(({ documentId, blockId, title, snippet }) => (
          <li key={`${documentId}#${blockId}`}>
            <a class="row hit" href={addressOf(documentId)} onClick={(): void => onChoose(documentId, blockId)}>
              <span class="clip">{title || documentId}</span>
              <small>{snippet}</small>
            </a>
          </li>
        ))}
      </ul>
      <p class="hint" role="status">
        {message ?? (all.length === 0 && "Nothing matches.")}
      </p>
    </>
  );
}

function NewDocument({ onCreated }: { onCreated(id: string): void }): JSX.Element {
  const [state, setState] = useState<"closed" | "open" | "busy">("closed");
  const [error, setError] = useState("");
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (state === "open") input.current?.focus();
    if (state === "closed") setError("");
  }, [state]);
  const submit = async (event: Event): Promise<void> => {
    event.preventDefault();
    setState("busy");
    try {
      const title = input.current?.value.trim() || "Untitled";
      onCreated((await call<{ documentId: string }>("create", { title })).documentId);
      setState("closed");
    } catch (failure) {
      setError((failure as ApiError).message);
      setState("open");
    }
  };
  if (state === "closed")
    return (
      <button type="button" class="row" onClick={(): void => setState("open")}>
        <Icon name="plus" />
        New document
      </button>
    );
  return (
    <form class="new" onSubmit={submit}>
      <input
        ref={input}
        class="field"
        placeholder="Title"
        aria-label="Title of the new document"
        maxLength={200}
        onKeyDown={({ key }): unknown => key === "Escape" && setState("closed")}
      />
      <button type="submit" class="button primary" disabled={state === "busy"}>
        Create
      </button>
      {error && (
        <p class="problem" role="alert">
          {error}
        </p>
      )}
    </form>
  );
}
