import { isDeepStrictEqual } from "node:util";
import { CoscribeError } from "../../src/document/errors.js";
import type { Loose } from "../support/folder.js";
import { pick, type Random, seeded } from "../support/random-commands.js";

/** A broken property. Its `kind` names the property. */
export class Fault extends Error {
  constructor(
    readonly kind: string,
    readonly evidence?: unknown,
  ) {
    super(kind);
  }
}

/** One seed's case: its random choices, what it counts, and the steps that a report shows. */
export class Trial {
  readonly random: Random;
  readonly steps: [label: string, value: unknown][] = [];

  constructor(
    seed: number,
    private readonly counts: Record<string, number>,
  ) {
    this.random = seeded(seed);
  }

  chance = (share: number) => this.random() < share;
  upTo = (count: number) => Math.floor(this.random() * count);
  pick = <T>(items: readonly T[]) => pick(this.random, items);
  /** From one to `most` results of `make`. */
  some = <T>(most: number, make: () => T) => Array.from({ length: 1 + this.upTo(most) }, make);

  count(name: string): void {
    this.counts[name] = (this.counts[name] ?? 0) + 1;
  }

  note(label: string, value: unknown): void {
    this.steps.push([label, value]);
  }
}

export function check(holds: unknown, kind: string, evidence?: unknown): asserts holds {
  if (!holds) throw new Fault(kind, evidence);
}

/** Whether two values are the same JSON, whatever the order of their keys. */
export function same(a: unknown, b: unknown): boolean {
  const [first = "null", second = "null"] = [JSON.stringify(a), JSON.stringify(b)];
  return first === second || isDeepStrictEqual(JSON.parse(first), JSON.parse(second));
}

export function checkSame(found: Loose, wanted: Loose, kind: string): void {
  if (same(found, wanted)) return;
  if (!Array.isArray(found) || !Array.isArray(wanted)) throw new Fault(kind, { found, wanted });
  const at = [...found, undefined].findIndex((item, index) => !same(item, wanted[index]));
  throw new Fault(kind, { at, found: found[at], wanted: wanted[at] });
}

/** Throws `error` again unless it is one of our clear refusals. */
export function checkRefusal(error: unknown): asserts error is CoscribeError {
  if (!(error instanceof CoscribeError)) throw error;
  if (/^(INTERNAL|TOOL_ACTION_FAILED)$/.test(error.code)) throw error.cause ?? error;
}
