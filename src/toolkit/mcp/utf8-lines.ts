import { isUtf8 } from "node:buffer";
import { Transform } from "node:stream";

const NEWLINE = 0x0a;

/**
 * Passes on whole lines of UTF-8, and gives each other line to `refuse`.
 * A line that outgrows `limit` is passed on unfinished, so that its reader ends the connection.
 */
export function utf8Lines(limit: number, refuse: (line: Buffer) => void): Transform {
  let held: Buffer[] = [];
  let size = 0;
  const take = (): Buffer => {
    const line = Buffer.concat(held);
    [held, size] = [[], 0];
    return line;
  };
  return new Transform({
    transform(chunk: Buffer, _, done): void {
      for (let from = 0; from < chunk.length; ) {
        const end = chunk.indexOf(NEWLINE, from) + 1;
        const piece = chunk.subarray(from, end || chunk.length);
        held.push(piece);
        size += piece.length;
        from += piece.length;
        if (size > limit) this.push(take());
        else if (end > 0) {
          const line = take();
          if (isUtf8(line)) this.push(line);
          else refuse(line);
        }
      }
      done();
    },
  });
}
