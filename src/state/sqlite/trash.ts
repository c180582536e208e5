import type { Trashed } from "../../document/lifecycle.js";
import type { TrashCopies } from "../trash.js";
import type { Database } from "./database.js";

export class SqliteTrash implements TrashCopies {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async list(): Promise<Trashed[]> {
    return this.#db.all<{ body: string }>("SELECT body FROM trash").map(({ body }) => JSON.parse(body));
  }

  async get(token: string): Promise<Buffer | undefined> {
    return this.#db.get<{ bytes: Buffer }>("SELECT bytes FROM trash WHERE token = ?", token)?.bytes;
  }

  async add(item: Trashed, bytes: Buffer): Promise<void> {
    const sql = "INSERT INTO trash VALUES (?, ?, ?)";
    this.#db.transaction(() => this.#db.run(sql, item.token, JSON.stringify(item), bytes), true);
  }

  async drop(token: string): Promise<void> {
    this.#db.run("DELETE FROM trash WHERE token = ?", token);
  }
}
