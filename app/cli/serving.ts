import { CoscribeError } from "../../src/document/errors.js";
import { describeStranded, strandedRooms } from "../../src/engine/stranded.js";
import { claimSource } from "../../src/relay/announcement.js";
import { keptSecret, randomSecret } from "../../src/relay/secret.js";
import type { SavedRoom } from "../../src/state/rooms.js";
import type { Head } from "../../src/state/state.js";
import { newOwner } from "../../src/store/room-owner.js";
import { closeStore, type Store } from "../../src/store/stored-file.js";
import { retryWhileBusy } from "../../src/toolkit/busy-file.js";
import { messageOf, ToolError } from "../../src/toolkit/errors.js";
import type { HandlerContext } from "../../src/toolkit/tool.js";
import type { Engine } from "../../src/tools/context.js";
import { loadAuthorize } from "../authorize.js";
import type { ServerOptions } from "../options.js";
import { openStore } from "../store.js";
import { servedPage } from "./serve-page.js";

interface ServeSettings {
  host?: string;
  page: boolean;
  secret?: string;
  allowOrigins: string[];
  allowHosts: string[];
}

/** What a server carries over when its data folder is deleted and it starts again, so that open pages keep working. */
export interface Carried {
  secret: string;
  rooms: Map<string, CarriedRoom>;
}

interface CarriedRoom {
  saved: SavedRoom;
  /** The last known state of a missing document. Without it, any new file with that name would get the room's edits. */
  gone?: { head: Head; bytes: Buffer };
}

/** One run of the room server on one state. */
export interface Served {
  url: string;
  port: number;
  /** The page's token. */
  token?: string;
  hasLostData(): boolean;
  /** Stops this run, and returns what the next one needs. */
  handOver(): Promise<Carried>;
  /** Throws when a room has edits that its document lacks. */
  stop(): Promise<void>;
}

export async function startServing(
  port: number,
  { page, secret, ...listening }: ServeSettings,
  options: ServerOptions,
  context: Engine & HandlerContext,
  carried?: Carried,
): Promise<Served> {
  const { env, log, catalogs } = context;
  const authorize = await loadAuthorize(options.authorize, log);
  const { store, prefix } = await openStore(options, env, catalogs);
  const claim = await inDataFolder(prefix, () => claimSource(prefix));
  for (const [id, room] of carried?.rooms ?? []) await adopt(store, id, room);
  const key = randomSecret();
  const { startRelay } = await import("../../src/relay/index.js");
  const lasting = secret ?? (await inDataFolder(prefix, () => keptSecret(prefix, carried?.secret)));
  const site = page ? await servedPage({ options, authorize, context, store, prefix, secret: lasting }) : undefined;
  const relay = await startRelay({ ...listening, store, port, secret: [lasting, key], authorize, page: site, log });
  const announcement = {
    pid: process.pid,
    url: relay.url,
    key,
    secretGiven: secret !== undefined,
    markdown: store.source.markdown,
  };
  await inDataFolder(prefix, () => retryWhileBusy(() => claim.announce(announcement))).catch((error: unknown) =>
    relay.close().finally(() => Promise.reject(error)),
  );

  const closing = async <T>(work: () => Promise<T>): Promise<T> => {
    try {
      return await work();
    } finally {
      await site?.close();
      claim.release();
      await closeStore(store);
    }
  };
  return {
    url: relay.url,
    port: relay.port,
    token: site?.token,
    hasLostData: (): boolean => claim.isLost() || store.state.isLost?.() === true,
    handOver: (): Promise<Carried> =>
      closing(async () => {
        const open = await store.state.rooms.active();
        await relay.close().catch((error: unknown) => log(messageOf(error)));
        const rooms = new Map<string, CarriedRoom>();
        for (const { documentId } of [...open, ...(await store.state.rooms.active())]) {
          const room = await pack(store, documentId);
          if (room) rooms.set(documentId, room);
        }
        return { secret: lasting, rooms };
      }),
    stop: (): Promise<void> => closing(() => relay.close().finally(() => checkAllSaved(store, log))),
  };
}

async function pack({ state }: Store, documentId: string): Promise<CarriedRoom | undefined> {
  const [saved, { head }] = [await state.rooms.load(documentId), await state.document(documentId)];
  const bytes = head?.gone && (await state.lastBytes(documentId));
  return saved && { saved, ...(head && bytes && { gone: { head, bytes } }) };
}

async function adopt({ state }: Store, documentId: string, { saved, gone }: CarriedRoom): Promise<void> {
  const { rooms } = state;
  if (gone) {
    const head = { ...gone.head, snapshotAt: gone.head.counter };
    await state.observe(documentId, undefined, head, gone.bytes);
  }
  // With `seenAt` 0 the owner counts as dead, so the next process takes the room over.
  if (!(await rooms.status(documentId))) await rooms.create(documentId, newOwner(0), saved);
}

async function checkAllSaved(store: Store, log: HandlerContext["log"]): Promise<void> {
  const stranded = (await strandedRooms(store)).map(describeStranded);
  for (const room of stranded) log("A room has edits that its document lacks.", { ...room });
  if (stranded.length === 0) return;
  const names = stranded.map(({ documentId }) => JSON.stringify(documentId)).join(", ");
  throw new CoscribeError("SOURCE_UNAVAILABLE", `Edits of ${names} are not saved. Run \`coscribe recover\`.`);
}

async function inDataFolder<T>(prefix: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    if (cause instanceof ToolError) throw cause;
    throw new CoscribeError("SOURCE_UNAVAILABLE", `The files at ${prefix} cannot be written: ${messageOf(cause)}.`, {
      cause,
      hint: "COSCRIBE_DATA_DIR must be a writable folder with free space.",
    });
  }
}
