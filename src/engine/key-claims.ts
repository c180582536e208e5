import type { Retry, State } from "../state/state.js";

type Key = Omit<Retry, "result">;

/** In Postgres each claim holds one of the pool's ten connections, and the batches that it waits for need the rest. */
const MAX_HELD = 5;
/** Postgres takes its locks from a connection that is silent for 30 seconds, and an upload may last longer. */
const KEEP_ALIVE_MS = 10_000;

/** Lets one call at a time, among all processes, run the side effects of a batch with a retry key. */
export class KeyClaims {
  readonly #state: State;
  #held = 0;
  readonly #waiting: (() => void)[] = [];

  constructor(state: State) {
    this.#state = state;
  }

  async isUsed(key: Key): Promise<boolean> {
    return (await this.#state.retry(key)) !== undefined;
  }

  async holding<T>(key: Key, work: () => Promise<T>): Promise<T> {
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
