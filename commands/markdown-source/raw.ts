import { beyondMarkdown } from "../../src/document/errors.js";
import { equal, type Json } from "../../src/document/json.js";
import type { Span } from "../../src/document/rich/find.js";
import { escapeText } from "../../src/document/rich/html-read.js";
import { entity, escapeInline } from "../../src/markdown/escape.js";
import { propertiesOf, withProperties } from "../../src/markdown/source/properties.js";

/** A word that is plain text in YAML and TOML, and that no file has. */
const STAND_IN = "Zq7standin7qZ";

function spliced(text: string, spans: Span[], replacement: string): string {
  return (
    spans.map(({ start }, at) => text.slice(spans[at - 1]?.end ?? 0, start) + replacement).join("") +
    text.slice(spans.at(-1)?.end)
  );
}

/** A raw block's text with stretches of its prose replaced, so that the new words are text there and nothing else. */
export function replacedInRaw(text: string, spans: Span[], words: string, mdx: boolean): string {
  const inFrontMatter = propertiesOf({ kind: "raw", text: spliced(text, spans, STAND_IN) });
  if (inFrontMatter) {
    const wanted = JSON.parse(
      JSON.stringify(inFrontMatter).replaceAll(STAND_IN, () => JSON.stringify(words).slice(1, -1)),
    );
    const plain = spliced(text, spans, words);
    // Where the new words need other quotes, the values that hold them are written anew.
    return equal(propertiesOf({ kind: "raw", text: plain }), wanted)
      ? plain
      : withProperties(text, Object.entries<Json>(wanted));
  }
  const escaped = text.startsWith("<") ? escapeText(words) : /^(\[\^|: |\+)/.test(text) ? escapeInline(words) : words;
  const written = mdx ? escaped.replace(/[{}]/g, entity) : escaped;
  return text.startsWith("+") ? inGrid(text, spans, written) : spliced(text, spans, written);
}

/** Gives each edited cell of a grid table its width again, out of its own padding. */
function inGrid(text: string, spans: Span[], words: string): string {
  const [before, after] = [text, spliced(text, spans, words)].map((grid) => grid.split(/(\||\n)/)) as [
    string[],
    string[],
  ];
  const cells = after.map((cell, at) => (cell === before[at] ? cell : cell.trimEnd().padEnd(before[at]?.length ?? 0)));
  if (cells.length === before.length && cells.every((cell, at) => cell.length === before[at]?.length))
    return cells.join("");
  throw Object.assign(beyondMarkdown("that text in the cell of a grid table, which is too narrow"), {
    hint: "Widen the column with markdown.edit.",
  });
}
