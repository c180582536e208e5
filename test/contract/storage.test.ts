import { join } from "node:path";
import { onTestFinished } from "vitest";
import { type CustomSource, customSource } from "../../sources/custom.js";
import { EndpointSource } from "../../sources/endpoint.js";
import { FilesSource } from "../../sources/files/index.js";
import { SqliteState } from "../../src/state/sqlite/state.js";
import { folder } from "../support/folder.js";
import { endpointHost } from "../support/servers/endpoint.js";
import { sourceContract } from "./source.js";
import { stateContract } from "./state.js";

function scratchState() {
  const state = new SqliteState(join(folder().dataDir, "state"));
  onTestFinished(() => state.close());
  return state;
}

stateContract("SQLite", async () => {
  const prefix = join(folder().dataDir, "state");
  return async () => new SqliteState(prefix);
});

sourceContract("files", async () => {
  const place = folder();
  return { source: new FilesSource(place.dir), state: scratchState(), put: place.write };
});

sourceContract("custom", async () => {
  const rows = new Map<string, { data: unknown; version: number }>();
  const put = (id: string, data: unknown) => {
    const version = (rows.get(id)?.version ?? 0) + 1;
    rows.set(id, { data, version });
    return { version };
  };
  const host: CustomSource = {
    load: (id) => rows.get(id) ?? null,
    save: (id, data, version) => ((rows.get(id)?.version ?? null) === version ? put(id, data) : "stale"),
    list({ cursor = "0", limit }) {
      const end = Number(cursor) + limit;
      const documents = [...rows.keys()].slice(Number(cursor), end).map((id) => ({ id }));
      return { documents, nextCursor: end < rows.size ? String(end) : null };
    },
  };
  return { source: customSource(host, "test"), state: scratchState(), put };
});

sourceContract("endpoint", async () => {
  const host = await endpointHost();
  return { source: new EndpointSource(host.options), state: scratchState(), put: host.put };
});
