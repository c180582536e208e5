/** The room tables of migration 1. Large values are kept out of `rooms`, whose row every update rewrites. */
const ROOM_TABLES = `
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

/** Migration n takes the file from version n to n + 1. Released ones never change. */
export const MIGRATIONS = [
  `
  CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
  INSERT INTO settings VALUES ('epoch', lower(hex(randomblob(3))));

  CREATE TABLE documents (id TEXT PRIMARY KEY, head TEXT NOT NULL, intent TEXT, touched_at INTEGER NOT NULL);
  CREATE TABLE snapshots (document TEXT PRIMARY KEY, bytes BLOB NOT NULL);

  CREATE TABLE entries (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, document TEXT NOT NULL, counter INTEGER, tag TEXT,
    kind TEXT NOT NULL, time INTEGER NOT NULL, batch TEXT, root TEXT,
    principal TEXT, client TEXT, handle TEXT, session TEXT,
    reverted INTEGER NOT NULL DEFAULT 0, size INTEGER NOT NULL, patch TEXT, body TEXT NOT NULL
  );
  CREATE INDEX entries_by_document ON entries (document, seq);
  CREATE INDEX entries_by_batch ON entries (batch);

  CREATE TABLE retries (
    principal TEXT NOT NULL, document TEXT NOT NULL, key TEXT NOT NULL, time INTEGER NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (principal, document, key)
  );
  CREATE TABLE outbox (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, document TEXT NOT NULL, actor TEXT NOT NULL,
    time INTEGER NOT NULL, bytes BLOB NOT NULL, body TEXT NOT NULL
  );
  CREATE TABLE revisions (
    seq INTEGER PRIMARY KEY, document TEXT NOT NULL, revision TEXT NOT NULL,
    time INTEGER NOT NULL, size INTEGER NOT NULL, body TEXT NOT NULL, UNIQUE (document, revision)
  );
  CREATE TABLE handles (id TEXT PRIMARY KEY, used_at INTEGER NOT NULL, body TEXT NOT NULL);
  CREATE TABLE summaries (document TEXT PRIMARY KEY, body TEXT NOT NULL);
  ${ROOM_TABLES}`,
  // The search index. Terms come folded, so the tokenizer has only to split at spaces.
  `
  INSERT INTO settings VALUES ('search', '0');
  CREATE TABLE search_documents (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, stamp TEXT NOT NULL, digest TEXT NOT NULL, problem TEXT
  );
  CREATE TABLE search_texts (seq INTEGER PRIMARY KEY, body TEXT NOT NULL);
  CREATE VIRTUAL TABLE search_terms USING fts5(
    title, headings, body, tokenize = 'ascii', content = '', contentless_delete = 1
  );`,
  // Proposals, and the revisions that the change feed gave cursors for.
  `
  CREATE TABLE proposals (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, document TEXT NOT NULL, time INTEGER NOT NULL,
    size INTEGER NOT NULL, decided INTEGER, decision TEXT, owner TEXT NOT NULL, body TEXT NOT NULL
  );
  CREATE INDEX proposals_by_document ON proposals (document, decided);
  CREATE TABLE sightings (
    seq INTEGER PRIMARY KEY, document TEXT NOT NULL, revision TEXT NOT NULL, parent TEXT,
    time INTEGER NOT NULL, size INTEGER NOT NULL, body TEXT NOT NULL, UNIQUE (document, revision)
  );`,
  // Adds indexes to find a renamed document, the reason that a room is paused, a room's pins, changesets, the trash,
  // comment threads, and where Markdown reads were cut. Clears summaries and the search index, which may hold other
  // editors' files and lack the prose of plugins.
  `
  CREATE INDEX documents_by_digest ON documents (head ->> 'digest');
  CREATE INDEX documents_by_origin ON documents (head ->> 'origin');
  CREATE INDEX documents_gone ON documents (touched_at) WHERE head ->> 'gone';
  ALTER TABLE rooms ADD paused TEXT;
  ALTER TABLE room_bases ADD pins TEXT;
  ALTER TABLE proposals ADD partial TEXT;
  DELETE FROM summaries;
  DELETE FROM search_documents;
  DELETE FROM search_texts;
  INSERT INTO search_terms (search_terms) VALUES ('delete-all');
  UPDATE settings SET value = value + 1 WHERE name = 'search';
  -- Long blocks that entries are stored as differences from, and the keys of those that an entry needs.
  CREATE TABLE entry_bases (document TEXT NOT NULL, key TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (document, key));
  ALTER TABLE entries ADD bases TEXT;
  CREATE INDEX entries_with_bases ON entries (document, bases) WHERE bases IS NOT NULL;
  CREATE TABLE changesets (id TEXT PRIMARY KEY, time INTEGER NOT NULL, body TEXT NOT NULL);
  CREATE TABLE cut_pages (
    principal TEXT NOT NULL, document TEXT NOT NULL, body TEXT NOT NULL, time INTEGER NOT NULL,
    PRIMARY KEY (principal, document, body)
  );
  CREATE TABLE trash (token TEXT PRIMARY KEY, body TEXT NOT NULL, bytes BLOB NOT NULL);
  CREATE TABLE threads (
    document TEXT NOT NULL, id TEXT NOT NULL, home TEXT NOT NULL, stamp TEXT NOT NULL, open INTEGER NOT NULL,
    body TEXT NOT NULL, PRIMARY KEY (document, id)
  );
  CREATE INDEX threads_astray ON threads (home) WHERE home <> document;
  CREATE TABLE thread_places (document TEXT PRIMARY KEY, version TEXT NOT NULL, places TEXT);
  CREATE TABLE thread_texts (document TEXT PRIMARY KEY, body TEXT NOT NULL);
  CREATE TABLE thread_events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, document TEXT NOT NULL, time INTEGER NOT NULL, body TEXT NOT NULL
  );
  CREATE INDEX thread_events_by_document ON thread_events (document, seq);`,
];
