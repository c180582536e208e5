/** 256 KiB a second, for a poor line or a busy server. */
const SLOWEST_BYTES_PER_MS = 262;

/** How long a server may need to read and apply these bytes. It answers nothing meanwhile, not even a ping. */
export function timeToTake({ length }: Uint8Array): number {
  return Math.floor(length / SLOWEST_BYTES_PER_MS);
}
