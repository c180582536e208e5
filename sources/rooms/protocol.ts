import type { Frame } from "../../src/room/protocol/frames.js";
import type { Wire } from "./socket.js";

/** A decoded state vector: the clock that a replica has reached for each Yjs client. */
export type Clocks = Map<number, number>;

/** What a server has said on a new socket. Nothing of it is applied until the protocol has accepted it. */
export interface Greeting {
  control?: Extract<Frame, { type: "control" }>;
  clocks?: Clocks;
  /** Whether the server has answered our Step1. */
  answered: boolean;
  updates: Uint8Array[];
}

/** What differs between kinds of room server. One instance serves one Y.Doc. */
export interface Protocol {
  readonly lineage: string;
  /** The room's format, where the server names one. */
  readonly format?: number;
  /** The limit to assume until the server sends its own. */
  readonly maxMessageBytes: number;
  readonly framesPerSecond: number;
  /** Whether the server knows the activity frame. */
  readonly tracksActivity: boolean;
  /** Whether the server says that no document is stored under this id. Undefined where it does not say. */
  readonly missing?: boolean;
  /** Why the room is not saving its edits, where the server says so in a message of its own. */
  readonly paused?: string;
  /** Whether the server has shown itself to be `coscribe/hocuspocus`. */
  readonly isExtension?: boolean;
  /** Where the socket goes, if not to the document's id under `base`. */
  address?(base: string): URL;
  /** Parameters to append to the URL's query. */
  readonly query?: string;
  /** The query parameter that carries an app's own token, for a protocol that has no other place for one. */
  readonly tokenParameter?: string;
  subprotocols(ticket: string | undefined): string[];
  /** For a server whose messages are not plain frames. `renew` gives a fresh ticket. */
  wire?(ticket: string | undefined, renew: () => Promise<string | undefined>): Wire;
  /** Throws if the greeting so far shows a room that cannot be joined, or one that does not continue `known`. */
  check(greeting: Greeting, known: Clocks): void;
  /** Takes the room's lineage from a complete greeting that has passed `check`. */
  adopt?(greeting: Greeting): void;
  continues(lineage: string): boolean;
}
