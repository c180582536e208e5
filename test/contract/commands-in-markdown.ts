import { expect, test } from "vitest";
import { commandsWith } from "../../commands/index.js";
import { command as c, p } from "../support/folder.js";
import { b, DIALECTS, type Kit, run } from "./commands-kit.js";

const [url, text] = ["https://example.com/a?b=1&c=2", [run("a < b")]];

/** Each type with data that it takes, and data that it refuses at its first key. */
const TYPES: [string, object, object][] = [
  ["paragraph", { text }, { textColor: "red" }],
  ["header", { text, level: 6, anchor: "top" }, { level: 7 }],
  ["list", { text, style: "ordered", start: 7 }, { style: "dots" }],
  ["quote", { text, alert: "NOTE" }, { alert: "two words" }],
  ["code", { code: "<b>", language: "html" }, { code: [] }],
  ["divider", {}, { text: "x" }],
  ["image", { url, alt: "a < b", caption: "Peas" }, { url: "javascript:alert(1)" }],
  ["table", { content: [[text, []]] }, { content: "x" }],
  ["admonition", { kind: "tip", title: "Sow early" }, { kind: "!" }],
  ["raw", { text: "<p>Hi</p>" }, { text: 1 }],
];

/** A document with the ids and words that the commands' examples name. */
const NOTES = {
  blocks: [
    b("matter", "raw", { text: "---\ntodo: weed\n---" }),
    p("intro", "This year we sow peas early."),
    b("jobs", "header", { text: "Jobs by season", level: 2 }),
    b("spring", "list", { text: "Spring" }),
    b("sow", "list", { text: "Sow lettuce", style: "checklist" }, "spring"),
    b("calendar", "header", { text: "Sowing calendar", level: 2 }),
    b("beds", "table", {
      content: [
        ["Crop", "Bed"],
        ["Kale", "South"],
        ["Chard", "East"],
      ],
    }),
    b("crops", "table", { content: [["Crop"], ["Beans"], ["Carrots"]] }),
    b("pair", "table", { content: [["sun", "rain"]] }),
  ],
};

/** The commands of these families that ask for what a Markdown file cannot hold. */
const REFUSED = /^doc\.set(Title|Icon|Cover)$|^table\.(mergeCells|splitCell|styleCells)$/;

/** What the other parts check with Blok's and Editor.js's own types. */
export function inMarkdownFile({ open, edit, refuse, ask }: Kit) {
  const commands = commandsWith({}).filter(
    ({ name, lifecycle, sends }) => !lifecycle && !sends && /^(doc|block|text|markdown|table|section)\./.test(name),
  );

  test.each(commands.filter(({ name }) => !REFUSED.test(name)))(
    "the example of $name runs",
    async ({ name, example = {}, readOnly }) => {
      if (readOnly) expect(await ask(NOTES, name, example)).not.toEqual({});
      else expect((await edit(NOTES, c(name, example))).warnings).toEqual([]);
    },
  );

  test.each(commands.filter(({ name }) => REFUSED.test(name)))(
    "the example of $name is refused",
    async ({ name, example }) => {
      const reason = name === "table.splitCell" ? "not-merged" : "beyond-markdown";
      expect((await refuse(NOTES, c(name, example))).details).toMatchObject({ reason });
    },
  );

  test("the example of doc.setProperties sets one key and removes another", async () => {
    const { name, example } = commands.find((one) => one.name === "doc.setProperties") ?? {};
    expect((await edit(NOTES, c(String(name), example))).data("matter")).toEqual({ text: "---\ndraft: false\n---" });
  });

  test("every type is inserted with valid data, and refuses invalid data", async () => {
    const made = await edit(
      DIALECTS.blok2,
      ...TYPES.map(([type, data]) => c("block.insert", { id: type, type, data })),
    );
    const session = await open(DIALECTS.blok2);
    for (const [type, data, wrong] of TYPES) {
      expect(made.row(type)).toMatchObject({ type, data });
      const { error } = await session.attempt(c("block.insert", { type, data: { ...data, ...wrong } }));
      expect(error, type).toMatchObject({
        code: "DATA_REJECTED",
        path: `/commands/0/args/data/${Object.keys(wrong)[0]}`,
      });
    }
  });

  test.each(["header", "list", "quote", "code"])("the text survives conversion to %s and back", async (type) => {
    const session = await open(DIALECTS.blok2);
    for (const to of [type, "paragraph"]) {
      await session.run(c("block.convert", { id: "a", type: to }));
      expect((await session.content()).blocks).toMatchObject([{ id: "a", type: to, text: "one two" }]);
    }
  });

  test("a ref names a new block for later commands, and a batch applies whole or not at all", async () => {
    const batch = [
      c("block.insert", { type: "quote", data: { text: "Later" } }, "q"),
      c("block.duplicate", { id: "sow" }, "d"),
      c("block.move", { id: "$d", parentId: "$q", position: "end" }),
    ];
    const { under, result } = await edit(NOTES, ...batch);
    expect(under(result.refs.q)).toEqual([result.refs.d]);
    expect(await refuse(NOTES, ...batch, c("block.delete", { id: "sov" }))).toMatchObject({
      code: "BLOCK_NOT_FOUND",
      commandIndex: 3,
    });
  });

  test("a batch that changes nothing says so", async () => {
    const session = await open(NOTES);
    for (const same of [
      c("text.replace", { id: "intro", range: { find: "peas" }, with: "peas" }),
      c("block.update", { id: "sow", data: { checked: false } }),
      c("block.move", { id: "pair", position: "end" }),
      c("block.convert", { id: "jobs", type: "header" }),
      c("doc.setProperties", { set: { todo: "weed" } }),
    ])
      expect(await session.run(same), same.name).toMatchObject({ unchanged: true, warnings: [{ code: "NO_CHANGE" }] });
  });
}
