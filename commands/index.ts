import type { Command } from "../src/interpreter/command.js";
import { coreCommands } from "./core.js";

/** What the host has set up. A command that needs something missing is still listed, as unavailable. */
export interface Features {
  comments?: boolean;
}

/** Every built-in command, a family a line. */
export function commandsWith(_features: Features): Command[] {
  return [
    // The commands of every document.
    ...coreCommands,
  ];
}

export const commands: Command[] = commandsWith({});
