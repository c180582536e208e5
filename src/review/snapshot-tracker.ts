import type { Reader } from "../document/model.js";
import type { Snapshot } from "../request/open-document.js";
import { FeedSnapshot } from "./feed-snapshots.js";
import type { WakeSignal } from "./wake-signal.js";

/** Takes the sightings of one call. In a room it notes what changes between them, so that typing costs its block only. */
export class SnapshotTracker {
  readonly #bell: WakeSignal;
  #room: Reader | undefined;
  #last: FeedSnapshot | undefined;
  /** Undefined once blocks have come, gone or moved. */
  #edited: Set<string> | undefined;

  constructor(bell: WakeSignal) {
    this.#bell = bell;
  }

  /** `known` is used as it is when it has the same revision. */
  take({ doc, revision, onChange }: Snapshot, known: FeedSnapshot | undefined): FeedSnapshot {
    const edited = this.#room === doc && this.#edited && [...this.#edited];
    if (onChange && this.#room !== doc) {
      this.#room = doc;
      const stop = onChange(({ ids, structure }) => {
        if (structure) this.#edited = undefined;
        for (const id of ids) this.#edited?.add(id);
        this.#bell.notify();
      });
      this.#bell.stops.push(stop);
    }
    if (known?.revision === revision) this.#last = known;
    else this.#last = (edited && this.#last?.edited(doc, revision, edited)) || FeedSnapshot.of(doc, revision);
    this.#edited = onChange && new Set();
    return this.#last;
  }
}
