/** `{#id}`, or `{#id .kind}`. The groups are the id, percent-encoded where it must be, and the kind. */
export const BLOCK_TAG = String.raw`\{#([^\s{}]{1,2000})(?: \.([^\s{}]{1,200}))?\}`;

/** The containers that are written between `:::` lines, each with the data key that follows its name. */
export const FENCED = new Map([
  ["callout", "emoji"],
  ["column_list", ""],
  ["column", ""],
  ["tabs", ""],
  ["tab", "title"],
  ["database", "title"],
]);

/** The line that opens a container. The groups are its type and the rest of the line. */
export const FENCE = `:{3,} *(${[...FENCED.keys()].join("|")})(?: +(.*))?`;

const UNSAFE = /[\s{}%`\\&<>[\]$*~|]/gu;

function encode(text: string): string {
  return text.replace(UNSAFE, (char) => `%${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function writeTag(id: string, kind?: string): string {
  return `{#${encode(id)}${kind ? ` .${encode(kind)}` : ""}}`;
}

export function tagId(written: string): string {
  return written.replace(/%([\da-f]{4})/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
}

/** The ids of everything that looks like a block tag, even inside code. */
export function taggedIds(markdown: string): string[] {
  return [...markdown.matchAll(new RegExp(BLOCK_TAG, "g"))].map((match) => tagId(match[1] ?? ""));
}

/** Whether `test` holds for one of `taggedIds`. It reads no further than that one. */
export function hasTag(markdown: string, test: (id: string) => boolean): boolean {
  for (const match of markdown.matchAll(new RegExp(BLOCK_TAG, "g"))) if (test(tagId(match[1] ?? ""))) return true;
  return false;
}
