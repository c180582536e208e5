import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Loose } from "../support/folder.js";
import { Violation } from "./story.js";

// Reads documents with none of the product's code.

/** Each document's paragraphs, by its id. A link is written `text -> address`. */
export type Paragraphs = Record<string, string[]>;

/** Reads the stored documents whose ids `wanted` accepts. */
export type Read = (wanted: (id: string) => boolean) => Promise<Paragraphs>;

/** Each document's text as it is stored, by its id. */
export type Stored = [id: string, body: string][];

/** Only the files whose names `wanted` accepts are read, since others may be renamed meanwhile. */
export function storedIn(dir: string, wanted: (id: string) => boolean): Stored {
  const names = readdirSync(dir).filter((name) => !name.startsWith(".") && wanted(name));
  return names.map((name) => [name.replace(/\.json$/, ""), readFileSync(join(dir, name), "utf8")]);
}

export function paragraphsOf(stored: Stored): Paragraphs {
  return Object.fromEntries(stored.map(([id, body]) => [id, id.endsWith(".md") ? inMarkdown(body) : inJson(id, body)]));
}

function inMarkdown(body: string): string[] {
  return body
    .replace(/\[(.*?)\]\((.*?)\)/g, "$1 -> $2")
    .trim()
    .split("\n\n");
}

function inJson(id: string, body: string): string[] {
  let json: Loose;
  try {
    json = JSON.parse(body);
  } catch {
    throw new Violation("a document does not parse", `${id}: ${body}`);
  }
  return (json.blocks ?? json.content ?? json).map((block: object) => {
    const text = stringsUnder("text", block).join("");
    const addresses = stringsUnder("href", block).map((href) => ` -> ${href}`);
    return text.replace(/<a href="(.*?)".*?>(.*?)<\/a>/g, "$2 -> $1") + addresses.join("");
  });
}

function stringsUnder(key: string, value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([name, inner]) =>
    name === key && typeof inner === "string" ? [inner] : stringsUnder(key, inner),
  );
}

/** Every word is written once, and is a letter, a number and `z`. */
export function wordsIn(documents: Paragraphs): string[] {
  return JSON.stringify(Object.values(documents)).match(/\b[a-z]\d+z\b/g) ?? [];
}

export function checkSame(found: Paragraphs, expected: Paragraphs) {
  if (isDeepStrictEqual(found, expected)) return;
  const [words, wanted] = [wordsIn(found), wordsIn(expected)];
  const [isDoubled, isLost] = [new Set(words).size < words.length, wanted.some((word) => !words.includes(word))];
  const kind = isDoubled ? "doubled" : isLost ? "lost" : "differs from the model";
  throw new Violation(kind, `\nfound    ${JSON.stringify(found)}\nexpected ${JSON.stringify(expected)}`);
}

/** A change that was cut off may be half done, but a word that it only keeps or moves must be somewhere. */
export function checkNoneMissing(found: Paragraphs, before: Paragraphs, after: Paragraphs) {
  const [there, kept] = [wordsIn(found), wordsIn(after)];
  const missing = wordsIn(before).filter((word) => kept.includes(word) && !there.includes(word));
  if (missing.length > 0) throw new Violation("lost while a change was cut off", { missing, found });
}

/**
 * Refuses a temp file, and a lock that would make the next writer wait. Returns how many other locks there are: those
 * that name a killed process, which the next writer takes at once.
 */
export function checkLeftovers(folders: string[]): number {
  const paths = folders.flatMap((dir) => readdirSync(dir, { recursive: true }).map((name) => join(dir, String(name))));
  const locks = paths.filter((path) => path.endsWith(".lock") && !path.endsWith(".serve.lock"));
  const unsigned = locks.filter((path) => !readFileSync(path, "utf8").includes('"pid"'));
  const harmful = [...unsigned, ...paths.filter((path) => /\.tmp(\.aborted)?$/.test(path))];
  if (harmful.length > 0) throw new Violation("a file is left behind", harmful);
  return locks.length;
}
