import type { Socket } from "node:net";
import type { Connection, Extension, Hocuspocus } from "@hocuspocus/server";
import * as Y from "yjs";
import { CoscribeError } from "../document/errors.js";
import type { Log } from "../owned-room/opening.js";
import { CLOSE, Refusal } from "../room/protocol/frames.js";
import { BAD_DOCUMENT, RECEIPTS } from "../room/protocol/hocuspocus.js";
import { verifyTicket } from "../room/protocol/tickets.js";
import { messageOf } from "../toolkit/errors.js";
import type { RoomNode } from "./node.js";
import { RoomConnection } from "./room-connection.js";

/** Hocuspocus sends `reason` to the client, and logs only an error that has a message. */
function denial(reason: string, code?: number): Error {
  return Object.assign(new Error(""), { reason, code });
}

/** Hocuspocus's hooks. `start` is called again after a failure, since Postgres may be up by then. */
export function extensionOf(secret: string, log: Log, start: (instance: Hocuspocus) => Promise<RoomNode>): Extension {
  const roomConnections = new WeakMap<Connection, RoomConnection>();
  const waiting = new WaitingSockets();
  let starting: Promise<RoomNode> | undefined;
  let node: RoomNode | undefined;
  const started = async (instance: Hocuspocus): Promise<RoomNode> => {
    starting ??= start(instance).catch((error: unknown) => {
      starting = undefined;
      throw error;
    });
    node = await starting;
    return node;
  };

  return {
    extensionName: "Coscribe",
    // Last, so that an update which another extension refuses never reaches the journal.
    priority: 0,

    // Start at once, so that even a node with no clients writes back what a dead node left.
    async onConfigure({ instance }): Promise<void> {
      await started(instance).catch((error) => log("The room node could not start.", { reason: messageOf(error) }));
    },

    async onAuthenticate({ token, documentName, connectionConfig, request }): Promise<object> {
      const claims = await verifyTicket(token, secret, documentName);
      if (!claims) throw denial("invalid-ticket");
      connectionConfig.readOnly ||= !claims.write;
      waiting.add(request.socket, documentName);
      return { coscribe: { user: claims.user, write: claims.write } };
    },

    async connected({ request, documentName }): Promise<void> {
      waiting.remove(request.socket, documentName);
    },

    async onTokenSync({ token, documentName, connection }): Promise<void> {
      const claims = await verifyTicket(token, secret, documentName);
      if (!claims || claims.user !== connection.context.coscribe?.user) throw denial("invalid-ticket", CLOSE.badTicket);
      connection.readOnly ||= !claims.write;
    },

    async onLoadDocument({ instance, document, documentName: documentId }): Promise<void> {
      try {
        if (!((document as unknown) instanceof Y.Doc))
          throw new Error("Hocuspocus and Coscribe have different copies of yjs. Run `npm dedupe`.");
        await (await started(instance)).load(document);
      } catch (error) {
        log("The room could not be opened.", { documentId, reason: messageOf(error) });
        // Hocuspocus does not destroy a document that failed to load, which would leave its timer running.
        document.destroy();
        waiting.turnAway(documentId, error instanceof CoscribeError && error.code === "SOURCE_UNAVAILABLE");
        const badId = error instanceof CoscribeError && error.path === "/documentId";
        throw denial(badId ? BAD_DOCUMENT : "unavailable");
      }
    },

    async beforeHandleMessage({ connection, document, documentName, update, requestParameters }): Promise<void> {
      try {
        const replica = node?.replicaOf(document);
        if (!replica) throw new Refusal(CLOSE.unavailable, "The room is closed.");
        const wantsReceipts = requestParameters.get(RECEIPTS.parameter) === RECEIPTS.version;
        const roomConnection =
          roomConnections.get(connection) ?? new RoomConnection(connection, replica, wantsReceipts);
        roomConnections.set(connection, roomConnection);
        await roomConnection.receive(update);
      } catch (error) {
        const { webSocket, context } = connection;
        const refusal = error instanceof Refusal ? error : new Refusal(CLOSE.unavailable, "The room is unavailable.");
        if (webSocket.readyState === webSocket.OPEN)
          log("A connection was closed.", {
            documentId: documentName,
            user: context.coscribe?.user,
            reason: messageOf(error),
          });
        // Close the whole socket: only then does a provider reconnect and resend what the room lacks.
        webSocket.close(refusal.code, refusal.message);
        // Never resolve, to drop the message. Throwing would print a stack for each message queued behind it.
        await new Promise(() => {});
      }
    },

    async beforeUnloadDocument({ document }): Promise<void> {
      if (!(await node?.mayUnload(document))) throw denial("in use");
    },

    async onDestroy(): Promise<void> {
      await (await starting?.catch(() => undefined))?.stop();
    },
  };
}

/**
 * The sockets that wait for a room to load. `onLoadDocument` runs once for them all, and is not told which they are.
 */
class WaitingSockets {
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

  /**
   * Forgets a room's waiters. `tryAgain` closes their sockets after the denial, since only that makes a provider retry.
   */
  turnAway(documentId: string, tryAgain: boolean): void {
    for (const [socket, rooms] of this.#rooms) {
      if (rooms.delete(documentId) && tryAgain) setImmediate(() => socket.end());
    }
  }
}
