import type { RetryKey, State } from "../state/state.js";

/** In Postgres each held key takes one of the pool's ten connections, and the batches need the others. */
const MAX_HELD = 5;
/** A Postgres connection that is idle for 30 seconds can lose its lock, and an upload may take longer. */
const KEEP_ALIVE_MS = 10_000;

/** Locks an idempotency key across processes, so that concurrent retries do not both run a batch's side effects. */
export class KeyClaims {
  readonly #state: State;
  #held = 0;
  readonly #waiting: (() => void)[] = [];

  constructor(state: State) {
    this.#state = state;
  }

  async isUsed(key: RetryKey): Promise<boolean> {
    return (await this.#state.retry(key)) !== undefined;
  }

  async holding<T>(key: RetryKey, work: () => Promise<T>): Promise<T> {
    if (this.#held < MAX_HELD) this.#held++;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      return await this.#state.lock(`\\key ${JSON.stringify([key.principal, key.documentId, key.key])}`, () => {
        const timer = setInterval(() => this.isUsed(key).catch(() => {}), KEEP_ALIVE_MS).unref();
        return work().finally(() => clearInterval(timer));
      });
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#held--;
    }
  }
}
