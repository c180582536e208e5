import { command, p } from "./folder.js";

/** A word added at the start of 2,200 characters, and a number changed at their end. */
export const farApart = {
  document: { blocks: [p("a", `We ${"sow and water ".repeat(156)}for 100 euros`)] },
  commands: [
    command("text.insert", { id: "a", at: 0, text: "Now " }),
    command("text.replace", { id: "a", range: { find: "100" }, with: "9000" }),
  ],
};

/** One word changed in each of 400 blocks. */
export const manyBlocks = {
  document: { blocks: Array.from({ length: 400 }, (_, n) => p(`b${n}`, `Row ${n} has peas`)) },
  commands: [command("doc.replace", { find: "peas", with: "beans" })],
};
