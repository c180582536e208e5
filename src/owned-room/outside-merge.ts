import * as Y from "yjs";
import type { Catalogs } from "../document/catalog.js";
import { type BlockChange, type Changes, changedIds } from "../document/changes.js";
import { compare } from "../document/compare.js";
import { CoscribeError } from "../document/errors.js";
import type { DocumentFile } from "../document/format.js";
import type { Reader } from "../document/model.js";
import type { Op } from "../document/ops.js";
import { openFile } from "../formats/index.js";
import { Draft } from "../plan/draft.js";
import { fitNodes } from "../plan/fit-nodes.js";
import { replayChanges } from "../plan/merge/restore.js";
import { readSeededRoom } from "../room/index.js";
import type { RoomDocument } from "../room/layout.js";
import type { SavedRoom } from "../state/rooms.js";
import { sharesBlocks } from "../store/identity.js";
import { replay } from "./journal.js";
import { mergeLeftOut, mergeWhatFits } from "./partial-merge.js";
import type { RoomAsFile } from "./room-as-file.js";
import { changesWordCount } from "./word-counts.js";

/** A room's unwritten edits, merged with a document that has changed from outside. */
export interface MergedEdits {
  result: Reader;
  /** The ops that bring a replica to `result`, whether it holds the file's content or Yjs's merge of both sides. */
  opsFor(replica: RoomDocument): Op[];
  /** The changes that would restore the room's version wherever the file's won. Empty without a conflict. */
  displaced: Changes;
}

/** The document as a room last wrote or merged it, and a fork of the room at that moment. */
export function forkBase(saved: SavedRoom, catalogs: Catalogs): { base: DocumentFile; fork: RoomDocument } {
  return {
    base: openFile(saved.base.bytes, catalogs[saved.dialect], saved.base.pins),
    fork: readSeededRoom(replay(new Y.Doc(), saved, "base"), saved.dialect, catalogs),
  };
}

/**
 * Turns an outside change into a Yjs update, made on the fork as if by a peer who went offline at the last write-back.
 * It then merges with concurrent typing, which a diff against the live room would revert.
 */
export function outsideUpdate(fork: RoomDocument, changes: Changes): Uint8Array {
  return fork.apply(replayed(fork, changes));
}

/** The update that brings the room to `merged.result`, if needed: Yjs interleaves two edits of one word by letter. */
export function correction(fork: RoomDocument, room: RoomDocument, merged: MergedEdits): Uint8Array | undefined {
  const made: Uint8Array[] = [];
  // Collect the formatting clean-up that Yjs makes after the remote update too, since the ops depend on it.
  fork.ydoc.on("update", (update: Uint8Array, origin: unknown) => origin !== room && made.push(update));
  Y.applyUpdate(fork.ydoc, Y.encodeStateAsUpdate(room.ydoc, Y.encodeStateVector(fork.ydoc)), room);
  fork.repair?.();
  fork.apply(merged.opsFor(fork));
  return made.length > 0 ? Y.mergeUpdates(made) : undefined;
}

/**
 * Merges a room's unwritten edits with a changed file. In a conflict the file wins, since its writer cannot be told.
 * Edits that cancel out need this too: they leave new characters, which Yjs would mix with the file's.
 */
export function mergeEdits(room: RoomAsFile, base: DocumentFile, file: DocumentFile, outside: Changes): MergedEdits {
  const edits = room.changes();
  const asFile: MergedEdits = {
    result: file,
    opsFor: (replica) => replayed(replica, compare(replica, file)),
    displaced: edits,
  };
  // The edits have no place in a file that was overwritten with another document, though some would apply.
  if (base.size > 1 && file.size > 0 && !sharesBlocks("any", base, file, file.catalog)) return asFile;
  const ours = mergeWhatFits(file, file.catalog, edits, outside);
  // On a conflict, also merge the other way round. That follows the room's splits and joins, and may not conflict.
  // The room's move of a block that the file removes is no conflict either way, or accepting would undo the file's join.
  const theirs =
    ours.clashes.size > 0 ? mergeWhatFits(room, file.catalog, outside, edits, { removesMoved: true }) : ours;
  const result = theirs.clashes.size === 0 ? theirs.draft : ours.draft;
  if (!fitsSchema(result)) return asFile;
  const completions = mergeLeftOut(theirs, base, file, outside, edits);
  const drafts = [ours.draft, theirs.draft, ...completions];
  const touched = changedIds([edits, outside, ...drafts.map((draft) => draft.finish().changes)]);
  const differences = (from: Reader, to: Reader): Changes => {
    // Compare only touched blocks, since others may differ merely by data that a room cannot hold.
    const { blocks, page, spellings } = compare(from, to, (id) => !touched.has(id));
    return { blocks, spellings, page: page.filter(({ key }) => edits.page.some((change) => change.key === key)) };
  };
  const { blocks, page } = differences(result, completions.at(-1) ?? theirs.draft);
  // When two neighbours swap places, `compare` may report either one as moved.
  const movedTwice = edits.blocks.some(({ id, moved }) => moved && ours.clashes.has(id));
  const clashes = ({ id, before, after, moved }: BlockChange): boolean =>
    !before || !after || (movedTwice && moved === true) || ours.clashes.has(id) || theirs.clashes.has(id);
  // Words move between blocks, so accepting would lose or double some unless it changed every block whose words differ.
  const reworded = new Set(blocks.filter((change) => changesWordCount(file.catalog, change)).map(({ id }) => id));
  const kept = new Set([...blocks.filter(clashes).map(({ id }) => id), ...reworded]);
  // A cell's blocks come and go only with their table, and each of the two merges makes its own for an empty cell.
  const tables = new Set(blocks.flatMap(({ id, after }) => (after?.block.type === "table" ? [id] : [])));
  const inCells = blocks.flatMap(({ id, before, after }) => {
    const table = (before ?? after)?.block.parent ?? "";
    return (!before || !after) && tables.has(table) ? [{ id, table }] : [];
  });
  for (const { id, table } of inCells)
    if ([ours.clashes, theirs.clashes, reworded].some((ids) => ids.has(id))) kept.add(table);
  for (const { id, table } of inCells) if (!kept.has(table)) kept.delete(id);
  return {
    result,
    opsFor: (replica) => replayed(replica, differences(replica, result)),
    displaced: { blocks: blocks.filter(({ id }) => kept.has(id)), page },
  };
}

/** Two edits that Tiptap or BlockNote would take can merge into something that it would delete. */
function fitsSchema(merged: Draft): boolean {
  try {
    fitNodes(merged, true);
    return true;
  } catch (error) {
    if (error instanceof CoscribeError) return false;
    throw error;
  }
}

function replayed(room: RoomDocument, changes: Changes): Op[] {
  const draft = new Draft(room, room.catalog);
  replayChanges(draft, changes);
  return draft.finish().ops;
}
