import { beyondMarkdown, CoscribeError } from "../../document/errors.js";
import { equal, isObject, type Json, type JsonObject } from "../../document/json.js";
import { withTomlKey, withYamlKey } from "./front-matter-keys.js";
import { toml, yaml } from "./libraries.js";
import { frontMatterOf } from "./scan.js";
import type { Spelling } from "./spelling.js";

/** Front matter without its two fence lines. `body` is empty or ends with a line feed. */
function split(text: string): { open: string; body: string; close: string } {
  const [first, last] = [text.indexOf("\n") + 1, text.lastIndexOf("\n") + 1];
  return { open: text.slice(0, first), body: text.slice(first, last), close: text.slice(last) };
}

export function isFrontMatter(spelling: Pick<Spelling, "kind" | "text"> | undefined): spelling is Spelling {
  return spelling?.kind === "raw" && frontMatterOf(spelling.text) === spelling.text;
}

/** Throws if the text is not valid YAML or TOML. */
function parse(text: string): JsonObject {
  const { open, body } = split(text);
  const value = open.startsWith("+") ? parseToml(body) : yaml().parse(body, { logLevel: "error" });
  if (value !== null && !isObject(value)) throw new Error("it is not a map of keys");
  return JSON.parse(JSON.stringify(value ?? {}));
}

/** Dates are read as they are written, as YAML's are, so that no time zone is added to them. */
function parseToml(body: string): unknown {
  const { getStaticTOMLValue, parseTOML, traverseNodes } = toml();
  const program = parseTOML(body);
  traverseNodes(program, {
    enterNode(node): void {
      if ("datetime" in node) Object.assign(node, { kind: "string", value: node.datetime });
    },
    leaveNode(): void {},
  });
  return getStaticTOMLValue(program);
}

/** The values in a file's first block. Undefined unless that is front matter that parses. */
export function propertiesOf(spelling: Pick<Spelling, "kind" | "text"> | undefined): JsonObject | undefined {
  try {
    return isFrontMatter(spelling) ? parse(spelling.text) : undefined;
  } catch {
    return undefined;
  }
}

/** Front matter with top-level keys set, or removed where the value is undefined. Every other line stays as it is. */
export function withProperties(text: string, changes: [string, Json | undefined][]): string {
  let wanted: JsonObject;
  try {
    wanted = parse(text);
  } catch (error) {
    throw new CoscribeError(
      "PRECONDITION_FAILED",
      `The front matter does not parse: ${(error as Error).message.split("\n")[0]}`,
      {
        hint: "Mend it with markdown.edit.",
      },
    );
  }
  const { open, close, ...parts } = split(text);
  let { body } = parts;
  for (const [key, value] of changes) {
    if (equal(Object.hasOwn(wanted, key) ? wanted[key] : undefined, value)) continue;
    body = open.startsWith("+") ? withTomlKey(body, key, value, wanted[key]) : withYamlKey(body, key, value);
    wanted = { ...wanted, [key]: value };
  }
  const result = open + body + close;
  if (!equal(propertiesOf({ kind: "raw", text: result }), wanted))
    throw beyondMarkdown("those properties in this front matter");
  return result;
}
