import { closeSync, openSync, rmSync, writeFileSync } from "node:fs";
import { messageOf, ToolError, UsageError } from "../../errors.js";
import type { Outcome } from "../../results/outcome.js";

/** The file of `--out`. It is created before the call, so that a bad path fails before the tool has run. */
export class OutFile {
  readonly #path: string;
  readonly #fd: number;
  #written = false;
  #closed = false;

  constructor(path: string) {
    this.#path = path;
    try {
      this.#fd = openSync(path, "wx", 0o600);
    } catch (error) {
      const exists = (error as NodeJS.ErrnoException).code === "EEXIST";
      const why = exists ? "it exists already, and --out never replaces a file" : messageOf(error);
      throw new UsageError(`${JSON.stringify(path)} cannot be made: ${why}.`, {
        hint: "Name a new file in a folder that you may write to. Nothing has run.",
      });
    }
  }

  write(body: string | Buffer): void {
    try {
      writeFileSync(this.#fd, body);
      this.#written = true;
    } catch (cause) {
      throw new ToolError(`${JSON.stringify(this.#path)} could not be written: ${messageOf(cause)}`, {
        hint: "The call itself ran, so do not repeat a write.",
      });
    }
  }

  /** Closes the file, and removes it if nothing was written, so that the same command can be run again. */
  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    closeSync(this.#fd);
    if (!this.#written) rmSync(this.#path, { force: true });
  }
}

/** The bytes of a result that is one picture, sound or file. */
export function bytesOf({ parts = [] }: Outcome): Buffer | undefined {
  const [only, another] = parts.flatMap((part) =>
    "data" in part ? part.data : "resource" in part && "blob" in part.resource ? part.resource.blob : [],
  );
  return only === undefined || another !== undefined ? undefined : Buffer.from(only, "base64");
}
