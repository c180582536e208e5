import { Sheet } from "../../../commands/table/sheet.js";
import { isObject, type Json } from "../../../src/document/json.js";
import { type Block, type BlockNode, newBlockId } from "../../../src/document/model.js";
import { isRich, plainText, type Rich, toRich } from "../../../src/document/rich/text.js";
import { joinedText } from "../../../src/markdown/input/html.js";
import type { Draft } from "../../../src/plan/draft.js";
import { withIds, withoutAnchor } from "../../../src/plan/duplicate.js";
import { asBlok, fitted } from "../../../src/plan/foreign-blocks.js";
import { insertNodes, setListDepth } from "../../../src/plan/insert.js";
import { checkFits, findSpot, joinCell, type Spot } from "../../../src/plan/place.js";
import { endOf, isPlain, isProse, type Point, pointIn, replaceText, type Selected, TITLE, textAt } from "../place.js";
import { command } from "./commands.js";
import { type Copied, convertible } from "./copy.js";
import { ownerOf } from "./items.js";
import { addText, clear, deleteBlocks, enterCell, looseText, split } from "./structure.js";

export interface Clip {
  text: string;
  /** Blocks in Blok's shapes, which are checked as an agent's are. */
  nodes?: BlockNode[];
  copied?: Copied;
  /** It was copied in this tab. Any site can fill the clipboard, so only then is it inserted unchecked, and whole. */
  isOwn?: boolean;
}

type Pasted = BlockNode & { block?: Block };

/** Puts what was pasted in the place of the selection. What the document cannot hold is a warning on the draft. */
export function paste(draft: Draft, at: Selected, { text, nodes: given = [], copied, isOwn }: Clip): Point {
  const lose = (message: string): void => draft.warn("COPY_DEGRADED", message);
  const point = clear(draft, at);
  if (isPlain(draft, point))
    return replaceText(
      draft,
      point,
      toRich(point.id === TITLE.id ? text.replace(/\n+$/, "").replace(/\s*\n\s*/g, " ") : text),
    );
  const isTrusted = isOwn && copied?.dialect === draft.dialect;
  for (const { type } of isTrusted ? [] : (copied?.blocks ?? []))
    if (type === "raw" || type === "admonition")
      lose(type === "raw" ? "A block of source became code." : "A box became a quote.");
  const nodes =
    copied && isTrusted ? treeOf(draft, copied.blocks) : copied ? asBlok(draft, ...convertible(copied), lose) : given;
  const held = (some: BlockNode[]): Pasted[] => (isTrusted ? some : fitted(draft, some, lose, "This document"));
  const words = (rich: Rich): Rich =>
    rich.some(({ marks, embed }) => marks ?? embed)
      ? joinedText(held([{ type: "paragraph", data: { text: rich } }]))
      : rich;
  const [first] = nodes;
  const grid = nodes.length === 1 && first?.type === "table" ? gridOf(first) : undefined;
  if (grid?.flat().length === 1 && !at.ofCells) return replaceText(draft, point, words(grid[0]?.[0] ?? []));
  if (grid && at.table)
    return fillCells(
      draft,
      at.table,
      grid.map((row) => row.map(words)),
    );

  const isEmpty = endOf(draft, point).offset === 0;
  const isLine = nodes.length === 1 && isRich(first?.data?.text) && !first.children?.length;
  const isWords = isLine && !copied?.areWhole && (first.type === "paragraph" || (!isEmpty && !copied));
  if (!first || isWords || !isProse(draft, point)) {
    if (!isWords && nodes.some(({ type }) => type !== "paragraph"))
      lose("Only text fits here, so the rest was left out.");
    return replaceText(draft, point, words(joinedText(nodes)));
  }
  const { type, data } = draft.block(point.id);
  const asItem = (node: BlockNode): BlockNode => ({ type, data: { text: node.data?.text, style: data.style } });
  const areLines = !copied?.areWhole && nodes.every((node) => node.type === "paragraph" && !node.children?.length);
  // Lines that are pasted into a list become its items.
  return insertAt(
    draft,
    point,
    type === "list" && areLines ? [...held(nodes.slice(0, 1)), ...held(nodes.slice(1)).map(asItem)] : held(nodes),
    !copied?.areWhole,
  );
}

/** With `joins`, a first paragraph continues the text before the point, and a last one runs into the text after it. */
function insertAt(draft: Draft, point: Point, nodes: Pasted[], joins: boolean): Point {
  const isText = (node: Pasted | undefined): boolean => joins && node?.type === "paragraph" && !node.children?.length;
  const [hasHead, hasTail] = [point.offset > 0, point.offset < endOf(draft, point).offset];
  const tail = hasHead && hasTail ? split(draft, point) : hasTail ? point : undefined;
  const leads = isText(nodes[0]) && (hasHead || (!hasTail && draft.block(point.id).type !== "paragraph"));
  let end = leads ? replaceText(draft, point, joinedText(nodes.splice(0, 1))) : point;
  const last =
    tail && draft.block(tail.id).type !== "header" && isText(nodes.at(-1))
      ? replaceText(draft, tail, joinedText(nodes.splice(-1)))
      : undefined;
  const ids = insert(draft, nodes, findSpot(draft, { position: tail ? { before: tail.id } : { after: point.id } }));
  const isSpent = ids.length > 0 && textAt(draft, point).length === 0 && draft.children(point.id).length === 0;
  const lastIn = (id: string): string =>
    isProse(draft, { id, field: "text" }) && draft.children(id).length > 0
      ? lastIn(draft.children(id).at(-1) ?? id)
      : id;
  if (ids.length > 0) end = endOf(draft, { id: lastIn(ids.at(-1) ?? ""), field: "text" });
  if (!isProse(draft, end)) end = tail ?? addText(draft, { position: { after: ids.at(-1) } });
  if (isSpent && !leads) deleteBlocks(draft, [point.id]);
  return last ?? end;
}

function insert(draft: Draft, nodes: Pasted[], spot: Spot): string[] {
  let { after } = spot;
  return nodes.map(({ block, ...node }) => {
    if (!block) [after = null] = insertNodes(draft, [node], { ...spot, after }, { trusted: true, demote: true });
    else {
      checkFits(draft, block.type, spot);
      draft.add({ ...block, parent: spot.parent }, after);
      joinCell(draft, block.id, { ...spot, after });
      insert(draft, node.children ?? [], { parent: block.id, after: null });
      setListDepth(draft, block.id);
      after = block.id;
    }
    return after ?? "";
  });
}

/** A sub-page has one home, so its copy is a link to it. */
function asCopy(draft: Draft, block: Block): Block {
  if (block.type !== "page") return withoutAnchor(draft, block);
  return { ...block, type: "page-link", data: { pageId: block.data.pageId } };
}

/** Blocks that were cut keep their ids. */
function treeOf(draft: Draft, blocks: Block[]): Pasted[] {
  const levels = new Map<string | null, Pasted[]>([[null, []]]);
  const fresh = withIds(blocks, ({ id }) => (draft.get(id) || ownerOf(id) !== id ? newBlockId(draft) : id));
  for (const [index, given] of fresh.entries()) {
    const [block, children] = [given.id === blocks[index]?.id ? given : asCopy(draft, given), []];
    levels
      .set(block.id, children)
      .get(block.parent)
      ?.push({ ...block, block, children });
  }
  return levels.get(null) ?? [];
}

function gridOf({ data, children = [] }: BlockNode): Rich[][] {
  const byId = new Map<Json | undefined, BlockNode>(children.map((child) => [child.id, child]));
  const text = (cell: Json): Rich => {
    if (!isObject(cell)) return cell as Rich;
    const inner = [cell.blocks ?? []].flat().flatMap((id) => byId.get(id) ?? []);
    return inner.length > 0 ? joinedText(inner) : looseText(cell);
  };
  return ((data?.content ?? []) as Json[][]).map((row) => row.map(text));
}

/** Writes from the selection's top left cell on, and adds the rows and columns that are missing. */
function fillCells(draft: Draft, { id, top, left }: NonNullable<Selected["table"]>, grid: Rich[][]): Point {
  const size = new Sheet(draft, id);
  const missing = { Rows: top + grid.length - size.size(0), Columns: left + (grid[0]?.length ?? 0) - size.size(1) };
  for (const [lines, count] of Object.entries(missing))
    if (count > 0) command(draft, `table.insert${lines}`, { id, count });
  const sheet = new Sheet(draft, id);
  let end = pointIn({ id, field: "text" });
  for (const [row, texts] of grid.entries()) {
    for (const [col, text] of texts.entries()) {
      const cell = enterCell(draft, id, top + row, left + col, sheet);
      if (cell.field !== "text" || isProse(draft, cell))
        end = replaceText(draft, cell, text, endOf(draft, cell).offset);
      else if (plainText(text))
        draft.warn("COPY_DEGRADED", `“${plainText(text)}” was left out, because its cell is merged or holds no text.`);
    }
  }
  return end;
}
