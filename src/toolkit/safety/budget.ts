/** A token bucket. */
export class Budget {
  readonly #burst: number;
  readonly #perMs: number;
  #left: number;
  #at = performance.now();

  constructor(burst: number, perSecond: number) {
    this.#burst = burst;
    this.#perMs = perSecond / 1000;
    this.#left = burst;
  }

  get full(): boolean {
    return this.#refill() === this.#burst;
  }

  /** How long until `take` succeeds. */
  get waitMs(): number {
    return Math.max(0, (1 - this.#refill()) / this.#perMs);
  }

  take(): boolean {
    if (this.#refill() < 1) return false;
    this.#left--;
    return true;
  }

  #refill(): number {
    const now = performance.now();
    this.#left = Math.min(this.#burst, this.#left + (now - this.#at) * this.#perMs);
    this.#at = now;
    return this.#left;
  }
}
