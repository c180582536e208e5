// A person's undo in a Markdown room that has been written back to its file in between.
import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { EditorState, TextSelection } from "prosemirror-state";
import { expect, test } from "vitest";
import * as Y from "yjs";
import { catalogs } from "../../src/dialects/index.js";
import { isEmpty } from "../../src/document/changes.js";
import { CoscribeError } from "../../src/document/errors.js";
import { MarkdownFile } from "../../src/formats/markdown/file.js";
import { RoomAsFile, Touched } from "../../src/owned-room/room-as-file.js";
import { readRoom, seedRoom } from "../../src/room/index.js";
import { Edits } from "../../web/editor/edits.js";
import { type Action, act } from "../../web/editor/gestures/items.js";
import { clear, convert, enter, indent, outdent, selectedIds, shift } from "../../web/editor/gestures/structure.js";
import { Projection } from "../../web/editor/view/projection.js";
import { selectedIn } from "../../web/editor/view/selection.js";
import type { Loose } from "../support/folder.js";

const CATALOGS = catalogs();
const reader = new MarkdownIt({ html: true });
/** Blank lines between items are left out. */
const meaning = (text: string) =>
  reader
    .render(text)
    .replace(/<\/?p>/g, " ")
    .replace(/\s*([<>])\s*/g, "$1");

function open(source: string) {
  const [file, ydoc] = [new MarkdownFile(Buffer.from(source), source, CATALOGS.markdown), new Y.Doc()];
  seedRoom(ydoc, file, CATALOGS.markdown);
  const room = readRoom(ydoc, CATALOGS);
  let touched = new Touched();
  room.onChange((change) => touched.add(change));
  const person = (name: string) => {
    const edits = new Edits(room, () => name);
    return {
      undo: () => edits.takeBack("undo", undefined),
      redo: () => edits.takeBack("redo", undefined),
      /** Acts on the texts from the `first` to the `last`, from and to their middles. */
      perform(action: Action, first: number, last = first) {
        const view = new Projection({ room } as Loose);
        const [doc, middles] = [view.draw(), [] as number[]];
        doc.descendants((node, pos) => void (node.isTextblock && middles.push(pos + 1 + (node.content.size >> 1))));
        const [anchor = 0, head] = [first, last].map((index) => middles[Math.min(index, middles.length - 1)]);
        const at = selectedIn(view, EditorState.create({ doc, selection: TextSelection.create(doc, anchor, head) }));
        edits.run((draft) => act(draft, at, action, []), at);
      },
    };
  };
  /** Writes back as a room's owner does, and returns the file's text. */
  const save = () => {
    const next = new RoomAsFile(file, room, touched, []);
    const changes = next.changes();
    touched = new Touched();
    if (!isEmpty(changes)) {
      const pending = file.prepare(next, changes);
      const respelling = next.respelling(pending.changes);
      pending.commit();
      room.apply(respelling());
    }
    return file.bytes.toString();
  };
  return { ada: person("ada"), ben: person("ben"), save };
}

const turn =
  (type: string, data = {}): Action =>
  (draft, at) =>
    void selectedIds(draft, at, true).map((id) => convert(draft, id, type, data));
const down: Action = (draft, at) => shift(draft, at, "after");
const pressEnter: Action = (draft, at) => enter(draft, at, () => false);
const SOURCE =
  "Plan\n====\nSome __bold__\nwords.\n\n\n* apples\n* pears\n    * comice\n    * bosc\n* plums\n\n1) dig\n1) sow\n\n> quote\n\n+ [ ] water\n\n+ [x] weed\n\nLast\n";

test("undoing saved gestures gives the file its bytes back, and redoing them its meaning", () => {
  const actions = {
    clear,
    pressEnter,
    indent,
    outdent,
    down,
    text: turn("paragraph"),
    item: turn("list", { style: "ordered" }),
  };
  const step = fc.tuple(
    fc.constantFrom(...(Object.keys(actions) as (keyof typeof actions)[])),
    fc.nat(12),
    fc.nat(3),
    fc.boolean(),
  );
  const property = fc.property(fc.array(step, { minLength: 1, maxLength: 3 }), (steps) => {
    const { ada, save } = open(SOURCE);
    for (const [name, first, more, saves] of steps) {
      try {
        ada.perform(actions[name], first, first + more);
      } catch (error) {
        if (!(error instanceof CoscribeError) || error.code !== "CONVERSION_UNSUPPORTED") throw error;
      }
      if (saves) save();
    }
    const edited = save();
    for (const [, , , saves] of steps) {
      ada.undo();
      if (saves) save();
    }
    expect(save()).toBe(SOURCE);
    for (const _ of steps) ada.redo();
    expect(meaning(save())).toBe(meaning(edited));
  });
  fc.assert(property, {
    seed: Number(process.env.COSCRIBE_SEED ?? 1),
    numRuns: process.env.COSCRIBE_LONG ? 600 : 30,
    examples: [
      [
        [
          ["item", 0, 2, false],
          ["clear", 0, 1, true],
          ["clear", 3, 1, false],
        ],
      ],
    ],
  });
});

test("an undo keeps the numbers that someone else's item has led to", () => {
  const { ada, ben, save } = open("Text\n\n1. aa\n2. bb\n3. cc\n");
  ada.perform(turn("quote"), 0);
  save();
  ben.perform(pressEnter, 1);
  save();
  ada.undo();
  expect(save()).toBe("Text\n\n1. a\n2. a\n3. bb\n4. cc\n");
});
