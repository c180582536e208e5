import { describe, expect, test } from "vitest";
import { canonical } from "../../src/document/json.js";
import { agent, editing } from "../support/agent.js";
import { command, folder, type Loose } from "../support/folder.js";
import {
  block,
  blockTable,
  bullets,
  cell,
  doc,
  fullEditor,
  item,
  node,
  numbers,
  para,
  styled,
  table,
  text,
} from "../support/nodes.js";
import { reviewer } from "../support/reviewer.js";

const FULL = fullEditor("tiptap");
const codes = ({ warnings = [] }: Loose) => warnings.map(({ code }: Loose) => code);

/** Edits a document whose blocks are named by their text, and checks that an undo and a redo give the same bytes again. */
async function edit(start: Loose, commands: (id: (words: string) => string) => object[], options: object = {}) {
  const one = editing(start, options);
  const [before, { blocks }] = [one.place.text("doc"), await one.content()];
  const result = await one.run(
    ...commands((words) => blocks.find((row) => row.text === words || row.type === words).id),
  );
  const [after, json] = [one.place.text("doc"), one.place.json("doc")];
  await one.undo();
  expect(one.place.text("doc")).toBe(before);
  await one.redo();
  expect(one.place.text("doc")).toBe(after);
  return { json, result };
}

const remove = (id: string) => command("block.delete", { id });
const insert = (type: string, data: object, position: Loose) => command("block.insert", { type, data, position });
const ordered = { style: "ordered", text: "new" };

describe("a Tiptap list", () => {
  const tight = (id: string, ...items: string[]) =>
    node("bulletList", { tight: true, id }, ...items.map((words) => item(words)));
  test.each<[string, Loose, (id: (words: string) => string) => object[], Loose]>([
    [
      "keeps its number when its first item goes",
      doc(numbers(7, "a", "b")),
      (id) => [remove(id("a"))],
      doc(numbers(7, "b")),
    ],
    [
      "keeps its number when an item comes first",
      doc(numbers(7, "a")),
      () => [insert("list", ordered, "start")],
      doc(numbers(7, "new", "a")),
    ],
    [
      "keeps its number when its items swap",
      doc(numbers(7, "a", "b")),
      (id) => [command("block.move", { id: id("a"), position: "end" })],
      doc(numbers(7, "b", "a")),
    ],
    [
      "takes new items that go on with its numbers",
      doc(numbers(7, "a", "b")),
      (id) => [
        command("markdown.insert", { markdown: "8. x", position: { after: id("a") } }),
        command("markdown.insert", { markdown: "10. y\n11. z" }),
      ],
      doc(numbers(7, "a", "x", "b", "y", "z")),
    ],
    [
      "stays apart from a new item with another number",
      doc(numbers(1, "a")),
      () => [command("markdown.insert", { markdown: "5. x" })],
      doc(numbers(1, "a"), numbers(5, "x")),
    ],
    ["goes with its last item", doc("x", bullets("a")), (id) => [remove(id("a"))], doc("x")],
    [
      "stays apart from one that it comes to touch",
      doc(bullets("a"), "x", bullets("b")),
      (id) => [remove(id("x"))],
      doc(bullets("a"), bullets("b")),
    ],
    [
      "takes a new item that stands between it and the next",
      doc(numbers(1, "a"), numbers(1, "b")),
      (id) => [insert("list", ordered, { after: id("a") })],
      doc(numbers(1, "a", "new"), numbers(1, "b")),
    ],
    [
      "takes an item that moves in from another",
      doc(tight("l", "a", "b"), "x", bullets("c", "d")),
      (id) => [command("block.move", { id: id("c"), position: "start" })],
      doc(tight("l", "c", "a", "b"), "x", bullets("d")),
    ],
    [
      "is split by another block, and does not repeat its id",
      doc(tight("l", "a", "b")),
      (id) => [insert("paragraph", { text: "x" }, { after: id("a") })],
      doc(tight("l", "a"), "x", tight(expect.stringMatching(/-list$/), "b")),
    ],
    [
      "nests an item that moves into another",
      doc(bullets("a", "b")),
      (id) => [command("block.move", { id: id("b"), parentId: id("a"), position: "end" })],
      doc(bullets(item("a", bullets("b")))),
    ],
    [
      "gives up the children of an item that becomes a paragraph",
      doc(bullets(item("a", bullets("b")))),
      (id) => [command("block.convert", { id: id("a"), type: "paragraph" })],
      doc("a", bullets("b")),
    ],
  ])("%s", async (_, start, commands, wanted) => {
    expect((await edit(start, commands)).json).toEqual(wanted);
  });
});

describe("the app's own marks and nodes", () => {
  const [first, second] = ["c1", "c2"].map((id) => ({ type: "comment", attrs: { id } }));
  const link = { type: "link", attrs: { href: "https://a.test", class: "out", title: null } };
  const ada = node("mention", { id: "7", label: "Ada" });
  const line = (word: string, ...more: string[]) => ({
    ...node(
      "paragraph",
      { align: "right" },
      "Sow ",
      text(word, ...more, first, second),
      " with ",
      ada,
      text(" now", link),
    ),
    extra: 1,
  });
  const view = (word: string) =>
    `Sow ${word} with <embed json='${JSON.stringify({ node: ada })}'/>[ now](https://a.test)`;

  test.each<[string, (id: string) => object]>([
    ["text.replace", (id) => command("text.replace", { id, range: { find: "peas" }, with: "beans" })],
    [
      "text.replace with segments",
      (id) => command("text.replace", { id, range: { find: "peas" }, with: [{ text: "beans" }] }),
    ],
    ["text.replace of all", (id) => command("text.replace", { id, with: "Sow beans with \uFFFC now" })],
    ["block.update", (id) => command("block.update", { id, data: { text: "Sow beans with \uFFFC now" } })],
    ["doc.replace", () => command("doc.replace", { find: "peas", with: "beans" })],
    ["markdown.edit", () => command("markdown.edit", { find: "peas", with: "beans" })],
    ["markdown.replace", (id) => command("markdown.replace", { markdown: `${view("beans")} {#${id}}` })],
    [
      "markdown.replace of an export",
      () => command("markdown.replace", { markdown: "Sow beans with @Ada[ now](https://a.test)" }),
    ],
  ])("survive %s", async (_, make) => {
    expect((await edit(doc(line("peas")), (id) => [make(id("paragraph"))])).json).toEqual(doc(line("beans")));
  });

  test.each<[string, Loose, string, string, Loose]>([
    [
      "splits their paragraph",
      doc(para("Sow the peas in March. Then ", text("rest", first), text(" well", first, second), ".")),
      ". Then",
      ".\n\nThen",
      doc("Sow the peas in March.", para("Then ", text("rest", first), text(" well", first, second), ".")),
    ],
    [
      "splits a sentence and changes a word",
      doc(para("Ask ", ada, " about ", text("the big budget", first), " soon.")),
      " about the",
      "\n\nAbout the",
      doc(para("Ask ", ada), para("About ", text("the big budget", first), " soon.")),
    ],
    [
      "splits their words",
      doc(para("Sow ", text("the peas and the broad beans", first), " now")),
      " and ",
      "\n\nand ",
      doc(para("Sow ", text("the peas", first)), para(text("and the broad beans", first), " now")),
    ],
    [
      "joins their paragraphs",
      doc(para("Sow ", text("the early peas", first), " in March."), para("Then ", text("rest", second, "bold"))),
      "\n\n",
      " ",
      doc(para("Sow ", text("the early peas", first), " in March. Then ", text("rest", "bold", second))),
    ],
    [
      "makes a list of their sentence",
      doc(para("Sow ", text("peas", first), ", ", text("broad beans", second), ", leeks")),
      "Sow peas, broad beans, leeks",
      "Sow\n\n- peas\n- broad beans\n- leeks",
      doc("Sow", bullets(item(para(text("peas", first))), item(para(text("broad beans", second))), "leeks")),
    ],
    [
      "deletes their words, and not to a like word elsewhere",
      doc(para(text("Sow the peas", first)), "Dig beds"),
      "Sow the peas\n\nDig beds",
      "Dig beds by the wall",
      doc("Dig beds by the wall"),
    ],
  ])("go with their words when Markdown %s", async (_, start, find, words, wanted) => {
    const { json } = await edit(start, () => [command("markdown.edit", { find, with: words })]);
    expect(json).toEqual(wanted);
  });

  test("warn when Markdown takes them away with their words, and not when it rewords them", async () => {
    const start = doc(para("Sow ", text("peas", first)), "Dig beds");
    const told = async (find: string, words: string) =>
      codes((await edit(start, () => [command("markdown.edit", { find, with: words })])).result);
    expect([await told(" peas", ""), await told("peas", "beans")]).toEqual([["FORMATTING_LOST"], []]);
  });

  test("warn when a string takes a mention's place, and not when it leaves the mention", async () => {
    const start = doc(para("Hi ", { type: "mention", attrs: { id: "1", label: "Ada" } }));
    const told = async (args: object) =>
      codes((await edit(start, (id) => [command("text.replace", { id: id("paragraph"), ...args })])).result);
    expect(await told({ with: "Bye @Ada" })).toEqual(["FORMATTING_LOST"]);
    expect(await told({ range: { find: "Hi" }, with: "Bye" })).toEqual([]);
  });

  test("warn of an attr that the node lacks, also when its value is 1", async () => {
    const { json, result } = await edit(doc("Sow"), (id) => [
      command("block.update", { id: id("Sow"), data: { text: "Dig" }, tunes: { attrs: { indent: 1 } } }),
    ]);
    expect([json, codes(result)]).toEqual([doc("Dig"), ["CORRECTED"]]);
  });

  test("are found by the words that they show, which doc.replace says that it left", async () => {
    const one = editing(doc(line("peas")));
    const [{ id }] = (await one.content()).blocks;
    expect((await one.agent.call("search", { query: "ada" })).results).toMatchObject([{ blockId: id }]);
    const { results } = await one.run(
      command("doc.find", { text: "@Ada" }),
      command("doc.replace", { find: "Ada", with: "Bo" }),
    );
    expect(results).toMatchObject([
      { count: 1, matches: [{ id, start: 14, end: 15 }] },
      { count: 0, skips: [{ id, reason: "markup", count: 1 }] },
    ]);
  });

  test("stay when all formatting is cleared, and go when they are named", async () => {
    const unset = (names: string[]) => (id: Loose) => [
      command("text.format", { id: id("paragraph"), range: { find: "peas" }, unset: names }),
    ];
    expect((await edit(doc(line("peas", "bold")), unset(["*"]))).json).toEqual(doc(line("peas")));
    const { json } = await edit(doc(line("peas")), unset(["pm:comment", "pm:comment--2"]));
    expect(json.content[0].content[0]).toEqual(text("Sow peas with "));
  });

  test("stay in code, and so does a newline in a node's text", async () => {
    const start = (word: string) =>
      doc(node("codeBlock", { language: null }, "let ", text(word, first), ";\n"), para(`${word}\nline`));
    const { json } = await edit(start("peas"), () => [command("doc.replace", { find: "peas", with: "beans" })]);
    expect(json).toEqual(start("beans"));
  });

  test("are edited by their shape: attrs as data, inline content as text, and blocks as children", async () => {
    const start = doc(
      node("title", undefined, "Plan"),
      node("panel", { kind: "info" }, para("a")),
      node("button", { text: "Go", url: "" }),
    );
    const { json } = await edit(start, (id) => [
      command("text.insert", { id: id("Plan"), text: "s" }),
      command("block.update", { id: id("node:panel"), data: { kind: "warning" } }),
      command("block.insert", { type: "paragraph", data: { text: "b" }, parentId: id("node:panel") }),
      command("text.replace", { id: id("Go"), with: "Stop" }),
      command("block.duplicate", { id: id("node:panel") }),
    ]);
    const panel = node("panel", { kind: "warning" }, para("a"), para("b"));
    expect(json).toEqual(
      doc(node("title", undefined, "Plans"), panel, panel, node("button", { text: "Stop", url: "" })),
    );
  });

  test("take no address that runs code", async () => {
    const one = editing(doc(node("button", { url: "" }), para(node("inlineCard", { url: "https://a.test" }))));
    const [button, paragraph] = (await one.content()).blocks;
    const url = "javascript:go()";
    for (const bad of [
      command("block.update", { id: button.id, data: { url } }),
      command("text.insert", { id: paragraph.id, text: [{ embed: { node: { type: "inlineCard", attrs: { url } } } }] }),
    ])
      expect((await one.attempt(bad)).error).toMatchObject({
        code: "DATA_REJECTED",
        message: expect.stringContaining("unsafe"),
      });
  });
});

test("new nodes and marks have the names of the document's family", async () => {
  const markdown = "2. **a**  \n   *b*\n\n```\nc\n```";
  const { json } = await edit(doc(para("x", node("hard_break"))), () => [command("markdown.insert", { markdown })]);
  const first = para(text("a", "strong"), node("hard_break"), text("b", "em"));
  expect(json.content.slice(1)).toEqual([
    node("ordered_list", { order: 2 }, node("list_item", undefined, first)),
    node("code_block", undefined, "c"),
  ]);
});

test("a link that gets another address keeps the attrs that the app gave it", async () => {
  const link = (href: string, more: object) => ({
    type: "link",
    attrs: { href, target: "_blank", rel: "nofollow", ...more },
  });
  const start = doc(para(text("peas", link("/a", { class: "cta" })), " and ", text("kale", link("/c", {}))));
  const set = { link: { href: "/b" } };
  const { json } = await edit(start, (id) => [
    command("text.format", { id: id("paragraph"), range: { find: "peas and kale" }, set }),
  ]);
  expect(json).toEqual(doc(para(text("peas", link("/b", { class: "cta" })), text(" and kale", link("/b", {})))));
});

test("a document that loses its last block keeps a paragraph", async () => {
  expect((await edit(doc(node("horizontalRule")), (id) => [remove(id("divider"))])).json).toEqual(doc(para()));
  const { json } = await edit([block("a", "heading", "a", { level: 1 })], () => [remove("a")]);
  expect(json).toEqual([block(expect.any(String), "paragraph", [])]);
});

describe("a table", () => {
  test("in Tiptap has no cells where a span covers them, and a new cell takes its column's width", async () => {
    const wide = { colwidth: [80] };
    const start = doc(table([cell("a", wide), "b"], [cell("c", wide), "d"]));
    const { json } = await edit(start, (id) => [
      command("table.mergeCells", { id: id("table"), range: { fromRow: 0, fromCol: 1, toRow: 1, toCol: 1 } }),
      command("table.insertRows", { id: id("table"), cells: [["e", "f"]] }),
    ]);
    const merged = { ...cell("b", { rowspan: 2 }), content: [para("b"), para("d")] };
    expect(json).toEqual(doc(table([cell("a", wide), merged], [cell("c", wide)], [cell("e", wide), "f"])));
  });

  test("in BlockNote keeps its headings and widths with the table, and a merged cell as one text", async () => {
    const start = [
      blockTable(
        "t",
        [
          ["a", "b"],
          ["c", "d"],
        ],
        { columnWidths: [80, null], headerRows: 1 },
      ),
    ];
    const { json } = await edit(start, () => [
      command("table.moveColumn", { id: "t", from: 0, to: 1 }),
      command("table.mergeCells", { id: "t", range: { fromRow: 1, fromCol: 0, toRow: 1, toCol: 1 } }),
    ]);
    const wanted: Loose = blockTable("t", [["b", "a"], ["d\nc"]], { columnWidths: [null, 80], headerRows: 1 });
    wanted.content.rows[1].cells[0].props.colspan = 2;
    expect(json).toEqual([wanted]);
  });

  test("in BlockNote keeps each row's unknown keys with that row", async () => {
    const keyed = (...rows: [key: string | undefined, words: string][]) => {
      const one: Loose = blockTable(
        "t",
        rows.map(([, words]) => [words]),
      );
      one.content.rows = one.content.rows.map((row: Loose, at: number) => ({ key: rows[at][0], ...row }));
      return [one];
    };
    const start = keyed(["one", "peas"], ["two", "kale"]);
    const reworded = await edit(start, () => [command("doc.replace", { find: "peas", with: "beans" })]);
    expect(reworded.json).toEqual(keyed(["one", "beans"], ["two", "kale"]));
    const { json } = await edit(start, () => [
      command("table.moveRow", { id: "t", from: 0, to: 1 }),
      command("table.insertRows", { id: "t", cells: [["leek"]] }),
    ]);
    expect(json).toEqual(keyed(["two", "kale"], ["one", "peas"], [undefined, "leek"]));
  });
});

describe("a BlockNote file", () => {
  test("keeps its short forms, its old cells and its wrapper", async () => {
    const start = (word: string) => ({
      version: 3,
      blocks: [
        { type: "heading", content: `Sow ${word}`, note: 1 },
        {
          type: "table",
          content: {
            type: "tableContent",
            rows: [{ cells: [[styled(word)], "plain", { type: "tableCell", content: "x", note: 1 }] }],
          },
        },
      ],
    });
    const { json } = await edit(start("peas"), () => [command("doc.replace", { find: "peas", with: "beans" })]);
    expect(json).toEqual(start("beans"));
  });

  test("is told without props and styles by its ids", async () => {
    const start = (word: string) => [{ id: "a", type: "paragraph", content: [{ type: "text", text: word }] }];
    const { json } = await edit(start("peas"), () => [command("block.convert", { id: "a", type: "quote" })]);
    expect(json).toMatchObject([{ ...start("peas")[0], type: "quote" }]);
  });

  test("in the shape of its room stays in that shape", async () => {
    const group = (...words: string[]) =>
      doc(node("blockGroup", undefined, ...words.map((id) => node("blockContainer", { id }, para(id)))));
    const { json } = await edit(group("a", "b"), () => [command("block.move", { id: "b", position: "start" })]);
    expect(json).toEqual(group("b", "a"));
  });

  test("gives a copy ids of its own", async () => {
    const start = [block("a", "paragraph", "a", {}, [block("b", "paragraph", "b")])];
    const { json, result } = await edit(start, () => [command("block.duplicate", { id: "a" })]);
    const { id, childIds } = result.results[0];
    expect(json).toEqual([...start, block(id, "paragraph", "a", {}, [block(childIds[0], "paragraph", "b")])]);
  });
});

describe("ids", () => {
  test("that the file does not state outlast edits, a restart and an outside change, and are not written down", async () => {
    const one = editing(doc("Same", "Sow the peas", "Same"));
    const ids = (await one.content()).blocks.map(({ id }) => id);
    await one.run(remove(ids[0]), command("text.replace", { id: ids[1], range: { find: "peas" }, with: "beans" }));
    expect(one.place.json("doc")).toEqual(doc("Sow the beans", "Same"));
    one.place.write("doc", JSON.stringify(doc("First", "Sow the beans early", "Same")));
    const later = agent(one.place);
    expect((await later.content("doc")).blocks.slice(1).map(({ id }) => id)).toEqual(ids.slice(1));
    await later.run("doc", [command("history.undo")]);
    expect(one.place.text("doc")).toBe(JSON.stringify(doc("Same", "First", "Sow the peas early", "Same")));
  });

  test("are read from, and written to, the attr that the option names", async () => {
    const start = doc(node("paragraph", { uid: "a" }, "x"));
    const { json } = await edit(
      start,
      () => [command("block.insert", { id: "b", type: "paragraph", position: { after: "a" } })],
      {
        editorIdAttr: "uid",
      },
    );
    expect(json.content[1]).toEqual(node("paragraph", { uid: "b" }));
  });
});

describe.each([
  [
    "tiptap",
    (...lines: string[]) =>
      doc(...lines.map((line) => (line[0] === "#" ? node("heading", { level: 2 }, line.slice(1)) : line))),
  ],
  [
    "blocknote",
    (...lines: string[]) =>
      lines.map((line) =>
        line[0] === "#"
          ? block(line.slice(1), "heading", line.slice(1), { level: 2 })
          : block(line.split(" ")[0], "paragraph", line),
      ),
  ],
] as const)("a %s document", (dialect, made) => {
  const start = made("#Spring", "Sow peas", "#Autumn", "Dig beds");
  const replace = (find: string, words: string) => command("doc.replace", { find, with: words });

  test("is listed, searched and moved by sections", async () => {
    const one = editing(start);
    const [spring, , , dig] = (await one.content()).blocks;
    expect((await one.agent.call("list_documents")).documents).toMatchObject([{ id: "doc", title: "Spring" }]);
    expect((await one.agent.call("search", { query: "beds" })).results).toMatchObject([{ blockId: dig.id }]);
    await one.run(command("section.move", { id: spring.id, position: "end" }));
    expect(one.place.json("doc")).toEqual(made("#Autumn", "Dig beds", "#Spring", "Sow peas"));
  });

  test("takes a proposal after other edits, keeps a comment on its words, and goes back to a version", async () => {
    const one = editing(start);
    const [before, [, sow]] = [one.place.text("doc"), (await one.content()).blocks];
    const { revision } = await one.agent.call("read", { documentId: "doc" });
    await one.run(command("comment.add", { id: sow.id, range: { find: "peas" }, text: "Which?" }));
    const { proposalId } = await one.agent.run("doc", [replace("beds", "paths")], { propose: {} });
    await one.run(command("text.insert", { id: sow.id, at: 4, text: "early " }));
    await (await reviewer(one.place)).accept(proposalId);
    expect(one.place.json("doc")).toEqual(made("#Spring", "Sow early peas", "#Autumn", "Dig paths"));
    const { results } = await one.run(command("comment.list"));
    expect(results[0].threads).toMatchObject([{ blockId: sow.id, quote: "peas", detached: false }]);
    await one.run(command("history.restore", { version: revision }));
    expect(one.place.text("doc")).toBe(before);
  });

  test("is made in its dialect, by createAs, by --dialect and beside its like", async () => {
    const [alone, beside] = [folder(), folder({ other: start })];
    const write = [command("block.insert", { id: "Sow", type: "paragraph", data: { text: "Sow peas" } })];
    await agent(alone).run("a", write, { create: true, createAs: dialect });
    await agent(alone, { dialect }).run("b", write, { create: true });
    await agent(beside).run("c", write, { create: true });
    expect([alone.json("a"), alone.json("b"), beside.json("c")]).toEqual(Array(3).fill(made("Sow peas")));
  });

  test("gives a section to another in one changeset, which one undo takes back", async () => {
    const place = folder({ a: start, b: made("Rake") });
    const [one, before] = [agent(place), [place.text("a"), place.text("b")]];
    const section = (await one.content("a")).blocks[2].id;
    await one.run("a", [command("block.moveTo", { section, documentId: "b" })]);
    expect([place.json("a"), place.json("b")]).toEqual([
      made("#Spring", "Sow peas"),
      made("Rake", "#Autumn", "Dig beds"),
    ]);
    await one.run("a", [command("history.undo")]);
    expect([place.text("a"), place.text("b")]).toEqual(before);
  });

  test("keeps its ids and its undo in a host's store that orders keys in its own way", async () => {
    const sorted = (data: Loose) => JSON.parse(canonical(data));
    let held = { data: sorted(start), version: 1 };
    const host = {
      load: () => held,
      save(_: string, data: Loose) {
        held = { data: sorted(data), version: held.version + 1 };
        return { version: held.version };
      },
    };
    const [place, source] = [folder(), { kind: "custom" as const, name: "host", source: host }];
    const [first, second] = [agent(place, { source }), agent(place, { source })];
    const ids = (await first.content("doc")).blocks.map(({ id }) => id);
    await first.run("doc", [replace("peas", "beans")]);
    expect((await second.content("doc")).blocks.map(({ id }) => id)).toEqual(ids);
    await second.run("doc", [command("history.undo")]);
    expect(held.data).toEqual(start);
  });
});

test("a new document that is made of another's blocks holds that one's own nodes", async () => {
  const start = doc("x", node("panel", { kind: "info" }, para(text("a", "spoiler"))));
  const place = folder({ a: start });
  const one = agent(place);
  const ids = [(await one.content("a")).blocks[1].id];
  expect(codes(await one.run("a", [command("block.copyTo", { ids, documentId: "b", create: true })]))).toEqual([]);
  expect(place.json("b")).toEqual(doc(start.content[1]));
});

test.each([
  [doc({ attrs: {} }), "a node without a type"],
  [doc(para({ type: "text" })), "a text node without text"],
  [{ id: 3, body: doc("x") }, 'inside "body"'],
  [{ id: 3, body: [block("a", "paragraph", "x")] }, 'inside "body"'],
  [JSON.stringify(JSON.stringify(doc("x"))), "encoded twice"],
  [[doc("x"), doc("y")], 'not one "doc" node'],
  [{ type: "doc", content: "Sow" }, "content is not a list"],
  [[block("a", "paragraph", [7])], "inline content without a type"],
  [doc(Array.from({ length: 70 }).reduce((inner) => node("blockquote", undefined, inner), para())), "64 levels"],
])("a malformed file is refused with its fault (%#)", async (content, fault) => {
  const { error } = await editing(content, FULL).attempt(command("markdown.insert", { markdown: "a" }));
  expect(error).toMatchObject({ code: "INVALID_ARGS", message: expect.stringContaining(fault) });
});
