import { command } from "../support/command.js";
import type { Loose } from "../support/folder.js";

const MARKDOWN = [
  "## Plan\n\nSow **peas** and [`beans`](https://a.test/b)  \nearly",
  "7. Dig\n   - Deep\n\n     More\n8. Rake",
  "- [x] Weed\n  - [ ] Hoe",
  "> One\n>\n> Two\n>\n> - Three",
  "| a | b |\n| - | :-: |\n| *c* | d |",
  "```js\nlet a;\nlet b;\n```\n\n---\n\n![Bed](https://a.test/a.png)",
];
const TYPES: [string, object][] = [
  ["paragraph", {}],
  ["header", { level: 3 }],
  ["quote", {}],
  ["code", {}],
  ["toggle", {}],
  ["list", { style: "unordered" }],
  ["list", { style: "ordered" }],
  ["list", { style: "checklist" }],
];
const MARKS = [
  { bold: true },
  { code: true },
  { link: "https://a.test" },
  { color: "red" },
  { highlight: true },
  { sup: true },
];

/** A well-formed command for the blocks of a Tiptap or BlockNote document. It can still be refused. */
export function randomCommand(blocks: Loose[], random: () => number): object {
  const pick = <T>(list: T[]): T => list[Math.floor(random() * list.length)];
  const { id } = pick(blocks);
  const position = pick([{ before: pick(blocks).id }, { after: pick(blocks).id }]);
  const place = random() < 0.8 ? { position } : { parentId: pick(blocks).id, position: pick(["start", "end"]) };
  const [type, data] = pick(TYPES);
  const grid = pick(blocks.filter((block) => block.type === "table"))?.id ?? id;
  const range = { fromRow: pick([0, 1]), fromCol: 0, toRow: 1, toCol: pick([0, 1]) };
  const line = pick(["Row", "Column"]);
  return pick([
    command("text.insert", { id, at: 0, text: pick(["New ", "a\nb"]) }),
    command("text.format", { id, range: pick<Loose>(["all", { start: 0, end: 2 }]), set: pick<object>(MARKS) }),
    command("text.delete", { id, range: "all" }),
    command("block.insert", { type, data: { ...data, [type === "code" ? "code" : "text"]: "Fresh" }, ...place }),
    command("markdown.insert", { markdown: pick(MARKDOWN), ...place }),
    command("block.delete", { id }),
    command("block.move", { id, ...place }),
    command("block.move", { id, ...place }),
    command("block.convert", { id, type, data }),
    command("block.duplicate", { id }),
    command("block.update", { id, data: pick([{ checked: true }, { start: 5 }, { style: "ordered" }, { level: 1 }]) }),
    pick([
      command(`table.${pick(["insert", "delete", "duplicate"])}${line}s`, { id: grid, at: pick([0, 1]) }),
      command(`table.move${line}`, { id: grid, from: 0, to: 1 }),
      command(`table.${pick(["mergeCells", "clearCells"])}`, { id: grid, range }),
      command("table.splitCell", { id: grid, row: 1, col: 0 }),
      command("block.update", { id: grid, data: { withHeadings: random() < 0.5, withHeadingColumn: random() < 0.5 } }),
    ]),
  ]);
}
