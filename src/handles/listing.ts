import type { ListRequest } from "./source.js";
import type { Store } from "./stored-file.js";

export interface DocumentList {
  documents: { id: string; title: string | null; live: boolean }[];
  nextCursor: string | null;
  supported: boolean;
  queryMatched?: boolean;
  /** Files that look like documents and are not, each with the reason. */
  skipped?: { id: string; reason: string }[];
  moreSkipped?: number;
}

const MAX_SKIPPED = 20;
// Marks the pages of a listing whose query matched nothing, so that paging goes on through everything.
const UNMATCHED = "*";

/** One page of the documents that `allowed` lets through. A query with no match lists everything. */
export async function listDocuments(
  store: Store,
  request: ListRequest,
  allowed: (id: string) => Promise<boolean>,
): Promise<DocumentList> {
  if (!store.source.list) return { documents: [], nextCursor: null, supported: false };
  const { query, cursor, limit } = request;
  if (!query) return page(store, { cursor, limit }, allowed);
  if (!cursor?.startsWith(UNMATCHED)) {
    const matched = await page(store, request, allowed);
    if (matched.documents.length > 0 || cursor) return { ...matched, queryMatched: true };
  }
  const all = await page(store, { cursor: cursor?.slice(1), limit }, allowed);
  return { ...all, nextCursor: all.nextCursor && UNMATCHED + all.nextCursor, queryMatched: false };
}

async function page(
  { source, state }: Store,
  request: ListRequest,
  allowed: (id: string) => Promise<boolean>,
): Promise<DocumentList> {
  const visible = async <T extends { id: string }>(items: T[]): Promise<T[]> => {
    const answers = await Promise.all(items.map(({ id }) => allowed(id)));
    return items.filter((_, index) => answers[index]);
  };
  const documents: DocumentList["documents"] = [];
  const skipped: NonNullable<DocumentList["skipped"]> = [];
  const cursors = new Set<string | undefined>();
  let { cursor } = request;
  do {
    cursors.add(cursor);
    const listing = await source.list?.({ ...request, cursor, limit: request.limit - documents.length }, state);
    for (const { id, title } of await visible(listing?.documents ?? []))
      documents.push({ id, title: title ?? null, live: false });
    skipped.push(...(await visible(listing?.skipped ?? [])));
    cursor = listing?.nextCursor ?? undefined;
  } while (cursor && !cursors.has(cursor) && documents.length < request.limit);
  return {
    documents,
    nextCursor: cursor && !cursors.has(cursor) ? cursor : null,
    supported: true,
    ...(skipped.length > 0 && { skipped: skipped.slice(0, MAX_SKIPPED) }),
    ...(skipped.length > MAX_SKIPPED && { moreSkipped: skipped.length - MAX_SKIPPED }),
  };
}
