import { type Base, Bases, type PackedEntry, unpack } from "../bases.js";
import type { LoggedEntry } from "../records.js";
import type { Database } from "./database.js";

type EntryRow = { document: string; counter: number | null; tag: string | null; reverted: number; body: string };

/** The entries that `where` picks, which also orders them. */
export function entriesWhere(db: Database, where: string, ...values: (string | number | null)[]): LoggedEntry[] {
  const rows = db.all<EntryRow>(`SELECT document, counter, tag, reverted, body FROM entries WHERE ${where}`, ...values);
  return rows.map(({ document, counter, tag, reverted, body }) => {
    const entry: PackedEntry = JSON.parse(body);
    const bases = entry.bases?.keys.map((key) => Bases.of(db).held(key) ?? loadBase(db, document, key)) ?? [];
    return { ...unpack(entry, bases), documentId: document, counter, tag, reverted: reverted === 1 };
  });
}

function loadBase(db: Database, id: string, key: string): Base | undefined {
  const row = db.get<{ body: string }>("SELECT body FROM entry_bases WHERE document = ? AND key = ?", id, key);
  return row && Bases.of(db).hold(JSON.parse(row.body));
}

export function putBases(db: Database, id: string, bases: Base[]): void {
  for (const base of bases) {
    if (!db.get("SELECT 1 FROM entry_bases WHERE document = ? AND key = ?", id, base.key))
      db.run("INSERT INTO entry_bases VALUES (?, ?, ?)", id, base.key, JSON.stringify(base));
  }
}

/** Deletes the bases that no entry needs, nor a save that is under way. */
export const DELETE_UNUSED_BASES = `DELETE FROM entry_bases AS base
  WHERE NOT EXISTS (SELECT 1 FROM entries WHERE document = base.document AND bases IS NOT NULL AND instr(bases, base.key))
  AND NOT EXISTS (SELECT 1 FROM documents WHERE id = base.document AND intent IS NOT NULL)`;
