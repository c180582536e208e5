import type { Uploads } from "../commands/media/upload.js";
import type { SourceOptions } from "../sources/index.js";
import type { TicketSource } from "../sources/rooms/tickets.js";
import type { BlockType } from "../src/document/block-type.js";
import type { Dialect } from "../src/document/model.js";
import type { HostCommand } from "../src/plan/host-command.js";
import type { AgentActor, Authorize } from "../src/request/access.js";
import type { AnalyticsOptions } from "../src/toolkit/analytics.js";
import type { Auth, HttpTransport } from "../src/toolkit/http/options.js";
import type { Tool } from "../src/toolkit/tool.js";
import type { SchemaMode } from "../src/tools/context.js";

/** Everything that can be chosen about a server. The binary's flags and variables map onto this. */
export interface ServerOptions {
  /** Default: stdio. */
  transport?: { kind: "stdio" } | HttpTransport;
  /** How HTTP callers sign in. Default: none. */
  auth?: Auth;
  /** Where stored documents live. */
  source?: SourceOptions;
  /** Where handles, history and proposals are kept. Default: a Postgres source's database, else a file in `dataDir`. */
  state?: { kind: "postgres"; url: string };
  /** The room server on which documents are edited live. `url` includes its route. Default protocol: `blok`. */
  sync?: { url: string; origin?: string; protocol?: "blok" | "y-websocket" | "hocuspocus" };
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
  /** Makes every batch that writes a proposal, for a person to accept. */
  review?: boolean;
  /** Where history and handles are kept. Default: `COSCRIBE_DATA_DIR`, else the system's data folder. */
  dataDir?: string;
  /** Default: 600,000. */
  handleIdleMs?: number;
  /** Default: 8. */
  maxHandlesPerPrincipal?: number;
  /** With `page-map`, a page block's title is its document's, and agents can make and rename sub-pages. Default: `off`. */
  pageTitles?: "off" | "page-map";
  /** Whether agents may write database comments. Default: true. */
  comments?: boolean;
  /** Your own uploader, or a folder that you serve at `url`. */
  uploads?: Uploads | (Omit<Uploads, "uploader"> & { dir: string; url: string });
  /** Blok's custom tools file, or its path. */
  manifest?: object | string;
  /** Hides tools or actions, or adds guidance. Or the path of such a file. */
  overrides?: Record<string, { hidden?: boolean; hiddenActions?: string[]; guidance?: string }> | string;
  /** The rich text fields of block types that nothing else describes. */
  richTextFields?: Record<string, string[]>;
  /** From `defineCommand`. */
  commands?: HostCommand[];
  /** Your own tools, from the toolkit's `defineTool` or `fromOpenAPI`. A tool's risk decides which scope it needs. */
  tools?: Tool[];
  /** From `defineBlockType`. */
  blockTypes?: BlockType[];
}
