import "./editor.css";
import "./drawing/blocks.css";
import { copy, paste } from "./clipboard.js";
import type { Editor, EditorOptions } from "./context.js";
import { PageEditor } from "./editor.js";
import { blockKeys, nameOf, textKeys } from "./keys.js";
import { click, follow } from "./pointer.js";

export type { EditorOptions };

export interface MountedEditor {
  /** Scrolls to a block and highlights it. */
  reveal(blockId: string): void;
  /** Puts the caret in an empty paragraph at the end. */
  writeAtEnd(): void;
  destroy(): void;
}

/** Keyboards on phones and the browser's own menus send these with no key. */
const INPUT_KEYS: Record<string, string> = {
  insertParagraph: "Enter",
  insertLineBreak: "Shift+Enter",
  deleteContentBackward: "Backspace",
  historyUndo: "Mod+z",
  historyRedo: "Mod+y",
  formatBold: "Mod+b",
  formatItalic: "Mod+i",
  formatUnderline: "Mod+u",
};

function press(editor: Editor, event: Event, key: string): void {
  const { input, menu, selection, root } = editor;
  const caret = input.focused ? input.caret : undefined;
  if (!caret && event.target !== root) return;
  if (!menu.press(key)) {
    if (/^(Arrow|Home|End|Page)/.test(key)) menu.close();
    const result = caret
      ? textKeys[key] && (textKeys[key](editor, caret) ?? true)
      : blockKeys[key] && (blockKeys[key](editor, selection.ids) ?? true);
    if (!result) return;
  }
  event.preventDefault();
  event.stopPropagation();
}

/** Draws a room's document in `element`, with its icon and title, and lets a person edit it. */
export function mountEditor(element: HTMLElement, options: EditorOptions): MountedEditor {
  const life = new AbortController();
  const editor = new PageEditor(options, life.signal);
  const { root, input, menu, selection } = editor;
  // Capturing, so as to come before Quill.
  const on = <Name extends keyof DocumentEventMap>(
    target: EventTarget,
    name: Name,
    listener: (event: DocumentEventMap[Name]) => unknown,
  ): void => target.addEventListener(name, listener as EventListener, { capture: true, signal: life.signal });

  on(root, "click", (event) => follow(editor, event) || options.readOnly || click(editor, event));
  if (!options.readOnly) {
    on(root, "keydown", (event) => event.isComposing || event.keyCode === 229 || press(editor, event, nameOf(event)));
    on(root, "beforeinput", (event) => event.isComposing || press(editor, event, INPUT_KEYS[event.inputType] ?? ""));
    on(root, "paste", (event) => {
      if (!input.focused || !input.caret || !event.clipboardData) return;
      event.preventDefault();
      paste(editor, input.caret, event.clipboardData);
    });
    for (const name of ["copy", "cut"] as const) {
      on(document, name, (event) => {
        if (!event.clipboardData || !(input.focused || (selection.ids.length > 0 && document.activeElement === root)))
          return;
        event.preventDefault();
        copy(editor, event.clipboardData, name === "cut");
      });
    }
    on(document, "pointerdown", ({ target }) => {
      if (menu.element.contains(target as Node)) return;
      menu.close();
      selection.clear();
    });
    on(document, "scroll", () => editor.toolbar.update());
  }
  element.append(root);
  return {
    reveal: (blockId): void => editor.reveal(blockId),
    writeAtEnd: (): void => editor.writeAtEnd(),
    destroy(): void {
      life.abort();
      root.remove();
    },
  };
}
