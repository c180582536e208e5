import type { DiffPage } from "./diff-page.js";

/** How many blocks and page fields some rows finish, with those that are left after them. */
export function countChanges({ changes, moreChanges = 0 }: DiffPage): number {
  return changes.filter(({ part, parts }) => part === parts).length + moreChanges;
}
