import { parseSource } from "../sources/index.js";
import { analyticsChoices } from "../src/toolkit/analytics.js";
import { DEFAULT_ADDRESS, httpChoices } from "../src/toolkit/http/options.js";
import type { Setting, Settings } from "../src/toolkit/settings.js";
import type { ServerOptions } from "./options.js";
import { roomOptionsOf, roomSettings } from "./rooms.js";

export const settings: Setting[] = [
  {
    flag: "--source <spec>",
    env: "COSCRIBE_SOURCE",
    description: "Where documents live: files:<folder> or endpoint:<url>",
  },
  { flag: "--source-list <url>", description: "The list route of an endpoint source" },
  { flag: "--source-timeout-ms <ms>", description: "How long an endpoint source may take to answer (default 15000)" },
  {
    env: ["COSCRIBE_DOC_ENDPOINT_AUTH", "BLOK_DOC_ENDPOINT_AUTH"],
    secret: true,
    description: "The Authorization header for an endpoint source",
  },
  ...roomSettings,
  { flag: "--principal <name>", description: "Who the caller is over stdio and in a terminal (default local)" },
  {
    flag: "--schema <mode>",
    choices: ["mixed", "envelope", "full"],
    description: "How much the execute tool spells out (default mixed)",
  },
  { flag: "--tool-prefix <word>", description: "The start of each tool's name (default doc)" },
  {
    flag: "--dialect <name>",
    choices: ["blok2", "blok1", "editorjs"],
    description: "The dialect of new and ambiguous documents",
  },
  { flag: "--handle-idle-ms <ms>", description: "Idle time before a handle's memory is freed (default 600000)" },
  { flag: "--max-handles <n>", description: "Open handles in memory per principal (default 8)" },
  {
    flag: "--http [host:port]",
    env: ["COSCRIBE_HTTP", "BLOK_MCP_HTTP"],
    description: `Serve Streamable HTTP in place of stdio (default ${DEFAULT_ADDRESS})`,
  },
  { flag: "--authorize <module|url>", description: "Decides who may read and write each document" },
  { flag: "--allow-all", description: "With --read-only, let every HTTP caller read every document" },
  { env: "COSCRIBE_DATA_DIR", description: "Where history is kept (default: the system's data folder)" },
];

export function optionsOf(given: Settings): ServerOptions {
  const source = given.text("source");
  const endpoint = {
    list: given.text("source-list"),
    endpointAuth: given.text("COSCRIBE_DOC_ENDPOINT_AUTH")?.trim(),
    timeoutMs: given.integer("source-timeout-ms"),
  };
  return {
    source: source === undefined ? undefined : parseSource(source, endpoint),
    ...httpChoices(given),
    analytics: analyticsChoices(given),
    authorize: given.text("authorize"),
    allowAll: given.on("allow-all"),
    readOnly: given.on("read-only"),
    ...roomOptionsOf(given),
    principal: given.text("principal"),
    schema: given.text("schema") as ServerOptions["schema"],
    toolPrefix: given.text("tool-prefix"),
    dialect: given.text("dialect") as ServerOptions["dialect"],
    handleIdleMs: given.integer("handle-idle-ms"),
    maxHandlesPerPrincipal: given.integer("max-handles"),
    dataDir: given.text("COSCRIBE_DATA_DIR"),
  };
}
