import { describe, expect, test } from "vitest";
import { catalogs } from "../../src/dialects/index.js";
import { tidy } from "../../src/document/rich/text.js";
import { openFile } from "../../src/formats/index.js";
import { said } from "../contract/sample-edit.js";
import { hasEditors, realEditors } from "../prosemirror-editors/index.js";
import { agent, editing } from "../support/agent.js";
import { command, type Loose } from "../support/folder.js";
import * as n from "../support/nodes.js";
import { samples } from "../support/samples.js";
import { randomCommand } from "./random-edits.js";

const SEEDS = Number(process.env.COSCRIBE_SEEDS ?? (process.env.COSCRIBE_LONG ? 100 : 2));
const BATCHES = 20;

function seeded(seed: number): () => number {
  let state = seed * 7919 + 1;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

const without = (nodes: Loose[]) => nodes.filter(({ type }) => type !== "weather");
const tiptap = n.doc(...without((samples.tiptap as Loose).content));
const plain = n.doc(
  "Sow peas",
  n.numbers(3, n.item("Dig", n.bullets("Deep", "Wide")), "Rake"),
  "Between",
  n.numbers(1, "Weed"),
);

/** Each editor, as `--editor-schema` tells of it, with a document and what the editor makes of one. */
const SETUPS: Record<string, (editors: Loose) => { schema?: Loose; start: Loose; load(json: Loose): Loose }> = {
  "Tiptap with its official extensions, from its schema": (editors) => ({
    schema: n.printedSchema(editors.tiptapSchema({ nestedTasks: false })),
    start: tiptap,
    load: (json) => editors.loadTiptap(json, { nestedTasks: false }),
  }),
  "Tiptap with ids, from what its document has used": (editors) => ({
    start: JSON.parse(JSON.stringify(editors.loadTiptap(tiptap, { ids: true })), (key, value) =>
      key === "attrs" && value.id === null ? { ...value, id: crypto.randomUUID() } : value,
    ),
    load: (json) => editors.loadTiptap(json, { ids: true, nestedTasks: false }),
  }),
  "StarterKit, from its preset": (editors) => ({
    schema: "starter-kit",
    start: plain,
    load: (json) => editors.loadTiptap(json, { kit: "starter-kit" }),
  }),
  "BlockNote, from its preset": (editors) => ({
    schema: "blocknote",
    start: editors.loadBlockNote(without(samples.blocknote as Loose)),
    load: editors.loadBlockNote,
  }),
  "BlockNote, from its schema": (editors) => ({
    schema: n.printedSchema(editors.blockNoteSchema()),
    start: without(samples.blocknote as Loose),
    load: editors.loadBlockNote,
  }),
};

describe.skipIf(!hasEditors).each(Object.keys(SETUPS))("random batches on %s", (name) => {
  test.each(Array.from({ length: SEEDS }, (_, seed) => seed + 1))(
    "leave what the editor opens and keeps, and are undone to the byte (seed %i)",
    async (seed) => {
      const { schema, start, load } = SETUPS[name](await realEditors());
      const options = { editorSchema: schema };
      const doc = editing(start, options);
      const catalog = catalogs()[Array.isArray(start) ? "blocknote" : "tiptap"];
      const read = (json: Loose) => said(openFile(Buffer.from(JSON.stringify(json)), catalog)).blocks;
      const random = seeded(seed);
      const texts = [doc.place.text("doc")];
      for (let { blocks } = await doc.content(), tries = 0; texts.length <= BATCHES && tries < 200; tries++) {
        const commands = Array.from({ length: random() < 0.7 ? 1 : 3 }, () => randomCommand(blocks, random));
        const { ok, error, batchId } = await doc.attempt(...commands);
        const step = JSON.stringify(commands);
        if (!ok) expect(error.code, `${step} ${error.message}`).not.toMatch(/TOOL_ACTION_FAILED|INTERNAL|UNEXPECTED/);
        if (!batchId) continue;
        ({ blocks } = await doc.content());
        texts.push(doc.place.text("doc"));
        expect(texts.at(-1), step).toBe(`${JSON.stringify(doc.place.json("doc"), null, 2)}\n`);
        const stated = texts.at(-1)?.match(/"id": "[^"]{3,}"/g) ?? [];
        expect(new Set(stated).size, step).toBe(stated.length);
        if (texts.length % 5 !== 1 && !process.env.COSCRIBE_SEEDS) continue;
        expect(read(load(doc.place.json("doc"))).map(withoutDefaults), step).toEqual(
          read(doc.place.json("doc")).map(withoutDefaults),
        );
        const restarted = agent(doc.place, options);
        expect((await restarted.content("doc")).blocks, step).toEqual(blocks);
        await restarted.close();
      }
      expect(texts.length).toBeGreaterThan(BATCHES / 2);
      const restarted = agent(doc.place, options);
      for (const text of texts.toReversed().slice(1)) {
        await restarted.run("doc", [command("history.undo")]);
        expect(doc.place.text("doc")).toBe(text);
      }
    },
  );
});

/** An editor fills in the attrs of a link and of a mention, and BlockNote gives a break the marks before it. */
function withoutDefaults({ type, data: given, tunes }: Loose): Loose {
  const parts = (run: Loose) =>
    run.text?.split(/(\n)/).map((text: string) => (text === "\n" ? { text } : { ...run, text })) ?? run;
  const data = { ...given, text: given.text && tidy(given.text.flatMap(parts)) };
  const brief = (key: string, value: Loose) =>
    key === "link" ? value.href : key === "node" ? value.attrs.id : key === "blocks" ? value.length : value;
  return JSON.parse(JSON.stringify({ type, data, tunes }), brief);
}
