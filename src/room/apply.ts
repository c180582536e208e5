import * as Y from "yjs";
import type { Changes } from "../document/changes.js";
import type { Alias } from "../document/chars.js";
import type { Op } from "../document/ops.js";
import { movedAliases, newAliases } from "./aliases.js";
import type { RoomDocument } from "./document.js";
import { applyOps } from "./write.js";

/** Applies a plan to the room, and returns its update, its changes with their characters, and an undo's aliases. */
export function applyPlan(
  room: RoomDocument,
  plan: { ops: Op[]; changes: Changes },
  undone?: { changes: Changes; chars?: unknown },
): { update: Uint8Array; changes: Changes; aliases: Alias[] } {
  const before = plan.changes.blocks.map(({ id, before: state }) => state && { ...state, chars: room.chars(id) });
  const client = room.ydoc.clientID;
  const firstClock = Y.getState(room.ydoc.store, client);
  const update = applyOps(room, plan.ops);
  const blocks = plan.changes.blocks.map((change, index) => {
    const block = room.get(change.id);
    const after = change.after && block ? { ...change.after, block, chars: room.chars(change.id) } : null;
    return { ...change, before: before[index] ?? null, after };
  });

  const targets = new Map(undone?.chars ? undone.changes.blocks.map((change) => [change.id, change]) : []);
  const aliases = blocks.flatMap(({ id, after: result }) => {
    const { before: wanted, after = null } = targets.get(id) ?? {};
    if (!wanted || !result) return [];
    const isNew = (by: number, clock: number): boolean => by === client && clock >= firstClock;
    const moved = after ? movedAliases(room.catalog, wanted, after) : [];
    return [...moved, ...newAliases(room.catalog, { wanted, undone: after, result }, isNew)];
  });
  return { update, changes: { ...plan.changes, blocks }, aliases };
}
