import { describe, expect, test, vi } from "vitest";
import { commandsWith } from "../../commands/index.js";
import { catalogs } from "../../src/dialects/index.js";
import { openFile } from "../../src/formats/index.js";
import { renderMarkdown } from "../../src/markdown/render.js";
import { tokenizer } from "../../src/markdown/tokenizer.js";
import { pieces } from "../../src/markdown/view.js";
import { parseBatch } from "../../src/plan/batch.js";
import { Draft } from "../../src/plan/draft.js";
import { planBatch, prepareBatch } from "../../src/plan/plan.js";
import type { CutPage } from "../../src/read/cut-pages.js";
import { command } from "../support/folder.js";
import { replace, untagged } from "../support/views.js";

const commands = new Map(commandsWith({}).map((one) => [one.name, one]));
const NAMES = "peas kale leeks beans chard onions garlic beets squash maize turnips cress".split(" ");
const section = (name: string) =>
  `## On ${name}\n\nSow **${name}** early.\n\n1. Dig for ${name}\n2. Rake for ${name}\n\nWeed ${name} often.\n\n`;

async function garden(dialect: keyof ReturnType<typeof catalogs>) {
  const file = openFile(null, catalogs()[dialect]);
  const run = async (given: object, pages: CutPage[] = []) => {
    const batch = parseBatch([given], commands);
    const prepared = await prepareBatch(batch, { cutPages: async () => pages } as never);
    const { draft, changes } = planBatch(new Draft(file, file.catalog), batch, prepared);
    file.prepare(draft, changes).commit();
    return changes.blocks.map(({ before, after, moved }) =>
      moved ? "moved" : !before ? "added" : after ? "edited" : "removed",
    );
  };
  await run(command("markdown.insert", { markdown: NAMES.map(section).join("") }));
  const view = [...pieces(file, file.catalog, file.children(null))];
  return { run, view, exported: () => renderMarkdown(file, file.catalog, null) };
}

const line = (start: string) => new RegExp(`^${start}.*\n\n`, "m");

describe.each([
  ["blok2", "tagged"],
  ["blok2", "untagged"],
  ["blok1", "untagged"],
  ["editorjs", "tagged"],
  ["tiptap", "untagged"],
  ["blocknote", "tagged"],
] as const)("a long %s document, %s", (dialect, form) => {
  async function opened() {
    const kit = await garden(dialect);
    const read = kit.view.map(({ text }) => text).join("");
    return { ...kit, markdown: form === "tagged" ? read : untagged(read) };
  }

  test("is written back without parsing what lies between its edits", async () => {
    const { run, markdown, exported } = await opened();
    const edited = markdown
      .replace("**kale** early", "**kale** late")
      .replace(line("Weed garlic"), "")
      .replace("## On cress", "Rest now.\n\n## On cress");
    const parse = vi.spyOn(tokenizer, "parse");
    expect((await run(replace(edited))).sort()).toEqual(["added", "edited", "removed"]);
    const parsed = parse.mock.calls.map(([text]) => text).join("");
    parse.mockRestore();
    expect(NAMES.slice(1).filter((name) => parsed.includes(`Rake for ${name}`))).toEqual(["kale", "garlic", "cress"]);
    expect(exported()).toBe(untagged(edited));
  });

  test("keeps the block of a paragraph that moves far", async () => {
    const { run, markdown, exported } = await opened();
    const moved = line("Weed kale").exec(markdown)?.[0] ?? "";
    const edited = markdown.replace(moved, "").replace("## On maize", `${moved.replace("often", "well")}## On maize`);
    expect(await run(replace(edited))).toEqual(["moved"]);
    expect(exported()).toBe(untagged(edited));
  });

  test("gets a new block for an edited copy of a far paragraph", async () => {
    const { run, markdown, exported } = await opened();
    const copy = line("Weed kale").exec(markdown)?.[0].replace("often", "well");
    const edited = markdown.replace("## On maize", `${copy}## On maize`);
    expect(await run(replace(edited))).toEqual(["added"]);
    expect(exported()).toBe(untagged(edited));
  });

  test("refuses a code fence that is left open over unchanged text", async () => {
    const { run, markdown } = await opened();
    const edited = markdown.replace("## On kale", "```\n\n## On kale");
    await expect(run(replace(edited))).rejects.toMatchObject({ details: { reason: "open-fence" } });
  });

  test("refuses one unchanged page of a read", async () => {
    const { run, markdown, view } = await opened();
    const cut = `c:${view.find(({ text }) => text.includes("On beets"))?.id}`;
    const page = markdown.slice(0, markdown.indexOf("## On beets"));
    await expect(run(replace(page), [{ next: cut }])).rejects.toMatchObject({ details: { reason: "cut-read" } });
  });
});

test("a container that is opened and closed far apart takes in all the unchanged blocks between", async () => {
  const { run, view } = await garden("blok2");
  const read = view.map(({ text }) => text).join("");
  const edited = read.replace("## On kale", "::: callout\n\n## On kale").replace("## On onions", ":::\n\n## On onions");
  expect((await run(replace(edited))).filter((kind) => kind === "moved")).toHaveLength(20);
});

test("sections that are reworded and moved far leave the unchanged blocks where they are", async () => {
  const { run, view, exported } = await garden("blok2");
  const read = view.map(({ text }) => text).join("");
  const moved = read.slice(read.indexOf("## On kale"), read.indexOf("## On beans"));
  const edited = read.replace(moved, "").replace("## On maize", `${moved.replace(/kale|leeks/g, "red $&")}## On maize`);
  expect(await run(replace(edited))).toEqual(Array(10).fill("moved"));
  expect(exported()).toBe(untagged(edited));
});
