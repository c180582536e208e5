import { CoscribeError } from "../../src/document/errors.js";
import { canonical, getAt, type Json } from "../../src/document/json.js";
import { isRich, plainText, type Rich, toRich } from "../../src/document/rich/text.js";
import { fitRich } from "../../src/markdown/input/fit.js";
import type { Target } from "../../src/markdown/input/kinds.js";
import type { Parsed } from "../../src/markdown/parse.js";
import type { Draft } from "../../src/plan/draft.js";

export function targetOf(draft: Draft): Target {
  return { doc: draft, catalog: draft.catalog, warn: draft.warn };
}

/** A new text, without what the document cannot hold. */
export function fitted({ rules, warn, catalog }: Draft, text: Rich): Rich {
  return fitRich(text, { rules, warn, path: "", inlineTools: catalog.inlineTools });
}

/** All the nodes in reading order. A table's cells belong to the table. */
export function flatten(nodes: Parsed[]): Parsed[] {
  const all: Parsed[] = [];
  const add = (node: Parsed): void => {
    all.push(node);
    innerOf(node).forEach(add);
  };
  nodes.forEach(add);
  return all;
}

export function innerOf(node: Parsed): Parsed[] {
  return node.type === "table" ? [] : (node.children ?? []);
}

export function textIn({ data = {} }: Parsed): Rich {
  return isRich(data.text) ? data.text : toRich(String(data.code ?? ""));
}

export function cellsIn({ data = {}, children = [] }: Parsed): Rich[][] {
  const texts = new Map<Json | undefined, Rich>(children.map((child) => [child.id, textIn(child)]));
  return (data.content as Json[][]).map((row) => row.map((cell) => texts.get(getAt(cell, ["blocks", 0])) ?? []));
}

/** The alignment of each column of a table. */
export function sidesIn({ data = {} }: Parsed): (Json | undefined)[] {
  return ((data.content as Json[][])[0] ?? []).map((cell) => getAt(cell, ["placement"]));
}

/** Equal for two nodes that say the same, their children aside. */
export function keyOf(node: Parsed): string {
  const said = node.type === "table" ? [node.data?.withHeadings, cellsIn(node), sidesIn(node)] : node.data;
  return canonical([node.type, said]);
}

export function wordsIn(node: Parsed): string {
  if (node.type === "table") return cellsIn(node).flat().map(plainText).join(" ");
  const { url, alt, title } = node.data ?? {};
  return [plainText(textIn(node)), url, alt, title].filter(Boolean).join(" ");
}

export function beyondMarkdown(id: string, what: string, use: string): CoscribeError {
  return new CoscribeError("INVALID_ARGS", `Markdown cannot change ${what} (block "${id}"), so nothing was applied.`, {
    hint: `Leave that part as it was read, and use ${use}.`,
    details: { reason: "beyond-markdown", blockId: id },
  });
}
