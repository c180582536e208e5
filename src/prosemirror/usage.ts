import { attrsOf, childrenOf, type NodeDialect, type PmNode } from "./node.js";

/**
 * What a document has used, as a sorted list of facts such as `["child","listItem","bulletList"]`. The state keeps it, so
 * the facts' shapes are part of the stored format.
 */
export type Facts = string[][];

type Fact =
  /** A node's or a mark's name. */
  | ["node" | "mark", string]
  /** A node whose text holds a literal newline; one that holds text, also while it has none; a root with a `version`. */
  | ["code" | "textblock" | "versioned", string]
  /** A node and one of its attrs, its first child, a later child, or a mark on a child. */
  | ["attr" | "first" | "child" | "marked", string, string]
  /** A mark and one of its attrs, or another mark on the same text. */
  | ["markAttr" | "beside", string, string]
  | ["level", "heading", string];

/** Facts are saved with every batch, so a document with countless names has only so many remembered. */
const MAX_FACTS = 2000;

const NONE: ReadonlySet<string> = new Set();

/** The names, attrs and nestings that a document has had. It only grows, so deleting the last table leaves tables allowed. */
export class Usage {
  /** How many facts there are. It changes whenever something new is seen. */
  size = 0;
  readonly #dialect: NodeDialect;
  readonly #facts = new Map<string, Map<string, Set<string>>>();

  constructor(dialect: NodeDialect, facts: Facts = []) {
    this.#dialect = dialect;
    this.add(facts);
  }

  add(facts: Facts): void {
    for (const [kind = "", name = "", detail] of facts) this.#note(kind as Fact[0], name, detail);
  }

  /** Notes what a node and everything in it use. */
  learn(node: PmNode): void {
    this.learnShell(node);
    const children = childrenOf(node);
    if (children.length === 0 && node.content && this.#dialect === "blocknote") this.#note("textblock", node.type);
    for (let index = 0; index < children.length; index++) this.learnChild(node.type, children[index] as PmNode, index);
  }

  /** Notes that `child` stands at `index` in a node of the type `parent`, and what it uses. */
  learnChild(parent: string, child: PmNode, index: number): void {
    this.#note(index === 0 ? "first" : "child", parent, child.type);
    if (child.type === "text" && child.text?.includes("\n")) this.#note("code", parent);
    for (const mark of child.marks ?? []) {
      this.#note("mark", mark.type);
      this.#note("marked", parent, mark.type);
      for (const key in mark.attrs) this.#note("markAttr", mark.type, key);
      if (mark.type === "code") for (const other of child.marks ?? []) this.#note("beside", "code", other.type);
    }
    if (child.type !== "text") this.learn(child);
  }

  /** Notes a node's name and attrs, and nothing of its children. */
  learnShell(node: PmNode): void {
    this.#note("node", node.type);
    for (const key in node.attrs) this.#note("attr", node.type, key);
    if (node.type === "heading") this.#note("level", "heading", String(attrsOf(node).level));
    if (node.type === "doc" && "version" in node) this.#note("versioned", "doc");
  }

  has(kind: Fact[0], name: string): boolean {
    return this.#facts.get(kind)?.has(name) ?? false;
  }

  names(kind: Fact[0]): string[] {
    return [...(this.#facts.get(kind)?.keys() ?? [])];
  }

  details(kind: Fact[0], name: string): ReadonlySet<string> {
    return this.#facts.get(kind)?.get(name) ?? NONE;
  }

  facts(): Facts {
    const all = [...this.#facts].flatMap(([kind, names]) =>
      [...names].flatMap(([name, details]) =>
        details.size > 0 ? [...details].map((detail) => [kind, name, detail]) : [[kind, name]],
      ),
    );
    return all.sort().slice(0, MAX_FACTS);
  }

  #note(kind: Fact[0], name: string, detail?: string): void {
    const known = this.#facts.get(kind)?.get(name);
    if (known && (detail === undefined || known.has(detail))) return;
    const details = known ?? new Set<string>();
    if (detail !== undefined) details.add(detail);
    this.#facts.set(kind, (this.#facts.get(kind) ?? new Map()).set(name, details));
    this.size++;
  }
}
