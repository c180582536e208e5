import type { IncomingMessage } from "node:http";
import {
  CLOSE,
  LARGE_FRAMES,
  NO_ECHO,
  PROTOCOL_V1,
  PROTOCOL_V2,
  Refusal,
  STATUS_FRAMES,
} from "../room/protocol/frames.js";
import { principalOf, verifyTicket } from "../room/protocol/tickets.js";
import { LIMITS } from "./limits.js";
import type { Admitted } from "./peer.js";
import { pathOf, SYNC_PATH } from "./routes.js";

/** In order of preference. */
const PROTOCOLS = [PROTOCOL_V2, PROTOCOL_V1];
const MAX_ID_LENGTH = 512;
/** Each token that might be a ticket costs a signature check. */
const MAX_TICKETS = 4;

function offeredBy(request: IncomingMessage): string[] {
  return (request.headers["sec-websocket-protocol"] ?? "").split(",").map((token) => token.trim());
}

export function protocolOf(request: IncomingMessage): string | undefined {
  const offered = offeredBy(request);
  return PROTOCOLS.find((protocol) => offered.includes(protocol));
}

/** Checks a handshake's ticket. A refusal is a close code, since a browser cannot read a WebSocket's HTTP status. */
export async function admit(request: IncomingMessage, secrets: string[]): Promise<Admitted | Refusal> {
  const documentId = documentIdOf(request);
  if (documentId === undefined) return new Refusal(CLOSE.badDocument, "bad document id");
  const tickets = offeredBy(request).filter((token) => token.split(".").length === 3);
  for (const ticket of tickets.slice(0, MAX_TICKETS)) {
    for (const secret of secrets) {
      const claims = await verifyTicket(ticket, secret, documentId);
      if (!claims) continue;
      const { user, write } = claims;
      const messageBytes = write && asksFor(request, LARGE_FRAMES) ? LIMITS.largeMessageBytes : LIMITS.messageBytes;
      return {
        documentId,
        user,
        principal: principalOf(claims),
        write,
        messageBytes,
        wantsStatus: asksFor(request, STATUS_FRAMES),
        declinesEcho: asksFor(request, NO_ECHO),
      };
    }
  }
  return new Refusal(CLOSE.badTicket, "the ticket is missing, expired, invalid or for another document");
}

function asksFor(request: IncomingMessage, { parameter, value }: { parameter: string; value: string }): boolean {
  const query = new URLSearchParams(request.url?.slice(pathOf(request).length));
  return query.get(parameter) === value;
}

function documentIdOf(request: IncomingMessage): string | undefined {
  try {
    const id = decodeURIComponent(pathOf(request).slice(SYNC_PATH.length));
    const sound = id.length <= MAX_ID_LENGTH && id.split("/").every((part) => !["", ".", ".."].includes(part));
    return sound ? id : undefined;
  } catch {
    return undefined;
  }
}
