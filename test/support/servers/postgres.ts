import { afterAll, beforeAll, test } from "vitest";
import { hasPostgres, query, startPostgres } from "../../../scripts/services.mjs";
import type { Loose } from "../folder.js";

/** Declares `suite` with a Postgres server that lasts for this file, or skips it where Postgres is not installed. */
export function withPostgres(suite: (server: () => Loose) => void) {
  if (!hasPostgres) return test.skip("these tests need Postgres (on Debian: apt-get install postgresql)");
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
