import type { DiffPage } from "./diff-page.js";

/** How many blocks and page fields a diff has from this page on. One that is split over several rows counts once. */
export function countChanges({ changes, moreChanges = 0 }: DiffPage): number {
  return changes.filter(({ part, parts }) => part === parts).length + moreChanges;
}
