import * as z from "zod";
import type { Log, LogEntry } from "../history/log.js";
import { defineTool, documentId } from "./context.js";
import { diffText, paint, printable } from "./diff-text.js";

export const logTool = defineTool({
  name: "log",
  only: "cli",
  title: "Show who changed what",
  description: "Show a document's history, newest first: each version, its author, and a word diff.",
  input: z.object({
    documentId,
    limit: z.number().int().min(1).max(200).default(20).describe("The most entries"),
    entry: z.string().min(1).max(200).optional().describe("A batch id or version: show only that, and all of it"),
  }),
  positional: ["documentId"],
  examples: [{ description: "The last five changes", args: { documentId: "notes", limit: 5 } }],
  risk: "read",
  openWorld: false,
  handler: async (args, ctx): Promise<Log> => (await ctx.handles()).log(ctx.caller(ctx), args.documentId, args),
  render({ entries, more, partial }, _surface, colour = false): string {
    const notes = [
      entries.length === 0 && "No changes are recorded.",
      more && `${more} older. Raise --limit to see more, up to 200.`,
      partial && "A sync service holds this document, so only the batches sent from here are shown.",
    ];
    return [...entries.map((entry) => entryText(entry, colour)), ...notes].filter(Boolean).join("\n\n");
  },
});

function entryText(entry: LogEntry, colour: boolean): string {
  const { version, time, kind, author, authors = author ? [author] : [], changes, moreChanges } = entry;
  const who = authors.map(({ name, kind: role }) => (role === "agent" ? `${name} (agent)` : name)).join(", ");
  const what = [
    entry.restored ? `restore of ${entry.restored}` : kind === "outside" ? "outside change" : kind,
    entry.batchId,
    entry.proposedBy && `proposed by ${entry.proposedBy}`,
    entry.acceptedBy && `accepted by ${entry.acceptedBy}`,
    entry.undone && "undone",
  ];
  const heading = [
    paint(version ?? "(no version)", "strong", colour),
    time.replace(/\.\d+Z$/, "Z"),
    paint(who || "unknown author", "strong", colour),
    printable(what.filter(Boolean).join(", ")),
  ];
  return [
    heading.join("  "),
    diffText(changes, colour),
    moreChanges && `  … and ${moreChanges} more. --entry ${entry.batchId ?? version} shows all.`,
    entry.unknown && "  First seen here, converted or rewritten at large: no detail was recorded.",
  ]
    .filter(Boolean)
    .join("\n");
}
