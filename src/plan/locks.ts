import type { Changes } from "../document/changes.js";
import { CoscribeError } from "../document/errors.js";
import { equal, isObject, type Json } from "../document/json.js";
import { type Block, type Reader, walk } from "../document/model.js";

export function isLocked(block: Block | undefined): boolean {
  const schema = block?.type === "database" ? block.data.schema : undefined;
  return Array.isArray(schema) && schema.some((property) => isObject(property) && property.databaseLocked === true);
}

export function lockedError(id: string): CoscribeError {
  return new CoscribeError(
    "PRECONDITION_FAILED",
    `The database "${id}" is locked, so it cannot be deleted, and its properties and views cannot change.`,
    {
      hint: "Its rows can still be edited. database.setLock asks a person to unlock it.",
      details: { reason: "locked", blockId: id },
    },
  );
}

/** Refuses to delete a block that is, or holds, a locked database. */
export function checkDeletable(doc: Reader, block: Block): void {
  for (const [held] of [[block], ...walk(doc, block.id)]) if (isLocked(held)) throw lockedError(held?.id ?? "");
}

/**
 * The part of a database that a lock protects. `rowOrder` and `defaultTemplateId` change with the rows, so are left
 * out.
 */
function frozen({ data }: Block): unknown {
  const without = (list: Json | undefined, key: string): unknown =>
    Array.isArray(list) ? list.map((item) => ({ ...(item as object), [key]: undefined })) : list;
  return [without(data.schema, "defaultTemplateId"), without(data.views, "rowOrder")];
}

/**
 * Refuses net changes to a locked database that is not in `unlocked`. Checking here covers undo and custom commands
 * too.
 */
export function checkLocks({ blocks }: Changes, unlocked: Set<string>): void {
  for (const { id, before, after } of blocks) {
    if (!before || !isLocked(before.block) || unlocked.has(id)) continue;
    if (!after || !isLocked(after.block) || !equal(frozen(before.block), frozen(after.block))) throw lockedError(id);
  }
}
