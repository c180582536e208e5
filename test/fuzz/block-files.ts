import { readFileSync } from "node:fs";
import { parseTree } from "jsonc-parser";
import { catalogs } from "../../src/dialects/index.js";
import type { Dialect } from "../../src/document/model.js";
import { corpusFiles } from "../support/corpus-text.js";
import type { Loose } from "../support/folder.js";
import { samples } from "../support/samples.js";
import { type Edit, editAndUndo, type Snapshot, snapshotOf } from "./edits.js";
import { checkJson, commandFor, isInChangedLayout, lastingInLayout, openJson, parsed } from "./json-file.js";
import { mutate, planted, spellJson } from "./random-json.js";
import { check, checkSame, type Trial } from "./trial.js";

// Blok's and Editor.js's files, which hold a flat list of blocks.

const CATALOGS = catalogs();
const fixture = (name: string) => JSON.parse(readFileSync(`fixtures/samples/${name}.json`, "utf8"));
const inCorpus = (folder: string, prefix = "") =>
  corpusFiles(folder)
    .sort()
    .flatMap(([name, text]) => (name.startsWith(prefix) && parsed(text)?.blocks?.length ? [parsed(text)] : []));

const DOCUMENTS = {
  blok2: [[samples.blok2, fixture("notes")], inCorpus("blok", "v2")],
  blok1: [[samples.blok1], inCorpus("blok", "v1")],
  editorjs: [[samples.editorjs, fixture("post")], inCorpus("editorjs")],
};

/** A few neighbouring top-level blocks of a document, with all that they hold. */
function excerpt(trial: Trial, root: Loose): Loose {
  const top = root.blocks.filter((block: Loose) => !block.parent);
  const start = trial.upTo(top.length);
  const kept = new Set<Loose>(top.slice(start, start + 1 + trial.upTo(4)));
  for (const { id } of kept) for (const block of root.blocks) if (id && block.parent === id) kept.add(block);
  return structuredClone({ ...root, blocks: root.blocks.filter((block: Loose) => kept.has(block)) });
}

/** The text of each block, and of all that is around them, as a general JSON parser finds them. */
function partsOf(text: string): { blocks: string[]; shell: string } {
  const json = text.replace(/^\uFEFF/, "");
  const list = parseTree(json)?.children?.findLast((pair) => pair.children?.[0].value === "blocks")
    ?.children?.[1] as Loose;
  return {
    blocks: list.children.map(({ offset, length }: Loose) => json.slice(offset, offset + length)),
    shell: json.slice(0, list.offset) + json.slice(list.offset + list.length),
  };
}

function checkOtherBytes(edit: Edit, opened: Snapshot): void {
  const { before, after, touched, holders, commands } = edit;
  const [old, now] = [partsOf(before.text), partsOf(after.text)];
  if (!commands.some(({ name }) => name.startsWith("doc.")))
    checkSame(now.shell, old.shell, "bytes around the blocks changed");
  checkSame(
    Array.from(after.blocks.values(), ({ source }) => source).sort(),
    now.blocks.toSorted(),
    "the blocks were cut elsewhere",
  );
  for (const [id, block] of before.blocks) {
    if (touched.has(id) || holders.has(id) || isInChangedLayout(block, edit)) continue;
    const [was, source, first] = [block, after.blocks.get(id), opened.blocks.get(id)].map((one) => one?.source ?? "{}");
    if (source === was) continue;
    // A block that lacks an id of its own may have to be given one. Once that is needless, it may get its first bytes back.
    const isPinned = JSON.parse(source).id === id && JSON.parse(was).id !== id;
    const isUnpinned = source === first && JSON.parse(was).id === id && JSON.parse(source).id !== id;
    const kind = "bytes of an untouched block changed";
    check(isPinned || isUnpinned, kind, { id });
    checkSame(membersBesideId(source), membersBesideId(was), kind);
  }
}

/** The text of each of an object's members but `id`. */
function membersBesideId(json: string): string[] {
  const members = parseTree(json)?.children?.filter((pair) => pair.children?.[0].value !== "id") ?? [];
  return members.map(({ offset, length }) => json.slice(offset, offset + length));
}

export async function fuzzBlockFile(trial: Trial, dialect: Dialect): Promise<void> {
  const sets: Loose[][] = DOCUMENTS[dialect].filter((set: Loose[]) => set.length > 0);
  const root = excerpt(trial, trial.pick(trial.pick(sets)));
  root.blocks = planted(trial, root.blocks);
  let isIntact = true;
  for (; trial.chance(0.4); isIntact = false) mutate(trial, root);
  const { text, even } = spellJson(trial, root);
  const file = openJson(trial, text, CATALOGS[dialect]);
  if (!file) return;
  const opened = snapshotOf(file);
  await editAndUndo(trial, file, {
    // A title that was removed comes back before the blocks, wherever it stood.
    restoresBytes: (commands) =>
      even && isIntact && !commands.some(({ name, args }) => name === "doc.setTitle" && !args.title),
    command: (blocks) => commandFor(trial, blocks, dialect),
    lasting(block, edit) {
      const { id, type, parent, data, tunes } = block;
      if (isInChangedLayout(block, edit)) return lastingInLayout(block);
      // The data of these two lists the blocks that they hold.
      return {
        id,
        type,
        parent,
        tunes,
        data: /^(table|database)$/.test(type) && edit.holders.has(id) ? undefined : data,
      };
    },
    judge(edit) {
      checkJson(edit, isIntact);
      checkOtherBytes(edit, opened);
    },
  });
}
