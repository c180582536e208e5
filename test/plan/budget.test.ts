import { describe, expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { defineCommand } from "../../index.js";
import { MAX_STEPS, STEPS_PER_FIRST_READ } from "../../src/document/limits.js";
import { tokenizer } from "../../src/markdown/tokenizer.js";
import { Budget, STEPS } from "../../src/plan/budget.js";
import { Draft } from "../../src/plan/draft.js";
import { agent, editing } from "../support/agent.js";
import { BIN, connect } from "../support/binary.js";
import { command as c, folder, type Loose, p } from "../support/folder.js";
import { reviewer } from "../support/reviewer.js";
import { connectHttp, hosted, hostedBinary, send } from "../support/servers/http.js";
import { eventually, person, serve } from "../support/servers/serve.js";

const SMALL_HEAP = { NODE_OPTIONS: "--max-old-space-size=1024" };
const words = (length: number) => "".padEnd(length, "sow the peas ");
const times = (count: number, command: object): object[] => Array(count).fill(command);
const refusal = (budget: string, name: string) => ({
  code: "INVALID_ARGS",
  message: expect.stringContaining(`${name} takes the batch past its budget`),
  details: { reason: "limit", budget },
});

describe("under a heap of 1 GB", () => {
  const fill = [
    c("table.create", { rows: 2000, cols: 1, cells: [[words(1e6)]] }, "t"),
    c("table.fillCells", { id: "$t", direction: "down", range: { fromRow: 0, fromCol: 0, toRow: 1999, toCol: 0 } }),
  ];
  const editorjs = { id: "a", type: "paragraph", data: { text: "Sow" } };
  const cases: [string, string, object, Loose[]][] = [
    ["1,000 copies of 1.2 MB", "written", p("a", words(1.2e6)), times(1000, c("block.duplicate", { id: "a" }))],
    ["30 doublings", "work", p("a", "a"), times(30, c("doc.replace", { find: "a", with: "aa" }))],
    [
      "a long text for a million matches",
      "written",
      p("a", "a ".repeat(1e6)),
      [c("doc.replace", { find: "a", with: words(1e4) })],
    ],
    [
      "30 million matches",
      "work",
      p("a", "a".repeat(3e7)),
      [c("text.delete", { id: "a", range: { find: "a", all: true } })],
    ],
    ["1,000 reads of 8 MB", "work", p("a", words(8e6)), times(1000, c("doc.read"))],
    ["2,000 cells of 1 MB", "written", p("a", "Sow"), fill],
    ["2,000 Editor.js cells of 1 MB", "written", editorjs, fill],
  ];

  test.each(cases)(
    "%s: refused for its budget of %s, and the server goes on",
    async (_title, budget, block, commands) => {
      const place = folder({ doc: { blocks: [block] } });
      const before = place.text("doc");
      const dialect = block === editorjs ? ["--dialect", "editorjs"] : [];
      const { call } = await connect({ ...place.env, ...SMALL_HEAP }, { args: [BIN, "mcp", ...dialect] });
      const { error } = await call("doc_execute", { documentId: "doc", commands });
      expect(error).toMatchObject(refusal(budget, commands.at(-1).name));
      expect(place.text("doc") === before).toBe(true);
      expect((await call("doc_list_documents")).documents).toHaveLength(1);
    },
  );

  test("1,000 copies of 1.2 MB do not reach a room", async () => {
    const place = folder({ doc: { blocks: [p("a", words(1.2e6))] } });
    await serve(place);
    const { call } = await connect({ ...place.env, ...SMALL_HEAP });
    const commands = times(1000, c("block.duplicate", { id: "a" }));
    expect((await call("doc_execute", { documentId: "doc", commands })).error).toMatchObject(
      refusal("written", "block.duplicate"),
    );
    expect((await call("doc_read", { documentId: "doc" })).blocks).toHaveLength(1);
  });

  test("1,000 exports of 1.5 MB from a read-only server are refused for their reply, and one is given", async () => {
    const place = folder({ doc: { blocks: [p("a", words(1.5e6))] } });
    const { url } = await hostedBinary(["--read-only", "--allow-all"], { ...place.env, ...SMALL_HEAP });
    const { call } = await connectHttp(url);
    const exporting = (count: number) =>
      call("doc_execute", { documentId: "doc", commands: times(count, c("markdown.export")) });
    expect((await exporting(1000)).error).toMatchObject(refusal("reply", "markdown.export"));
    expect((await exporting(1)).results[0].markdown.length).toBeGreaterThan(1.4e6);
  });
});

describe("Markdown with more blocks than a document holds", () => {
  async function refuse(markdown: string) {
    const { place, attempt } = editing({ blocks: [p("a", "Sow")] });
    const before = place.text("doc");
    const [added, parsed] = [vi.spyOn(Draft.prototype, "add"), vi.spyOn(tokenizer.inline, "parse")];
    onTestFinished(() => void vi.restoreAllMocks());
    expect((await attempt(c("markdown.insert", { markdown }))).error).toMatchObject({
      code: "INVALID_ARGS",
      message: "The batch would take the document past the limit of 200,000 blocks.",
      details: { reason: "limit" },
    });
    expect(place.text("doc")).toBe(before);
    return { added: added.mock.calls.length, parsed: parsed.mock.calls.length };
  }

  test("is refused before the text of any paragraph is parsed", async () => {
    expect(await refuse("Sow\n\n".repeat(300_000))).toEqual({ added: 0, parsed: 0 });
  });

  test("is refused before any block is added, also if it only just passes the limit", async () => {
    expect(await refuse("***\n".repeat(200_000))).toEqual({ added: 0, parsed: 0 });
  });
});

describe("a host's command", () => {
  const own = (run: Loose) => ({
    commands: [defineCommand({ name: "own.run", summary: "Runs.", args: z.object({}), run })],
  });
  const text = words(1e6);

  test("is stopped in an endless loop, also if it catches the refusal", async () => {
    const forever = (draft: Loose) => {
      try {
        for (;;) draft.insert({ type: "code", data: { code: text } });
      } catch {}
    };
    const { attempt } = editing({ blocks: [p("a", "Sow")] }, own(forever));
    expect((await attempt(c("own.run"))).error).toMatchObject(refusal("written", "own.run"));
  });

  test("cannot answer without end", async () => {
    const { attempt } = editing(
      { blocks: [p("a", "Sow")] },
      own(() => ({ texts: Array(1000).fill(text) })),
    );
    expect((await attempt(c("own.run"))).error).toMatchObject(refusal("reply", "own.run"));
  });
});

test("no budget counts an undo, a redo, a restore or an accepted proposal", async () => {
  const { place, agent: one, run, undo, redo } = editing({ blocks: [p("a", "Sow"), p("b", "Reap")] });
  const [{ version }] = (await run(c("history.versions"))).results[0].versions;
  await run(c("block.delete", { id: "a" }));
  const { proposalId } = await one.run("doc", [c("block.duplicate", { id: "b" })], { propose: {} });
  const spent = vi.spyOn(Budget.prototype, "spend").mockImplementation(() => {
    throw new Error("Nothing is left.");
  });
  onTestFinished(() => spent.mockRestore());
  await undo();
  await redo();
  expect((await (await reviewer(place)).accept(proposalId)).ok).toBe(true);
  await run(c("history.restore", { version }));
  await expect(run(c("block.delete", { id: "a" }))).rejects.toThrow("Nothing is left.");
});

test("a block's first read adds to the work that a batch may do, to the step", () => {
  const budget = new Budget();
  budget.read("a", { data: {}, tunes: {} } as Loose);
  const added = (STEPS_PER_FIRST_READ - 1) * (STEPS.block + 2 * STEPS.value);
  budget.spend(MAX_STEPS - STEPS.lookUp);
  budget.scan(["a", "b"]);
  budget.spend(added - 3 * STEPS.value - 2);
  expect(() => budget.spend(1)).toThrow("past its budget of work");
});

test("1,000 ordinary edits of a large document fit", async () => {
  const { run } = editing({ blocks: Array.from({ length: 10_000 }, (_, n) => p(`p${n}`, words(200))) });
  const edits = Array.from({ length: 500 }, (_, n) => [
    c("text.replace", { id: `p${n}`, range: { find: "peas", all: true }, with: "kale" }),
    c("block.move", { id: `p${n * 7}`, position: { after: `p${9999 - n * 11}` } }),
  ]);
  expect((await run(...edits.flat())).results).toHaveLength(1000);
});

describe("a long batch", () => {
  /** A command that takes longer than planning goes without a pause, and answers with the text of block `a`. */
  function slow(onRun: (count: number) => unknown = () => {}) {
    let count = 0;
    const run = (draft: Loose) => {
      onRun(++count);
      for (const until = performance.now() + 11; performance.now() < until; );
      return { text: draft.block("a").data.text[0].text };
    };
    const commands = [defineCommand({ name: "own.look", summary: "Looks.", args: z.object({}), readOnly: true, run })];
    return { commands, count: () => count };
  }
  const look = c("own.look");

  test("lets /health and other documents answer, and ends at the deadline with nothing changed", async () => {
    const place = folder({ doc: { blocks: [p("a", "Sow")] }, other: { blocks: [p("a", "Reap")] } });
    const before = place.text("doc");
    const { commands, count } = slow();
    const { url } = await hosted(place, { commands, transport: { limits: { callTimeoutMs: 3000 } } });
    const { call } = await connectHttp(url);
    const long = call("doc_execute", {
      documentId: "doc",
      commands: [c("doc.setTitle", { title: "x" }), ...times(999, look)],
    });
    await eventually(() => expect(count()).toBeGreaterThan(0));
    expect((await send(new URL("/health", url).href, { method: "GET" })).status).toBe(200);
    expect((await call("doc_read", { documentId: "other" })).blocks).toHaveLength(1);
    const countWhenServed = count();
    expect((await long).error.code).toBe("CANCELLED");
    expect([countWhenServed < count(), count() < 999, place.text("doc")]).toEqual([true, true, before]);
  });

  test("in a room is planned once, on one state, while a person keeps typing", async () => {
    const place = folder({ doc: { blocks: [p("a", "Sow peas")] } });
    const ada = await person(await serve(place), "doc");
    const { commands, count } = slow(() => ada.type("a", "x", 0));
    const one = agent(place, { commands });
    const replace = c("text.replace", { id: "a", range: { find: "peas" }, with: "kale" });
    const { results } = await one.run("doc", [replace, ...times(40, look)]);
    expect([count(), ...new Set(results.slice(1).map(({ text }: Loose) => text))]).toEqual([40, "Sow kale"]);
    const wanted = `${"x".repeat(40)}Sow kale`;
    await eventually(async () => {
      expect([ada.text("a"), (await one.content("doc")).blocks[0].data.text]).toEqual([wanted, [{ text: wanted }]]);
    });
  });
});
