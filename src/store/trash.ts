import { CoscribeError } from "../document/errors.js";
import { canonical } from "../document/json.js";
import type { Trashed } from "../document/lifecycle.js";
import { RETENTION, type State } from "../state/state.js";
import type { TrashCopies } from "../state/trash.js";
import type { Source, Stored, Trash } from "./source.js";

/** The parts of a `Store` that moving a document needs. */
export interface Stores {
  source: Source;
  state: State;
  readOnly?: boolean;
  atomically?<T>(work: () => Promise<T>): Promise<T>;
}

/** Undefined when the source cannot delete documents. */
export function trashOf({ source, state }: Stores): Trash | undefined {
  return source.trash ?? (source.remove && copyingTrash(source, state.trash));
}

/** What can be restored, newest first. It also empties the trash of what has expired. */
export async function trashedIn(store: Stores): Promise<Trashed[]> {
  const trash = trashOf(store);
  const kept: Trashed[] = [];
  for (const item of (await trash?.list()) ?? []) {
    if (Date.now() - item.deletedAt <= RETENTION.trashMs) kept.push(item);
    else if (!store.readOnly) await trash?.drop(item);
  }
  return kept
    .filter(({ markdown }) => store.source.markdown || !markdown)
    .sort((a, b) => b.deletedAt - a.deletedAt || (a.token < b.token ? 1 : -1));
}

/** A trash that copies a document before the source removes it, so that being cut off never loses one. */
export function copyingTrash(source: Source, copies: TrashCopies): Trash {
  const load = async ({ token, markdown }: Trashed): Promise<Stored | null> => {
    const bytes = await copies.get(token);
    return bytes ? { bytes, json: !markdown, version: null } : null;
  };
  return {
    list: () => copies.list(),
    load,
    drop: ({ token }) => copies.drop(token),
    async put(item, base): ReturnType<Trash["put"]> {
      await copies.add(item, base.bytes);
      const outcome = await source.remove?.(item.id, base).catch(async (error: unknown) => {
        if (error instanceof CoscribeError && error.details?.outcome === "not-applied") await copies.drop(item.token);
        throw error;
      });
      if (outcome !== "done") await copies.drop(item.token);
      return outcome ?? "stale";
    },
    // The copy stays even if the document is still there, since the request to remove it may yet arrive.
    wasPut: async (item) => (await load(item)) !== null && (await source.load(item.id)) === null,
    async restore(item, to): ReturnType<Trash["restore"]> {
      const copy = await load(item);
      if (!copy) return "stale";
      const save = {
        bytes: copy.bytes,
        markdown: item.markdown,
        base: null,
        intend: async (): Promise<boolean> => true,
      };
      if ((await source.save(to, save)) === "stale") return "exists";
      await copies.drop(item.token);
      return "done";
    },
    async wasRestored(item, to): Promise<boolean> {
      const [copy, now] = [await load(item), await source.load(to)];
      if (!copy || !now) return now !== null;
      if (contentOf(copy, item) !== contentOf(now, item)) return false;
      await copies.drop(item.token);
      return true;
    },
  };
}

/** A host may store the keys of JSON in another order. */
function contentOf({ bytes }: Stored, { markdown }: Trashed): string {
  try {
    return markdown ? bytes.toString() : canonical(JSON.parse(bytes.toString().replace(/^\uFEFF/, "")));
  } catch {
    return bytes.toString();
  }
}
