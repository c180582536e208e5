import { parseSource } from "../sources/index.js";
import type { Setting, Settings } from "../src/toolkit/settings.js";
import type { ServerOptions } from "./options.js";
import { roomOptionsOf, roomSettings } from "./rooms.js";

export const settings: Setting[] = [
  { flag: "--source <spec>", env: "COSCRIBE_SOURCE", description: "Where documents live: files:<folder>" },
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
  { flag: "--allow-origin <url>", repeat: true, description: "Let pages from this origin connect (repeatable)" },
  { flag: "--allow-host <name>", repeat: true, description: "Accept this name in the Host header (repeatable)" },
  { env: "COSCRIBE_DATA_DIR", description: "Where history is kept (default: the system's data folder)" },
];

export function optionsOf(given: Settings): ServerOptions {
  const source = given.text("source");
  return {
    source: source === undefined ? undefined : parseSource(source),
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
