import { expect, test } from "vitest";
import { blockId, defineBlockType, defineCommand, richText, z } from "../../index.js";
import { b, run } from "../contract/commands-kit.js";
import { editing } from "../support/agent.js";
import { runBinary } from "../support/binary.js";
import { command as c, folder, type Loose, p } from "../support/folder.js";

const data = {
  type: "object",
  properties: {
    name: { type: "string" },
    sown: { type: "string", pattern: "^\\d{4}$" },
    depth: { type: "number", maximum: 10 },
    lot: { type: "string" },
  },
  required: ["name"],
  additionalProperties: false,
};
const manifest = {
  formatVersion: 1,
  blocks: [
    {
      name: "seed",
      description: {
        summary: "A seed packet.",
        data,
        guardedFields: { lot: "seed.order" },
        actions: [{ name: "order", summary: "Order more." }],
      },
      statics: { richTextFields: ["name"], acceptsChildren: false },
    },
  ],
  inlineTools: [{ name: "keys", sanitize: { kbd: { "data-key": true, class: "key" } } }],
};
const doc = { title: "Seeds", blocks: [p("a", "Press Enter"), b("s", "seed", { name: [run("Pea")], sown: "2026" })] };

test("a manifest's block is validated by its JSON Schema, by every route", async () => {
  const { run: apply, attempt, stored, agent } = editing(doc, { manifest });
  await apply(
    c("block.insert", { type: "seed", id: "n", data: { name: "Bean", depth: 5 } }),
    c("text.format", { id: "n", range: "all", set: { bold: true } }),
  );
  expect(stored("n").data).toEqual({ name: [run("Bean", { bold: true })], depth: 5 });
  const refusals = [
    [c("block.insert", { type: "seed", data: { depth: 1 } }), "DATA_REJECTED"],
    [c("block.insert", { type: "seed", data: { name: "x", colour: 1 } }), "DATA_REJECTED"],
    [c("block.update", { id: "s", data: { depth: 11 } }), "DATA_REJECTED"],
    [c("text.replace", { id: "s", field: "sown", with: "soon" }), "DATA_REJECTED"],
    [c("block.update", { id: "s", data: { lot: "7" } }), "FIELD_NOT_WRITABLE"],
    [c("block.move", { id: "a", parentId: "s", position: "end" }), "PLACEMENT_REFUSED"],
    [c("seed.order", { id: "s" }), "COMMAND_UNAVAILABLE"],
  ] as const;
  for (const [command, code] of refusals)
    expect((await attempt(command)).error?.code, JSON.stringify(command)).toBe(code);
  expect((await agent.call("describe", { tool: "seed" })).tool.data).toEqual(data);
});

test("an inline tool's mark keeps only the attributes that it allows, escaped in HTML", async () => {
  const {
    run: apply,
    stored,
    agent,
  } = editing({ version: "1.10.1", blocks: [b("a", "paragraph", { text: "Press Enter" })] }, { manifest });
  const { warnings } = await apply(
    c("text.format", {
      id: "a",
      range: { find: "Enter" },
      set: { "tag:kbd": { "data-key": '"x', onclick: "x" }, "tag:var": {} },
    }),
  );
  expect(stored("a").data.text).toBe('Press <kbd class="key" data-key="&quot;x">Enter</kbd>');
  expect(warnings.map(({ code }: Loose) => code)).toEqual(["SANITIZED", "UNKNOWN_MARK_DROPPED"]);
  expect((await agent.call("describe", { tool: "keys" })).inlineTool.marks).toEqual(["tag:kbd"]);
});

test.each([
  [{ script: true }, "<script>"],
  [{ span: { style: true } }, "style"],
  [{ q: { cite: true } }, "cite"],
  [{ span: { "data-blok-page-id": true } }, "data-blok-page-id"],
])("the inline rules %j stop the server at start-up", async (sanitize, cause) => {
  const place = folder({ tools: { formatVersion: 1, blocks: [], inlineTools: [{ name: "bad", sanitize }] } });
  const { code, stderr } = await runBinary(["mcp", "--manifest", place.path("tools")]);
  expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
});

test("overrides hide tools and actions and add guidance; rich text fields open an unknown type's text", async () => {
  const overrides = { quote: { hidden: true }, table: { hiddenActions: ["create"], guidance: "Keep tables small." } };
  const { run: apply, attempt, stored, agent } = editing(doc, { overrides, richTextFields: { seed: ["name"] } });
  const { index } = await agent.call("describe");
  expect([...index.tools, ...index.commands].filter(({ name }) => ["quote", "table.create"].includes(name))).toEqual(
    [],
  );
  for (const command of [c("block.insert", { type: "quote" }), c("table.create", { rows: 1, cols: 1 })])
    expect((await attempt(command)).error.code).toBe("COMMAND_UNAVAILABLE");
  expect((await agent.call("describe", { tool: "table" })).tool.guidance).toBe("Keep tables small.");
  await apply(c("block.update", { id: "s", data: { name: [run("Pea", { italic: true })] } }));
  expect(stored("s").data).toEqual({ name: [run("Pea", { italic: true })], sown: "2026" });
});

test("a host's own command and block type run with validation, refs and undo", async () => {
  const rating = defineBlockType({
    name: "rating",
    summary: "Stars.",
    data: z.object({ label: richText, stars: z.number().max(5) }),
    defaults: { label: [], stars: 0 },
    rich: ["label"],
  });
  const raise = defineCommand({
    name: "rating.raise",
    summary: "Add stars.",
    args: z.object({ id: blockId, by: z.number() }),
    run: (draft, { id, by }) => void draft.update(id, { data: { stars: Number(draft.block(id).data.stars) + by } }),
  });
  const { run: apply, attempt, stored, undo, place } = editing(doc, { blockTypes: [rating], commands: [raise] });
  const before = place.text("doc");
  const { refs } = await apply(c("block.insert", { type: "rating" }, "r"), c("rating.raise", { id: "$r", by: 4 }));
  expect(stored(refs.r).data).toEqual({ label: [], stars: 4 });
  expect((await attempt(c("rating.raise", { id: refs.r, by: 2 }))).error.code).toBe("DATA_REJECTED");
  expect((await attempt(c("rating.raise", { id: refs.r, bye: 2 }))).error.code).toBe("INVALID_ARGS");
  await undo();
  expect(place.text("doc")).toBe(before);
});

test.each([
  ["Blok", {}, [run("Peas")]],
  ["Editor.js", { time: 1, version: "2.30.0" }, "Peas"],
])("a server exports a %s document's built-in types as Markdown, overridden or not", async (_, head, text) => {
  const blocks = [b("h", "header", { text, level: 2 }), b("c", "code", { code: "sow()" })];
  for (const options of [{}, { overrides: { header: { guidance: "Keep it short." } } }]) {
    const { results } = await editing({ ...head, blocks }, options).run(c("markdown.export"));
    expect(results[0].markdown).toBe("## Peas\n\n```\nsow()\n```\n");
  }
});
