import * as z from "zod";
import { type Command, defineCommand } from "../src/plan/command.js";
import { takeBack } from "../src/plan/merge/undo.js";

const RESULT = "{skipped?: [{blockId, field?, text}]}";

const undo = defineCommand({
  name: "history.undo",
  summary: "Take back your last batch, or the one named. What others wrote stays, or the answer is CONFLICT.",
  args: z.object({ batchId: z.string().optional() }),
  result: RESULT,
  example: {},
  everyday: true,
  alone: true,
  unbudgeted: true,
  prepare: ({ batchId }, context) => context.takeBack("undo", batchId),
  run: (draft, _args, batch) => takeBack(draft, batch),
});

const redo = defineCommand({
  name: "history.redo",
  summary: "Apply again the batch that you last took back.",
  args: z.object({}),
  result: RESULT,
  example: {},
  everyday: true,
  alone: true,
  unbudgeted: true,
  prepare: (_args, context) => context.takeBack("redo"),
  run: (draft, _args, batch) => takeBack(draft, batch),
});

export const historyCommands: Command[] = [undo, redo];
