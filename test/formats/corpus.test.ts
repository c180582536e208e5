import { describe, expect, test } from "vitest";
import { RULES } from "../../src/dialects/index.js";
import { Catalog, textOf } from "../../src/document/catalog.js";
import { setAt } from "../../src/document/json.js";
import { parseFile } from "../../src/formats/json/parse.js";
import { editing } from "../support/agent.js";
import { corpus, corpusFiles } from "../support/corpus-text.js";
import { command } from "../support/folder.js";
import { actionGenerators, generators, randomCommand, seeded } from "../support/random-commands.js";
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

const EDITS = 4 * Number(process.env.COSCRIBE_TEST_RUNS ?? 1);

/** The text around the blocks. */
function around(text) {
  const { bytes, spans } = parseFile(Buffer.from(text));
  return [bytes.toString("utf8", 0, spans.starts[0]), bytes.toString("utf8", spans.ends.at(-1))];
}

/** The ids of the blocks that a command may change: those it names, with what they hold and what holds them. */
function reachOf({ name, args }, rows) {
  if (name === "doc.replace")
    return rows.filter((row) => JSON.stringify(row.data).toLowerCase().includes(args.find)).map(({ id }) => id);
  const parentOf = (id) => rows.find((row) => row.id === id)?.parentId;
  const holders = (id) => (parentOf(id) ? [parentOf(id), ...holders(parentOf(id))] : []);
  const inside = (id) => rows.filter((row) => holders(row.id).includes(id)).map((row) => row.id);
  if (name.startsWith("text.")) return [args.id];
  const targets = [args.id, args.databaseId, ...(Array.isArray(args.from) ? args.from : [])].filter(Boolean);
  const beside = [args.position?.before, args.position?.after].filter(Boolean);
  const above = [...targets, ...beside].flatMap(holders);
  // A column list that is left with one column is unwrapped, which gives its blocks a new parent.
  const columns = above.filter((id) => rows.some((row) => row.id === id && row.type === "column_list"));
  return [...targets, ...above, args.parentId, ...[...targets, ...columns].flatMap(inside)];
}

describe.each(files)("$name", ({ name, text, dialect }) => {
  test("random edits change nothing else, and each undo brings the bytes back", async () => {
    const { place, attempt, undo, content } = editing(text);
    const random = seeded(files.findIndex((file) => file.name === name));
    const from = [...generators, ...generators, ...actionGenerators];
    const earlier: [text: string, step: string][] = [];
    for (let tries = 0; earlier.length < EDITS && tries < EDITS * 20; tries++) {
      const [old, rows] = [place.text("doc"), (await content()).blocks];
      const step = randomCommand({ random, rows, dialect }, from);
      const result = await attempt(step);
      const [now, why] = [place.text("doc"), JSON.stringify(step)];
      expect(result.error?.code, why).not.toBe("TOOL_ACTION_FAILED");
      if (!result.ok) expect(now, why).toBe(old);
      if (now === old) continue;
      earlier.push([old, why]);

      // A block with no id of its own has the one of its row. Such files are flat, so rows and blocks are in one order.
      const ids = sources(old).map((source, at) => (dialect === "editorjs" ? rows[at].id : nameOf(source)));
      const reach = reachOf(step, rows);
      const unnamed = (source) => JSON.stringify(outside(source, ["id"]));
      // An identical twin of an edited block is given its id, and nothing else.
      const twins = sources(old)
        .filter((_, at) => reach.includes(ids[at]))
        .map(unnamed);
      const others = sources(old).filter((source, at) => !reach.includes(ids[at]) && !twins.includes(unnamed(source)));
      expect(
        sources(now).filter((source) => others.includes(source)),
        why,
      ).toEqual(others);
      if (!step.name.startsWith("doc.set") && sources(now).length > 0 && ids.length > 0)
        expect(around(now), why).toEqual(around(old));
      if (step.name.startsWith("text.")) {
        const rest = (file) => {
          const block = JSON.parse(sources(file)[ids.indexOf(step.args.id)]);
          const data = setAt(block.data, step.args.field.split("."), null);
          return outside(JSON.stringify({ ...block, data }), ["id", ...STAMPS]);
        };
        expect(rest(now), why).toEqual(rest(old));
      }
    }
    expect(earlier).toHaveLength(EDITS);
    for (const [old, why] of earlier.reverse()) {
      await undo();
      expect(place.text("doc"), why).toBe(old);
    }
  });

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
