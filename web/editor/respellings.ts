import { sameContent } from "../../src/document/model.js";
import type { Draft } from "../../src/plan/draft.js";
import type { RoomDocument } from "../../src/room/layout.js";
import type { Replaced } from "./earlier-blocks.js";

/** How each block was spelt before and after the saves that followed a step. */
export type Respelt = Map<string, { before: string; after: string | undefined }>;

/**
 * A gesture leaves Markdown's markers, numbers and gaps to the save, which sends them to the room later. They are noted
 * with the step that led to them, so that taking it back gives the file its bytes again.
 */
export class Respellings {
  readonly #room: RoomDocument;
  #notes: Respelt[] = [];

  constructor(room: RoomDocument) {
    this.#room = room;
  }

  /** Saves are noted in these from now on, until the document is edited again. */
  noteIn(...notes: (Respelt | undefined)[]): void {
    if (!this.#room.catalog.rules.isMarkdown) return;
    this.#notes = notes.filter((note) => note !== undefined);
  }

  follow(blocks: Replaced[], structure: boolean): void {
    if (this.#notes.length === 0) return;
    if (structure || blocks.some(({ old, now }) => !old || !now || !sameContent(old, now))) this.#notes = [];
    for (const { id, old, now } of blocks) {
      if (!old?.spelling || old.spelling === now?.spelling) continue;
      for (const note of this.#notes)
        note.set(id, { before: note.get(id)?.before ?? old.spelling, after: now?.spelling });
    }
  }

  /** A block that has been spelt anew since, as by an agent, stays as it is. */
  takeBack(draft: Draft, note: Respelt): void {
    for (const [id, { before, after }] of note)
      if (draft.get(id) && this.#room.get(id)?.spelling === after) draft.spell(id, before);
  }
}
