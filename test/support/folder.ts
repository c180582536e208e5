import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { markdownExtension } from "../../src/formats/choose-format.js";

export { command } from "./command.js";

// biome-ignore lint/suspicious/noExplicitAny: tests reach into results and documents freely.
export type Loose = any;

/** A scratch folder of documents, with a data folder beside it. Strings and buffers are written as they are. */
export function folder(documents: Record<string, unknown> = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "coscribe-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const [dir, dataDir] = [join(root, "docs"), join(root, "data")];
  mkdirSync(dir);
  const path = (id: string) => join(dir, markdownExtension(id) ? id : `${id}.json`);
  const write = (id: string, content: unknown) => {
    mkdirSync(dirname(path(id)), { recursive: true });
    const raw = typeof content === "string" || Buffer.isBuffer(content);
    writeFileSync(path(id), raw ? content : `${JSON.stringify(content, null, 2)}\n`);
  };
  for (const [id, content] of Object.entries(documents)) write(id, content);
  const text = (id: string) => readFileSync(path(id), "utf8");
  const json = (id: string): Loose => JSON.parse(text(id).replace(/^\uFEFF/, ""));
  /** Changes a document as a person's editor would. */
  const edit = (id: string, change: (document: Loose) => unknown) => {
    const document = json(id);
    change(document);
    write(id, document);
  };
  const env = { COSCRIBE_SOURCE: `files:${dir}`, COSCRIBE_DATA_DIR: dataDir };
  return { root, dir, dataDir, env, path, write, text, json, edit };
}

export type Folder = ReturnType<typeof folder>;

/** A Blok 2 paragraph. */
export function p(id: string, text: string | object[], rest: object = {}) {
  return { id, type: "paragraph", data: { text: typeof text === "string" ? (text ? [{ text }] : []) : text }, ...rest };
}
