import { CoscribeError } from "../../document/errors.js";
import type { Dialect } from "../../document/model.js";
import { formatOfNew, isMarkdown } from "../../formats/choose-format.js";
import { FORMATS } from "../../formats/index.js";
import { MARKDOWN_IS_OFF } from "../../store/markdown.js";
import { type Store, StoredFile } from "../../store/stored-file.js";

/**
 * Whether a batch with `createAs` must be written stored, because the document is missing and a room might give it
 * another dialect. With `writes`, an empty room in another dialect is dropped.
 */
export async function createsStored(store: Store, id: string, dialect: Dialect, writes: boolean): Promise<boolean> {
  const { source, state } = store;
  const file = new StoredFile(store, id);
  const { stored, head } = await file.refresh(false);
  if (stored) return false;
  if (formatOfNew(id, source.markdown) !== FORMATS[dialect]) {
    const hint = isMarkdown(dialect) ? "End the id with .md." : "Leave the extension out of the id.";
    throw new CoscribeError("INVALID_ARGS", `A new document under this id cannot be ${dialect}.`, {
      path: "/createAs",
      hint: source.markdown ? hint : MARKDOWN_IS_OFF,
    });
  }
  if (head.gone && writes) await file.vacate(head);
  if (head.gone) return true;
  const room = await state.rooms.load(id);
  if (!room) return true;
  if (room.dialect === dialect || (await state.rooms.status(id))?.lags) return false;
  return !writes || state.rooms.drop(room.lineage, room.sequence);
}
