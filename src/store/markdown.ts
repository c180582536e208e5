import { CoscribeError } from "../document/errors.js";
import type { Format } from "../document/format.js";
import type { Dialect } from "../document/model.js";
import { formatOf, formatOfNew, holdsMarkdown, isMarkdown, markdownExtension } from "../formats/choose-format.js";
import type { State } from "../state/state.js";
import type { Source, Stored } from "./source.js";

export const MARKDOWN_IS_OFF = "Markdown files are not documents here. Start Coscribe with --markdown to include them.";

/** The answer for a Markdown document where Markdown is off. */
export function markdownIsOff(id: string): CoscribeError {
  return new CoscribeError("DOCUMENT_NOT_FOUND", `There is no document ${JSON.stringify(id)}.`, {
    path: "/documentId",
    hint: MARKDOWN_IS_OFF,
    details: { reason: "markdown-off" },
  });
}

/** The format of what `source.load` gave for an id. Throws for Markdown where that is off. */
export function formatIn(source: Source, id: string, stored: Stored | null): Format {
  if (!stored) return formatOfNew(id, source.markdown);
  if (!source.markdown && holdsMarkdown(id, stored)) throw markdownIsOff(id);
  return formatOf(id, stored);
}

/** What an id with a Markdown extension names now, whether or not Markdown is on. Undefined for any other id. */
export async function kindAt(source: Source, id: string): Promise<"markdown" | "blocks" | "missing" | undefined> {
  if (!markdownExtension(id)) return undefined;
  try {
    const stored = await source.load(id);
    return stored ? (holdsMarkdown(id, stored) ? "markdown" : "blocks") : "missing";
  } catch (error) {
    return error instanceof CoscribeError && error.details?.reason === "markdown-off" ? "markdown" : "missing";
  }
}

/**
 * Where Markdown is off, throws for a Markdown document. Other processes may have it on, so its room, history and
 * proposals must be kept from the caller too. With `write`, the id of a deleted one is free for a block document.
 */
export async function checkOffered(source: Source, state: State, id: string, write: boolean): Promise<void> {
  const kind = source.markdown ? undefined : await kindAt(source, id);
  if (kind === "markdown") throw markdownIsOff(id);
  if (kind === "missing" && !write && isMarkdown((await state.document(id)).head?.dialect)) throw markdownIsOff(id);
}

/** `checkOffered` before a room is opened, since one can be loaded from its journal without reading the document. */
export async function checkRoomOffered(source: Source, state: State, id: string): Promise<void> {
  if (!source.markdown && markdownExtension(id)) await checkOffered(source, state, id, !(await state.rooms.status(id)));
}

/** Throws unless `bytes`, saved over `base`, would be read back in the format of `dialect`. */
export function checkFormatKept(
  source: Source,
  id: string,
  base: Stored | null,
  bytes: Buffer,
  dialect: Dialect,
): void {
  const refusal = (message: string, hint?: string): CoscribeError =>
    new CoscribeError("DATA_REJECTED", message, { hint, details: { reason: "format" } });
  const markdown = isMarkdown(dialect);
  if (base && holdsMarkdown(id, base) !== markdown)
    throw refusal("Markdown and a block document never replace one another.", "Use another id.");
  if (!markdown) return;
  if (!source.markdown) throw refusal(MARKDOWN_IS_OFF);
  if (!markdownExtension(id)) throw refusal("A Markdown document needs an id with an extension such as .md.");
  if (!holdsMarkdown(id, { bytes }))
    throw refusal("The text would be read as a block document.", "Put the JSON in a code block.");
}
