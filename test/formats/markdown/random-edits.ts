import { textOf } from "../../../src/document/catalog.js";
import { plainText, splitsPair } from "../../../src/document/rich/text.js";
import { command } from "../../support/command.js";
import type { Loose } from "../../support/folder.js";
import { pick, type Random } from "../../support/random-commands.js";
import { catalog } from "./kit.js";

const PLAIN = ["peas", "beans", "the", "豆", "🌱", "é", "it’s"];
const SIGNS = [
  "1.",
  "2)",
  "-",
  "+",
  "*",
  "**b**",
  "_a_",
  "a_b",
  "#",
  "## x",
  ">",
  "`",
  "```",
  "[a](b)",
  "[",
  "]",
  "![x]",
  "<b>",
  "<div>",
  "&amp;",
  "&",
  "\\",
  "---",
  "===",
  "<",
  "!",
  "(",
  "\n",
  "[foo]",
  "「a」",
];
const MARKS = [{ bold: true }, { italic: true }, { code: true }, { link: { href: "https://example.com/a_(b)" } }];
const MARKDOWN = [
  "- one\n  - two\n- three",
  "1. a\n2. b",
  "* [ ] task",
  "Sow\n===\n\n__Same__\n\nSame",
  "> quoted\n> twice",
  "~~~js\nx\n\ny\n~~~",
  "    code",
  "***",
  "<div>\nx\n</div>",
];

const words = (random: Random) =>
  Array.from({ length: 1 + Math.floor(random() * 3) }, () => pick(random, random() < 0.5 ? PLAIN : SIGNS)).join(
    pick(random, [" ", " ", ""]),
  );
const rich = (random: Random) =>
  random() < 0.7 ? words(random) : [{ text: words(random), marks: pick(random, MARKS) }, { text: words(random) }];

/** A well-formed command for a Markdown document's blocks. It can still be refused. */
export function randomEdit(random: Random, blocks: Loose[]): object {
  const upTo = (count: number) => Math.floor(random() * count);
  const block = pick(random, blocks);
  const other = pick(random, blocks);
  const place =
    !other || random() < 0.15
      ? { position: pick(random, ["start", "end"]) }
      : /list|quote/.test(other.type) && random() < 0.3
        ? { parentId: other.id, position: pick(random, ["start", "end"]) }
        : { position: { [pick(random, ["before", "after"])]: other.id } };
  const prose = () =>
    pick(random, [
      ["paragraph", {}],
      ["header", { level: 1 + upTo(3) }],
      ["quote", {}],
      ["list", { style: pick(random, ["unordered", "ordered", "checklist"]) }],
    ] as const);
  const inserts = [
    () => {
      const [type, data] = prose();
      return command("block.insert", { type, data: { ...data, text: rich(random) }, ...place });
    },
    () => command("block.insert", { type: "code", data: { code: `${words(random)}\n${words(random)}` }, ...place }),
    () => command("block.insert", { type: "divider", ...place }),
    () => command("markdown.insert", { markdown: pick(random, MARKDOWN), ...place }),
  ];
  if (!block) return pick(random, inserts)();

  const { id } = block;
  const field = pick(random, catalog.fields(block));
  const text = field ? plainText(textOf(block, field)) : "";
  const [start, end] = [0, 0]
    .map(() => upTo(text.length + 1))
    .map((at) => (splitsPair(text, at) ? at - 1 : at))
    .sort((a, b) => a - b);
  const where = { id, field: field?.name };
  const range = { start, end };
  const onText = [
    () => command("text.insert", { ...where, at: start, text: field.kind === "rich" ? rich(random) : words(random) }),
    () => command("text.delete", { ...where, range }),
    () => command("text.replace", { ...where, range, with: words(random) }),
    () => command("text.format", { ...where, range, set: pick(random, MARKS) }),
    () => command("text.format", { ...where, range, unset: ["bold", "italic", "code", "link"] }),
  ];
  const onBlock = [
    () => command("block.delete", { id }),
    () => command("block.move", { id, ...place }),
    () => command("block.duplicate", { id }),
    () => {
      const [type, data] = prose();
      return command("block.convert", { id, type, data });
    },
  ];
  const size = (axis: number) => upTo(axis === 0 ? block.data.content.length : block.data.content[0].length);
  const onTable = ["Row", "Column"].flatMap((line, axis) => [
    ...["insert", "delete", "duplicate"].map((verb) => () => command(`table.${verb}${line}s`, { id, at: size(axis) })),
    () => command(`table.move${line}`, { id, from: size(axis), to: size(axis) }),
  ]);
  return pick(random, [
    ...inserts,
    ...onBlock,
    ...onBlock,
    ...(field ? [...onText, ...onText] : []),
    ...(block.type === "table" ? [...onTable, ...onTable] : []),
  ])();
}
