import { openSource } from "../sources/index.js";
import { missingSource, noSource } from "../sources/none.js";
import type { Catalogs } from "../src/document/types/catalog.js";
import type { Store } from "../src/handles/stored-file.js";
import { statePrefix } from "../src/state/location.js";
import type { Env } from "../src/toolkit/tool.js";
import type { ServerOptions } from "./options.js";

/** Opens the chosen source with its state. `prefix` starts the path of every file that is kept for it. */
export async function openStore(
  options: ServerOptions,
  env: Env,
  catalogs: Catalogs,
): Promise<{ store: Store; prefix: string }> {
  const source = options.source ? await openSource(options.source) : options.sync && noSource(options.sync.url);
  if (!source) throw missingSource();
  const prefix = statePrefix(options.dataDir ?? env.COSCRIBE_DATA_DIR, source.key);
  const { SqliteState } = await import("../src/state/sqlite.js");
  return { store: { source, state: new SqliteState(prefix), catalogs, dialect: options.dialect }, prefix };
}
