import { diffArrays } from "diff";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { type Hunk, phraseHunks, sequenceHunks, stretches } from "../../src/document/rich/diff.js";
import { partsOf, textRows } from "../../src/read/text-rows.js";
import { pick, seeded } from "../support/random-commands.js";

const numRuns = 1000 * Number(process.env.COSCRIBE_TEST_RUNS ?? 1);
const BITS = [
  ..."👨👩👧👍🏻🏽🇳🇴🇸🏴\u{e0067}\u200d\ufe0f\u20e3\u0301\u3099\u0600\u0e33กか豆한\u1100\u1161क्ष1e…  \r\n",
  "pea",
  "peas",
];
const awkward = fc.array(fc.constantFrom(...BITS), { maxLength: 14 }).map((bits) => bits.join(""));
const segmenter = new Intl.Segmenter();
const boundaries = (text: string) => [...[...segmenter.segment(text)].map(({ index }) => index), text.length];
const changed = (a: string, b: string) => stretches(a, b).filter(({ before, after }) => before !== after);

function applied(a: string, b: string, hunks: Hunk[]) {
  const parts = hunks.map((hunk, n) => a.slice(hunks[n - 1]?.aEnd, hunk.aStart) + b.slice(hunk.bStart, hunk.bEnd));
  return parts.join("") + a.slice(hunks.at(-1)?.aEnd);
}

describe("the word diff", () => {
  test("makes as few edits as another implementation", () => {
    const items = fc.array(fc.constantFrom(..."abc"), { maxLength: 30, size: "max" });
    const fewest = fc.property(items, items, (a, b) => {
      const hunks = sequenceHunks(a, b, () => 1);
      const edits = diffArrays(a, b).flatMap(({ added, removed, value }) => (added || removed ? value : []));
      expect(hunks.reduce((sum, hunk) => sum + hunk.aEnd - hunk.aStart + hunk.bEnd - hunk.bStart, 0)).toBe(
        edits.length,
      );
      expect(applied(a.join(""), b.join(""), hunks)).toBe(b.join(""));
    });
    fc.assert(fewest, { numRuns });
  });

  test("rebuilds the text, and cuts no grapheme", () => {
    const whole = fc.property(awkward, awkward, (a, b) => {
      const hunks = phraseHunks(a, b);
      expect(applied(a, b, hunks)).toBe(b);
      expect(boundaries(a)).toEqual(expect.arrayContaining(hunks.flatMap(({ aStart, aEnd }) => [aStart, aEnd])));
      expect(boundaries(b)).toEqual(expect.arrayContaining(hunks.flatMap(({ bStart, bEnd }) => [bStart, bEnd])));
    });
    fc.assert(whole, { numRuns });
  });

  test.each([
    ["👨‍👩‍👧", "👨‍👩‍👦"],
    ["👍🏻", "👍🏽"],
    ["🇳🇴", "🇳🇱"],
    ["か", "か\u3099"],
    ["the red", "a blue"],
  ])("%s → %s is one change", (before, after) => {
    expect(changed(`Yes, ${before}!`, `Yes, ${after}!`)).toEqual([{ before, after }]);
  });

  const random = seeded(1);
  test.each([
    ["all differ", (n: number) => `w${n}`],
    ["are few", () => pick(random, ["sow", "hoe", "dig", "water", "weed"])],
    ["are one", () => "sow"],
  ])("finds 5,000 changes and a long insertion, and nothing else, where the words %s", (_name, word) => {
    const words = Array.from({ length: 25_000 }, (_, n) => word(n));
    const edited = words.map((one, n) => (n % 5 === 2 ? "beans" : one));
    const inserted = Array.from({ length: 3000 }, (_, n) => `new${n} `).join("");
    const [a, b] = [
      words.join(" "),
      `${edited.slice(0, 10_000).join(" ")} ${inserted}${edited.slice(10_000).join(" ")}`,
    ];
    expect(applied(a, b, phraseHunks(a, b))).toBe(b);
    const count = (side: "before" | "after") => changed(a, b).flatMap((one) => one[side].match(/\w+/g) ?? []).length;
    expect([count("before"), count("after")]).toEqual([5000, 8000]);
  });

  test("takes a rewrite of 50,000 words, and a word of ten megabytes", () => {
    const text = (letter: string) => Array.from({ length: 50_000 }, (_, n) => `${letter}${n}`).join(" ");
    expect(phraseHunks(text("a"), text("b"))).toHaveLength(1);
    expect(changed(`${"a".repeat(1e7)} peas`, `${"a".repeat(1e7)} beans`)).toEqual([
      { before: "peas", after: "beans" },
    ]);
  });
});

describe("the rows of a text", () => {
  test("rebuild both sides once their gaps are filled alike, and no gap is part of a change", () => {
    const words = fc.array(fc.constantFrom("sow ", "peas ", "a ", "豆", "👨‍👩‍👧", "\n", "x".repeat(30)), {
      size: "+1",
    });
    const edit = fc.tuple(words, words, words).map((sides) => sides.map((side) => side.join("")));
    const truthful = fc.property(fc.array(edit, { maxLength: 4 }), fc.integer({ min: 8, max: 400 }), (edits, most) => {
      const [a = "", b = ""] = [1, 2].map((side) => edits.map((one) => one[0] + one[side]).join(""));
      const rows = textRows(a, b, 8, most);
      const shown = rows.flatMap(({ before, after }) => stretches(before, after));
      expect(shown.filter(({ before, after }) => before !== after && (before + after).includes("…"))).toEqual([]);
      expect(Math.max(...rows.map(({ before, after }) => Math.max(before.length, after.length)))).toBeLessThan(
        most + 20,
      );

      const [olds, news] = (["before", "after"] as const).map((side) =>
        rows
          .map((row) => row[side])
          .join("")
          .split("…"),
      );
      const fits = (part: number, x: number, y: number): boolean => {
        if (!a.startsWith(olds[part], x) || !b.startsWith(news[part], y)) return false;
        let [i, j] = [x + olds[part].length, y + news[part].length];
        if (part === olds.length - 1) return i === a.length && j === b.length;
        while (i < a.length && a[i++] === b[j++]) if (fits(part + 1, i, j)) return true;
        return false;
      };
      expect([olds.length, fits(0, 0, 0)]).toEqual([news.length, true]);
    });
    fc.assert(truthful, { numRuns: numRuns / 4 });
  });

  test("show a sentence that moved past a long text as moved, and not that text", () => {
    const [moved, long] = ["one two three four five six ", Array.from({ length: 99 }, (_, n) => `w${n} `).join("")];
    expect(textRows(moved + long, long + moved, 12, 2000)).toEqual([
      { before: `${moved}w0 …`, after: "w0 …" },
      { before: "w98 ", after: `w98 ${moved}` },
    ]);
  });

  test("end between graphemes, also inside a long word", () => {
    const whole = fc.property(awkward, fc.integer({ min: 1, max: 6 }), (text, most) => {
      const parts = partsOf(text, most);
      expect(parts.join("")).toBe(text);
      for (const index of parts.keys()) expect(boundaries(text)).toContain(parts.slice(0, index).join("").length);
    });
    fc.assert(whole, { numRuns });
  });
});
