import * as Y from "yjs";
import { withArticle } from "../../document/article.js";
import type { Changes } from "../../document/changes.js";
import { CoscribeError } from "../../document/errors.js";
import { equal, isObject, type Json, own } from "../../document/json.js";
import type { Reader } from "../../document/model.js";
import type { Op } from "../../document/ops.js";
import type { Delta } from "../../document/rich/text.js";
import type { Mapping, Site } from "../../prosemirror/mapping.js";
import { attrsOf, childrenOf, type PmNode, setAttrs } from "../../prosemirror/node.js";
import { type NodeReader, Rebuild } from "../../prosemirror/rebuild.js";
import { Usage } from "../../prosemirror/usage.js";
import { asSeveralClients } from "../transact.js";
import { writeInline } from "./inline.js";
import type { NodeCache } from "./nodes.js";
import { hasNote, readNotes, type Shared, writeNote } from "./notes.js";
import { staying } from "./order.js";
import { type Child, childrenOf as childrenIn } from "./runs.js";
import { itemId } from "./tree.js";

export interface Target {
  fragment: Y.XmlFragment;
  nodes: NodeCache;
  mapping: Mapping;
  /** Whether the room is written back to a stored document, and so keeps all that a stored node has. */
  isSeeded: boolean;
}

/** A change to a room. Without `base`, all of `next` is new. */
export interface Edit {
  base?: NodeReader;
  next: Reader;
  changes?: Changes;
  ops?: Op[];
  cursors?: Y.AbsolutePosition[];
}

/** Works out how to bring a room's elements to the nodes of a plan. Nothing changes until `write`, which cannot fail. */
export class Writer {
  /** The elements in which typing that has not arrived yet would be lost. */
  readonly endangered = new Set<Shared>();
  readonly #target: Target;
  readonly #base: NodeReader | undefined;
  readonly #rebuild: Rebuild;
  readonly #cursors: Y.AbsolutePosition[];
  readonly #withCursor = new Set<Shared>();
  readonly #steps: (() => void)[] = [];
  readonly #removed: Child[] = [];
  /** By a block's outermost node, and by the node of its text. */
  readonly #blocks = new Map<PmNode, { id: string; site: Site }>();
  readonly #lists = new Set<PmNode | undefined>();
  readonly #moved: Set<string>;
  readonly #deltas: Map<string, Delta[] | undefined>;
  /** What the nodes that go or change have used, and what those that come use. */
  readonly #usage: { lost: Usage; gained: Usage };
  #adding = (): void => {};

  constructor(target: Target, { base, next, changes, ops = [], cursors = [] }: Edit) {
    const { fragment, nodes, mapping } = target;
    [this.#target, this.#base, this.#cursors, this.#deltas] = [target, base, cursors, deltasOf(ops)];
    this.#moved = new Set(changes?.blocks.flatMap(({ id, moved }) => (moved ? [id] : [])));
    this.#usage = { lost: new Usage(mapping.schema.dialect), gained: new Usage(mapping.schema.dialect) };
    for (const { type } of cursors) for (let at: Shared | null = type; at; at = at.parent) this.#withCursor.add(at);

    const rebuild = new Rebuild(mapping, base, next, changes);
    this.#rebuild = rebuild;
    const [top, replaced] = rebuild.rearranged ? [rebuild.top(), []] : [undefined, rebuild.replaced()];
    const register = (id: string, site: Site | undefined): void => {
      if (!site) return;
      for (const node of [site.node, site.text ?? site.node]) this.#blocks.set(node, { id, site });
      // A block that is not built again may still be copied, with all that is in it.
      if (rebuild.isRebuilt(id)) return;
      for (const child of next.children(id)) register(child, base?.siteOf(child));
    };
    for (const [id, site] of rebuild.sites) {
      register(id, site);
      this.#lists.add(site.list);
    }
    for (const id of replaced) {
      const [old, now] = [nodes.elementOf(base?.siteOf(id)?.node) as Y.XmlElement, rebuild.sites.get(id) as Site];
      this.#arrange(old.parent as Y.XmlFragment, [old], [now.node], old);
    }
    if (!top) return;
    const old = elementsIn(fragment);
    const [group] = top;
    if (!group || !isGroup(group)) this.#arrange(fragment, old, top);
    // A second group is left for the editor to settle.
    else if (old[0] && group.content) this.#arrange(old[0], elementsIn(old[0]), group.content);
    else this.#arrange(fragment, old.slice(0, 1), group.content ? top : []);
  }

  /** Call it in a transaction. */
  write(transaction: Y.Transaction): void {
    asSeveralClients(transaction.doc, (adding) => {
      this.#adding = adding;
      for (const step of this.#steps) step();
    });
    // Last, since new elements are copied from them.
    for (const child of this.#removed) child._item?.delete(transaction);
    this.#noteUsage();
  }

  /** Makes `wanted` the children that stand in the place of `old`. `first` is the child that they follow. */
  #arrange(parent: Y.XmlFragment, old: Y.XmlElement[], wanted: readonly PmNode[], first: Child | null = null): void {
    const indexes = new Map(old.map((element, index) => [element, index]));
    const lists = this.#listsFor(wanted, indexes);
    const candidates = wanted.flatMap((node) => {
      const element = this.#lists.has(node) ? lists.get(node) : this.#sourceOf(node);
      const index = element && indexes.get(element);
      if (!element || index === undefined || !this.#canBecome(element, node)) return [];
      const isMoved = this.#moved.has(this.#blocks.get(node)?.id ?? "");
      return [{ node, element, index, isMoved, hasCursor: this.#withCursor.has(element) }];
    });
    const kept = new Map([...staying(candidates)].map(({ node, element }) => [node, element]));
    const stays = new Set(kept.values());
    for (const element of old) if (!stays.has(element)) this.#remove(element);
    for (const node of wanted) {
      const element = kept.get(node);
      if (element) this.#patch(element, node);
      else this.#check(node);
    }
    if (kept.size === wanted.length) return;
    this.#steps.push(() => {
      let last = first;
      for (const node of wanted) last = kept.get(node) ?? this.#create(parent, node, last);
    });
  }

  /** A list that is split or joined goes on where there is a cursor, or else where it has the most items. */
  #listsFor(wanted: readonly PmNode[], old: Map<Y.XmlElement, number>): Map<PmNode, Y.XmlElement> {
    const claims = wanted
      .filter((node) => this.#lists.has(node))
      .flatMap((node) => {
        const weights = new Map<Y.XmlElement, number>();
        for (const item of childrenOf(node).map((child) => this.#sourceOf(child))) {
          const list = item?.parent as Y.XmlElement;
          if (!item || !old.has(list) || list.nodeName !== node.type) continue;
          weights.set(list, (weights.get(list) ?? 0) + (this.#withCursor.has(item) ? 2 ** 32 : 1));
        }
        return [...weights].map(([element, weight]) => ({ node, element, weight }));
      });
    const [lists, taken] = [new Map<PmNode, Y.XmlElement>(), new Set<Y.XmlElement>()];
    for (const { node, element } of claims.sort((a, b) => b.weight - a.weight)) {
      if (lists.has(node) || taken.has(element)) continue;
      lists.set(node, element);
      taken.add(element);
    }
    return lists;
  }

  /** The element that a node is, or continues. */
  #sourceOf(node: PmNode): Y.XmlElement | undefined {
    const { nodes } = this.#target;
    return nodes.elementOf(node) ?? nodes.elementOf(this.#rebuild.originOf(node));
  }

  #isUnchanged(element: Y.XmlElement, node: PmNode): boolean {
    return this.#target.nodes.read(element) === node;
  }

  #canBecome(element: Y.XmlElement, node: PmNode): boolean {
    if (this.#isUnchanged(element, node)) return true;
    if (element.nodeName !== node.type) return false;
    const had = this.#target.nodes.read(element);
    if (this.#target.isSeeded && !equal(restOf(had), restOf(node))) return false;
    const { id = "" } = this.#blocks.get(node) ?? {};
    const heldText = this.#target.nodes.elementOf(this.#base?.siteOf(id)?.text) === element || holdsText(had);
    if (element.length > 0 && heldText !== this.#isTextblock(node)) return false;
    if (node.type !== "blockContainer") return true;

    // BlockNote deletes a container with two contents or two groups, as when a person makes the same change at once.
    const [[content, group], [newContent, newGroup]] = [childrenOf(had), childrenOf(node)];
    if (content?.type === newContent?.type && !group === !newGroup) return true;
    // Tab would put the next block into this one.
    const next = element.nextSibling;
    if (next) this.endangered.add(next);
    return !!group;
  }

  #remove(element: Y.XmlElement): void {
    this.#removed.push(element);
    this.endangered.add(element);
    const { parent } = element;
    const index = parent?._first?.content.getContent()[0] === element ? 0 : 1;
    this.#usage.lost.learnChild(
      parent instanceof Y.XmlElement ? parent.nodeName : "doc",
      this.#target.nodes.read(element),
      index,
    );
  }

  #patch(element: Y.XmlElement, node: PmNode): void {
    if (this.#isUnchanged(element, node)) return;
    const old = this.#target.nodes.read(element);
    const [had, wanted] = [attrsOf(old), attrsOf(node)];
    const keys = Object.keys({ ...had, ...wanted }).filter(
      (key) => !equal(own(had, key) ?? null, own(wanted, key) ?? null),
    );
    checkAttrs(node);
    this.#steps.push(() => {
      for (const key of keys) this.#setAttr(element, key, own(wanted, key));
      this.#noteId(element, node);
    });
    if (this.#isTextblock(node)) {
      this.#usage.lost.learn(old);
      this.#check(node);
      if (!equal(childrenOf(old), childrenOf(node))) this.#steps.push(() => this.#fill(element, node));
      return;
    }
    this.#arrange(element, elementsIn(element), childrenOf(node));
  }

  #isTextblock(node: PmNode): boolean {
    return this.#blocks.get(node)?.site.text === node || holdsText(node);
  }

  /** Throws for a new node that Yjs would refuse in the middle of the transaction. */
  #check(node: PmNode): void {
    const visit = (one: PmNode): void => {
      checkAttrs(one);
      childrenOf(one).forEach(visit);
    };
    visit(node);
    this.#usage.gained.learn(node);
  }

  #create(parent: Y.XmlFragment, node: PmNode, after: Child | null): Y.XmlElement {
    const element = new Y.XmlElement(node.type);
    this.#adding();
    parent.insertAfter(after, [element]);
    for (const [key, value] of Object.entries(attrsOf(node))) this.#setAttr(element, key, value);
    const rest = { ...restOf(node), ...(equal(node.attrs, {}) && { attrs: {} }) };
    if (this.#target.isSeeded && Object.keys(rest).length > 0) writeNote(element, "rest", rest);
    this.#noteId(element, node);
    if (this.#isTextblock(node)) this.#fill(element, node);
    else {
      let last: Child | null = null;
      for (const child of childrenOf(node)) last = this.#create(element, child, last);
    }
    return element;
  }

  #fill(element: Y.XmlElement, node: PmNode): void {
    const { nodes, isSeeded } = this.#target;
    const said = (one: PmNode): unknown => ({
      ...(isSeeded && restOf(one)),
      ...(one.text && { text: one.text, marks: one.marks }),
      type: one.type,
      attrs: setAttrs(attrsOf(one)),
      content: childrenOf(one).map(said),
    });
    writeInline(element, {
      wanted: childrenOf(node),
      source: this.#sourceOf(node),
      deltas: this.#deltas.get(this.#blocks.get(node)?.id ?? ""),
      cursors: this.#cursors,
      isSame: (child, wanted) => equal(said(nodes.read(child)), said(wanted)),
      create: (wanted, after) => this.#create(element, wanted, after),
      remove: (child) => void this.#removed.push(child),
    });
  }

  /** The bindings leave out an attr that is null. A room that is written back keeps it, as the file does. */
  #setAttr(element: Y.XmlElement, key: string, value: Json | undefined): void {
    if (value === undefined || (value === null && !this.#target.isSeeded)) element.removeAttribute(key);
    else
      element.setAttribute(key, (typeof value === "string" ? value.toWellFormed() : structuredClone(value)) as string);
  }

  #noteId(element: Y.XmlElement, node: PmNode): void {
    const { id, site } = this.#blocks.get(node) ?? {};
    if (!id || site?.node !== node || id === this.#target.mapping.statedId(site)) return;
    if (id !== itemId(element) && !hasNote(element, "id", id)) writeNote(element, "id", id);
  }

  /** Keeps what only the removed nodes have shown, so that any process may still write it, as their undo must. */
  #noteUsage(): void {
    const { fragment, mapping } = this.#target;
    const known = new Usage(mapping.schema.dialect, usedIn(fragment));
    known.add(this.#usage.gained.facts());
    const had = new Set(known.facts().map(String));
    const facts = this.#usage.lost.facts().filter((fact) => !had.has(String(fact)));
    if (facts.length > 0) writeNote(fragment, "used", facts);
  }
}

/** The facts that `Writer` has noted on a fragment. */
export function usedIn(fragment: Y.XmlFragment): string[][] {
  const isFact = (fact: unknown): fact is string[] =>
    Array.isArray(fact) && fact.every((word) => typeof word === "string");
  return readNotes(fragment, "used").flat().filter(isFact);
}

function elementsIn(parent: Shared): Y.XmlElement[] {
  return childrenIn(parent).filter((child) => child instanceof Y.XmlElement);
}

function holdsText(node: PmNode): boolean {
  return childrenOf(node).some(({ type }) => type === "text");
}

function isGroup({ type }: PmNode): boolean {
  return type === "blockGroup";
}

function restOf({ type: _type, attrs: _attrs, content: _content, text: _text, ...rest }: PmNode): object {
  return rest;
}

function checkAttrs(node: PmNode): void {
  for (const [key, value] of Object.entries(attrsOf(node))) {
    if (isObject(value) && Object.hasOwn(value, "constructor"))
      throw new CoscribeError(
        "DATA_REJECTED",
        `A room cannot hold the key "constructor" in the attr ${key} of ${withArticle(node.type)}.`,
      );
  }
}

/** Each block's text edits in order, or undefined where its text was also changed in another way. */
function deltasOf(ops: Op[]): Map<string, Delta[] | undefined> {
  const deltas = new Map<string, Delta[] | undefined>();
  for (const op of ops) {
    if (op.op === "add") deltas.set(op.block.id, undefined);
    if (op.op !== "edit" || op.edit.op === "type") continue;
    const [part, key = "text"] = op.edit.path;
    if (part !== "data" || (key !== "text" && key !== "code")) continue;
    const earlier = deltas.has(op.id) ? deltas.get(op.id) : [];
    if (op.edit.op === "text") earlier?.push(op.edit.delta);
    deltas.set(op.id, op.edit.op === "text" ? earlier : undefined);
  }
  return deltas;
}
