import type { DialectRules } from "../../src/document/dialect.js";
import type { Json } from "../../src/document/json.js";
import { type Marks, plainText, slice } from "../../src/document/rich/text.js";
import type { Editor } from "./context.js";
import { addKind, kindsOf } from "./menus/kinds.js";
import { type Caret, caretAt, editText, isPlain, replaceText, textAt } from "./place.js";
import { convert } from "./structure.js";

/** A mark's value, if all of the selection has it. */
export function markAt({ room }: Editor, caret: Caret, name: string): Json | undefined {
  const values = slice(textAt(room, caret), caret.start, caret.end).map(({ marks }) => marks?.[name]);
  return values.every(Boolean) ? values[0] : undefined;
}

function formatting({ start, end }: Caret, marks: Marks): { retain: number; marks?: Marks }[] {
  return [...(start > 0 ? [{ retain: start }] : []), { retain: end - start, marks }];
}

export function hasMark({ isMarkdown }: DialectRules, name: string): boolean {
  return !isMarkdown || (name !== "underline" && name !== "highlight");
}

export function toggleMark(editor: Editor, name: string): void {
  const { input, room } = editor;
  const { caret } = input;
  if (!caret || isPlain(room, caret) || !hasMark(room.catalog.rules, name)) return;
  if (caret.start === caret.end) input.marks = { ...input.marks, [name]: !input.marks[name] };
  else
    editor.run(
      (draft) => void editText(draft, caret, formatting(caret, { [name]: markAt(editor, caret, name) ? null : true })),
    );
}

/** Asks for the address of the selection's link. None removes it. */
export function editLink(editor: Editor): void {
  const { caret } = editor.input;
  if (!caret || caret.start === caret.end || isPlain(editor.room, caret)) return;
  const link = markAt(editor, caret, "link") as { href: string } | undefined;
  editor.askAddress(link?.href ?? "", (href, now) => now && setLink(editor, now, href ? { ...link, href } : null));
}

export function setLink(editor: Editor, caret: Caret, link: Json): void {
  editor.run((draft) => void editText(draft, caret, formatting(caret, { link })));
}

const INLINE: [RegExp, string][] = [
  [/(?<![\w`])(`)([^`\n]+)`$/, "code"],
  [/(?<![\w*])(\*\*)([^*\s](?:[^*\n]*[^*\s])?)\*\*$/, "bold"],
  [/(?<![\w*])(\*)([^*\s](?:[^*\n]*[^*\s])?)\*$/, "italic"],
  [/(?<![\w_])(_)([^_\s](?:[^_\n]*[^_\s])?)_$/, "italic"],
  [/(?<![\w~])(~~)([^~\s](?:[^~\n]*[^~\s])?)~~$/, "strikethrough"],
];

/** Turns the Markdown that was just typed into what it stands for. It is a step of its own, so undo brings the signs back. */
export function applyShortcut(editor: Editor, caret: Caret): void {
  const { room, input } = editor;
  const { marks } = input;
  if (isPlain(room, caret) || marks.code) return;
  const before = plainText(textAt(room, caret)).slice(0, caret.start);
  const kind = kindsOf(room.catalog.rules).find(({ shortcuts }) => shortcuts?.includes(before));
  const type = caret.field === "text" && room.get(caret.id)?.type;
  if (kind && (type === "paragraph" || type === kind.type)) {
    editor.run((draft) => {
      replaceText(draft, caretAt(caret, 0, caret.start), []);
      return kind.insert ? addKind(draft, caret.id, kind) : convert(draft, caret.id, kind.type, kind.data);
    });
    return;
  }
  for (const [pattern, name] of INLINE) {
    const [whole, sign = "", inner = ""] = pattern.exec(before.slice(-500)) ?? [];
    if (!whole) continue;
    const [start, signs] = [caret.start - whole.length, { delete: sign.length }];
    editor.run((draft) => {
      editText(draft, caret, [{ retain: start }, signs, { retain: inner.length, marks: { [name]: true } }, signs]);
      return caretAt(caret, start + inner.length);
    });
    input.marks = marks;
    return;
  }
}
