import { type Catalog, textOf } from "../../src/document/catalog.js";
import type { Block } from "../../src/document/model.js";
import type { Loose } from "../support/folder.js";
import type { Edit } from "./edits.js";
import { check, checkSame, type Trial } from "./trial.js";

// What the everyday commands should do, worked out on plain strings.

const plain = (rich: Loose): string =>
  typeof rich === "string" ? rich : rich.map(({ text }: Loose) => text ?? "\uFFFC").join("");

/** Checks that a batch of one command did to its block what was asked. */
export function checkAsked(trial: Trial, edit: Edit, result: Loose, catalog: Catalog): void {
  const [{ name, args }] = edit.commands;
  const [old, now] = [edit.before.blocks.get(args.id), edit.after.blocks.get(args.id)];
  const textIn = (block: Block | undefined, wanted = args.field) => {
    const field = block && catalog.fields(block).find((one) => one.name === wanted);
    return block && field ? textOf(block, field) : [];
  };
  // Only a warning excuses lost white space.
  const shown = (text: string) => (edit.warnings.includes("CORRECTED") ? text.replace(/\s/g, "") : text);
  const checkText = (found: Loose, wanted: string) => {
    trial.count("texts compared with what was asked");
    checkSame(shown(plain(found)), shown(wanted), `${name} wrote other text`);
  };
  if (name === "block.delete") check(!now, "block.delete left its block");
  // BlockNote joins a new paragraph in a cell to the one that is there.
  const isJoined = edit.warnings.includes("CORRECTED") && edit.after.blocks.size === edit.before.blocks.size;
  if (name === "block.insert" && args.data?.text !== undefined && !isJoined)
    checkText(textIn(edit.after.blocks.get(result.id), "text"), plain(args.data.text));
  if (name === "block.move" && old?.type !== "list" && now?.type === old?.type)
    checkSame(now?.data, old?.data, "block.move changed its block");
  // A paragraph that is left with only a picture becomes an image.
  if (!name.startsWith("text.") || !args.field || (now && now.type !== old?.type)) return;

  const had = plain(textIn(old));
  const { start, end } = args.range ?? { start: args.at, end: args.at };
  const written = name === "text.format" ? had.slice(start, end) : plain(args.text ?? args.with ?? "");
  checkText(textIn(now), had.slice(0, start) + written + had.slice(end));
  if (!args.set || edit.warnings.length > 0) return;
  const [mark] = Object.keys(args.set);
  const marked = (block: Block | undefined): boolean[] =>
    textIn(block).flatMap(({ text = " ", marks = {} }) => Array(text.length).fill(mark in marks));
  const visible = (flags: boolean[]) => flags.filter((_, at) => /[^\s\uFFFC]/.test(had[at]));
  const wanted = marked(old).map((has, at) => has || (at >= start && at < end));
  checkSame(visible(marked(now)), visible(wanted), "text.format marked other text");
}
