import * as encoding from "lib0/encoding";

export const PROTOCOL_V1 = "blok-sync.v1";
export const PROTOCOL_V2 = "blok-sync.v2";
/** The Y.Doc layout that control frames name. */
export const ROOM_FORMAT = 2;
/** The format of a room in Tiptap's or BlockNote's layout. It is far from the numbers that Blok may yet use. */
export const PROSEMIRROR_FORMAT = 1001;
export const ROOM_FORMATS = [ROOM_FORMAT, PROSEMIRROR_FORMAT];
/** The largest frame that may be sent, until a limits frame says otherwise. */
export const DEFAULT_MAX_MESSAGE_BYTES = 1 << 20;
/** The largest frame that Coscribe's rooms accept with `LARGE_FRAMES`: four times the largest document. */
export const LARGE_MESSAGE_BYTES = 256 << 20;
/** The query parameter with which a writer asks for `LARGE_MESSAGE_BYTES`. Blok's protocol ignores the query. */
export const LARGE_FRAMES = { parameter: "frames", value: "large" } as const;
/** The query parameter with which a client asks for status frames, which a stock client would log as errors. */
export const STATUS_FRAMES = { parameter: "status", value: "1" } as const;
/** The query parameter with which a version 2 client asks not to be sent its own updates. */
export const NO_ECHO = { parameter: "echo", value: "0" } as const;
/** The most bytes that an operation frame adds to its update. */
export const OPERATION_OVERHEAD = 102;
/** An update with no structs and no deletions. */
export const EMPTY_UPDATE = Uint8Array.of(0, 0);

export const CLOSE = {
  normal: 1000,
  shutdown: 1001,
  textMessage: 1003,
  policy: 1008,
  tooLarge: 1009,
  internal: 1011,
  badDocument: 4400,
  badTicket: 4401,
  forbidden: 4403,
  reset: 4409,
  moved: 4410,
  unavailable: 4503,
  /** This code and the next two are sent by `coscribe/hocuspocus`, because that protocol has no rejection frame. */
  invalidUpdate: 4422,
  overtaken: 4412,
  journalFull: 4507,
} as const;

/** The code that rejects an agent's operation because it was planned without an outside change that the room has. */
export const OVERTAKEN = "outside-change";

/** The reason that comes with `CLOSE.moved` when the document has gone to the trash. */
export const DELETED = "the document was deleted";

/** The reason that comes with `CLOSE.forbidden` when a writer may still read. */
export const READ_ONLY_NOW = "the document may only be read";

/** Ends one socket with a close code. The message is the close reason, so it must fit in 123 bytes. */
export class Refusal extends Error {
  readonly code: number;

  constructor(code: number, reason: string) {
    super(reason);
    this.code = code;
  }
}

export interface Identity {
  clientId: number;
  actorId: string;
}

/** What a Coscribe room reports about its stored document, in a status frame. */
export interface RoomHealth {
  /** Set when edits are not being saved to the document, with the reason. */
  paused?: string;
  /** No document is stored under this id. */
  missing: boolean;
}

/** One binary message of the room protocol. */
export type Frame =
  | { type: "step1"; stateVector: Uint8Array }
  | { type: "step2"; update: Uint8Array }
  | { type: "update"; update: Uint8Array }
  | { type: "awareness"; update: Uint8Array }
  | { type: "denied"; reason: string }
  | { type: "query" }
  | { type: "control"; epoch: number; format: number; lineage: string }
  | { type: "limits"; maxMessageBytes: number }
  | { type: "operation"; lineage: string; operationId: string; update: Uint8Array }
  | { type: "ack"; lineage: string; operationId: string; serverSequence: string }
  | { type: "rejection"; lineage: string; operationId: string; code: string }
  | { type: "activity" }
  | { type: "identities"; identities: Identity[] }
  | ({ type: "status" } & RoomHealth)
  | { type: "unknown"; messageType: number };

export class MalformedFrame extends Error {}

/** A frame's parts: numbers are written as varuints, and strings and bytes after their length. */
function partsOf(frame: Frame): (number | string | Uint8Array)[] {
  const json = (...keys: string[]): string => JSON.stringify(frame, keys);
  switch (frame.type) {
    case "step1":
      return [0, 0, frame.stateVector];
    case "step2":
      return [0, 1, frame.update];
    case "update":
      return [0, 2, frame.update];
    case "awareness":
      return [1, frame.update];
    case "denied":
      return [2, 0, frame.reason];
    case "query":
      return [3];
    case "control":
      return [100, json("epoch", "format", "lineage")];
    case "limits":
      return [101, json("maxMessageBytes")];
    case "operation":
      return [102, json("lineage", "operationId"), frame.update];
    case "ack":
      return [103, json("lineage", "operationId", "serverSequence")];
    case "rejection":
      return [104, json("lineage", "operationId", "code")];
    case "activity":
      return [106];
    case "identities":
      return [107, json("identities", "clientId", "actorId")];
    case "status":
      return [120, json("paused", "missing")];
    case "unknown":
      return [frame.messageType];
  }
}

export function encodeFrame(frame: Frame): Uint8Array {
  const encoder = encoding.createEncoder();
  for (const part of partsOf(frame)) {
    if (typeof part === "number") encoding.writeVarUint(encoder, part);
    else if (typeof part === "string") encoding.writeVarString(encoder, part);
    else encoding.writeVarUint8Array(encoder, part);
  }
  return encoding.toUint8Array(encoder);
}

type Check<T> = (value: unknown) => value is T;

const matching =
  (pattern: RegExp): Check<string> =>
  (value): value is string =>
    typeof value === "string" && pattern.test(value);
const isId = matching(/^[0-9a-f]{32}$/);
const isCode = matching(/^[a-z][a-z0-9-]{0,63}$/);
const isDecimal = matching(/^[1-9][0-9]{0,19}$/);
const isSequence = (value: unknown): value is string => isDecimal(value) && BigInt(value) < 2n ** 64n;
const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;
const isSize = (value: unknown): value is number => isCount(value) && value > 0;
const OPERATION = { lineage: isId, operationId: isId };

// A byte order mark is kept, so that JSON.parse refuses it.
const UTF8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** A strict decoder. lib0's reads past the end of a view and accepts bad UTF-8, and the protocol allows neither. */
class Reader {
  private at = 0;

  constructor(private readonly frame: Uint8Array) {}

  get done(): boolean {
    return this.at === this.frame.length;
  }

  number(): number {
    let value = 0;
    for (let index = 0; index < 10; index++) {
      const byte = this.frame[this.at++];
      if (byte === undefined) throw new MalformedFrame("The frame ends early.");
      value += (byte & 0x7f) * 2 ** (7 * index);
      if (byte < 0x80) return value;
    }
    throw new MalformedFrame("A number is longer than 10 bytes.");
  }

  bytes(): Uint8Array {
    const length = this.number();
    if (length > this.frame.length - this.at) throw new MalformedFrame("The frame ends early.");
    this.at += length;
    return this.frame.subarray(this.at - length, this.at);
  }

  payload(): Uint8Array {
    const bytes = this.bytes();
    if (bytes.length === 0) throw new MalformedFrame("The payload is empty.");
    return bytes;
  }

  text(): string {
    const bytes = this.bytes();
    try {
      return UTF8.decode(bytes);
    } catch {
      throw new MalformedFrame("A string is not UTF-8.");
    }
  }

  /** A JSON object with exactly the keys of `shape`, each once. */
  fields<T>(shape: { [Key in keyof T]: Check<T[Key]> }, forbidden = /[\\\s]/): T {
    const text = this.text();
    if (forbidden.test(text)) throw new MalformedFrame("The metadata has an escape or white space.");
    const value = parseObject(text);
    const checks = Object.entries<Check<unknown>>(shape);
    // No valid value holds a colon, so counting colons finds repeated and extra keys.
    if (text.split(":").length !== checks.length + 1) throw new MalformedFrame("The metadata has the wrong keys.");
    for (const [key, check] of checks) if (!check(value[key])) throw new MalformedFrame(`"${key}" is not valid.`);
    return value as T;
  }
}

function parseObject(text: string): Record<string, unknown> {
  try {
    return { ...JSON.parse(text) };
  } catch {
    throw new MalformedFrame("The metadata is not JSON.");
  }
}

function readIdentities(reader: Reader): Identity[] {
  const { identities } = parseObject(reader.text());
  if (!Array.isArray(identities)) throw new MalformedFrame('"identities" is not a list.');
  return identities.map((entry) => {
    if (!isCount(entry?.clientId) || typeof entry.actorId !== "string") {
      throw new MalformedFrame("An identity is not valid.");
    }
    return { clientId: entry.clientId, actorId: entry.actorId };
  });
}

function readFrame(reader: Reader): Frame {
  const messageType = reader.number();
  switch (messageType) {
    case 0: {
      const kind = reader.number();
      if (kind > 2) throw new MalformedFrame("Unknown kind of sync frame.");
      if (kind === 0) return { type: "step1", stateVector: reader.payload() };
      return { type: kind === 1 ? "step2" : "update", update: reader.payload() };
    }
    case 1:
      return { type: "awareness", update: reader.bytes() };
    case 2:
      if (reader.number() !== 0) throw new MalformedFrame("Unknown kind of denial.");
      return { type: "denied", reason: reader.text() };
    case 3:
      return { type: "query" };
    case 100:
      return { type: "control", ...reader.fields({ epoch: isCount, format: isCount, lineage: isId }, /\\/) };
    case 101:
      return { type: "limits", ...reader.fields({ maxMessageBytes: isSize }, /\\/) };
    case 102:
      return { type: "operation", ...reader.fields(OPERATION), update: reader.payload() };
    case 103:
      return { type: "ack", ...reader.fields({ ...OPERATION, serverSequence: isSequence }) };
    case 104:
      return { type: "rejection", ...reader.fields({ ...OPERATION, code: isCode }) };
    case 106:
      return { type: "activity" };
    case 107:
      return { type: "identities", identities: readIdentities(reader) };
    case 120: {
      const { paused, missing } = parseObject(reader.text());
      return { type: "status", missing: missing === true, ...(typeof paused === "string" && { paused }) };
    }
    default:
      return { type: "unknown", messageType };
  }
}

/** Payloads are views of `bytes`, not copies. Throws `MalformedFrame`. */
export function decodeFrame(bytes: Uint8Array): Frame {
  const reader = new Reader(bytes);
  const frame = readFrame(reader);
  if (frame.type !== "unknown" && !reader.done) throw new MalformedFrame("The frame has trailing bytes.");
  return frame;
}
