import { EXIT, ToolError } from "../toolkit/errors.js";

/** Every error code, with its exit code, whether the same call may succeed later, and its meaning. */
export const ERRORS = {
  INVALID_ARGS: [EXIT.usage, false, "An argument is missing, malformed or past a limit."],
  UNKNOWN_COMMAND: [EXIT.usage, false, "No command has that name."],
  UNKNOWN_TOOL: [EXIT.usage, false, "No block type or tool has that name."],
  ANNOTATION_BLOCK: [EXIT.usage, false, "The block is a comment, which block and text commands do not change."],
  FIELD_NOT_RICH_TEXT: [EXIT.usage, false, "The block has no such text field, or the field takes no marks."],
  FIELD_NOT_WRITABLE: [EXIT.usage, false, "The key is set by another command, or is not stored."],
  RANGE_OUT_OF_BOUNDS: [EXIT.usage, false, "An offset lies outside the text or inside a character."],
  PLACEMENT_REFUSED: [EXIT.usage, false, "The block cannot go there; `details.reason` says why."],
  CONVERSION_UNSUPPORTED: [EXIT.usage, false, "The block cannot be converted to that type."],
  DATA_REJECTED: [EXIT.usage, false, "The data is invalid or unsafe, or the dialect cannot hold it."],
  PRECONDITION_FAILED: [EXIT.usage, false, "The block is not in a state that allows the command."],
  COMMAND_UNAVAILABLE: [EXIT.usage, false, "This server or block type does not offer that."],
  READ_ONLY: [EXIT.usage, false, "The server or handle may not write."],
  APPROVAL_REQUIRED: [EXIT.usage, false, "A person must approve the batch."],
  NOTHING_TO_UNDO: [EXIT.usage, false, "No batch of yours is left to undo."],
  NOTHING_TO_REDO: [EXIT.usage, false, "No undone batch of yours is left to redo."],
  UNDO_NOT_OWN: [EXIT.usage, false, "The batch is someone else's."],
  UNDO_OTHER_DOCUMENT: [EXIT.usage, false, "The batch belongs to another document."],
  STORED_WRITE_FORBIDDEN: [EXIT.usage, false, "The document may be written only through its room."],
  REJECTED: [EXIT.usage, false, "The room or the host refused the write."],
  DOCUMENT_NOT_FOUND: [EXIT.notFound, false, "No document has that id."],
  BLOCK_NOT_FOUND: [EXIT.notFound, false, "No block has that id."],
  RANGE_NOT_FOUND: [EXIT.notFound, false, "The text to find is not in the block."],
  PROPOSAL_NOT_FOUND: [EXIT.notFound, false, "The document has no proposal with that id."],
  THREAD_NOT_FOUND: [EXIT.notFound, false, "The document has no such comment thread, or the thread no such comment."],
  VERSION_NOT_FOUND: [EXIT.notFound, false, "The version is unknown or cannot be rebuilt; `details.reason` says why."],
  UNKNOWN_HANDLE: [EXIT.notFound, false, "The handle is closed, expired or someone else's."],
  FORBIDDEN: [EXIT.auth, false, "Access to the document was denied."],
  SOURCE_UNAVAILABLE: [EXIT.unavailable, true, "The document or the state could not be read or saved."],
  ROOM_SYNC_TIMEOUT: [EXIT.unavailable, true, "The room did not send the document in time."],
  CANCELLED: [EXIT.unavailable, true, "The call was cancelled."],
  VERSION_SKEW: [EXIT.unavailable, false, "The state or room uses a format that this version does not know."],
  OUTCOME_UNKNOWN: [EXIT.unavailable, false, "The batch may have been applied. Read before sending it again."],
  STALE: [EXIT.conflict, true, "The revision or text that the batch expected has changed."],
  CONFLICT: [
    EXIT.conflict,
    true,
    "An undo, a redo or a proposal would lose someone else's work. A final conflict, such as a second decision, says `retryable: false`.",
  ],
  BLOCK_IN_USE: [
    EXIT.conflict,
    true,
    "Someone's cursor is in a Tiptap or BlockNote block that the batch would replace.",
  ],
  DOCUMENT_CHANGED: [EXIT.conflict, true, "The document kept changing, so nothing was saved."],
  ROOM_RESET: [EXIT.conflict, false, "The room was rebuilt, and unconfirmed batches may be lost."],
  HANDLE_LIMIT: [EXIT.rateLimited, true, "Too many handles are open."],
  TOOL_ACTION_FAILED: [EXIT.unexpected, false, "A command failed unexpectedly."],
} as const;

export type ErrorCode = keyof typeof ERRORS;

/** Every warning code, with its meaning. */
export const WARNINGS = {
  ACCENTS_DIFFER: "Text matches only when accents are ignored. `doc.replace` left it alone; a text command used it.",
  AMBIGUOUS_MATCH: "The text occurs several times, or no cell or item was named, and the first was used.",
  ANCHORS_MISSING: "Blocks went to another document with links to headings that it does not have.",
  ASSUMED_HTML: "A plugin's string may be plain text or HTML. The edit needed HTML, and was written so.",
  CONTENT_DELETED:
    "A Markdown write-back deleted many blocks, rows, items or words, a column, a heading or an annotation.",
  CONVERT_DEGRADED: "Converting the document to another dialect lost a detail.",
  COPY_DEGRADED: "The other document cannot hold something that `block.copyTo` copied.",
  CORRECTED: "Something was left out or adjusted to fit the block.",
  DEMOTED: "A heading in a table cell became a paragraph.",
  DIALECT_GUESSED: "Nothing shows which editor the document is for, and what was written depends on the guess.",
  EDITOR_LOSS: "It was stored, but the editor that the document is for may not show it, or may drop it when it saves.",
  EMPTY_ROOM: "The room was empty, and its server cannot tell an empty document from a misspelt id.",
  FOOTNOTE_UNMARKED:
    "An edit removed or reordered the markers of footnotes, and left their notes in the block's tunes.",
  FORMATTING_LOST:
    "Replaced words had a link or another mark that none of the new words took, or an embed such as a mention.",
  LINKS_LEFT:
    "Links may no longer lead where they did, after a rename, a deletion or a change to a heading. It lists them.",
  LONG_RESULT: "The result is past 40,000 characters, so the client may cut it.",
  LOOKS_LIKE_MARKDOWN: "A string looks like Markdown, and was kept as literal text.",
  MARKDOWN_DEGRADED: "Something has no counterpart in Markdown or in the document's blocks.",
  MIXED_UNITS: "A column was sorted by its numbers, though their units differ.",
  SCHEMA_ASSUMED:
    "A Tiptap or BlockNote file got its first node or mark of a kind, and nothing names its editor's schema.",
  SECTION_GREW: "A section was put before blocks that have no heading of its rank, so they are now part of it.",
  NO_CHANGE: "The batch changed nothing, so nothing was saved.",
  NOT_SAVING: "The room has the batch in its journal, but cannot write to the document. The message has the cause.",
  PART_SKIPPED: "An undo or redo left a part alone, because someone else had removed or replaced it.",
  PROPOSED: "The batch was not applied. It waits for a person to accept it.",
  SANITIZED: "A character, colour or mark that cannot be stored was dropped.",
  TAIL_DELETED: "`markdown.replace` deleted many blocks at the end of its scope.",
  THREAD_DETACHED: "The batch removes all the text that an open comment thread was on. The thread is kept.",
  THREAD_UNREADABLE: "A comment thread's file cannot be read, as after a merge conflict, so the thread is left out.",
  UNKNOWN_MARK_DROPPED: "A mark that is unknown, or that the editor's schema lacks, was dropped.",
} as const;

export interface ErrorExtras {
  hint?: string;
  /** JSON pointer. Inside a command it starts at the command's `args`; the batch adds the rest. */
  path?: string;
  details?: Record<string, unknown>;
  cause?: unknown;
  /** Set when the code is normally retryable, but retrying cannot help in this case. */
  retryable?: false;
}

export class CoscribeError extends ToolError {
  declare readonly code: ErrorCode;
  commandIndex: number | undefined;
  /** Further problems found in the same batch. */
  others: { code: string; message: string; commandIndex?: number; path?: string }[] | undefined;
  /** The document's revision when a batch failed, where it is known. */
  revision: string | undefined;

  constructor(code: ErrorCode, message: string, extras: ErrorExtras = {}) {
    const [exitCode, retryable] = ERRORS[code];
    super(message.toWellFormed(), { code, exitCode, retryable, ...extras });
  }

  override toJSON(): Record<string, unknown> {
    const { commandIndex, others } = this;
    return { ...super.toJSON(), ...(commandIndex !== undefined && { commandIndex }), ...(others && { others }) };
  }
}

export interface Warning {
  code: string;
  message: string;
  commandIndex?: number;
  blockId?: string;
  field?: string;
  count?: number;
}

export type Warn = (code: string, message: string, where?: Pick<Warning, "blockId" | "field" | "count">) => void;

/** The refusal for something that the documents of a dialect have no way to store. */
export function beyondDialect(
  { title, isMarkdown, inline }: { title: string; isMarkdown?: boolean; inline: { nodes?: boolean } },
  what: string,
  path?: string,
): CoscribeError {
  if (isMarkdown) return Object.assign(beyondMarkdown(what), { path });
  return new CoscribeError("DATA_REJECTED", `${title} cannot hold ${what}.`, {
    path,
    hint: inline.nodes ? undefined : "`coscribe convert <id> --write` saves the document as Blok 2, which can.",
    details: { reason: "dialect" },
  });
}

export function beyondMarkdown(what: string, blockId?: string): CoscribeError {
  return new CoscribeError("DATA_REJECTED", `A Markdown file cannot hold ${what}.`, {
    details: { reason: "beyond-markdown", blockId },
  });
}

/** The refusal of a stored document. `problem` completes the sentence "The document …". */
export function badDocument(problem: string, details: Record<string, unknown>, hint?: string): CoscribeError {
  return new CoscribeError("INVALID_ARGS", `The document ${problem}.`, { details, hint });
}
