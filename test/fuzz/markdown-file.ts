import { HtmlRenderer, Parser } from "commonmark";
import type { Block } from "../../src/document/model.js";
import { FORMATS } from "../../src/formats/index.js";
import { fileText, ownText, type Spelling, spellingOf } from "../../src/markdown/source/spelling.js";
import { judged, modelled } from "../formats/markdown/judge.js";
import { markdownFile, stock } from "../formats/markdown/kit.js";
import { randomEdit } from "../formats/markdown/random-edits.js";
import { command } from "../support/command.js";
import { type Edit, editAndUndo, type Snapshot, snapshotOf } from "./edits.js";
import { asSaved, randomMarkdown } from "./random-markdown.js";
import { check, checkSame, same, type Trial } from "./trial.js";

/** What we read as another tool's syntax, or keep as markup since it has no text, and the reference parser as CommonMark. */
const BEYOND_COMMONMARK =
  /[|${]|(?<!!)\[\][([]|~~(?!~)|\[[[^!]|\[[ xX]\]|::|!!!|\?\?\?|=== *"|\t- | \^|^\uFEFF?(---|\+\+\+)|\+-|\\begin|\/\/\//;

/** Where markdown-it and the reference parser disagree with each other, neither can judge. */
function parsersAgree(text: string): boolean {
  const source = text.replace(/^\uFEFF/, "");
  const [first, second] = [stock.render(source), new HtmlRenderer().render(new Parser().parse(source))].map((html) =>
    html.replace(/ \/>/g, ">").replace(/\n/g, ""),
  );
  return first === second;
}

const spelt = (block: Block | undefined) => spellingOf(block) as Spelling;

function checkJoins({ text, blocks }: Snapshot): void {
  const joined = Array.from(blocks.values(), (block) => fileText(spelt(block))).join("");
  if (blocks.size > 0) checkSame(joined, text.replace(/^\uFEFF/, ""), "the blocks' sources do not make the file");
}

/** A link changes with its definition. */
const redefines = ({ before, after, touched }: Edit) =>
  [...touched].some((id) => [before, after].some(({ blocks }) => /^\[.*\]:/s.test(String(blocks.get(id)?.data.text))));

/** A line of attributes goes with the block above it, if that is deleted or moved. */
const isCarried = ({ type, data }: Block, { commands }: Edit) =>
  type === "raw" && /^(\{:|: )/.test(String(data.text)) && !commands.every(({ name }) => name.startsWith("text."));

/** Whether the edit touched, took away or brought a block right before or after this one, or one that holds those. */
function hasNewNeighbour(id: string, { before, after, touched, holders }: Edit): boolean {
  const [old, now] = [before, after].map(({ blocks }) => {
    const ids = [...blocks.keys()];
    return [ids[ids.indexOf(id) - 1], ids[ids.indexOf(id) + 1]];
  });
  return !same(old, now) || old.some((one) => touched.has(one) || holders.has(one));
}

/** A line that was lazy may need more indentation once its item has another number or place. */
const unindented = (text: string) => text.replace(/^[ \t]+/gm, "").trimEnd();

function checkOtherBytes(edit: Edit): void {
  const { before, after, touched, holders, commands } = edit;
  check(before.text.startsWith("\uFEFF") === after.text.startsWith("\uFEFF"), "the byte order mark changed");
  if (commands.some(({ name }) => name === "markdown.edit")) return;
  const onlyText = commands.every(({ name }) => name.startsWith("text.")) && before.blocks.size === after.blocks.size;
  for (const [id, block] of before.blocks) {
    if (touched.has(id) || !after.blocks.has(id)) continue;
    const [old, now] = [spelt(block), spelt(after.blocks.get(id))];
    const kind = "bytes of an untouched block changed";
    if (onlyText && !touched.has(old.after ?? "") && !holders.has(id)) checkSame(fileText(now), fileText(old), kind);
    // To stay apart from a new neighbour, code may need fences and a first rule other signs.
    else if (/^(fence|indented|rule)$/.test(old.kind) && (block.parent !== null || hasNewNeighbour(id, edit))) continue;
    else if (old.kind !== "item" && old.indent === now.indent && !holders.has(id))
      checkSame(ownText(now), ownText(old), kind);
    else checkSame(unindented(now.text), unindented(old.text), kind);
  }
}

function sourceEdit(trial: Trial, text: string): object {
  const start = trial.upTo(text.length);
  const find = text.slice(start, start + 1 + trial.upTo(12)).toWellFormed();
  return command("markdown.edit", { find, with: randomMarkdown(trial).slice(0, trial.upTo(12)).toWellFormed() });
}

const lineFeeds = (text: string) => text.replace(/\r\n?/g, "\n");
const unix = (text: string) => lineFeeds(text.replace(/^\uFEFF/, ""));

function checkSourceEdit({ commands: [{ name, args }, more], before, after }: Edit): void {
  if (name !== "markdown.edit" || more || after.blocks.size === 0 || !unix(before.text).includes(args.find)) return;
  const wanted = unix(before.text).replace(args.find, () => lineFeeds(args.with));
  checkSame(unix(after.text), unix(wanted), "markdown.edit wrote other text");
}

export async function fuzzMarkdownFile(trial: Trial): Promise<void> {
  const [text, mdx] = [asSaved(trial, randomMarkdown(trial)), trial.chance(0.08)];
  trial.note(mdx ? "mdx" : "file", text);
  const doc = markdownFile(text, mdx ? "doc.mdx" : "doc.md");
  trial.count("opened");
  if (trial.chance(0.2)) FORMATS.markdown.describe(doc.file.bytes);
  const judgeReading = (snapshot: Snapshot) => {
    checkJoins(snapshot);
    if (mdx || BEYOND_COMMONMARK.test(snapshot.text)) return;
    // CommonMark gives code the columns that are left of a tab in its prefix, and we count all of that tab as prefix.
    const loosely = (line: string) => (snapshot.text.includes("\t") ? line.replace(/(?<=code |\n)[ \t]+/g, "") : line);
    const [ours, theirs] = [modelled(doc.file), judged(snapshot.text)].map((lines) => lines.map(loosely));
    if (same(ours, theirs)) trial.count("readings that the reference parser confirms");
    else if (parsersAgree(snapshot.text)) checkSame(ours, theirs, "the reference parser reads it otherwise");
  };
  judgeReading(snapshotOf(doc.file));

  const others = [
    () => sourceEdit(trial, unix(doc.text())),
    () =>
      command("doc.replace", { find: trial.pick(["peas", "the", "foo"]), with: trial.pick(["kale", "*a*", "1.", ""]) }),
    () => command("markdown.insert", { markdown: randomMarkdown(trial), position: trial.pick(["start", "end"]) }),
  ];
  await editAndUndo(trial, doc.file, {
    restoresBytes: () => true,
    command: (blocks) => (trial.chance(0.85) ? randomEdit(trial.random, blocks) : trial.pick(others)()),
    lasting(block, edit) {
      const { id, type, parent, data } = block;
      if (isCarried(block, edit)) return undefined;
      return redefines(edit) ? { id, parent } : { id, type, parent, data: { ...data, start: undefined } };
    },
    judge(edit) {
      judgeReading(edit.after);
      checkOtherBytes(edit);
      checkSourceEdit(edit);
    },
  });
}
