import { plainText } from "../../../src/document/rich/text.js";
import type { Draft } from "../../../src/plan/draft.js";
import { type CellPlace, cellAt, enterCell } from "../cells.js";
import { command } from "../commands.js";
import type { Editor } from "../context.js";
import type { Gesture } from "../edits.js";
import { type Caret, caretAt, endOf, isPlain, replaceText, textAt } from "../place.js";
import { addText, convert, shiftBlocks } from "../structure.js";
import { addKind, type Kind, kindsOf } from "./kinds.js";
import type { Choice } from "./menu.js";

function choiceOf(kind: Kind, choose: () => void, prefix = ""): Choice {
  return { label: prefix + kind.label, hint: kind.shortcuts?.[0]?.trim(), choose };
}

/** The blocks that match what was typed after a slash. */
export function slashChoices(editor: Editor, caret: Caret): Choice[] {
  const { room } = editor;
  const typed = (at: Caret): string | undefined =>
    /(?:^|\s)\/(\w[\w -]{0,20})?$/.exec(plainText(textAt(room, at)).slice(0, at.start))?.[0].trimStart();
  const query = isPlain(room, caret) ? undefined : typed(caret)?.slice(1).toLowerCase();
  if (query === undefined) return [];
  const add = (kind: Kind, url: string, now: Caret | undefined): void =>
    editor.run((draft) => {
      if (!now) return undefined;
      replaceText(draft, caretAt(now, now.start - (typed(now)?.length ?? 0), now.start), []);
      return addKind(draft, now.id, kind, url);
    });
  const choose = (kind: Kind): void =>
    kind.asks ? editor.askAddress("", (url, now) => url && add(kind, url, now)) : add(kind, "", editor.input.caret);
  const names = ({ label, type }: Kind): string =>
    ` ${label} ${label.replace("-", "")} ${label.replace("eading ", "")} ${type}`.toLowerCase();
  return kindsOf(room.catalog.rules)
    .filter((kind) => names(kind).includes(` ${query}`))
    .map((kind) => choiceOf(kind, () => choose(kind)));
}

function cellGestures(cell: CellPlace): [string, Gesture][] {
  const { id, row, col } = cell;
  const change =
    (name: string, at: number, next: Partial<CellPlace>) =>
    (draft: Draft): Caret | undefined => {
      command(draft, `table.${name}`, { id, at });
      return enterCell(draft, { ...cell, ...next });
    };
  return [
    ["Add row above", change("insertRows", row, {})],
    ["Add row below", change("insertRows", row + 1, { row: row + 1 })],
    ["Add column before", change("insertColumns", col, {})],
    ["Add column after", change("insertColumns", col + 1, { col: col + 1 })],
    ["Delete row", change("deleteRows", row, {})],
    ["Delete column", change("deleteColumns", col, {})],
  ];
}

/** What can be done to a block. For a table, that includes the row and column of the caret. */
export function blockChoices(editor: Editor, id: string): Choice[] {
  const { room, input } = editor;
  const block = room.get(id);
  const type = block && room.catalog.of(block);
  const cell = input.place && cellAt(room, input.place);
  const gestures: [string, Gesture][] = [
    ...(cell?.id === id ? cellGestures(cell) : []),
    ["Add text below", (draft): Caret | undefined => addText(draft, { position: { after: id } })],
    ["Move up", (draft): Caret | undefined => shiftBlocks(draft, [id], -1)],
    ["Move down", (draft): Caret | undefined => shiftBlocks(draft, [id], 1)],
  ];
  if (type) gestures.push(["Duplicate", (draft): Caret | undefined => void command(draft, "block.duplicate", { id })]);
  const converts = type && (type.convert || type.name === "callout" || block.data.items);
  const turn = (kind: Kind): void =>
    editor.run((draft) => {
      const caret = convert(draft, id, kind.type, kind.data);
      return caret && endOf(draft, caret);
    });
  return [
    ...gestures.map(([label, gesture]) => ({ label, choose: (): void => editor.run(gesture) })),
    { label: "Delete", choose: (): void => editor.remove([id]) },
    ...kindsOf(room.catalog.rules)
      .filter((kind) => converts && !kind.insert)
      .map((kind) => choiceOf(kind, () => turn(kind), "Turn into ")),
  ];
}
