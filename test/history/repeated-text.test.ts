// Undo and accept in files whose paragraphs and phrases repeat. Blocks are written with `|` between them.
import { describe, expect, test } from "vitest";
import { agent } from "../support/agent.js";
import { command, folder, type Loose } from "../support/folder.js";
import { reviewer } from "../support/reviewer.js";

const node = (line: string) => ({
  ...(line.startsWith("# ") ? { type: "heading", attrs: { level: 1 } } : { type: "paragraph" }),
  content: [{ type: "text", text: line.replace("# ", "") }],
});
const lineOf = ({ type, content = [] }: Loose) =>
  (type === "heading" ? "# " : "") + content.map(({ text }: Loose) => text).join("");

const FILES = {
  "doc.md": {
    write: (blocks: string) => `${blocks.replaceAll("|", "\n\n")}\n`,
    read: (text: string) => text.trimEnd().replaceAll("\n\n", "|"),
  },
  tiptap: {
    write: (blocks: string) => ({ type: "doc", content: blocks.split("|").map(node) }),
    read: (text: string) => JSON.parse(text).content.map(lineOf).join("|"),
  },
};

const PAY = "Pay within thirty days.";
const TAX = "All prices exclude tax and are payable within thirty days.";
type Edit = (ids: string[]) => object;
const replace =
  (at: number, find: string, text: string): Edit =>
  (ids) =>
    command("text.replace", { id: ids[at], range: { find }, with: text });
const append =
  (at: number, text: string): Edit =>
  (ids) =>
    command("text.insert", { id: ids[at], text });
const add: Edit = () => command("markdown.insert", { markdown: PAY });

// The file at first, the agent's edit, the file as a person then saves it, and the result if it is not `CONFLICT`.
const UNDOS: [string, string, Edit, string, string?][] = [
  [
    "sections that change places",
    `# Goods|${PAY}|# Services`,
    add,
    `# Services|${PAY}|# Goods|${PAY}`,
    `# Services|# Goods|${PAY}`,
  ],
  [
    "a paragraph that is copied, and then added to",
    `# Goods|${PAY}|# Rent|It is yours.`,
    replace(1, "thirty", "sixty"),
    "# Goods|Pay within sixty days. Cash only.|# Rent|It is yours.|Pay within sixty days.",
    `# Goods|${PAY} Cash only.|# Rent|It is yours.|Pay within sixty days.`,
  ],
  [
    "a deleted line that a new section has too",
    "# 3 May|Budget was approved.|No actions.",
    (ids) => command("block.delete", { id: ids[2] }),
    "# 10 May|Hiring is paused.|No actions.|# 3 May|Budget was approved.",
  ],
  [
    "a removed phrase that ends a joined paragraph",
    "Ann sends the budget.|Bob books the room by Friday.",
    replace(0, "budget", "budget by Friday"),
    "Ann sends the budget. Bob books the room by Friday.",
  ],
  [
    "a replaced word that ends a joined paragraph",
    "Ann sends it on Monday.|Bob books the room on Friday.",
    replace(0, "Monday", "Friday"),
    "Ann sends it today. Bob books the room on Friday.",
  ],
  [
    "a removed phrase that ends a new sentence",
    "Ann sends the budget.",
    replace(0, "budget", "budget by Friday"),
    "Ann sends the budget. Bob books the room by Friday.",
  ],
  [
    "a removed phrase that starts a new sentence",
    "we meet in the hall.",
    replace(0, "we", "On Friday we"),
    "On Friday Bob books the room. Then we meet in the hall.",
  ],
  [
    "a removed sentence that a joined paragraph has too",
    `We ship on Monday.|The buyer signs. ${TAX}`,
    append(0, ` ${TAX}`),
    `We ship on Monday. The buyer signs. ${TAX}`,
  ],
  [
    "a copy that is joined in the place of its original",
    "Open the menu. Save the file.|Pick a theme.",
    append(1, " Save the file."),
    "Open the menu. Pick a theme. Save the file.",
  ],
  [
    "a sentence that is divided in two",
    "We ship on Monday and test it on Thursday.",
    replace(0, "Thursday", "Friday"),
    "We ship on Monday. Then we test it on Friday.",
    "We ship on Monday. Then we test it on Thursday.",
  ],
  [
    "a sentence that is written before the agent's",
    "We ship on Monday.",
    append(0, ` ${TAX}`),
    `We ship on Monday. The buyer signs. ${TAX}`,
    "We ship on Monday. The buyer signs.",
  ],
];

describe.each(["doc.md", "tiptap"] as const)("in %s", (id) => {
  const { write, read } = FILES[id];
  async function opened(start: string) {
    const place = folder({ [id]: write(start) });
    const ai = agent(place, { markdown: true });
    const ids = (await ai.content(id)).blocks.map((block: Loose) => block.id);
    return { place, ai, ids, saved: () => read(place.text(id)) };
  }

  test.each(UNDOS.map((row) => ({ name: row[0], row })))("an undo after $name", async ({ row }) => {
    const [, start, edit, theirs, expected] = row;
    const { place, ai, ids, saved } = await opened(start);
    await ai.run(id, [edit(ids)]);
    place.write(id, write(theirs));
    const { error } = await ai.attempt(id, [command("history.undo")]);
    expect([error?.code, saved()]).toEqual([expected ? undefined : "CONFLICT", expected ?? theirs]);
  });

  test.each([
    ["is added on top and the oldest dropped", "# 17 May|Launch is near.|No actions.|# 10 May|Hiring is paused.|?"],
    ["is added on top, and its own is edited", "# 17 May|Launch is near.|No actions.|# 10 May|Hiring is on.|?"],
    ["moves above its own", "# 3 May|Budget was approved.|No actions.|# 10 May|Hiring is paused.|?"],
  ])("a proposal stays in its section when a section with the same line %s", async (_, theirs) => {
    const { place, ai, ids, saved } = await opened(
      "# 10 May|Hiring is paused.|No actions.|# 3 May|Budget was approved.|No actions.",
    );
    const { proposalId } = await ai.run(id, [replace(2, "No actions", "Ann calls Bob")(ids)], { propose: {} });
    place.write(id, write(theirs.replace("?", "No actions.")));
    await (await reviewer(place, { markdown: true }, id)).accept(proposalId);
    expect(saved()).toBe(theirs.replace("?", "Ann calls Bob."));
  });
});
