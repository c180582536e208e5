import { describe, expect, test } from "vitest";
import { command as c, type Loose } from "../support/folder.js";
import { b, type Kit, run } from "./commands-kit.js";

const change = (find: string, replacement: string, more = {}) =>
  c("markdown.edit", { find, with: replacement, ...more });

function garden(text: (words: string) => unknown, items: object[], page = {}) {
  const blocks = [
    b("spring", "header", { text: text("Spring"), level: 2 }),
    { ...b("sow", "paragraph", { text: text("Sow peas early.") }), tunes: { anchor: "top" } },
    b("gap", "paragraph", { text: text("") }),
    b("water", "paragraph", { text: text("Water them daily.") }),
    ...items,
    b("autumn", "header", { text: text("Autumn"), level: 2 }),
    b("pick", "paragraph", { text: text("Pick peas late.") }),
  ];
  return { ...page, blocks };
}

const segments = (words: string) => (words ? [run(words)] : []);
const html = (words: string) => words;
const items = (text) => ["Dig", "Rake"].map((words) => b(words, "list", { text: text(words), style: "unordered" }));

const GARDENS = {
  blok2: garden(segments, items(segments)),
  blok1: garden(html, items(html), { title: "Old" }),
  editorjs: garden(html, [b("Dig", "list", { style: "unordered", items: ["Dig", "Rake"] })]),
};

/** A Markdown file holds no empty paragraph. */
const MARKDOWN_GARDEN = { markdown: { blocks: GARDENS.blok2.blocks.filter(({ id }: Loose) => id !== "gap") } };

export function markdownCommands({ open, edit, refuse, isMarkdown }: Kit) {
  describe.each(Object.entries(isMarkdown ? MARKDOWN_GARDEN : GARDENS))("markdown.edit in %s", (_dialect, document) => {
    // A Markdown file is searched without its tags, so what is found there names no block.
    const inBlock = (blockId: string) => (isMarkdown ? {} : { blockId });
    const exported = c("markdown.export");
    const before =
      "## Spring\n\nSow peas early.\n\nWater them daily.\n\n- Dig\n- Rake\n\n## Autumn\n\nPick peas late.\n";

    test("changes a word, and only its block", async () => {
      const { result, row, first } = await edit(document, change("peas early", "**beans** early"));
      expect([first, result.changed, result.warnings]).toEqual([{ count: 1 }, { updated: ["sow"] }, undefined]);
      expect(row("sow")).toMatchObject({
        data: { text: [run("Sow "), run("beans", { bold: true }), run(" early.")] },
        ...(!isMarkdown && { tunes: { anchor: "top" } }),
      });
    });

    test("crosses blocks with or without tags, and leaves an empty block between them", async () => {
      const others = isMarkdown
        ? ["early. {#sow}\n\nWater them"]
        : ["early.\n\n\n\nWater them", "early. {#sow}\n\n{#gap}\n\nWater them"];
      for (const find of ["early.\n\nWater them", ...others]) {
        const replacement = find.replace("early", "late").replace("Water", "Feed");
        const { result } = await edit(document, change(find, replacement), exported);
        expect(result.changed).toEqual({ updated: ["sow", "water"] });
        expect(result.results[1].markdown).toBe(before.replace("early", "late").replace("Water", "Feed"));
      }
    });

    test("adds blocks after a heading and before an item, which keep their ids", async () => {
      const { result, row } = await edit(
        document,
        change("## Spring", "## Spring\n\nIt is time."),
        change("- Dig", "- Weed\n- Dig"),
        exported,
      );
      expect(result.results[2].markdown).toBe(
        before.replace("Spring", "Spring\n\nIt is time.").replace("- Dig", "- Weed\n- Dig"),
      );
      expect([row("spring").text, result.changed.removed, result.changed.moved]).toEqual([
        "Spring",
        undefined,
        undefined,
      ]);
    });

    test("deletes a block", async () => {
      const { result } = await edit(document, change("Water them daily.", ""));
      expect(result.changed).toEqual({ removed: ["water"] });
    });

    test("refuses several matches with their contexts, unless section or all settles it", async () => {
      expect(await refuse(document, change("peas", "beans"))).toMatchObject({
        code: "INVALID_ARGS",
        path: "/commands/0/args/find",
        details: {
          reason: "ambiguous",
          count: 2,
          matches: [
            { ...inBlock("sow"), context: expect.stringContaining("Sow peas early.") },
            { ...inBlock("pick"), context: expect.stringContaining("Pick peas late.") },
          ],
        },
      });
      const changed = async (more) => (await edit(document, change("peas", "beans", more))).result.changed;
      expect(await changed({ section: "autumn" })).toEqual({ updated: ["pick"] });
      expect(await changed({ all: true })).toEqual({ updated: ["sow", "pick"] });
    });

    test("refuses text that is not there, and names the nearest line", async () => {
      expect(await refuse(document, change("water them *daily*", "x"))).toMatchObject({
        code: "RANGE_NOT_FOUND",
        hint: expect.stringContaining(isMarkdown ? "Water them daily." : "Water them daily. {#water}"),
      });
      expect((await refuse(document, change("gap", "x"))).code).toBe("RANGE_NOT_FOUND");
    });

    test("a write-back with a note for what it leaves out is refused", async () => {
      const markdown = "## Spring\n\nSow beans early.\n\n<!-- rest unchanged -->";
      expect((await refuse(document, c("markdown.replace", { markdown }))).details).toEqual({ reason: "elision" });
    });
  });

  test("a page of a cut read is refused", async () => {
    const blocks = Array.from({ length: 60 }, (_, at) =>
      b(`b${at}`, "paragraph", { text: [run(`Bed ${at} has peas`)] }),
    );
    const session = await open({ blocks });
    const [{ markdown }] = (await session.run(c("doc.read", { format: "markdown", maxTokens: 256 }))).results;
    expect((await session.attempt(c("markdown.replace", { markdown }))).error.details).toEqual({ reason: "cut-read" });
  });
}
