import { validate } from "../any-schema.js";
import { asToolError, ToolError } from "../errors.js";
import { maskedInPlace, type Secrets, TypedSecrets } from "../safety/secrets.js";
import type { HandlerContext, Tool } from "../tool.js";
import { isContent, type Part, partText } from "./content.js";
import { isRecord, valueAt, withValue } from "./dotted.js";

/** How a call ended. `data` is the structured result either way; `text` is set when the tool rendered its own. */
export interface Outcome {
  data: Record<string, unknown>;
  /** The handler gave no object, so `data` is `{result}`. */
  wrapped?: boolean;
  text?: string | string[];
  /** The result's own MCP content, which `text` then describes. */
  parts?: Part[];
  /** Sent as the MCP result's `_meta`. */
  meta?: Record<string, unknown>;
  error?: ToolError;
  exitCode: number;
}

export function failed(
  thrown: unknown,
  tool?: Pick<Tool, "failure" | "verbatim">,
  secrets?: Secrets,
  input?: unknown,
): Outcome {
  const error = asToolError(thrown);
  const typed = new TypedSecrets(secrets, tool?.verbatim ? undefined : input);
  error.message = typed.text(error.message);
  error.hint &&= typed.text(error.hint);
  if (!tool?.verbatim) error.details &&= typed.mask(error.details);
  return { data: tool?.failure?.(error) ?? { error: error.toJSON() }, error, exitCode: error.exitCode };
}

/**
 * Validates a handler's result against the tool's output schema, and returns the parsed value. Throws `INVALID_OUTPUT`.
 */
export async function checkedResult<Context>(result: unknown, tool: Tool<Context>): Promise<unknown> {
  if (!tool.output) return result;
  const checked = await validate(tool.output, isContent(result) ? result.data : result);
  if ("value" in checked) return isContent(result) ? { ...result, data: checked.value } : checked.value;
  const problems = checked.problems.slice(0, 5).map(({ message }) => message);
  throw new ToolError(`The result of ${tool.name} does not fit its output schema: ${problems.join("; ")}`, {
    code: "INVALID_OUTPUT",
    hint: tool.risk === "read" ? undefined : "The call itself ran, so do not repeat it.",
  });
}

export function succeeded<Context>(
  given: unknown,
  tool: Pick<Tool<Context>, "render" | "exitCode" | "verbatim" | "output" | "paginate">,
  { surface, colour }: Pick<HandlerContext, "surface" | "colour">,
  secrets: Secrets,
): Outcome {
  const mask = <T>(value: T): T => (tool.verbatim ? value : secrets.mask(value, tool.output !== undefined));
  const own = isContent(given) ? given.data : given;
  const result = withCursor(mask(own), own, tool, secrets);
  const wrapped = !isRecord(result);
  const data = wrapped ? { result: result ?? null } : (result as Record<string, unknown>);
  const exitCode = tool.exitCode?.(own) ?? 0;
  if (isContent(given)) {
    // Do not mask binary parts: their base64 may contain a secret's characters by chance.
    const parts = given.parts.map((part) =>
      "data" in part || ("resource" in part && "blob" in part.resource) ? part : mask(part),
    );
    const described = parts.map(partText);
    if (own === undefined) return { data: { content: described }, text: described, parts, exitCode };
    const json = JSON.stringify(data);
    return { data, wrapped, text: [...described, json], parts: [...parts, { type: "text", text: json }], exitCode };
  }
  const text =
    tool.render?.(tool.verbatim ? own : maskedInPlace(own, result), surface, colour) ??
    (typeof result === "string" ? result : undefined);
  return { data, wrapped, text: mask(text), exitCode };
}

/**
 * Restores the page cursor in a masked result, where a name such as `token` would have had it masked as a credential.
 */
function withCursor(masked: unknown, own: unknown, { paginate }: Pick<Tool, "paginate">, secrets: Secrets): unknown {
  const path = typeof paginate?.next === "string" ? paginate.next : paginate?.cursor;
  const cursor = path === undefined ? undefined : valueAt(own, path);
  if (path === undefined || (typeof cursor !== "string" && typeof cursor !== "number")) return masked;
  return withValue(Object(masked), path, typeof cursor === "string" ? secrets.text(cursor) : cursor);
}
