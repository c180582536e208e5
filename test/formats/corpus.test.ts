import { describe, expect, test } from "vitest";
import { RULES } from "../../src/dialects/index.js";
import { Catalog, textOf } from "../../src/document/catalog.js";
import { parseFile } from "../../src/formats/json/parse.js";
import { editing } from "../support/agent.js";
import { corpus, corpusFiles } from "../support/corpus-text.js";
import { command } from "../support/folder.js";
import { dialectIn } from "../support/stored.js";

/** The bytes of each block, in file order. */
function sources(text) {
  const { bytes, spans } = parseFile(Buffer.from(text));
  return spans.starts.map((start, index) => bytes.toString("utf8", start, spans.ends[index]));
}

/** What `a` has and `b` lacks, counting twins. */
function without(a, b) {
  const rest = [...b];
  return a.filter((item) => !rest.includes(item) || !rest.splice(rest.indexOf(item), 1));
}

const STAMPS = ["lastEditedAt", "lastEditedBy", "lastEditedWith"];
const outside = (source, keys) => Object.entries(JSON.parse(source)).filter(([key]) => !keys.includes(key));
const nameOf = (source) => JSON.parse(source).id;

const files = ["blok", "editorjs"].flatMap((folder) =>
  corpusFiles(folder).map(([name, text]) => {
    // This one holds HTML strings and no sign of Blok, which means Editor.js.
    const bare = name === "v1-unknown-fields.before.json";
    const dialect = folder === "editorjs" || bare ? "editorjs" : name.startsWith("v1") ? "blok1" : "blok2";
    return { name, text, dialect };
  }),
);

test.skipIf(!corpus)("the corpus is there (set COSCRIBE_CORPUS to run these tests)", () => {
  expect(files.length).toBeGreaterThan(0);
});

describe.each(files)("$name", ({ text, dialect }) => {
  test("an edit changes one field of one block, and undo brings the bytes back", async () => {
    const { place, run, undo, content } = editing(text);
    const before = await content();
    expect(dialectIn(text)).toBe(dialect);
    const catalog = new Catalog(RULES[dialect]);
    for (const block of before.blocks) {
      const editable = (field) => !catalog.of(block)?.guarded?.[field.name] && textOf(block, field).length > 0;
      const field = catalog.fields(block).filter(editable).at(0);
      if (!field || block.type === "database-comment" || field.name === "html" || /url|link|src/i.test(field.name))
        continue;
      await run(command("text.insert", { id: block.id, field: field.name, at: 0, text: "Zq" }));

      const [old, now] = [sources(text), sources(place.text("doc"))];
      const changed = old.flatMap((source, at) => (source === now[at] ? [] : [[source, now[at]]]));
      // An identical twin is given its id, and nothing else.
      const edited = changed.filter(([, source]) => source.includes("Zq"));
      expect(edited).toHaveLength(1);
      for (const [was, is] of changed) {
        const free = is.includes("Zq") ? ["id", "data", ...STAMPS] : ["id"];
        expect(outside(is, free)).toEqual(outside(was, free));
        if (!is.includes("Zq")) expect(JSON.parse(was).data).toEqual(JSON.parse(edited[0][0]).data);
      }
      const [was, is] = edited[0].map((source) => JSON.parse(source).data);
      if (dialect !== "blok2") expect(JSON.stringify(is).replace("Zq", "")).toBe(JSON.stringify(was));
      else expect({ ...is, [field.path[0]]: 0 }).toEqual({ ...was, [field.path[0]]: 0 });

      await undo();
      expect(await content()).toEqual(before);
      if (changed.length === 1) expect(place.text("doc")).toBe(text);
      else place.write("doc", text);
    }
  });

  test("delete, move and insert leave other blocks alone, and undo brings the bytes back", async () => {
    const { place, run, undo, content } = editing(text);
    const before = await content();
    const top = before.blocks.filter((block) => block.depth === 0);
    const twins = (block) => top.some((other) => other.id.startsWith(`${block.id}-`) || /-\d$/.test(block.id));
    const picked = top.filter((block, at) => at < 2 || at === top.length - 1 || block.childCount || twins(block));
    for (const { id } of picked) {
      const family = new Set([id]);
      for (const block of before.blocks) if (family.has(block.parentId)) family.add(block.id);
      const steps = [
        command("block.delete", { id }),
        command("block.insert", { type: "paragraph", data: { text: "New" }, position: { before: id } }),
        ...(top.length > 1 ? [command("block.move", { id, position: id === top[0].id ? "end" : "start" })] : []),
      ];
      for (const step of steps) {
        await run(step);
        const lost = without(sources(text), sources(place.text("doc")));
        const others = lost.filter((source) => nameOf(source) !== undefined && !family.has(String(nameOf(source))));
        expect(others, JSON.stringify(step)).toEqual([]);
        if (step.name === "block.insert") expect(lost).toEqual([]);
        await undo();
        expect(await content()).toEqual(before);
        expect(place.text("doc"), JSON.stringify(step)).toBe(text);
      }
    }
  });
});
