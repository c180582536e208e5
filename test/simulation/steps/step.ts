import type { History } from "../history.js";

/** One thing that can happen to a document. It does it, judges it, and leaves `history.doc` true. */
export interface Step {
  /** How likely it is to come next, against the other steps. 0 where it cannot. */
  weight(history: History): number;
  run(history: History): Promise<void>;
}
