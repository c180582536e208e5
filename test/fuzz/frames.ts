import * as decoding from "lib0/decoding";
import { readEntries, writeEntries } from "../../src/room/protocol/awareness.js";
import { decodeFrame, encodeFrame, type Frame, MalformedFrame, Refusal } from "../../src/room/protocol/frames.js";
import { check, checkSame, type Trial } from "./trial.js";

// The binary messages of a room.

const ID = "ab".repeat(16);
const update = writeEntries([
  { clientId: 300, clock: 1, state: '{"user":{"name":"é"}}' },
  { clientId: 7, clock: 2, state: "null" },
]);
const FRAMES: Frame[] = [
  { type: "step1", stateVector: update },
  { type: "step2", update },
  { type: "update", update },
  { type: "awareness", update },
  { type: "awareness", update },
  { type: "denied", reason: "nö" },
  { type: "query" },
  { type: "control", epoch: 0, format: 2, lineage: ID },
  { type: "limits", maxMessageBytes: 9 },
  { type: "operation", lineage: ID, operationId: ID, update },
  { type: "ack", lineage: ID, operationId: ID, serverSequence: "1" },
  { type: "rejection", lineage: ID, operationId: ID, code: "read-only" },
  { type: "identities", identities: [{ clientId: 7, actorId: 'agent:"é"' }] },
  { type: "status", paused: "full", missing: false },
];

/** Undefined if `read` refuses with the error that is meant for that. */
function unlessRefused<T>(trial: Trial, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof MalformedFrame || error instanceof Refusal)) throw error;
    trial.count("refused");
    return undefined;
  }
}

export function fuzzFrames(trial: Trial): void {
  const list = [...encodeFrame(trial.pick(FRAMES))];
  const byte = () => (trial.chance(0.5) ? trial.pick([0, 1, 0x22, 0x30, 0x7f, 0x80, 0xff]) : trial.upTo(256));
  trial.some(2, () => {
    const at = trial.upTo(trial.chance(0.3) ? 4 : list.length);
    if (trial.chance(0.6)) list.splice(at, 1, byte());
    else list.splice(at, trial.pick([0, 1, 99]), ...Array(trial.pick([0, 1, 9])).fill(byte()));
  });
  trial.note("frame", Buffer.from(list).toString("hex"));
  // A socket's message is a view into a larger buffer, whose other bytes must not be read.
  const bytes = Uint8Array.of(1, ...list, 1, 1, 1).subarray(1, -3);
  const frame = unlessRefused(trial, () => decodeFrame(bytes));
  if (!frame || frame.type === "unknown") return;
  trial.count("opened");
  checkSame(decodeFrame(encodeFrame(frame)), frame, "the frame changes when it is sent on");
  if (!/^(step2|update|awareness)$/.test(frame.type) || !("update" in frame)) return;

  const decoder = decoding.createDecoder(Uint8Array.from(list));
  if (decoding.readVarUint(decoder) === 0) decoding.readVarUint(decoder);
  checkSame([...frame.update], [...decoding.readVarUint8Array(decoder)], "lib0 reads another payload");
  check(!decoding.hasContent(decoder), "lib0 finds bytes after the frame");
  const entries = unlessRefused(trial, () => readEntries(frame.update));
  if (entries) checkSame(readEntries(writeEntries(entries)), entries, "the awareness changes when it is sent on");
}
