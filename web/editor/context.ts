import type { Awareness } from "y-protocols/awareness";
import type { RoomDocument } from "../../src/room/layout.js";
import type { Gesture } from "./edits.js";
import type { TextInput } from "./input.js";
import type { Menu } from "./menus/menu.js";
import type { Caret } from "./place.js";
import type { BlockSelection } from "./selection.js";
import type { PageView } from "./view.js";

export interface EditorOptions {
  room: RoomDocument;
  awareness: Awareness;
  readOnly: boolean;
  openDocument(id: string): void;
}

/** The editor, as keys, menus and the pointer use it. */
export interface Editor {
  readonly options: EditorOptions;
  readonly room: RoomDocument;
  readonly root: HTMLElement;
  readonly view: PageView;
  readonly input: TextInput;
  readonly selection: BlockSelection;
  readonly menu: Menu;
  run(gesture: Gesture): void;
  takeBack(way: "undo" | "redo"): void;
  focus(caret: Caret): void;
  /** Selects whole blocks. */
  select(anchor: string, head?: string): void;
  /** Deletes blocks, and leaves the caret in the text before them. */
  remove(ids: string[]): void;
  /** Puts the caret in an empty paragraph at the end of the page. */
  writeAtEnd(): void;
  openMenu(id: string, box: DOMRect): void;
  /** Asks for an address, and gives it with the caret as it is by then. */
  askAddress(value: string, answer: (url: string, caret: Caret | undefined) => unknown): void;
  caretBox(): DOMRect;
  notify(message: string): void;
}
