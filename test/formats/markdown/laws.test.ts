import { describe, expect, test } from "vitest";
import { CoscribeError } from "../../../src/document/errors.js";
import { narrow } from "../../../src/document/rich/diff.js";
import { plainText } from "../../../src/document/rich/text.js";
import { openFile } from "../../../src/formats/index.js";
import { sourceOf, sourcePieces } from "../../../src/markdown/source/view.js";
import { command } from "../../support/folder.js";
import { pick, seeded } from "../../support/random-commands.js";
import { judged, modelled } from "./judge.js";
import { catalog, corpusMarkdown, examples, markdownFile, said } from "./kit.js";
import { randomEdit } from "./random-edits.js";

const ROUNDS = Number(process.env.COSCRIBE_ROUNDS ?? 1);
const FIRST_SEED = Number(process.env.COSCRIBE_FIRST_SEED ?? 0);

/** A long file is edited a few paragraphs at a time, so that edits meet each other and the judge stays quick. */
const excerpts = corpusMarkdown.flatMap(({ name, text }) =>
  text
    .split(/(?<=\n\r?\n)(?=#+ )/)
    .filter((_, at) => at % 3 === 0)
    .map((part, at) => ({ name: `${at} of ${name}`, text: part.slice(0, 3000).toWellFormed() })),
);
const savedAs = (text: string, style: number) =>
  [text, text.replace(/\r?\n/g, "\r\n"), `\uFEFF${text}`, text.replace(/\n$/, "")][style % 4] as string;
/** Two texts without most of what they share at their ends. */
function around(before: string, after: string) {
  const { aStart, aEnd, bEnd } = narrow(before, after, {
    aStart: 0,
    aEnd: before.length,
    bStart: 0,
    bEnd: after.length,
  });
  const from = before === after ? 0 : Math.max(0, aStart - 100);
  return { before: before.slice(from, aEnd + 100), after: before === after || after.slice(from, bEnd + 100) };
}
const agrees = (doc: ReturnType<typeof markdownFile>) =>
  JSON.stringify(judged(doc.text())) === JSON.stringify(modelled(doc.file));

describe.each(
  [
    ["the CommonMark examples", examples],
    ["the corpus", excerpts],
  ].filter(([, files]) => files.length > 0) as [string, typeof examples][],
)("over %s", (_, files) => {
  test("the blocks' sources join to make the file, with or without tags", () => {
    for (const { name, text } of files === examples ? files : corpusMarkdown) {
      const { file } = markdownFile(text, name);
      if (file.size === 0) continue;
      expect(sourceOf(file, file.children(null)), name).toBe(text);
      const tagged = Array.from(sourcePieces(file, file.children(null), 0, true), (piece) => piece.text).join("");
      expect(tagged.replace(/ \{#[a-z]\d{9}\}/g, ""), name).toBe(text);
    }
  });

  test("replacing a word changes that word's bytes and no others", async () => {
    let edits = 0;
    for (const [index, { name, text: given }] of files.entries()) {
      const random = seeded(index);
      const text = savedAs(given, index);
      const doc = markdownFile(text, name);
      for (const block of said(doc.file)
        .filter(() => random() < 0.6)
        .slice(0, 6)) {
        // A picture's title may be its definition's, which other pictures share.
        const field = pick(
          random,
          catalog.fields(block).filter(({ name }) => name !== "caption"),
        );
        const value = field?.path.reduce((holder, key) => holder[key], block.data);
        const shown = typeof value === "string" ? value : plainText(value ?? []);
        const word = pick(random, [...shown.matchAll(/(?<=^| )[a-z]{3,}(?= |$)/g)]);
        // The first word of a raw block, such as `import`, may be what makes it one.
        if (
          !word ||
          (block.type === "raw" && word.index === 0) ||
          (typeof value !== "string" && !value.some(({ text }) => text?.includes(word[0])))
        )
          continue;
        const range = { start: word.index, end: word.index + word[0].length };
        const { changes } = await doc.run(
          command("text.replace", { id: block.id, field: field.name, range, with: "ZQ" }),
        );
        const unpadded = (source: string) => (block.type === "table" ? source.replace(/ *\| */g, "|") : source);
        // A link that was its own label must name the label once its text is another.
        const edited = doc
          .text()
          .replace(/(ZQ[^[\]]*\])(\[[^[\]]*\])/, (all, end, label) =>
            text.includes(`]${label}`) ? all : text.includes(`${label}[]`) ? `${end}[]` : end,
          );
        expect(unpadded(edited.replace("ZQ", word[0])), name).toBe(unpadded(text));
        doc.undo(changes);
        expect(doc.text(), name).toBe(text);
        edits++;
      }
    }
    expect(edits).toBeGreaterThan(200);
  });

  test("markdown.edit and markdown.replace give exactly the text that was asked for", async () => {
    for (const [index, { name, text }] of files.entries()) {
      const random = seeded(FIRST_SEED + index);
      const [start, end] = [random(), random()].map((share) => Math.floor(share * text.length)).sort((a, b) => a - b);
      const other = pick(random, examples).text;
      const [find, written] = [text.slice(start, end), other.slice(0, Math.floor(random() * 40))];
      const wanted = text.slice(0, start) + written + text.slice(end);
      const isPlain = find.isWellFormed() && written.isWellFormed() && !/\r/.test(text) && wanted.trim() !== "";
      if (!isPlain || find.trim() === "" || text.indexOf(find) !== text.lastIndexOf(find)) continue;
      const doc = markdownFile(text, name);
      const edits = [
        command("markdown.edit", { find, with: written }),
        command("markdown.replace", { markdown: wanted }),
      ];
      for (const [at, edit] of edits.entries()) {
        const reasons = at === 0 ? ["elision"] : ["elision", "open-fence"];
        const result = await doc.run(edit).catch((error) => {
          expect(reasons, `${JSON.stringify([text, edit])}: ${error}`).toContain(error.details?.reason);
        });
        if (!result) continue;
        // A write-back keeps the white space at the file's ends.
        const trimmed = (source: string) => (at === 0 ? source : source.replace(/^\s*\n/, "").trimEnd());
        expect(trimmed(doc.text()), `${name}: ${JSON.stringify(edit)}`).toBe(trimmed(wanted));
        doc.undo(result.changes);
        expect(doc.text(), name).toBe(text);
      }
    }
  });

  test("random batches read back as planned, by the reference parser too, and undoing them restores the bytes", async () => {
    const counts = { applied: 0, refused: 0, judged: 0 };
    const failures: string[] = [];
    for (let seed = FIRST_SEED; seed < FIRST_SEED + ROUNDS * files.length; seed++) {
      const { name, text: given } = files[seed % files.length];
      const random = seeded(seed);
      const doc = markdownFile(savedAs(given, Math.floor(random() * 4)), name);
      const steps: { text: string; changes: Awaited<ReturnType<typeof doc.run>>["changes"] }[] = [];
      let [commands, text]: [object[], string] = [[], ""];
      try {
        for (let step = 0; step < 4; step++) {
          text = doc.text();
          commands = Array.from({ length: random() < 0.8 ? 1 : 3 }, () => randomEdit(random, said(doc.file)));
          // The reference parser knows no tables, tasks in capitals or other extensions, so it judges where it agreed before.
          const judges = agrees(doc);
          const result = await doc.run(...commands).catch((error) => {
            if (!(error instanceof CoscribeError) || error.code === "INTERNAL") throw error;
            if (error.details?.reason === "beyond-markdown") counts.refused++;
            if (
              process.env.SHOW_REFUSALS &&
              error.details?.reason === "beyond-markdown" &&
              !/raw|empty/.test(error.message)
            )
              throw error;
          });
          if (!result) {
            expect(doc.text()).toBe(text);
            continue;
          }
          counts.applied++;
          steps.push({ text, changes: result.changes });
          const reopened = openFile(doc.file.bytes, catalog, doc.file.pins);
          expect(said(reopened)).toEqual(result.planned);
          expect(said(doc.file).map(({ id }) => doc.file.get(id))).toEqual(
            said(reopened).map(({ id }) => reopened.get(id)),
          );
          if (judges) expect(modelled(doc.file)).toEqual(judged(doc.text()));
          counts.judged += Number(judges);
        }
        for (const step of steps.reverse()) {
          [text, commands] = [doc.text(), [{ undo: step.text }]];
          doc.undo(step.changes);
          expect(doc.text()).toBe(step.text);
        }
      } catch (error) {
        const { message, actual, expected, stack } = error as Error & { actual?: unknown; expected?: unknown };
        const differing = (a, b) =>
          Array.isArray(a) ? a.find((one, at) => JSON.stringify(one) !== JSON.stringify(b[at])) : undefined;
        const found = [differing(actual, expected), differing(expected, actual)];
        failures.push(
          `seed ${seed} (${name}): ${actual === undefined ? stack?.slice(0, 400) : message.slice(0, 60)}\n${JSON.stringify({ ...around(text, doc.text()), commands, found })}`,
        );
      }
    }
    if (process.env.COSCRIBE_ROUNDS)
      console.log(
        counts,
        failures.length,
        `\n${failures
          .sort((a, b) => a.length - b.length)
          .slice(0, 14)
          .join("\n")}`,
      );
    expect(failures.length).toBe(0);
    expect(counts.judged).toBeGreaterThan(files.length);
    expect(counts.refused / counts.applied).toBeLessThan(0.08);
  }, 600_000);
});
