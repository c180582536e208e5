import type { Catalog } from "../catalog.js";
import { editPath, type Field } from "../field.js";
import { equal, isObject, type Json, type JsonObject, keysOf, own, type Path } from "../json.js";
import type { Block } from "../model.js";
import type { Edit } from "../ops.js";
import { outOfOrder } from "../out-of-order.js";
import { offsetMap, textHunks } from "../rich/diff.js";
import {
  Cursor,
  type Delta,
  type Marks,
  markOf,
  plainText,
  type Rich,
  segmentsByUnit,
  splitsPair,
  toRich,
} from "../rich/text.js";
import { along, type Narrowing } from "../sharing/narrow.js";
import { alignLists, slideHunks } from "./align.js";

/** The smallest delta from one text to another. */
export function deltaBetween(from: Rich, to: Rich): Delta {
  const [fromText, toText] = [plainText(from), plainText(to)];
  const [fromUnits, toUnits] = [segmentsByUnit(from), segmentsByUnit(to)];
  const inTo = offsetMap(fromText.length, slideHunks(fromText, toText, textHunks(fromText, toText), boundary));
  const wanted = new Cursor(to);
  const delta: Delta = [];
  let [deleted, written] = [0, 0];
  const catchUp = (target: number): void => {
    if (target > written) for (const insert of wanted.take(target - written)) delta.push({ insert });
    if (deleted > 0) delta.push({ delete: deleted });
    [deleted, written] = [0, target];
  };
  for (let index = 0; index < inTo.length; index++) {
    const target = inTo[index] as number;
    // Every embed is the same placeholder in plain text, so compare the embeds themselves.
    if (target < 0 || !equal(fromUnits[index]?.embed, toUnits[target]?.embed)) {
      deleted++;
      continue;
    }
    catchUp(target);
    wanted.take(1);
    written++;
    retain(delta, 1, changedMarks(fromUnits[index]?.marks, toUnits[target]?.marks));
  }
  catchUp(toText.length);
  return trimmed(delta);
}

/**
 * Scores sentence starts and the text's ends highest, so that a delta keeps the characters that a reader would call
 * unchanged. In a room, later merges rely on the ids of those characters.
 */
function boundary(text: string, offset: number): number {
  // Never slide a hunk into the middle of a surrogate pair.
  if (splitsPair(text, offset)) return Number.NEGATIVE_INFINITY;
  const around = text.slice(Math.max(0, offset - 2), offset);
  return Number(offset === 0 || offset === text.length || /([.!?] ?|[。！？\n])$/.test(around));
}

/** The marks to set, or to remove by `null`, that turn `from` into `to`. */
export function changedMarks(from: Marks | undefined, to: Marks | undefined): Marks | undefined {
  if (equal(from, to)) return undefined;
  const keys = Object.keys({ ...from, ...to }).filter((key) => !equal(markOf(from, key), markOf(to, key)));
  return keys.length > 0 ? Object.fromEntries(keys.map((key) => [key, markOf(to, key) ?? null])) : undefined;
}

export function retain(delta: Delta, length: number, marks?: Marks): void {
  const last = delta.at(-1);
  if (last && "retain" in last && equal(last.marks, marks)) last.retain += length;
  else if (length > 0) delta.push(marks ? { retain: length, marks } : { retain: length });
}

/** Drops a trailing `retain` that sets no marks. */
export function trimmed(delta: Delta): Delta {
  const last = delta.at(-1);
  return last && "retain" in last && !last.marks ? delta.slice(0, -1) : delta;
}

/** Looking up this many fields of a long list costs far less than listing them all. */
const LOOK_UPS = 64;

/** Returns a function that finds a block's text field by its whole path, such as `data.items.2`. */
export function fieldFinder(catalog: Catalog, block: Block): (path: Path) => Field | undefined {
  const byPath = (narrow?: Narrowing): Map<string, Field> =>
    new Map(catalog.allFields(block, narrow).map((field) => [editPath(field).join("."), field]));
  let lookUps = catalog.narrows(block) ? LOOK_UPS : 0;
  let all: Map<string, Field> | undefined;
  return (path): Field | undefined => {
    if (lookUps-- > 0) return byPath(along(path.slice(1))).get(path.join("."));
    all ??= byPath();
    return all.get(path.join("."));
  };
}

/** Whether a value is merged item by item. An array that holds numbers, such as column widths, is one value. */
export function isList(value: Json | undefined): value is Json[] {
  return Array.isArray(value) && !value.some((item) => typeof item === "number");
}

export function asRich(value: Json | undefined): Rich {
  return typeof value === "string" ? toRich(value) : ((value ?? []) as Rich);
}

/** The smallest edits that turn `from` into `to`. In a room, what they do not touch keeps its Yjs id. */
export function editsBetween(catalog: Catalog, from: Block, to: Block): Edit[] {
  const [fromField, toField] = [fieldFinder(catalog, from), fieldFinder(catalog, to)];
  const edits: Edit[] = from.type === to.type ? [] : [{ op: "type", type: to.type }];

  /** Diffs one value. `path` locates it in `from` and `toPath` in `to`; they differ when list items have shifted. */
  const value = (old: Json | undefined, next: Json | undefined, path: Path, toPath: Path): void => {
    if (equal(old, next)) return;
    const [kind, nextKind] = [fromField(path)?.kind, toField(toPath)?.kind];
    const holdsText = kind !== undefined || nextKind !== undefined;
    if (kind && nextKind && (kind === "rich") === (nextKind === "rich")) {
      const delta = deltaBetween(asRich(old), asRich(next));
      if (delta.length > 0) edits.push({ op: "text", path, delta });
    } else if (!holdsText && isObject(old) && isObject(next)) object(old, next, path, toPath);
    else if (!holdsText && isList(old) && isList(next)) list(old, next, path, toPath);
    else edits.push({ op: "set", path, value: next });
  };

  const object = (old: JsonObject, next: JsonObject, path: Path, toPath: Path): void => {
    for (const key of new Set([...keysOf(next), ...keysOf(old)]))
      value(own(old, key), own(next, key), [...path, key], [...toPath, key]);
  };

  const list = (old: Json[], next: Json[], path: Path, toPath: Path): void => {
    const inNext = alignLists(old, next);
    // Edits inside items come first, while their indexes still hold.
    inNext.forEach((target, at) => {
      if (target >= 0 && old[at] !== next[target]) value(old[at], next[target], [...path, at], [...toPath, target]);
    });
    if (old.length === next.length && inNext.every((target, at) => target === at)) return;
    for (let at = old.length - 1; at >= 0; at--) if (inNext[at] === -1) splice(path, at, 1, []);

    // `order` tracks the list as the edits so far leave it. Each entry is the item's index in `next`.
    const order = [...inNext].filter((target) => target >= 0);
    const kept = new Set(order);
    const moved = new Set([...outOfOrder(order)].map((rank) => order[rank]));
    next.forEach((item, target) => {
      if (kept.has(target) && !moved.has(target)) return;
      const at = moved.has(target) ? order.indexOf(target) : -1;
      if (at >= 0) order.splice(at, 1);
      const index = order[target - 1] === target - 1 ? target : order.indexOf(target - 1) + 1;
      order.splice(index, 0, target);
      if (at < 0) splice(path, index, 0, [item]);
      else if (at !== index) edits.push({ op: "reorder", path, from: at, to: index });
    });
  };

  /** Joins neighbouring splices, so that a thousand new rows are one edit. */
  const splice = (path: Path, at: number, remove: number, insert: Json[]): void => {
    const last = edits.at(-1);
    if (last?.op === "splice" && last.path === path) {
      if (remove === 0 && at === last.at + last.insert.length) return void last.insert.push(...insert);
      if (remove === 1 && at === last.at - 1) return void Object.assign(last, { at, remove: last.remove + 1 });
    }
    edits.push({ op: "splice", path, at, remove, insert });
  };

  for (const part of ["data", "tunes"] as const) object(from[part], to[part], [part], [part]);
  return edits;
}
