import { type Changes, isEmpty } from "../../src/document/changes.js";
import type { DocumentFile } from "../../src/document/format.js";
import { type Block, walk } from "../../src/document/model.js";
import { openFile } from "../../src/formats/index.js";
import type { Loose } from "../support/folder.js";
import { inMemory, said } from "../support/in-memory.js";
import { checkAsked } from "./asked.js";
import { check, checkRefusal, checkSame, same, type Trial } from "./trial.js";

/** A file at one moment, with its blocks in reading order. */
export interface Snapshot {
  text: string;
  blocks: Map<string, Block>;
}

export interface Edit {
  commands: Loose[];
  before: Snapshot;
  after: Snapshot;
  warnings: string[];
  /** The blocks that the commands named or made, with all that they hold. */
  touched: Set<string>;
  /** The blocks that hold a touched one, before or after. */
  holders: Set<string>;
}

/** What a format adds to the properties that hold for all. */
export interface Judges {
  /** One well-formed command for these blocks. */
  command(blocks: Block[]): object;
  /** Throws a `Fault` if the edit broke a property of the format, such as that other bytes stay. */
  judge(edit: Edit): void;
  /** The part of an untouched block that the edit must leave as it was. */
  lasting(block: Block, edit: Edit): unknown;
  /** Whether undoing these commands must give the same bytes, and not only the same blocks. */
  restoresBytes(commands: Loose[]): boolean;
  /** Whether the editor could open the file. An undo may refuse to make it one that it cannot, or add the paragraph it needs. */
  isSound?(snapshot: Snapshot): boolean;
}

export function snapshotOf(file: DocumentFile): Snapshot {
  return { text: file.bytes.toString(), blocks: new Map(Array.from(walk(file), ([block]) => [block.id, block])) };
}

const readings = ({ blocks }: Snapshot) =>
  Array.from(blocks.values(), ({ id, type, parent, data, tunes }) => ({ id, type, parent, data, tunes }));

/** An undo tidies a table's children, unless each is in one cell, and warns if it leaves one out. */
const hasStrayBlocks = ({ blocks }: Snapshot) =>
  [...blocks.values()].some(({ id, parent }) => {
    const table = blocks.get(parent ?? "");
    const cells: Loose[] = [table?.data.content].flat(2);
    return table?.type === "table" && cells.filter((cell) => [cell?.blocks].flat().includes(id)).length !== 1;
  });

/** These find their own blocks, so the ones that they report stand for those that another command names. */
const NAMES_NO_BLOCK = /^(doc\.(replace|setProperties)|markdown\.edit)$/;

function reach(commands: Loose[], changes: Changes, before: Snapshot, after: Snapshot) {
  const touched = new Set([...after.blocks.keys()].filter((id) => !before.blocks.has(id)));
  for (const { name, args } of commands) {
    for (const id of [args.id, args.databaseId, args.from].flat()) touched.add(id);
    if (NAMES_NO_BLOCK.test(name)) for (const { id } of changes.blocks) touched.add(id);
  }
  const parentAt = ({ parentId, position }: Loose) =>
    parentId ?? before.blocks.get(position?.before ?? position?.after)?.parent;
  const holders = new Set<string>(commands.map(({ args }) => parentAt(args)));
  for (const { blocks } of [before, after]) {
    for (const { id, parent } of blocks.values()) if (parent !== null && touched.has(parent)) touched.add(id);
    for (const { id, parent } of [...blocks.values()].reverse())
      if (parent !== null && (touched.has(id) || holders.has(id))) holders.add(parent);
  }
  return { touched, holders };
}

/** Runs a few random batches on a file, judges each, and takes them all back. */
export async function editAndUndo(trial: Trial, file: DocumentFile, judges: Judges): Promise<void> {
  const doc = inMemory(file);
  const done: { before: Snapshot; changes: Changes }[] = [];
  let restoresBytes = true;
  let now = snapshotOf(file);
  for (let left = 1 + trial.upTo(2); left > 0; left--) {
    const before = now;
    const commands = trial.some(trial.chance(0.85) ? 1 : 3, () => judges.command([...before.blocks.values()]));
    trial.note("batch", commands);
    const result = await doc.run(...commands).catch((error) => {
      checkRefusal(error);
      trial.note("refused", error.message);
    });
    if (!result) {
      trial.count("batches refused");
      check(doc.text() === before.text, "a refused batch changed the file");
      continue;
    }
    const { changes, planned, results } = result;
    const after = snapshotOf(file);
    now = after;
    trial.note("saved", after.text);
    trial.count("batches judged");
    const reopened = openFile(file.bytes, file.catalog, JSON.parse(JSON.stringify(file.pins ?? {})));
    checkSame(readings(snapshotOf(reopened)), readings(after), "the saved bytes open as other blocks");
    checkSame(reopened.page(), file.page(), "the saved bytes open with another title");
    checkSame(said(file), planned, "the save differs from the plan");

    const warnings = result.warnings.map(({ code }) => code);
    const edit = { commands, before, after, warnings, ...reach(commands, changes, before, after) };
    const others = (blocks: Map<string, Block>) =>
      [...blocks.values()].flatMap((block) => (edit.touched.has(block.id) ? [] : (judges.lasting(block, edit) ?? [])));
    checkSame(others(after.blocks), others(before.blocks), "an untouched block changed");
    if (commands.length === 1) checkAsked(trial, edit, results[0], file.catalog);
    judges.judge(edit);
    restoresBytes &&= judges.restoresBytes(commands);
    if (!isEmpty(changes)) done.push({ before, changes });
  }
  for (const { before, changes } of done.reverse()) {
    if (hasStrayBlocks(before)) return;
    const isExcused = () => judges.isSound?.(before) === false;
    try {
      doc.undo(changes);
    } catch (error) {
      checkRefusal(error);
      if (error.code !== "CONFLICT" && isExcused()) return;
      throw error;
    }
    trial.note("undone", doc.text());
    trial.count("undos judged");
    const undone = snapshotOf(file);
    const added = [...undone.blocks.values()].filter(({ id }) => !before.blocks.has(id));
    if (added.length > 0 && added.every(({ data }) => same(data, { text: [] })) && isExcused()) return;
    checkSame(readings(undone), readings(before), "an undo gives other blocks");
    check(!restoresBytes || doc.text() === before.text, "an undo gives other bytes");
  }
}
