/** The room tables of migration 1. Large values stand apart from `rooms`, whose row every update rewrites. */
export const ROOM_TABLES = `
  CREATE TABLE rooms (
    document TEXT PRIMARY KEY, lineage TEXT NOT NULL, epoch INTEGER NOT NULL, dialect TEXT NOT NULL,
    sequence INTEGER NOT NULL, owner TEXT, used_at INTEGER NOT NULL
  );
  CREATE TABLE room_snapshots (document TEXT PRIMARY KEY, bytes BLOB NOT NULL);
  CREATE TABLE room_bases (
    document TEXT NOT NULL, awaits TEXT NOT NULL, sequence INTEGER NOT NULL, removed TEXT NOT NULL, bytes BLOB,
    PRIMARY KEY (document, awaits)
  );
  CREATE TABLE room_updates (
    document TEXT NOT NULL, sequence INTEGER NOT NULL, outside INTEGER NOT NULL, actor TEXT, bytes BLOB NOT NULL,
    PRIMARY KEY (document, sequence)
  );
  CREATE TABLE room_receipts (
    document TEXT NOT NULL, operation TEXT NOT NULL, digest TEXT NOT NULL, sequence INTEGER NOT NULL,
    time INTEGER NOT NULL, PRIMARY KEY (document, operation)
  ) WITHOUT ROWID;
`;
