import type { Builtin } from "./builtin.js";

/** Each is loaded only when it is run. A tool of the app's with the same command wins. */
export const BUILTINS: Builtin[] = [
  { name: "login", summary: "Say how to connect an account", load: () => import("./login.js") },
];

/** Every first word that the toolkit answers to. */
export const BUILTIN_NAMES: string[] = ["mcp", "help", ...BUILTINS.map(({ name }) => name)];
