import * as Y from "yjs";
import { PROTOCOL_V1 } from "../../src/room/protocol/frames.js";
import type { Clocks, Greeting, Protocol } from "./protocol.js";
import { roomReset } from "./refusals.js";

/**
 * A stock y-websocket server, which names no history. Yjs never forgets a client that has written, and a reseeded
 * room is written by new clients, so the id of one writer stands for the history.
 */
export class YWebsocketProtocol implements Protocol {
  /** The default of `ws`, on which the stock server runs. */
  readonly maxMessageBytes = 100 << 20;
  readonly framesPerSecond = Number.POSITIVE_INFINITY;
  readonly tracksActivity = false;
  private writer: number | undefined;

  constructor(private readonly ydoc: Y.Doc) {}

  get lineage(): string {
    const { store, clientID } = this.ydoc;
    // Whoever wrote most has most likely seeded the room, and every replica has that client.
    this.writer ??= [...store.clients.keys()].sort((a, b) => Y.getState(store, b) - Y.getState(store, a))[0];
    return `yjs-${this.writer ?? clientID}`;
  }

  subprotocols(ticket: string | undefined): string[] {
    return ticket ? [PROTOCOL_V1, ticket] : [];
  }

  check({ clocks }: Greeting, known: Clocks): void {
    // An empty server has only lost its memory, and gets our state back.
    if (!clocks?.size || known.size === 0) return;
    if (![...known.keys()].some((client) => clocks.has(client))) throw roomReset();
  }

  continues(lineage: string): boolean {
    const writer = Number(/^yjs-(\d+)$/.exec(lineage)?.[1]);
    return writer === this.ydoc.clientID || this.ydoc.store.clients.has(writer);
  }
}
