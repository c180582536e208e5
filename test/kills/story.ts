import { EventEmitter } from "node:events";

/** Something that the product must never do. Failures of one `kind` probably share a cause. */
export class Violation extends Error {
  constructor(
    readonly kind: string,
    detail: unknown,
  ) {
    super(`${kind}: ${typeof detail === "string" ? detail : JSON.stringify(detail)}`);
  }
}

/** What happened in one scenario. It emits `progress` each time that a writer has finished a change. */
export class Story extends EventEmitter {
  readonly lines: string[] = [];
  readonly counts: Record<string, number> = {};
  /** The batches that an answer has called durable. */
  readonly acknowledged = new Set<string>();
  readonly #start = performance.now();

  tell(line: string) {
    this.lines.push(`${String(Math.round(performance.now() - this.#start)).padStart(6)} ms  ${line}`);
  }

  count(name: string, by = 1) {
    this.counts[name] = (this.counts[name] ?? 0) + by;
  }
}
