import type { Extension } from "@hocuspocus/server";
import { withFailuresLogged } from "./app/authorize.js";
import { checkRoomOptions } from "./app/check-options.js";
import { hostLog } from "./app/log.js";
import type { ServerOptions } from "./app/options.js";
import { openStore } from "./app/store.js";
import { vocabularyOf } from "./app/vocabulary.js";
import { extensionOf } from "./src/hocuspocus/extension.js";
import { RoomNode } from "./src/hocuspocus/node.js";
import { RoomAccess } from "./src/hocuspocus/room-access.js";
import { WriteBackWorker } from "./src/hocuspocus/write-back-worker.js";
import type { Authorize } from "./src/request/access.js";
import type { PostgresState } from "./src/state/postgres/state.js";

/**
 * The options of `coscribeRooms`. Give every node and MCP server the same values for those that they share, such as
 * `dialect` and `manifest`, since they decide how a document is laid out in its room.
 */
export interface RoomsOptions
  extends Pick<ServerOptions, "state" | "dialect" | "markdown" | "manifest" | "richTextFields" | "blockTypes">,
    Pick<ServerOptions, "editorSchema" | "editorIdAttr" | "roomField"> {
  /** Where the documents live. Any but a Postgres source needs `state`. */
  source: NonNullable<ServerOptions["source"]>;
  /** The secret that room tickets are signed with; at least 32 characters. */
  secret: string;
  /** Asked about each ticket's principal when it joins, and every 30 seconds while it stays. Default: the ticket decides. */
  authorize?: Authorize;
  /** How long after an edit the room is saved to its document. Default: 5,000. */
  writeBackMs?: number;
  /** Receives the extension's log messages. Default: JSON lines on stderr. */
  log?(message: string, fields?: Record<string, unknown>): void;
}

/**
 * A Hocuspocus extension that checks tickets, keeps each room's history in Postgres and writes its document back. Any
 * number of nodes may run it on one database. Options that are unknown or invalid throw at once.
 *
 * @example
 * new Server({ extensions: [coscribeRooms({ source: { kind: "postgres", url }, secret })] });
 */
export function coscribeRooms(options: RoomsOptions): Extension {
  checkRoomOptions(options);
  const { secret, authorize, source, writeBackMs = 5000 } = options;
  const log = hostLog(options.log);
  const { catalogs } = vocabularyOf(options);
  const access = new RoomAccess(secret, authorize && withFailuresLogged(authorize, log));
  return extensionOf(access, log, async (instance, release) => {
    const { store } = await openStore(options, process.env, catalogs);
    const worker = new WriteBackWorker(store, (store.state as PostgresState).journal, writeBackMs, log);
    return new RoomNode(instance, release, worker, source.kind === "postgres");
  });
}
