import { EXIT, ToolError } from "../toolkit/errors.js";

/** Every error code, with its exit code and whether the same call may succeed later. */
export const ERRORS = {
  INVALID_ARGS: [EXIT.usage, false],
  UNKNOWN_COMMAND: [EXIT.usage, false],
  UNKNOWN_TOOL: [EXIT.usage, false],
  ANNOTATION_BLOCK: [EXIT.usage, false],
  FIELD_NOT_RICH_TEXT: [EXIT.usage, false],
  FIELD_NOT_WRITABLE: [EXIT.usage, false],
  RANGE_OUT_OF_BOUNDS: [EXIT.usage, false],
  PLACEMENT_REFUSED: [EXIT.usage, false],
  CONVERSION_UNSUPPORTED: [EXIT.usage, false],
  DATA_REJECTED: [EXIT.usage, false],
  PRECONDITION_FAILED: [EXIT.usage, false],
  COMMAND_UNAVAILABLE: [EXIT.usage, false],
  READ_ONLY: [EXIT.usage, false],
  APPROVAL_REQUIRED: [EXIT.usage, false],
  NOTHING_TO_UNDO: [EXIT.usage, false],
  NOTHING_TO_REDO: [EXIT.usage, false],
  UNDO_NOT_OWN: [EXIT.usage, false],
  UNDO_OTHER_DOCUMENT: [EXIT.usage, false],
  STORED_WRITE_FORBIDDEN: [EXIT.usage, false],
  REJECTED: [EXIT.usage, false],
  DOCUMENT_NOT_FOUND: [EXIT.notFound, false],
  BLOCK_NOT_FOUND: [EXIT.notFound, false],
  RANGE_NOT_FOUND: [EXIT.notFound, false],
  UNKNOWN_HANDLE: [EXIT.notFound, false],
  FORBIDDEN: [EXIT.auth, false],
  SOURCE_UNAVAILABLE: [EXIT.unavailable, true],
  ROOM_SYNC_TIMEOUT: [EXIT.unavailable, true],
  CANCELLED: [EXIT.unavailable, true],
  VERSION_SKEW: [EXIT.unavailable, false],
  OUTCOME_UNKNOWN: [EXIT.unavailable, false],
  STALE: [EXIT.conflict, true],
  CONFLICT: [EXIT.conflict, true],
  DOCUMENT_CHANGED: [EXIT.conflict, true],
  ROOM_RESET: [EXIT.conflict, false],
  HANDLE_LIMIT: [EXIT.rateLimited, true],
  TOOL_ACTION_FAILED: [EXIT.unexpected, false],
} as const;

export type ErrorCode = keyof typeof ERRORS;

export interface ErrorExtras {
  hint?: string;
  /** JSON pointer. Inside a command it starts at the command's `args`; the batch adds the rest. */
  path?: string;
  details?: Record<string, unknown>;
  cause?: unknown;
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

/** The refusal for something that an Editor.js document has no way to store. */
export function beyondDialect(what: string, path?: string): CoscribeError {
  return new CoscribeError("DATA_REJECTED", `An Editor.js document cannot hold ${what}.`, {
    path,
    hint: "`coscribe convert <id> --write` saves the document as Blok 2, which can.",
    details: { reason: "dialect" },
  });
}
