import type { Command } from "../src/interpreter/command.js";
import { blockCommands } from "./block.js";
import { docCommands } from "./doc.js";
import { historyCommands } from "./history.js";
import { markdownCommands } from "./markdown.js";
import { replaceEverywhere } from "./replace.js";
import { textCommands } from "./text.js";

/** The everyday commands are all among these, so a tool list loads nothing more. */
export const coreCommands: Command[] = [
  ...docCommands,
  replaceEverywhere,
  ...blockCommands,
  ...textCommands,
  ...markdownCommands,
  ...historyCommands,
];
