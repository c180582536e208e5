import * as z from "zod";
import type { Warn, Warning } from "../document/errors.js";
import { EXIT, UsageError } from "../toolkit/errors.js";
import { defineTool, documentId } from "./context.js";
import type { Imported } from "./import-files.js";

export const importTool = defineTool({
  name: "import",
  only: "cli",
  title: "Import Markdown files",
  description:
    "Make a document of each Markdown file, named after it: notes.md becomes notes. A folder is imported with its subfolders. A document that exists is never changed. Progress and losses are reported on stderr.",
  input: z.object({
    paths: z
      .array(z.string().min(1).meta({ format: "path" }))
      .min(1)
      .describe("Files or folders"),
    into: documentId.optional().describe("A folder of the source to put them in"),
    dryRun: z.boolean().optional().describe("Report what would happen, and save nothing"),
  }),
  risk: "write",
  idempotent: true,
  openWorld: false,
  positional: ["paths"],
  examples: [{ description: "One file", args: { paths: ["notes.md"] } }],
  handler: async (args, ctx) => (await import("./import-files.js")).importFiles(args, ctx),
  render: ({ imported, skipped, failed, dryRun }: Imported) =>
    [
      ...imported.map(({ documentId: id }) => `${dryRun ? "Would import" : "Imported"} ${id}`),
      ...skipped.map(({ file, documentId: id }) => `Skipped ${file}: the document ${JSON.stringify(id)} exists`),
      ...failed.map(({ file, message }) => `Failed ${file}: ${message}`),
    ].join("\n"),
  exitCode: ({ skipped, failed }: Imported) => failed[0]?.exitCode ?? (skipped.length > 0 ? EXIT.conflict : EXIT.ok),
});

export const exportTool = defineTool({
  name: "export",
  only: "cli",
  title: "Export a document as Markdown or HTML",
  description:
    "Print a document as Markdown, or as a web page in which nothing can run. Losses are reported on stderr.",
  input: z.object({
    documentId,
    format: z.enum(["markdown", "html"]).default("markdown").describe("What to print"),
    plain: z.boolean().optional().describe("Markdown without tags for underline, colours and the like"),
  }),
  risk: "read",
  openWorld: false,
  positional: ["documentId"],
  examples: [{ description: "As a web page", args: { documentId: "notes", format: "html" } }],
  async handler({ documentId: id, format, plain }, ctx) {
    if (plain && format === "html") throw new UsageError("--plain is for Markdown only.", { path: "/plain" });
    const html = format === "html" ? await import("../markdown/export-html.js") : undefined;
    const { exportMarkdown } = await import("../markdown/export.js");
    const { sourceOf } = await import("../markdown/source/view.js");
    const warnings: Warning[] = [];
    const warn: Warn = (code, message, where) => warnings.push({ code, message, ...where });
    const text = await (await ctx.handles()).look(ctx.caller(ctx), { documentId: id }, ({ doc, catalog }) => {
      const source = catalog.rules.isMarkdown ? sourceOf(doc, doc.children(null)) : undefined;
      return html
        ? html.exportHtml(doc, catalog, id, warn, source)
        : (source ?? exportMarkdown(doc, catalog, !plain, warn));
    });
    for (const { message, ...fields } of warnings) ctx.log(message, fields);
    return { documentId: id, format, text, warnings };
  },
  render: ({ text }: { text: string }) => text,
});
