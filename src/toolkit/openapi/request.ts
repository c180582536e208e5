import { UsageError } from "../errors.js";
import { pointer } from "../schema.js";
import { isJson, isNode, type Node } from "./document.js";
import { type Body, type Inputs, type Parameter, styleOf } from "./inputs.js";
import { holdsRounded, toJson, withNumbers } from "./integers.js";
import type { Operation } from "./operations.js";
import { inline, pairs, plain } from "./styles.js";

/** A call, with every argument written in its parameter's style. It has no server and no credentials yet. */
export interface ApiRequest {
  operation: Operation;
  method: string;
  /** Filled in and escaped: `/pets/7`. */
  path: string;
  /** Escaped `name=value` pairs. */
  query: string[];
  cookies: string[];
  /** By names in lower case. */
  headers: Record<string, string>;
  body?: string | FormData;
}

type Args = Record<string, unknown>;

/** Throws on an argument that fits its schema and still cannot be sent. */
export function requestOf(operation: Operation, { schema, parameters, body }: Inputs, typed: Args): ApiRequest {
  const rounded = Object.keys(typed).find((key) => holdsRounded(typed[key]));
  if (rounded) throw refusal(rounded, `give a whole number beyond ${Number.MAX_SAFE_INTEGER} as a JSON string`);
  const args = withNumbers(typed, [schema], BigInt);
  const given = (place: string): Parameter[] =>
    parameters.filter(({ in: at, key }) => at === place && Object.hasOwn(args, key) && (args[key] ?? null) !== null);
  // Some documents tell operations on one path apart by a fragment or a fixed query.
  const [template = "", fixed] = operation.path.replace(/#.*/, "").split("?");
  const [inPath, inQuery] = [template, fixed ?? ""].map((text) => filled(text, parameters, args));
  const headers = given("header").map((parameter) => {
    const value = inline(parameter, args[parameter.key], String);
    if (/[^\t -~]/.test(value)) throw refusal(parameter.key, "a header takes only printable ASCII");
    return [parameter.name.toLowerCase(), value];
  });
  const sent = body && bodyOf(body, args);
  if (typeof sent === "string") headers.push(["content-type", body?.mediaType ?? ""]);
  const written = (place: string): string[] =>
    given(place).flatMap((parameter) => pairs(parameter, args[parameter.key]));
  return {
    operation,
    method: operation.method,
    path: inPath ?? "",
    query: [...(inQuery ? inQuery.split("&") : []), ...written("query")],
    cookies: written("cookie"),
    headers: Object.fromEntries(headers),
    body: sent,
  };
}

export function targetOf({ method, path, query }: ApiRequest): string {
  return `${method} ${path}${query.length > 0 ? `?${query.join("&")}` : ""}`;
}

function refusal(key: string, why: string): UsageError {
  return new UsageError(`${key}: ${why}`, { path: pointer([key]) });
}

function filled(template: string, parameters: Parameter[], args: Args): string {
  const segments = template.split("/").map((segment) => {
    let key: string | undefined;
    const text = segment.replace(/\{([^{}]+)\}/g, (whole, name: string) => {
      const parameter = parameters.find((candidate) => candidate.in === "path" && candidate.name === name);
      if (!parameter) return whole;
      key = parameter.key;
      const value = inline(parameter, args[key]);
      if (value === "") throw refusal(key, "a part of the path cannot be empty");
      return value;
    });
    // An escaped slash counts too, since some proxies decode a path before they resolve it.
    if (key !== undefined && text.split(/%2F|%5C/).some((part) => /^\.\.?($|;|%3B)/.test(part))) {
      throw refusal(key, '"." and ".." would leave their place in the path');
    }
    return text;
  });
  return segments.join("/");
}

function bodyOf(body: Body, args: Args): string | FormData | undefined {
  const value = body.key ? args[body.key] : gathered(body, args);
  if (value === undefined) return undefined;
  if (body.kind === "json") return toJson(value);
  const fields = Object.entries(value ?? {});
  if (body.kind === "form")
    return fields.flatMap(([name, item]) => formField(name, item, body.encoding[name])).join("&");
  const form = new FormData();
  for (const [name, items] of fields) {
    const styled = isStyled(body.encoding[name]) && formField(name, items, body.encoding[name]);
    // Decode the styled pairs again, since the parts of a multipart form are not percent-encoded.
    const parts = styled ? new URLSearchParams(styled.join("&")) : [items].flat().map((item) => [name, plain(item)]);
    for (const [key = "", text = ""] of parts) form.append(key, text);
  }
  return form;
}

function gathered({ fields, required }: Body, args: Args): Args | undefined {
  const given = fields.filter(({ key }) => Object.hasOwn(args, key) && args[key] !== undefined);
  if (given.length === 0 && !required) return undefined;
  const missing = fields.find((field) => field.required && !given.includes(field));
  if (missing) throw refusal(missing.key, `required with ${given[0]?.key}, but missing`);
  return Object.fromEntries(given.map(({ key, name }) => [name, args[key]]));
}

/** With no style of its own, a list repeats its name and an object is JSON. */
function formField(name: string, value: unknown, encoding: Node | undefined): string[] {
  const node = encoding ?? {};
  const json = !isStyled(node) && (isNode(value) || isJson(node.contentType ?? ""));
  return pairs({ ...styleOf(name, "query", node), json }, value);
}

function isStyled(encoding: unknown): boolean {
  return isNode(encoding) && ["style", "explode", "allowReserved"].some((key) => key in encoding);
}
