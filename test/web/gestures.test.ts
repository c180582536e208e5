// The page's gestures on a room, selected through the view's document, with no browser.
import fc from "fast-check";
import { EditorState, TextSelection } from "prosemirror-state";
import { CellSelection, cellAround } from "prosemirror-tables";
import { describe, expect, test } from "vitest";
import * as Y from "yjs";
import { catalogs } from "../../src/dialects/index.js";
import { CoscribeError } from "../../src/document/errors.js";
import { type Dialect, walk } from "../../src/document/model.js";
import { exportBlocks } from "../../src/markdown/export.js";
import { importMarkdown } from "../../src/markdown/import.js";
import { readClipboard } from "../../src/markdown/input/clipboard.js";
import { Draft } from "../../src/plan/draft.js";
import { readerOf } from "../../src/plan/foreign-blocks.js";
import { insertNodes } from "../../src/plan/insert.js";
import { readRoom, seedRoom } from "../../src/room/index.js";
import { Edits } from "../../web/editor/edits.js";
import { convertible, exported, selectedBlocks } from "../../web/editor/gestures/copy.js";
import { type Action, act, apart } from "../../web/editor/gestures/items.js";
import { paste } from "../../web/editor/gestures/paste.js";
import { clear, convert, enter, indent, outdent, selectedIds, shift } from "../../web/editor/gestures/structure.js";
import { replaceText } from "../../web/editor/place.js";
import { Projection } from "../../web/editor/view/projection.js";
import { selectedIn, selectionOf } from "../../web/editor/view/selection.js";
import type { Loose } from "../support/folder.js";

const CATALOGS = catalogs();
const DIALECTS = ["blok2", "editorjs", "markdown"] as const;

/** A page on Markdown in which ‹ and › are the ends of the selection, or ‸ is the caret. */
function open(dialect: Dialect, source: string, stored: Loose[] = []) {
  const catalog = CATALOGS[dialect];
  const seed = new Draft(
    readerOf(
      stored.map((block) => ({ parent: null, tunes: {}, meta: {}, ...block })),
      dialect,
    ),
    catalog,
  );
  insertNodes(
    seed,
    importMarkdown(source, seed, catalog, () => {}).nodes,
    { parent: null, after: null },
    { trusted: true },
  );
  const ydoc = new Y.Doc();
  seedRoom(ydoc, seed, catalog);
  const room = readRoom(ydoc, CATALOGS);
  const [view, edits, notices] = [new Projection({ room } as Loose), new Edits(room, () => "ada"), [] as string[]];
  room.onChange((change) => view.touch(change));
  const ends = [...(source.includes("‸") ? "‸" : "‹›")].map((sign) => {
    let found: Loose;
    view.draw().descendants((node, pos) => {
      const at = node.text?.indexOf(sign) ?? -1;
      if (at >= 0) found = view.pointAt(view.draw().resolve(pos + at));
    });
    if (found)
      new Edits(room, () => "ada").run((draft) => void replaceText(draft, found, [], found.offset + 1), undefined);
    return found;
  });
  let state = EditorState.create({
    doc: view.draw(),
    selection: ends[0] && selectionOf(view, view.draw(), { anchor: ends[0], head: ends.at(-1) }),
  });
  const select = (selection: Loose) => {
    state = EditorState.create({ doc: view.draw(), selection });
  };
  const page = {
    room,
    view,
    edits,
    notices,
    select,
    selectCells: () =>
      select(
        new CellSelection(cellAround(state.selection.$anchor) as Loose, cellAround(state.selection.$head) as Loose),
      ),
    perform(action: Action) {
      const at = selectedIn(view, state);
      const span = edits.run((draft) => {
        const after = act(draft, at, action, []);
        notices.push(...draft.warnings.map(({ message }) => message));
        return after;
      }, at);
      select(selectionOf(view, view.draw(), span as Loose));
    },
    copy() {
      const [draft, at] = apart(new Draft(room, catalog), selectedIn(view, state));
      const copied = { dialect, blocks: selectedBlocks(draft, at) };
      return { copied, ...exported(draft, copied, at) };
    },
    blocks: () =>
      Array.from(walk(room), ([{ id, type, parent, data, tunes }]) => ({ id, type, parent, data, tunes, meta: {} })),
    /** The document, with ‸ where typing would go. */
    markdown(caret = true) {
      if (caret) page.perform((draft, { head }) => replaceText(draft, head, [{ text: "‸" }]));
      const [blocks, common] = convertible({ dialect, blocks: page.blocks() });
      const text = exportBlocks(readerOf(blocks, dialect), common, false, () => {}).trimEnd();
      if (caret) edits.takeBack("undo", undefined);
      return text;
    },
  };
  return page;
}

const pasted =
  (given: { text?: string; html?: string; editor?: string }): Action =>
  (draft, at) =>
    paste(draft, at, {
      text: given.text ?? "",
      nodes: readClipboard({ text: "", html: "", ...given }, {}, draft.warn),
    });
const turn =
  (type: string, data = {}): Action =>
  (draft, at) =>
    void selectedIds(draft, at, true).map((id) => convert(draft, id, type, data));
const pressEnter: Action = (draft, at) => enter(draft, at, () => false);
const table = (...rows: string[]) =>
  [rows[0], rows[0]?.split(",").fill("---").join(), ...rows.slice(1)]
    .map((row) => `| ${row?.split(",").join(" | ")} |`)
    .join("\n");

const CASES: [string, string, Action, string][] = [
  ["deleting across paragraphs joins their rests", "on‹e\n\nmid\n\nt›wo", clear, "on‸wo"],
  ["deleting across items keeps the list", "- a‹b\n- c\n  - d›e\n- f", clear, "- a‸e\n- f"],
  ["deleting from a paragraph into a list", "a‹b\n\n1. c›d\n2. e", clear, "a‸d\n\n1. e"],
  ["deleting from the start of a heading leaves the rest its own kind", "# ‹Head\n\nte›xt", clear, "‸xt"],
  [
    "deleting into a table empties cells and keeps it",
    `a‹b\n\n${table("c,d›e", "f,g")}`,
    clear,
    `a‸\n\n${table(",e", "f,g")}`,
  ],
  ["deleting into code does not join it", "a‹b\n\n---\n\n```\nc›d\n```", clear, "a‸\n\n```\nd\n```"],
  ["Enter replaces a selection across items", "- a‹b\n- c›d", pressEnter, "- a\n- ‸d"],
  ["Enter at the start of an item adds one above", "1. a\n2. ‸b", pressEnter, "1. a\n2.\n3. ‸b"],
  ["one item is converted, and not its list", "- a\n- b‸\n- c", turn("header", { level: 2 }), "- a\n\n## b‸\n\n- c"],
  [
    "several blocks become one list",
    "‹a\n\n## b\n\nc›\n\nd",
    turn("list", { style: "ordered" }),
    "1. a\n2. b\n3. c‸\n\nd",
  ],
  ["a new item joins the list above it", "- a\n\nb‸", turn("list", { style: "unordered" }), "- a\n- b‸"],
  ["several items are indented", "- a\n- ‹b\n- c›\n- d", indent, "- a\n  - b\n  - c‸\n- d"],
  ["an outdented item stays above what followed it", "- a\n  - b‸\n  - c", outdent, "- a\n- b‸\n  - c"],
  [
    "several blocks move past an item",
    "- a\n- b\n\n‹c\n\nd›",
    (draft, at) => shift(draft, at, "before"),
    "- a\n\nc\n\nd‸\n\n- b",
  ],
  [
    "an item moves with those under it",
    "- a‸\n  - b\n- c",
    (draft, at) => shift(draft, at, "after"),
    "- c\n- a‸\n  - b",
  ],
  [
    "Markdown with only inline marks",
    "a ‸ z",
    pasted({ text: "some **bold** and `code`" }),
    "a some **bold** and `code`‸ z",
  ],
  ["a lone heading", "a\n\n‹b›", pasted({ text: "## Head" }), "a\n\n## Head‸"],
  [
    "Markdown from a code editor",
    "a‸",
    pasted({
      text: "# H\n- x",
      html: '<div style="font-family: monospace; white-space: pre;"><div><span># H</span></div><div>- x</div></div>',
    }),
    "a\n\n# H\n\n- x‸",
  ],
  [
    "code from a code editor",
    "a‸z",
    pasted({ text: "# note\nx = 1", editor: '{"mode":"python"}' }),
    "a\n\n```python\n# note\nx = 1\n```\n\n‸z",
  ],
  [
    "text that only looks like signs",
    "‸z",
    pasted({ text: "2 * 3 * 4, snake_case_name " }),
    "2 \\* 3 \\* 4, snake_case_name ‸z",
  ],
  ["lines into an item", "- a‸z\n- y", pasted({ text: "1\n2\n3" }), "- a1\n- 2\n- 3‸\n- z\n- y"],
  [
    "a list into an item",
    "- a‸\n- z",
    pasted({ html: "<ul><li>b<ul><li>c</li></ul></li></ul>" }),
    "- a\n- b\n  - c‸\n- z",
  ],
  [
    "the nested lists of Google Docs",
    "a‸",
    pasted({
      html: '<b style="font-weight:normal"><ul><li aria-level="1"><p><span style="font-weight:700">x</span></p></li><ul><li aria-level="2"><p>y</p></li></ul><li aria-level="1"><p>z</p></li></ul></b>',
    }),
    "a\n\n- **x**\n  - y\n- z‸",
  ],
  [
    "the lists of Word",
    "a‸",
    pasted({
      html: [1, 2]
        .map((level) => `<p style="mso-list:l0 level${level}"><span style="mso-list:Ignore">1.</span>n${level}</p>`)
        .join(""),
    }),
    "a\n\n1. n1\n   1. n2‸",
  ],
  [
    "checkboxes",
    "a‸",
    pasted({
      html: '<ul><li><input type="checkbox" checked> x</li><li role="checkbox" aria-checked="false"><p>y</p></li></ul>',
    }),
    "a\n\n- [x] x\n- [ ] y‸",
  ],
  ["line breaks in code", "a‸z", pasted({ html: "<pre>x<br>y</pre>" }), "a\n\n```\nx\ny\n```\n\n‸z"],
  [
    "an emoji that is a picture",
    "a‸",
    pasted({ html: '<p>x <img src="https://e.example/1.png" alt="🌱"> y</p>' }),
    "ax 🌱 y‸",
  ],
  [
    "merged cells keep each value under its heading",
    "a‸z",
    pasted({ html: '<table><tr><th>A<th>B<th>C<tr><td rowspan="2">1<td colspan="2">2<tr><td>3<td>4</table>' }),
    `a\n\n${table("A,B,C", "1,2,", ",3,4")}\n\n‸z`,
  ],
  [
    "one cell into a sentence",
    "a ‸ z",
    pasted({ html: "<table><tr><td>42</td></tr></table>", text: "42\n" }),
    "a 42‸ z",
  ],
  [
    "cells into a table, which grows",
    table("A,B", "c,d‸"),
    pasted({ text: '1\t2\n3\t"4 ""x"""\n' }),
    table("A,B,", "c,1,2", ',3,4 "x"‸'),
  ],
];

describe.each(DIALECTS)("in %s", (dialect) => {
  test.each(CASES)("%s", (_title, source, action, wanted) => {
    const page = open(dialect, source);
    const before = page.blocks();
    page.perform(action);
    expect(page.markdown()).toBe(wanted);
    page.edits.takeBack("undo", undefined);
    expect(page.blocks()).toEqual(before);
  });

  test("an undo does not take words that someone has typed again for its own, moved there", () => {
    const page = open(dialect, "they often sow\n\nEnd‸");
    const before = page.blocks();
    page.perform((draft, { head }) => {
      const data = { text: [{ text: "we often dig" }] };
      return void draft.add({ ...draft.block(head.id), id: "added", data }, head.id);
    });
    const ben = new Edits(page.room, () => "ben");
    ben.run((draft) => void draft.remove(before[0].id), undefined);
    ben.takeBack("undo", undefined);
    ben.run((draft) => void draft.remove("added"), undefined);
    page.edits.takeBack("undo", undefined);
    expect(page.blocks()).toEqual(before);
  });

  test("selected cells are copied as a spreadsheet's, and emptied", () => {
    const page = open(dialect, table("A,B,C", "d,‹e,f", "g,h,i›"));
    page.selectCells();
    expect(page.copy().text).toBe("e\tf\nh\ti");
    page.perform(clear);
    expect(page.markdown()).toBe(table("A,B,C", "d,‸,", "g,,"));
  });

  test.each(DIALECTS)("a copy keeps its blocks and marks in %s, also by its HTML alone", (other) => {
    const middle = `## Head\n\n- [x] **b**\n- [ ] [c](https://example.com)\n\n${table("A,B", "1,2")}\n\n\`\`\`js\nx\n\`\`\``;
    const { copied, text, html } = open(dialect, `no‹one\n\n${middle}\n\ntwo›no`).copy();
    expect(text).toBe(`one\n\n${middle}\n\ntwo`);
    const clips = [
      { text, copied, isOwn: true },
      { text, copied },
      { text, nodes: readClipboard({ text, html }, {}, () => {}) },
    ];
    for (const clip of clips) {
      const page = open(other, "(‸)");
      page.perform((draft, at) => paste(draft, at, clip));
      expect(page.markdown()).toBe(`(one\n\n${middle}\n\ntwo‸)`);
    }
  });

  test("any gesture on any selection loses only what is selected, and is undone exactly", () => {
    const source = `# Ab\n\ncd *ef*\n\n- gh\n  - ij\n  - kl\n- mn\n\n1. op\n2. qr\n\n> st\n\n${table("uv,wx", "yz,AB")}\n\n\`\`\`\nCD\n\`\`\`\n\n---\n\n- [x] EF\n\nGH`;
    const moves: Action[] = [(draft, at) => shift(draft, at, "before"), (draft, at) => shift(draft, at, "after")];
    const keeping = [indent, outdent, turn("paragraph"), turn("quote"), turn("list", { style: "ordered" })];
    const step = fc.tuple(fc.constantFrom(clear, pressEnter, ...keeping, ...moves), fc.nat(), fc.nat(30));
    const property = fc.property(fc.array(step, { minLength: 1, maxLength: 5 }), (steps) => {
      const page = open(dialect, source);
      const states = [page.blocks()];
      for (const [action, start, length] of steps) {
        const doc = page.view.draw();
        const { size } = doc.content;
        const first = doc.firstChild?.isTextblock ? doc.firstChild.nodeSize + 2 : 0;
        const from = first + (start % (size - first));
        const selection = TextSelection.between(doc.resolve(from), doc.resolve(Math.min(size, from + length)));
        page.select(selection);
        const isDeleting = action === clear || action === pressEnter;
        const wanted = isDeleting
          ? doc.textBetween(0, selection.from) + doc.textBetween(selection.to, size)
          : doc.textContent;
        try {
          page.perform(action);
        } catch (error) {
          if (!(error instanceof CoscribeError) || error.code !== "CONVERSION_UNSUPPORTED") throw error;
        }
        const letters = (text: string) =>
          (moves.includes(action) ? [...text].sort().join("") : text).replaceAll("\n", "");
        expect(letters(page.view.draw().textContent)).toBe(letters(wanted));
        // What was drawn piece by piece is what a page that opens now would draw.
        expect(page.view.draw().eq(new Projection({ room: page.room } as Loose).draw())).toBe(true);
        if (JSON.stringify(page.blocks()) !== JSON.stringify(states.at(-1))) states.push(page.blocks());
      }
      for (const state of states.toReversed().slice(1)) {
        page.edits.takeBack("undo", undefined);
        expect(page.blocks()).toEqual(state);
      }
    });
    fc.assert(property, {
      seed: Number(process.env.COSCRIBE_SEED ?? 1),
      numRuns: process.env.COSCRIBE_LONG ? 600 : 40,
    });
  });
});

test.each(DIALECTS)("a pasted formula stays in its sentence in %s", (dialect) => {
  const page = open(dialect, "‸z");
  page.perform(pasted({ text: "**Area** is $r^2$ here" }));
  // Editor.js has no formulas, so there it is text.
  expect(page.markdown()).toBe(`**Area** is ${dialect === "editorjs" ? "\\$r^2\\$" : "$r^2$"} here‸z`);
});

test("a paste says what the document cannot hold", () => {
  const html = '<p><u>a</u> <a href="javascript:x()">b</a><svg></svg></p><table><tr><td colspan="2">c</table>';
  const page = open("markdown", "z‸");
  page.perform(pasted({ html }));
  expect(page.notices).toEqual([
    "A link with an unsafe address became plain text.",
    "Embedded content (svg) was left out.",
    "Merged cells were split.",
    "A Markdown file cannot hold the mark underline.",
    "A Markdown file cannot hold a table without headings, so its first row became them.",
  ]);
});

test("an Editor.js list keeps its id, and what plugins added to it and its items", () => {
  const item = (text: string, items: object[] = []) => ({ content: [{ text }], meta: { tag: text }, items, extra: 1 });
  const list = (...items: object[]) => ({
    id: "l",
    type: "list",
    data: { style: "ordered", meta: { start: 4, counterType: "lower-roman" }, items },
    tunes: { anchor: "x" },
  });
  const page = open("editorjs", "", [list(item("a"), item("b"))]);
  page.select(TextSelection.atEnd(page.view.draw()));
  page.perform(indent);
  expect(page.blocks()).toEqual([{ ...list(item("a", [item("b")])), parent: null, meta: {} }]);
});
