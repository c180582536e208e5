/** Migration n takes a schema from version n to n + 1. Released ones never change. */
export const MIGRATIONS = [
  `
  CREATE TABLE settings (name text PRIMARY KEY, value text NOT NULL);
  INSERT INTO settings VALUES ('id', gen_random_uuid()::text), ('swept', '0'), ('search', '0'),
    ('approvals', gen_random_uuid()::text || gen_random_uuid()::text);

  -- The source. A body is text, since jsonb would reorder keys and respell numbers.
  CREATE SEQUENCE versions;
  CREATE TABLE documents (id text COLLATE "C" PRIMARY KEY, body text NOT NULL, version bigint NOT NULL, summary text);
  -- Whoever writes a body, Coscribe or not, moves its version on and wakes those who wait.
  CREATE FUNCTION written() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF TG_OP <> 'DELETE' THEN
      NEW.version := nextval(format('%I.versions', TG_TABLE_SCHEMA));
      NEW.summary := NULL;
    END IF;
    PERFORM pg_notify(TG_TABLE_SCHEMA, coalesce(NEW.id, OLD.id));
    RETURN coalesce(NEW, OLD);
  END $$;
  CREATE TRIGGER written BEFORE INSERT OR DELETE OR UPDATE OF body ON documents FOR EACH ROW EXECUTE FUNCTION written();
  CREATE INDEX documents_unlisted ON documents (id) WHERE summary IS NULL;

  -- The state. JSON is kept as text, which holds any string that JSON can.
  CREATE TABLE heads (
    id text PRIMARY KEY, counter integer NOT NULL, tag text NOT NULL, digest text NOT NULL, dialect text NOT NULL,
    snapshot_at integer NOT NULL, token text, intent text, touched_at bigint NOT NULL
  );
  CREATE TABLE snapshots (document text PRIMARY KEY, bytes bytea NOT NULL);
  CREATE TABLE entries (
    seq bigserial PRIMARY KEY, document text NOT NULL, counter integer, tag text, kind text NOT NULL,
    time bigint NOT NULL, batch text, root text, principal text, client text, handle text, session text,
    reverted boolean NOT NULL DEFAULT false, size integer NOT NULL, patch text, body text NOT NULL
  );
  CREATE INDEX entries_by_document ON entries (document, seq);
  CREATE INDEX entries_by_batch ON entries (batch);
  CREATE TABLE retries (
    principal text NOT NULL, document text NOT NULL, key text NOT NULL, time bigint NOT NULL, body text NOT NULL,
    PRIMARY KEY (principal, document, key)
  );
  CREATE TABLE handles (id text PRIMARY KEY, time bigint NOT NULL, body text NOT NULL);
  CREATE TABLE nonces (nonce text PRIMARY KEY, time bigint NOT NULL);
  CREATE TABLE summaries (document text PRIMARY KEY, body text NOT NULL);
  CREATE TABLE outbox (
    seq bigserial PRIMARY KEY, id text NOT NULL UNIQUE, document text NOT NULL, actor text NOT NULL,
    time bigint NOT NULL, bytes bytea NOT NULL, body text NOT NULL
  );
  CREATE INDEX outbox_by_document ON outbox (document, actor);
  CREATE TABLE revisions (
    seq bigserial PRIMARY KEY, document text NOT NULL, revision text NOT NULL, time bigint NOT NULL,
    size integer NOT NULL, body text NOT NULL, UNIQUE (document, revision)
  );
  CREATE TABLE sightings (
    seq bigserial PRIMARY KEY, document text NOT NULL, revision text NOT NULL, parent text, time bigint NOT NULL,
    size integer NOT NULL, body text NOT NULL, UNIQUE (document, revision)
  );
  CREATE TABLE proposals (
    seq bigserial PRIMARY KEY, id text NOT NULL UNIQUE, document text NOT NULL, time bigint NOT NULL,
    size integer NOT NULL, decided bigint, batch text, decision text, owner text NOT NULL, body text NOT NULL
  );
  CREATE INDEX proposals_by_document ON proposals (document, decided);

  CREATE TABLE search_documents (id text PRIMARY KEY, stamp text NOT NULL, digest text NOT NULL, problem text, body text);
  CREATE TABLE search_terms (id text NOT NULL REFERENCES search_documents ON DELETE CASCADE, terms tsvector NOT NULL);
  CREATE INDEX search_terms_by_id ON search_terms (id);
  CREATE INDEX search_terms_by_term ON search_terms USING gin (terms);

  CREATE TABLE rooms (
    document text PRIMARY KEY, lineage text NOT NULL, epoch integer NOT NULL, dialect text NOT NULL,
    sequence bigint NOT NULL, token text, owner text, used_at bigint NOT NULL, snapshot bytea NOT NULL
  );
  CREATE TABLE room_bases (
    document text REFERENCES rooms ON DELETE CASCADE, awaits text, sequence bigint NOT NULL, removed text NOT NULL,
    bytes bytea, PRIMARY KEY (document, awaits)
  );
  CREATE TABLE room_updates (
    document text REFERENCES rooms ON DELETE CASCADE, sequence bigint, outside boolean NOT NULL, actor text,
    bytes bytea NOT NULL, PRIMARY KEY (document, sequence)
  );
  CREATE TABLE room_receipts (
    document text REFERENCES rooms ON DELETE CASCADE, operation text, digest text NOT NULL, sequence bigint NOT NULL,
    time bigint NOT NULL, PRIMARY KEY (document, operation)
  );`,
  `
  -- Rooms that several nodes share. "format" is the layout of the Y.Doc, "due_at" the time of the next write-back, and
  -- "backlog" the bytes that wait for it.
  ALTER TABLE rooms ADD format integer NOT NULL DEFAULT 2, ADD due_at bigint, ADD backlog bigint NOT NULL DEFAULT 0;
  CREATE INDEX rooms_due ON rooms (due_at) WHERE due_at IS NOT NULL;
  -- A Yjs client of each history, by which a replica of an earlier one is known. It outlives the room.
  CREATE TABLE room_founders (document text, lineage text, client bigint NOT NULL, PRIMARY KEY (document, lineage));`,
  `
  -- Finding the document that a file continues, moving all that is kept of it, and why a room cannot be written back.
  ALTER TABLE heads ADD origin text, ADD gone boolean NOT NULL DEFAULT false;
  CREATE INDEX heads_by_digest ON heads (digest);
  CREATE INDEX heads_by_origin ON heads (origin) WHERE origin IS NOT NULL;
  CREATE INDEX heads_gone ON heads (touched_at) WHERE gone;
  ALTER TABLE rooms ADD paused text;
  -- The sequence of the last update that merged an outside change.
  ALTER TABLE rooms ADD merged bigint NOT NULL DEFAULT 0;
  ${["room_bases", "room_updates", "room_receipts"]
    .map(
      (table) => `ALTER TABLE ${table} DROP CONSTRAINT ${table}_document_fkey,
        ADD FOREIGN KEY (document) REFERENCES rooms ON DELETE CASCADE ON UPDATE CASCADE;`,
    )
    .join("\n")}

  ALTER TABLE room_bases ADD pins text;

  -- A row's origin is the version that it was inserted with, and stays when its id changes.
  ALTER TABLE documents ADD origin bigint;
  CREATE OR REPLACE FUNCTION written() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF TG_OP <> 'DELETE' THEN
      NEW.version := nextval(format('%I.versions', TG_TABLE_SCHEMA));
      NEW.origin := coalesce(OLD.origin, NEW.version);
      NEW.summary := NULL;
      PERFORM pg_notify(TG_TABLE_SCHEMA, NEW.id);
    END IF;
    IF TG_OP <> 'INSERT' THEN PERFORM pg_notify(TG_TABLE_SCHEMA, OLD.id); END IF;
    RETURN coalesce(NEW, OLD);
  END $$;
  DROP TRIGGER written ON documents;
  CREATE TRIGGER written BEFORE INSERT OR DELETE OR UPDATE OF id, body ON documents FOR EACH ROW EXECUTE FUNCTION written();
  CREATE INDEX documents_by_origin ON documents (origin);

  -- Summaries and the search index are made again, since they may hold other editors' documents and lack plugins' prose.
  UPDATE documents SET origin = version, summary = NULL;
  DELETE FROM summaries;
  DELETE FROM search_documents;
  UPDATE settings SET value = value::bigint + 1 WHERE name = 'search';

  -- Why a document is read in its dialect, and its pins as JSON.
  ALTER TABLE heads ADD basis text, ADD pins text;

  -- The decisions on some of a proposal's changes, as JSON.
  ALTER TABLE proposals ADD partial text;

  -- What ties batches or proposals in several documents together.
  CREATE TABLE changesets (id text PRIMARY KEY, time bigint NOT NULL, body text NOT NULL);

  -- Long blocks that entries are stored as differences from, and the keys of those that an entry needs.
  CREATE TABLE entry_bases (document text, key text, body text NOT NULL, PRIMARY KEY (document, key));
  ALTER TABLE entries ADD bases text;

  -- Deleted documents. "body" says which, as JSON.
  CREATE TABLE trash (token text PRIMARY KEY, body text NOT NULL, bytes bytea NOT NULL);

  -- Where Markdown reads were cut, so that one page is not written back as the whole.
  CREATE TABLE cut_pages (
    principal text, document text, body text, time bigint NOT NULL, PRIMARY KEY (principal, document, body)
  );

  -- Comment threads. "home" is the key that a thread's file is under, and "places" says where their text last was.
  CREATE TABLE threads (
    document text, id text, home text NOT NULL, stamp text NOT NULL, open boolean NOT NULL, body text NOT NULL,
    PRIMARY KEY (document, id)
  );
  CREATE INDEX threads_astray ON threads (home) WHERE home <> document;
  CREATE TABLE thread_places (document text PRIMARY KEY, version text NOT NULL, places text);
  CREATE TABLE thread_texts (document text PRIMARY KEY, body text NOT NULL);
  CREATE TABLE thread_events (seq bigserial PRIMARY KEY, document text NOT NULL, time bigint NOT NULL, body text NOT NULL);
  CREATE INDEX thread_events_by_document ON thread_events (document, seq);`,
];
