import * as z from "zod";
import { preset } from "../../src/dialects/values.js";
import { withArticle } from "../../src/document/article.js";
import { isObject, type Json, type JsonObject } from "../../src/document/json.js";
import { newId } from "../../src/document/model.js";
import { type Command, defineCommand } from "../../src/plan/command.js";
import type { Draft } from "../../src/plan/draft.js";
import { blockId } from "../../src/read/refs.js";
import { cannot, invalid } from "../actions.js";
import {
  type Beside,
  beside,
  Database,
  type Option,
  optionOf,
  optionsOf,
  type Property,
  positionAmong,
  valuesOf,
} from "./model.js";
import { deleteRow } from "./rows.js";
import { asText, hasOptions, isStored, PROPERTY_TYPES, shownValue, storedValue } from "./values.js";
import { dropFromViews } from "./views.js";

const type = z.enum(PROPERTY_TYPES.filter((name) => name !== "title"));
const name = z.string().trim().min(1);
const onProperty = { id: blockId, propertyId: z.string() };
const onOption = { ...onProperty, optionId: z.string() };
const status = { id: "tasks", propertyId: "Status" };
/** Keys of a property that have commands of their own. */
const OWN_KEYS = ["id", "name", "type", "position", "config", "databaseLocked", "defaultTemplateId"];

function checkFree(taken: string[], wanted: string, path: string): void {
  if (taken.some((other) => String(other).toLowerCase() === wanted.toLowerCase()))
    throw invalid(`The name "${wanted}" is taken.`, path);
}

/** `options` with one more. */
export function withOption(options: Option[], label: string, color?: string): Option[] {
  checkFree(
    options.map((option) => option.label),
    label,
    "/label",
  );
  return [...options, { id: newId(), label, color, position: positionAmong(options, {}, String) }];
}

function addProperty(database: Database, fields: JsonObject & { name: string; type: string }, where: Beside): string {
  checkFree(
    database.schema.map((other) => other.name),
    fields.name,
    "/name",
  );
  const position = positionAmong(database.schema, where, (other, path) => database.property(other, path).id);
  const id = newId();
  database.set({ schema: [...database.schema, { ...fields, id, position }] });
  for (const view of database.views) {
    const { visibleProperties: visible, properties } = view;
    if (view.type !== "table") continue;
    database.setView(view, {
      visibleProperties: Array.isArray(visible) ? [...visible, id] : visible,
      properties: Array.isArray(properties) ? [...properties, { id, visible: true }] : properties,
    });
  }
  return id;
}

function removable(draft: Draft, id: string, propertyId: string, action: string): [Database, Property] {
  const database = Database.unlocked(draft, id);
  const property = database.property(propertyId);
  if (property.type === "title") throw cannot("title", `The title property cannot be ${action}.`, "/propertyId");
  return [database, property];
}

function changeType(database: Database, old: Property, to: string): void {
  const rows = database.rows().filter((row) => valuesOf(row)[old.id] !== undefined);
  const labelsOf = (shown: Json | undefined): string[] =>
    (Array.isArray(shown) ? shown.map(asText) : to === "multiSelect" ? asText(shown).split(",") : [asText(shown)])
      .map((label) => label.trim())
      .filter(Boolean);
  let options = hasOptions(old.type) ? optionsOf(old) : [];
  const known = new Set(options.map(({ label }) => label.toLowerCase()));
  for (const label of hasOptions(to) ? rows.flatMap((row) => labelsOf(shownValue(old, row))) : []) {
    if (!known.has(label.toLowerCase())) options = withOption(options, label);
    known.add(label.toLowerCase());
  }
  database.setProperty(old, {
    type: to,
    config: hasOptions(to) ? { ...old.config, options } : undefined,
    [old.type]: undefined,
  });
  const property = database.property(old.id);
  let lost = 0;
  for (const row of rows) {
    const shown = shownValue(old, row);
    const [text, labels] = [asText(shown), labelsOf(shown)];
    const forms: Record<string, unknown> = {
      number: Number(text),
      checkbox: /^(true|yes|1)$/i.test(text),
      multiSelect: labels,
      select: labels[0],
      status: labels[0],
    };
    let value: Json | undefined;
    try {
      value = shown === undefined ? undefined : storedValue(database, property, to in forms ? forms[to] : text, "");
      if (hasOptions(to) && to !== "multiSelect" && labels.length > 1) lost++;
    } catch {
      lost++;
    }
    database.setValues(row, { [old.id]: value });
  }
  if (lost > 0)
    database.draft.warn(
      "CORRECTED",
      `In ${lost} rows the value does not fit ${withArticle(to)}, and was dropped or cut. Undo brings it back.`,
    );
  dropFromViews(database, (rule) => rule.propertyId === old.id && "operator" in rule);
}

function editOption(
  draft: Draft,
  args: { id: string; propertyId: string; optionId: string },
  patch: (others: Option[], property: Property) => JsonObject,
): object {
  const database = Database.unlocked(draft, args.id);
  const property = database.property(args.propertyId);
  const option = optionOf(property, args.optionId, "/optionId");
  const changed = {
    ...option,
    ...patch(
      optionsOf(property).filter((other) => other !== option),
      property,
    ),
  };
  database.setProperty(property, {
    config: { ...property.config, options: optionsOf(property).map((other) => (other === option ? changed : other)) },
  });
  return {};
}

export const propertyCommands: Command[] = [
  defineCommand({
    name: "database.addProperty",
    summary: "Add a property. Everywhere, a property may be named by its name or its id.",
    args: z.object({
      id: blockId,
      name,
      type,
      options: z.array(z.strictObject({ label: name, color: preset.optional() })).optional(),
      ...beside,
    }),
    result: "{propertyId}",
    example: { id: "tasks", name: "Bed", type: "select", options: [{ label: "North", color: "blue" }] },
    run(draft, { id, options: given, before, after, ...fields }) {
      if (given && !hasOptions(fields.type))
        throw invalid(`${withArticle(fields.type, "A")} has no options.`, "/options");
      const options = (given ?? []).reduce((all: Option[], { label, color }) => withOption(all, label, color), []);
      return {
        propertyId: addProperty(
          Database.unlocked(draft, id),
          { ...fields, config: hasOptions(fields.type) ? { options } : undefined },
          { before, after },
        ),
      };
    },
  }),
  defineCommand({
    name: "database.updateProperty",
    summary: "Rename a property, or set its settings, such as formula or number; null removes one.",
    args: z.object({ ...onProperty, name: name.optional(), settings: z.record(z.string(), z.unknown()).optional() }),
    example: { ...status, name: "Stage" },
    run(draft, { id, propertyId, name: renamed, settings = {} }) {
      const database = Database.unlocked(draft, id);
      const property = database.property(propertyId);
      const guarded = Object.keys(settings).find((key) => OWN_KEYS.includes(key));
      if (guarded) throw invalid(`${guarded} is not a setting; it has a command of its own.`, `/settings/${guarded}`);
      if (renamed)
        checkFree(
          database.schema.filter((other) => other !== property).map((other) => other.name),
          renamed,
          "/name",
        );
      const given = Object.entries(settings).map(([key, value]) => [key, value ?? undefined]);
      database.setProperty(property, { ...Object.fromEntries(given), name: renamed ?? property.name });
      return {};
    },
  }),
  defineCommand({
    name: "database.changePropertyType",
    summary:
      "Change a property's type. Values convert through their text; those that cannot are dropped, with a warning.",
    args: z.object({ ...onProperty, type }),
    example: { ...status, type: "multiSelect" },
    run(draft, args) {
      const [database, property] = removable(draft, args.id, args.propertyId, "given another type");
      if (property.type !== args.type) changeType(database, property, args.type);
      return {};
    },
  }),
  defineCommand({
    name: "database.duplicateProperty",
    summary: "Copy a property with its values.",
    args: z.object(onProperty),
    result: "{propertyId}",
    example: status,
    run(draft, { id, propertyId: wanted }) {
      const [database, property] = removable(draft, id, wanted, "copied");
      let number = 1;
      while (database.schema.some((other) => other.name === `${property.name} (${number})`)) number++;
      const propertyId = addProperty(
        database,
        { ...property, name: `${property.name} (${number})` },
        { after: property.id },
      );
      for (const row of isStored(property.type) ? database.rows() : [])
        database.setValues(row, { [propertyId]: valuesOf(row)[property.id] });
      return { propertyId };
    },
  }),
  defineCommand({
    name: "database.deleteProperty",
    summary: "Delete a property, with its values and its part in every view.",
    args: z.object(onProperty),
    example: { id: "tasks", propertyId: "Due" },
    run(draft, { id, propertyId }) {
      const [database, property] = removable(draft, id, propertyId, "deleted");
      database.set({ schema: database.schema.filter((other) => other !== property) });
      for (const row of database.rows()) database.setValues(row, { [property.id]: undefined });
      dropFromViews(database, (rule) => rule.propertyId === property.id || rule.id === property.id, property.id);
      return {};
    },
  }),
  defineCommand({
    name: "database.addOption",
    summary:
      "Add an option to a select, status or multiSelect. Everywhere, an option may be named by its label or its id.",
    args: z.object({ ...onProperty, label: name, color: preset.optional() }),
    result: "{optionId}",
    example: { ...status, label: "Blocked", color: "red" },
    run(draft, { id, propertyId, label, color }) {
      const database = Database.unlocked(draft, id);
      const property = database.property(propertyId);
      if (!hasOptions(property.type))
        throw invalid(`${property.name} is ${withArticle(property.type)}, which has no options.`, "/propertyId");
      const options = withOption(optionsOf(property), label, color);
      const [group] = isObject(property.status) && Array.isArray(property.status.groups) ? property.status.groups : [];
      Object.assign(options.at(-1) ?? {}, isObject(group) && { groupId: group.id });
      database.setProperty(property, { config: { ...property.config, options } });
      return { optionId: options.at(-1)?.id };
    },
  }),
  defineCommand({
    name: "database.renameOption",
    summary: "Rename an option.",
    args: z.object({ ...onOption, label: name }),
    example: { ...status, optionId: "Done", label: "Finished" },
    run: (draft, args) =>
      editOption(draft, args, (others) => {
        checkFree(
          others.map((other) => other.label),
          args.label,
          "/label",
        );
        return { label: args.label };
      }),
  }),
  defineCommand({
    name: "database.recolorOption",
    summary: "Set an option's colour; null clears it.",
    args: z.object({ ...onOption, color: preset.nullable() }),
    example: { ...status, optionId: "Done", color: "purple" },
    run: (draft, args) => editOption(draft, args, () => ({ color: args.color ?? undefined })),
  }),
  defineCommand({
    name: "database.moveOption",
    summary: "Move an option before or after another; by default, last.",
    args: z.object({ ...onOption, ...beside }),
    example: { ...status, optionId: "Done", before: "To do" },
    run: (draft, args) =>
      editOption(draft, args, (others, property) => ({
        position: positionAmong(others, args, (other, path) => optionOf(property, other, path).id),
      })),
  }),
  defineCommand({
    name: "database.deleteOption",
    summary: "Delete an option. The rows that have it are kept without it, or deleted.",
    args: z.object({ ...onOption, rows: z.enum(["keep", "delete"]) }),
    example: { ...status, optionId: "To do", rows: "keep" },
    run(draft, { id, propertyId, optionId, rows }) {
      const database = Database.unlocked(draft, id);
      const property = database.property(propertyId);
      const option = optionOf(property, optionId, "/optionId");
      for (const row of database.rows()) {
        const value = valuesOf(row)[property.id];
        if (![value].flat().includes(option.id)) continue;
        if (rows === "delete") deleteRow(database, row);
        else
          database.setValues(row, {
            [property.id]: Array.isArray(value) ? value.filter((other) => other !== option.id) : null,
          });
      }
      database.setProperty(property, {
        config: { ...property.config, options: optionsOf(property).filter((other) => other !== option) },
      });
      dropFromViews(database, (rule) => rule.propertyId === property.id && [rule.value].flat().includes(option.id));
      return {};
    },
  }),
];
