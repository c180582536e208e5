// The page's gestures beside the data of Editor.js plugins, which the page does not show.
import { describe, expect, test } from "vitest";
import * as Y from "yjs";
import { catalogs } from "../../src/dialects/index.js";
import { walk } from "../../src/document/model.js";
import { readerOf } from "../../src/plan/foreign-blocks.js";
import { readRoom, seedRoom } from "../../src/room/index.js";
import { Edits, type Gesture } from "../../web/editor/edits.js";
import { act } from "../../web/editor/gestures/items.js";
import { paste } from "../../web/editor/gestures/paste.js";
import { join, split } from "../../web/editor/gestures/structure.js";
import { replaceText } from "../../web/editor/place.js";
import type { Loose } from "../support/folder.js";

const CATALOGS = catalogs();
const at = (id: string, offset = 0) => ({ id, field: "text", offset });
const paragraph = (text: object[], tunes = {}) => ({ type: "paragraph", data: { text }, tunes });
const plain = (text: string) => paragraph([{ text }]);

/** The blocks get the ids a, b, c and so on. */
function open(...blocks: Loose[]) {
  const ydoc = new Y.Doc();
  const stored = blocks.map((block, index) => ({ ...block, id: "abcd"[index], parent: null, meta: {} }));
  seedRoom(ydoc, readerOf(stored, "editorjs"), CATALOGS.editorjs);
  const room = readRoom(ydoc, CATALOGS);
  const edits = new Edits(room, () => "ada");
  return {
    /** Returns the notices. */
    perform(gesture: Gesture): string[] {
      let warnings: { message: string }[] = [];
      edits.run((draft) => {
        warnings = draft.warnings;
        return gesture(draft);
      }, undefined);
      return warnings.map(({ message }) => message);
    },
    /** Pastes a block that was cut or copied in this tab at the start of the first. */
    paste(block: Loose): string[] {
      const copied = { dialect: "editorjs" as const, blocks: [{ parent: null, meta: {}, ...block }], areWhole: true };
      const caret = { anchor: at("a"), head: at("a"), parts: [{ ...at("a"), start: 0, end: 0 }] };
      const clip = { text: "", copied, isOwn: true };
      return this.perform((draft) => act(draft, caret, (items, where) => paste(items, where, clip), []));
    },
    undo: () => edits.takeBack("undo", undefined),
    blocks: () => Array.from(walk(room), ([{ type, data, tunes }]) => ({ type, data, tunes })),
  };
}

describe("footnotes", () => {
  const marker = (text: string) => ({ text, marks: { sup: true } });
  const text = [{ text: "Peas" }, marker("1"), { text: " and kale" }, marker("2"), { text: " grow" }];
  const noted = paragraph(text, { footnotes: ["Early", "Late"] });

  test("a note is deleted with its marker, and an undo brings both back", () => {
    const page = open(noted);
    expect(page.perform((draft) => replaceText(draft, at("a", 4), [], 5))).toEqual([
      "Footnote 1 was deleted with its marker.",
    ]);
    expect(page.blocks()).toEqual([paragraph([{ text: "Peas and kale" }, ...text.slice(3)], { footnotes: ["Late"] })]);
    page.undo();
    expect(page.blocks()).toEqual([noted]);
  });

  test("notes stay, with a notice, where markers cannot be told from other superscripts", () => {
    const page = open(paragraph(text, { footnotes: ["Early"] }));
    expect(page.perform((draft) => replaceText(draft, at("a", 4), [], 5))).toEqual([
      "If that was a footnote's marker, its note now goes to the next marker.",
    ]);
    expect(page.blocks()[0]?.tunes).toEqual({ footnotes: ["Early"] });
  });

  test("neither a split nor a join parts a marker from its note", () => {
    const page = open(plain("Beds"), noted);
    expect(() => page.perform((draft) => split(draft, at("b", 8)))).toThrow(
      "A footnote cannot move to another block. Split this one after its last marker.",
    );
    expect(page.perform((draft) => join(draft, at("a"), at("b")))).toEqual([
      "A footnote cannot move to another block. The two were not joined.",
    ]);
    expect(page.blocks()).toEqual([plain("Beds"), noted]);
  });

  test("a pasted block's markers bring no notice that superscripts are dropped, as other superscripts do", () => {
    const page = open(plain("Beds"));
    expect([page.paste({ ...noted, id: "cut" }), page.blocks()]).toEqual([[], [noted, plain("Beds")]]);
    expect(open(plain("Beds")).paste({ ...paragraph(text), id: "cut" })).toEqual([
      expect.stringContaining("superscript"),
    ]);
  });

  test("the text after the last marker can be split off and joined again", () => {
    const page = open(noted, plain(" tall"));
    page.perform((draft) => join(draft, at("a"), at("b")));
    page.perform((draft) => split(draft, at("a", 20)));
    expect(page.blocks()).toEqual([noted, plain(" tall")]);
  });
});

test("both halves of a toggle's last block stay in the toggle", () => {
  const toggle = (items: number) => ({ type: "toggle", data: { text: "More", items }, tunes: {} });
  const page = open(toggle(1), plain("Sow peas"), plain("Outside"));
  page.perform((draft) => split(draft, at("b", 4)));
  expect(page.blocks()).toEqual([toggle(2), plain("Sow "), plain("peas"), plain("Outside")]);
  page.undo();
  expect(page.blocks()).toEqual([toggle(1), plain("Sow peas"), plain("Outside")]);
});

test("a pasted heading keeps its anchor if it was cut, and not if it was copied", () => {
  const heading = (anchor?: string) => ({
    type: "header",
    data: { text: [{ text: "Peas" }], level: 2, anchor },
    tunes: {},
  });
  const page = open(plain("Beds"), heading("peas"));
  page.paste({ ...heading("peas"), id: "b" });
  page.paste({ ...heading("kale"), id: "cut" });
  expect(page.blocks()).toEqual([heading(), heading("kale"), plain("Beds"), heading("peas")]);
});
