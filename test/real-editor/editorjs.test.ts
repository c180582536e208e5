import { beforeAll, describe, expect, test } from "vitest";
import { commandsWith } from "../../commands/index.js";
import { EMBED_SERVICES } from "../../src/dialects/editorjs/real-editor.js";
import { editing } from "../support/agent.js";
import { command, folder, type Loose } from "../support/folder.js";
import {
  actionGenerators,
  type Generator,
  generators,
  pick,
  randomCommand,
  seeded,
} from "../support/random-commands.js";
import { describeInBrowser, sharedBrowser } from "../support/servers/page.js";
import { type RealEditorJs, realEditorJs, SETUPS, type Setup } from "./editorjs.js";
import { LOSSES, lossesOf } from "./meaning.js";

const RUNS = 15 * Number(process.env.COSCRIBE_TEST_RUNS ?? 1);

const block = (id: string, type: string, data: object) => ({ id, type, data });
const nested = (content: string, ...items: object[]) => ({ content, items });
const newest = (content: string, meta: object, ...items: object[]) => ({ content, meta, items });
const checklist = block("kit", "checklist", { items: ["Hoe", "Pot"].map((text) => ({ text, checked: true })) });
const grid = [..."abc"].map((row) => [1, 2, 3].map((column) => row + column));

/** A block of each type but the lists, under the ids that the commands' examples name. */
const COMMON = [
  block("intro", "paragraph", { text: "Sow <b>peas</b> early, and keep the beds watered" }),
  block("spring", "header", { text: "Spring", level: 2 }),
  block("saying", "quote", { text: "Dig deep", caption: "Ann", alignment: "left" }),
  block("frost", "warning", { title: "Frost", message: "Cover the peas" }),
  block("script", "code", { code: "water(peas)" }),
  ...["beds", "pair"].map((id) => block(id, "table", { withHeadings: true, content: grid })),
  block("photo", "image", { file: { url: "https://example.com/a.png" }, caption: "The beds" }),
  block("plan", "attaches", { file: { url: "https://example.com/a.pdf" }, title: "Plan" }),
  block("player", "embed", { service: "vimeo", source: "https://vimeo.com/1", embed: "https://example.com/1" }),
];

const LISTS: Record<Setup, object[]> = {
  "list 2": [
    block("jobs", "list", {
      style: "ordered",
      meta: {},
      items: [newest("Dig", {}, newest("Deep", {})), newest("Sow", {})],
    }),
    block("kit", "list", {
      style: "checklist",
      meta: {},
      items: ["Hoe", "Pot"].map((text) => newest(text, { checked: true })),
    }),
  ],
  "list 1": [block("jobs", "list", { style: "ordered", items: ["Dig", "Sow"] }), checklist],
  "nested list": [
    block("jobs", "list", { style: "ordered", items: [nested("Dig", nested("Deep")), nested("Sow")] }),
    checklist,
  ],
};

/** For the commands whose own example does not fit these documents. */
const OWN_EXAMPLES = {
  "block.update": { id: "intro", data: { text: "Sow kale" } },
  "markdown.edit": { find: "early", with: "*late*, ~~not early~~" },
  "section.move": { id: "spring", position: "start" },
  "section.delete": { id: "spring" },
  "section.duplicate": { id: "spring" },
  "table.sort": { id: "beds", column: 0, order: "desc" },
};

const insert = (type: string, data: object) => command("block.insert", { id: "new", type, data });
const update = (id: string, data: object) => command("block.update", { id, data });
const markdown = (text: string) => command("markdown.insert", { markdown: text });
const list = (items: unknown[], more: object = {}) => insert("list", { style: "unordered", items, ...more });
const marked = (text: string, mark: string) => [{ text: "10" }, { text, marks: { [mark]: true } }];

describeInBrowser("in the real Editor.js", () => {
  let open: RealEditorJs;
  beforeAll(async () => {
    open = await realEditorJs(await sharedBrowser());
  });

  const start = (blocks: object[], options: object = {}) =>
    editing({ time: 1, blocks, version: "2.31.7" }, { dialect: "editorjs", ...options });

  /** Checks that what the editor loses of a batch's result is what the batch warned of, and returns the losses. */
  async function judge(doc: ReturnType<typeof start>, result: Loose, setups: readonly Setup[], why = "") {
    const { blocks } = doc.place.json("doc");
    const warned: string[] = (result.warnings ?? []).flatMap(({ code, message }: Loose) =>
      code === "EDITOR_LOSS" ? [message] : [],
    );
    const opened = await Promise.all(setups.map((setup) => open(setup, blocks)));
    const losses = [...new Set(opened.flatMap((one) => lossesOf(blocks, one)))].sort();
    const silent = losses.filter((loss) => !warned.some((message) => LOSSES[loss]?.test(message)));
    expect(silent, `lost without a warning: ${why}\n${JSON.stringify(blocks)}`).toEqual([]);
    return { losses, warned, blocks, saved: opened[0]?.saved };
  }

  describe("an edit of a document that tells nothing of its editor", () => {
    const flat = { style: "unordered", meta: {}, items: ["a", "b"] };
    const link = { href: "https://www.loom.com/share/abc" };

    test.each<[string, object, object]>([
      ["a Markdown list", markdown("- a\n- b"), flat],
      ["items with no items of their own", list([{ content: "a" }, { content: "b" }]), flat],
      ["a checklist's items with no ticks", list([{ text: "a" }, { text: "b" }]), flat],
      ["items of two shapes", list(["a", { content: "b" }]), flat],
      ["a list in the newest shape", list([newest("a", {}), newest("b", {})], { meta: {} }), flat],
      ["a list under another name", insert("nestedList", { items: ["a", "b"] }), flat],
      ["a list with no items", list([]), { ...flat, items: [""] }],
      [
        "an embed of an unknown service",
        command("embed.create", { url: link.href }),
        { text: `<a href="${link.href}" target="_blank" rel="nofollow">${link.href}</a>` },
      ],
      ["a bookmark", command("bookmark.create", { url: link.href }), { link: link.href, meta: { title: "" } }],
      [
        "an attachment",
        insert("file", { url: "/a.pdf", fileName: "R&D.pdf" }),
        { file: { url: "/a.pdf", name: "R&D.pdf" }, title: "R&D.pdf" },
      ],
    ])("stores %s so that list tools 1 and 2 lose nothing", async (_, step, data) => {
      const doc = start([]);
      const { warned, blocks } = await judge(doc, await doc.run(step), ["list 1", "list 2"]);
      expect({ warned, data: blocks.map((stored: Loose) => stored.data) }).toEqual({ warned: [], data: [data] });
    });

    test.each<[string, object, string[]]>([
      ["strikethrough", markdown("~~$10~~ $8"), ["s"]],
      ["superscript", insert("paragraph", { text: marked("2", "sup") }), ["sup"]],
      ["subscript", insert("header", { text: marked("2", "sub") }), ["sub"]],
      [
        "a picture in text",
        insert("paragraph", { text: [{ text: "a" }, { embed: { html: '<img src="/a">' } }] }),
        ["img"],
      ],
      ["a break in an item", list(["a\nb"]), ["breaks"]],
      ["a break in a heading", update("spring", { text: "a\nb" }), ["breaks"]],
      [
        "a break in a cell",
        command("text.insert", { id: "beds", field: "content.1.1", at: 1, text: "\n" }),
        ["breaks"],
      ],
      ["a break in a warning", update("frost", { message: "a\nb" }), ["breaks"]],
      ["a break in a picture's caption", update("photo", { caption: "a\nb" }), ["breaks"]],
      ["a break in an embed's caption", update("player", { caption: "a\nb" }), ["breaks"]],
      ["a break in a quote", update("saying", { text: "a\nb", caption: "c\nd" }), []],
      ["a break in a paragraph", update("intro", { text: "a\nb" }), []],
      ["an empty table", command("table.create", { rows: 2, cols: 2 }), ["rows"]],
      ["an empty row", command("table.insertRows", { id: "beds", at: 0 }), ["rows"]],
      ["an empty column", command("table.insertColumns", { id: "beds", at: 0 }), []],
      ["a code language", markdown("```js\nx\n```"), ["language"]],
      ["an alignment", update("intro", { alignment: "center" }), ["alignment"]],
      ["a bare image address", update("photo", { url: "/b.png" }), ["address"]],
      ["an image of nothing", insert("image", { caption: "Soon" }), ["words"]],
      ["markup in an attachment's title", update("plan", { title: "a < b" }), ["title"]],
      ["a service of the agent's choice", insert("embed", { service: "maps", source: "/a", embed: "/a" }), ["stub"]],
      ["a nested list", markdown("- a\n  - b"), ["words"]],
      ["a first number", markdown("3. a"), ["words"]],
      ["ticks", markdown("- [x] a"), ["words"]],
      ["a checklist block", insert("checklist", { items: [{ text: "a" }] }), ["stub"]],
    ])("warns of just what %s loses", async (_, step, lost) => {
      const doc = start(COMMON);
      const { losses, warned } = await judge(doc, await doc.run(step), ["list 1", "list 2"]);
      expect({ losses, warnings: warned.length }).toEqual({ losses: lost, warnings: lost.length });
    });
  });

  test("the embed tool shows each service that is let through", async () => {
    const doc = start([]);
    const embeds = EMBED_SERVICES.map((service) =>
      command("block.insert", { type: "embed", data: { service, source: "/a", embed: "/a" } }),
    );
    const { blocks } = await judge(doc, await doc.run(...embeds), ["list 2"]);
    expect(blocks.map(({ data }: Loose) => data.service)).toEqual(EMBED_SERVICES);
  });

  describe.each(SETUPS)("a document of the tool %s", (setup) => {
    const blocks = [...COMMON, ...LISTS[setup]];

    /** Runs each batch on the same first state, and returns those that were not refused. */
    async function judgeEach(batches: Loose[][], options: object = {}) {
      const doc = start(blocks, options);
      const [first, accepted] = [doc.place.text("doc"), [] as Loose[][]];
      for (const batch of batches) {
        const result = await doc.attempt(...batch);
        if (!result.ok) continue;
        accepted.push(batch);
        await judge(doc, result, [setup], JSON.stringify(batch));
        if (doc.place.text("doc") !== first) await doc.undo();
        expect(doc.place.text("doc"), JSON.stringify(batch)).toBe(first);
      }
      return accepted;
    }

    test("survives the example of every command", async () => {
      const uploads = { dir: folder().dir, url: "https://example.com/files" };
      const writers = commandsWith({}).filter(
        ({ name, readOnly, lifecycle, sends }) =>
          !readOnly && !lifecycle && !sends && !/^(history|comment)\./.test(name),
      );
      const batches = writers.map(({ name, example }) => [command(name, OWN_EXAMPLES[name] ?? example)]);
      const accepted = (await judgeEach(batches, { uploads })).map(([{ name }]) => name);
      const ofBlok = /^(database|column_list|tabs|page|audio|video)\.|^doc\.set|^image\.(?!setSource|upload)/;
      const refused = writers.map(({ name }) => name).filter((name) => !accepted.includes(name) && !ofBlok.test(name));
      expect(refused).toEqual(["table.mergeCells", "table.splitCell", "table.styleCells"]);
    });

    test("survives every change of a list's structure", async () => {
      const deep = [{ content: "a", items: [{ content: "b" }] }, "c"];
      const tick = (id: string) => command("list.setChecked", { id, at: 0, checked: true });
      const batches = [
        ...[[], ["a"], [{ text: "a" }], [{ text: "a", checked: true }], ["a", { content: "b" }], deep].flatMap(
          (items) => [[list(items)], [list(items, { style: "checklist" })], [update("jobs", { items })]],
        ),
        [list(["a"], { style: "checklist" }), tick("new")],
        [update("jobs", { style: "checklist" }), tick("jobs")],
        [update("jobs", { meta: { start: 3, counterType: "upper-roman" } })],
        [insert("checklist", { items: [{ text: "a" }] })],
        [insert("List", { items: ["a"] })],
        ...["jobs", "kit"].map((id) => [command("list.deleteItems", { id, at: 0, count: 2 })]),
        ...["list", "checklist"].flatMap((type) =>
          ["intro", "jobs", "kit"].map((id) => [command("block.convert", { id, type })]),
        ),
        ...["- a\n  - b", "3. a", "- [x] a", "- [x] a\n  - [ ] b"].flatMap((text) => [
          [markdown(text)],
          [command("markdown.replace", { rootId: "jobs", markdown: text })],
        ]),
      ];
      expect(await judgeEach(batches)).toEqual(batches);
    });

    test("survives random batches, each opened and saved by a person", async () => {
      const random = seeded(SETUPS.indexOf(setup) + 1);
      const risky: Generator[] = [
        () => markdown(pick(random, ["~~a~~ b", "- [x] a\n  - [ ] b", "7. a\n8. b", "```js\nx\n```", "![a](/a.png)"])),
        () => command("embed.create", { url: pick(random, ["https://loom.com/share/a", "https://youtu.be/abcdefg"]) }),
      ];
      const from = [...generators, ...generators, ...actionGenerators, ...risky, ...risky];
      const doc = start(blocks);
      let accepted = 0;
      for (let tries = 0; accepted < RUNS && tries < RUNS * 10; tries++) {
        const scene = { random, rows: (await doc.content()).blocks, dialect: "editorjs" } as const;
        const batch = Array.from({ length: pick(random, [1, 2, 3]) }, () => randomCommand(scene, from));
        const result = await doc.attempt(...batch);
        if (!result.ok) continue;
        accepted++;
        const { saved } = await judge(doc, result, [setup], JSON.stringify(batch));
        // The attaches tool escapes its title again at each save, which is no fault of the next batch.
        for (const { type, data } of saved ?? []) if (type === "attaches") data.title = "Plan";
        doc.place.write("doc", { blocks: accepted % 10 === 0 ? blocks : saved });
      }
      expect(accepted).toBe(RUNS);
    });
  });
});
