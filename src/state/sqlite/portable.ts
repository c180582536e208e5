import { chmodSync, copyFileSync } from "node:fs";
import { Database } from "./database.js";

/** Writes a state as one file that needs no WAL, and that does not name the source's place on this machine. */
export function exportState(prefix: string, file: string): void {
  const db = new Database(`${prefix}.sqlite`);
  try {
    db.run("DELETE FROM settings WHERE name = 'source'");
    db.copyTo(file);
  } finally {
    db.close();
  }
}

/** Makes an exported state that of another source, before that is first opened. */
export function importState(file: string, prefix: string): void {
  copyFileSync(file, `${prefix}.sqlite`);
  // A copy keeps the mode of its original, which may be read-only.
  chmodSync(`${prefix}.sqlite`, 0o600);
}
