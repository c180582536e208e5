import { CoscribeError } from "../../document/errors.js";
import { messageOf, NotConfiguredError, ToolError } from "../../toolkit/errors.js";

const LOCK_TIMEOUT = "55P03";
const RETRY = "Try again shortly. A write with an idempotencyKey is always safe to retry.";
const COMMIT_UNKNOWN = {
  hint: "It may have been saved all the same. A retry with the same idempotencyKey does not apply it twice.",
  details: { outcome: "unknown" },
};

/** The first version with `idle_session_timeout`, which frees the locks of a process that hangs. */
export const OLDEST_POSTGRES = 14;

export function tooOld(): NotConfiguredError {
  return new NotConfiguredError(`This Postgres is too old: Coscribe needs ${OLDEST_POSTGRES} or later.`, {
    hint: "Upgrade the server, or name a newer one in the URL.",
  });
}

export function heldTooLong(cause?: unknown): CoscribeError {
  return new CoscribeError("SOURCE_UNAVAILABLE", "Another process has held this document for too long.", {
    cause,
    hint: "Try again.",
  });
}

export function isLockTimeout(error: unknown): boolean {
  return error instanceof CoscribeError && (error.cause as { code?: unknown } | undefined)?.code === LOCK_TIMEOUT;
}

export function lockLost(): CoscribeError {
  return new CoscribeError("SOURCE_UNAVAILABLE", "This process was silent for too long, and another took its lock.", {
    hint: RETRY,
  });
}

export function nowPooled(): NotConfiguredError {
  return new NotConfiguredError("The Postgres URL led to the server itself at start, and leads to a pooler now.", {
    hint: "Start Coscribe again.",
  });
}

/** Turns a driver error into one for the caller. It never quotes the URL, which may hold a password. */
export function postgresError(cause: unknown, committing = false): ToolError {
  if (cause instanceof ToolError) return cause;
  const code = String((cause as { code?: unknown }).code ?? "");
  // A refused connection to a name with several addresses has no message of its own.
  const why = messageOf(cause) || code;
  if (/^(28|3D000|42501)/.test(code)) {
    return new NotConfiguredError(`Postgres refused: ${why}.`, {
      cause,
      hint: "Check the user, password and database in the URL. The user must be allowed to create a schema.",
    });
  }
  // The driver gives a missing password no error code.
  if (/^SASL:.*client password/.test(why)) {
    return new NotConfiguredError("Postgres asks for a password, and none was given.", {
      hint: "Put it in the URL, or set PGPASSWORD.",
    });
  }
  if (code === "42704" && why.includes("_session_timeout")) return tooOld();
  if (code === "22021")
    return new CoscribeError("INVALID_ARGS", "An id or key holds U+0000, which Postgres cannot keep.");
  if (code === LOCK_TIMEOUT) return heldTooLong(cause);
  if (why.includes("statement pooling mode")) {
    return new NotConfiguredError(
      "The pooler in front of Postgres is in statement mode, which allows no transactions.",
      {
        hint: "Set its pool_mode to transaction or session, or name the server itself in the URL.",
      },
    );
  }
  return new CoscribeError("SOURCE_UNAVAILABLE", `Postgres is unavailable: ${why}.`, {
    cause,
    ...(committing ? COMMIT_UNKNOWN : { hint: RETRY }),
  });
}
