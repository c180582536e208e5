/** Consecutive character identities in a room: client, first clock, length. */
export type CharRun = [number, number, number];

/** The identities of a block's characters, by field name. */
export type BlockChars = Record<string, CharRun[]>;

export function charIds(runs: CharRun[] = []): string[] {
  return runs.flatMap(([client, clock, length]) => Array.from({ length }, (_, step) => `${client}:${clock + step}`));
}
