import type { BlockChange, BlockState } from "../../document/changes.js";

/**
 * Describes where a block was added or moved. Says nothing for one added right after the block that `previous` adds.
 */
export function placeDetails({ before, after }: BlockChange, previous: BlockChange | undefined): string[] {
  if (!after) return [];
  if (before) {
    const [from, to] = [placeName(before), placeName(after)];
    return from === to ? [] : [`moved from ${from} to ${to}`];
  }
  const follows = previous?.before === null && previous.id === after.place?.prev;
  return after.place && !follows ? [`added at ${placeName(after)}`] : [];
}

function placeName({ block: { parent }, place }: BlockState): string {
  if (!place) return parent ?? "the top level";
  return `place ${place.index + 1}${parent === null ? "" : ` in ${parent}`}${place.prev === null ? "" : ` (after ${place.prev})`}`;
}
