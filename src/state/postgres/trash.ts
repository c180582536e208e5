import type { Trashed } from "../../document/lifecycle.js";
import type { TrashCopies } from "../trash.js";
import type { Postgres } from "./connection.js";

export class PostgresTrash implements TrashCopies {
  readonly #db: Postgres;

  constructor(db: Postgres) {
    this.#db = db;
  }

  async list(): Promise<Trashed[]> {
    return (await this.#db.all<{ body: string }>("SELECT body FROM trash")).map(({ body }) => JSON.parse(body));
  }

  async get(token: string): Promise<Buffer | undefined> {
    return (await this.#db.get<{ bytes: Buffer }>("SELECT bytes FROM trash WHERE token = $1", token))?.bytes;
  }

  async add(item: Trashed, bytes: Buffer): Promise<void> {
    await this.#db.run("INSERT INTO trash VALUES ($1, $2, $3)", item.token, JSON.stringify(item), bytes);
  }

  async drop(token: string): Promise<void> {
    await this.#db.run("DELETE FROM trash WHERE token = $1", token);
  }
}
