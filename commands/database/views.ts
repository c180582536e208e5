import * as z from "zod";
import { isObject, type Json, type JsonObject } from "../../src/document/json.js";
import { newId } from "../../src/document/model.js";
import { type Command, defineCommand } from "../../src/plan/command.js";
import type { Draft } from "../../src/plan/draft.js";
import { blockId } from "../../src/read/refs.js";
import { cannot, invalid } from "../actions.js";
import { rowTest } from "./filter.js";
import { beside, byPosition, Database, optionOf, positionAmong, type View } from "./model.js";
import { filterRules, filterTree, sortRules } from "./query.js";
import { hasOptions, NOT_COMPUTED } from "./values.js";

const type = z.enum([
  "table",
  "board",
  "list",
  "gallery",
  "calendar",
  "timeline",
  "chart",
  "feed",
  "form",
  "map",
  "dashboard",
]);
const onView = { id: blockId, viewId: z.string() };
const grid = { id: "tasks", viewId: "Grid" };

function viewOf(draft: Draft, { id, viewId }: { id: string; viewId: string }): [Database, View] {
  const database = Database.unlocked(draft, id);
  return [database, database.view(viewId)];
}

/** What a view of this type groups by. A board always groups. */
function grouping(database: Database, kind: string, wanted: Json | undefined, path: string): string | undefined {
  if (wanted) return database.property(String(wanted), path).id;
  const usual = database.schema.find((property) => property.type === "status" || property.type === "select");
  if (kind === "board" && !usual)
    throw cannot("no-groups", "A board needs a select or status property to group by.", path);
  return kind === "board" ? usual?.id : undefined;
}

export function addView(
  database: Database,
  kind: string,
  name = kind.charAt(0).toUpperCase() + kind.slice(1),
  groupBy?: string,
): string {
  const visibleProperties = database.schema.filter((property) => property.type !== "title").map(({ id }) => id);
  const view = {
    id: newId(),
    name,
    type: kind,
    position: positionAmong(database.views, {}, String),
    sorts: [],
    filters: [],
    visibleProperties,
  };
  database.set({ views: [...database.views, { ...view, groupBy: grouping(database, kind, groupBy, "/groupBy") }] });
  return view.id;
}

/** Takes the rules that `drops` names out of every view, and every other mention of the property `id`. */
export function dropFromViews(database: Database, drops: (rule: JsonObject) => boolean, id?: string): void {
  const without = (value: Json | undefined): Json | undefined => {
    if (Array.isArray(value))
      return value
        .filter((item) => item !== id && !(isObject(item) && drops(item)))
        .map((item) => without(item) ?? null);
    if (!isObject(value)) return id !== undefined && value === id ? undefined : value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, key === id ? undefined : without(item)]),
    );
  };
  const views = database.views.map((view) => without(view) as View);
  const ungrouped = (view: View, at: number): boolean =>
    view.type === "board" && !view.groupBy && !!database.views[at]?.groupBy;
  if (views.some(ungrouped))
    database.draft.warn("CORRECTED", "A board has lost what it groups by, and is now a table.");
  database.set({ views: views.map((view, at) => (ungrouped(view, at) ? { ...view, type: "table" } : view)) });
}

/** Rules as views store them: with ids of their own, and properties and options by id. */
function storedRules(database: Database, rules: JsonObject[], path: string): JsonObject[] {
  return rules.map(({ property: name, ...rule }, at) => {
    const here = `${path}/${at}`;
    if (Array.isArray(rule.filterRules))
      return { id: newId(), ...rule, filterRules: storedRules(database, rule.filterRules as JsonObject[], here) };
    const property = database.property(String(rule.propertyId ?? name), here);
    if (rule.operator === undefined) return { id: newId(), direction: "asc", ...rule, propertyId: property.id };
    if (!NOT_COMPUTED.includes(property.type)) rowTest(database, { ...rule, propertyId: property.id }, here);
    const value =
      hasOptions(property.type) && typeof rule.value === "string"
        ? optionOf(property, rule.value, here).id
        : rule.value;
    return { id: newId(), ...rule, propertyId: property.id, value: value ?? null };
  });
}

export const viewCommands: Command[] = [
  defineCommand({
    name: "database.addView",
    summary: "Add a view. Everywhere, a view may be named by its name or its id.",
    args: z.object({ id: blockId, type, name: z.string().min(1).optional(), groupBy: z.string().optional() }),
    result: "{viewId}",
    example: { id: "tasks", type: "board", groupBy: "Status" },
    run: (draft, args) => ({ viewId: addView(Database.unlocked(draft, args.id), args.type, args.name, args.groupBy) }),
  }),
  defineCommand({
    name: "database.renameView",
    summary: "Rename a view.",
    args: z.object({ ...onView, name: z.string().min(1) }),
    example: { ...grid, name: "All tasks" },
    run(draft, args) {
      const [database, view] = viewOf(draft, args);
      database.setView(view, { name: args.name });
      return {};
    },
  }),
  defineCommand({
    name: "database.updateView",
    summary: "Set a view's sorts, filters, filterTree, groupBy, visibleProperties or display keys; null removes a key.",
    args: z.object({
      ...onView,
      changes: z
        .looseObject({
          sorts: sortRules,
          filters: filterRules,
          filterTree: filterTree.meta({ title: "FilterTree" }).nullable(),
          groupBy: z.string().nullable(),
          visibleProperties: z.array(z.string()),
        })
        .partial(),
    }),
    example: { ...grid, changes: { sorts: [{ propertyId: "Due", direction: "desc" }] } },
    run(draft, args) {
      const [database, view] = viewOf(draft, args);
      const changes = args.changes as JsonObject;
      const guarded = ["id", "type", "position"].find((key) => key in changes);
      if (guarded)
        throw invalid(
          `${guarded} is not changed here. Use database.setLayout or database.moveView.`,
          `/changes/${guarded}`,
        );
      const stored = Object.entries(changes).map(([key, value]): [string, Json | undefined] => {
        const path = `/changes/${key}`;
        if (key === "groupBy") return [key, grouping(database, view.type, value, path)];
        if (value === null) return [key, undefined];
        if (key === "visibleProperties")
          return [key, (value as string[]).map((name) => database.property(name, path).id)];
        if (key === "filterTree") return [key, storedRules(database, [value as JsonObject], path)[0]];
        return [key, key === "sorts" || key === "filters" ? storedRules(database, value as JsonObject[], path) : value];
      });
      database.setView(view, Object.fromEntries(stored));
      return {};
    },
  }),
  defineCommand({
    name: "database.setLayout",
    summary: "Change a view's type.",
    args: z.object({ ...onView, type }),
    example: { ...grid, type: "list" },
    run(draft, args) {
      const [database, view] = viewOf(draft, args);
      database.setView(view, { type: args.type, groupBy: grouping(database, args.type, view.groupBy, "/type") });
      return {};
    },
  }),
  defineCommand({
    name: "database.moveView",
    summary: "Move a view before or after another; by default, last.",
    args: z.object({ ...onView, ...beside }),
    example: { ...grid, after: "Board" },
    run(draft, args) {
      const [database, view] = viewOf(draft, args);
      const others = database.views.filter((other) => other !== view);
      database.setView(view, { position: positionAmong(others, args, (name, path) => database.view(name, path).id) });
      return {};
    },
  }),
  defineCommand({
    name: "database.duplicateView",
    summary: "Copy a view, to just after it.",
    args: z.object(onView),
    result: "{viewId}",
    example: grid,
    run(draft, args) {
      const [database, view] = viewOf(draft, args);
      const copy = {
        ...view,
        id: newId(),
        name: `${view.name} copy`,
        position: positionAmong(database.views, { after: view.id }, String),
      };
      database.set({ views: [...database.views, copy] });
      return { viewId: copy.id };
    },
  }),
  defineCommand({
    name: "database.deleteView",
    summary: "Delete a view. The last one stays.",
    args: z.object(onView),
    example: grid,
    run(draft, args) {
      const [database, view] = viewOf(draft, args);
      const views = database.views.filter((other) => other !== view);
      if (views.length === 0) throw cannot("last", "A database keeps at least one view.", "/viewId");
      database.set({
        views,
        ...(database.data.activeViewId === view.id && { activeViewId: byPosition(views)[0]?.id }),
      });
      return {};
    },
  }),
];
