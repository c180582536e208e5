import type { Catalog } from "../../src/document/catalog.js";
import type { DocumentFile } from "../../src/document/format.js";
import type { Block, Dialect } from "../../src/document/model.js";
import { chooseDialect, guessDialect, signsOf } from "../../src/formats/choose-dialect.js";
import { FORMATS } from "../../src/formats/index.js";
import { exportMarkdown } from "../../src/markdown/export.js";
import type { Loose } from "../support/folder.js";
import { generators, randomCommand } from "../support/random-commands.js";
import type { Edit, Snapshot } from "./edits.js";
import { FRAGILE, PLANTED } from "./random-json.js";
import { check, checkRefusal, same, type Trial } from "./trial.js";

// What holds for every dialect that is stored as JSON.

/** Undefined for a text that is not JSON. */
export function parsed(text: string): Loose {
  try {
    return JSON.parse(text.replace(/^\uFEFF/, ""));
  } catch {
    return undefined;
  }
}

/** Opens a file as the engine would under `--dialect`. Undefined if it is refused, or has become another dialect's. */
export function openJson(trial: Trial, text: string, catalog: Catalog): DocumentFile | undefined {
  trial.note(catalog.dialect, text);
  const [bytes, format] = [Buffer.from(text), FORMATS[catalog.dialect]];
  let file: DocumentFile;
  try {
    if (trial.chance(0.2)) format.describe(bytes);
    const content = format.parse(bytes);
    const signs = signsOf(content);
    const { dialect } = chooseDialect(signs, catalog.dialect) ?? guessDialect(signs as Loose);
    if (dialect !== catalog.dialect) return undefined;
    file = content.open(catalog);
  } catch (error) {
    checkRefusal(error);
    trial.count("refused");
    check((error.details?.reason === "json") === (parsed(text) === undefined), "JSON.parse disagrees", error.message);
    return undefined;
  }
  check(parsed(text) !== undefined, "invalid JSON opened");
  trial.count("opened");
  if (trial.chance(0.5)) exportMarkdown(file, file.catalog, true, () => {});
  return file;
}

/** A command for blocks whose data may be damaged, which the generators of actions do not expect. */
export function commandFor(trial: Trial, blocks: Block[], dialect: Dialect): object {
  const scene = { random: trial.random, dialect, rows: blocks.map((block) => ({ ...block, parentId: block.parent })) };
  try {
    return randomCommand(scene, trial.chance(0.5) ? generators : undefined);
  } catch {
    return randomCommand({ ...scene, rows: [] }, generators);
  }
}

/** Deleting or moving a column's last block takes the column away, and may take the others out of theirs. */
export function isInChangedLayout(block: Block, { before, after }: Edit): boolean {
  const partsOf = (layout: string, { blocks }: Snapshot) =>
    [...blocks.values()].flatMap(({ id, parent }) => (parent === layout ? [id] : []));
  const hasChanged = ({ id, type }: Block) =>
    /^(column_list|tabs)$/.test(type) && !same(partsOf(id, before), partsOf(id, after));
  const isIn = (blocks: Map<string, Block>, one = blocks.get(block.id)): boolean =>
    !!one && (hasChanged(one) || (one.parent !== null && isIn(blocks, blocks.get(one.parent))));
  return isIn(before.blocks) || isIn(after.blocks);
}

/** Whatever becomes of a layout and its columns, the blocks in them stay, and keep their text. */
export const lastingInLayout = ({ id, type, data }: Block) =>
  /^(column_list|column|tabs|tab)$/.test(type) ? undefined : { id, type, text: data.text };

const PLANTS = new RegExp(
  `"${PLANTED}": ?(?:${FRAGILE.map((text) => text.replace(/[\\.+{}]/g, "\\$&")).join("|")})`,
  "g",
);

/** The new file is JSON with the same ends, and an edit of text has respelt no value beside that text. */
export function checkJson({ commands, before, after }: Edit, isIntact: boolean): void {
  check(parsed(after.text) !== undefined, "the saved file is not JSON");
  const ends = (text: string) => `${/^\s*/.exec(text)?.[0]}…${text.slice(text.trimEnd().length)}`;
  check(ends(before.text) === ends(after.text), "the white space around the root changed");
  // Damage may have copied a planted value into the text.
  if (!isIntact || !commands.every(({ name }) => name.startsWith("text."))) return;
  check(
    String(before.text.match(PLANTS)) === String(after.text.match(PLANTS)),
    "an edit of text respelt another value",
  );
}
