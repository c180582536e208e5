import * as z from "zod";
import type { Tool } from "../../src/toolkit/tool.js";
import { defineTool, documentId, type Engine } from "../../src/tools/context.js";
import { printable } from "../../src/tools/diff-text.js";
import type { ServerOptions } from "../options.js";
import type { Recovered } from "./recover.js";

export function recoverTool(options: ServerOptions): Tool<Engine> {
  return defineTool({
    name: "recover",
    only: "cli",
    title: "Save room edits that no document has",
    description:
      "List the edits that a room could not write back, as after its file was deleted or its folder moved. With a ref and --to, save them: a new document gets all that the room had, and an existing one gets the edits as a batch that undo takes back.",
    input: z.object({
      ref: z.string().min(1).max(512).optional().describe("From the list, or the id that the document had"),
      to: documentId.optional().describe("The document to save them to"),
      from: z.string().min(1).optional().describe("Where the folder was, if the list lacks its edits"),
      discard: z.boolean().optional().describe("Delete the edits instead"),
      confirm: z.boolean().optional().describe("Discard without being asked"),
    }),
    risk: "write",
    honoursReadOnly: true,
    openWorld: false,
    positional: ["ref"],
    examples: [
      { description: "What is not saved", args: {} },
      { description: "Save it as a new document", args: { ref: "notes", to: "notes-recovered" } },
    ],
    handler: async (args, ctx) => (await import("./recover.js")).recover(args, options, ctx),
    render: (result: Recovered) => linesOf(result).map(printable).join("\n"),
  });
}

function linesOf(result: Recovered): string[] {
  if (!("stranded" in result)) {
    const done = result.savedTo === undefined ? "Discarded the edits." : `Saved the edits to ${result.savedTo}.`;
    return result.remains ? [done, "More have been typed meanwhile, so the room is still listed."] : [done];
  }
  const written = (result.written ?? []).map((id) => `Wrote the edits that a stopped server had left of ${id}.`);
  if (result.stranded.length === 0) return [...written, "No edit is waiting to be saved."];
  return [
    ...written,
    ...result.stranded.map(
      ({ ref, documentId: id, folder, reason }) => `${ref}  ${id}${folder ? ` in ${folder}` : ""}  ${reason}`,
    ),
    "Save one with: coscribe recover <ref> --to <document>",
  ];
}
