import { useState } from "preact/hooks";
import { countChanges } from "../src/read/diff-count.js";
import type { DiffPage } from "../src/read/diff-page.js";
import type { ChangeSummary } from "../src/read/summary.js";
import { type ApiError, call } from "./api.js";

export interface Diff {
  rows: ChangeSummary[];
  /** How many changes are not shown to their end. */
  left: number;
  loading: boolean;
  /** Why the next page did not come. */
  error?: string;
  showMore(): void;
}

const FOLDED = 4;

/** A diff that opens step by step: a few rows, its first page, then each further page. `target` names it to the server. */
export function useDiff(first: DiffPage, target: object): Diff {
  const [opened, setOpened] = useState<DiffPage>();
  const [loading, setLoading] = useState(false);
  const [error, setError] = useState<string>();
  const page = opened ?? first;
  const rows = opened ? page.changes : page.changes.slice(0, FOLDED);
  const showMore = async (): Promise<void> => {
    if (rows.length < page.changes.length) return setOpened(page);
    if (loading) return;
    setLoading(true);
    try {
      const further = await call<DiffPage>("changes", { ...target, cursor: page.next });
      setOpened({ ...further, changes: [...page.changes, ...further.changes] });
      setError(undefined);
    } catch (failure) {
      setError((failure as ApiError).message);
    }
    setLoading(false);
  };
  return { rows, left: countChanges({ ...page, changes: page.changes.slice(rows.length) }), loading, error, showMore };
}
