import type { Awareness } from "y-protocols/awareness";
import type { RoomDocument } from "../../src/room/document.js";

export interface EditorOptions {
  room: RoomDocument;
  awareness: Awareness;
  readOnly: boolean;
  openDocument(id: string): void;
}

export interface Editor {
  reveal(blockId: string): void;
  destroy(): void;
}

/** Draws the document's title. */
export function mountEditor(element: HTMLElement, { room }: EditorOptions): Editor {
  const title = element.appendChild(document.createElement("h1"));
  title.textContent = String(room.page().title ?? "Untitled");
  return { reveal: (): void => title.scrollIntoView(), destroy: (): void => title.remove() };
}
