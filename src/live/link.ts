import type * as Y from "yjs";
import type { Actor } from "../request/access.js";
import type { Person } from "../room/layout.js";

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

/** A cursor as y-prosemirror has it: two Yjs relative positions, in JSON. */
export interface Selection {
  anchor: unknown;
  head: unknown;
}

/**
 * A synced connection to one room, which reconnects by itself. It serves one Y.Doc and one lineage: after a reset, a
 * rejection or a final refusal, `ended` is set and the caller must join again.
 */
export interface RoomLink {
  /** The link applies the room's updates to it. Local changes go out only through `send`. */
  readonly ydoc: Y.Doc;
  /**
   * Identifies the room's Yjs history. It changes when the room is seeded again, and older updates then no longer
   * apply.
   */
  readonly lineage: string;
  readonly durability: "acknowledged" | "best-effort";
  /** The largest update that fits in a frame. */
  readonly maxUpdateBytes: number;
  /** Whether the socket is open and synced now. */
  readonly connected: boolean;
  /** Whether the server says that no document is stored under this id. Undefined where it does not say. */
  readonly missing?: boolean;
  /** The format that the server has named. A stock server names none. */
  readonly format?: number;
  /** Why the link is over: `ROOM_RESET`, `REJECTED`, `FORBIDDEN`, `VERSION_SKEW`. */
  readonly ended: Error | undefined;
  /** Why the room is not saving its edits to the document, where it says so. */
  readonly paused?: string;
  /** Whether the server is Coscribe's own, which merges outside changes and reads `withMergeCount`. */
  readonly countsMerges?: boolean;
  /** Whether `lineage`, taken from an earlier link, is the same Yjs history as this room's. */
  continues(lineage: string): boolean;
  /** Tries to connect now, if it is down. Resolves true once connected, or false after `ms` or when the link ends. */
  whenConnected(ms: number): Promise<boolean>;
  /**
   * Delivers an update that `ydoc` has already, in the order of the calls. Resolves with the server's sequence number
   * once it is acknowledged, or with null once a best-effort room has been sent it. Rejects with `ended`.
   */
  send(operation: Operation): Promise<string | null>;
  /**
   * Fetches every update that any node of the room had confirmed before this call. False if the server cannot guarantee
   * that, or does not answer within `ms`.
   */
  refresh?(ms: number): Promise<boolean>;
  /** Buffers incoming updates instead of applying them to `ydoc`, until the returned function is called. */
  holdUpdates(): () => void;
  /** `selection` is the same place as Tiptap and BlockNote draw it, or null where they could not. */
  showCursor(cursor: AgentCursor, selection?: Selection | null): void;
  /** The people in the room, without agents. The sender of an update that is being held is among them, with no name. */
  people(): Person[];
  /** Resolves true once someone's presence or the document may have changed, or false after `ms`. */
  whenAnyoneActs(ms: number): Promise<boolean>;
  /** The verified actor behind a Yjs client id, where the room has named one. */
  actorOf(clientId: number): { id: string; name?: string } | undefined;
  /** Leaves the room, after waiting briefly for the server to confirm what was sent. Never rejects. */
  close(): Promise<void>;
}

export interface JoinRequest {
  /** Joins without showing presence, for a person who is in the room already through the web page. */
  unseen?: boolean;
  documentId: string;
  actor: Actor;
  principal: string;
  clientName: string;
  write: boolean;
}

/** A room service. */
export interface Rooms {
  /** `remote` is a sync service that always owns its documents; `local` is a `coscribe serve`, which may stop. */
  readonly kind: "remote" | "local";
  /** Whether it is an app's own server, which takes no Coscribe ticket. Its rooms are not presumed to be Blok's. */
  readonly isApps?: boolean;
  /** Whether there is a service to join now. Asked on every call, so it must be cheap. */
  available(): boolean;
  /** Whether the server opens Markdown documents. Undefined when that is not known. */
  hasMarkdown?(): boolean | undefined;
  /** Resolves once synced. Rejects with `ROOM_SYNC_TIMEOUT`, `FORBIDDEN`, `VERSION_SKEW` or `SOURCE_UNAVAILABLE`. */
  join(request: JoinRequest): Promise<RoomLink>;
  /** The documents that have a room open, where the service can tell. */
  openRooms?(): Promise<string[]>;
  /** Whether the stored document lacks edits that its room has, where the service can tell. */
  recordLags?(documentId: string): Promise<boolean>;
}
