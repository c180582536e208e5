import { nanoid } from "nanoid";
import { localRooms } from "../sources/rooms/local.js";
import type { Emit } from "../src/engine/events.js";
import { Handles } from "../src/engine/handles.js";
import { type Caller, cleanClientName, defaultActor } from "../src/request/access.js";
import { withSourceCaller } from "../src/store/source-caller.js";
import type { Store } from "../src/store/stored-file.js";
import type { Env, HandlerContext } from "../src/toolkit/tool.js";
import type { Engine } from "../src/tools/context.js";
import { loadAuthorize } from "./authorize.js";
import { hostLog } from "./log.js";
import type { ServerOptions } from "./options.js";
import { keptToPublished } from "./published-access.js";
import { roomsOf } from "./rooms.js";
import { openStore, sharesState } from "./store.js";
import { vocabularyOf } from "./vocabulary.js";

/** Builds the `Engine` that the tools use. The source is opened by the first call to `handles`. */
export async function createEngine(options: ServerOptions, env: Env, emit?: Emit): Promise<Engine> {
  const authorize = keptToPublished(options, await loadAuthorize(options.authorize, hostLog(options.log)));
  const { commands, catalogs } = vocabularyOf(options);
  const session = nanoid(10);
  let handles: Promise<Handles> | undefined;
  let opened: Store | undefined;

  const open = async (): Promise<Handles> => {
    const { store, prefix } = await openStore(options, env, catalogs);
    opened = store;
    // Look for a local `coscribe serve` only over stdio, and only if no sync server or ticket route is configured.
    const discovers =
      !options.sync && options.tickets?.kind !== "url" && (options.transport?.kind ?? "stdio") === "stdio";
    const rooms = discovers ? localRooms({ prefix, state: store.state }) : await roomsOf(options);
    return new Handles({
      store,
      rooms,
      pageTitles: options.pageTitles === "page-map",
      commands,
      authorize,
      emit,
      agentActor: options.agentActor,
      idleMs: options.handleIdleMs ?? 600_000,
      maxHandles: options.maxHandlesPerPrincipal ?? 8,
    });
  };

  const engine: Engine = {
    commands,
    catalogs,
    approvals: async () => (sharesState(options) ? (await engine.handles()).approvals : undefined),
    handles(): Promise<Handles> {
      // If the data folder was deleted, open the state again, to share the new one that other processes create.
      if (opened?.state.isLost?.()) {
        handles?.then((old) => old.shutDown()).catch(() => {});
        [handles, opened] = [undefined, undefined];
      }
      handles ??= open().catch((error: unknown) => {
        // Do not cache the failure: the folder or database may be there by the next call.
        handles = undefined;
        throw error;
      });
      return handles;
    },
    caller: ({ transport, identity, clientName, readOnly, signal, approve, about }: HandlerContext): Caller => ({
      principal: identity?.principal ?? options.principal ?? "local",
      clientName: cleanClientName(identity?.clientId ?? clientName),
      displayName: identity?.clientId && clientName ? cleanClientName(clientName) : undefined,
      mayWrite: !readOnly,
      session: transport === "stdio" ? session : null,
      signal,
      approve,
      about,
    }),
    asCaller<T>(call: HandlerContext, work: () => T): T {
      if (options.source?.kind !== "custom") return work();
      const { principal, clientName, displayName } = engine.caller(call);
      return withSourceCaller(
        { principal, actor: (options.agentActor ?? defaultActor)(principal, clientName, displayName) },
        work,
      );
    },
    close: async (): Promise<void> => (await handles?.catch(() => undefined))?.shutDown(),
  };
  return engine;
}
