import { withArticle } from "../document/article.js";
import { inferVocabulary } from "./inferred.js";
import { MARK_NAMES, type Preset, REQUIRED, roleOf } from "./known.js";
import { attrsOf, childrenOf, type NodeDialect, type PmMark, type PmNode } from "./node.js";
import { type Facts, Usage } from "./usage.js";
import type { NodeRule, Vocabulary } from "./vocabulary.js";

/** What the host says of its editor. A preset or a file of the other dialect is ignored. */
export interface SchemaSettings {
  preset?: Preset;
  /** The app's own schema, which is then the only authority. */
  declared?: Vocabulary;
  /** The JSON that `declared` was compiled from. */
  printed?: object;
  /** The attr that holds a node's id. */
  idAttr?: string;
}

/** What one document may hold: the host's settings, and what the document has used. */
export class EditorSchema {
  readonly dialect: NodeDialect;
  /** Tell it of every node that the document has or gains. */
  readonly usage: Usage;
  /** A room stores no marks on inline nodes, and is not assumed to allow more than it has used. */
  readonly inRoom: boolean;
  readonly #settings: SchemaSettings;
  #inferred: { size: number; vocabulary: Vocabulary } | undefined;

  constructor(dialect: NodeDialect, settings: SchemaSettings, place: "file" | "room", facts?: Facts) {
    const ours = <T extends { dialect: NodeDialect }>(one?: T): T | undefined =>
      one?.dialect === dialect ? one : undefined;
    this.dialect = dialect;
    this.usage = new Usage(dialect, facts);
    this.inRoom = place === "room";
    this.#settings = { ...settings, preset: ours(settings.preset), declared: ours(settings.declared) };
  }

  /** Whether the host has named a preset or a schema. */
  get isNamed(): boolean {
    return !!(this.#settings.declared ?? this.#settings.preset);
  }

  /** Whether the host has given the app's own schema. */
  get isDeclared(): boolean {
    return !!this.#settings.declared;
  }

  get idAttr(): string {
    return (this.dialect === "tiptap" && this.#settings.idAttr) || "id";
  }

  get vocabulary(): Vocabulary {
    return this.#settings.declared ?? this.#fromUsage();
  }

  /** How to read a node. A document may hold nodes that a declared schema lacks, so this is not what is allowed. */
  shapeOf(name: string): Pick<NodeRule, "content" | "code" | "inline"> | undefined {
    return this.vocabulary.nodes.get(name) ?? this.#fromUsage().nodes.get(name);
  }

  roleOf(node: PmNode | undefined): string | undefined {
    return node && roleOf(this.dialect, node.type);
  }

  /** The name of the node with this role. It is the role itself if the editor has no such node. */
  nodeName(role: string): string {
    const names = [...this.vocabulary.nodes.keys()].filter((name) => roleOf(this.dialect, name) === role);
    return names.find((name) => this.usage.has("node", name)) ?? names[0] ?? role;
  }

  /** The editor's name for one of Coscribe's plain marks. */
  markName(key: string): string {
    const names = MARK_NAMES[key] ?? [key];
    const had = names.filter((name) => this.vocabulary.marks.has(name));
    return had.find((name) => this.usage.has("mark", name)) ?? had[0] ?? names[0] ?? key;
  }

  /** Whether the document has had a node or a mark of this name, or every editor has it. */
  hasUsed(name: string): boolean {
    return this.usage.has("node", name) || this.usage.has("mark", name) || REQUIRED[this.dialect].includes(name);
  }

  hasAttr(name: string, key: string): boolean {
    return this.vocabulary.nodes.get(name)?.attrs.has(key) ?? false;
  }

  /**
   * Why the editor would refuse a node. Its children count only by their types and marks, so check each that has changed
   * by itself. Each reason completes "The editor's schema …", and is the same for the same fault.
   */
  problems(node: PmNode): string[] {
    const { nodes, levels } = this.vocabulary;
    const rule = nodes.get(node.type);
    if (!rule) return [`has no ${node.type} node`];
    const found = missingAttrs(node, rule.required);
    const { level } = attrsOf(node);
    if (node.type === "heading" && level && levels?.has(Number(level)) === false)
      found.push(`has no heading of level ${level}`);

    const children = childrenOf(node);
    const types = children.map(({ type }) => type);
    const strangers = [...new Set(types)].filter((type) => !nodes.has(type));
    found.push(...strangers.map((type) => `has no ${type} node`));
    const rest = types.filter((type) => nodes.has(type));
    if ((rest.length > 0 || strangers.length === 0) && !rule.accepts(rest)) found.push(misfit(node.type, rule, rest));
    for (const child of children) {
      if (child.text === "") found.push("allows no empty text");
      if (child.marks) found.push(...this.#markProblems(node.type, rule, child.marks));
    }
    return found;
  }

  #markProblems(parent: string, rule: NodeRule, marks: readonly PmMark[]): string[] {
    return marks.flatMap((mark) => {
      const own = this.vocabulary.marks.get(mark.type);
      if (!own) return [`has no ${mark.type} mark`];
      if (!rule.allowsMark(mark.type)) return [`allows no ${mark.type} mark in ${withArticle(parent)}`];
      const clash = marks.find((other) => other !== mark && own.excludes(other.type));
      return clash ? [`allows no ${mark.type} together with ${clash.type}`] : missingAttrs(mark, own.required);
    });
  }

  #fromUsage(): Vocabulary {
    const { size } = this.usage;
    if (this.#inferred?.size !== size) {
      const base = this.#settings.preset ?? (this.inRoom ? undefined : "core");
      this.#inferred = { size, vocabulary: inferVocabulary(this.dialect, this.usage, base) };
    }
    return this.#inferred.vocabulary;
  }
}

function missingAttrs(holder: PmNode | PmMark, required: string[]): string[] {
  return required.flatMap((key) =>
    attrsOf(holder)[key] === undefined ? [`needs ${key} on ${withArticle(holder.type)}`] : [],
  );
}

/** Names the child without which the rest would be valid, if there is one. */
function misfit(parent: string, rule: NodeRule, types: string[]): string {
  if (types.length === 0) return `allows no empty ${parent}`;
  const kinds = [...new Set(types)];
  const odd = kinds.length > 1 && kinds.find((kind) => rule.accepts(types.filter((type) => type !== kind)));
  if (odd) return `allows no ${odd} at that place in ${withArticle(parent)}`;
  return `allows no ${parent} that holds ${kinds.slice(0, 8).join(", ")} in that order and number`;
}
