import { commandsWith } from "../../commands/index.js";
import type { Changes } from "../../src/document/changes.js";
import type { DocumentFile } from "../../src/document/format.js";
import { type Reader, walk } from "../../src/document/model.js";
import { evidenceOf } from "../../src/history/evidence.js";
import { parseBatch } from "../../src/plan/batch.js";
import { Draft } from "../../src/plan/draft.js";
import { type Plan, planBatch, prepareBatch } from "../../src/plan/plan.js";
import type { Loose } from "./folder.js";

export const commands = new Map(commandsWith({}).map((command) => [command.name, command]));

export const said = (doc: Reader): Loose[] =>
  [...walk(doc)].map(([{ id, type, parent, data }]) => ({ id, type, parent, data }));

/** A file of any dialect, edited through the planner and the format alone. */
export function inMemory(file: DocumentFile) {
  const save = ({ draft, changes }: Plan) => {
    const pending = file.prepare(draft, changes);
    pending.commit();
    return JSON.parse(JSON.stringify(pending.changes)) as Changes;
  };
  return {
    file,
    text: () => file.bytes.toString(),
    /** The id of the first block whose data has `words`. */
    id: (words: string) => said(file).find(({ data }) => JSON.stringify(data).includes(words))?.id as string,
    async run(...given: object[]) {
      const batch = parseBatch(given, commands);
      const prepared = await prepareBatch(batch, { cutPages: async () => [] } as never);
      const plan = planBatch(new Draft(file, file.catalog), batch, prepared);
      const planned = said(plan.draft);
      return { planned, results: plan.results as Loose[], warnings: plan.draft.warnings, changes: save(plan) };
    },
    undo(changes: Changes) {
      const batch = parseBatch([{ name: "history.undo" }], commands);
      return save(planBatch(new Draft(file, file.catalog), batch, [{ changes, evidence: evidenceOf(() => []) }]));
    },
  };
}
