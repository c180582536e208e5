import * as z from "zod";
import { CoscribeError } from "../../src/document/errors.js";
import { newId } from "../../src/document/model.js";
import { shorten } from "../../src/document/rich/text.js";
import { type Command, defineCommand } from "../../src/plan/command.js";
import { isLocked } from "../../src/plan/locks.js";
import { placement } from "../../src/plan/place.js";
import { blockId } from "../../src/read/refs.js";
import { create } from "../actions.js";
import { commentCommands } from "./comments.js";
import { Database, type Option } from "./model.js";
import { propertyCommands, withOption } from "./properties.js";
import { query } from "./query.js";
import { rowCommands } from "./rows.js";
import { addView, viewCommands } from "./views.js";

const STAGES = [
  ["Not started", "gray"],
  ["In progress", "blue"],
  ["Done", "green"],
] as const;

const createDatabase = defineCommand({
  name: "database.create",
  summary: "Make a database with the properties Title and Status (Not started, In progress, Done), and one view.",
  args: z.object({ title: z.string().optional(), view: z.enum(["board", "list", "table"]).optional(), ...placement }),
  result: "{id, childIds}",
  example: { title: "Harvests", view: "table" },
  creates: true,
  run(draft, { title, view = "board", ...where }) {
    const options = STAGES.reduce((all: Option[], [label, color]) => withOption(all, label, color), []);
    const schema = [
      { id: newId(), name: "Title", type: "title", position: "a0" },
      { id: newId(), name: "Status", type: "select", position: "a1", config: { options } },
    ];
    const made = create(
      draft,
      { type: "database", data: { title, schema, views: [], automations: { version: 1, definitions: [] } } },
      where,
    );
    const database = new Database(draft, made.id);
    database.set({ activeViewId: addView(database, view) });
    return made;
  },
});

const setLock = defineCommand({
  name: "database.setLock",
  summary: "Lock or unlock a database's properties and views. Unlocking needs a person's approval.",
  args: z.object({ id: blockId, locked: z.boolean() }),
  example: { id: "tasks", locked: true },
  asks: true,
  limit: { most: 1, what: "unlock", counts: ({ locked }) => !locked },
  hasEffect: ({ locked }) => !locked,
  async effect({ id }, context): Promise<boolean> {
    const block = await context.look((doc) => doc.get(id));
    if (!isLocked(block) || context.dryRun) return context.dryRun;
    const title = shorten(String(block?.data.title || "Untitled"), 80);
    const message = `An agent asks to unlock the database ${JSON.stringify(title)} in the document ${JSON.stringify(context.documentId)}. It could then change or delete it.`;
    const answer = await context.approve({ message, label: "Unlock", binding: id });
    if (answer === "approved") return true;
    const why =
      answer === "declined"
        ? "The person did not approve unlocking the database."
        : "Unlocking a database needs a person's approval, and none was given.";
    throw new CoscribeError("APPROVAL_REQUIRED", `${why} Nothing was changed.`, {
      hint: "A person can unlock it in the editor.",
      details: { reason: answer },
    });
  },
  run(draft, { id, locked }, approved) {
    const database = new Database(draft, id);
    if (approved) draft.unlocked.add(id);
    if (locked !== isLocked(draft.get(id)))
      database.setProperty(database.title, { databaseLocked: locked || undefined });
    return {};
  },
});

export function databaseCommands(comments: boolean): Command[] {
  return [
    createDatabase,
    query,
    setLock,
    ...rowCommands,
    ...propertyCommands,
    ...viewCommands,
    ...commentCommands(comments),
  ];
}
