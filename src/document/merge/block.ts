import type { Catalog } from "../catalog.js";
import { equal, type JsonObject, keysOf, own } from "../json.js";
import type { Block } from "../model.js";
import { applyEdit, partsOf } from "../ops.js";
import { STARTS_LIST } from "./alike.js";
import { mergeList } from "./lists.js";
import { noteInto } from "./report.js";
import { mergeTable } from "./tables.js";
import { Texts } from "./texts.js";
import { type Build, inside, type Paths, type States, Values } from "./values.js";

/** The parts of a block that `mergeBlock` merges. */
export type Content = Pick<Block, "type" | "data" | "tunes">;

/**
 * Merges the change `from` → `to` of one block into the block as it is `now`, recording outcomes in `texts.parts`.
 * After `texts.run`, call the returned function with the block as the text edits left it, to get the merged content.
 */
export function mergeBlock(texts: Texts, states: States): (block: Block) => Content {
  const values = new Values(texts, states, mergeList);
  const [from, to, now] = [states.from.block, states.to?.block, states.now?.block];
  const pathsOf = (part: string): Paths => ({ from: [part], to: [part], now: now && [part] });
  const note = noteInto(texts.parts, (now ?? from).id);
  if (!to) {
    values.removeLost(["data"], from.type);
    return (block) => block;
  }

  const converts = from.type !== to.type;
  const textGoes = (key: string): boolean => own(to.data, key) === undefined && !!values.field("from", ["data", key]);
  const changed = (key: string): boolean => !equal(own(from.data, key), own(now?.data ?? {}, key));
  if (converts && now?.type === from.type && keysOf(from.data).some((key) => textGoes(key) && changed(key))) {
    note("conflict", from.type, "was rewritten in the same place");
    return (block) => block;
  }
  if (converts)
    note(
      now?.type === from.type ? "applied" : now?.type === to.type ? "done" : "overtaken",
      from.type,
      "was converted",
    );

  const merged = new Map<string, Build>();
  const isTable = (block: Block | undefined): boolean =>
    !block ||
    (block.type === "table" && texts.catalog.of(block) === texts.catalog.of(from) && !!texts.catalog.of(from));
  const grid = ({ data }: Block): unknown => [data.content, data.colWidths];
  if ([from, to, now].every(isTable) && !equal(grid(from), grid(to)) && !(now && equal(grid(from), grid(now))))
    for (const [key, build] of mergeTable(values)) merged.set(key, build);
  // If someone else has converted the block to a third type, do not add keys that the converted block lacks.
  for (const key of now && now.type !== from.type && now.type !== to.type ? keysOf(to.data) : []) {
    if (own(now?.data ?? {}, key) !== undefined) continue;
    values.merge({ ...inside(pathsOf("data"), key), now: undefined });
    merged.set(key, () => undefined);
  }
  // An item that others have removed or converted starts no list, and nobody misses that.
  const dropped = new Map<string, Build>(now?.type === from.type ? [] : [[STARTS_LIST, (): undefined => undefined]]);
  const [data, tunes] = [values.object(pathsOf("data"), merged), values.object(pathsOf("tunes"), dropped)];
  return (block) => ({
    type: block.type === from.type ? to.type : block.type,
    data: data(partsOf(block)) as JsonObject,
    tunes: tunes(partsOf(block)) as JsonObject,
  });
}

/** `mergeBlock` for a single block with no document around it. Where the two sides clash, `now` wins. */
export function mergedBlock(catalog: Catalog, from: Block, to: Block, now: Block): Content {
  const texts = new Texts(catalog);
  const build = mergeBlock(texts, { from: { block: from }, to: { block: to }, now: { block: now } });
  return build(texts.run("undo").reduce((block, [, edit]) => applyEdit(block, edit), now));
}
