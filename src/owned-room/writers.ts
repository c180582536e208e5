import type { RoomChange } from "../room/layout.js";
import type { RoomWriter } from "../state/records.js";
import { LAYOUT } from "../state/records.js";
import type { Sender } from "./journal.js";

/** Past this many, a writer's blocks or operations are recorded as unknown. */
const MAX_LISTED = 5000;

type Work = { name?: string; blocks: Set<string>; operations: Set<string>; recovered?: boolean };

/** Who has changed what in a room since it was last written back. */
export class RoomWriters {
  readonly #work = new Map<string, Work>();

  note({ actor, name, operationId }: Sender, { ids, structure, page }: RoomChange): void {
    if (actor === undefined) return;
    const work = this.#of(actor);
    work.name = name ?? work.name;
    for (const id of ids) work.blocks.add(id);
    if (structure || page) work.blocks.add(LAYOUT);
    if (operationId !== undefined && work.operations.size <= MAX_LISTED) work.operations.add(operationId);
  }

  /** Adds a writer found in a reloaded journal, which records who wrote but not which blocks. */
  recover(actor: string): void {
    this.#of(actor).recovered = true;
  }

  add(other: RoomWriters): void {
    for (const [actor, { name, blocks, operations, recovered }] of other.#work) {
      const work = this.#of(actor);
      work.name ??= name;
      work.recovered ||= recovered;
      for (const id of blocks) work.blocks.add(id);
      for (const id of operations) work.operations.add(id);
    }
  }

  list(): RoomWriter[] {
    return [...this.#work].map(([id, { name, blocks, operations, recovered }]) => {
      const listed = (ids: Set<string>): string[] | undefined =>
        recovered || ids.size > MAX_LISTED ? undefined : [...ids];
      return { id, name, blocks: listed(blocks), operations: listed(operations) };
    });
  }

  #of(actor: string): Work {
    const work = this.#work.get(actor) ?? { blocks: new Set(), operations: new Set() };
    this.#work.set(actor, work);
    return work;
  }
}
