import type { JsonSchema } from "../schema.js";
import { isJson, isNode, listOf, type Node, resolved, textOf, Unsupported } from "./document.js";
import type { Found } from "./operations.js";
import { type Schemas, typesOf } from "./schemas.js";
import type { Style } from "./styles.js";

const STYLES = {
  path: ["simple", "label", "matrix"],
  query: ["form", "spaceDelimited", "pipeDelimited", "deepObject"],
  header: ["simple"],
  cookie: ["form"],
};
type Place = keyof typeof STYLES;

// Headers that only the executor may set. A method override would let a read tool write without passing the guard.
const OWN_HEADER =
  /^(accept|content-(type|length)|(proxy-)?authorization|cookie|host|connection|transfer-encoding|upgrade|expect|x-(http-)?method(-override)?)$/i;
// Arguments and flags that the toolkit reads itself. Adding a word here would rename arguments of existing users'
// tools.
const RESERVED = `confirm wait_seconds dry_run read_only help json compact http http_path public auth allow_origin
  allow_host rate_limit max_concurrent analytics`.split(/\s+/);
const SPREADS = /^(type|properties|required|description|default|examples|deprecated|(min|max)Properties)$/;

export interface Parameter extends Style {
  /** The tool's argument. */
  key: string;
  in: Place;
}

export interface Body {
  mediaType: string;
  kind: "json" | "form" | "multipart";
  required: boolean;
  /** The argument that is the whole body, unless its fields are spread. */
  key?: string;
  fields: { key: string; name: string; required: boolean }[];
  /** A form's Encoding Objects, by field. */
  encoding: Node;
}

/** An operation's one input, and where each argument goes in the request. */
export interface Inputs {
  schema: JsonSchema;
  parameters: Parameter[];
  body?: Body;
}

export function styleOf(name: string, place: Place, node: Node): Style {
  const style = node.style ?? STYLES[place][0];
  if (!STYLES[place].includes(style)) throw new Unsupported(`${name} has the style ${style}, which a ${place} has not`);
  return { name, style, explode: node.explode ?? style === "form", allowReserved: node.allowReserved === true };
}

/** The parameters that the document's security schemes name, as `header x-api-key`. */
export function credentialsOf(document: Node): Set<string> {
  const schemes = Object.values<Node>(document.components?.securitySchemes ?? {});
  return new Set(
    schemes.flatMap((scheme) => (scheme?.type === "apiKey" ? `${scheme.in} ${scheme.name}`.toLowerCase() : [])),
  );
}

export function inputsOf(document: Node, found: Found, schemas: Schemas, credentials: Set<string>): Inputs {
  const { method, path } = found.operation;
  if (method === "TRACE") throw new Unsupported("TRACE would echo the credentials");
  if (!path.startsWith("/")) throw new Unsupported("its path does not start with /");
  const properties: Record<string, JsonSchema> = {};
  const required: string[] = [];
  const taken = new Set(RESERVED.map(folded));
  const add = (name: string, place: string, schema: JsonSchema, needed: boolean): string => {
    // Model APIs refuse a tool whose argument has other characters.
    const own =
      name
        .replace(/[^\w.-]+/g, "_")
        .replace(/^[_.-]+|_+$/g, "")
        .slice(0, 52) || place;
    let key = taken.has(folded(own)) ? `${place}_${own}` : own;
    for (let count = 2; taken.has(folded(key)); count++) key = `${place}_${own}_${count}`;
    taken.add(folded(key));
    const renamed = key !== name && `Sent as ${JSON.stringify(name)} in the ${place}.`;
    properties[key] = renamed ? { ...schema, description: `${schema.description ?? ""} ${renamed}`.trim() } : schema;
    if (needed) required.push(key);
    return key;
  };

  const parameters = parametersOf(document, found, credentials).map((node): Parameter => {
    const [mediaType = "", media] = Object.entries<Node>(node.content ?? {})[0] ?? [];
    const own = schemas.convert(node.schema ?? media?.schema ?? { type: "string" });
    const schema = { ...described(own, node), ...(node.deprecated === true && { deprecated: true }) };
    const key = add(node.name, node.in, schema, node.in === "path" || node.required === true);
    return { ...styleOf(node.name, node.in, node), key, in: node.in, json: isJson(mediaType) };
  });

  const request = resolved(document, found.node.requestBody);
  const bodiless = method === "GET" || method === "HEAD";
  if (bodiless && request.required === true) throw new Unsupported(`it needs a body, which a ${method} cannot have`);
  const chosen = bodiless ? undefined : mediaOf(request, schemas);
  let body: Body | undefined;
  if (chosen) {
    const { schema, ...media } = chosen;
    body = { ...media, required: request.required === true, fields: [] };
    if (!isPlain(schema)) body.key = add("body", "body", described(schema, request), body.required);
    for (const [name, field] of Object.entries(body.key ? {} : (schema.properties ?? {}))) {
      const needed = schema.required?.includes(name) ?? false;
      body.fields.push({ key: add(name, "body", field, needed && body.required), name, required: needed });
    }
  }
  const schema = { type: "object", properties, ...(required.length > 0 && { required }), additionalProperties: false };
  return { schema, parameters, body };
}

/** Names that differ only in case or punctuation would be one flag. */
function folded(name: string): string {
  return name.toLowerCase().replace(/[_.-]/g, "");
}

function described(schema: JsonSchema, { description }: Node): JsonSchema {
  return textOf(description) ? { ...schema, description: textOf(description) } : schema;
}

/** The path's parameters, overridden by the operation's, without those that carry credentials. */
function parametersOf(document: Node, { operation, node, pathItem }: Found, credentials: Set<string>): Node[] {
  const inPath = Array.from(operation.path.matchAll(/\{([^{}]+)\}/g), ([, name]) => name);
  const all = new Map<string, Node>(inPath.map((name) => [`path ${name}`, { name, in: "path" }]));
  for (const given of [...listOf(pathItem.parameters), ...listOf(node.parameters)]) {
    const parameter = resolved(document, given);
    const { name, in: place } = parameter;
    if (typeof name !== "string" || !Object.hasOwn(STYLES, place)) {
      throw new Unsupported("a parameter has no name, or is not in the path, query, header or cookie");
    }
    if (place === "path" ? !inPath.includes(name) : credentials.has(`${place} ${name}`.toLowerCase())) continue;
    if (place === "header" && !/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw new Unsupported(`"${name}" is no header name`);
    if (place !== "header") all.set(`${place} ${name}`, parameter);
    else if (!OWN_HEADER.test(name)) all.set(`header ${name.toLowerCase()}`, parameter);
  }
  return [...all.values()];
}

type Media = Pick<Body, "mediaType" | "kind" | "encoding"> & { schema: JsonSchema };

/** The way to send the body: JSON if the operation takes it, or else a form. */
function mediaOf({ content }: Node, schemas: Schemas): Media | undefined {
  const types = Object.keys(isNode(content) ? content : {});
  if (types.length === 0) return undefined;
  const ways: [Body["kind"], string | undefined][] = [
    ["json", types.find(isJson) ?? types.find((type) => /^(\*|application)\/\*/.test(type))],
    ["form", types.find((type) => /^application\/x-www-form-urlencoded/i.test(type))],
    ["multipart", types.find((type) => /^multipart\/form-data/i.test(type))],
  ];
  for (const [kind, type] of ways) {
    if (type === undefined) continue;
    const schema = schemas.convert(content[type]?.schema);
    const fields = kind === "multipart" ? Object.values(schema.properties ?? {}) : [];
    if ([schema, ...fields].some(isFile)) continue;
    if (kind !== "json" && schema.type && !typesOf(schema).includes("object")) continue;
    const encoding: Node = isNode(content[type]?.encoding) && kind !== "json" ? content[type].encoding : {};
    for (const [name, node] of Object.entries(encoding)) styleOf(name, "query", node ?? {});
    const mediaType = type.includes("*") ? "application/json" : type;
    return { kind, mediaType, encoding, schema: kind === "json" ? schema : { type: "object", ...schema } };
  }
  const what = types.every((type) => /^text\/|xml/i.test(type)) ? "raw text" : "a file upload";
  throw new Unsupported(`its body is ${what} (${types.join(", ")})`);
}

function isFile(schema: JsonSchema): boolean {
  return ("contentMediaType" in schema && !schema.contentEncoding) || (!!schema.items && isFile(schema.items));
}

/** Whether a body is just its named fields, so that they can be arguments of their own. */
function isPlain(schema: JsonSchema): boolean {
  const { additionalProperties, ...rest } = schema;
  const { properties = {}, required = [] } = schema;
  return (
    (additionalProperties === false || (additionalProperties === undefined && Object.keys(properties).length > 0)) &&
    typesOf(schema).every((type) => type === "object" || type === "null") &&
    required.every((name) => Object.hasOwn(properties, name)) &&
    Object.keys(rest).every((keyword) => SPREADS.test(keyword))
  );
}
