import * as z from "zod";
import { type BlockType, defineBlockType } from "../../document/block-type.js";
import { anything, cover, flag, icon, text } from "../values.js";

function guard(command: string, ...keys: string[]): Record<string, string> {
  return Object.fromEntries(keys.map((key) => [key, command]));
}

export const databaseTypes: BlockType[] = [
  defineBlockType({
    name: "database",
    summary: "Rows with typed properties, shown in views. Its children are database-row blocks.",
    data: z.object({
      title: text,
      schema: anything,
      views: anything,
      activeViewId: text,
      source: anything,
      hideDataSourceTitles: flag,
      automations: anything,
      starter: anything,
      deletedProperties: anything,
    }),
    plain: ["title"],
    children: { allow: ["database-row"] },
    deletesChildren: true,
    guarded: guard("database.*", "schema", "views", "source", "automations", "deletedProperties"),
    insertWith: "database.create",
  }),
  defineBlockType({
    name: "database-row",
    summary: "One row of a database. Its children are its page body.",
    data: z.object({
      properties: anything,
      position: text,
      title: text,
      pageId: text,
      icon: z.union([z.string(), icon]).optional(),
      cover: cover.optional(),
      fullWidth: flag,
      template: anything,
      repeat: anything,
      reminders: anything,
      bodyBlocks: anything,
      convertedValues: anything,
      anonymous: flag,
    }),
    plain: ["title"],
    parents: ["database"],
    deletesChildren: true,
    guarded: {
      ...guard("database.setRowValues", "properties", "title", "convertedValues"),
      ...guard("database.moveRow", "position"),
      ...guard("database.*", "template", "repeat", "pageId", "bodyBlocks", "anonymous"),
    },
    insertWith: "database.addRow",
  }),
  defineBlockType({
    name: "database-comment",
    summary: "A comment on a row. Its children are the replies.",
    data: z.looseObject({ text: z.string() }),
    parents: ["database-row", "database-comment"],
    deletesChildren: true,
    insertWith: "database.addComment",
  }),
];
