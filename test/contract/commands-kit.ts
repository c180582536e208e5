import { readFileSync } from "node:fs";
import { expect } from "vitest";
import type { editing } from "../support/agent.js";
import type { Loose } from "../support/folder.js";

type Session = Pick<ReturnType<typeof editing>, "run" | "attempt" | "undo" | "redo" | "content">;

/** Puts an agent on a document, wherever that lives. */
export type Open = (document: Loose) => Session | Promise<Session>;

export const sample = (name: string): Loose =>
  JSON.parse(readFileSync(new URL(`../../fixtures/samples/${name}.json`, import.meta.url), "utf8"));

export const b = (id: string, type: string, data: object = {}, parent?: string) => ({
  id,
  type,
  data,
  ...(parent && { parent }),
});
export const run = (text: string, marks?: object) => ({ text, ...(marks && { marks }) });

/** The same one-paragraph document in each dialect. */
export const DIALECTS = {
  blok2: { blocks: [b("a", "paragraph", { text: [run("one two")] })] },
  blok1: { title: "Old", version: "1.10.1", blocks: [b("a", "paragraph", { text: "one two" })] },
  editorjs: { blocks: [b("a", "paragraph", { text: "one two" })] },
};

/** With `isMarkdown`, `open` writes the blocks of a Blok 2 document into a Markdown file. */
export function kit(open: Open, isMarkdown = false) {
  /** Runs a batch that changes the document, and checks that undo restores the content and redo repeats it. */
  const edit = async (document: Loose, ...commands: object[]) => {
    const session = await open(document);
    const before = await session.content();
    const result = await session.run(...commands);
    const after = await session.content();
    expect(after).not.toEqual(before);
    await session.undo();
    expect(await session.content(), "after undo").toEqual(before);
    await session.redo();
    expect(await session.content(), "after redo").toEqual(after);
    const row = (id: string): Loose => after.blocks.find((block) => block.id === id);
    return {
      ...after,
      result,
      first: result.results[0],
      warnings: (result.warnings ?? []).map((warning) => warning.code),
      row,
      data: (id: string): Loose => row(id).data,
      under: (id?: string) => after.blocks.filter((block) => block.parentId === id).map((block) => block.id),
    };
  };
  /** Runs a batch that must fail and change nothing, and returns its error. */
  const refuse = async (document: Loose, ...commands: object[]): Promise<Loose> => {
    const session = await open(document);
    const before = await session.content();
    const result = await session.attempt(...commands);
    expect(result.ok).toBe(false);
    expect(await session.content()).toEqual(before);
    return result.error;
  };
  const ask = async (document: Loose, name: string, args: object): Promise<Loose> =>
    (await (await open(document)).run({ name, args })).results[0];
  return { open, edit, refuse, ask, isMarkdown };
}

export type Kit = ReturnType<typeof kit>;
