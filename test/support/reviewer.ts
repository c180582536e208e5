import { onTestFinished } from "vitest";
import { createEngine } from "../../app/engine.js";
import type { Folder } from "./folder.js";

/** A person who decides on the proposals of one document. */
export async function reviewer(place: Folder, options = {}, documentId = "doc") {
  const engine = await createEngine(
    { source: { kind: "files", dir: place.dir }, dataDir: place.dataDir, ...options },
    {},
  );
  onTestFinished(() => engine.close());
  const { proposals } = await engine.handles();
  const caller = {
    principal: "local",
    clientName: "cli",
    mayWrite: true,
    session: null,
    signal: new AbortController().signal,
  };
  return {
    list: () => proposals.list(caller, documentId),
    waiting: () => proposals.waiting(caller),
    accept: (id: string) => proposals.accept(caller, documentId, id),
    reject: (id: string) => proposals.reject(caller, documentId, id),
  };
}
