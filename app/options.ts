import type { SourceOptions } from "../sources/index.js";
import type { TicketSource } from "../sources/rooms/tickets.js";
import type { Dialect } from "../src/document/model.js";
import type { AgentActor, Authorize } from "../src/handles/access.js";
import type { AnalyticsOptions } from "../src/toolkit/analytics.js";
import type { Auth, HttpTransport } from "../src/toolkit/http/options.js";
import type { SchemaMode } from "../src/tools/context.js";

/** Everything that can be chosen about a server. The binary's flags and variables map onto this. */
export interface ServerOptions {
  /** Default: stdio. */
  transport?: { kind: "stdio" } | HttpTransport;
  /** How HTTP callers sign in. Default: none. */
  auth?: Auth;
  /** Where stored documents live. */
  source?: SourceOptions;
  /** The room server on which documents are edited live. `url` includes its route. Default protocol: `blok`. */
  sync?: { url: string; origin?: string; protocol?: "blok" | "y-websocket" };
  /** Where room tickets come from. Required with `sync`. */
  tickets?: TicketSource;
  /**
   * Asked on every call, for every document that the call reads, writes or names. Only `true` allows it.
   * A string is the URL of a webhook or the path of a module.
   */
  authorize?: Authorize | string;
  /** With `readOnly`, serves every document to every HTTP caller, in place of `authorize`. */
  allowAll?: boolean;
  /** Default: off. */
  analytics?: AnalyticsOptions;
  /** Names the agent in author stamps. Default: `agent:<principal>:<clientName>`, on behalf of the principal. */
  agentActor?: AgentActor;
  /** Who the caller is over stdio. Default: `local`. */
  principal?: string;
  /** How the execute tool describes its commands. Default: `mixed`. */
  schema?: SchemaMode;
  /** Default: `doc`, as in `doc_read`. */
  toolPrefix?: string;
  /** The dialect of new documents, and of those whose shapes do not tell. */
  dialect?: Dialect;
  readOnly?: boolean;
  /** Where history and handles are kept. Default: `COSCRIBE_DATA_DIR`, else the system's data folder. */
  dataDir?: string;
  /** Default: 600,000. */
  handleIdleMs?: number;
  /** Default: 8. */
  maxHandlesPerPrincipal?: number;
  /** Blok's option. Coscribe does not look up the titles of linked pages. */
  pageTitles?: "off";
  /** Blok's option. Coscribe has no comment commands. */
  comments?: false;
}
