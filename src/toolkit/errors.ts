/** The CLI's exit codes, which scripts can branch on. */
export const EXIT = {
  ok: 0,
  unexpected: 1,
  usage: 2,
  notFound: 3,
  auth: 4,
  unavailable: 5,
  conflict: 6,
  rateLimited: 7,
  pending: 8,
  notConfigured: 10,
} as const;

export interface ErrorOptions {
  code?: string;
  exitCode?: number;
  /** Names the fix. */
  hint?: string;
  retryable?: boolean;
  /** JSON pointer to the argument at fault. */
  path?: string;
  details?: Record<string, unknown>;
  cause?: unknown;
}

/**
 * A failure the caller is meant to read. Anything else a handler throws is reported as `INTERNAL`.
 *
 * @example
 * throw new ToolError("The note is locked.", { code: "LOCKED", hint: "Unlock it first." });
 */
export class ToolError extends Error {
  readonly code: string;
  readonly exitCode: number;
  readonly retryable: boolean;
  hint: string | undefined;
  path: string | undefined;
  details: Record<string, unknown> | undefined;

  constructor(message: string, options: ErrorOptions = {}) {
    super(message, { cause: options.cause });
    this.code = options.code ?? "INTERNAL";
    this.exitCode = options.exitCode ?? EXIT.unexpected;
    this.retryable = options.retryable ?? false;
    this.hint = options.hint;
    this.path = options.path;
    this.details = options.details;
  }

  toJSON(): Record<string, unknown> {
    const { code, message, retryable, hint, path, details } = this;
    return { code, message, retryable, ...(hint && { hint }), ...(path && { path }), ...(details && { details }) };
  }
}

/** The caller's arguments are wrong: `INVALID_ARGS`, exit code 2. */
export class UsageError extends ToolError {
  constructor(message: string, options: ErrorOptions = {}) {
    super(message, { code: "INVALID_ARGS", exitCode: EXIT.usage, ...options });
  }
}

/** What the caller named does not exist: `NOT_FOUND`, exit code 3. */
export class NotFoundError extends ToolError {
  constructor(message: string, options: ErrorOptions = {}) {
    super(message, { code: "NOT_FOUND", exitCode: EXIT.notFound, ...options });
  }
}

/** Credentials were refused, or do not allow the call: `FORBIDDEN`, exit code 4. */
export class AuthError extends ToolError {
  constructor(message: string, options: ErrorOptions = {}) {
    super(message, { code: "FORBIDDEN", exitCode: EXIT.auth, ...options });
  }
}

/** There were too many calls, and a later retry may succeed: `RATE_LIMITED`, exit code 7. */
export class RateLimitError extends ToolError {
  constructor(message: string, options: ErrorOptions = {}) {
    super(message, { code: "RATE_LIMITED", exitCode: EXIT.rateLimited, retryable: true, ...options });
  }
}

/** An upstream service failed: `API_ERROR`, exit code 5. */
export class ApiError extends ToolError {
  constructor(message: string, options: ErrorOptions = {}) {
    super(message, { code: "API_ERROR", exitCode: EXIT.unavailable, ...options });
  }
}

/** A setting that the call needs is missing or unusable: `NOT_CONFIGURED`, exit code 10. */
export class NotConfiguredError extends ToolError {
  constructor(message: string, options: ErrorOptions = {}) {
    super(message, { code: "NOT_CONFIGURED", exitCode: EXIT.notConfigured, ...options });
  }
}

/** The error that an upstream HTTP status stands for. */
export function httpError(status: number, message: string): ToolError {
  const options = { details: { status } };
  if (status === 400 || status === 422) return new UsageError(message, options);
  if (status === 401 || status === 403) return new AuthError(message, options);
  if (status === 404 || status === 410) return new NotFoundError(message, options);
  if (status === 429) return new RateLimitError(message, options);
  return new ApiError(message, { ...options, retryable: status >= 500 });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function asToolError(error: unknown): ToolError {
  return error instanceof ToolError ? error : new ToolError(messageOf(error), { cause: error });
}
