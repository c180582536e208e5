/** Consecutive character identities in a room: client, first clock, length. */
export type CharRun = [number, number, number];

/** The identities of a block's characters, by field name. */
export type BlockChars = Record<string, CharRun[]>;

/** Appends a run, joining it to the last where it continues that one, so that equal texts have equal runs. */
export function pushRun(runs: CharRun[], [client, clock, length]: CharRun): void {
  const last = runs.at(-1);
  if (last?.[0] === client && last[1] + last[2] === clock) last[2] += length;
  else runs.push([client, clock, length]);
}

/** What a room's update leaves in every replica that has applied it. */
export interface Footprint {
  /** Each writer, with the clock that it reached. */
  clocks: [number, number][];
  /** Client, clock and length of what it deleted. */
  deleted: [number, number, number][];
}
