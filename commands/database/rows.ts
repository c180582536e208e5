import * as z from "zod";
import { isObject, type Json, type JsonObject } from "../../src/document/json.js";
import { ancestors, type Block, newId } from "../../src/document/model.js";
import { type Command, defineCommand } from "../../src/plan/command.js";
import { copyBlock } from "../../src/plan/duplicate.js";
import { capped } from "../../src/plan/report.js";
import { blockId } from "../../src/read/refs.js";
import { cannot, invalid } from "../actions.js";
import { type Beside, Database, positionAmong, valuesOf } from "./model.js";
import { hasOptions, isStored, shownValue, storedValue, storedValues } from "./values.js";

const values = z.record(z.string(), z.unknown());
const onRow = { id: blockId, rowId: blockId };
const onTemplate = { id: blockId, templateId: blockId };
const besideRow = { before: blockId.optional(), after: blockId.optional() };
const group = z.string().nullable().optional();
const BY_NAME = "values are keyed by property name or id, and options go by label or id. null empties a value.";

/** Where a row goes: its sort key, and its place among the database's children. */
function placeRow(database: Database, where: Beside, moving?: string): { position: string; after: string | null } {
  const { draft, id } = database;
  const others = database
    .rows()
    .flatMap((row) => (row.id === moving ? [] : [{ id: row.id, position: row.data.position }]));
  const position = positionAmong(others, where, (name, path) => database.row(name, path).id);
  return {
    position,
    after:
      where.after ??
      (where.before === undefined ? (draft.children(id).at(-1) ?? null) : draft.previous(draft.block(where.before))),
  };
}

function addRow(database: Database, given: JsonObject, where: Beside, extra: JsonObject = {}): Block {
  const { position, after } = placeRow(database, where);
  const title = given[database.title.id] ?? "";
  const data = { properties: { [database.title.id]: title, ...given }, position, title, ...extra };
  const row = { id: newId(), type: "database-row", parent: database.id, data, tunes: {}, meta: {} };
  database.draft.add(row, after);
  return row;
}

/** The value that puts a row in a group of the active view, or of the first view that has groups. */
function groupValue(database: Database, wanted: string | null | undefined): JsonObject {
  if (wanted === undefined) return {};
  const views = [...database.views.filter(({ id }) => id === database.data.activeViewId), ...database.views];
  const groupBy = views.find((view) => view.groupBy)?.groupBy;
  if (!groupBy) throw cannot("no-groups", "No view of this database has groups.", "/group");
  const property = database.property(String(groupBy), "/group");
  return {
    [property.id]: storedValue(
      database,
      property,
      wanted !== null && property.type === "multiSelect" ? [wanted] : wanted,
      "/group",
    ),
  };
}

function templateOf(database: Database, id: string, path = "/templateId"): Block {
  const row = database.row(id, path);
  if (row.data.template) return row;
  throw invalid(`Row "${id}" is not a template.`, path);
}

/** Fills a row's empty values from a template, and appends the template's body. */
function applyTemplate(database: Database, template: Block, { id }: Block): void {
  const { draft } = database;
  const held = valuesOf(draft.block(id));
  const missing = Object.entries(valuesOf(template)).filter(
    ([key]) => key !== database.title.id && (held[key] ?? "") === "",
  );
  database.setValues(draft.block(id), Object.fromEntries(missing));
  for (const block of draft.children(template.id).map((child) => draft.block(child))) {
    if (block.type !== "database-comment")
      copyBlock(draft, block, { parent: id, after: draft.children(id).at(-1) ?? null });
  }
}

/** Takes a row out of the views' own orders, and of the default template. */
export function forget(database: Database, rowId: string): void {
  for (const view of database.views) {
    if (isObject(view.rowOrder) && rowId in view.rowOrder)
      database.setView(view, { rowOrder: { ...view.rowOrder, [rowId]: undefined } });
  }
  const holder = database.schema.find(({ defaultTemplateId }) => defaultTemplateId === rowId);
  if (holder) database.setProperty(holder, { defaultTemplateId: undefined });
}

export function deleteRow(database: Database, row: Block): string[] {
  forget(database, row.id);
  return database.draft.remove(row.id);
}

/** A row's values for another database: by property name and type, and options by label. */
function carriedValues(from: Database, to: Database, row: Block): JsonObject {
  const carried: JsonObject = {};
  for (const property of from.schema.filter(({ id, type }) => isStored(type) && (valuesOf(row)[id] ?? "") !== "")) {
    const match = to.schema.find(
      ({ name, type }) =>
        type === property.type && (type === "title" || name.toLowerCase() === property.name.toLowerCase()),
    );
    try {
      if (!match) throw invalid("no such property");
      carried[match.id] = hasOptions(match.type)
        ? storedValue(to, match, shownValue(property, row) ?? null, "")
        : valuesOf(row)[property.id];
    } catch {
      from.draft.warn(
        "CORRECTED",
        `The other database has no place for the row's ${property.name}, which was dropped.`,
        { blockId: row.id },
      );
    }
  }
  return carried;
}

export const rowCommands: Command[] = [
  defineCommand({
    name: "database.addRow",
    summary: "Add a row, by default last and from the default template.",
    guidance: `${BY_NAME} group is an option of the property that a board groups by. template: null uses none.`,
    args: z.object({
      id: blockId,
      values: values.optional(),
      group,
      ...besideRow,
      template: blockId.nullable().optional(),
    }),
    result: "{rowId}",
    example: { id: "tasks", values: { Name: "Net the peas", Status: "To do" } },
    creates: true,
    run(draft, { id, values: given, group: wanted, template: chosen, ...where }) {
      const database = new Database(draft, id);
      const usual = draft.get(String(database.title.defaultTemplateId));
      const template = chosen
        ? templateOf(database, chosen, "/template")
        : chosen === undefined && usual?.parent === id && usual;
      const row = addRow(database, { ...groupValue(database, wanted), ...storedValues(database, given) }, where);
      if (template) applyTemplate(database, template, row);
      return { rowId: row.id };
    },
  }),
  defineCommand({
    name: "database.setRowValues",
    summary: "Set values of a row.",
    guidance: BY_NAME,
    args: z.object({ ...onRow, values }),
    example: { id: "tasks", rowId: "weed", values: { Status: "Done" } },
    run(draft, args) {
      const database = new Database(draft, args.id);
      database.setValues(database.row(args.rowId), storedValues(database, args.values));
      return {};
    },
  }),
  defineCommand({
    name: "database.moveRow",
    summary: "Move a row before or after another, to another group, or both.",
    args: z.object({ ...onRow, ...besideRow, group }),
    example: { id: "tasks", rowId: "water", before: "weed" },
    run(draft, { id, rowId, group: wanted, ...where }) {
      const database = new Database(draft, id);
      database.setValues(database.row(rowId), groupValue(database, wanted));
      if (wanted !== undefined && where.before === undefined && where.after === undefined) return {};
      const { position, after } = placeRow(database, where, rowId);
      draft.update(rowId, { data: { ...draft.block(rowId).data, position } });
      draft.move(rowId, id, after);
      return {};
    },
  }),
  defineCommand({
    name: "database.moveRowTo",
    summary: "Move a row to another database of this document. Values carry over by property name and type.",
    args: z.object({ ...onRow, databaseId: blockId }),
    example: { id: "tasks", rowId: "water", databaseId: "done" },
    run(draft, { id, rowId, databaseId }) {
      const [from, to] = [new Database(draft, id), new Database(draft, databaseId, "/databaseId")];
      const row = from.row(rowId);
      if (id === databaseId || ancestors(draft, databaseId).some((holder) => holder.id === rowId))
        throw invalid("Name another database, outside the row.", "/databaseId");
      const { position, after } = placeRow(to, {});
      draft.update(rowId, { data: { ...row.data, properties: carriedValues(from, to, row), position } });
      forget(from, rowId);
      draft.move(rowId, databaseId, after);
      return {};
    },
  }),
  defineCommand({
    name: "database.duplicateRow",
    summary: "Copy a row with its body, to just after it.",
    args: z.object(onRow),
    result: "{rowId}",
    example: { id: "tasks", rowId: "weed" },
    creates: true,
    run(draft, { id, rowId }) {
      const database = new Database(draft, id);
      const { position } = placeRow(database, { after: database.row(rowId).id });
      const copy = copyBlock(draft, draft.block(rowId), { parent: id, after: rowId });
      draft.update(copy, { data: { ...draft.block(copy).data, position, pageId: undefined } });
      return { rowId: copy };
    },
  }),
  defineCommand({
    name: "database.deleteRow",
    summary: "Delete a row or template, with its body and comments.",
    args: z.object(onRow),
    result: "{removedIds}",
    example: { id: "tasks", rowId: "weed" },
    run(draft, { id, rowId }) {
      const database = new Database(draft, id);
      return capped({ removedIds: deleteRow(database, database.row(rowId)) });
    },
  }),
  defineCommand({
    name: "database.addTemplate",
    summary: "Add a template: a row that queries leave out, whose values and body new rows can start from.",
    args: z.object({ id: blockId, name: z.string().optional(), values: values.optional() }),
    result: "{templateId}",
    example: { id: "tasks", name: "Harvest", values: { Status: "To do" } },
    creates: true,
    run(draft, { id, name = "", values: given }) {
      const database = new Database(draft, id);
      return {
        templateId: addRow(
          database,
          { [database.title.id]: name, ...storedValues(database, given) },
          {},
          { template: true },
        ).id,
      };
    },
  }),
  defineCommand({
    name: "database.applyTemplate",
    summary: "Fill a row's empty values from a template, and append the template's body.",
    args: z.object({ ...onTemplate, rowId: blockId }),
    example: { id: "tasks", templateId: "weekly", rowId: "weed" },
    run(draft, { id, templateId, rowId }) {
      const database = new Database(draft, id);
      applyTemplate(database, templateOf(database, templateId), database.row(rowId));
      return {};
    },
  }),
  defineCommand({
    name: "database.setDefaultTemplate",
    summary: "Choose the template that new rows start from; null for none.",
    args: z.object({ id: blockId, templateId: blockId.nullable() }),
    example: { id: "tasks", templateId: "weekly" },
    run(draft, { id, templateId }) {
      const database = Database.unlocked(draft, id);
      database.setProperty(database.title, {
        defaultTemplateId: templateId === null ? undefined : templateOf(database, templateId).id,
      });
      return {};
    },
  }),
  defineCommand({
    name: "database.setTemplateRepeat",
    summary: "Store how often the editor makes a row from a template; null stops it. Coscribe makes none itself.",
    args: z.object({ ...onTemplate, repeat: z.record(z.string(), z.unknown()).nullable() }),
    example: { id: "tasks", templateId: "weekly", repeat: { frequency: "weekly", interval: 1 } },
    run(draft, { id, templateId, repeat }) {
      const { data } = templateOf(new Database(draft, id), templateId);
      draft.update(templateId, { data: { ...data, repeat: (repeat ?? undefined) as Json } });
      return {};
    },
  }),
];
