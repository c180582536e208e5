import { afterAll, beforeAll, inject, test } from "vitest";
import { hasPostgres, postgresAt, query, startPostgres } from "../../../scripts/services.mjs";
import type { Loose } from "../folder.js";

type Suite = (server: () => Loose) => void;

const skip = () => test.skip("these tests need Postgres (on Debian: apt-get install postgresql)");

/**
 * Declares `suite` with the Postgres server that all files share, or skips it where Postgres is not installed.
 * A test must keep to the databases that it makes.
 */
export function withPostgres(suite: Suite) {
  if (!hasPostgres) return skip();
  const server = postgresAt(inject("postgresPort"));
  afterAll(() => server.dropDatabases());
  return suite(() => server);
}

/** The same with a server that lasts for this file, for tests that stop it or change its roles and settings. */
export function withOwnPostgres(suite: Suite) {
  if (!hasPostgres) return skip();
  let server: Loose;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server.remove());
  return suite(() => server);
}

/** Stores a document as another program would. */
export function putDocument(url: string, id: string, document: unknown) {
  const sql = "INSERT INTO coscribe.documents (id, body) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET body = $2";
  return query(url, sql, [id, typeof document === "string" ? document : JSON.stringify(document)]);
}

export async function documentIn(url: string, id: string): Promise<Loose> {
  return JSON.parse((await query(url, "SELECT body FROM coscribe.documents WHERE id = $1", [id]))[0].body);
}
