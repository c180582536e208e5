import { describe, expect, test } from "vitest";
import { toBlok } from "../../src/dialects/convert/to-blok.js";
import { toEditorJs } from "../../src/dialects/convert/to-editorjs.js";
import { RULES } from "../../src/dialects/index.js";
import { Catalog } from "../../src/document/catalog.js";
import { parseMarkdown } from "../../src/markdown/parse.js";
import { corpus, corpusReaders, textIn } from "../support/corpus-text.js";
import { lostWords, readerOf } from "../support/servers/nodes.js";

const t = (text) => [{ text }];
const item = (text, data = {}, children?) => ({ type: "list", data: { text, ...data }, children });
const editorJs = (...nodes) => readerOf(nodes, "editorjs");

function convert(doc) {
  const warnings = [];
  const warn = (_code, message, where) => warnings.push(`${where.blockId}: ${message}`);
  return { blocks: toBlok(doc, new Catalog(RULES[doc.dialect]), warn), warnings };
}

describe("to Editor.js", () => {
  const flat = { type: "list", data: { style: "unordered", items: [t("x")] } };
  const nested = { type: "List", data: { style: "unordered", items: [{ content: t("x"), items: [] }] } };

  test("a run of items is one list, shaped like the document's first", () => {
    const run = [{ id: "first", tunes: { wide: true }, ...item("a") }, item("b")];
    expect(toEditorJs(run, editorJs(flat, nested))).toEqual([
      { id: "first", tunes: { wide: true }, type: "list", data: { style: "unordered", items: ["a", "b"] } },
    ]);
    expect(toEditorJs([item("a")], editorJs(nested))).toEqual([
      { type: "List", data: { style: "unordered", items: [{ content: "a", items: [] }] } },
    ]);
    expect(toEditorJs([item("a", { style: "checklist", checked: true })], editorJs(flat))).toEqual([
      { type: "checklist", data: { items: [{ text: "a", checked: true }] } },
    ]);
  });

  test("a newer shape is used where the document's cannot hold the list", () => {
    expect(toEditorJs([item("a", {}, [item("b")])], editorJs(flat))[0].data.items).toEqual([
      { content: "a", items: [{ content: "b", items: [] }] },
    ]);
    expect(toEditorJs([item("a", { style: "ordered", start: 7 })], editorJs(flat))[0].data.meta).toEqual({ start: 7 });
  });

  test("images follow the document's, and Editor.js shapes pass through", () => {
    const image = { type: "image", data: { url: "a.png" } };
    expect(toEditorJs([image], editorJs())).toEqual([{ type: "image", data: { file: { url: "a.png" } } }]);
    expect(toEditorJs([image], editorJs(image))).toEqual([image]);
    const own = [flat, { type: "table", data: { content: [["a", t("b")]] } }, { type: "x", data: { size: 1 } }];
    expect(toEditorJs(own, editorJs())).toEqual(own);
  });

  test("junk, and what Editor.js cannot hold, is left for validation to refuse", () => {
    const code = { type: "code", data: { code: "x" } };
    expect(toEditorJs([item("a", { colour: 1 }, [code])], editorJs(flat))).toEqual([
      { type: "list", data: { style: "unordered", items: ["a"], colour: 1 }, children: [code] },
    ]);
    const left = [null, { type: "table", data: 5 }, { type: "toggle", data: { text: "a" }, children: [code] }];
    expect(toEditorJs(left, editorJs())).toEqual(left);
  });

  test("when degrading, a block inside an item splits the list, which numbers on", () => {
    const codes = [];
    const warn = (code) => codes.push(code);
    const nodes = toEditorJs(parseMarkdown("1. a\n   ```\n   x\n   ```\n2. $b$", warn), editorJs(flat), warn);
    expect(nodes.map((node) => node.data)).toEqual([
      { style: "ordered", items: [t("a")] },
      { code: "x" },
      { style: "ordered", meta: { start: 2 }, items: [{ content: t("$b$"), meta: {}, items: [] }] },
    ]);
    expect(codes).toEqual(["MARKDOWN_DEGRADED", "MARKDOWN_DEGRADED"]);
  });
});

describe("to Blok", () => {
  const outline = (blocks) => blocks.map(({ id, type, parent }) => `${id} ${type} ${parent}`);

  test("ids and tunes survive, and new ids avoid those in use", () => {
    const items = [{ content: t("a"), items: [{ content: t("b") }] }, { content: t("c") }];
    const list = {
      id: "l",
      type: "list",
      tunes: { wide: true },
      data: { style: "ordered", meta: { start: 7 }, items },
    };
    const { blocks, warnings } = convert(editorJs(list, { id: "l-1", type: "delimiter" }));
    expect(outline(blocks)).toEqual(["l list null", "l-2 list l", "l-3 list null", "l-1 divider null"]);
    expect(blocks[0]).toMatchObject({ tunes: { wide: true }, data: { text: t("a"), style: "ordered", start: 7 } });
    expect([blocks[1].data.depth, warnings]).toEqual([1, []]);
  });

  test("a plugin's body becomes children", () => {
    const body = { blocks: [{ id: "in", type: "paragraph", data: { text: "<b>a</b>" } }] };
    const { blocks } = convert(
      editorJs(
        { id: "t", type: "toggleList", data: { title: "T", titleVariant: "h3", body } },
        { id: "c", type: "callout", data: { variant: "caution", body } },
      ),
    );
    expect(outline(blocks)).toEqual(["t header null", "in paragraph t", "c callout null", "c-1 paragraph c"]);
    expect(blocks.slice(0, 3).map((block) => block.data)).toMatchObject([
      { level: 3, isToggleable: true },
      { text: [{ text: "a", marks: { bold: true } }] },
      { backgroundColor: "red" },
    ]);
  });

  test("what is dropped is reported, and unknown types stay", () => {
    const caption = [{ text: "by Ana", marks: { link: { href: "/ana" } } }];
    const image = { id: "i", type: "image", data: { file: { url: "a.png" }, caption, withBackground: true } };
    const { blocks, warnings } = convert(editorJs(image, { id: "x", type: "rating", data: { stars: 3 } }));
    expect(blocks.map((block) => block.data)).toEqual([{ url: "a.png", caption: "by Ana (/ana)" }, { stars: 3 }]);
    expect(warnings.join("\n")).toMatch(/^i: .*formatting.*\ni: .*withBackground.*\nx: .*kept as it is/);
  });

  test("an Editor.js list left in a Blok cell stays in that cell", () => {
    const list = { id: "l", type: "list", data: { items: [t("a"), t("b")] } };
    const { blocks } = convert(
      readerOf([{ type: "table", data: { content: [[{ blocks: ["l"] }]] }, children: [list] }]),
    );
    expect(blocks[0].data.content).toEqual([[{ blocks: ["l", "l-1"] }]]);
  });
});

describe.skipIf(!corpus)("the corpus", () => {
  const blok = new Catalog(RULES.blok2);

  test.each(corpusReaders())("%s converts to valid Blok with all its text", (_name, doc) => {
    const { blocks } = convert(doc);
    expect(convert(doc).blocks).toEqual(blocks);
    expect(new Set(blocks.map((block) => block.id)).size).toBe(blocks.length);
    expect(blocks.filter((block) => doc.get(block.id))).toHaveLength(doc.size);

    const rewritten = blocks.filter((block) => block.data !== doc.get(block.id)?.data);
    for (const { type, data } of rewritten) expect(blok.types.get(type).data.safeParse(data).error).toBeUndefined();
    // Blocks that were kept still follow their old dialect's rules.
    const kept = blocks.filter((block) => !rewritten.includes(block));
    const after = `${textIn(readerOf(rewritten))}\n${textIn(readerOf(kept, doc.dialect))}`;
    expect(lostWords(textIn(doc), `${after}\n${movedOptions(doc, rewritten)}`)).toEqual([]);
  });

  /** A type that is unknown as Editor.js has all its strings taken for text, though Blok keeps them as options. */
  function movedOptions(doc, rewritten) {
    const videos = rewritten.filter((block) => block.type === "video" && doc.get(block.id));
    return videos.map((block) => block.data.url).join("\n");
  }
});
