import { isDeepStrictEqual } from "node:util";
import MarkdownIt from "markdown-it";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { agent } from "../support/agent.js";
import { command, folder, type Loose } from "../support/folder.js";
import { describeInBrowser, servePage, visit } from "../support/servers/page.js";
import { choose, goTo, keys, paste } from "../support/servers/page-editor.js";
import { eventually } from "../support/servers/serve.js";

const ROUNDS = process.env.COSCRIBE_LONG ? 40 : 8;
const SEED = Number(process.env.COSCRIBE_SEED ?? 1);
/** Each block of the Markdown file, spelt as Coscribe would not spell it, after the gap that leads to it. */
const BODY = [
  ["", "~~~~  text\nkept 1\n~~~~"],
  ...[0, 1, 2, 3].flatMap((n) => [
    ["\n\n", `##  Beds ${n} ##`],
    ["\n", `Sow _peas_\n&#101;arly ${n}`],
    ["\n\n\n", `+ r&#97;ke bed${n}`],
    ["\n    ", `* then w&#97;ter ${n}`],
    ["\n", `+ w&#101;ed bed${n}`],
    ["\n\n", `Crop|Week\n:-|-:\nkale|${n}`],
    ["\n\n", `>Wait a whil&#101; ${n}`],
    ["\n\n", `Net th&#101; beans ${n}`],
  ]),
  ["\n\n", "`````\nkept 2\n`````"],
];
const MARKDOWN = `${BODY.flat().join("")}\n`;
const oddJson = (block: unknown) => JSON.stringify(block).replaceAll("i", "\\u0069").replace("{", "{  ");

type Gesture = (page: Page) => Promise<unknown>;
const menu =
  (name: string): Gesture =>
  async (page) => {
    await keys(page, "{Mod+/}");
    await ((await page.getByRole("option", { name, exact: true }).count()) > 0
      ? choose(page, name)
      : keys(page, "{Escape}"));
  };
/** Each is one step of undo. */
const GESTURES: Gesture[] = [
  ..."Enter Backspace Delete Mod+] Mod+[ Mod+b Mod+x Mod+Shift+ArrowUp Mod+Shift+ArrowDown".split(" ").map(
    (key): Gesture =>
      (page) =>
        keys(page, `{${key}}`),
  ),
  (page) => page.keyboard.insertText("word"),
  (page) => paste(page, { "text/plain": "new **line**\n\n1. first\n2. second" }),
  ...["Turn into Bulleted list", "Turn into Heading 2", "Duplicate", "Add row below"].map(menu),
];

/** Selects from a text to one of the next few, but no code. Returns the ids of the blocks that it reaches into. */
function select(page: Page, picks: number[]): Promise<string[]> {
  return page.evaluate(`{
    const [first, more, from, to] = ${JSON.stringify(picks)};
    const fields = [...document.querySelectorAll(".ed-field:not(.ed-title)")];
    const free = fields.filter((field) => field.dataset.field !== "code");
    const start = free[first % free.length];
    let end = start;
    for (let left = (more % 5) - 2; left > 0 && free.includes(fields[fields.indexOf(end) + 1]); left--) end = fields[fields.indexOf(end) + 1];
    const place = (field, pick) => {
      const text = document.createTreeWalker(field, NodeFilter.SHOW_TEXT).nextNode();
      return text ? [text, pick % 3 === 0 ? 0 : pick % (text.length + 1)] : [field, 0];
    };
    document.querySelector(".ProseMirror").focus();
    getSelection().setBaseAndExtent(...place(start, from), ...(more % 5 === 0 ? place(start, from) : place(end, to)));
    document.dispatchEvent(new Event("selectionchange"));
    fields.slice(fields.indexOf(start), fields.indexOf(end) + 1).flatMap((field) => [field, field.closest("[data-type=table]")])
      .flatMap((one) => one?.dataset.block ?? one?.dataset.id ?? []);
  }`);
}

/** Each text with its kind, marker, depth and marks. */
function outline(page: Page): Promise<Loose[]> {
  return page.evaluate(`[...document.querySelectorAll(".ed-field:not(.ed-title)")].map((field) => {
    let depth = 0;
    for (let holder = field; (holder = holder.parentElement.closest(".ed-block")); ) depth++;
    const marked = ["b", "i"].map((tag) => [...field.querySelectorAll(tag)].map((run) => run.textContent).join(""));
    return { text: field.textContent, look: [field.tagName, field.dataset.marker, depth, ...marked].join() };
  })`);
}

describeInBrowser("random gestures", () => {
  test.each(process.env.COSCRIBE_LONG ? ["blok2", "editorjs", "markdown"] : ["markdown"])(
    "of two pages and an agent converge with the file in %s, and are undone exactly",
    async (dialect) => {
      let state = SEED * 7919 + dialect.length;
      const pick = (count = 1000) => {
        state = (state * 48_271) % 2_147_483_647;
        return state % count;
      };
      const isMarkdown = dialect === "markdown";
      const [id, head] = [isMarkdown ? "doc.md" : "doc", dialect === "editorjs" ? '"time":1,"version":"2.31.0",' : ""];
      const docs = folder({ [id]: isMarkdown ? MARKDOWN : `{${head}"blocks":[]}` });
      const robot = agent(
        docs,
        { markdown: true, ...(dialect !== "markdown" && { dialect: dialect as Loose }) },
        "Robot",
      );
      if (!isMarkdown) await robot.run(id, [command("markdown.insert", { markdown: MARKDOWN })]);
      const spelt: string[] = isMarkdown ? BODY.map(([, bytes = ""]) => bytes) : docs.json(id).blocks.map(oddJson);
      if (!isMarkdown) docs.write(id, `{${head}"blocks":[${spelt}]}`);
      const original: Loose[] = (await robot.content(id)).blocks;
      const [top] = original;
      expect(original).toHaveLength(spelt.length);
      /** The blocks that someone selected, or whose content or parent was seen to change. */
      const touched = new Set<string>();
      const noteChanged = async () => {
        const now = new Map((await robot.content(id)).blocks.map((block: Loose) => [block.id, block]));
        for (const block of original) if (!isDeepStrictEqual(now.get(block.id), block)) touched.add(block.id);
      };
      const server = await servePage(docs, { env: {} });
      const pages = await Promise.all([visit(server, id), visit(server, id, { name: "Ben" })]);
      const [ada, ben] = pages;
      const agreed = () =>
        eventually(async () => {
          const [one, other] = await Promise.all(pages.map(outline));
          expect(other).toEqual(one);
          return one as Loose[];
        });
      const act = async (
        page: Page,
        picks = [pick(), pick(), pick(), pick()],
        gesture = GESTURES[pick(GESTURES.length)] as Gesture,
      ) => {
        for (const selected of await select(page, picks)) touched.add(selected);
        await gesture(page);
      };

      for (let round = 0; round < ROUNDS; round++) {
        const [page, before] = [round % 2 ? ada : ben, await agreed()];
        await act(page);
        const after = await outline(page);
        if (JSON.stringify(after) === JSON.stringify(before)) continue;
        await noteChanged();
        await keys(page, "{Mod+z}");
        expect(await agreed(), `undo in round ${round}`).toEqual(before);
        await keys(page, "{Mod+Shift+z}");
        expect(await agreed(), `redo in round ${round}`).toEqual(after);
      }
      for (let round = 0; round < ROUNDS; round++) {
        const step = [
          command("markdown.insert", { markdown: `- added ${round}`, position: { after: top.id } }),
          command("doc.replace", { find: ["bed0", "first", "bed2"][pick(3)], with: "this" }),
        ][pick(2)];
        await Promise.all([act(ada), act(ben), robot.attempt(id, [step])]);
        await noteChanged();
      }

      const letters = (lines: Loose[]) => lines.map(({ text }) => text.replace(/\s/g, "")).filter(Boolean);
      const copy = `copy${id.slice(3)}`;
      await eventually(async () => {
        await agreed();
        // A copy of the file opens in a room of its own, which knows nothing of this one.
        docs.write(copy, docs.text(id));

        const exported = await Promise.all([copy, id].map((name) => robot.run(name, [command("markdown.export")])));
        // The file and the room may each choose their own signs for a new mark.
        const [saved, live] = exported.map(({ results }) => new MarkdownIt().render(results[0].markdown));
        expect(saved).toBe(live);
      });
      const shown = await agreed();
      await goTo(ben, copy, "kept");
      await eventually(async () => expect(letters(await outline(ben))).toEqual(letters(shown)));
      await noteChanged();
      const kept = spelt.filter((_, index) => !touched.has(original[index].id));
      if (!process.env.COSCRIBE_LONG) expect(kept.length).toBeGreaterThan(5);
      expect(kept.filter((bytes) => !docs.text(id).includes(bytes))).toEqual([]);
      expect([...ada.problems, ...ben.problems]).toEqual([]);
    },
    ROUNDS * 10_000,
  );
});
