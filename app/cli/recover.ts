import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { CoscribeError } from "../../src/document/errors.js";
import { saveStranded } from "../../src/engine/recovery.js";
import { describeStranded, type Stranded, strandedRooms } from "../../src/engine/stranded.js";
import { statePrefix } from "../../src/state/location.js";
import type { RoomStatus } from "../../src/state/rooms.js";
import { type LeftBehind, leftBehind, peek } from "../../src/state/sqlite/peek.js";
import { SqliteState } from "../../src/state/sqlite/state.js";
import { isStranded } from "../../src/store/room-owner.js";
import { closeStore, type Store } from "../../src/store/stored-file.js";
import { UsageError } from "../../src/toolkit/errors.js";
import type { HandlerContext } from "../../src/toolkit/tool.js";
import type { Engine } from "../../src/tools/context.js";
import type { ServerOptions } from "../options.js";
import { openStore } from "../store.js";

interface Request {
  ref?: string;
  to?: string;
  from?: string;
  discard?: boolean;
  confirm?: boolean;
}

type Listed = Stranded & { folder?: string };

export type Recovered = { stranded: Listed[]; written?: string[] } | { ref: string; savedTo?: string; remains?: true };

/** `prefix` is set for a room in the state of another folder. */
type Found = { listed: Listed; room: RoomStatus; prefix?: string };

export async function recover(
  request: Request,
  options: ServerOptions,
  ctx: Engine & HandlerContext,
): Promise<Recovered> {
  const { ref, to, discard } = request;
  const acts = to !== undefined || discard === true;
  if (acts !== (ref !== undefined) || (to !== undefined && discard))
    throw new UsageError("Give a ref with either --to <document> or --discard, or none of them for the list.");
  if (acts && ctx.readOnly) throw new CoscribeError("READ_ONLY", "In read-only mode the edits can only be listed.");
  const { store, prefix } = await openStore(options, ctx.env, ctx.catalogs);
  try {
    const before = (await store.state.rooms.active()).filter(isStranded);
    const all = await findAll(store, prefix, request.from);
    const left = new Set(all.map(({ room }) => room.lineage));
    const written = before.filter(({ lineage }) => !left.has(lineage)).map(({ documentId }) => documentId);
    if (ref === undefined) return { stranded: all.map(({ listed }) => listed), ...(written.length > 0 && { written }) };
    return await settle(chosen(all, ref), request, store, ctx);
  } finally {
    await closeStore(store);
  }
}

async function findAll(store: Store, ownPrefix: string, from: string | undefined): Promise<Found[]> {
  const own = (await strandedRooms(store)).map((room) => ({ listed: describeStranded(room), room }));
  const others = from === undefined ? leftBehind(ownPrefix) : [stateOfFolder(dirname(ownPrefix), from)];
  const reason = "The folder is no longer there.";
  const moved = others.flatMap(({ prefix, folder, rooms }) =>
    (prefix === ownPrefix ? [] : rooms.filter(isStranded)).map((room) => ({
      listed: { ...describeStranded(room), folder, ...(!existsSync(folder) && { reason }) },
      room,
      prefix,
    })),
  );
  return [...own, ...moved];
}

function stateOfFolder(dataDir: string, given: string): LeftBehind {
  const real = (path: string): string =>
    existsSync(path) ? realpathSync.native(path) : join(real(dirname(path)), basename(path));
  const folder = real(resolve(given.replace(/^files:/, "")));
  const prefix = statePrefix(dataDir, `files:${folder}`);
  return { prefix, folder, rooms: peek(prefix).rooms };
}

function chosen(all: Found[], ref: string): Found {
  const [found, other] = all.filter(({ listed }) => listed.ref === ref || listed.documentId === ref);
  if (found && !other) return found;
  const hint = "Run `coscribe recover` for the list, and use a ref from its first column.";
  if (found) throw new UsageError(`Several documents have had the id ${JSON.stringify(ref)}.`, { hint });
  throw new CoscribeError("DOCUMENT_NOT_FOUND", `No edits are waiting under ${JSON.stringify(ref)}.`, { hint });
}

async function settle(
  { listed, room, prefix }: Found,
  { to, confirm }: Request,
  store: Store,
  ctx: Engine & HandlerContext,
): Promise<Recovered> {
  if (to === undefined && !confirm) {
    const message = `Delete the only copy of the unsaved edits of ${JSON.stringify(listed.documentId)}?`;
    const answer = await ctx.approve({ message, label: "Discard" });
    const hint = answer === "unavailable" ? "Run it at a terminal, or pass --confirm." : undefined;
    if (answer !== "approved") throw new CoscribeError("APPROVAL_REQUIRED", "Nothing was discarded.", { hint });
  }
  const other = prefix === undefined ? undefined : new SqliteState(prefix);
  try {
    const { rooms } = other ?? store.state;
    const saved = await rooms.load(room.documentId);
    if (saved?.lineage !== room.lineage)
      throw new CoscribeError("DOCUMENT_CHANGED", "The room has changed just now.", { hint: "Run it again." });
    if (to !== undefined) await saveStranded(store, await ctx.handles(), ctx.caller(ctx), saved, to);
    const dropped = await rooms.drop(saved.lineage, saved.sequence);
    const remains = !dropped && (await rooms.withLineage(saved.lineage))?.lags;
    return { ref: listed.ref, savedTo: to, ...(remains && { remains }) };
  } finally {
    await other?.close();
  }
}
