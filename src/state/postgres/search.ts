import type { IndexChange, IndexEntry, IndexQuery, Searchable, SearchIndex, Terms } from "../search.js";
import type { Postgres } from "./connection.js";

// A tsvector holds a megabyte, in lexemes of under 2 kB. A document with more terms takes several.
const VECTOR_LENGTH = 200_000;
const TERM_LENGTH = 400;
/** The most occurrences of a term to index, since more hardly raise its rank. */
const USES = 8;

/** Terms are folded already, so they are written as lexemes and pass by Postgres's parser and dictionaries. */
function lexeme(term: string): string {
  return `'${term.slice(0, TERM_LENGTH).toWellFormed().replace(/['\\]/g, "$&$&")}'`;
}

function vectorsOf({ title, headings, body }: Terms): string[] {
  const uses = new Map<string, string[]>();
  for (const [weight, terms] of Object.entries({ A: title, B: headings, D: body })) {
    for (const term of terms) {
      const places = uses.get(term) ?? [];
      if (places.length < USES) uses.set(term, [...places, `${places.length + 1}${weight}`]);
    }
  }
  const vectors = [""];
  for (const [term, places] of uses) {
    if ((vectors.at(-1)?.length ?? 0) > VECTOR_LENGTH) vectors.push("");
    vectors[vectors.length - 1] += `${lexeme(term)}:${places} `;
  }
  return vectors;
}

/** The search index as tsvectors under a GIN index. */
export class PostgresSearch implements SearchIndex {
  readonly #db: Postgres;

  constructor(db: Postgres) {
    this.#db = db;
  }

  async version(): Promise<number> {
    return Number((await this.#db.get<{ value: string }>("SELECT value FROM settings WHERE name = 'search'"))?.value);
  }

  async entries(): Promise<Map<string, IndexEntry>> {
    const sql = "SELECT id, stamp, digest, problem FROM search_documents";
    const rows = await this.#db.all<{ id: string; stamp: string; digest: string; problem: string | null }>(sql);
    return new Map(
      rows.map(({ id, problem, ...entry }) => [id, { ...entry, ...(problem && { problem: JSON.parse(problem) }) }]),
    );
  }

  apply(changes: IndexChange[]): Promise<void> {
    return this.#db.transaction(async () => {
      // Do this first, since its row lock makes concurrent indexers take turns.
      await this.#db.run("UPDATE settings SET value = (value::bigint + 1)::text WHERE name = 'search'");
      for (const change of changes) await this.#apply(change);
    });
  }

  async find({ terms, prefixes = [], need }: IndexQuery, limit: number): Promise<string[]> {
    const queries = [...new Set(terms)].map((term) => lexeme(term) + (prefixes.includes(term) ? ":*" : ""));
    // A term counts for more the fewer documents have it.
    const sql = `SELECT id FROM (
        SELECT id, max(ts_rank(terms, query::tsquery, 1)) / ln(2 + count(*) OVER (PARTITION BY query)) AS score
        FROM unnest($1::text[]) query JOIN search_terms ON terms @@ query::tsquery GROUP BY id, query
      ) hits GROUP BY id HAVING count(*) >= $2 ORDER BY sum(score) DESC, id LIMIT $3`;
    const rows = await this.#db.all<{ id: string }>(sql, queries, need === "all" ? queries.length : 1, limit);
    return rows.map(({ id }) => id);
  }

  text(id: string): Promise<Searchable | undefined> {
    return this.#db.body("SELECT body FROM search_documents WHERE id = $1", id);
  }

  async #apply(change: IndexChange): Promise<void> {
    const [db, { id }] = [this.#db, change];
    if ("restamp" in change) {
      await db.run(
        "UPDATE search_documents SET stamp = $2 WHERE id = $1 AND digest = $3",
        id,
        change.restamp.stamp,
        change.restamp.digest,
      );
      return;
    }
    await db.run("DELETE FROM search_documents WHERE id = $1", id);
    if ("remove" in change) return;
    const { put, content } = change;
    const texts = [put.problem, content?.text].map((value) => JSON.stringify(value));
    await db.run("INSERT INTO search_documents VALUES ($1, $2, $3, $4, $5)", id, put.stamp, put.digest, ...texts);
    if (content)
      await db.run("INSERT INTO search_terms SELECT $1, unnest($2::text[])::tsvector", id, vectorsOf(content.terms));
  }
}
