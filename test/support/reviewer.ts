import { onTestFinished } from "vitest";
import { createEngine } from "../../app/engine.js";
import type { Folder } from "./folder.js";

/** A person who decides on the proposals of the document `doc`. */
export async function reviewer(place: Folder, options = {}) {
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
    list: () => proposals.list(caller, "doc"),
    waiting: () => proposals.waiting(caller),
    accept: (id: string) => proposals.accept(caller, "doc", id),
    reject: (id: string) => proposals.reject(caller, "doc", id),
  };
}
