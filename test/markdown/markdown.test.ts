import markdownIt from "markdown-it";
import { describe, expect, test } from "vitest";
import { commandsWith } from "../../commands/index.js";
import { RULES } from "../../src/dialects/index.js";
import { Catalog } from "../../src/document/catalog.js";
import { JSON_DIALECTS } from "../../src/document/model.js";
import { parseBatch } from "../../src/plan/batch.js";
import { Draft } from "../../src/plan/draft.js";
import { planBatch, prepareBatch } from "../../src/plan/plan.js";
import { corpus, corpusFiles } from "../support/corpus-text.js";
import { lostWords, readerOf } from "../support/servers/nodes.js";

/** Inserts Markdown into a document of these nodes, then exports the whole. */
async function insert(dialect, args, nodes = []) {
  const steps = [{ name: "markdown.insert", args }, { name: "markdown.export" }];
  const batch = parseBatch(steps, new Map(commandsWith({}).map((command) => [command.name, command])));
  const draft = new Draft(readerOf(nodes, dialect), new Catalog(RULES[dialect]));
  const { results } = planBatch(draft, batch, await prepareBatch(batch, undefined));
  return { draft, ...results[0], ...results[1] };
}

describe.each(JSON_DIALECTS)("%s", (dialect) => {
  test.each([
    ["a literal asterisk", "2 \\* 3 is \\*not\\* *five*\n"],
    ["a list that starts at 7", "7. seven\n8. eight\n   1. inner\n"],
    ["a fence inside a fence", "````md\n```js\nx\n```\n````\n"],
    ["a URL with parentheses", "[Pea](<https://example.com/Pea_(plant)>)\n"],
    ["a table", "| a \\| b | c |\n| --- | --- |\n| **d** |  |\n"],
    ["tasks, a rule and a quote", "- [x] a\n- [ ] b\n\n---\n\n> c\n>\n> d\n"],
  ])("%s round-trips", async (_name, markdown) => {
    const result = await insert(dialect, { markdown });
    // What the real editor drops is a matter of its set-up, and test/real-editor judges that.
    const warnings = result.draft.warnings.filter(({ code }) => code !== "EDITOR_LOSS");
    expect([result.markdown, warnings]).toEqual([markdown, []]);
  });

  test("blocks go where they are told, and the top ones are named", async () => {
    const nodes = ["x", "y"].map((id) => ({ id, type: "paragraph", data: { text: [{ text: id }] } }));
    const { draft, ids, markdown } = await insert(dialect, { markdown: "# a\nb", position: { after: "x" } }, nodes);
    expect(draft.children(null)).toEqual(["x", ...ids, "y"]);
    expect(markdown).toBe("x\n\n# a\n\nb\n\ny\n");
  });

  test("empty Markdown is refused", async () => {
    await expect(insert(dialect, { markdown: " \n" })).rejects.toMatchObject({ code: "INVALID_ARGS" });
  });

  describe.skipIf(!corpus)("the corpus", () => {
    const reference = markdownIt();
    const shown = (markdown) =>
      reference.utils.unescapeAll(
        reference
          .render(markdown)
          .replace(/<[^>]*>/g, " ")
          .replaceAll("\\", " "),
      );
    const withoutNotation = (text) => text.replace(/<\/?(a|b|i|u|br|sub|sup|code|span|mark)\b[^>]*>|\[![A-Z]+\]/g, " ");

    test.each(corpusFiles("markdown"))("%s inserts without lost words", async (_name, markdown) => {
      expect(
        lostWords(withoutNotation(shown(markdown)), shown((await insert(dialect, { markdown })).markdown)),
      ).toEqual([]);
    });
  });
});

test("a heading inserted in a table cell becomes a paragraph of that cell", async () => {
  const cell = { id: "c", type: "paragraph", data: { text: [] } };
  const table = { id: "t", type: "table", data: { content: [[{ blocks: ["c"] }]] }, children: [cell] };
  const { draft, ids } = await insert("blok2", { markdown: "# a", position: { after: "c" } }, [table]);
  expect(draft.get("t").data.content).toEqual([[{ blocks: ["c", ...ids] }]]);
  expect(draft.warnings).toMatchObject([{ code: "DEMOTED" }]);
});
