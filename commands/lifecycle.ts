import * as z from "zod";
import { type Command, defineCommand } from "../src/plan/command.js";

const to = z.string().min(1).max(1000);

const time = z.string().refine((text) => !Number.isNaN(Date.parse(text)), "expected a time from the trash's list");

const common = {
  alone: true,
  run(): never {
    throw new Error("The engine runs this command itself.");
  },
};

export const lifecycleCommands: Command[] = [
  defineCommand({
    name: "doc.rename",
    summary: "Give the document another id, which may be in another folder. Its history and the links to it follow.",
    guidance: "to is the whole new id, with a Markdown file's extension. Nothing is overwritten.",
    args: z.object({ to }),
    result: "{documentId, mendedLinks}",
    example: { to: "archive/notes" },
    everyday: true,
    ...common,
    lifecycle: (args, id) => ({ action: "rename", id, to: args.to }),
  }),
  defineCommand({
    name: "doc.duplicate",
    summary: "Copy the document to a new id. The copy starts a history of its own.",
    args: z.object({ to }),
    result: "{documentId}",
    example: { to: "notes-2" },
    everyday: true,
    ...common,
    lifecycle: (args, id) => ({ action: "duplicate", id, to: args.to }),
  }),
  defineCommand({
    name: "doc.delete",
    summary: "Move the document to the trash, where it stays for 30 days.",
    args: z.object({}),
    result: "{deletedAt}",
    example: {},
    everyday: true,
    ...common,
    lifecycle: (_args, id) => ({ action: "delete", id }),
  }),
  defineCommand({
    name: "doc.restore",
    summary: "Bring a deleted document back from the trash, with its history.",
    guidance: "documentId is the id that it had. Of several with that id it takes the newest, or the one of deletedAt.",
    args: z.object({ to: to.optional(), deletedAt: time.optional() }),
    result: "{documentId}",
    example: {},
    everyday: true,
    ...common,
    lifecycle: (args, id) => ({
      action: "restore",
      id,
      to: args.to ?? id,
      deletedAt: args.deletedAt === undefined ? undefined : Date.parse(args.deletedAt),
    }),
  }),
];
