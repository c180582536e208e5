import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { checkLeftovers, paragraphsOf, type Read, storedIn } from "./judge.js";

/** Where a scenario's documents and state are: a scratch folder, or else the given database. It bypasses the product. */
export function scratchPlace(database?: string) {
  const root = mkdtempSync(join(tmpdir(), "coscribe-kills-"));
  const [dir, dataDir] = [join(root, "docs"), join(root, "data")];
  for (const folder of [dir, dataDir]) mkdirSync(folder);
  const pool = database ? new pg.Pool({ connectionString: database, max: 1 }) : undefined;
  const read: Read = async (wanted) => {
    if (!pool) return paragraphsOf(storedIn(dir, wanted));
    const { rows } = await pool.query("SELECT id, body FROM coscribe.documents");
    return paragraphsOf(rows.filter(({ id }) => wanted(id)).map(({ id, body }) => [id, body]));
  };
  return {
    env: { COSCRIBE_SOURCE: database ?? `files:${dir}`, COSCRIBE_DATA_DIR: dataDir },
    read,
    /** In a database, the product must have made its tables first. */
    async put(id: string, body: string) {
      if (pool) await pool.query("INSERT INTO coscribe.documents (id, body) VALUES ($1, $2)", [id, body]);
      else writeFileSync(join(dir, id.endsWith(".md") ? id : `${id}.json`), body);
    },
    checkLeftovers: () => checkLeftovers([dir, dataDir]),
    async remove() {
      await pool?.end();
      rmSync(root, { recursive: true, force: true });
    },
  };
}

export type Place = ReturnType<typeof scratchPlace>;
