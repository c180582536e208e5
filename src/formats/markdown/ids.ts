import type { Spelling } from "../../markdown/source/spelling.js";

/** A letter and nine digits from two 32-bit hashes. Digits cost a model few tokens. */
export function nameOf(text: string): string {
  let [a, b] = [0x811c9dc5, 0x9e3779b9];
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    a = Math.imul(a ^ code, 0x01000193);
    b = Math.imul(b ^ code, 0x85ebca6b);
    b ^= b >>> 13;
  }
  a = Math.imul(a ^ (a >>> 15), 0x2c1b3c6d) >>> 0;
  b = Math.imul(b ^ (b >>> 16), 0x297a2d39) >>> 0;
  return String.fromCharCode(97 + ((a >>> 8) % 26)) + String((b * 256 + (a & 255)) % 1e9).padStart(9, "0");
}

/** A block's name depends on its own text, and not on its line ends, indentation or number. */
export function contentName({ kind, text }: Spelling): string {
  return nameOf(kind + text);
}

/**
 * The id that each block has when nothing is remembered of the file. Equal blocks get ids that depend on how many there
 * are, so that when one is deleted its id does not pass to another.
 */
export function derivedIds(names: string[]): string[] {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  if (counts.size === names.length) return names;
  const seen = new Map<string, number>();
  const taken = new Set(names);
  return names.map((name) => {
    const count = counts.get(name) ?? 1;
    if (count === 1) return name;
    seen.set(name, (seen.get(name) ?? 0) + 1);
    const id = freeId(nameOf(`${name} ${seen.get(name)} of ${count}`), (one) => taken.has(one));
    taken.add(id);
    return id;
  });
}

export function freeId(wanted: string, isTaken: (id: string) => boolean): string {
  let id = wanted;
  while (isTaken(id)) id = nameOf(id);
  return id;
}
