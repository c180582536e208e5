import type { Client } from "pg";
import { type Settings, setUpSession } from "./session.js";

const RETRY_MS = 500;

/** One connection that hears which documents were written. It is opened by the first watcher, and again after a drop. */
export class Listener {
  readonly #connect: () => Client;
  readonly #channel: string;
  readonly #settings: Settings;
  readonly #watchers = new Map<string, Set<() => void>>();
  #client: Client | undefined;
  #ready: Promise<void> | undefined;
  #closed = false;

  constructor(connect: () => Client, channel: string, settings: Settings) {
    this.#connect = connect;
    this.#channel = channel;
    this.#settings = { ...settings, idle_session_timeout: 0 };
  }

  /** Resolves once LISTEN is active, or once this attempt to connect has failed. */
  async watch(documentId: string, watcher: () => void): Promise<() => void> {
    const own = (): void => watcher();
    const watchers = (this.#watchers.get(documentId) ?? new Set()).add(own);
    this.#watchers.set(documentId, watchers);
    this.#ready ??= this.#listen();
    await this.#ready;
    return (): void => {
      if (watchers.delete(own) && watchers.size === 0) this.#watchers.delete(documentId);
    };
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#ready;
    await this.#client?.end();
  }

  async #listen(again = false): Promise<void> {
    if (this.#closed) return;
    const client = this.#connect();
    this.#client = client;
    const lost = (): void => {
      if (this.#client !== client) return;
      this.#client = undefined;
      client.end().catch(() => {});
      const retry = (): void => {
        this.#ready = this.#watchers.size > 0 ? this.#listen(true) : undefined;
      };
      setTimeout(retry, RETRY_MS).unref();
    };
    client.on("error", lost).on("notification", ({ payload = "" }) => {
      for (const watcher of this.#watchers.get(payload) ?? []) watcher();
    });
    try {
      await client.connect();
      if (!(await setUpSession(client, this.#settings))) return lost();
      await client.query(`LISTEN ${client.escapeIdentifier(this.#channel)}`);
      // Notifications were lost while disconnected, so wake every watcher.
      for (const watchers of again ? this.#watchers.values() : []) for (const watcher of watchers) watcher();
    } catch {
      lost();
    }
  }
}
