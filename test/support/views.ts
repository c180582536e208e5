import type { Agent } from "./agent.js";
import { command, type Loose } from "./folder.js";

/** Every page of a read. */
export async function pages(one: Agent, documentId: string, args: object): Promise<Loose[]> {
  const all: Loose[] = [];
  do {
    const page = await one.call("read", { documentId, ...args, cursor: all.at(-1)?.next });
    if (page.error) throw new Error(JSON.stringify(page.error));
    all.push(page);
  } while (all.at(-1).next);
  return all;
}

/** The whole tagged Markdown of a document or a part of it. */
export async function viewOf(one: Agent, documentId: string, args: object = {}): Promise<string> {
  const all = await pages(one, documentId, { format: "markdown", maxTokens: 100_000, ...args });
  return all.map((page) => page.markdown).join("");
}

export function untagged(markdown: string): string {
  return markdown.replace(/ ?\{#[^\s{}]+(?: \.[^\s{}]+)?\}/g, "");
}

export function replace(markdown: string, scope: object = {}) {
  return command("markdown.replace", { markdown, ...scope });
}
