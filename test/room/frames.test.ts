import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { SignJWT } from "jose";
import { afterEach, describe, expect, test, vi } from "vitest";
import {
  decodeFrame,
  encodeFrame,
  type Frame,
  MalformedFrame,
  OPERATION_OVERHEAD,
} from "../../src/room/protocol/frames.js";
import { signTicket, verifyTicket } from "../../src/room/protocol/tickets.js";

const corpus = process.env.COSCRIBE_CORPUS;
const vectors = (name: string) => JSON.parse(readFileSync(join(corpus ?? "", "rooms", name), "utf8"));
const bytes = (hex: string) => new Uint8Array(Buffer.from(hex, "hex"));
const id = "ab".repeat(16);
const secret = "a secret that is long enough to sign with";

afterEach(() => vi.useRealTimers());

describe.skipIf(!corpus)("Blok's vectors", () => {
  test("every frame decodes to its fields and encodes to its bytes", () => {
    const { frames, v2 } = vectors("sync-frames.json");
    expect(frames.length + v2.frames.length).toBe(20);
    for (const vector of [...frames, ...v2.frames]) {
      const frame = decodeFrame(bytes(vector.frameHex));
      const payload = vector.payloadHex ?? vector.updateHex;
      expect(frame, vector.name).toMatchObject({
        ...(vector.control ?? vector.limits ?? vector.metadata),
        ...(vector.reason && { reason: vector.reason }),
        ...(payload && { [vector.syncType === 0 ? "stateVector" : "update"]: bytes(payload) }),
      });
      if (vector.canonical !== false) expect(encodeFrame(frame), vector.name).toEqual(bytes(vector.frameHex));
    }
  });

  test("every negative frame is malformed or unknown", () => {
    const { negative } = vectors("sync-frames.json").v2;
    expect(negative.length).toBe(22);
    for (const vector of negative) {
      if (vector.expect === "unknown") expect(decodeFrame(bytes(vector.frameHex)).type).toBe("unknown");
      else expect(() => decodeFrame(bytes(vector.frameHex)), vector.name).toThrow(MalformedFrame);
    }
  });

  test("tickets verify and sign as Blok's do", async () => {
    const { secret, compatible, expired, malformed, tampered } = vectors("tickets.json");
    const claims = { user: "u1", doc: "doc-42", write: true, exp: 4102444800 };
    expect(await verifyTicket(compatible, secret, "doc-42")).toEqual(claims);
    for (const bad of [expired, malformed, tampered]) expect(await verifyTicket(bad, secret, "doc-42")).toBeUndefined();
    vi.setSystemTime((claims.exp - 300) * 1000);
    expect(await signTicket({ secret, ...claims })).toBe(compatible);
  });
});

describe("frames", () => {
  const update = Uint8Array.of(0, 0);
  const samples: Frame[] = [
    { type: "step1", stateVector: Uint8Array.of(0) },
    { type: "step2", update },
    { type: "update", update },
    { type: "awareness", update },
    { type: "denied", reason: "nö" },
    { type: "query" },
    { type: "control", epoch: 0, format: 2, lineage: id },
    { type: "limits", maxMessageBytes: 9 },
    { type: "operation", lineage: id, operationId: id, update },
    { type: "ack", lineage: id, operationId: id, serverSequence: "1" },
    { type: "rejection", lineage: id, operationId: id, code: "read-only" },
    { type: "activity" },
    { type: "identities", identities: [{ clientId: 7, actorId: 'agent:"é":x' }] },
  ];

  test.each(samples)("$type round-trips, and is malformed when cut or extended", (frame) => {
    const encoded = encodeFrame(frame);
    expect(decodeFrame(encoded)).toEqual(frame);
    expect(() => decodeFrame(encoded.subarray(0, -1))).toThrow(MalformedFrame);
    expect(() => decodeFrame(Uint8Array.of(...encoded, 0))).toThrow(MalformedFrame);
  });

  test("a damaged frame throws nothing but MalformedFrame", () => {
    const damage = fc.property(fc.constantFrom(...samples), fc.nat(), fc.nat(255), (frame, at, byte) => {
      const encoded = encodeFrame(frame);
      encoded[at % encoded.length] = byte;
      try {
        decodeFrame(encoded);
      } catch (error) {
        expect(error).toBeInstanceOf(MalformedFrame);
      }
    });
    fc.assert(damage, { seed: 1, numRuns: 2000 });
  });

  test("an operation frame stays within its stated overhead", () => {
    const update = new Uint8Array(1 << 22);
    const frame = encodeFrame({ type: "operation", lineage: id, operationId: id, update });
    expect(frame.length - update.length).toBeLessThanOrEqual(OPERATION_OVERHEAD);
  });
});

describe("tickets", () => {
  test("a ticket holds for its secret, its document and its time only", async () => {
    const ticket = await signTicket({ secret, user: "ada", doc: "a/b é", ttlSeconds: 60 });
    const claims = await verifyTicket(ticket, secret, "a/b é");
    expect(claims).toMatchObject({ user: "ada", write: false });
    expect(await verifyTicket(ticket, secret, "other")).toBeUndefined();
    expect(await verifyTicket(ticket, `${secret}!`, "a/b é")).toBeUndefined();
    vi.setSystemTime((claims?.exp ?? 0) * 1000);
    expect(await verifyTicket(ticket, secret, "a/b é")).toBeUndefined();
  });

  test.each([{ user: "" }, { exp: undefined }, { write: "yes" }])("claims with %o are refused", async (change) => {
    const ticket = await new SignJWT({ user: "ada", doc: "d", exp: 4102444800, ...change })
      .setProtectedHeader({ alg: "HS256", typ: "JWT" })
      .sign(Buffer.from(secret));
    expect(await verifyTicket(ticket, secret, "d")).toBeUndefined();
  });

  test("a short secret does not sign", async () => {
    await expect(signTicket({ secret: "short", user: "ada", doc: "d" })).rejects.toThrow("32 characters");
  });
});
