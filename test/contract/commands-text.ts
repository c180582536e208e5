import { expect, test } from "vitest";
import { command as c, p } from "../support/folder.js";
import { b, DIALECTS, type Kit, run } from "./commands-kit.js";

const bold = { bold: true };
const holding = (text: string | object[]) => ({ blocks: [p("a", text)] });

export function textCommands({ edit, refuse, ask, isMarkdown }: Kit) {
  const [the, red, fox] = [run("the "), run("red", bold), run(" fox")];
  const mention = { embed: { page: { id: "x" } } };

  type Row = [verb: string, args: object, text: object[], result: object];
  const beyondMarkdown: Row[] = [
    ["insert", { at: 0, text: [mention], marks: { link: { href: "/x" } } }, [mention, the, red, fox], { length: 12 }],
    ["delete", { range: "all" }, [], { removed: "the red fox" }],
  ];

  test.each<Row>([
    ...(isMarkdown ? [] : beyondMarkdown),
    ["insert", { at: 0, text: "See " }, [run("See the "), red, fox], { length: 15 }],
    ["insert", { at: 5, text: "e" }, [the, run("reed", bold), fox], { length: 12 }],
    [
      "insert",
      { at: { after: "RED" }, text: "!", marks: { italic: true } },
      [the, red, run("!", { italic: true }), fox],
      {},
    ],
    [
      "delete",
      { range: { start: 2, end: 5, expectText: "e r" } },
      [run("th"), run("ed", bold), fox],
      { removed: "e r" },
    ],
    ["replace", { range: { find: "red" }, with: "big blue" }, [the, run("big blue", bold), fox], { length: 16 }],
    ["replace", { range: { find: "red" }, with: [run("red")] }, [run("the red fox")], {}],
    ["replace", { range: { find: "e", occurrence: 2 }, with: "o" }, [the, run("rod", bold), fox], {}],
    ["replace", { range: { find: "e", all: true }, with: "oo" }, [run("thoo "), run("rood", bold), fox], { count: 2 }],
    ["replace", { with: "a\r\nb" }, [run("a\nb")], { length: 3 }],
    ["format", { range: "all", set: bold }, [run("the red fox", bold)], {}],
    ["format", { range: "all", unset: ["*"] }, [run("the red fox")], {}],
    [
      "format",
      { range: { find: "red" }, set: { bold: false, code: true } },
      [the, run("red", { code: true }), fox],
      {},
    ],
  ])("text.%s %j", async (verb, args, text, result) => {
    const { data, first } = await edit(holding([the, red, fox]), c(`text.${verb}`, { id: "a", ...args }));
    expect(data("a").text).toEqual(text);
    expect(first).toMatchObject(result);
  });

  test("of several matches the first is edited, with a warning", async () => {
    const { row, result } = await edit(
      holding("ha ha ha"),
      c("text.replace", { id: "a", range: { find: "ha" }, with: "hoo" }),
    );
    expect(row("a").text).toBe("hoo ha ha");
    expect(result).toMatchObject({
      warnings: [{ code: "AMBIGUOUS_MATCH", count: 3, commandIndex: 0 }],
      lastRange: { blockId: "a", field: "text", start: 0, end: 3 },
    });
  });

  test("plain fields are edited too, also one that is not there yet", async () => {
    const { data } = await edit(
      { blocks: [p("a", "x"), b("k", "code", { code: "a < b" }), b("i", "image", { url: "/i.png" })] },
      c("text.replace", { id: "k", range: { find: "<" }, with: "&&" }),
      c("text.replace", { id: "i", with: "Peas" }),
    );
    expect([data("k").code, data("i")[isMarkdown ? "alt" : "caption"]]).toEqual(["a && b", "Peas"]);
  });

  const dialects = isMarkdown ? ["markdown"] : Object.keys(DIALECTS);
  test.each(dialects)("%s: only the word after an emoji, a family or a flag changes", async (dialect) => {
    const text = "😀one 👨‍👩‍👧two 🇳🇴six";
    const document = {
      ...DIALECTS[dialect],
      blocks: [b("a", "paragraph", { text: dialect === "blok2" || isMarkdown ? [run(text)] : text })],
    };
    const steps = ["one", "two", "six"].flatMap((find) => [
      c("text.replace", { id: "a", range: { find }, with: `${find}s` }),
      c("text.format", { id: "a", range: { find: `${find}s` }, set: bold }),
    ]);
    expect((await edit(document, ...steps)).data("a").text).toEqual([
      run("😀"),
      run("ones", bold),
      run(" 👨‍👩‍👧"),
      run("twos", bold),
      run(" 🇳🇴"),
      run("sixs", bold),
    ]);
    expect((await ask(document, "doc.find", { text: "👩" })).count).toBe(0);
    expect((await refuse(document, c("text.insert", { id: "a", at: 1, text: "x" }))).code).toBe("RANGE_OUT_OF_BOUNDS");
  });

  test("straight quotes find curly ones, which stay curly", async () => {
    const { row } = await edit(
      holding("It’s Ann’s “big” day"),
      c("text.replace", { id: "a", range: { find: `It's Ann's "big" day` }, with: `It's Eve's "best" day` }),
    );
    expect(row("a").text).toBe("It’s Eve’s “best” day");
  });

  test("a miss shows the nearest text, and CJK comes back unescaped", async () => {
    const document = holding("We water the tomatoes daily. 春に豆をまきます");
    for (const [find, nearest] of [
      ["water the tomatos", "water the tomatoes"],
      ["豆をまきました", "豆をまきます"],
    ]) {
      expect((await refuse(document, c("text.delete", { id: "a", range: { find } }))).message).toContain(
        `nearest text is "${nearest}"`,
      );
      expect(await ask(document, "doc.find", { text: find })).toEqual({ count: 0, matches: [], nearest });
    }
  });

  // The rest is about text that is stored as HTML.
  if (isMarkdown) return;

  test("a space finds &nbsp;, and other entities keep their meaning", async () => {
    const { row } = await edit(
      { blocks: [b("a", "paragraph", { text: "two&nbsp;words &amp;lt; &copy;" })] },
      c("text.replace", { id: "a", range: { find: "two words" }, with: "two birds" }),
    );
    expect(row("a").text).toBe("two\u00a0birds &lt; ©");
  });

  test.each([
    ["flat", "list", "items.1", (text) => text],
    ["nested", "list", "items.1.content", (content) => ({ content, items: [] })],
    ["newest", "list", "items.1.content", (content) => ({ content, meta: {}, items: [] })],
    ["check", "checklist", "items.1.text", (text) => ({ text, checked: false })],
  ])("a %s Editor.js list keeps its shape", async (_name, type, field, item) => {
    const document = {
      blocks: [b("l", type, { ...(type === "list" && { style: "ordered" }), items: ["one", "two"].map(item) })],
    };
    const expected = [[run("one")], [run("six")]].map(item);
    expect((await ask(document, "doc.find", { text: "two" })).matches[0].field).toBe(field);
    for (const step of [
      c("text.replace", { id: "l", field, with: "six" }),
      c("text.replace", { id: "l", range: { find: "two" }, with: "six" }),
      c("block.update", { id: "l", data: { items: ["one", "six"] } }),
    ]) {
      expect((await edit(document, step)).data("l").items).toEqual(expected);
    }
  });
}
