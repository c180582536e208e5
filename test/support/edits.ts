import { command, type Loose, p } from "./folder.js";

/** Two paragraphs, `a` and `b`. */
export const twoBlocks = () => ({ blocks: [p("a", "one"), p("b", "two")] });
export const setText = (id: string, text: string) => [command("text.replace", { id, with: text })];
export const addText = (text: string) => [command("block.insert", { type: "paragraph", data: { text } })];
export const undo = (batchId?: string) => [command("history.undo", { batchId })];

/** The text of each block of a stored Blok 2 document. */
export function texts(document: Loose): string[] {
  return document.blocks.map((block: Loose) => block.data.text.map((segment: Loose) => segment.text).join(""));
}

/** A stored JSON document in full, except for when it was written and by whom. */
export function unstamped(file: string): Loose {
  return JSON.parse(file, (key, value) => (/^(time|lastEdited\w+|created\w+)$/.test(key) ? undefined : value));
}
