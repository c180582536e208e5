/** The Yjs ids of consecutive characters in a room: client, first clock, length. */
export type CharRun = [number, number, number];

/** The Yjs ids of a block's characters, by field name. */
export type BlockChars = Record<string, CharRun[]>;

/** Appends a run, joining it to the last where it continues that one, so that equal texts have equal runs. */
export function pushRun(runs: CharRun[], [client, clock, length]: CharRun): void {
  const last = runs.at(-1);
  if (last?.[0] === client && last[1] + last[2] === clock) last[2] += length;
  else runs.push([client, clock, length]);
}

/** Enough of a Yjs update to tell later whether a replica has applied it. */
export interface Footprint {
  /** Each Yjs client that wrote in the update, with the clock that it reached. */
  clocks: [number, number][];
  /** The ranges that the update deleted, as client, clock and length. */
  deleted: [number, number, number][];
}
