import * as Y from "yjs";
import type { Operation } from "../../src/live/link.js";
import { timeToTake } from "../../src/room/protocol/pace.js";
import type { Clocks } from "./protocol.js";
import type { RoomSocket } from "./socket.js";

interface Entry extends Operation {
  resolve(sequence: string | null): void;
  reject(error: Error): void;
}

/** The updates that the room has not confirmed. One is in flight at a time, since each builds on those before it. */
export class Outbox {
  private readonly entries: Entry[] = [];
  private route: { socket: RoomSocket; lineage: string } | undefined;
  private flying: Entry | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly receiptMs: number,
    private readonly onDelivery: () => void,
  ) {}

  get empty(): boolean {
    return this.entries.length === 0;
  }

  /** The id of the operation that awaits the room's answer. */
  get inFlight(): string | undefined {
    return this.flying?.id;
  }

  add(operation: Operation): Promise<string | null> {
    return new Promise((resolve, reject) => {
      this.entries.push({ ...operation, resolve, reject });
      this.pump();
    });
  }

  /** Starts again from the oldest update. `first` goes ahead of it, on this socket only. */
  attach(socket: RoomSocket, lineage: string, first?: Operation): void {
    this.route = { socket, lineage };
    if (first) this.launch({ ...first, resolve: () => {}, reject: () => {} });
    else this.pump();
  }

  detach(): void {
    this.route = undefined;
    this.flying = undefined;
    clearTimeout(this.timer);
  }

  confirm(id: string, sequence: string | null): void {
    const entry = this.flying;
    if (entry?.id !== id) return;
    clearTimeout(this.timer);
    this.flying = undefined;
    if (this.entries[0] === entry) this.entries.shift();
    entry.resolve(sequence);
    this.pump();
    this.onDelivery();
  }

  fail(error: Error): void {
    this.detach();
    for (const entry of this.entries.splice(0)) entry.reject(error);
  }

  /** The clocks that the room is known to have reached: those of `ydoc`, less the updates still in the outbox. */
  delivered(ydoc: Y.Doc): Clocks {
    const clocks = Y.decodeStateVector(Y.encodeStateVector(ydoc));
    for (const { update } of this.entries) {
      for (const [client, clock] of Y.parseUpdateMeta(update).from) {
        if (clock === 0) clocks.delete(client);
        else if (clock < (clocks.get(client) ?? 0)) clocks.set(client, clock);
      }
    }
    return clocks;
  }

  private pump(): void {
    if (!this.flying && this.entries[0]) this.launch(this.entries[0]);
  }

  private launch(entry: Entry): void {
    if (!this.route) return;
    const { socket, lineage } = this.route;
    const { id, update } = entry;
    this.flying = entry;
    this.timer = setTimeout(() => socket.drop({ fault: "no receipt" }), this.receiptMs + timeToTake(update));
    if (socket.acknowledges) socket.send({ type: "operation", lineage, operationId: id, update });
    else socket.send({ type: "update", update }, () => this.confirm(id, null));
  }
}
