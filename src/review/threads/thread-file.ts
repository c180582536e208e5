import * as z from "zod";
import type { Thread } from "../../document/threads/thread.js";

const VERSION = 1;

const offset = z.number().int().min(0);
const flag = z.literal(true).optional();
const text = z.string().transform((value) => value.toWellFormed());

const stored = z.object({
  version: z.literal(VERSION),
  resolved: z.boolean(),
  anchors: z.array(
    z.object({
      blockId: z.string(),
      field: z.string(),
      start: offset,
      end: offset,
      quote: z.object({ before: text, exact: text, after: text }),
      wholeBlock: flag,
      detached: flag,
    }),
  ),
  comments: z
    .array(
      z.object({
        id: z.string(),
        author: z.object({ id: z.string(), name: text }),
        time: z.string(),
        edited: z.string().optional(),
        text,
      }),
    )
    .min(1),
});

/** A thread as it is stored, in a file or in the state. It leaves out the hints that only this machine can use. */
export function printThread({ resolved, anchors, comments }: Thread): string {
  return `${JSON.stringify(stored.parse({ version: VERSION, resolved, anchors, comments }), null, 2)}\n`;
}

/** The thread, or why it cannot be read. */
export function parseThread(id: string, body: string): Thread | string {
  let json: { version?: unknown } | null;
  try {
    json = JSON.parse(body.replace(/^\uFEFF/, ""));
  } catch {
    return "it is not valid JSON in UTF-8";
  }
  if (typeof json?.version === "number" && json.version > VERSION) return "a later release of Coscribe wrote it";
  const { data, error } = stored.safeParse(json);
  if (!data) return `its ${error.issues[0]?.path.join(".") || "content"} is not valid`;
  return { id, resolved: data.resolved, anchors: data.anchors, comments: data.comments };
}
