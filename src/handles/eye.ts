import type { Reader } from "../document/model.js";
import type { Bell } from "./bell.js";
import { Sighting } from "./sightings.js";
import type { Snapshot } from "./target.js";

/** Takes the sightings of one call. In a room it notes what changes between them, so that typing costs its block only. */
export class Eye {
  readonly #bell: Bell;
  #room: Reader | undefined;
  #last: Sighting | undefined;
  /** Undefined once blocks have come, gone or moved. */
  #edited: Set<string> | undefined;

  constructor(bell: Bell) {
    this.#bell = bell;
  }

  /** `known` is used as it is when it has the same revision. */
  see({ doc, revision, onChange }: Snapshot, known: Sighting | undefined): Sighting {
    const edited = this.#room === doc && this.#edited && [...this.#edited];
    if (onChange && this.#room !== doc) {
      this.#room = doc;
      const stop = onChange(({ ids, structure }) => {
        if (structure) this.#edited = undefined;
        for (const id of ids) this.#edited?.add(id);
        this.#bell.ring();
      });
      this.#bell.stops.push(stop);
    }
    if (known?.revision === revision) this.#last = known;
    else this.#last = (edited && this.#last?.edited(doc, revision, edited)) || Sighting.of(doc, revision);
    this.#edited = onChange && new Set();
    return this.#last;
  }
}
