import type * as Y from "yjs";
import type { Actor } from "../request/access.js";

/** One Yjs update with the id under which it is sent, and sent again after a drop. */
export interface Operation {
  /** 32 lower-case hex digits. */
  id: string;
  update: Uint8Array;
}

/** Where the agent last wrote. */
export interface AgentCursor {
  blockId: string;
  field?: string;
  start?: number;
  end?: number;
}

/**
 * A synced connection to one room, which reconnects by itself. It serves one Y.Doc and one history: after a reset, a
 * rejection or a final refusal it has `ended`, and the caller joins again.
 */
export interface RoomLink {
  /** The link applies the room's updates to it. Local changes go out only through `send`. */
  readonly ydoc: Y.Doc;
  /** Names the room's history. */
  readonly lineage: string;
  readonly durability: "acknowledged" | "best-effort";
  /** The largest update that fits in a frame. */
  readonly maxUpdateBytes: number;
  /** Whether the socket is open and synced now. */
  readonly connected: boolean;
  /** Whether the server says that no document is stored under this id. Undefined where it does not say. */
  readonly missing?: boolean;
  /** Why the link is over: `ROOM_RESET`, `REJECTED`, `FORBIDDEN`, `VERSION_SKEW`. */
  readonly ended: Error | undefined;
  /** Why the room is not saving its edits to the document, where it says so. */
  readonly paused?: string;
  /** Whether `lineage`, as some earlier link gave it, names the history that this room has. */
  continues(lineage: string): boolean;
  /** Resolves true once connected, or false after `ms` or when the link ends. */
  whenConnected(ms: number): Promise<boolean>;
  /**
   * Delivers an update that `ydoc` has already, in the order of the calls. Resolves with the server's sequence number
   * once it is acknowledged, or with null once a best-effort room has been sent it. Rejects with `ended`.
   */
  send(operation: Operation): Promise<string | null>;
  /**
   * Brings in all that any node of the room had confirmed when this was called. False where the room cannot promise
   * that, or did not answer within `ms`.
   */
  refresh?(ms: number): Promise<boolean>;
  /**
   * Keeps the room's updates from `ydoc` until the returned function is called, as a slow line would. The connection
   * stays up meanwhile.
   */
  holdUpdates(): () => void;
  showCursor(cursor: AgentCursor): void;
  /** The verified actor behind a Yjs client id, where the room has named one. */
  actorOf(clientId: number): { id: string; name?: string } | undefined;
  /** Leaves the room, once a best-effort server has shown that it read all that was sent. Never rejects. */
  close(): Promise<void>;
}

export interface JoinRequest {
  /** Shows no presence, for one who is in the room already. */
  unseen?: boolean;
  documentId: string;
  actor: Actor;
  principal: string;
  clientName: string;
  write: boolean;
}

/** A room service. */
export interface Rooms {
  /** `remote` owns its documents for good; `local` is a `coscribe serve` on this source, which may go away. */
  readonly kind: "remote" | "local";
  /** Whether there is a service to join now. Asked on every call, so it must be cheap. */
  available(): boolean;
  /** Resolves once synced. Rejects with `ROOM_SYNC_TIMEOUT`, `FORBIDDEN`, `VERSION_SKEW` or `SOURCE_UNAVAILABLE`. */
  join(request: JoinRequest): Promise<RoomLink>;
  /** The documents that have a room open, where the service can tell. */
  openRooms?(): Promise<string[]>;
  /** Whether the stored document lacks edits that its room has, where the service can tell. */
  recordLags?(documentId: string): Promise<boolean>;
}
