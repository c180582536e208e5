import type { CutPage } from "../read/cut-pages.js";
import type { State } from "../state/state.js";

/** Remembers a page of a cut read, so that `markdown.replace` can refuse it in any process. */
export async function noteCutPage(state: State, principal: string, documentId: string, page?: CutPage): Promise<void> {
  // A read must work while the state cannot be written. A write-back of the page then gets only a warning.
  if (page) await state.putCutPage(principal, documentId, page).catch(() => {});
}
