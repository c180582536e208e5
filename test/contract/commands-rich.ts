import { expect, test } from "vitest";
import { command as c } from "../support/folder.js";
import { b, DIALECTS, type Kit, run } from "./commands-kit.js";

const link = { href: 'https://example.com/?a=1&b="2"', target: "_blank", rel: "nofollow" };
const FLAGS = ["bold", "italic", "underline", "strikethrough", "code", "sup", "sub"].map((flag) =>
  run(flag, { [flag]: true }),
);
const EVERYWHERE = [...FLAGS, run("link", { link }), { embed: { html: '<img src="/a.png">' } }];
const BLOK_ONLY = [
  run("c", { color: "red" }),
  run("b", { background: "blue" }),
  run("n", { annotation: { text: '"x"', subtitle: "<y>" } }),
  { embed: { equation: { expression: "a<b" } } },
  { embed: { page: { id: "other" } } },
];

const UNSAFE = [
  ...["javascript:alert(1)", " JaVa\tScript:x", "data:text/html,x", "vbscript:x"].map((href) =>
    run("x", { link: { href } }),
  ),
  ...[
    "<script>x</script>",
    "<img src=x onerror=x>",
    '<p><a href="java&#115;cript:x">x</a></p>',
    '<iframe src="/x"></iframe>',
    "<img src=x",
  ].map((html) => ({ embed: { html } })),
];

const write = (text) => c("text.replace", { id: "a", with: text });

export function richText({ edit, refuse }: Kit) {
  for (const [dialect, document] of Object.entries(DIALECTS)) {
    test(`${dialect}: each mark and embed is kept, or refused with a pointer to convert`, async () => {
      const held = dialect === "editorjs" ? EVERYWHERE : [...EVERYWHERE, ...BLOK_ONLY];
      const { data } = await edit(document, write([...held, run("h", { highlight: true })]));
      expect(data("a").text).toEqual([
        ...held,
        run("h", dialect === "editorjs" ? { highlight: true } : { background: "yellow" }),
      ]);
      for (const segment of dialect === "editorjs" ? BLOK_ONLY : []) {
        expect(await refuse(document, write([segment]))).toMatchObject({
          code: "DATA_REJECTED",
          hint: expect.stringContaining("coscribe convert"),
        });
      }
    });
  }

  test.each([
    [{ color: "#D44C47" }, { color: "red" }],
    [
      { color: "rgb(0, 90, 255)", background: "hsl(120, 60%, 90%)" },
      { color: "blue", background: "green" },
    ],
    [
      { color: "Teal", background: "var(--paper)" },
      { color: "teal", background: "var(--paper)" },
    ],
    [{ highlight: true, background: "pink" }, { background: "pink" }],
    [{ sup: true, sub: true, bold: false, italic: null }, { sup: true }],
    [{ link: { href: "#top" } }, { link: { href: "#top", target: "_self", rel: "nofollow" } }],
    [{ color: "transparent", background: "#fff" }, undefined, "SANITIZED"],
    [{ color: "red; position: fixed", background: "#191919" }, undefined, "SANITIZED"],
    [{ blink: true, "tag:script": {} }, undefined, "UNKNOWN_MARK_DROPPED"],
  ])("the marks %j are stored as %j", async (given, stored, warning = undefined) => {
    const { data, warnings } = await edit(DIALECTS.blok2, write([run("x", given)]));
    expect(data("a").text).toEqual([run("x", stored)]);
    expect(warnings[0]).toBe(warning);
  });

  test("a string is literal, with a warning when it looks like Markdown", async () => {
    const { data, warnings } = await edit(DIALECTS.blok1, write("**a** <b>b</b>"));
    expect([data("a").text, warnings]).toEqual([[run("**a** <b>b</b>")], ["LOOKS_LIKE_MARKDOWN"]]);
  });

  test.each([
    ["url", "javascript:x"],
    ["urls.0", "javascript:x"],
    ["poster", "javascript:x"],
    ["source", "<img src=x onerror=x>"],
    ["url", '/a" onload="x'],
  ])("an unknown type's %s refuses %s", async (field, text) => {
    const document = {
      blocks: [
        ...DIALECTS.editorjs.blocks,
        b("u", "gallery", { url: "/a", urls: ["/a"], poster: "https://example.com/a", source: "Ann" }),
      ],
    };
    expect((await refuse(document, c("text.replace", { id: "u", field, with: text }))).code).toBe("DATA_REJECTED");
  });

  test("raw HTML cannot be made unsafe by a text edit", async () => {
    const document = { blocks: [b("r", "raw", { html: '<img src="/a.png">' })] };
    expect((await refuse(document, c("text.insert", { id: "r", at: 4, text: " onerror=x" }))).code).toBe(
      "DATA_REJECTED",
    );
  });
}

export function unsafeText({ open, isMarkdown }: Kit) {
  for (const [dialect, document] of Object.entries(isMarkdown ? { markdown: DIALECTS.blok2 } : DIALECTS)) {
    test(`${dialect}: unsafe links and html embeds are refused by every route`, async () => {
      const session = await open(document);
      const before = await session.content();
      for (const segment of UNSAFE) {
        const text = [segment];
        const routes = [
          c("block.insert", { type: "paragraph", data: { text } }),
          c("block.insert", { type: "list", data: { text: "x" }, children: [{ type: "list", data: { text } }] }),
          c("block.update", { id: "a", data: { text } }),
          c("block.convert", { id: "a", type: "header", data: { text } }),
          c("text.insert", { id: "a", at: 0, text }),
          write(text),
        ];
        if ("marks" in segment)
          routes.push(
            c("text.format", { id: "a", range: "all", set: segment.marks }),
            c("text.insert", { id: "a", at: 0, text: "x", marks: segment.marks }),
          );
        for (const route of routes)
          expect((await session.attempt(route)).error?.code, JSON.stringify(route)).toBe("DATA_REJECTED");
      }
      expect(await session.content()).toEqual(before);
    });
  }
}
