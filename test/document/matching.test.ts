import { expect, test } from "vitest";
import { type FindOptions, finder } from "../../src/document/rich/find.js";
import { b } from "../contract/commands-kit.js";
import { editing } from "../support/agent.js";
import { command as c, p } from "../support/folder.js";

function found(needle: string, text: string, options?: FindOptions): string[] {
  const matches: string[] = [];
  finder(needle, options)(text, ({ start, end }) => matches.push(text.slice(start, end)));
  return matches;
}

/** What is typed, what the document has, and whether they differ in more than case and encoding. */
const ALIKE: [string, string, boolean][] = [
  ["final", "ﬁnal", false],
  ["oeuvre", "Œuvre", false],
  ["abc", "ＡＢＣ", false],
  ["ガス", "ｶﾞｽ", false],
  ["οδος", "ΟΔΟΣ", false],
  ["istanbul", "İstanbul", false],
  ["café", "cafe\u0301", false],
  ["한글", "한글".normalize("NFD"), false],
  ["garden", "gar\u00adden", false],
  ["كتاب", "كتـــاب", false],
  ["strasse", "Straße", true],
  ["lodz", "Łódź", true],
  ["viet", "Việt", true],
  ["елка", "Ёлка", true],
  ["كتب", "كَتَبَ", true],
  ["احمد", "أحمد", true],
  ["שלום", "שָׁלוֹם", true],
  ["m2", "m²", true],
];

test("find and search agree in every script, and doc.replace leaves other accents alone", async () => {
  const { run, agent, content } = editing({ blocks: ALIKE.map(([, stored], at) => p(`b${at}`, `(${stored})`)) });
  for (const [at, [typed, stored]] of ALIKE.entries()) {
    const { matches } = (await run(c("doc.find", { text: typed }))).results[0];
    expect(matches, typed).toMatchObject([{ id: `b${at}`, start: 1, end: 1 + stored.length }]);
    expect((await agent.call("search", { query: typed })).results, typed).toMatchObject([{ blockId: `b${at}` }]);
  }
  await run(...ALIKE.map(([find]) => c("doc.replace", { find, with: "X" })));
  expect((await content()).blocks.map(({ text }) => text)).toEqual(
    ALIKE.map(([, stored, differs]) => `(${differs ? stored : "X"})`),
  );
});

test.each([
  ["s", "ß"],
  ["か", "が"],
  ["か", "か\u3099"],
  ["하", "한".normalize("NFD")],
  ["=", "≠"],
  ["tm", "™"],
  ["1", "1️⃣"],
  ["👨", "👨‍👩‍👧"],
  ["कल", "काल"],
])("%s is not found in %s", (needle, text) => {
  expect(found(needle, text)).toEqual([]);
});

test("matchCase tells case and accents apart, but not how an accent is encoded", () => {
  const text = "é e\u0301 É e";
  expect([found("é", text, { matchCase: true }), found("e", text, { matchCase: true })]).toEqual([
    ["é", "e\u0301"],
    ["e"],
  ]);
});

test("search finds the prose of plugins and tunes, and not their settings", async () => {
  const cols = [{ blocks: [b("inner", "paragraph", { text: "<b>Leeks</b>" })], version: "2.24.2" }];
  const { agent } = editing({
    blocks: [
      { ...b("a", "paragraph", { text: "Peas" }), tunes: { footnotes: ["Mulch"], textVariant: "citation" } },
      b("c", "columns", { cols }),
      b("w", "alert", { type: "danger", message: "Frost" }),
    ],
  });
  const hits: unknown[] = [];
  for (const query of ["mulch", "leeks", "frost", "danger", "citation", "paragraph", "inner"])
    hits.push((await agent.call("search", { query })).results[0]?.blockId);
  expect(hits).toEqual(["a", "c", "w", undefined, undefined, undefined, undefined]);
});
