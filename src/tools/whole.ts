import { CoscribeError } from "../document/errors.js";
import type { RowsView, View } from "../read/view.js";
import type { DocumentList } from "../store/listing.js";

/** The pages of a listing as one, with every page's skipped files. */
export function wholeList<List extends Omit<DocumentList, "documents">>(whole: List, pages: List[]): List {
  const skipped = new Map(pages.flatMap((page) => page.skipped ?? []).map((file) => [file.id, file]));
  const more = pages.reduce((sum, page) => sum + (page.moreSkipped ?? 0), 0);
  return {
    ...whole,
    ...(skipped.size > 0 && { skipped: [...skipped.values()] }),
    ...(more > 0 && { moreSkipped: more }),
  };
}

/** Joins the pages of a read, and drops the per-page `budget`. Throws if the document changed between pages. */
export function wholeView({ budget: _budget, ...whole }: View, pages: View[]): object {
  if (pages.some(({ revision }) => revision !== whole.revision)) {
    throw new CoscribeError("STALE", "The document changed between two pages of the read.", {
      hint: "Read it again. A larger --max-tokens and --limit need fewer pages.",
    });
  }
  return "blocks" in whole ? { ...whole, blocks: wholeRows(whole.blocks) } : whole;
}

/** Joins the parts of each row that was split across pages. It becomes a row again once all its parts are there. */
function wholeRows(given: RowsView["blocks"]): RowsView["blocks"] {
  const rows: RowsView["blocks"] = [];
  for (const row of given) {
    const last = rows.at(-1);
    if (!("part" in row && last && "part" in last && last.id === row.id)) rows.push(row);
    else {
      const json = last.part.json + row.part.json;
      rows[rows.length - 1] =
        json.length === row.part.length ? JSON.parse(json) : { ...last, part: { ...last.part, json } };
    }
  }
  return rows;
}
