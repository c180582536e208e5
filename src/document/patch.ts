/** A new file in terms of an old one: ranges of its bytes, and new text between them. */
export type BytePatch = ([number, number] | string)[];

export function applyPatch(old: Buffer, patch: BytePatch): Buffer {
  return Buffer.concat(patch.map((piece) => (typeof piece === "string" ? Buffer.from(piece) : old.subarray(...piece))));
}

/** Builds a patch from left to right, and knows how long the new file is so far. */
export class PatchWriter {
  readonly patch: BytePatch = [];
  length = 0;
  #range: [number, number] | undefined;

  copy(start: number, end: number): void {
    if (this.#range?.[1] === start) this.#range[1] = end;
    else {
      this.#range = [start, end];
      this.patch.push(this.#range);
    }
    this.length += end - start;
  }

  write(text: string): void {
    this.#range = undefined;
    this.patch.push(text);
    this.length += Buffer.byteLength(text);
  }
}
