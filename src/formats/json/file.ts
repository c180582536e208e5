import type { Catalog } from "../../document/catalog.js";
import type { Changes } from "../../document/changes.js";
import type { DocumentFile, PendingSave, Pins } from "../../document/format.js";
import { equal, type JsonObject } from "../../document/json.js";
import { checkSize } from "../../document/limits.js";
import type { Block, Dialect, Page, Reader } from "../../document/model.js";
import { applyPatch, PatchWriter } from "../../document/patch.js";
import { textDifferenceOf } from "../../document/sharing/difference.js";
import { type BlockIndex, type Entry, indexBlocks } from "./block-index.js";
import { type Decoded, decodeBlock, encodeBlock, statedId, storedOf } from "./codec.js";
import { contentName, DerivedIds } from "./ids.js";
import { patchJson, writeJson } from "./json-text.js";
import { type Layout, layoutOf } from "./layout.js";
import { storedOrder } from "./order.js";
import { parseText } from "./outline.js";
import type { ParsedFile } from "./parse.js";
import { scan } from "./scan.js";

/** A block that a save serialises again. `name` is set if it is stored without an id, which is then derived. */
interface Rewrite {
  block: Block;
  /** The block's `source`, which the save changes as little as it can. */
  origin: Decoded | undefined;
  stored: JsonObject;
  name: string | undefined;
  /** The id that it is stored with, if that is another block's. */
  repeats?: string;
}

type Stated = Map<string, string | number | null>;

/** Pins are stored with every save, so a file with thousands of twins keeps some of the ids that were written down. */
const MAX_STATED = 200;

/** A shorter block is parsed again for each save, which costs less than to keep its JSON. */
const LONG_BLOCK = 4096;

/** A JSON file with a flat `blocks` array, as Blok and Editor.js save it. Blocks are decoded when they are asked for. */
export class JsonFile implements DocumentFile {
  readonly catalog: Catalog;
  readonly dialect: Dialect;
  bytes: Buffer;
  pins: Pins | undefined;
  #open: number;
  #close: number;
  #page: Partial<Page>;
  #derivesIds: boolean;
  readonly #index: BlockIndex;
  readonly #layout: Layout;

  constructor(file: ParsedFile, catalog: Catalog, stated?: Pins["stated"]) {
    this.pins = stated && { stated };
    this.catalog = catalog;
    this.dialect = catalog.dialect;
    this.bytes = file.bytes;
    this.#index = indexBlocks(file);
    [this.#open, this.#close] = [file.spans.open, file.spans.close];
    this.#page = pageOf(file.root);
    this.#derivesIds = this.#index.entries.some((entry) => entry.name !== undefined);
    this.#layout = layoutOf(this.bytes, this.#open, this.#close, this.#index.entries);
  }

  get size(): number {
    return this.#index.entries.length;
  }

  get(id: string): Block | undefined {
    const entry = this.#index.byId.get(id);
    if (!entry) return undefined;
    entry.block ??= decodeBlock(this.bytes.toString("utf8", entry.start, entry.end), entry, this.catalog).block;
    return entry.block;
  }

  children(parent: string | null): readonly string[] {
    return this.#index.children.get(parent) ?? [];
  }

  page(): Partial<Page> {
    return this.#page;
  }

  sameBytes(other: DocumentFile, id: string): boolean {
    if (!(other instanceof JsonFile)) return false;
    const [mine, theirs] = [this.#index.byId.get(id), other.#index.byId.get(id)];
    if (!mine || !theirs) return false;
    return this.bytes.compare(other.bytes, theirs.start, theirs.end, mine.start, mine.end) === 0;
  }

  prepare(next: Reader, changes: Changes): PendingSave {
    const parents = changedParents(changes);
    const rewrites = new Map<string, Rewrite>();
    // Rewrite the blocks whose dangling `parent` is the id of a new block, or they would become its children.
    const adopted = parents.size > 0 ? this.#index.entries.filter(({ lostParent: id }) => id && next.get(id)) : [];
    for (const id of new Set([...[...changes.blocks, ...adopted].map(({ id }) => id), ...parents])) {
      const block = id === null ? undefined : next.get(id);
      if (block) rewrites.set(block.id, this.#rewrite(block, next));
    }
    const order = parents.size > 0 ? storedOrder(this.#index, next, changes) : this.#index.entries;
    const stated = new Map(Object.entries(this.pins?.stated ?? {}));
    if (changes.blocks.some(({ before, moved }) => !before || moved)) this.#unpinIds(stated, rewrites, next);
    const derivesIds = this.#derivesIds || [...rewrites.values()].some((rewrite) => rewrite.name !== undefined);
    if (derivesIds) this.#pinIds(order, rewrites, next, stated);
    const pins = stated.size > 0 ? { stated: Object.fromEntries([...stated].slice(-MAX_STATED)) } : undefined;

    const shell = changes.page.length > 0 ? this.#shell(changes) : undefined;
    const out = new PatchWriter();
    if (shell) out.write(shell.before);
    else out.copy(0, this.#open);
    const open = out.length;
    const { starts, ends, written } = this.#writeBlocks(out, order, rewrites);
    const close = out.length;
    if (shell) out.write(shell.after);
    else out.copy(this.#close, this.bytes.length);
    checkSize(out.length);

    const bytes = applyPatch(this.bytes, out.patch);
    const children = new Map([...parents].map((parent) => [parent, next.children(parent)]));
    const page = next.page();
    const blocks = changes.blocks.map((change) => {
      const block = written.get(change.id)?.block;
      return block && change.after ? { ...change, after: { ...change.after, block } } : change;
    });
    const commit = (): void => {
      const index = this.#index;
      for (const { id, after } of changes.blocks) if (!after) index.byId.delete(id);
      order.forEach((entry, at) => {
        entry.start = starts[at] ?? 0;
        entry.end = ends[at] ?? 0;
      });
      for (const [id, { entry, block, json }] of written) {
        entry.json = json.text.length >= LONG_BLOCK ? json : undefined;
        const { name, stored, repeats } = rewrites.get(id) ?? {};
        const lostParent = block.parent === null && typeof stored?.parent === "string" ? stored.parent : undefined;
        index.byId.set(id, Object.assign(entry, { block, parent: block.parent, name, repeats, lostParent }));
      }
      for (const [parent, ids] of children) index.children.set(parent, ids);
      index.entries = order;
      [this.bytes, this.#open, this.#close, this.#page, this.#derivesIds] = [bytes, open, close, page, derivesIds];
      this.pins = pins;
    };
    return { bytes, patch: out.patch, changes: { ...changes, blocks }, pins, commit };
  }

  #rewrite(block: Block, next: Reader): Rewrite {
    const children = next.children(block.id);
    const current = this.#decoded(block.id);
    const origin = block.source === undefined ? undefined : decodeBlock(block.source, block, this.catalog, current);
    const stored = encodeBlock(block, children, this.catalog, origin);
    // Keep the stored `parent` and `content` while their meaning is unchanged, even if they name missing blocks.
    const { parent, content } = storedOf(current ?? origin) ?? {};
    const lost = typeof parent === "string" && !this.get(parent) && !next.get(parent);
    if (lost && block.parent === null) stored.parent = parent;
    if (current && equal(children, this.children(block.id))) stored.content = content;
    if (statedId(stored) === undefined) return { block, origin, stored, name: contentName(stored) };
    // A block that was stored with another's id keeps that, for as long as its own can be derived.
    const { id } = storedOf(origin) ?? {};
    const repeats = statedId({ id });
    if (repeats === undefined || repeats === block.id) return { block, origin, stored, name: undefined };
    return { block, origin, stored: { ...stored, id }, name: contentName(stored), repeats };
  }

  #decoded(id: string): Decoded | undefined {
    const block = this.get(id);
    return block && { block, json: this.#index.byId.get(id)?.json ?? parseText(block.source ?? "") };
  }

  /** Takes back the ids that earlier saves wrote down, as a block that returns may make them needless. `#pinIds` decides. */
  #unpinIds(stated: Stated, rewrites: Map<string, Rewrite>, next: Reader): void {
    for (const [id, was] of stated) {
      const block = next.get(id);
      const { stored, origin } = (block && (rewrites.get(id) ?? this.#rewrite(block, next))) ?? {};
      // A block that is gone or edited keeps its note, since an undo may bring it back as it was.
      if (!block || !stored || !id.startsWith(contentName(stored))) continue;
      stated.delete(id);
      const original = { ...stored, id: was ?? undefined };
      rewrites.set(id, { block, origin, stored: original, name: contentName(stored), repeats: statedId(original) });
    }
  }

  /** Stores an explicit id in each block whose derived id would otherwise be different, and notes that in `stated`. */
  #pinIds(order: Entry[], rewrites: Map<string, Rewrite>, next: Reader, stated: Stated): void {
    const nameOf = (entry: Entry): string | undefined => (rewrites.get(entry.id) ?? entry).name;
    const ids = new DerivedIds(order.filter((entry) => nameOf(entry) === undefined).map((entry) => entry.id));
    const statedSoFar = new Set<string>();
    for (const entry of order) {
      const name = nameOf(entry);
      if (name === undefined) statedSoFar.add(entry.id);
      const { repeats } = rewrites.get(entry.id) ?? entry;
      const stillRepeats = repeats === undefined || statedSoFar.has(repeats);
      const block =
        name === undefined || (stillRepeats && ids.next(name) === entry.id) ? undefined : next.get(entry.id);
      ids.taken.add(entry.id);
      if (!block) continue;
      const { stored, origin } = rewrites.get(entry.id) ?? this.#rewrite(block, next);
      // An edited block needs no note, since its history has its old text.
      if (entry.id.startsWith(contentName(stored)))
        stated.set(entry.id, repeats === undefined ? null : (stored.id as string | number));
      rewrites.set(entry.id, { block, origin, stored: { ...stored, id: entry.id }, name: undefined });
    }
  }

  #writeBlocks(
    out: PatchWriter,
    order: Entry[],
    rewrites: Map<string, Rewrite>,
  ): { starts: Uint32Array; ends: Uint32Array; written: Map<string, Decoded & { entry: Entry }> } {
    const { style, lead, gap, trail, indent } = this.#layout;
    const [starts, ends] = [new Uint32Array(order.length), new Uint32Array(order.length)];
    const written = new Map<string, Decoded & { entry: Entry }>();
    const old = this.#index.entries;
    const oldIndex = order === old ? undefined : new Map(old.map((entry, at) => [entry, at]));
    // Most saves rewrite one block, and a look-up by offset is far cheaper than one by id for every block.
    const rewritten = new Set([...rewrites.keys()].map((id) => this.#index.byId.get(id)?.start ?? -1));

    order.forEach((entry, at) => {
      const previous = old[(oldIndex ? (oldIndex.get(entry) ?? 0) : at) - 1];
      if (at === 0) out.write(lead);
      else if (previous) out.copy(previous.end, entry.start);
      else out.write(gap);
      starts[at] = out.length;
      const rewrite = rewritten.has(entry.start) ? rewrites.get(entry.id) : undefined;
      if (rewrite) {
        const { block, origin, stored } = rewrite;
        const source = origin ? patchJson(origin.json, stored, style, indent) : writeJson(stored, style, indent);
        written.set(entry.id, { entry, ...decodeBlock(source, block, this.catalog, origin) });
        writeOver(out, entry, source);
        checkSize(out.length);
      } else out.copy(entry.start, entry.end);
      ends[at] = out.length;
    });
    if (order.length > 0) out.write(trail);
    return { starts, ends, written };
  }

  /** The text before and after the blocks, with the page fields changed. */
  #shell(changes: Changes): { before: string; after: string } {
    const whole = this.bytes.toString("utf8", 0, this.#open) + this.bytes.toString("utf8", this.#close);
    const [bom, json] = whole.startsWith("\uFEFF") ? ["\uFEFF", whole.slice(1)] : ["", whole];
    const { blocks, title, icon, cover, ...rest } = JSON.parse(json) as JsonObject;
    const changed = Object.fromEntries(changes.page.map(({ key, after }) => [key, after]));
    const root = { ...rest, title, icon, cover, ...changed, blocks };
    const patched = Buffer.from(bom + patchJson(json, root, this.#layout.style, ""));
    const { open, close } = scan(patched);
    return { before: patched.toString("utf8", 0, open), after: patched.toString("utf8", close) };
  }
}

/** Writes a block's new text. Of a long one, what the old text has too is copied, which keeps the patch short. */
function writeOver(out: PatchWriter, { block, start, end }: Entry, source: string): void {
  const old = block?.source ?? "";
  const pieces = old.length >= LONG_BLOCK ? textDifferenceOf(old, source, source.length / 4) : undefined;
  const isAscii = end - start === old.length;
  let [read, offset] = [0, start];
  const byteOffset = (index: number): number => {
    offset += isAscii ? index - read : Buffer.byteLength(old.slice(read, index));
    read = index;
    return offset;
  };
  for (const piece of pieces ?? [source]) {
    if (typeof piece === "string") out.write(piece);
    else out.copy(byteOffset(piece[0]), byteOffset(piece[1]));
  }
}

function changedParents({ blocks }: Changes): Set<string | null> {
  const placed = blocks.filter(({ before, after, moved }) => moved || !before || !after);
  return new Set(
    placed.flatMap(({ before, after }) => [before, after].flatMap((state) => (state ? [state.block.parent] : []))),
  );
}

export function pageOf({ title, icon, cover }: JsonObject): Partial<Page> {
  return {
    ...(typeof title === "string" && title !== "" && { title }),
    ...(icon ? { icon } : {}),
    ...(cover ? { cover } : {}),
  };
}
