import { createRequire } from "node:module";
import fc from "fast-check";
import { Parser } from "htmlparser2";
import markdownIt from "markdown-it";
import { describe, expect, test } from "vitest";
import { RULES } from "../../src/dialects/index.js";
import { Catalog } from "../../src/document/catalog.js";
import { type Dialect, type Reader, walk } from "../../src/document/model.js";
import { defaultLink } from "../../src/document/rich/accept.js";
import { tidy } from "../../src/document/rich/text.js";
import { exportMarkdown } from "../../src/markdown/export.js";
import { importMarkdown } from "../../src/markdown/import.js";
import { Draft } from "../../src/plan/draft.js";
import { insertNodes } from "../../src/plan/insert.js";
import { corpus, corpusFiles, corpusReaders, textIn } from "../support/corpus-text.js";
import { awkwardText } from "../support/rich.js";
import { lostWords, readerOf } from "../support/servers/nodes.js";

const catalogs = {
  blok2: new Catalog(RULES.blok2),
  blok1: new Catalog(RULES.blok1),
  editorjs: new Catalog(RULES.editorjs),
};
const dialects = Object.keys(catalogs) as Dialect[];

function imported(markdown: string, dialect: Dialect = "blok2"): Reader {
  const draft = new Draft(readerOf([], dialect), catalogs[dialect]);
  const { title, nodes } = importMarkdown(markdown, draft, draft.catalog, draft.warn);
  if (title) draft.setPage("title", title);
  insertNodes(draft, nodes, { parent: null, after: null }, { trusted: true });
  return draft;
}
const exported = (doc: Reader) => exportMarkdown(doc, catalogs[doc.dialect], true, () => {});
/** A document without its ids. */
const shape = (doc: Reader) =>
  [...walk(doc)].map(([{ type, data }, depth]) => [depth, type, type === "table" ? data.withHeadings : data]);

/** What a browser would show of some HTML, and the elements that it would show it in. */
function shown(html: string) {
  let [text, pre] = ["", 0];
  const marks: string[] = [];
  const isMark = (name) => ["em", "strong", "a", "code"].includes(name);
  const runs: [string, string][] = [];
  const add = (kind: string, value: string) => {
    const last = runs.at(-1);
    if (last?.[0] === kind) last[1] += value;
    else runs.push([kind, value]);
  };
  const blocks: string[] = [];
  new Parser({
    onopentag(name, { href, src, alt = "", title = "", start = "", class: language = "" }) {
      text += name === "img" ? ` ${alt} ${title} ` : isMark(name) ? language : " ";
      if (language) text += " ";
      pre += Number(name === "pre");
      if (isMark(name)) marks.push(`${name}${href ?? ""}${title}${language}`);
      // Blocks do not tell a tight list from a loose one.
      else if (name !== "p" || blocks.at(-1) !== "li") add("", `<${name}${src ?? ""}${alt}${title}${start}>`);
      if (!isMark(name)) blocks.push(name);
    },
    onclosetag(name) {
      text += isMark(name) ? "" : " ";
      pre -= Number(name === "pre");
      (isMark(name) ? marks : blocks).pop();
      if (!isMark(name) && (name !== "p" || blocks.at(-1) !== "li")) add("", `</${name}>`);
    },
    ontext(more) {
      text += more;
      add([...new Set(marks)].sort().join(), pre ? more.replaceAll(" ", "·").replaceAll("\n", "¶") : more);
    },
  }).end(html);
  const structure = runs.map(([kind, value]) => (kind ? `{${kind}:${value}}` : value)).join("");
  return {
    text,
    meaning: structure
      .replace(/\s+/g, " ")
      .replace(/ ?([<>]) ?/g, "$1")
      .trim(),
  };
}

describe("the CommonMark spec's examples", () => {
  const tabs = (text: string) => text.replaceAll("→", "\t");
  const examples = createRequire(import.meta.url)("commonmark-spec").tests.map((example) => ({
    ...example,
    markdown: tabs(example.markdown),
    html: tabs(example.html),
  }));
  const reference = markdownIt("commonmark");

  test.each(["blok2", "editorjs"] as const)(
    "import as %s with all their text, and export and import again change nothing",
    (dialect) => {
      expect(examples.length).toBe(652);
      const problems = examples.flatMap(({ number, markdown, html }) => {
        const doc = imported(markdown, dialect);
        const once = exported(doc);
        const again = imported(once, dialect);
        const kept = shown(reference.render(once)).text;
        const lost = [lostWords(shown(html).text, kept), lostWords(textIn(doc), textIn(again))].flat();
        const twice = exported(again);
        return lost.length > 0 || twice !== once ? [{ number, markdown, lost, once, twice }] : [];
      });
      expect(problems).toEqual([]);
    },
  );

  test("keep their meaning, but for those that docs/guides/import-export.md counts", () => {
    const changed = examples.filter(
      ({ markdown, html }) => shown(reference.render(exported(imported(markdown)))).meaning !== shown(html).meaning,
    );
    const causeOf = ({ markdown, number }) => {
      const tokens = reference.parse(markdown, {}).flatMap((token) => [token, ...(token.children ?? [])]);
      if (tokens.some(({ type }) => type.startsWith("html_"))) return "html";
      let warned = "";
      importMarkdown(markdown, readerOf([]), catalogs.blok2, (_code, message) => {
        warned += message;
      });
      return /link title|link definition|unsafe scheme/.exec(warned)?.[0] ?? number;
    };
    const causes = changed.map(causeOf);
    const count = (cause) => causes.filter((found) => found === cause).length;
    expect(examples.length - changed.length).toBe(522);
    expect(["html", "link title", "link definition", "unsafe scheme"].map(count)).toEqual([71, 29, 14, 4]);
    expect(causes.filter(Number.isInteger)).toEqual([39, 200, 301, 302, 484, 485, 486, 487, 587, 602, 608, 611]);
  });
});

test.each(["blok2", "blok1"] as const)("random rich text survives export and import in %s", (dialect) => {
  const text = awkwardText();
  const flags = ["bold", "italic", "strikethrough", "code", "underline", "sup"];
  const mark = fc.oneof(
    { weight: 4, arbitrary: fc.constantFrom(...flags).map((name) => ({ [name]: true })) },
    fc.constantFrom({ color: "red" }, { background: "blue" }),
    text.map((path) => ({ link: defaultLink(`/${path}`) })),
    text.map((path) => ({ link: { href: `/${path}`, target: "_top", rel: "me" } })),
    text.map((note) => ({ annotation: { text: note } })),
  );
  const marks = fc.array(mark, { maxLength: 3 }).map((all) => Object.assign({}, ...all));
  const segment = fc.oneof(
    { weight: 6, arbitrary: fc.record({ text, marks }) },
    fc.record({ embed: text.map((expression) => ({ equation: { expression } })), marks }),
    text.map((id) => ({ embed: { page: { id } } })),
    fc.constant({ embed: { html: '<img src="b.png" alt="a">' } }),
  );
  const rich = fc.array(segment, { minLength: 1, maxLength: 5 }).map(tidy);
  const block = fc.constantFrom(
    ["paragraph", {}],
    ["header", { level: 3 }],
    ["quote", {}],
    ["list", { style: "unordered" }],
  );
  const property = fc.property(fc.array(fc.tuple(block, rich), { maxLength: 4 }), (blocks) => {
    const doc = readerOf(
      blocks.map(([[type, data], given]) => ({ type, data: { ...data, text: given } })),
      dialect,
    );
    expect(shape(imported(exported(doc), dialect)), exported(doc)).toEqual(shape(doc));
  });
  fc.assert(property, { seed: 18, numRuns: 300 });
});

describe("text that is easy to escape wrongly survives import and export", () => {
  const traps =
    "a \\* b \\*c\\*\n\n7. seven\n8. eight\n\n````\n```js\nx\n```\n````\n\n[wiki](<https://a.example/b_(c)>)\n";

  test.each(dialects)("an asterisk, a list from 7, a fence in a fence and a URL with parentheses, in %s", (dialect) => {
    const doc = imported(traps.replace("<https://a.example/b_(c)>", "https://a.example/b_(c)"), dialect);
    expect(textIn(doc)).toContain("a * b *c*");
    expect(textIn(doc)).toContain("```js\nx\n```");
    expect(exported(doc)).toBe(traps);
  });

  describe.skipIf(!corpus)("over the corpus", () => {
    test.each(corpusFiles("markdown"))("%s gives the same blocks after a round trip", (_name, markdown) => {
      const doc = imported(`${markdown}\n\n---\n\n${traps}`);
      expect(exported(doc).slice(-traps.length)).toBe(traps);
      expect(shape(imported(exported(doc)))).toEqual(shape(doc));
    });

    test.each(corpusReaders())("%s keeps its text, and is stable from its first import on", (_name, doc) => {
      const once = imported(`${exported(doc)}\n---\n\n${traps}`, doc.dialect);
      expect(lostWords(textIn(doc), textIn(once))).toEqual([]);
      expect(exported(once).slice(-traps.length)).toBe(traps);
      expect(exported(imported(exported(once), doc.dialect))).toBe(exported(once));
    });
  });
});
