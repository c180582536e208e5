import * as z from "zod";
import { isObject, type Json, type JsonObject } from "../../src/document/json.js";
import type { Block } from "../../src/document/model.js";
import { defineCommand } from "../../src/plan/command.js";
import { optionLabels } from "../../src/read/database-options.js";
import { blockId } from "../../src/read/refs.js";
import { invalid } from "../actions.js";
import { rowTest, ruleProperty } from "./filter.js";
import { byPosition, Database, optionsOf, type Property } from "./model.js";
import { asText, hasOptions, NOT_COMPUTED, shownValue } from "./values.js";

const named = { propertyId: z.string().optional(), property: z.string().optional() };
const rule = z.strictObject({
  id: z.string().optional(),
  ...named,
  operator: z.string(),
  value: z.unknown().optional(),
});
const group = (inner: z.ZodType): z.ZodType =>
  z.strictObject({ id: z.string().optional(), conjunction: z.enum(["and", "or"]), filterRules: z.array(inner) });
const sortRule = z.strictObject({ id: z.string().optional(), ...named, direction: z.enum(["asc", "desc"]).optional() });
const nested = z.union([rule, group(z.union([rule, group(rule)]))]);

export const filterRules = z.array(rule);
export const filterTree = group(nested);
export const sortRules = z.array(sortRule);

let collator: Intl.Collator | undefined;

/** Options sort in their own order, numbers by value, and everything else as text. */
function sortKey(property: Property): (row: Block) => number | string | undefined {
  const labels = byPosition(optionsOf(property)).map((option) => option.label);
  return (row): number | string | undefined => {
    const shown = shownValue(property, row);
    if (shown === undefined || typeof shown === "number") return shown;
    return hasOptions(property.type) ? labels.indexOf(String([shown].flat()[0])) : asText(shown);
  };
}

function sorted(database: Database, rows: Block[], sorts: JsonObject[], path: string): Block[] {
  collator ??= new Intl.Collator("en", { numeric: true });
  const { compare } = collator;
  // A stable sort by each key, the least important first.
  return sorts.reduceRight((ordered, sort) => {
    const keyOf = sortKey(ruleProperty(database, sort, path));
    const sign = sort.direction === "desc" ? -1 : 1;
    const keyed = ordered.map((row) => ({ row, key: keyOf(row) }));
    keyed.sort(({ key: a }, { key: b }) => {
      if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
      return sign * (typeof a === "number" && typeof b === "number" ? a - b : compare(String(a), String(b)));
    });
    return keyed.map(({ row }) => row);
  }, rows);
}

export const query = defineCommand({
  name: "database.query",
  summary: "List a database's rows, filtered and sorted, with values by property name and options by label.",
  guidance:
    'filter is a rule {propertyId, operator, value}, a list of rules that must all hold, or {conjunction: "and"|"or", filterRules}. Text ignores case, and empty values sort last. viewId adds that view\'s filters and order. Formulas, rollups, buttons and unique ids are not computed.',
  args: z.object({
    id: blockId,
    filter: z
      .union([rule, z.array(nested), filterTree])
      .meta({ title: "Filter" })
      .optional(),
    sort: z.union([sortRule, sortRules]).optional(),
    viewId: z.string().optional(),
    limit: z.number().int().min(1).max(1000).optional(),
    cursor: z.string().optional(),
  }),
  result: "{total, rows: [{id, values}], options?, next?, notComputed?}",
  example: {
    id: "tasks",
    filter: { propertyId: "Status", operator: "equals", value: "To do" },
    sort: { propertyId: "Name" },
  },
  readOnly: true,
  run(draft, { id, filter, sort, viewId, limit = 50, cursor }) {
    const database = new Database(draft, id);
    const view = viewId === undefined ? undefined : database.view(viewId);
    const tests = [
      rowTest(database, filter as Json, "/filter"),
      ...[view?.filters, view?.filterTree].map((stored) => rowTest(database, stored, "/viewId", true)),
    ];
    const order = isObject(view?.rowOrder) ? view.rowOrder : {};
    const matching = database.rows().filter((row) => !row.data.template && tests.every((test) => test(row)));
    const placed = byPosition(matching.map((row) => ({ row, position: order[row.id] ?? row.data.position }))).map(
      ({ row }) => row,
    );
    const rows = sorted(
      database,
      placed,
      [sort ?? view?.sorts ?? []].flat() as JsonObject[],
      sort ? "/sort" : "/viewId",
    );

    const start = cursor === undefined ? 0 : rows.findIndex((row) => `c:${row.id}` === cursor);
    if (start < 0) throw invalid("The cursor's row no longer matches. Query again without it.", "/cursor");
    const properties = byPosition(database.schema);
    const keyOf = ({ id: key, name }: Property): string =>
      properties.filter((other) => other.name === name).length > 1 ? key : name;
    const shown = properties
      .filter(({ type }) => !NOT_COMPUTED.includes(type))
      .map((property) => [keyOf(property), property] as const);
    const notComputed = properties.filter(({ type }) => NOT_COMPUTED.includes(type)).map(keyOf);
    const next = rows[start + limit];
    return {
      total: rows.length,
      rows: rows.slice(start, start + limit).map((row) => ({
        id: row.id,
        values: Object.fromEntries(shown.map(([key, property]) => [key, shownValue(property, row)])),
      })),
      ...(cursor === undefined && { options: optionLabels(draft.block(id)) }),
      ...(next && { next: `c:${next.id}` }),
      ...(notComputed.length > 0 && { notComputed }),
    };
  },
});
