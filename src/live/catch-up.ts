import type { Footprint } from "../document/chars.js";
import { CoscribeError } from "../document/errors.js";
import { shows } from "../room/footprint.js";
import type { LiveState } from "../state/live.js";
import type { Entry } from "../state/records.js";
import type { RoomLink } from "./link.js";

const REFRESH_MS = 5000;
const WAIT_MS = 3000;
/** A room without acknowledgements may have lost a batch for good, so batches older than this are not waited for. */
const LOST_AFTER_MS = 60_000;

/** Waits until this replica has the batches that other processes sent, perhaps through another room node. */
export class CatchUp {
  /** The `Sent.position` up to which the replica is known to have every batch. */
  #position = 0;

  constructor(
    private readonly link: RoomLink,
    private readonly state: LiveState,
    private readonly documentId: string,
  ) {}

  /** Resolves once the replica has every batch that had been delivered when this was called. */
  async withAll(): Promise<void> {
    if (await this.link.refresh?.(REFRESH_MS)) return;
    const recent = (await this.state.sentAfter?.(this.documentId, this.#position, Date.now() - LOST_AFTER_MS)) ?? [];
    const delivered = recent.filter(({ pending }) => !pending);
    if (!(await this.#has(delivered.flatMap(({ live }) => this.#footprints(live))))) {
      throw lagging("The room has not yet passed on an edit that another process made, so this call did nothing.");
    }
    for (const { position, pending } of recent) {
      if (pending) break;
      this.#position = position;
    }
  }

  /** Waits for one batch. Undoing a batch that the replica lacks would change nothing, yet mark it as undone. */
  async withBatch({ live }: Entry): Promise<void> {
    if (await this.#has(this.#footprints(live))) return;
    throw lagging(
      "The room has not passed on the batch to take back, so this call did nothing.",
      "Try again shortly. If the room has lost that batch, name an earlier one by its batchId.",
    );
  }

  #footprints(live: Entry["live"]): Footprint[] {
    return live?.footprint && this.link.continues(live.lineage) ? [live.footprint] : [];
  }

  #has(footprints: Footprint[]): boolean | Promise<boolean> {
    const { ydoc } = this.link;
    const hasAll = (): boolean => footprints.every((footprint) => shows(ydoc, footprint));
    if (hasAll()) return true;
    return new Promise((resolve) => {
      const finish = (): void => {
        clearTimeout(timer);
        ydoc.off("update", check);
        resolve(hasAll());
      };
      const check = (): void => (hasAll() ? finish() : undefined);
      const timer = setTimeout(finish, WAIT_MS);
      ydoc.on("update", check);
    });
  }
}

function lagging(message: string, hint = "Try again shortly."): CoscribeError {
  return new CoscribeError("ROOM_SYNC_TIMEOUT", message, { hint, details: { reason: "lagging" } });
}
