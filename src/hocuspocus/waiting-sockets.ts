import type { Socket } from "node:net";

/** The sockets that wait for a room to open. Hocuspocus loads it once for them all, and names none of them to that hook. */
export class WaitingSockets {
  readonly #rooms = new Map<Socket, Set<string>>();

  /** A host that calls `handleConnection` itself may give a request with no socket. */
  add(socket: Socket | undefined, documentId: string): void {
    if (!socket || socket.destroyed) return;
    if (!this.#rooms.has(socket)) socket.once("close", () => this.#rooms.delete(socket));
    this.#rooms.set(socket, (this.#rooms.get(socket) ?? new Set<string>()).add(documentId));
  }

  remove(socket: Socket, documentId: string): void {
    this.#rooms.get(socket)?.delete(documentId);
  }

  /** A provider that is denied asks again only when its socket closes, so `tryAgain` closes it, after the denial. */
  turnAway(documentId: string, tryAgain: boolean): void {
    for (const [socket, rooms] of this.#rooms) {
      if (rooms.delete(documentId) && tryAgain) setImmediate(() => socket.end());
    }
  }
}
