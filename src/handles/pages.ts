import { CoscribeError } from "../document/errors.js";
import type { View } from "../interpreter/view.js";

const MAX_TITLES = 25;

/** Names the sub-pages in a view. `titleOf` authorizes each, and one that cannot be read stays unnamed. */
export async function withPageTitles<T extends View>(
  view: T,
  titleOf: (pageId: string) => Promise<unknown>,
): Promise<T> {
  const rows = view.blocks.filter(({ type }) => type === "page" || type === "page-link").slice(0, MAX_TITLES);
  for (const row of rows) {
    const title = await titleOf(String(row.attrs?.pageId)).catch(() => undefined);
    if (typeof title === "string") row.pageTitle = title;
  }
  return view;
}

export function ownPage(): CoscribeError {
  return new CoscribeError(
    "INVALID_ARGS",
    "That page block stands for this very document. Use doc.setTitle or doc.setIcon.",
    { path: "/id" },
  );
}
