import { openSource } from "../sources/index.js";
import type { Catalogs } from "../src/document/types/catalog.js";
import type { Store } from "../src/handles/stored-file.js";
import { statePrefix } from "../src/state/location.js";
import { NotConfiguredError } from "../src/toolkit/errors.js";
import type { Env } from "../src/toolkit/tool.js";
import type { ServerOptions } from "./options.js";

/** Opens the chosen source with its state. `prefix` starts the path of every file that is kept for it. */
export async function openStore(
  options: ServerOptions,
  env: Env,
  catalogs: Catalogs,
): Promise<{ store: Store; prefix: string }> {
  if (!options.source) {
    throw new NotConfiguredError("No source of documents is set.", {
      hint: "Pass --source files:<folder>, or set COSCRIBE_SOURCE.",
    });
  }
  const source = await openSource(options.source);
  const prefix = statePrefix(options.dataDir ?? env.COSCRIBE_DATA_DIR, source.key);
  const { SqliteState } = await import("../src/state/sqlite.js");
  return { store: { source, state: new SqliteState(prefix), catalogs, dialect: options.dialect }, prefix };
}
