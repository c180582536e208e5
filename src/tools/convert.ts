import * as z from "zod";
import { UsageError } from "../toolkit/errors.js";
import { defineTool, documentId } from "./context.js";

/** The source text of each result. Serializing the parsed document again would round long numbers. */
const printed = new WeakMap<object, string>();

export const convertTool = defineTool({
  name: "convert",
  only: "cli",
  title: "Convert a document to Blok 2",
  description:
    "Print a document as Blok 2, or save that as a new document with --save-as. --write replaces an Editor.js or Blok 1 document, never a Markdown one; that cannot be undone, and ends the undo of earlier batches. What is lost is reported on stderr.",
  input: z.object({
    documentId,
    write: z.boolean().optional().describe("Replace the document"),
    saveAs: documentId.optional().describe("Save as a new document with this id"),
  }),
  risk: "write",
  honoursReadOnly: true,
  idempotent: true,
  openWorld: false,
  positional: ["documentId"],
  examples: [{ description: "See it first", args: { documentId: "post" } }],
  async handler({ documentId: id, write = false, saveAs: to }, ctx) {
    if (write && to !== undefined) throw new UsageError("Give --write or --save-as, not both.");
    const { from, bytes, warnings } = await (await ctx.handles()).convert(ctx.caller(ctx), id, { write, to });
    for (const { message, ...fields } of warnings) ctx.log(message, fields);
    if (write || to !== undefined) return { documentId: to ?? id, from, dialect: "blok2", warnings };
    const text = new TextDecoder().decode(bytes);
    const document: object = JSON.parse(text);
    printed.set(document, text);
    return document;
  },
  render: (result: object) => printed.get(result),
});
