import type { Rooms } from "../../src/live/link.js";
import type { JoinOptions } from "./link.js";
import { type TicketSource, ticketsFor } from "./tickets.js";

export interface RemoteRoomOptions extends Pick<JoinOptions, "url" | "origin" | "protocol"> {
  tickets: TicketSource;
}

/** The rooms of a sync service. Yjs and the socket library load with the first join. */
export function remoteRooms({ tickets, ...server }: RemoteRoomOptions): Rooms {
  return {
    kind: "remote",
    available: () => true,
    join: async (request) =>
      (await import("./link.js")).joinRoom({ ...server, ticket: ticketsFor(tickets, request), request }),
  };
}
