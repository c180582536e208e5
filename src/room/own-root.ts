import * as Y from "yjs";
import { DIALECTS, type Dialect } from "../document/model.js";

/** The dialect recorded in the room's `coscribe` map, which Blok ignores. A room without one is Blok 2. */
export function roomDialect(doc: Y.Doc): Dialect {
  return DIALECTS.find((dialect) => dialect === doc.getMap("coscribe").get("dialect")) ?? "blok2";
}

export function setRoomDialect(doc: Y.Doc, dialect: Dialect): void {
  if (roomDialect(doc) !== dialect) doc.getMap("coscribe").set("dialect", dialect);
}

export function isMarkedCreated(doc: Y.Doc): boolean {
  return doc.getMap("coscribe").get("created") === true;
}

/** Marks the room's document as existing, so that an empty one is not taken for a missing one. Returns the update. */
export function markCreated(doc: Y.Doc): Uint8Array {
  const before = Y.encodeStateVector(doc);
  doc.getMap("coscribe").set("created", true);
  return Y.encodeStateAsUpdate(doc, before);
}
