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
import { WaitingSockets } from "./waiting-sockets.js";

/** Hocuspocus sends `reason` to the client, and logs only an error that has a message. */
function denial(reason: string, code?: number): Error {
  return Object.assign(new Error(""), { reason, code });
}

/** Hocuspocus's hooks. `start` is called again after a failure, since Postgres may be up by then. */
export function extensionOf(secret: string, log: Log, start: (instance: Hocuspocus) => Promise<RoomNode>): Extension {
  const guests = new WeakMap<Connection, RoomConnection>();
  const arrivals = new WaitingSockets();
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

    // A node that nobody joins still writes back what a dead one left.
    async onConfigure({ instance }): Promise<void> {
      await started(instance).catch((error) => log("The room node could not start.", { reason: messageOf(error) }));
    },

    async onAuthenticate({ token, documentName, connectionConfig, request }): Promise<object> {
      const claims = await verifyTicket(token, secret, documentName);
      if (!claims) throw denial("invalid-ticket");
      connectionConfig.readOnly ||= !claims.write;
      arrivals.add(request.socket, documentName);
      return { coscribe: { user: claims.user, write: claims.write } };
    },

    async connected({ request, documentName }): Promise<void> {
      arrivals.remove(request.socket, documentName);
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
        // Hocuspocus would leave its timer running.
        document.destroy();
        arrivals.turnAway(documentId, error instanceof CoscribeError && error.code === "SOURCE_UNAVAILABLE");
        const badId = error instanceof CoscribeError && error.path === "/documentId";
        throw denial(badId ? BAD_DOCUMENT : "unavailable");
      }
    },

    async beforeHandleMessage({ connection, document, documentName, update, requestParameters }): Promise<void> {
      try {
        const replica = node?.replicaOf(document);
        if (!replica) throw new Refusal(CLOSE.unavailable, "The room is closed.");
        const wantsReceipts = requestParameters.get(RECEIPTS.parameter) === RECEIPTS.version;
        const guest = guests.get(connection) ?? new RoomConnection(connection, replica, wantsReceipts);
        guests.set(connection, guest);
        await guest.receive(update);
      } catch (error) {
        const { webSocket, context } = connection;
        const refusal = error instanceof Refusal ? error : new Refusal(CLOSE.unavailable, "The room is unavailable.");
        if (webSocket.readyState === webSocket.OPEN)
          log("A connection was closed.", {
            documentId: documentName,
            user: context.coscribe?.user,
            reason: messageOf(error),
          });
        // Only when its socket closes does a provider connect again, and send what the room lacks.
        webSocket.close(refusal.code, refusal.message);
        // The message goes no further. Throwing would do that too, and print a stack for each one behind it.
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
