import * as z from "zod";
import { type Command, defineCommand } from "../src/interpreter/command.js";
import type { Draft } from "../src/interpreter/draft.js";
import { type Revertible, revert } from "../src/interpreter/revert.js";

function run(draft: Draft, _args: unknown, batch: Revertible): object {
  revert(draft, batch);
  return {};
}

const undo = defineCommand({
  name: "history.undo",
  summary: "Take back your last batch, or the one named. What others wrote stays, or the answer is CONFLICT.",
  args: z.object({ batchId: z.string().optional() }),
  example: {},
  everyday: true,
  alone: true,
  prepare: ({ batchId }, host) => host.takeBack("undo", batchId),
  run,
});

const redo = defineCommand({
  name: "history.redo",
  summary: "Apply again the batch that you last took back.",
  args: z.object({}),
  example: {},
  everyday: true,
  alone: true,
  prepare: (_args, host) => host.takeBack("redo"),
  run,
});

export const historyCommands: Command[] = [undo, redo];
