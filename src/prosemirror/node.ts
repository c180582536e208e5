import { withArticle } from "../document/article.js";
import { isObject, type JsonObject } from "../document/json.js";

/** The two ways in which editors arrange ProseMirror nodes. Each is also the name of a dialect. */
export type NodeDialect = "tiptap" | "blocknote";

/**
 * A ProseMirror node, in the shape of its JSON. A file's node may have other keys too, which are kept. Nodes are never
 * changed, and `content` is read only when it is needed, so a room may supply it through a getter.
 */
export interface PmNode {
  readonly type: string;
  readonly attrs?: JsonObject;
  readonly content?: readonly PmNode[];
  readonly text?: string;
  readonly marks?: readonly PmMark[];
}

export interface PmMark {
  readonly type: string;
  readonly attrs?: JsonObject;
  /** In a room, the text attribute of a mark that may overlap itself, such as `comment--1tiVU/zO`. */
  readonly key?: string;
}

export function childrenOf(node: PmNode | undefined): readonly PmNode[] {
  return node?.content ?? [];
}

/** PHP writes empty attrs as `[]`, and some encoders as `null`. */
export function attrsOf(holder: PmNode | PmMark | undefined): JsonObject {
  return isObject(holder?.attrs) ? holder.attrs : {};
}

/** A node without its children. An empty `content` stays where the node had one, or had other keys after it. */
export function shellOf(node: PmNode): PmNode {
  const keys = Object.keys(node) as (keyof PmNode)[];
  const marksPlace = (): boolean => keys.at(-1) !== "content" || node.content?.length === 0;
  const entries = keys.flatMap((key) => (key !== "content" ? [[key, node[key]]] : marksPlace() ? [[key, []]] : []));
  return Object.fromEntries(entries) as unknown as PmNode;
}

/** A shell with its children. The editors write no `content` for a node that has none. */
export function filled(shell: PmNode, content: readonly PmNode[]): PmNode {
  return content.length > 0 ? { ...shell, content } : shell;
}

/** The attrs that say something. A room stores no `null`, and `defaults` are what an editor fills in by itself. */
export function setAttrs(attrs: JsonObject, defaults: JsonObject = {}): JsonObject {
  return Object.fromEntries(
    Object.entries(attrs).filter(([key, value]) => value !== null && value !== undefined && value !== defaults[key]),
  );
}

export function unlessEmpty(object: JsonObject): JsonObject | undefined {
  return Object.keys(object).length > 0 ? object : undefined;
}

/** What keeps a value from being a node, at any depth, such as "a node without a type". Undefined if nothing does. */
export function malformed(node: unknown): string | undefined {
  if (!isObject(node) || typeof node.type !== "string") return "a node without a type";
  const { type, text } = node;
  const [content, marks] = [node.content ?? [], node.marks ?? []];
  if (type === "text" && typeof text !== "string") return "a text node without text";
  const isMark = (mark: unknown): boolean => isObject(mark) && typeof mark.type === "string";
  if (!(Array.isArray(marks) && marks.every(isMark))) return `${withArticle(type)} node with malformed marks`;
  if (!Array.isArray(content)) return `${withArticle(type)} node whose content is not a list`;
  for (const child of content) {
    const fault = malformed(child);
    if (fault) return fault;
  }
  return undefined;
}
