import { type NodeCatalog, nodeCatalog } from "../../dialects/prosemirror/catalog.js";
import type { Catalog } from "../../document/catalog.js";
import type { Changes } from "../../document/changes.js";
import { badDocument } from "../../document/errors.js";
import type { DocumentFile, PendingSave, Pins } from "../../document/format.js";
import { equal, type JsonObject } from "../../document/json.js";
import { MAX_BLOCK_DEPTH, MAX_BLOCKS } from "../../document/limits.js";
import type { Block, Dialect, Page, Reader } from "../../document/model.js";
import { plainText, type Rich, shorten } from "../../document/rich/text.js";
import { mappingOf } from "../../prosemirror/index.js";
import type { Mapping, Site } from "../../prosemirror/mapping.js";
import { childrenOf, type PmNode } from "../../prosemirror/node.js";
import { isPlaced, type NodeReader, Rebuild } from "../../prosemirror/rebuild.js";
import { Usage } from "../../prosemirror/usage.js";
import { count, pinsAfter } from "../derived-ids.js";
import { BlockNoteCodec } from "./blocknote-codec.js";
import { type Codec, nodeCodec, type Value } from "./codec.js";
import { type Earlier, goneAfter, idsOf, naturalIds } from "./ids.js";
import { JsonTree, type Rewriting } from "./json-tree.js";
import { contentName, type Named } from "./outline.js";

interface Entry extends Named {
  id: string;
  parent: string | null;
  block?: Block;
}

/** A Tiptap or BlockNote file. Its blocks are found when it opens, and read when they are asked for. */
export class NodeFile implements DocumentFile, NodeReader {
  readonly catalog: NodeCatalog;
  readonly dialect: Dialect;
  pins: Pins;
  readonly #mapping: Mapping;
  readonly #codec: Codec;
  readonly #tree: JsonTree;
  /** The children of the `doc` node. */
  #nodes: readonly PmNode[];
  /** Set while the bytes are those of a new document of any dialect. It is the root that the first save fills. */
  #newRoot: Value | undefined;
  readonly #entries = new Map<string, Entry>();
  readonly #children = new Map<string | null, readonly string[]>();
  /** How many blocks without an id of their own have each `name`. */
  #names = new Map<string, number>();

  /** Without `pins.ids`, blocks take their ids from `earlier`, a version of the same file. */
  constructor(bytes: Buffer, root: Value, isNew: boolean, catalog: Catalog, pins: Pins = {}, earlier?: DocumentFile) {
    const last = earlier instanceof NodeFile && earlier.dialect === catalog.dialect ? earlier : undefined;
    const own = nodeCatalog(catalog, "file", pins.used ?? last?.pins.used);
    const schema = own.editorSchema;
    [this.catalog, this.dialect, this.#mapping] = [own, own.dialect, mappingOf(schema)];
    if (isNew) this.#newRoot = schema.dialect === "tiptap" ? { type: "doc", content: [] } : [];
    const given = this.#newRoot ?? root;
    const isNodes = !Array.isArray(given) && given.type === "doc" && !Array.isArray(given.blocks);
    this.#codec = isNodes ? nodeCodec : new BlockNoteCodec(schema);
    // The codec refuses malformed nodes, which the tree does not expect.
    const doc = this.#codec.read(given);
    this.#tree = new JsonTree(bytes, root, this.#codec);
    this.#nodes = childrenOf(doc);
    schema.usage.learn(doc);

    const found = this.#find();
    const natural = naturalIds(found);
    const { ids, gone } = idsOf(found, this.#mapping, natural, pins, last ? last.#asEarlier() : undefined);
    const children = new Map<string | null, string[]>();
    for (const [at, { site, stated, name, holder }] of found.entries()) {
      const [id, parent] = [ids[at] as string, ids[holder] ?? null];
      this.#entries.set(id, { id, parent, site, stated, name });
      (children.get(parent) ?? children.set(parent, []).get(parent))?.push(id);
    }
    for (const [parent, held] of children) this.#children.set(parent, held);
    const naming = namingOf([...this.#entries.values()], natural);
    this.#names = naming.names;
    this.pins = { ids: naming.ids, used: schema.usage.facts(), ...(gone && { gone }) };
  }

  get bytes(): Buffer {
    return this.#tree.bytes;
  }

  get size(): number {
    return this.#entries.size;
  }

  get(id: string): Block | undefined {
    const entry = this.#entries.get(id);
    if (!entry || entry.block) return entry?.block;
    const block = this.#mapping.read(entry.site, id, entry.parent, () => this.children(id));
    const json = this.#codec.jsonOf(entry.site.node);
    entry.block = json ? { ...block, source: this.#tree.textOf(json) } : block;
    return entry.block;
  }

  siteOf(id: string): Site | undefined {
    return this.#entries.get(id)?.site;
  }

  children(parent: string | null): readonly string[] {
    return this.#children.get(parent) ?? [];
  }

  page(): Partial<Page> {
    return {};
  }

  /** The text of its first heading, or of a title node of the app's own. */
  title(): string | null {
    const first = [...this.#entries.values()].find(({ site }) => site.text && /^(header|node:title)$/.test(site.type));
    const rich = (first && (this.get(first.id)?.data.text as Rich)) ?? [];
    const text = plainText(rich.filter(({ embed }) => !embed)).trim();
    return text ? shorten(text, 200).toWellFormed() : null;
  }

  /** A list item also depends on its list, and a table on the ids of its blocks. */
  sameBytes(other: DocumentFile, id: string): boolean {
    const [mine, theirs] = [this.siteOf(id), other instanceof NodeFile && other.siteOf(id)];
    if (!mine || !theirs || mine.type !== theirs.type || mine.opens !== theirs.opens) return false;
    if (mine.opens && !equal(mine.list?.attrs, theirs.list?.attrs)) return false;
    if (mine.list?.type !== theirs.list?.type) return false;
    if (mine.type === "table" && !equal(this.children(id), other.children(id))) return false;
    const [a, b] = [this.#codec.jsonOf(mine.node), (other as NodeFile).#codec.jsonOf(theirs.node)];
    if (!a || !b) return equal(mine.node, theirs.node);
    return this.#tree.textOf(a) === (other as NodeFile).#tree.textOf(b);
  }

  prepare(next: Reader, changes: Changes): PendingSave {
    const [mapping, codec] = [this.#mapping, this.#codec];
    const recorded = (block: Block): string | undefined =>
      block.source === this.get(block.id)?.source ? undefined : block.source;
    const rebuild = new Rebuild(mapping, this, next, changes, (block) => this.#siteIn(recorded(block), block));
    const usage = new Usage(mapping.schema.dialect, this.pins.used);
    const relisted = new Map<PmNode, PmNode>();
    const nodes = rebuild.rearranged ? rebuild.top() : this.#replaced(rebuild, usage, relisted);
    const root = codec.write(this.#newRoot ?? this.#tree.root, nodes);
    if (rebuild.rearranged) usage.learn({ type: "doc", content: nodes });

    const how: Rewriting = { origins: new Map(), sources: new Map() };
    for (const [node, origin] of rebuild.origins) {
      const isOutermost = codec === nodeCodec || /^(blockContainer|columnList|column)$/.test(node.type);
      const [now, was] = isOutermost ? [codec.jsonOf(node), codec.jsonOf(origin)] : [];
      if (now && was) how.origins.set(now, was);
    }
    const blocks = changes.blocks.map((change) => {
      const [site, planned] = [rebuild.sites.get(change.id), next.get(change.id)];
      if (!change.after || !site || !planned) return change;
      const [source, json] = [recorded(planned), codec.jsonOf(site.node)];
      if (source !== undefined && json && this.#siteIn(source, planned)) how.sources.set(json, source);
      const block = mapping.read(site, change.id, planned.parent, () => next.children(change.id));
      return { ...change, after: { ...change.after, block } };
    });
    const isIdle = changes.blocks.length === 0;
    const written = isIdle ? undefined : this.#tree.rewrite(root, how, !!this.#newRoot);

    const entries = new Map<string, Entry>();
    for (const [id, site] of rebuild.sites) {
      const old = this.#entries.get(id);
      const [isRebuilt, isInPlace] = [rebuild.isRebuilt(id), old && samePlace(old.site, site)];
      if (!isRebuilt && isInPlace) continue;
      const parent = isRebuilt || !old ? (next.get(id)?.parent ?? null) : old.parent;
      entries.set(id, { id, parent, site, stated: mapping.statedId(site), name: isRebuilt ? undefined : old?.name });
    }
    const naming = this.#namingAfter(entries, next, changes);
    // A checkout may bring a row back. The merge knows other blocks by their words, but in a room it cannot know a cell so.
    const cells = changes.blocks.flatMap(({ id, after }) => (!after && this.siteOf(id)?.cell ? [id] : []));
    const gone = cells.length > 0 ? goneAfter(this.#asEarlier(), new Set(cells)) : undefined;
    const pins = { ...this.pins, ids: naming.ids, used: usage.facts(), ...(gone && { gone }) };
    const parents = changes.blocks.flatMap(({ before, after, moved }) =>
      moved || !before || !after ? [before, after].flatMap((state) => (state ? [state.block.parent] : [])) : [],
    );
    const children = [...new Set(parents)].map((parent) => [parent, next.children(parent)] as const);
    const commit = (): void => {
      if (!written) return;
      written.commit();
      for (const { id, after } of changes.blocks) if (!after && this.#entries.delete(id)) this.#children.delete(id);
      for (const [id, entry] of entries) this.#entries.set(id, entry);
      for (const [parent, ids] of children)
        if (parent === null || this.#entries.has(parent)) this.#children.set(parent, ids);
      for (const id of relisted.size > 0 ? this.children(null) : []) {
        const site = this.siteOf(id) as Site;
        if (site.list) site.list = relisted.get(site.list) ?? site.list;
      }
      // The source of a block that has moved is indented as it was before.
      const forget = (id: string): void => {
        (this.#entries.get(id) as Entry).block = undefined;
        this.children(id).forEach(forget);
      };
      for (const { id, moved } of changes.blocks) if (moved) forget(id);
      mapping.schema.usage.add(pins.used);
      naming.commit();
      [this.#nodes, this.#newRoot, this.pins] = [nodes, undefined, pins];
    };
    const { bytes, patch } = written ?? { bytes: this.bytes, patch: [[0, this.bytes.length] as [number, number]] };
    return { bytes, patch, changes: { ...changes, blocks }, pins: written ? pins : this.pins, commit };
  }

  /** Every block in reading order, with the index of the one that holds it. */
  #find(): (Named & { holder: number })[] {
    const found: (Named & { holder: number })[] = [];
    const visit = (sites: Site[], holder: number, depth: number): void => {
      if (sites.length > 0 && depth > MAX_BLOCK_DEPTH)
        throw badDocument("nests blocks past the limit of 64 levels", { reason: "limit", limit: MAX_BLOCK_DEPTH });
      for (const site of sites) {
        if (found.push({ site, stated: this.#mapping.statedId(site), holder }) > MAX_BLOCKS)
          throw badDocument("has more blocks than the limit of 200,000", { reason: "limit", limit: MAX_BLOCKS });
        if (site.body) visit(this.#mapping.inside(site), found.length - 1, depth + 1);
      }
    };
    visit(this.#mapping.top(this.#nodes), -1, 1);
    return found;
  }

  #asEarlier(): Earlier {
    return { blocks: this.#inOrder(this), mapping: this.#mapping, gone: this.pins.gone };
  }

  /** The entries of `doc`'s blocks in reading order, with `changed` in place of this file's own. */
  #inOrder(doc: Reader, changed?: Map<string, Entry>): Entry[] {
    const entries: Entry[] = [];
    const visit = (parent: string | null): void => {
      for (const id of doc.children(parent)) {
        entries.push((changed?.get(id) ?? this.#entries.get(id)) as Entry);
        visit(id);
      }
    };
    visit(null);
    return entries;
  }

  /** The site of a block's nodes as `source` has them. Undefined if that is the text of another kind of node. */
  #siteIn(source: string | undefined, block: Block): Site | undefined {
    const json: JsonObject | undefined = source === undefined ? undefined : JSON.parse(source);
    const isOurs = json && (this.#codec === nodeCodec ? !("props" in json || "children" in json) : !("attrs" in json));
    if (!isOurs || "data" in json) return undefined;
    const [site] = this.#mapping.top(this.#mapping.buildTop([{ id: block.id, block, node: this.#codec.nodeOf(json) }]));
    return site?.type === block.type ? site : undefined;
  }

  /** The children of the `doc` node, with each changed block's node in the place of its old one. Fills `relisted`. */
  #replaced(rebuild: Rebuild, usage: Usage, relisted: Map<PmNode, PmNode>): readonly PmNode[] {
    const ids = rebuild.replaced();
    const swaps = new Map(ids.map((id) => [this.siteOf(id)?.node, rebuild.sites.get(id)?.node as PmNode]));
    const [group] = this.#nodes;
    const inGroup = this.#mapping.schema.dialect === "blocknote";
    const lists = ids.flatMap((id) => (inGroup ? (group ?? []) : (this.siteOf(id)?.list ?? [])));
    const swapped = (parent: string, nodes: readonly PmNode[]): PmNode[] =>
      nodes.map((node, index) => {
        const other = swaps.get(node);
        if (other && !holders.has(node)) usage.learnChild(parent, other, index);
        return other ?? node;
      });
    const holders = new Set(lists);
    for (const holder of holders) {
      const other = { ...holder, content: swapped(holder.type, childrenOf(holder)) };
      swaps.set(holder, other);
      if (!inGroup) relisted.set(holder, other);
      rebuild.origins.set(other, holder);
    }
    return swapped("doc", this.#nodes);
  }

  /** The pinned ids after a save. An edit of a few texts that have no equal needs no look at the other blocks. */
  #namingAfter(entries: Map<string, Entry>, next: Reader, changes: Changes): { ids: Pins["ids"]; commit(): void } {
    const pairs = [...entries.values()].map((now) => ({ now, old: this.#entries.get(now.id) }));
    const renamed = pairs.filter(({ now, old }) => !old || (!now.stated && contentName(now) !== contentName(old)));
    const isPlain = ({ now, old }: (typeof pairs)[number]): boolean =>
      !!old && now.stated === old.stated && (!now.stated || now.stated === now.id);
    const named = (entry: Entry | undefined): { id: string; name: string } => ({
      id: entry?.id ?? "",
      name: entry ? contentName(entry) : "",
    });
    const [removed, added] = [renamed.map(({ old }) => named(old)), renamed.map(({ now }) => named(now))];
    const isSmall =
      !changes.blocks.some(isPlaced) && pairs.every(isPlain) && !added.some(({ name }) => this.#isStated(name));
    const ids = isSmall ? pinsAfter(this.pins.ids ?? {}, this.#names, removed, added) : undefined;
    if (ids) {
      const commit = (): void => {
        for (const { name } of removed) count(this.#names, name, -1);
        for (const { name } of added) count(this.#names, name, 1);
      };
      return { ids, commit };
    }
    const all = this.#inOrder(next, entries);
    const naming = namingOf(all, naturalIds(all));
    const commit = (): void => {
      this.#names = naming.names;
    };
    return { ids: naming.ids, commit };
  }

  #isStated(id: string): boolean {
    return this.#entries.get(id)?.stated === id;
  }
}

function samePlace(a: Site, b: Site): boolean {
  return a.list === b.list && a.opens === b.opens && a.cell === b.cell && a.row === b.row;
}

function namingOf(entries: Entry[], natural: string[]): { ids: Record<string, string>; names: Map<string, number> } {
  const [pinned, names]: [[string, string][], Map<string, number>] = [[], new Map()];
  for (const [at, entry] of entries.entries()) {
    const id = natural[at] as string;
    if (id !== entry.id) pinned.push([id, entry.id]);
    if (id !== entry.stated) count(names, contentName(entry), 1);
  }
  return { ids: Object.fromEntries(pinned), names };
}
