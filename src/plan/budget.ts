import { CoscribeError } from "../document/errors.js";
import {
  MAX_OTHER_RESULTS_BYTES,
  MAX_RESULT_BYTES,
  MAX_STEPS,
  MAX_WRITTEN_BYTES,
  STEPS_PER_FIRST_READ,
} from "../document/limits.js";
import type { Block } from "../document/model.js";
import type { Op } from "../document/ops.js";
import type { Delta } from "../document/rich/text.js";

/** The cost of each kind of work, in steps. Reading a character is one step, and the rest follow measured times. */
export const STEPS = {
  lookUp: 8,
  block: 128,
  value: 16,
  /** Calling `structuredClone`, whatever it copies. */
  clone: 1024,
  /** A character of a text that a search must fold one by one, as for accents. */
  folded: 32,
  /** A character of a field that gets a new value, and is diffed with it. */
  compared: 32,
  /** A character in a range that is reworded or formatted. */
  rewritten: 128,
  /** A match that is only counted. */
  match: 32,
  /** A match that is kept, to be rewritten. */
  keptMatch: 2048,
  /** An id that is passed or shifted in a list of siblings. */
  sibling: 0.25,
};

const OP_BYTES = 32;
/** The quotes and the comma around a JSON value. */
const VALUE_BYTES = 3;

/**
 * Counts the bytes that a batch writes, the work that it does and the size of its results, and throws past a limit. It
 * counts steps rather than time, so a batch gets the same answer on a busy machine.
 */
export class Budget {
  /** The command that is being counted. */
  #command = "";
  #turn = 0;
  #written = 0;
  #stepsLeft = MAX_STEPS;
  #answered = 0;
  #largestResult = 0;
  /** For each block, the number (`#turn`) of the command that last read it. */
  readonly #readIn = new Map<string, number>();
  /** Blocks whose first read is not yet in `#stepsLeft`. Measuring them is slow, so it waits until that runs out. */
  readonly #uncredited: Block[] = [];

  begin(command: string): void {
    this.#command = command;
    this.#turn++;
  }

  spend(steps: number): void {
    this.#stepsLeft -= steps;
    if (this.#stepsLeft < 0) this.#creditReads();
    if (this.#stepsLeft < 0) throw this.#overLimit("work", "work");
  }

  /** Counts going through a value once. */
  scan(value: unknown, times = 1): void {
    this.spend(times * this.#stepsToScan(value));
  }

  /**
   * Charges for reading a block, once per command. A first read also adds to the budget, so it grows with the document.
   */
  read(id: string, block: Block | undefined): void {
    this.spend(STEPS.lookUp);
    const last = this.#readIn.get(id);
    if (!block || last === this.#turn) return;
    this.#readIn.set(id, this.#turn);
    if (last === undefined) this.#uncredited.push(block);
    else this.spend(stepsToRead(block));
  }

  /** Charges for a block's new content, and refuses growth past the write limit before the costly diff runs. */
  update(block: Block, next: Partial<Block>): void {
    const { data = block.data, tunes = block.tunes } = next;
    const steps = this.#stepsToScan([data, tunes]);
    this.spend(steps);
    if (this.#written + steps <= MAX_WRITTEN_BYTES) return;
    this.checkRoom(sizeOf([data, tunes], VALUE_BYTES) - sizeOf([block.data, block.tunes], VALUE_BYTES));
  }

  write(op: Op): void {
    // Mark an added block as read, so that a batch cannot enlarge its budget by reading blocks that it made.
    if (op.op === "add") this.#readIn.set(op.block.id, this.#turn);
    this.#written += OP_BYTES + bytesOf(op);
    this.checkRoom(0);
  }

  /** Throws if writing `bytes` more would pass the limit. Call it before building a large value. */
  checkRoom(bytes: number): void {
    if (this.#written + bytes > MAX_WRITTEN_BYTES)
      throw this.#overLimit("written", `${mib(MAX_WRITTEN_BYTES)} written`);
  }

  /** Counts a command's result. It checks the other limits again too, in case the command caught their error. */
  end(result: object): void {
    this.spend(0);
    this.checkRoom(0);
    const bytes = sizeOf(result, VALUE_BYTES, MAX_RESULT_BYTES);
    if (bytes > MAX_RESULT_BYTES) throw this.#overLimit("reply", `${mib(MAX_RESULT_BYTES)} for one result`);
    this.#answered += bytes;
    this.#largestResult = Math.max(this.#largestResult, bytes);
    if (this.#answered - this.#largestResult > MAX_OTHER_RESULTS_BYTES)
      throw this.#overLimit("reply", `${mib(MAX_OTHER_RESULTS_BYTES)} of results besides the largest`);
  }

  #creditReads(): void {
    for (const block of this.#uncredited.splice(0)) this.#stepsLeft += (STEPS_PER_FIRST_READ - 1) * stepsToRead(block);
  }

  /** It stops counting once that is more than the batch has left. */
  #stepsToScan(value: unknown): number {
    const steps = sizeOf(value, STEPS.value, this.#stepsLeft);
    if (steps <= this.#stepsLeft) return steps;
    this.#creditReads();
    return sizeOf(value, STEPS.value, this.#stepsLeft);
  }

  #overLimit(budget: "written" | "work" | "reply", limit: string): CoscribeError {
    const message = `${this.#command} takes the batch past its budget of ${limit}. Nothing was changed.`;
    return new CoscribeError("INVALID_ARGS", message, {
      hint: "Send fewer commands at once, or give each a smaller part of the document.",
      details: { reason: "limit", budget },
    });
  }
}

function stepsToRead({ data, tunes }: Block): number {
  return STEPS.block + sizeOf(data, STEPS.value) + sizeOf(tunes, STEPS.value);
}

/** The bytes that a delta writes. */
export function deltaBytes(delta: Delta): number {
  let bytes = 0;
  for (const step of delta) {
    const written = "insert" in step ? step.insert : "marks" in step ? step.marks : undefined;
    bytes += written ? sizeOf(written, VALUE_BYTES) : 1;
  }
  return bytes;
}

function bytesOf(op: Op): number {
  const size = (value: unknown): number => sizeOf(value, VALUE_BYTES, MAX_WRITTEN_BYTES);
  if (op.op === "add") return size(op.block.data) + size(op.block.tunes);
  if (op.op === "page") return size(op.value);
  if (op.op !== "edit") return 0;
  const { edit } = op;
  if (edit.op === "text") return deltaBytes(edit.delta);
  return edit.op === "set" ? size(edit.value) : edit.op === "splice" ? size(edit.insert) : 0;
}

/** The characters of a value's strings and keys, plus `each` for every value. It stops once that passes `most`. */
export function sizeOf(value: unknown, each: number, most = Number.POSITIVE_INFINITY): number {
  if (typeof value === "string") return each + value.length;
  if (typeof value !== "object" || value === null) return each;
  let size = each;
  if (Array.isArray(value)) {
    for (let at = 0; at < value.length && size <= most; at++) size += sizeOf(value[at], each, most - size);
    return size;
  }
  for (const key in value) {
    size += key.length + sizeOf(value[key as keyof object], each, most - size);
    if (size > most) break;
  }
  return size;
}

function mib(bytes: number): string {
  return `${bytes / 2 ** 20} MiB`;
}
