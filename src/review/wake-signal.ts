/** Remembers that it was rung, so that an event between a look and the wait after it is not missed. */
export class WakeSignal {
  readonly stops: ((() => void) | undefined)[] = [];
  #rung = false;
  #wake: (() => void) | undefined;

  constructor(signal: AbortSignal) {
    signal.addEventListener("abort", this.notify);
    this.stops.push(() => signal.removeEventListener("abort", this.notify));
  }

  readonly notify = (): void => {
    this.#rung = true;
    this.#wake?.();
  };

  reset(): void {
    this.#rung = false;
  }

  async wait(ms: number): Promise<void> {
    const timer = setTimeout(this.notify, ms);
    await new Promise<void>((resolve) => {
      this.#wake = resolve;
      if (this.#rung) resolve();
    });
    clearTimeout(timer);
  }

  stop(): void {
    for (const stop of this.stops.splice(0)) stop?.();
  }
}
