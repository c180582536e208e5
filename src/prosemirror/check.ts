import { type Block, parentOf, type Reader } from "../document/model.js";
import { mappingOf } from "./index.js";
import { type Built, CUSTOM, type Mapping, type Site } from "./mapping.js";
import { childrenOf, malformed, type PmNode } from "./node.js";
import type { EditorSchema } from "./schema.js";

/** Of a long document's top level, this many blocks at each end are checked, besides those near a change. */
const ENDS = 8;

/** Builds single blocks to see what they would read back as, and whether the editor would take them. */
export class NodeCheck {
  readonly schema: EditorSchema;
  /** The names of the nodes and marks that `problems` has met. */
  readonly names = new Set<string>();
  readonly #mapping: Mapping;
  /** Nodes that were built without their children, to stand for a block in its parent. */
  readonly #stubs = new WeakSet<PmNode>();

  constructor(schema: EditorSchema) {
    [this.schema, this.#mapping] = [schema, mappingOf(schema)];
  }

  /** The type of the node that would hold a block's text. */
  textHolder(doc: Reader, block: Block): string {
    const node = this.#mapping.build({ ...block, data: { ...block.data, text: [] } }, [], {}, parentOf(doc, block));
    return this.#siteOf({ id: block.id, block, node })?.text?.type ?? "paragraph";
  }

  /** A block as it would be read from its nodes. Undefined if they would read as other blocks, which is a problem. */
  readBack(doc: Reader, block: Block): Block | undefined {
    const site = this.#faithfulSite(doc, this.#built(doc, block));
    const read = site && this.#mapping.read(site, block.id, block.parent, () => doc.children(block.id));
    // Only an item's neighbours tell whether it starts a list.
    const { startsList } = block.tunes;
    const isKept = startsList && site?.list;
    return read && isKept ? { ...read, tunes: { ...read.tunes, startsList } } : read;
  }

  /**
   * Why the editor would refuse a block's own nodes, or with null those of the top level. A reason completes "The editor's
   * schema …", or if it starts with "cannot", "The block …". `near` has the ids of the blocks around the changes.
   */
  problems(doc: Reader, id: string | null, near: ReadonlySet<unknown>): string[] {
    if (id === null) {
      const ids = doc.children(null).filter((one, at, all) => at < ENDS || at >= all.length - ENDS || near.has(one));
      const content = this.#mapping.buildTop(ids.map((one) => this.#stub(doc, one, undefined)));
      return this.#within({ type: this.schema.vocabulary.topNode, content });
    }
    const built = this.#built(doc, doc.get(id) as Block);
    const fault = malformed(built.node);
    if (fault) return [`cannot have ${fault}`];
    const problems = this.#within(built.node);
    if (this.#faithfulSite(doc, built)) return problems;
    return [...problems, "cannot be stored in a way that reads back the same"];
  }

  #within(node: PmNode): string[] {
    if (this.#stubs.has(node)) return [];
    this.names.add(node.type);
    const children = childrenOf(node);
    for (const { marks } of children) for (const { type } of marks ?? []) this.names.add(type);
    const inner = children.flatMap((child) => (child.type === "text" ? [] : this.#within(child)));
    return [...this.schema.problems(node), ...inner];
  }

  #built(doc: Reader, block: Block): Built {
    const children = doc.children(block.id).map((id) => this.#stub(doc, id, block));
    return { id: block.id, block, node: this.#mapping.build(block, children, {}, parentOf(doc, block)) };
  }

  #stub(doc: Reader, id: string, parent: Block | undefined): Built {
    const block = doc.get(id) as Block;
    // A row is a custom block in a table that is no grid, and its cells decide whether the table stays so.
    const isRow =
      block.type.startsWith(CUSTOM) && this.schema.roleOf({ type: block.type.slice(CUSTOM.length) }) === "tableRow";
    const node = isRow ? this.#built(doc, block).node : this.#mapping.build(block, [], {}, parent);
    this.#stubs.add(node);
    return { id, block, node };
  }

  #siteOf(built: Built): Site | undefined {
    const [site, more] = this.#mapping.top(this.#mapping.buildTop([built]));
    return more ? undefined : site;
  }

  #faithfulSite(doc: Reader, built: Built): Site | undefined {
    const site = malformed(built.node) ? undefined : this.#siteOf(built);
    const isSame =
      site?.type === built.block.type && this.#mapping.inside(site).length === doc.children(built.id).length;
    return isSame ? site : undefined;
  }
}
