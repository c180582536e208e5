const WORD = String.raw`[\p{L}\p{N}]`;
const SPECIAL = new RegExp(String.raw`[\\*\x60~[\]]|(?<!${WORD})_|_(?!${WORD})|<(?!\s)|&(?=#?\w+;)`, "gu");

/** Escapes the characters that could be read as inline Markdown. */
export function escapeInline(text: string): string {
  return text.replace(SPECIAL, "\\$&");
}

/** Keeps the start of each line from reading as a heading, a list, a quote, a rule or a table. */
export function escapeLineStarts(markdown: string): string {
  return markdown
    .replace(/(?<=^|\n)(?:[>=|]|#(?=#{0,5}(?:\s|$))|[-+](?![\p{L}\p{N}])|:(?=-))/gu, "\\$&")
    .replace(/(?<=^|\n)(\d{1,9})([.)])(?=\s|$)/g, "$1\\$2")
    .replace(/(?<=^|\n)[^\S\n]|\s$/g, entity);
}

/** Keeps text from reading as a block's id tag or a container's fence. */
export function escapeStructure(markdown: string): string {
  return markdown.replaceAll("{#", "{\\#").replace(/(?<=^|\n):::/g, "\\$&");
}

export function entity(char: string): string {
  return `&#${char.codePointAt(0)};`;
}

/** What goes between the parentheses of a link or an image. */
export function destination(url: string, title = ""): string {
  const escaped = (text: string, special: RegExp): string => text.replace(special, "\\$&").replace(/[\r\n]/g, entity);
  const address = escaped(url, /[\\<>]|&(?=#?\w+;)/g);
  const target = /[\s()\p{Cc}]|^$/u.test(url) ? `<${address}>` : address;
  return title ? `${target} "${escaped(title, /[\\"]|&(?=#?\w+;)/g)}"` : target;
}

/** A run of backticks that `code` does not contain. */
export function backticks(code: string, least: number): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(least, longest + 1));
}
