import { getAt } from "../json.js";
import type { Span } from "./find.js";
import { plainText, type Rich } from "./text.js";

/** The scripts whose next word may follow an address with no space between. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー`;
const PUNCTUATION = String.raw`\u2013-\u201f\u2026\u3000-\u303f\uff01-\uff65`;
const SIGN = String.raw`[^\s<>"'\x60\uFFFC${PUNCTUATION}${UNSPACED}]`;
// Such letters are part of an address only where they begin a name in it, as in `/wiki/東京`.
const REST = String.raw`${SIGN}*(?:(?<=[/=#_-])[${UNSPACED}]+${SIGN}*)*(?<=[\p{L}\p{N}_/])`;
// Without a scheme only the commonest endings count, since `Node.js` and `README.md` are prose.
const HOST = String.raw`(?<![\w.-])[\w-][\w.-]{0,250}\.(?:com|org|net|edu|gov|io|co\.[a-z]{2})(?![\w@-])`;
const MAIL = String.raw`(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+`;
const ADDRESS = new RegExp(
  String.raw`\b(?:[Hh]ttps?://|HTTPS?://|[Ww]ww\.|WWW\.)${REST}|${MAIL}|${HOST}(?:/${REST})?`,
  "gu",
);

/** Where a text writes out a web or mail address, or a link shows its own. In order of their starts. */
export function addressesIn(rich: Rich): Span[] {
  const text = plainText(rich);
  const written = Array.from(text.matchAll(ADDRESS), ({ 0: { length }, index }) => ({
    start: index,
    end: index + length,
  }));
  const links: (Span & { href: string })[] = [];
  let end = 0;
  for (const segment of rich) {
    const [start, href, last] = [end, getAt(segment.marks, ["link", "href"]), links.at(-1)];
    end += segment.text?.length ?? 1;
    if (last?.end === start && last.href === href) last.end = end;
    else if (typeof href === "string") links.push({ start, end, href });
  }
  const shown = links.filter(({ start, end, href }) => {
    const label = text.slice(start, end).trim().toLowerCase();
    return /\w[./]\w/.test(label) && href.toLowerCase().includes(label.replace(/(?:\/|…|\.{3})$/, ""));
  });
  return [...written, ...shown].sort((a, b) => a.start - b.start);
}
