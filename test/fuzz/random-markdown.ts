import { corpusMarkdown, examples } from "../formats/markdown/kit.js";
import { markdownSample } from "../support/samples.js";
import { AWKWARD, damaged } from "./damage.js";
import type { Trial } from "./trial.js";

const WORDS = ["peas", "beans", "sow", "the", "bed", "Rake", "12"];
const SIGNS = "* ** _ __ ` `` ``` ~~~ [ ] ( ) ![ < > & \\ # - + 1. 2) --- === ! \" '".split(" ");
const ATOMS = ["&amp;", "&#32;", "&#x1F331;", "\\*", "<https://a.test>", "<br>", "<b>", "<!-- c -->", "![a](b.png)"];
const EXTENSIONS = ["[[Bed]]", "[^1]", "$x$", "{{ a }}", "{#top}", "~~no~~", "|", "<A b={1} />", "^id", "{", "$$"];
const WRAPS = [
  ["*", "*"],
  ["_", "_"],
  ["**", "**"],
  ["__", "__"],
  ["`", "`"],
  ["`` ", " ``"],
  ["[", "](/a)"],
  ["[", '](<a b> "t")'],
  ["[", "][foo]"],
  ["![", "](a.png)"],
];
const RAW = ["<div>\nSky\n</div>", "<!-- note -->", "<!-- -->", "<pre>\n\nx", "[foo]: /url", '[foo]:\n/url\n"title"'];
const EXTENDED_RAW = [
  "$$\nx^2\n$$",
  ":::note",
  ":::",
  "[^1]: A note\n\n    More",
  "{% if a %}",
  "{: .note }",
  "+---+\n| a |\n+---+",
  "import A from './a'",
  "<Tabs>",
  "</Tabs>",
];

function inline(trial: Trial, extended: boolean, depth = 0): string {
  const part = (): string => {
    const roll = trial.random();
    if (roll < 0.62) return trial.pick(WORDS);
    if (roll < 0.8 && depth < 2) return trial.pick(WRAPS).join(inline(trial, extended, depth + 1));
    return trial.pick(trial.pick([SIGNS, ATOMS, AWKWARD, extended ? EXTENSIONS : ["[foo]"]]));
  };
  const gap = () => (trial.chance(0.75) ? " " : trial.pick(["", "", "\n", "\n", "  \n", "\\\n", "\n  ", "  "]));
  return trial.some(depth ? 2 : 4, part).reduce((text, next) => text + gap() + next);
}

/** Puts `text` in a container. Now and then a line lacks its prefix, as a lazy one does. */
function inside(trial: Trial, first: string, rest: string, text: string): string {
  return (
    first + text.replace(/\n(?=(.?))/g, (_, filled) => `\n${trial.chance(0.06) ? "" : filled ? rest : rest.trimEnd()}`)
  );
}

function table(trial: Trial): string {
  const [columns, edge] = [trial.some(3, () => 0), trial.pick(["|", "|", ""])];
  const pad = trial.pick([" ", " ", ""]);
  const row = (cell: () => string) => edge + columns.map(() => pad + cell() + pad).join("|") + edge;
  const words = () => row(() => (trial.chance(0.1) ? "" : inline(trial, true, 1).replaceAll("\n", " ")));
  return [words(), row(() => trial.pick(["-", "---", ":--", ":-----:"])), ...trial.some(2, words)].join("\n");
}

function block(trial: Trial, extended: boolean, depth: number): string {
  const text = () => inline(trial, extended);
  const held = () => (depth < 2 && trial.chance(0.4) ? blocks(trial, extended, depth + 1) : text());
  const list = () => {
    const [sign, space] = [trial.pick(["-", "*", "+", ".", ")"]), trial.pick([" ", " ", " ", "   ", "\t"])];
    let number = trial.pick([1, 1, 0, 9]);
    const item = () => {
      const marker = (/[.)]/.test(sign) ? number++ : "") + sign + space;
      const box = trial.chance(0.1) ? trial.pick(["[ ] ", "[x] "]) : "";
      return inside(
        trial,
        marker,
        space === "\t" ? space : " ".repeat(marker.length),
        trial.chance(0.05) ? "" : box + held(),
      );
    };
    return trial.some(3, item).join(trial.pick(["\n", "\n", "\n\n"]));
  };
  const fence = trial.pick(["```", "~~~", "````"]);
  const plain = [
    text,
    text,
    text,
    list,
    list,
    list,
    () => `${"#".repeat(1 + trial.upTo(3))} ${text()}${trial.pick(["", "", " #"])}`,
    () => `${text()}\n${trial.pick(["===", "---", "="])}`,
    () => inside(trial, trial.pick(["> ", "> ", ">"]), trial.pick(["> ", "> ", ">"]), held()),
    () => `${fence}${trial.pick(["", "js", " js x"])}\n${text()}${trial.chance(0.9) ? `\n${fence}` : ""}`,
    () => inside(trial, trial.pick(["    ", "\t"]), "    ", text()),
    () => trial.pick(["---", "***", "_ _ _", ...RAW]),
  ];
  const more = [
    () => table(trial),
    () => table(trial),
    () => trial.pick(EXTENDED_RAW),
    () => inside(trial, '!!! note "Soil"\n    ', "    ", held()),
    () => inside(trial, `> [!NOTE]${trial.pick(["", " Soil"])}\n> `, "> ", held()),
  ];
  const made = trial.pick(extended && trial.chance(0.5) ? more : plain)();
  return trial.chance(0.06) ? made.replace(/^/gm, trial.pick([" ", "  ", "   "])) : made;
}

function blocks(trial: Trial, extended: boolean, depth = 0): string {
  const gap = () => (trial.chance(0.8) ? "\n\n" : trial.pick(["\n", "\n", "\n\n\n", "\n \n"]));
  return trial.some(depth ? 2 : 3, () => block(trial, extended, depth)).reduce((text, next) => text + gap() + next);
}

const files = [
  markdownSample,
  ...corpusMarkdown.toSorted((a, b) => (a.name < b.name ? -1 : 1)).map(({ text }) => text),
];

function excerpt(trial: Trial): string {
  const text = trial.pick(files);
  const start = trial.chance(0.1) ? 0 : text.lastIndexOf("\n", trial.upTo(text.length)) + 1;
  const lines = text.slice(start, start + 300);
  return lines.slice(0, lines.lastIndexOf("\n") + 1 || undefined).toWellFormed();
}

const DAMAGE = [...SIGNS, "\n", "\n", "\n\n", "\n> ", "\n- ", "\n    ", "\n\t", " ", "|"];

/** A few blocks from the grammar, the CommonMark examples or the corpus, which may then be damaged. */
export function randomMarkdown(trial: Trial): string {
  let text = trial.pick([
    () => `${blocks(trial, false)}\n`,
    () => `${blocks(trial, false)}\n`,
    () => `${blocks(trial, true)}\n`,
    () => trial.some(2, () => trial.pick<{ text: string }>(examples).text).join(trial.pick(["\n", ""])),
    () => excerpt(trial),
  ])();
  while (trial.chance(0.3)) text = damaged(trial, text, DAMAGE);
  return text;
}

/** `text` as some editor might have saved it. */
export function asSaved(trial: Trial, text: string): string {
  const ends = trial.chance(0.75) ? ["\n"] : trial.pick([["\r\n"], ["\r\n"], ["\r"], ["\n", "\r\n"]]);
  const body = trial.chance(0.15) ? text.replace(/\n$/, "") : text;
  return (trial.chance(0.05) ? "\uFEFF" : "") + body.replace(/\r?\n/g, () => trial.pick(ends));
}
