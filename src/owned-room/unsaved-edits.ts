import type { Catalogs } from "../document/catalog.js";
import { type Changes, isEmpty } from "../document/changes.js";
import { compare } from "../document/compare.js";
import type { DocumentFile } from "../document/format.js";
import type { Reader } from "../document/model.js";
import type { RoomDocument } from "../room/layout.js";
import type { SavedRoom } from "../state/rooms.js";
import { replay } from "./journal.js";
import { forkBase, type MergedEdits, mergeEdits } from "./outside-merge.js";
import { RoomAsFile, Touched } from "./room-as-file.js";

/** The edits that a room's journal holds and its document lacks. Nothing here opens the room or writes anything. */
export class UnsavedEdits {
  /** The document as the room last wrote or merged it. */
  readonly base: DocumentFile;
  readonly #edited: RoomAsFile;

  constructor(saved: SavedRoom, catalogs: Catalogs) {
    const { base, fork } = forkBase(saved, catalogs);
    this.base = base;
    this.#edited = new RoomAsFile(base, fork, replayUnwritten(fork, saved), saved.base.removed);
  }

  /** Throws when the room is past a document's limits. */
  changes(): Changes {
    return this.#edited.changes();
  }

  /** The file that the room would have written. */
  bytes(): Buffer {
    return this.base.prepare(this.#edited, this.changes()).bytes;
  }

  /** Undefined when the edits amount to nothing. */
  mergedWith(doc: DocumentFile): MergedEdits | undefined {
    return isEmpty(this.changes()) ? undefined : mergeEdits(this.#edited, this.base, doc, this.changesTo(doc));
  }

  changesTo(doc: Reader): Changes {
    return compare(this.base, doc);
  }
}

export function replayUnwritten(room: RoomDocument, saved: SavedRoom): Touched {
  const touched = new Touched();
  const stop = room.onChange((change) => touched.add(change));
  replay(room.ydoc, saved, "unwritten");
  stop();
  return touched;
}
