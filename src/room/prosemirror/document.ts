import * as Y from "yjs";
import { editorSchemaOf, nodeCatalog } from "../../dialects/prosemirror/catalog.js";
import type { Catalog } from "../../document/catalog.js";
import type { BlockChars } from "../../document/chars.js";
import { CoscribeError } from "../../document/errors.js";
import { canonical, type JsonObject, type Path } from "../../document/json.js";
import type { Block, Page, Reader } from "../../document/model.js";
import type { Op } from "../../document/ops.js";
import { isRich, plainText } from "../../document/rich/text.js";
import { Draft } from "../../plan/draft.js";
import { mappingOf } from "../../prosemirror/index.js";
import type { Site } from "../../prosemirror/mapping.js";
import type { NodeDialect } from "../../prosemirror/node.js";
import type { NodeReader } from "../../prosemirror/rebuild.js";
import { Hash } from "../hash.js";
import type { Cursors, Person, PreparedEdit, RoomChange, RoomDocument, RoomSettings } from "../layout.js";
import { blocksBefore, type Owners } from "../since.js";
import { updateOf } from "../transact.js";
import { offsetIn, positionIn, resolve } from "./cursors.js";
import { NodeCache } from "./nodes.js";
import { type Shared, writeNote } from "./notes.js";
import { DEFAULT_FIELD, seededRoot } from "./root.js";
import { charsOf, childrenOf, runsOf } from "./runs.js";
import { BlockTree, type Entry } from "./tree.js";
import { type Target, usedIn, Writer } from "./write.js";

/** Fills an empty Y.Doc with a stored document, in the layout that its editor's own binding has. */
export function seedProseMirrorRoom(ydoc: Y.Doc, doc: Reader, catalog: Catalog, settings: RoomSettings = {}): void {
  const fragment = ydoc.getXmlFragment(settings.field ?? DEFAULT_FIELD);
  const facts = editorSchemaOf(catalog)?.usage.facts() ?? [];
  const schema = nodeCatalog(catalog, "file", facts).editorSchema;
  const target = { fragment, nodes: new NodeCache(schema.usage), mapping: mappingOf(schema), isSeeded: true };
  const writer = new Writer(target, { next: doc });
  ydoc.transact((transaction) => {
    writeNote(fragment, "seeded", doc.dialect);
    writeNote(fragment, "used", facts);
    writer.write(transaction);
  });
}

/** A Y.XmlFragment that Tiptap, BlockNote or another ProseMirror editor is bound to, as a document. */
export class ProseMirrorRoom implements RoomDocument, NodeReader {
  readonly ydoc: Y.Doc;
  readonly field: string;
  readonly dialect: NodeDialect;
  readonly catalog: Catalog;
  readonly #target: Target;
  readonly #tree: BlockTree;
  readonly #listeners = new Set<(change: RoomChange) => void>();

  constructor(ydoc: Y.Doc, catalog: Catalog, { field, isServed }: RoomSettings) {
    const seeded = seededRoot(ydoc)?.field;
    this.field = field ?? seeded ?? DEFAULT_FIELD;
    const fragment = ydoc.getXmlFragment(this.field);
    this.ydoc = ydoc;
    const own = nodeCatalog(catalog, isServed ? "file" : "room", usedIn(fragment));
    const schema = own.editorSchema;
    this.catalog = own;
    const [nodes, mapping] = [new NodeCache(schema.usage), mappingOf(schema)];
    this.dialect = schema.dialect;
    this.#target = { fragment, nodes, mapping, isSeeded: this.field === seeded };
    this.#tree = new BlockTree(fragment, nodes, mapping);
    this.#checkBinding();
    // Before observers run, so that they read the new state.
    ydoc.on("beforeObserverCalls", (transaction) => this.#notice(transaction));
  }

  readonly cursors: Cursors = {
    at: (id, offset, side): Y.RelativePosition | undefined => {
      const element = this.#textElement(id);
      return element && positionIn(element, offset, side);
    },
    offsetOf: (id, position): number | undefined => {
      const [element, found] = [this.#textElement(id), resolve(this.ydoc, Y.relativePositionToJSON(position))];
      return element && typeof found === "object" ? offsetIn(element, found) : undefined;
    },
  };

  get size(): number {
    return this.#tree.entries.size;
  }

  get(id: string): Block | undefined {
    const entry = this.#tree.entries.get(id);
    return entry && this.#tree.blockOf(entry);
  }

  children(parent: string | null): readonly string[] {
    return parent === null ? this.#tree.topIds : (this.#tree.entries.get(parent)?.childIds ?? []);
  }

  page(): Partial<Page> {
    return {};
  }

  siteOf(id: string): Site | undefined {
    return this.#tree.entries.get(id)?.site;
  }

  ids(): Iterable<string> {
    return this.#tree.entries.keys();
  }

  parentOf(id: string): string | null | undefined {
    return this.#tree.entries.get(id)?.parent;
  }

  chars(id: string): BlockChars {
    const element = this.#textElement(id);
    return element ? { [this.siteOf(id)?.type === "code" ? "code" : "text"]: charsOf(runsOf(element)) } : {};
  }

  sharedText(id: string, [key]: Path): Y.Text | undefined {
    const element = this.#textElement(id);
    const [only, more] = element && key !== undefined && key in this.chars(id) ? childrenOf(element) : [];
    return only instanceof Y.XmlText && !more ? only : undefined;
  }

  hash(id: string): number | undefined {
    const block = this.get(id);
    return block && this.hashOf(block);
  }

  hashOf({ id, type, parent, data, tunes }: Block): number {
    return new Hash().text(canonical([id, type, parent, data, tunes])).value;
  }

  blocksBefore(stateVector: Uint8Array): Map<string, Block | null> {
    const owners: Owners = {
      idOf: ({ content, parent }): string | undefined =>
        this.#tree.entryAround(content instanceof Y.ContentType ? content.type : (parent as Shared))?.id,
      isNew: (id, known): boolean => {
        const { client, clock } = ((this.#tree.entries.get(id) as Entry).element._item as Y.Item).id;
        // A block that was made again has the characters that it had before.
        const chars = Object.values(this.chars(id)).flat();
        return clock >= known(client) && chars.every(([typist, first]) => first >= known(typist));
      },
    };
    return blocksBefore(this, owners, stateVector);
  }

  asSeeded(block: Block): Block {
    return { ...block, source: undefined };
  }

  pageAsSeeded(): Partial<Page> {
    return {};
  }

  droppedMeta({ pm: _form, ...rest }: JsonObject): JsonObject {
    return rest;
  }

  apply(ops: Op[], origin?: unknown): Uint8Array {
    return this.prepare(ops, []).apply(origin);
  }

  prepare(ops: Op[], people: Person[]): PreparedEdit {
    this.#checkBinding();
    const draft = new Draft(this, this.catalog);
    for (const op of ops) replay(draft, op);
    const places = people.map((person) => this.#placesOf(person));
    const cursors = places.flat().filter((place) => place !== "ahead");
    const writer = new Writer(this.#target, { base: this, next: draft, changes: draft.finish().changes, ops, cursors });
    const isInTheWay = (place: Y.AbsolutePosition | "ahead"): boolean => {
      let at: Shared | null = place === "ahead" ? null : place.type;
      while (at && !writer.endangered.has(at)) at = at.parent;
      return at !== null;
    };
    // An editor makes the root group with its first edit, and deletes a second one with all that is in it.
    const addsGroup = this.dialect === "blocknote" && this.#target.fragment.length === 0 && draft.size > 0;
    const replaces = addsGroup || writer.endangered.size > 0;
    return {
      replaces,
      inTheWay: people.filter((_, index) => addsGroup || places[index]?.some(isInTheWay)),
      isBehind: replaces && places.flat().includes("ahead"),
      apply: (origin): Uint8Array => updateOf(this.ydoc, (transaction) => writer.write(transaction), origin),
    };
  }

  onChange(listener: (change: RoomChange) => void): () => void {
    this.#listeners.add(listener);
    return (): void => void this.#listeners.delete(listener);
  }

  #textElement(id: string): Y.XmlElement | undefined {
    return this.#target.nodes.elementOf(this.siteOf(id)?.text);
  }

  #placesOf({ positions, blockId = "" }: Person): (Y.AbsolutePosition | "ahead")[] {
    const places = positions.flatMap((position) => resolve(this.ydoc, position) ?? []);
    const element = this.#textElement(blockId) ?? this.#tree.entries.get(blockId)?.element;
    return element ? [...places, new Y.AbsolutePosition(element, 0)] : places;
  }

  #checkBinding(): void {
    if (!this.#target.nodes.isOtherBinding) return;
    throw new CoscribeError("INVALID_ARGS", "The room is not laid out as y-prosemirror 1 and y-tiptap lay it out.", {
      hint: "It was left as it is. Coscribe does not know the bindings for Yjs 14.",
      details: { reason: "foreign" },
    });
  }

  #notice(transaction: Y.Transaction): void {
    const { fragment, mapping } = this.#target;
    const changed = transaction.changed as Map<Shared, Set<string | null>>;
    if (changed.has(fragment)) mapping.schema.usage.add(usedIn(fragment));
    const { before, structure } = this.#tree.update(changed.keys());
    if (before.size === 0 && !structure) return;
    const shifted = transaction.local || before.size < 2 ? [] : this.#shifted(before);
    const change = { ids: new Set(before.keys()), structure, page: false, shifted, transaction };
    for (const listener of this.#listeners) listener(change);
  }

  /** The bindings reuse elements, so a move, or Enter at the start of a line, can leave one block's text in another's. */
  #shifted(before: Map<string, Block | undefined>): string[] {
    const changed = [...before].filter(([id, block]) => textOf(block) !== textOf(this.get(id)));
    const had = new Map(changed.map(([id, block]) => [textOf(block), id]));
    had.delete("");
    const ids = changed.flatMap(([id]) => {
      const source = had.get(textOf(this.get(id)));
      return source === undefined ? [] : [source, id];
    });
    // A stated id follows its text.
    return ids.filter((id) => before.get(id) && (this.#tree.entries.get(id)?.stated ?? "") !== id && this.get(id));
  }
}

function textOf(block: Block | undefined): string {
  const { text, code } = block?.data ?? {};
  return isRich(text) ? plainText(text) : String(code ?? "");
}

function replay(draft: Draft, op: Op): void {
  if (op.op === "add") draft.add(op.block, op.after);
  else if (op.op === "remove") draft.remove(op.id);
  else if (op.op === "move") draft.move(op.id, op.parent, op.after);
  else if (op.op === "edit") draft.edit(op.id, op.edit);
}
