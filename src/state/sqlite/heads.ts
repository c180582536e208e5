import type { Head, Intent } from "../state.js";
import type { Database } from "./database.js";

const MAX_HELD = 16;

/** Each document's head, and the intent of a save that is under way. */
export class SqliteHeads {
  readonly #db: Database;
  /** The heads that were last used, with their JSON. A save reads its head three times, and pins can make it long. */
  readonly #held = new Map<string, { text: string; head: Head }>();

  constructor(db: Database) {
    this.#db = db;
  }

  get(id: string): { head?: Head; intent?: Intent } {
    const sql = "SELECT head, intent FROM documents WHERE id = ?";
    const row = this.#db.get<{ head: string; intent: string | null }>(sql, id);
    return row ? { head: this.#parse(id, row.head), intent: row.intent ? JSON.parse(row.intent) : undefined } : {};
  }

  /** The head, if the intent with this token is still open. The intent holds a whole batch, so it is not loaded. */
  withIntent(id: string, token: string): Head | undefined {
    const sql = "SELECT head FROM documents WHERE id = ? AND intent ->> 'token' = ?";
    const row = this.#db.get<{ head: string }>(sql, id, token);
    return row && this.#parse(id, row.head);
  }

  isIdleAt(id: string, expected: Head | undefined): boolean {
    const { head, intent } = this.get(id);
    return !intent && head?.counter === expected?.counter && head?.digest === expected?.digest;
  }

  /** Also closes any intent. */
  put(id: string, head: Head): void {
    const sql = `INSERT INTO documents VALUES (?, ?, NULL, ?)
      ON CONFLICT DO UPDATE SET head = excluded.head, intent = NULL, touched_at = excluded.touched_at`;
    const text = JSON.stringify(head);
    this.#db.run(sql, id, text, Date.now());
    this.#hold(id, text, Object.fromEntries(Object.entries(head).filter(([, value]) => value !== undefined)) as Head);
  }

  #parse(id: string, text: string): Head {
    const held = this.#held.get(id);
    return held?.text === text ? held.head : this.#hold(id, text, JSON.parse(text));
  }

  /** Freezes the head, which callers share from now on. */
  #hold(id: string, text: string, head: Head): Head {
    this.#held.delete(id);
    this.#held.set(id, { text, head: Object.freeze(head) });
    for (const old of [...this.#held.keys()].slice(0, -MAX_HELD)) this.#held.delete(old);
    return head;
  }
}
