import * as z from "zod";
import { withArticle } from "../document/article.js";
import { beyondDialect, CoscribeError } from "../document/errors.js";
import type { JsonObject } from "../document/json.js";
import { getAt, setAt } from "../document/json.js";
import { sectionIds } from "../document/sections.js";
import type { CellAddress } from "../read/cells.js";
import { cellName, cellOf, enclosingCell } from "../read/cells.js";
import { requireHeading } from "../read/lookup.js";
import { blockId } from "../read/refs.js";
import type { Draft } from "./draft.js";

export const position = z
  .union(
    [
      z.enum(["start", "end"]),
      z.strictObject({ before: blockId }),
      z.strictObject({ after: blockId }),
      z.strictObject({ afterSection: blockId }),
    ],
    'expected "start", "end", {before: id}, {after: id} or {afterSection: id}',
  )
  .meta({ title: "Position" });

/** The arguments of every command that places blocks. */
export const placement = { parentId: blockId.nullish(), position: position.optional() };

export type Placement = z.output<z.ZodObject<typeof placement>>;

/** A gap between blocks: under `parent`, following `after`, and in `cell` when the parent is a table. */
export interface Spot {
  parent: string | null;
  after: string | null;
  cell?: CellAddress;
}

export function refusal(reason: string, message: string, path = "/position"): CoscribeError {
  return new CoscribeError("PLACEMENT_REFUSED", message, { path, details: { reason } });
}

export function findSpot(draft: Draft, { parentId, position: where = "end" }: Placement): Spot {
  if (typeof where === "string") {
    const parent = typeof parentId === "string" ? draft.block(parentId, "/parentId") : undefined;
    if (parent && !draft.rules.nests) throw noNesting(draft, "/parentId");
    if (parent?.type === "table") {
      const message = "A table's blocks belong to its cells. Give a position before or after a block in the cell.";
      throw refusal("SELF_PLACED_PARENT", message, "/parentId");
    }
    const id = parent?.id ?? null;
    return { parent: id, after: where === "start" ? null : (draft.children(id).at(-1) ?? null) };
  }
  if ("afterSection" in where) {
    const heading = requireHeading(draft, where.afterSection, "/position/afterSection");
    return findSpot(draft, { parentId, position: { after: sectionIds(draft, heading).at(-1) ?? heading.id } });
  }
  const side = "before" in where ? "before" : "after";
  const sibling = draft.block("before" in where ? where.before : where.after, `/position/${side}`);
  if (parentId !== undefined && parentId !== sibling.parent) {
    const message = `Block "${sibling.id}" is not a child of ${JSON.stringify(parentId)}. A sibling needs no parentId.`;
    throw refusal("NOT_A_CHILD", message);
  }
  const after = side === "after" ? sibling.id : draft.previous(sibling);
  return { parent: sibling.parent, after, cell: cellOf(draft, sibling) };
}

export function noNesting({ rules }: Draft, path: string): CoscribeError {
  const { message, hint } = beyondDialect(rules, "blocks inside blocks");
  return new CoscribeError("PLACEMENT_REFUSED", message, { path, hint, details: { reason: "TAKES_NO_CHILDREN" } });
}

/** The `cellName` of the table cell that a spot is in, at any depth. Undefined outside tables. */
export function cellOfSpot(draft: Draft, { parent, cell }: Spot): string | undefined {
  if (cell) return cellName(parent, cell);
  return parent === null ? undefined : enclosingCell(draft, parent);
}

/** Refuses a block of this type where the parent's or its own rules forbid it. */
export function checkFits(draft: Draft, name: string, spot: Spot, path = "/position"): void {
  const parent = spot.parent === null ? undefined : draft.block(spot.parent);
  const type = draft.catalog.types.get(name);
  const rules = parent && draft.catalog.of(parent);
  if (parent && (!rules || rules.children === false)) {
    throw refusal("TAKES_NO_CHILDREN", `${withArticle(parent.type, "A")} block takes no children.`, path);
  }
  const { allow, deny } = rules?.children || {};
  if ((allow && !allow.includes(name)) || deny?.includes(name)) {
    const only = allow ? `; it holds only ${allow.join(", ")}` : "";
    throw refusal(
      "CHILD_NOT_ALLOWED",
      `${withArticle(String(parent?.type), "A")} block cannot hold ${withArticle(name)}${only}.`,
      path,
    );
  }
  if (type?.parents && !type.parents.includes(parent?.type ?? "")) {
    throw refusal(
      "CHILD_NOT_ALLOWED",
      `${withArticle(name, "A")} block belongs in ${withArticle(type.parents.join(" or "))}.`,
      path,
    );
  }
  if (type?.restrictedInCell && cellOfSpot(draft, spot)) {
    const way = name === "header" ? " Inserted with demote: true, it becomes a paragraph." : "";
    throw refusal("RESTRICTED_IN_CELL", `A table cell cannot hold ${withArticle(name)}.${way}`, path);
  }
}

/** Lists a block in the cell that it was just placed in. */
export function joinCell(draft: Draft, id: string, { parent, after, cell }: Spot): void {
  if (!cell || parent === null) return;
  editCell(draft, parent, cell, (ids) => {
    const others = ids.filter((other) => other !== id);
    return others.toSpliced(after === null ? 0 : others.indexOf(after) + 1, 0, id);
  });
}

/** Rewrites the list of blocks in one cell. */
export function editCell(
  draft: Draft,
  tableId: string,
  { row, col }: CellAddress,
  change: (ids: string[]) => string[],
): void {
  const { data } = draft.block(tableId);
  const path = ["content", row, col, "blocks"];
  draft.update(tableId, { data: setAt(data, path, change((getAt(data, path) ?? []) as string[])) as JsonObject });
}
