import { CoscribeError } from "../document/errors.js";
import { linkedPage, type View } from "../read/view.js";

const MAX_TITLES = 25;

/** The titles of the sub-pages in a view. `titleOf` authorizes each; those that it cannot read are left out. */
export async function pageTitlesIn(
  view: View,
  titleOf: (pageId: string) => Promise<unknown>,
): Promise<Map<string, string>> {
  const ids = new Set(("blocks" in view ? view.blocks : []).flatMap((row) => linkedPage(row) ?? []));
  const titles = new Map<string, string>();
  for (const id of [...ids].slice(0, MAX_TITLES)) {
    const title = await titleOf(id).catch(() => undefined);
    if (typeof title === "string") titles.set(id, title);
  }
  return titles;
}

export function ownPage(): CoscribeError {
  return new CoscribeError(
    "INVALID_ARGS",
    "That page block stands for this very document. Use doc.setTitle or doc.setIcon.",
    { path: "/id" },
  );
}
