import { readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { RULES } from "../../src/dialects/index.js";
import { Catalog } from "../../src/document/catalog.js";
import type { DocumentFile } from "../../src/document/format.js";
import type { Edit } from "../../src/document/ops.js";
import { applyTextDifference, textDifferenceOf } from "../../src/document/sharing/difference.js";
import { openFile } from "../../src/formats/index.js";
import { patchJson } from "../../src/formats/json/json-text.js";
import { parseText, reparseText } from "../../src/formats/json/outline.js";
import { Draft } from "../../src/plan/draft.js";
import { Database } from "../../src/state/sqlite/database.js";
import { RETENTION } from "../../src/state/state.js";
import { agent, editing } from "../support/agent.js";
import { command, type Loose } from "../support/folder.js";
import { pick, seeded } from "../support/random-commands.js";

const catalog = new Catalog(RULES.editorjs);
const times = (count: number, make) => Array.from({ length: count }, (_, index) => make(index));
const item = (content: unknown, items: object[] = []) => ({ content, meta: {}, items });
const list = (items: unknown[]) => ({
  time: 1,
  blocks: [{ id: "list", type: "list", data: { style: "unordered", meta: {}, items } }],
  version: "2.31.0",
});
const open = (root: object) => openFile(Buffer.from(JSON.stringify(root, null, 2)), catalog);
const itemsOf = (file: DocumentFile) => file.get("list")?.data.items as Loose[];

function save(file: DocumentFile, ...edits: Edit[]) {
  const draft = new Draft(file, catalog);
  for (const edit of edits) draft.edit("list", edit);
  const pending = file.prepare(draft, draft.finish().changes);
  pending.commit();
  return { patch: pending.patch, planned: draft.block("list").data };
}

const type = (at: (string | number)[], text: string): Edit => ({
  op: "text",
  path: ["data", "items", ...at, "content"],
  delta: [{ insert: { text } }],
});

describe("a run of edits to JSON text", () => {
  const tokens = ["1", "10", "1e1", '"a"', '"😀"', '"😁"', '"]"', '"\\\\"', '"\\""', "null"];
  const { value: json } = fc.letrec<{ value: string }>((again) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(...tokens),
      fc.array(again("value"), { maxLength: 4 }).map((items) => `[${items.join(", ")} ]`),
      fc
        .array(fc.tuple(fc.constantFrom("a", "b", "__proto__"), again("value")), { maxLength: 4 })
        .map((pairs) => `{${pairs.map(([key, value]) => `"${key}" : ${value}`).join()}}`),
    ),
  }));
  /** Texts that each differ from the one before in one place: a number has become other values. */
  const versions = fc.tuple(json, fc.array(fc.tuple(fc.nat(), json, fc.boolean()))).map(([start, edits]) => {
    const texts = [` [1, ${start}, 1]\n`];
    for (const [rank, value, adds] of edits) {
      const text = texts.at(-1) as string;
      const spots = [...text.matchAll(/\b1\b/g)];
      const { index } = spots[rank % spots.length];
      const inObject = text[index - 2] === ":";
      const next = `${value}, ${inObject ? '"b" : ' : ""}1`;
      texts.push(text.slice(0, index) + (adds || spots.length === 1 ? next : value) + text.slice(index + 1));
    }
    return [...texts, ...texts.toReversed(), texts.at(-1) as string];
  });

  test("is read piece by piece as JSON.parse reads each whole, and patched as if it had been", () => {
    const style = { eol: "\n", unit: " ", spaced: true };
    const check = fc.property(versions, (texts) => {
      let known = parseText(texts[0]);
      for (const [index, text] of texts.entries()) {
        known = reparseText(known, text);
        const earlier = JSON.parse(texts.at(index - 1) as string);
        expect(JSON.stringify(known.root.value)).toBe(JSON.stringify(JSON.parse(text)));
        expect(patchJson(known, earlier, style, "")).toBe(patchJson(text, earlier, style, ""));
      }
    });
    fc.assert(check, { seed: 1, numRuns: 150 });
  });

  test("is stored as differences that give each text back, in whole characters", () => {
    const check = fc.property(versions, (texts) => {
      for (const text of texts) {
        const difference = textDifferenceOf(texts[0], text, 100_000) ?? [];
        expect(applyTextDifference(texts[0], difference)).toBe(text);
        expect(difference.filter((piece) => typeof piece === "string" && !piece.isWellFormed())).toEqual([]);
      }
    });
    fc.assert(check, { seed: 2, numRuns: 50 });
  });
});

describe("an Editor.js list", () => {
  test("is saved by a patch of the edit alone, and keeps its other items as the objects that they were", () => {
    const file = open(list(times(200, (at) => item(`é😀 ${at}`, [item(`under ${at}`)]))));
    for (const at of [70, 3]) {
      const before = itemsOf(file);
      const { patch } = save(file, type([at, "items", 0], "far "));
      expect(JSON.stringify(patch).length).toBeLessThan(200);
      expect(itemsOf(file).flatMap((one, index) => (one === before[index] ? [] : index))).toEqual([at]);
    }
  });

  test("reads back as planned after any run of saves, in this process and in another", () => {
    const random = seeded(3);
    const file = open(list(times(60, (at) => item(pick(random, ["twin", "", `<b>é</b>&nbsp;${at}`]), [item("a")]))));
    for (let step = 0; step < 60; step++) {
      const at = () => Math.floor(random() * (itemsOf(file).length - 2));
      const path = ["data", "items"];
      const edit = () =>
        pick<Edit>(random, [
          type([at()], pick(random, ["twin", "😀 <"])),
          { op: "splice", path, at: at(), remove: 1, insert: times(step % 3, () => item([{ text: `new ${step}` }])) },
          { op: "splice", path: [...path, at(), "items"], at: 0, remove: step % 2, insert: [item([])] },
          { op: "reorder", path, from: at(), to: at() },
        ]);
      const { planned } = save(file, ...times(1 + (step % 2), edit));
      expect(file.get("list")?.data).toEqual(planned);
      expect(openFile(file.bytes, catalog).get("list")).toEqual(file.get("list"));
    }
  });

  test("keeps the HTML of each of two items that read alike, when they move down", () => {
    const file = open(list([item("<b>a</b>"), item("z"), item("<strong>a</strong>")]));
    save(file, { op: "splice", path: ["data", "items"], at: 0, remove: 0, insert: [item([{ text: "new" }])] });
    expect(JSON.parse(String(file.bytes))).toEqual(
      list(["new", "<b>a</b>", "z", "<strong>a</strong>"].map((one) => item(one))),
    );
  });

  test("of many items has each edit undone to the byte by another process, also after a rename", async () => {
    const doc = editing(list(times(400, (at) => item(`<strong>é😀</strong>&nbsp;item ${at}`))));
    const texts = [doc.place.text("doc")];
    const batches: string[] = [];
    for (const step of [
      command("text.replace", { id: "list", field: "items.300.content", with: "~ late" }),
      command("list.deleteItems", { id: "list", at: 5, count: 2 }),
      command("list.moveItem", { id: "list", from: 9, to: [390, 0] }),
    ]) {
      const { batchId, blocks } = await doc.run(step);
      expect(blocks).toMatchObject([
        { text: expect.stringMatching(/^é😀\sitem 0\n/), truncated: true, dataOmitted: true },
      ]);
      batches.push(batchId);
      texts.push(doc.place.text("doc"));
    }
    await doc.run(command("doc.rename", { to: "moved" }));
    const other = agent(doc.place);
    for (const [index, batchId] of [...batches.entries()].reverse()) {
      await other.run("moved", [command("history.undo", { batchId })]);
      expect(doc.place.text("moved")).toBe(texts[index]);
    }
  });

  test("of many items is stored in the history once for a run of edits, and no longer than those are kept", async () => {
    const limit = vi.spyOn(RETENTION, "entriesPerDocument", "get").mockReturnValue(2 as never);
    onTestFinished(() => limit.mockRestore());
    const doc = editing(list(times(400, (at) => item(`item ${at}`))));
    const edit = (at: number) =>
      doc.run(command("text.insert", { id: "list", field: `items.${at}.content`, text: "!" }));
    const bases = () => {
      const names = readdirSync(doc.place.dataDir, { recursive: true, encoding: "utf8" });
      const db = new Database(join(doc.place.dataDir, names.find((name) => name.endsWith(".sqlite")) ?? ""));
      onTestFinished(() => db.close());
      return db.all("SELECT key FROM entry_bases");
    };
    for (const at of [300, 7, 150]) await edit(at);
    const first = bases();
    expect(first).toHaveLength(1);
    doc.place.edit("doc", ({ blocks }) => blocks[0].data.items.pop());
    await edit(9);
    expect(bases()).toHaveLength(1);
    expect(bases()).not.toEqual(first);
  });
});
