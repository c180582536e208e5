import type { Block } from "../../../src/document/model.js";
import type { RoomDocument } from "../../../src/room/layout.js";
import type { Gesture } from "../edits.js";
import type { Child } from "./dom.js";

export interface ViewHost {
  readOnly: boolean;
  run(gesture: Gesture): void;
  openDocument(id: string): void;
  reveal(id: string): void;
}

/** What a block is drawn with. */
export interface Drawing extends ViewHost {
  room: RoomDocument;
  block: Block;
  /** This reader's own state of the block: "closed" for a folded toggle, or the chosen tab. */
  shown: string | undefined;
  show(state: string): void;
  headings(): Block[];
  /** An editable text of the block. */
  field(name: string, label: string, className?: string, placeholder?: string): HTMLElement;
  /** An element that always holds the block's children. */
  children(className?: string): HTMLElement;
  blocks(ids: readonly string[]): HTMLElement[];
}

export type Drawer = (drawing: Drawing) => Child[];
