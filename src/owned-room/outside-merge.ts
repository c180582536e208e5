import * as Y from "yjs";
import type { Catalog, Catalogs } from "../document/catalog.js";
import { type BlockChange, type Changes, isEmpty } from "../document/changes.js";
import { compare } from "../document/compare.js";
import type { DocumentFile } from "../document/format.js";
import { isUnmade, POSITION } from "../document/merge/report.js";
import type { Reader } from "../document/model.js";
import type { Op } from "../document/ops.js";
import { openFile } from "../formats/index.js";
import { evidenceOf } from "../history/evidence.js";
import { Draft } from "../plan/draft.js";
import { mergeChanges } from "../plan/merge/merge.js";
import { replayChanges } from "../plan/merge/restore.js";
import { readRoom } from "../room/index.js";
import type { RoomDocument } from "../room/layout.js";
import type { SavedRoom } from "../state/rooms.js";
import { replay } from "./journal.js";
import type { RoomAsFile } from "./room-as-file.js";

/** A room's unwritten edits, merged with a document that has changed from outside. */
export interface MergedEdits {
  result: Reader;
  /** The ops that make a replica say the result. It may hold the document, or both sides as Yjs has mixed them. */
  opsFor(replica: RoomDocument): Op[];
  /** What would put the room's words where the document's have stood. Empty when the two did not clash. */
  displaced: Changes;
}

/** The document as a room last wrote or merged it, and a fork of the room at that moment. */
export function forkBase(saved: SavedRoom, catalogs: Catalogs): { base: DocumentFile; fork: RoomDocument } {
  return {
    base: openFile(saved.base.bytes, catalogs[saved.dialect]),
    fork: readRoom(replay(new Y.Doc(), saved, "base"), catalogs),
  };
}

/**
 * Applies to the fork what has happened to the file since, as a peer would who left at that moment. The update merges
 * with the typing that is still on its way to the room, which a diff against the room itself would take back.
 */
export function outsideUpdate(fork: RoomDocument, changes: Changes): Uint8Array {
  return fork.apply(replayed(fork, changes));
}

/** Yjs mixes two edits of one word letter by letter. This is the update that sets the mixture right, if it needs any. */
export function correction(fork: RoomDocument, room: RoomDocument, merged: MergedEdits): Uint8Array | undefined {
  const made: Uint8Array[] = [];
  // Yjs tidies formatting after a remote update, and the ops build on that.
  fork.ydoc.on("update", (update: Uint8Array, origin: unknown) => origin !== room && made.push(update));
  Y.applyUpdate(fork.ydoc, Y.encodeStateAsUpdate(room.ydoc, Y.encodeStateVector(fork.ydoc)), room);
  fork.apply(merged.opsFor(fork));
  return made.length > 0 ? Y.mergeUpdates(made) : undefined;
}

/** Where the two sides clash the file stands, since it has no caller to tell. Undefined when the room has no edits. */
export function mergeEdits(room: RoomAsFile, file: DocumentFile, outside: Changes): MergedEdits | undefined {
  const edits = room.changes();
  if (isEmpty(edits)) return undefined;
  const ours = mergeWhatFits(file, file.catalog, edits, outside);
  // The same merge the other way round follows the room's splits and joins, and lets the room's words stand.
  const theirs = ours.clashes.size > 0 ? mergeWhatFits(room, file.catalog, outside, edits) : ours;
  const result = theirs.clashes.size === 0 ? theirs.draft : ours.draft;
  const steps = [edits, outside, ours.draft.finish().changes, theirs.draft.finish().changes];
  const touched = new Set(steps.flatMap(({ blocks }) => blocks.map(({ id }) => id)));
  const differences = (from: Reader, to: Reader): Changes => {
    // A room drops what it cannot carry, so the rest of it is not compared.
    const { blocks, page } = compare(from, to, (id) => !touched.has(id));
    return { blocks, page: page.filter(({ key }) => edits.page.some((change) => change.key === key)) };
  };
  const { blocks, page } = differences(result, theirs.draft);
  // Of two neighbours that change places, a comparison may name either as the one that moved.
  const movedTwice = edits.blocks.some(({ id, moved }) => moved && ours.clashes.has(id));
  const clashes = ({ id, before, after, moved }: BlockChange): boolean =>
    !before || !after || (movedTwice && moved === true) || ours.clashes.has(id) || theirs.clashes.has(id);
  return {
    result,
    opsFor: (replica) => replayed(replica, differences(replica, result)),
    displaced: { blocks: blocks.filter(clashes), page },
  };
}

/** `doc` with every part of `changes` that fits. A block that some of its parts would break is left as it is. */
function mergeWhatFits(
  doc: Reader,
  catalog: Catalog,
  changes: Changes,
  since: Changes,
): { draft: Draft; clashes: Set<string | null> } {
  const evidence = evidenceOf(() => [since]);
  for (const leftOut = new Set<string>(); ; ) {
    const draft = new Draft(doc, catalog);
    const { parts, broken } = mergeChanges(draft, changes, "apply", evidence, leftOut);
    // The move of a block that has gone leaves nothing to keep.
    const unmade = parts.filter((part) => isUnmade(part) && part.field !== POSITION);
    if (broken.every((id) => leftOut.has(id))) return { draft, clashes: new Set(unmade.map(({ blockId }) => blockId)) };
    for (const id of broken) leftOut.add(id);
  }
}

function replayed(room: RoomDocument, changes: Changes): Op[] {
  const draft = new Draft(room, room.catalog);
  replayChanges(draft, changes);
  return draft.finish().ops;
}
