import { toRich } from "../../src/document/rich/text.js";
import { cellAt, nextCell } from "./cells.js";
import { command } from "./commands.js";
import type { Editor } from "./context.js";
import { boxesOf, offsetNear } from "./drawing/inline.js";
import { editLink, toggleMark } from "./format.js";
import { indexesOf, isItem } from "./items.js";
import { type Caret, caretAt, endOf, firstCaret, replaceText, TITLE } from "./place.js";
import {
  addBelow,
  addText,
  backspace,
  indent,
  isProse,
  join,
  outdent,
  shift,
  shiftBlocks,
  split,
} from "./structure.js";
import { placeOf } from "./view.js";

/** A key with its modifiers, as `Mod+Shift+z`. Mod is Command on Apple's systems and Control elsewhere. */
export function nameOf(
  event: Pick<KeyboardEvent, "key" | "code" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">,
): string {
  const mod = /Mac|iP/.test(navigator.platform) ? event.metaKey : event.ctrlKey;
  // Shortcuts keep their places on a keyboard of another alphabet.
  const letter = /^[^ -~]$/.test(event.key) && /^Key(.)/.exec(event.code)?.[1];
  const key = letter || event.key;
  const held = [mod && "Mod", event.altKey && "Alt", event.shiftKey && "Shift"].filter(Boolean);
  return [...held, key.length === 1 ? key.toLowerCase() : key].join("+");
}

/** Returning false leaves the key to Quill and the browser. */
type Keys<At> = Record<string, (editor: Editor, at: At) => unknown>;

const history: Keys<unknown> = {
  "Mod+z": (editor) => editor.takeBack("undo"),
  "Mod+Shift+z": (editor) => editor.takeBack("redo"),
  "Mod+y": (editor) => editor.takeBack("redo"),
};

function neighbour({ view }: Editor, caret: Caret, step: 1 | -1): HTMLElement | undefined {
  const field = view.field(caret);
  return field && view.beside(field, step);
}

function across(editor: Editor, caret: Caret, step: 1 | -1): boolean {
  const rtl = getComputedStyle(editor.input.quill.root).direction === "rtl";
  const way = (rtl ? -step : step) as 1 | -1;
  const atEdge = way < 0 ? caret.end === 0 : caret.start === endOf(editor.room, caret).end;
  const next = atEdge && neighbour(editor, caret, way);
  if (next) editor.focus(caretAt(placeOf(next), way < 0 ? Number.POSITIVE_INFINITY : 0));
  return !!next;
}

/** The caret's box, if it is on the first or last line of its text. */
function onEdgeLine({ view }: Editor, caret: Caret, step: 1 | -1): DOMRect | undefined {
  const field = view.field(caret);
  const [box] = field ? boxesOf(field, step < 0 ? caret.start : caret.end) : [];
  const edge = field?.getBoundingClientRect();
  return box && edge && (step < 0 ? box.top - edge.top : edge.bottom - box.bottom) < box.height ? box : undefined;
}

function vertically(editor: Editor, caret: Caret, step: 1 | -1): unknown {
  const box = onEdgeLine(editor, caret, step);
  if (!box) return false;
  const { view } = editor;
  const own = view.field(caret);
  const [cell, row] = [own?.closest("td, th") as HTMLTableCellElement | null, own?.closest("tr")];
  // In a table, the next text is beside this one, and the arrow wants the one below it.
  const skips = (field: HTMLElement): boolean => {
    const other = field.closest<HTMLTableCellElement>("td, th");
    if (!cell || !other || other === cell || other.closest("table") !== cell.closest("table")) return false;
    const { left, right } = other.getBoundingClientRect();
    return other.parentElement === row || box.x < left || box.x > right;
  };
  let next = neighbour(editor, caret, step);
  while (next && skips(next)) next = view.beside(next, step);
  if (!next) return step > 0 && !(isProse(editor.room, caret) && !cell) && editor.writeAtEnd();
  next.scrollIntoView({ block: "nearest" });
  editor.focus(caretAt(placeOf(next), offsetNear(next, box.x, step < 0 ? Number.POSITIVE_INFINITY : 0)));
  return true;
}

function deleteBackward(editor: Editor, caret: Caret): boolean {
  if (caret.end > 0) return false;
  const { room, view } = editor;
  const field = neighbour(editor, caret, -1);
  let done: Caret | undefined;
  editor.run((draft) => {
    done = backspace(draft, caret, field && placeOf(field));
    return done;
  });
  if (done || !isProse(room, caret) || cellAt(room, caret)) return true;
  // Nothing to join: the block above is selected, so that a second press deletes it.
  const siblings = room.children(room.get(caret.id)?.parent ?? null);
  const above = siblings[siblings.indexOf(caret.id) - 1];
  if (above && view.field(caret)?.matches(".ed-empty"))
    editor.run((draft) => void command(draft, "block.delete", { id: caret.id }));
  if (above) editor.select(above);
  return true;
}

function deleteForward(editor: Editor, caret: Caret): boolean {
  if (caret.start < endOf(editor.room, caret).end) return false;
  const next = neighbour(editor, caret, 1);
  if (next) editor.run((draft) => join(draft, caret, placeOf(next)));
  return true;
}

function tab(editor: Editor, caret: Caret, step: 1 | -1): boolean {
  const [block, cell] = [editor.room.get(caret.id), cellAt(editor.room, caret)];
  if (cell) editor.run((draft) => nextCell(draft, cell, step));
  else if (block?.type === "code" && step > 0)
    editor.run((draft) => replaceText(draft, caretAt(caret, caret.start), toRich("  ")));
  else if (block) editor.run((draft) => (step > 0 ? indent : outdent)(draft, caret));
  return !!block;
}

/** Ticks a to-do, and elsewhere starts a paragraph below. */
function modEnter(editor: Editor, caret: Caret): void {
  const { id } = caret;
  const box = editor.view.field(caret)?.parentElement?.querySelector<HTMLInputElement>(":scope > .ed-marker input");
  const checked = !box?.checked;
  if (!box) editor.run((draft) => addBelow(draft, caret));
  else if (isItem(caret))
    editor.run((draft) => void command(draft, "list.setChecked", { id, at: indexesOf(caret).flat(), checked }));
  else editor.run((draft) => void command(draft, "block.update", { id, data: { checked } }));
}

const inBlock =
  (action: (editor: Editor, caret: Caret) => unknown) =>
  (editor: Editor, caret: Caret): unknown =>
    caret.id !== TITLE.id && action(editor, caret);

/** The keys while the caret is in a text. */
export const textKeys: Keys<Caret> = {
  ...history,
  Enter: (editor, caret) => editor.run((draft) => split(draft, caret, !editor.view.isFolded(caret.id))),
  "Shift+Enter": (editor, caret) =>
    caret.id === TITLE.id || editor.run((draft) => replaceText(draft, caret, toRich("\n"))),
  "Mod+Enter": modEnter,
  Backspace: deleteBackward,
  Delete: deleteForward,
  Tab: (editor, caret) => tab(editor, caret, 1),
  "Shift+Tab": (editor, caret) => tab(editor, caret, -1),
  ArrowLeft: (editor, caret) => across(editor, caret, -1),
  ArrowRight: (editor, caret) => across(editor, caret, 1),
  ArrowUp: (editor, caret) => vertically(editor, caret, -1),
  ArrowDown: (editor, caret) => vertically(editor, caret, 1),
  "Shift+ArrowUp": inBlock((editor, caret) => caret.start === 0 && editor.select(caret.id)),
  "Shift+ArrowDown": inBlock((editor, caret) => caret.end === endOf(editor.room, caret).end && editor.select(caret.id)),
  "Mod+Shift+ArrowUp": inBlock((editor, caret) => editor.run((draft) => shift(draft, caret, -1))),
  "Mod+Shift+ArrowDown": inBlock((editor, caret) => editor.run((draft) => shift(draft, caret, 1))),
  Escape: inBlock((editor, caret) => editor.select(cellAt(editor.room, caret)?.id ?? caret.id)),
  "Mod+/": inBlock((editor, caret) => editor.openMenu(cellAt(editor.room, caret)?.id ?? caret.id, editor.caretBox())),
  "Mod+a": inBlock(
    (editor, caret) => caret.start === 0 && caret.end === endOf(editor.room, caret).end && selectAll(editor),
  ),
  "Mod+b": (editor) => toggleMark(editor, "bold"),
  "Mod+i": (editor) => toggleMark(editor, "italic"),
  "Mod+u": (editor) => toggleMark(editor, "underline"),
  "Mod+e": (editor) => toggleMark(editor, "code"),
  "Mod+Shift+x": (editor) => toggleMark(editor, "strikethrough"),
  "Mod+Shift+h": (editor) => toggleMark(editor, "highlight"),
  "Mod+k": editLink,
};

function selectAll(editor: Editor): void {
  const top = editor.room.children(null);
  editor.select(top.at(-1) ?? "", top[0]);
}

function step(editor: Editor, by: 1 | -1, extend: boolean): void {
  const { selection, room } = editor;
  const next = selection.ids.length > 0 ? selection.beside(by) : (room.children(null)[0] ?? "");
  editor.select(extend ? selection.anchor : next, next);
}

/** The keys while the page itself has the focus, with or without selected blocks. */
export const blockKeys: Keys<string[]> = {
  ...history,
  Enter(editor, [id]): unknown {
    const field = editor.view.beside(editor.view.block(id ?? "") ?? editor.view.element, 1);
    if (!id) return field ? editor.focus(endOf(editor.room, placeOf(field))) : editor.writeAtEnd();
    if (field && firstCaret(editor.room, id)) return editor.focus(endOf(editor.room, placeOf(field)));
    const inside = /^(tab|column|callout)$/.test(editor.room.get(id)?.type ?? "");
    return editor.run((draft) => addText(draft, inside ? { parentId: id } : { position: { after: id } }));
  },
  Backspace: (editor, ids) => editor.remove(ids),
  Delete: (editor, ids) => editor.remove(ids),
  Escape: (editor) => editor.selection.clear(),
  ArrowUp: (editor) => step(editor, -1, false),
  ArrowDown: (editor) => step(editor, 1, false),
  "Shift+ArrowUp": (editor) => step(editor, -1, true),
  "Shift+ArrowDown": (editor) => step(editor, 1, true),
  "Mod+Shift+ArrowUp": (editor, ids) => ids.length > 0 && editor.run((draft) => shiftBlocks(draft, ids, -1)),
  "Mod+Shift+ArrowDown": (editor, ids) => ids.length > 0 && editor.run((draft) => shiftBlocks(draft, ids, 1)),
  "Mod+/": (editor, [id]) =>
    !!id && editor.openMenu(id, editor.view.block(id)?.getBoundingClientRect() ?? new DOMRect()),
  "Mod+a": selectAll,
};
