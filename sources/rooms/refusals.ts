import { CoscribeError } from "../../src/document/errors.js";
import { CLOSE, OVERTAKEN } from "../../src/room/protocol/frames.js";

/** Why a socket is gone: a close code, the HTTP status of a refused upgrade, or a fault of the network. */
export interface Loss {
  code?: number;
  status?: number;
  /** Never the server's own words or the URL, which may hold a ticket or a password. */
  fault?: string;
  /** With `CLOSE.forbidden`: only writing was denied. */
  mayRead?: boolean;
}

export function roomReset(message = "The room was reset, and has a new history."): CoscribeError {
  return new CoscribeError("ROOM_RESET", message, { hint: "Read the document again to see which edits it has." });
}

export function rejected(reason: string): CoscribeError {
  if (reason === "lineage-mismatch") return roomReset();
  return new CoscribeError("REJECTED", `The room refused the edit (${reason}).`, { details: { reason } });
}

export function refusesTicket({ code, status }: Loss): boolean {
  return code === CLOSE.badTicket || status === 401;
}

export function ticketRefused(isAppToken = false): CoscribeError {
  if (isAppToken) {
    return new CoscribeError("FORBIDDEN", "The room server refused the token, or the lack of one.", {
      hint: "Set COSCRIBE_SYNC_TOKEN to a token that the app's server accepts for this document. It may have expired.",
    });
  }
  return new CoscribeError("FORBIDDEN", "The room server refused the ticket.", {
    hint: "Tickets must be signed with the room server's secret, and the two clocks must agree.",
  });
}

/** The error for a loss that connecting again cannot mend. */
export function finalError({ code, status, mayRead }: Loss): CoscribeError | undefined {
  if (status === 403) {
    return new CoscribeError("FORBIDDEN", "The room server refused the connection (HTTP 403).", {
      hint: "--origin must be an origin that the room server allows.",
    });
  }
  switch (code) {
    case CLOSE.forbidden:
      if (mayRead)
        return new CoscribeError("FORBIDDEN", "The room server lets this caller read this document, and not write it.");
      return new CoscribeError("FORBIDDEN", "The room server denies access to this document.");
    case CLOSE.badDocument:
      return badDocumentId("For a Markdown document, the room server needs --markdown, or the option markdown: true.");
    case CLOSE.moved:
      return roomReset("The document was renamed or deleted, and its room has gone with it.");
    case CLOSE.tooLarge:
      return rejected("oversized-update");
    case CLOSE.invalidUpdate:
      return rejected("invalid-update");
    case CLOSE.overtaken:
      return rejected(OVERTAKEN);
    case CLOSE.journalFull:
      return rejected("journal-full");
    case CLOSE.textMessage:
      return rejected("unsupported-data");
    default:
      return undefined;
  }
}

export function badDocumentId(hint?: string): CoscribeError {
  return new CoscribeError("INVALID_ARGS", "The room server does not accept this document id.", { hint });
}

/** Whether the server is there, and may well accept the next try. */
export function isPassing({ code, status }: Loss): boolean {
  return code !== undefined || status === 429 || status === 503;
}

export function unavailable({ code, status, fault }: Loss): CoscribeError {
  const why = fault ?? (status ? `HTTP ${status}` : `close code ${code}`);
  return new CoscribeError("SOURCE_UNAVAILABLE", `The room server is unavailable (${why}).`, {
    hint: status === 404 ? "The sync URL includes the route, as in wss://example.com/sync." : undefined,
  });
}
