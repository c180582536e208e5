import { readFileSync } from "node:fs";
import { Schema } from "prosemirror-model";
import { catalogs } from "../../src/dialects/index.js";
import type { Block } from "../../src/document/model.js";
import { declaredVocabulary } from "../../src/prosemirror/declared.js";
import { randomCommand } from "../prosemirror/random-edits.js";
import { corpusFiles } from "../support/corpus-text.js";
import type { Loose } from "../support/folder.js";
import { samples } from "../support/samples.js";
import { type Edit, editAndUndo, type Snapshot } from "./edits.js";
import { checkJson, commandFor, isInChangedLayout, lastingInLayout, openJson, parsed } from "./json-file.js";
import { mutate, PLANTED, planted, spellJson } from "./random-json.js";
import { check, checkSame, same, type Trial } from "./trial.js";

// Tiptap's and BlockNote's files, which hold a tree of nodes.

const printed = JSON.parse(readFileSync("fixtures/tiptap-schema.json", "utf8"));
const schema = new Schema(printed);
const [INFERRED, DECLARED] = [catalogs(), catalogs([], {}, { declared: declaredVocabulary(printed) })];

const topOf = (root: Loose): Loose[] => root.blocks ?? root.content ?? root;
const inCorpus = (isBlockNote: boolean) =>
  corpusFiles("prosemirror")
    .sort()
    .flatMap(([name, text]) => (name.startsWith("blocknote") === isBlockNote ? [topOf(parsed(text))] : []))
    .map((nodes) => (Array.isArray(nodes) ? nodes.filter((node) => JSON.stringify(node).length < 2000) : []))
    .filter((nodes) => nodes.length > 0);
const CORPUS = { tiptap: inCorpus(false), blocknote: inCorpus(true) };

function loads(text: string): boolean {
  try {
    schema.nodeFromJSON(parsed(text)).check();
    return true;
  } catch {
    return false;
  }
}

/** The letters of every `text` in a value, in order. */
function lettersIn(value: Loose): string {
  if (typeof value !== "object" || value === null) return "";
  const own = typeof value.text === "string" ? value.text : typeof value.code === "string" ? value.code : "";
  const held = Array.isArray(value)
    ? value
    : [value.text, value.blocks, value.content, value.rows, value.cells, value.children];
  return own.replace(/\s/g, "") + held.map(lettersIn).join("");
}

const lettersOf = ({ text, blocks }: Snapshot) => ({
  file: lettersIn(parsed(text)),
  blocks: lettersIn(Array.from(blocks.values(), ({ data }) => data)),
});

/** BlockNote makes one paragraph of all that a cell holds. */
const mayGainLines = ({ parent }: Block, { before, warnings }: Edit) =>
  before.blocks.get(parent ?? "")?.type === "table" && warnings.includes("CORRECTED");

function checkOtherBytes(edit: Edit, even: boolean): void {
  // An item whose list is split is indented as its new list is, which differs only in an uneven file.
  const mayIndent = !even && !edit.commands.every(({ name }) => name.startsWith("text."));
  const spelt = (text = "") => (mayIndent ? text.replace(/\s/g, "") : text);
  const { before, after, touched, holders } = edit;
  for (const [id, block] of before.blocks) {
    if (touched.has(id) || holders.has(id) || block.source === undefined || isInChangedLayout(block, edit)) continue;
    // An item that has become the first of its list is written again.
    if (!same(block.data.start, after.blocks.get(id)?.data.start)) continue;
    const isKept =
      spelt(after.blocks.get(id)?.source) === spelt(block.source) && spelt(after.text).includes(spelt(block.source));
    check(isKept, "bytes of an untouched block changed", { id });
  }
}

export async function fuzzNodeFile(trial: Trial, dialect: "tiptap" | "blocknote"): Promise<void> {
  const all = (trial.chance(0.4) && trial.pick(CORPUS[dialect])) || topOf(samples[dialect]);
  const nodes = trial.some(3, () => structuredClone(trial.pick(all)));
  const isIntact = trial.chance(0.55);
  // Two picks of one block would share an id.
  const top = planted(
    trial,
    nodes.filter(({ id }, at) => !isIntact || !id || nodes.findIndex((one) => one.id === id) === at),
  );
  const root = dialect === "tiptap" ? { type: "doc", content: top } : trial.pick([top, top, { blocks: top }]);
  if (!isIntact) trial.some(2, () => mutate(trial, root));
  const { text, even } = spellJson(trial, root);
  const hasSchema = dialect === "tiptap" && trial.chance(0.5);
  if (hasSchema) trial.note("schema", "fixtures/tiptap-schema.json");
  const file = openJson(trial, text, (hasSchema ? DECLARED : INFERRED)[dialect]);
  if (!file) return;
  await editAndUndo(trial, file, {
    // A list is no block, so the history has the values of its own keys and not their text.
    restoresBytes: () => even && isIntact && !top.some((node) => PLANTED in node && /list$/i.test(node.type)),
    isSound: (before) => isIntact && before.blocks.size > 0 && (!hasSchema || loads(before.text)),
    command: (blocks) =>
      blocks.length > 0 && trial.chance(0.5) ? randomCommand(blocks, trial.random) : commandFor(trial, blocks, dialect),
    lasting(block, edit) {
      const { id, type, parent, data, tunes } = block;
      if (mayGainLines(block, edit)) return undefined;
      if (isInChangedLayout(block, edit)) return lastingInLayout(block);
      // Where a list starts depends on the items around it, and a table's data lists the blocks in its cells.
      const own = type === "table" && edit.holders.has(id) ? undefined : { ...data, start: undefined };
      return { id, type, parent, data: own, tunes: { ...tunes, startsList: undefined } };
    },
    judge(edit) {
      checkJson(edit, isIntact);
      checkOtherBytes(edit, even);
      const [before, after] = [lettersOf(edit.before), lettersOf(edit.after)];
      if (same(before.file, before.blocks))
        checkSame(after.file, after.blocks, "the file has other text than its blocks");
      if (!hasSchema || !loads(edit.before.text)) return;
      trial.count("saves that prosemirror-model checked");
      check(loads(edit.after.text), "prosemirror-model refuses the saved file");
    },
  });
}
