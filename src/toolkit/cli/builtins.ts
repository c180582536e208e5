import { keepsData } from "../data/settings.js";
import type { Builtin } from "./builtin.js";

/** The commands that every app has, each loaded only when it runs. An app's tool with the same command replaces it. */
export const BUILTINS: Builtin[] = [
  { name: "which", summary: "Find the command for a task", load: () => import("./which.js") },
  { name: "schema", summary: "Print a command's JSON Schema", load: () => import("./schema.js") },
  { name: "agent-context", summary: "Describe this program as JSON", load: () => import("./agent-context.js") },
  { name: "doctor", summary: "Check the setup", load: () => import("./doctor.js") },
  { name: "completion", summary: "Print a shell's tab completion", load: () => import("./completion.js") },
  { name: "login", summary: "Say how to connect an account", load: () => import("./login.js") },
  { name: "install", summary: "Add the MCP server to a client", load: () => import("../install/command.js") },
  {
    name: "data",
    summary: "Show local data; also data sync, search, sql and clear",
    appliesTo: (tools) => tools.some(keepsData),
    load: () => import("../data/command.js"),
  },
];
