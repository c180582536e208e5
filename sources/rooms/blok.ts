import { CoscribeError } from "../../src/document/errors.js";
import {
  DEFAULT_MAX_MESSAGE_BYTES,
  LARGE_FRAMES,
  NO_ECHO,
  PROTOCOL_V1,
  PROTOCOL_V2,
  ROOM_FORMAT,
  ROOM_FORMATS,
  STATUS_FRAMES,
} from "../../src/room/protocol/frames.js";
import type { Greeting, Protocol } from "./protocol.js";
import { roomReset } from "./refusals.js";

/** The service allows 50. The margin is for frames that the network bunches together. */
export const FRAMES_PER_SECOND = 45;

/** Blok's `blok-sync.v2` and `v1`, in which a control frame gives the room's format and lineage. */
export class BlokProtocol implements Protocol {
  lineage = "";
  format: number | undefined;
  readonly maxMessageBytes = DEFAULT_MAX_MESSAGE_BYTES;
  readonly framesPerSecond = FRAMES_PER_SECOND;
  readonly tracksActivity = true;
  /** `coscribe serve` grants large frames to a writer, and says so in its limits frame. */
  readonly query = [LARGE_FRAMES, STATUS_FRAMES, NO_ECHO]
    .map(({ parameter, value }) => `${parameter}=${value}`)
    .join("&");

  subprotocols(ticket: string | undefined): string[] {
    return [PROTOCOL_V2, PROTOCOL_V1, ...(ticket ? [ticket] : [])];
  }

  check({ control, answered }: Greeting): void {
    if (!control) {
      if (!answered) return;
      throw new CoscribeError("VERSION_SKEW", "The room server does not speak Blok's protocol.", {
        hint: "For a stock y-websocket server, pass --sync-protocol y-websocket.",
      });
    }
    if (!ROOM_FORMATS.includes(control.format)) {
      throw new CoscribeError("VERSION_SKEW", `The room has format ${control.format}; Coscribe reads ${ROOM_FORMAT}.`, {
        hint: `Upgrade ${control.format > ROOM_FORMAT ? "Coscribe" : "the room server"}.`,
      });
    }
    if (this.lineage && control.lineage !== this.lineage) throw roomReset();
  }

  adopt({ control }: Greeting): void {
    this.lineage = control?.lineage ?? this.lineage;
    this.format = control?.format ?? this.format;
  }

  continues(lineage: string): boolean {
    return lineage === this.lineage;
  }
}
