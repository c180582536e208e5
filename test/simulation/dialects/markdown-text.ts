import { Parser } from "commonmark";
import type { Loose } from "../../support/folder.js";
import { Failure } from "../failure.js";
import { childrenOf, type Doc, gridOf, kindOf, type Marks, ROOT, type Word } from "../model.js";
import { runsOf } from "./text.js";

/** How one person writes Markdown. */
export interface Habits {
  bullet: string;
  bold: string;
  italic: string;
  eol: string;
  /** Whether items have blank lines between them, and a table's columns are padded to one width. */
  roomy: boolean;
  /** A paragraph's or an item's line ends after this many spaces. */
  wrap?: number;
}

const entity = (char: string): string => `&#${char.codePointAt(0)};`;

function inline(words: Word[], { bold, italic }: Habits): string {
  const [parts, open] = [[] as { text?: string; sign?: string }[], [] as string[][]];
  for (const { text, marks } of [...runsOf(words), { text: "", marks: {} as Marks }]) {
    const wanted = [
      marks.link && ["[", `](${marks.link})`],
      marks.bold && [bold, bold],
      marks.italic && [italic, italic],
    ].filter(Array.isArray);
    const differs = open.findIndex(([, close], at) => close !== wanted[at]?.[1]);
    const closed = differs < 0 ? [] : open.splice(differs).reverse();
    const opened = wanted.slice(open.length);
    open.push(...opened);
    // Emphasis cannot begin or end with a space, so a space at its edge goes outside it.
    const [last, [lead]] = [parts.at(-1), /^ ?/.exec(text) as string[]];
    const trail = last?.text?.endsWith(" ") ? " " : "";
    if (last?.text && trail) last.text = last.text.slice(0, -1);
    parts.push(...closed.map(([, sign]) => ({ sign })), { text: trail + lead });
    if (text === " ") open.length -= opened.length;
    else parts.push(...opened.map(([sign]) => ({ sign })), { text: text.slice(lead.length) });
  }
  const shown = parts.filter(({ text, sign }) => text || sign);
  const touches = (at: number): boolean => /^[*_]/.test(shown[at]?.sign ?? "");
  // A sign with words on both sides acts only between punctuation, which an entity counts as.
  const cramped = (at: number, step: number): boolean => {
    let beyond = at + step;
    while (touches(beyond)) beyond += step;
    const next = shown[beyond];
    return touches(at + step) && !!next && !(step > 0 ? /^ / : / $/).test(next.text ?? "");
  };
  const written = shown.map(({ text, sign }, at) => {
    const chars = [...(text ?? "")];
    const safe = (char: string, index: number): string =>
      char !== " " && ((index === 0 && cramped(at, -1)) || (index === chars.length - 1 && cramped(at, 1)))
        ? entity(char)
        : char;
    return sign ?? chars.map(safe).join("");
  });
  return written.join("").replaceAll("![", "\\![");
}

function linesOf(words: Word[], habits: Habits): string[] {
  let spaces = 0;
  const wrapped = inline(words, habits).replace(/ /g, () => (habits.wrap && ++spaces % habits.wrap === 0 ? "\n" : " "));
  // A number and a full stop would begin a list.
  return wrapped.replace(/^(\d+)\./gm, "$1\\.").split("\n");
}

function tableLines(doc: Doc, id: string, habits: Habits): string[] {
  const [head, ...body] = gridOf(doc, id).map((cells) => cells.map((cell) => inline(doc.texts[cell], habits)));
  const widths = head.map((_, x) => (habits.roomy ? Math.max(3, ...[head, ...body].map((row) => row[x].length)) : 0));
  const rule = widths.map((width) => "-".repeat(width || 3));
  return [head, rule, ...body].map((row) => `| ${row.map((cell, x) => cell.padEnd(widths[x])).join(" | ")} |`);
}

function blockLines(doc: Doc, id: string, habits: Habits): string[] {
  if (kindOf(id) === "table") return tableLines(doc, id, habits);
  if (kindOf(id) === "heading") return [`${"#".repeat(Number(doc.values[id]))} ${inline(doc.texts[id], habits)}`];
  const [first, ...more] = linesOf(doc.texts[id], habits);
  if (kindOf(id) === "paragraph") return [first, ...more];
  const inner = [...more, ...childLines(doc, id, habits)].map((line) => `  ${line}`);
  return [`${habits.bullet} [${doc.values[id] ? "x" : " "}] ${first}`, ...inner];
}

function childLines(doc: Doc, parent: string, habits: Habits): string[] {
  return childrenOf(doc, parent).flatMap((id, at, all) => {
    const inList = kindOf(id) === "item" && kindOf(all[at - 1] ?? parent) === "item";
    return [...(inList && !habits.roomy ? [] : [""]), ...blockLines(doc, id, habits)];
  });
}

export function toMarkdown(doc: Doc, habits: Habits): string {
  const lines = childLines(doc, ROOT, habits).slice(1);
  return lines.map((line) => line.trimEnd() + habits.eol).join("");
}

/** CommonMark counts an emoji as punctuation, which this parser misses if it has two code units. An entity counts too. */
const parse = (markdown: string): Loose => new Parser().parse(markdown.replace(/\p{S}(?<![\0-\uffff])/gu, entity));

function childNodes(node: Loose): Loose[] {
  const all: Loose[] = [];
  for (let child = node?.firstChild; child; child = child.next) all.push(child);
  return all;
}

function segmentsOf(node: Loose, marks: object = {}): { text: string; marks: object }[] {
  return childNodes(node).flatMap((child) => {
    if (child.type === "text") return [{ text: child.literal, marks }];
    if (child.type === "softbreak") return [{ text: " ", marks }];
    const more = { strong: { bold: true }, emph: { italic: true }, link: { link: { href: child.destination } } };
    if (!(child.type in more)) throw new Failure("malformed document", `nobody wrote a ${child.type}`);
    return segmentsOf(child, { ...marks, ...more[child.type] });
  });
}

function tableBlock([head, rule = "", ...body]: string[]): Loose {
  const cellsOf = (line: string): string[] => line.trim().split("|").slice(1, -1);
  if (!/^(\| *-+ *)+\|$/.test(rule) || cellsOf(rule).length !== cellsOf(head).length)
    throw new Failure("malformed document", `"${rule}" does not make "${head}" a table's headings`);
  // A heading holds one line of inline Markdown, as a cell does.
  const content = [head, ...body].map((line) => cellsOf(line).map((cell) => segmentsOf(parse(`# ${cell}`).firstChild)));
  return { type: "table", data: { content } };
}

/** A file's blocks, each with its `children`. CommonMark's reference parser reads all but tables and ticks. */
export function fromMarkdown(file: string): Loose[] {
  const lines = file.split(/\r?\n/);
  const item = (node: Loose): Loose => {
    const [first, ...rest] = childNodes(node);
    const text = segmentsOf(first);
    const [box, tick] = /^\[([ x])\](?: |$)/.exec(text.map((segment) => segment.text).join("")) ?? [];
    if (!box) throw new Failure("malformed document", `"${lines[node.sourcepos[0][0] - 1]}" has no tick box`);
    let left = box.length;
    for (const segment of text)
      [segment.text, left] = [segment.text.slice(left), Math.max(0, left - segment.text.length)];
    return { type: "list", data: { text, checked: tick === "x" }, children: rest.flatMap(blocksOf) };
  };
  const blocksOf = (node: Loose): Loose[] => {
    const own = lines.slice(node.sourcepos[0][0] - 1, node.sourcepos[1][0]);
    if (node.type === "list") return childNodes(node).map(item);
    if (node.type === "heading") return [{ type: "header", data: { text: segmentsOf(node), level: node.level } }];
    if (node.type === "html_block" && node.literal === "<!-- -->") return [];
    if (node.type !== "paragraph") throw new Failure("malformed document", `nobody wrote ${JSON.stringify(own)}`);
    return [own[0].startsWith("|") ? tableBlock(own) : { type: "paragraph", data: { text: segmentsOf(node) } }];
  };
  return childNodes(parse(file)).flatMap(blocksOf);
}
