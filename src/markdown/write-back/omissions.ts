import { CoscribeError } from "../../document/errors.js";
import { sequenceHunks } from "../../document/rich/diff.js";
import { shorten } from "../../document/rich/text.js";
import { BLOCK_TAG } from "../block-tags.js";

/** What an MCP client, or our own terminal output, puts where it cut a long result. */
export const TRUNCATION = [
  String.raw`(?:…|\.{3}|[\[<(]) ?\d[\d,]* (?:more )?(?:tokens|chars|characters|bytes|lines) (?:truncated|omitted|hidden)`,
  String.raw`[\[<(][. …]{0,5}(?:(?:[Oo]utput|OUTPUT|[Cc]ontent|CONTENT|[Rr]esult|[Rr]esponse) )?(?:[Tt]runcated|TRUNCATED)\b`,
  String.raw`omitted \d+ of \d+ lines|Warning: truncated output|There is more: read on with --cursor`,
].join("|");

const MARKER = new RegExp(TRUNCATION);
const SAYS_KEPT =
  /\b(?:unchanged|unmodified|untouched|omitted|elided|skipped|snip(?:ped)?|not shown|left out|intact|as (?:before|above|is|it (?:is|was)|they (?:are|were))|the same|same as|no changes?|continues?|go(?:es)? here|remains?)\b|unverändert|inchangé|sin cambios|без изменений|invariat|inalterad|ongewijzigd|不[变變]|省略|[以中后後下]略|^.略.$|同上|変更なし|そのまま|생략|동일/i;
const NAMES_PART =
  /\b(?:rest|remaining|remainder|others?|existing|everything|rows?|lines?|sections?|items?|entries|content|code|paragraphs?|blocks?|document|table|list)\b/i;
const NAMES_REST =
  /^\W*(?:the )?(?:rest of|remaining|remainder|everything else|all other|existing|(?:and )?\d+ more|rows? \d+|(?:all )?(?:following|subsequent|other) (?:paragraph|section|row|item|block)s|(?:der|le|el|il|o|de) rest[eo]?\b)|^(?:以下.{0,6}$|其[余餘]|残りの?[はも部内段]|나머지|이하 |остальн)/i;
const ELLIPSIS = /…|\.{3}|⋮/;
const BRACKETED = /<!--.{0,200}?-->|\/\*.{0,200}?\*\/|\([^()]{1,120}\)|\[[^\][]{1,120}\](?!\()/g;
/** The signs of quotes, items, headings, cells, emphasis and code comments around a line's words. */
const AROUND = /^(?:[\s>|*_#/+-]|\d+[.)] |\[[ x]\] )+|(?<![\s|*_])[\s|*_]+$/g;
const TAGS = new RegExp(` ?${BLOCK_TAG}`, "g");
/** A loss of this many words is large enough to blame on a note anywhere in the text. */
const MANY_WORDS = 50;

/** `sure` can only be a note. `likely` may also be prose. `sign` has no words to go by, as a lone ellipsis. */
type Note = { text: string; strength: "sure" | "likely" | "sign" };

/**
 * Refuses `edited` if it has a new note or marker that stands for text of `view` which it leaves out, such as
 * `(rows 3 to 39 unchanged)`. Writing it back would delete that text and store the note.
 */
export function refuseOmissions(view: string, edited: string): void {
  const lines = comparableLines(edited);
  const notes = lines.map(noteIn);
  if (!notes.some(Boolean)) return;
  const old = comparableLines(view);
  const held = new Map<string | undefined, number>();
  for (const line of old) count(held, noteIn(line)?.text, 1);
  for (const note of notes) count(held, note?.text, -1);
  const lostInAll = wordsIn(old) - wordsIn(lines);

  for (const { aStart, aEnd, bStart, bEnd } of sequenceHunks(old, lines, () => 1)) {
    const lost = wordsIn(old.slice(aStart, aEnd)) - wordsIn(lines.slice(bStart, bEnd));
    // Prose that already read like a note may be reworded.
    const rewords = aEnd - aStart === bEnd - bStart && old.slice(aStart, aEnd).some(noteIn);
    for (const note of notes.slice(bStart, bEnd)) {
      if (!note || (held.get(note.text) ?? 0) >= 0) continue;
      const own = wordsIn([note.text]);
      const hides = {
        sure: aEnd > aStart || lostInAll >= MANY_WORDS,
        likely: (lost + own > 0 && !rewords) || lostInAll >= MANY_WORDS,
        sign: lost + own >= 8 || aEnd - aStart > bEnd - bStart,
      };
      if (hides[note.strength]) throw omission(note.text);
    }
  }
}

function count<Key>(counts: Map<Key, number>, key: Key, by: number): void {
  counts.set(key, (counts.get(key) ?? 0) + by);
}

/** The lines that are not blank, without tags and escapes, which differ between a read and an export. */
function comparableLines(markdown: string): string[] {
  const lines = markdown.replace(TAGS, "").replaceAll("\\", "").split("\n");
  return lines.map((line) => line.trim()).filter(Boolean);
}

function wordsIn(lines: string[]): number {
  return lines.reduce((sum, line) => sum + (line.match(/\p{sc=Han}|[\p{L}\p{N}]+/gu)?.length ?? 0), 0);
}

function noteIn(line: string): Note | undefined {
  const [marker] = MARKER.exec(line) ?? [];
  if (marker) return { text: marker, strength: "likely" };
  const text = line.length <= 200 ? withPlainBrackets(line).replace(AROUND, "") : "";
  const [kept, part, rest] = [SAYS_KEPT, NAMES_PART, NAMES_REST].map((words) => words.test(text));
  const dotted = /^(?:…|\.{3})/.test(text);
  const enclosed = /^(?:<!--.*-->|\([^()]*\)|\[[^\][]*\])[.…\s|]*$/.test(text);
  if ((enclosed || dotted) && kept && part) return { text, strength: "sure" };
  if (enclosed || dotted ? kept || rest || (part && ELLIPSIS.test(text)) : rest && (kept || /(?:…|\.{3})$/.test(text)))
    return { text, strength: "likely" };
  if (/^<!--.*-->$/.test(text) || (ELLIPSIS.test(text) && wordsIn([text]) === 0)) return { text, strength: "sign" };
  const inline = line.match(BRACKETED)?.find((inside) => SAYS_KEPT.test(inside) && NAMES_PART.test(inside));
  return inline ? { text: inline, strength: "likely" } : undefined;
}

function withPlainBrackets(line: string): string {
  return line.replace(/[（【〔［]/g, "(").replace(/[）】〕］]/g, ")");
}

function omission(note: string): CoscribeError {
  const isMarker = MARKER.test(note);
  const what = isMarker ? "marks where a long result was cut" : "stands for text that is left out";
  const message = `${JSON.stringify(shorten(note, 80))} ${what}. That text would be deleted, so nothing was applied.`;
  return new CoscribeError("INVALID_ARGS", message, {
    hint: "Send only the change with markdown.edit, or all of a smaller section. If you mean those very words, write them with text.replace.",
    details: { reason: isMarker ? "truncated" : "elision" },
  });
}
