import * as z from "zod";
import { CoscribeError } from "../../src/document/errors.js";
import { type Command, defineCommand } from "../../src/plan/command.js";
import type { Arrival } from "../../src/plan/parcel.js";
import { position } from "../../src/plan/place.js";
import { blockId } from "../../src/read/refs.js";

const args = z.object({
  ids: z.array(blockId).min(1).optional(),
  section: blockId.optional(),
  documentId: z.string().min(1).max(512),
  position: position.optional(),
  create: z.boolean().optional(),
});

const GUIDANCE =
  "Give ids, or a heading's id as section. position is in the other document, by default its end, and create makes that document. Nothing is lost within a dialect, and Markdown takes along the definitions of its links and footnotes. Their own relative links are rewritten; links to a moved heading are listed in a warning.";

function transfer(name: string, summary: string, guidance: string, moves: boolean): Command {
  const receiver = defineCommand({
    name,
    summary,
    args: z.object({ position: position.optional(), arrival: z.custom<Arrival>() }),
    prepare: () => import("./unpack.js"),
    run: (draft, { arrival, ...where }, { unpack }) => unpack(draft, arrival, where, moves),
  });
  return defineCommand({
    name,
    summary,
    guidance: `${GUIDANCE} ${guidance}`,
    args,
    result: moves ? "{ids, keptIds?, unusedIds?}" : "{ids}",
    example: { section: "jobs", documentId: "jobs", create: true },
    everyday: true,
    echoesIds: true,
    prepare: () => import("./pack.js"),
    sends: { moves, receiver, pack: (draft, given, { pack }) => pack(draft, given, moves) },
    run(): never {
      throw new CoscribeError("COMMAND_UNAVAILABLE", `${name} must be sent to the execute tool.`);
    },
  });
}

export const transferCommands: Command[] = [
  transfer(
    "block.copyTo",
    "Copy blocks or a section to another document.",
    "With neither, it copies the whole document but its front matter or page fields; a first heading goes too. Across dialects each loss is a warning. To undo it from this document, give its batchId.",
    false,
  ),
  transfer(
    "block.moveTo",
    "Move blocks or a section to another document.",
    "A move that would lose something is refused. unusedIds are definitions that stay behind unused. One undo takes back both sides.",
    true,
  ),
];
