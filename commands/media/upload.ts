import { constants } from "node:fs";
import { open, realpath } from "node:fs/promises";
import { basename, isAbsolute, relative, resolve, sep } from "node:path";
import mime from "mime";
import * as z from "zod";
import { RULES } from "../../src/dialects/index.js";
import { withArticle } from "../../src/document/article.js";
import { builtInType } from "../../src/document/dialect.js";
import { beyondDialect, CoscribeError } from "../../src/document/errors.js";
import { type Command, defineCommand } from "../../src/plan/command.js";
import { placement } from "../../src/plan/place.js";
import { messageOf } from "../../src/toolkit/errors.js";
import { invalid } from "../actions.js";
import { createMedia, MEDIA_KINDS, type MediaKind } from "./index.js";

type Uploaded = { url: string; fileName?: string; size?: number; mimeType?: string };

export interface Uploads {
  uploader: {
    uploadByFile(file: File, context: { kind: MediaKind; tool: string }): Uploaded | Promise<Uploaded>;
    /** Accepted as in Blok, and never called: Coscribe fetches no agent's URL. */
    uploadByUrl?: unknown;
  };
  /** Lets agents send a `path` under this folder. Stdio only. */
  root?: string;
  limits?: Partial<Record<MediaKind, { types?: string | string[]; maxSize?: number }>>;
}

const MIB = 1024 * 1024;

function checkType(kind: MediaKind, fileName: string, stated: string | undefined, { limits }: Uploads): string {
  // A name with no dot would otherwise be read as an extension.
  const type = (fileName.includes(".") && mime.getType(fileName)) || "application/octet-stream";
  if (stated !== undefined && stated.toLowerCase() !== type)
    throw invalid(`The name says ${type}, and mimeType says ${stated}.`, "/mimeType");
  const allowed = [limits?.[kind]?.types ?? (kind === "file" ? "*/*" : `${kind}/*`)]
    .flat()
    .flatMap((types) => types.split(/\s*,\s*/));
  const admits = (pattern: string): boolean =>
    [type, `${type.split("/")[0]}/*`, "*/*", "*"].includes(pattern) ||
    (pattern.startsWith(".") && fileName.toLowerCase().endsWith(pattern));
  if (allowed.some(admits)) return type;
  throw invalid(`A file of the type ${type} is not allowed here; ${allowed.join(", ")} are.`, "/fileName");
}

function checkSize(size: number, limit: number, path: string): void {
  if (size > limit) throw invalid(`The file has ${size} bytes, past the limit of ${limit}.`, path);
  if (size === 0) throw invalid("The file is empty.", path);
}

function decoded(data: string, limit: number): Buffer {
  const text = data.replace(/^data:[^,]*;base64,/, "").replace(/\s+/g, "");
  checkSize(Buffer.byteLength(text, "base64"), limit, "/data");
  if (/[^\w+/-]/.test(text.replace(/==?$/, ""))) throw invalid("data is not base64.", "/data");
  return Buffer.from(text, "base64");
}

async function readUnder(root: string | undefined, path: string, limit: number): Promise<Buffer> {
  if (root === undefined) throw invalid("This server reads no paths. Send data and fileName.", "/path");
  const base = await realpath(root);
  // A file outside and a missing one get one answer, so that nothing is learnt of the rest of the disk.
  const real = await realpath(resolve(base, path)).catch(() => undefined);
  const inside = real === undefined ? ".." : relative(base, real);
  if (real === undefined || isAbsolute(inside) || inside.split(sep)[0] === "..")
    throw invalid("The path is not a file under the upload root.", "/path");
  const file = await open(real, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
  try {
    const stats = await file.stat();
    if (!stats.isFile()) throw invalid("The path is not a regular file.", "/path");
    checkSize(stats.size, limit, "/path");
    return await file.readFile();
  } finally {
    await file.close();
  }
}

function uploadCommand(kind: MediaKind, uploads: Uploads | undefined): Command {
  return defineCommand({
    name: `${kind}.uploadFile`,
    summary: `Upload a file and insert it as a new ${kind} block: base64 data with a fileName, or a path under the upload root.`,
    args: z.object({
      data: z.string().optional(),
      fileName: z.string().min(1).max(255).optional(),
      path: z.string().optional(),
      mimeType: z.string().optional(),
      ...placement,
    }),
    result: "{id, childIds}",
    example: { data: "c2VlZHM=", fileName: `bed.${{ image: "png", video: "mp4", audio: "mp3", file: "txt" }[kind]}` },
    alone: true,
    creates: true,
    unavailable: uploads ? undefined : { reason: "host", message: "this server has no uploader. Insert media by URL." },
    async effect({ data, path, fileName: given, mimeType: stated }, context): Promise<Uploaded> {
      const settings = uploads as Uploads;
      if ((data === undefined) === (path === undefined)) throw invalid("Give either data or path.");
      const fileName = basename((given ?? path ?? "").replaceAll("\\", "/"));
      if (!fileName) throw invalid("data needs a fileName.", "/fileName");
      const type = checkType(kind, fileName, stated, settings);
      const limit = settings.limits?.[kind]?.maxSize ?? (kind === "video" ? 100 : 30) * MIB;
      const bytes = data === undefined ? await readUnder(settings.root, path ?? "", limit) : decoded(data, limit);
      const rules = await context.look((doc) => RULES[doc.dialect]);
      if ((kind === "video" || kind === "audio") && !builtInType(rules, kind))
        throw beyondDialect(rules, `${withArticle(kind)} block`);
      if (context.dryRun) return { url: encodeURIComponent(fileName), fileName };
      try {
        const uploaded = await settings.uploader.uploadByFile(new File([bytes], fileName, { type }), {
          kind,
          tool: kind,
        });
        if (typeof uploaded?.url !== "string") throw new Error("it gave no url");
        context.orphan({ kind, url: uploaded.url });
        return uploaded;
      } catch (cause) {
        throw new CoscribeError("TOOL_ACTION_FAILED", `The uploader failed: ${messageOf(cause)}`, { cause });
      }
    },
    run(draft, { parentId, position }, { url, fileName, size, mimeType }) {
      return createMedia(
        draft,
        { type: kind, data: { url, fileName, ...(kind === "file" && { size, mimeType }) } },
        { parentId, position },
      );
    },
  });
}

export function uploadCommands(uploads: Uploads | undefined): Command[] {
  return MEDIA_KINDS.map((kind) => uploadCommand(kind, uploads));
}
