/** Runs jobs one at a time, in the order they came. */
export class Queue {
  #last: Promise<unknown> = Promise.resolve();
  size = 0;

  run<T>(job: () => Promise<T>): Promise<T> {
    this.size++;
    const result = this.#last.then(job).finally(() => this.size--);
    this.#last = result.catch(() => {});
    return result;
  }
}
