import { type Dirent, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, parse, resolve } from "node:path";
import * as z from "zod";
import { CoscribeError, type Warning } from "../document/errors.js";
import { MAX_DOCUMENT_BYTES } from "../document/limits.js";
import { importMarkdown } from "../markdown/import.js";
import type { Batch } from "../plan/batch.js";
import { defineCommand } from "../plan/command.js";
import { insertNodes } from "../plan/insert.js";
import { asToolError, EXIT, messageOf, NotFoundError, UsageError } from "../toolkit/errors.js";
import type { HandlerContext } from "../toolkit/tool.js";
import type { Engine } from "./context.js";

interface NoteFile {
  file: string;
  documentId: string;
}

/** A file to import, or with `problem` something that is reported in its place. */
type Found = NoteFile & { problem?: Error };

export interface Imported {
  imported: (NoteFile & { warnings: Warning[] })[];
  /** The files whose document exists already. */
  skipped: NoteFile[];
  failed: (NoteFile & { code: string; message: string; exitCode: number })[];
  dryRun?: boolean;
}

const MARKDOWN = /\.(md|markdown|mdown|mkd)$/i;

/** Makes a document of each file. One that fails does not stop the others. */
export async function importFiles(
  { paths, into, dryRun }: { paths: string[]; into?: string; dryRun?: boolean },
  ctx: Engine & HandlerContext,
): Promise<Imported> {
  const prefix = into ? into.replace(/\/*$/, "/") : "";
  const files = withClashes(paths.flatMap((path) => filesAt(path, prefix)));
  const [handles, caller] = [await ctx.handles(), ctx.caller(ctx)];
  const result: Imported = { imported: [], skipped: [], failed: [], ...(dryRun && { dryRun }) };
  for (const [index, { problem, ...note }] of files.entries()) {
    const progress = { ...note, done: index + 1, total: files.length };
    try {
      if (problem) throw problem;
      const executed = await handles.create(caller, note.documentId, batchFor(readText(note.file)), dryRun);
      const warnings = (executed?.warnings ?? []).map(({ code, message }) => ({ code, message }));
      if (executed) result.imported.push({ ...note, warnings });
      else result.skipped.push(note);
      ctx.log(executed ? (dryRun ? "would import" : "imported") : "skipped: the document exists", progress);
      for (const { code, message } of warnings) ctx.log(message, { code, file: note.file });
    } catch (error) {
      const { code, message, exitCode } = asToolError(error);
      result.failed.push({ ...note, code, message, exitCode: exitCode || EXIT.unexpected });
      ctx.log(`failed: ${message}`, { ...progress, code });
    }
  }
  return result;
}

/** Marks a file as failed if an earlier one gets the same document id, so that it is not reported as merely skipped. */
function withClashes(files: Found[]): Found[] {
  const firsts = new Map<string, string>();
  return files.flatMap((found) => {
    if (found.problem) return [found];
    const first = firsts.get(found.documentId);
    if (first === undefined) {
      firsts.set(found.documentId, found.file);
      return [found];
    }
    if (resolve(first) === resolve(found.file)) return [];
    const message = `The id ${JSON.stringify(found.documentId)} goes to ${first}; rename this file, or import it with --into.`;
    return [{ ...found, problem: new CoscribeError("CONFLICT", message, { retryable: false }) }];
  });
}

function filesAt(path: string, prefix: string): Found[] {
  if (!existsSync(path))
    throw new NotFoundError(`There is no file or folder ${JSON.stringify(path)}.`, { path: "/paths" });
  const found = statSync(path).isDirectory() ? filesIn(path, prefix) : [noteFile(path, prefix)];
  if (found.length > 0) return found;
  throw new NotFoundError(`The folder ${JSON.stringify(path)} holds no Markdown files (.md).`, { path: "/paths" });
}

/** Skips hidden folders, such as `.git` and `.obsidian`, and linked folders, which could form a cycle. */
function filesIn(folder: string, prefix: string): Found[] {
  let entries: Dirent[];
  try {
    entries = readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    const problem = new UsageError(`The folder cannot be read: ${messageOf(error)}.`);
    return [{ file: folder, documentId: prefix, problem }];
  }
  return entries
    .filter(({ name }) => !name.startsWith(".") && name !== "node_modules")
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return filesIn(path, `${prefix}${entry.name}/`);
      return MARKDOWN.test(entry.name) ? [noteFile(path, prefix)] : [];
    });
}

function noteFile(file: string, prefix: string): NoteFile {
  // macOS may return names with decomposed accents, which would not match an id that someone types.
  return { file, documentId: (prefix + parse(file).name).normalize("NFC") };
}

function readText(file: string): string {
  // Any text is valid Markdown, so a block document would come out as paragraphs of JSON.
  if (/\.json$/i.test(file)) {
    throw new UsageError(
      "It is JSON, not Markdown. Put a block document in the source's folder, or use `coscribe copy`.",
    );
  }
  let text: string;
  try {
    const stats = statSync(file);
    if (!stats.isFile()) throw new Error("it is not a regular file");
    if (stats.size > MAX_DOCUMENT_BYTES) throw new Error("it is past the limit of 64 MiB");
    text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    const why = error instanceof TypeError ? "it is not UTF-8 text; save it as UTF-8" : messageOf(error);
    throw new UsageError(`The file cannot be read: ${why}.`);
  }
  if (text.includes("\0")) throw new UsageError("The file holds NUL bytes, so it is not UTF-8 text; save it as UTF-8.");
  return text;
}

/** An internal command that agents cannot call. It lets an import be saved and undone like any other batch. */
const fill = defineCommand({
  name: "markdown.import",
  summary: "Fill a new document from a Markdown file.",
  args: z.object({ markdown: z.string() }),
  run(draft, { markdown }) {
    const { title, nodes } = importMarkdown(markdown, draft, draft.catalog, draft.warn);
    if (title) draft.setPage("title", title);
    // Give an empty note one paragraph, since a batch that changes nothing would not create the document.
    const blocks = nodes.length > 0 || title ? nodes : [{ type: "paragraph" }];
    insertNodes(draft, blocks, { parent: null, after: null }, { trusted: true });
    return {};
  },
});

function batchFor(markdown: string): Batch {
  return { steps: [{ command: fill, args: { markdown }, ref: undefined }], writes: true, warnings: [] };
}
