import { createHash } from "node:crypto";
import { readdirSync, renameSync, rmSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { countTokens } from "gpt-tokenizer/encoding/cl100k_base";
import Sqlite from "libsql";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { FilesSource } from "../../sources/files/index.js";
import { MIGRATIONS } from "../../src/state/sqlite/schema.js";
import { type Agent, agent } from "../support/agent.js";
import { BIN, connect } from "../support/binary.js";
import { cli } from "../support/cli.js";
import { corpus, corpusFiles } from "../support/corpus-text.js";
import { command, folder, type Loose, p } from "../support/folder.js";
import { endpointHost } from "../support/servers/endpoint.js";

const h = (id: string, text: string, level = 2, rest = {}) => ({
  id,
  type: "header",
  data: { text: [{ text }], level },
  ...rest,
});
const saying = (text: string) => ({ blocks: [p("p", text)] });
const search = (one: Agent, query: string, rest = {}) => one.call("search", { query, ...rest });
const results = async (one: Agent, query: string, rest = {}): Promise<Loose[]> =>
  (await search(one, query, rest)).results;
const where = async (one: Agent, query: string, rest = {}) =>
  (await results(one, query, rest)).map(({ documentId, blockId }) => `${documentId}#${blockId}`);

/** Makes the files that exist old enough for their time stamps to be trusted. */
function settle() {
  vi.setSystemTime(Date.now() + 10_000);
  onTestFinished(() => void vi.useRealTimers());
}

const garden = {
  title: "Allotment diary",
  blocks: [
    p("lead", "Notes from a windy plot."),
    h("sow", "Sowing peas"),
    p("soak", "Soak them overnight."),
    { id: "box", type: "toggle", data: { text: [{ text: "More" }] }, content: ["inner", "deep"] },
    h("inner", "Mice", 3, { parent: "box" }),
    p("deep", "Holly keeps them off.", { parent: "box" }),
    p("after", "Net the rows."),
    h("pick", "Harvest"),
    p("pods", "Pick peas and tomatoes daily."),
  ],
};

describe("results", () => {
  test("name the block, and the call that reads its section or else the document", async () => {
    const one = agent(folder({ garden }));
    expect(await search(one, "overnight")).toEqual({
      results: [
        {
          documentId: "garden",
          title: "Allotment diary",
          blockId: "soak",
          snippet: "Soak them overnight.",
          read: { tool: "doc_read", arguments: { documentId: "garden", format: "markdown", section: "sow" } },
        },
      ],
      matchMode: "complete",
      budget: { maxTokens: 4096, encoding: "cl100k_base", tokens: expect.any(Number), truncated: false },
    });
    const sectionOf = async (query: string) => (await results(one, query))[0].read.arguments.section;
    const queries = ["holly", "net", "diary", "windy", "allotment pick", "overnight daily"];
    expect(await Promise.all(queries.map(sectionOf))).toEqual(["inner", "sow", undefined, undefined, "pick", "sow"]);
    expect(await where(one, "diary")).toEqual(["garden#null"]);
  });

  test("put headings before body, and complete matches before partial ones", async () => {
    const one = agent(folder({ garden, beans: { blocks: [h("h", "Daily daily"), p("p", "daily")] } }));
    expect(await where(one, "peas")).toEqual(["garden#sow", "garden#pods"]);
    const mixed = await search(one, "tomatoes daily");
    expect([mixed.matchMode, ...mixed.results.map((hit: Loose) => [hit.blockId, hit.partial])]).toEqual([
      "complete",
      ["pods", undefined],
      ["h", true],
    ]);
    expect(await search(one, "holly zebra")).toMatchObject({ matchMode: "partial", results: [{ blockId: "deep" }] });
    expect(await search(one, "tomato")).toMatchObject({ matchMode: "partial", results: [{ blockId: "pods" }] });
    expect(await search(one, "zebra")).toMatchObject({ matchMode: "none", results: [] });
  });

  test("find the one section with all the words among documents that only scatter them", async () => {
    const scattered = { blocks: [h("a", "Red"), p("b", "red"), h("c", "Fox"), p("d", "fox")] };
    const place = folder(Object.fromEntries(Array.from({ length: 30 }, (_, at) => [`d${at}`, scattered])));
    place.write("z", saying("A fox, quick and red, among many other words."));
    expect(await where(agent(place), "red fox", { limit: 1 })).toEqual(["z#p"]);
  });

  test("find a heading in a long document among many short ones that hold its words", async () => {
    const short = { blocks: [h("a", "Fox, red fox, red"), p("b", "red fox")] };
    const place = folder(Object.fromEntries(Array.from({ length: 30 }, (_, at) => [`d${at}`, short])));
    place.write("z", { blocks: [h("h", "Red fox"), p("p", Array.from({ length: 500 }, (_, at) => at).join(" "))] });
    expect(await where(agent(place), "red fox", { limit: 1 })).toEqual(["z#h"]);
  });

  test("answer the longest query", async () => {
    const text = String.fromCodePoint(...Array.from({ length: 1000 }, (_, at) => 0x4e00 + at));
    const one = agent(folder({ all: saying(text), some: saying(text.slice(500)) }));
    expect(await where(one, text)).toEqual(["all#p", "some#p"]);
  });

  test.each([
    ["Crème BRÛLÉE", "creme brulee", "cream"],
    ["creme", "CRE\u0300ME", "crime"],
    ["Straße in Łódź", "strasse lodz", "strase"],
    ["İSTANBUL ΟΔΌΣ", "istanbul οδος", "οδο"],
    ["Ёлка", "елка", "белка"],
    ["ﬁne ＡＢＣ Acme™", "fine abc acme", "acmetm"],
    ["hy\u00adphen don’t", "hyphen don't", "phen"],
    ["使用Vditor编辑器配置", "编辑", "编器"],
    ["使用Vditor编辑器配置", "vditor 器", "辑编"],
    ["图片可以上传。真的", "上传 图片", "传真"],
    ["北京，上\n海", "上海、北京", "京上"],
    ["東京でラーメンを食べる", "ラーメン", "京都"],
    ["がっこう", "か\u3099っ", "かっ"],
    ["학교에서 공부", "학교", "학생"],
    ["ภาษาไทยง่าย", "ไทย", "จีน"],
    ["מִלָּה كَتَبَ", "מלה كتب", "מל"],
    ["यह किताब है", "किताब", "कताब"],
  ])("%s is found by %s, and not by %s", async (text, query, other) => {
    const one = agent(folder({ doc: saying(text) }));
    expect(await search(one, query)).toMatchObject({
      matchMode: "complete",
      results: [{ snippet: text.replace("\n", " ") }],
    });
    expect(await results(one, other)).toEqual([]);
  });

  test("take a query as text", async () => {
    const one = agent(folder({ a: saying("cats AND dogs, not NEAR title"), b: saying("cats") }));
    for (const query of ['"cats" NOT dogs', "title:cats", "NEAR(cats dogs)", "cats* -dogs", '^dogs"', "dogs\0"])
      expect(await search(one, query)).toMatchObject({ matchMode: "complete", results: { 0: { documentId: "a" } } });
    for (const query of ["*", '"', " ", "\ud800", "§"]) expect(await results(one, query)).toEqual([]);
    const anyText = fc.string({ unit: "binary", minLength: 1 });
    const answers = fc.asyncProperty(anyText, async (query) => Array.isArray(await results(one, query)));
    await fc.assert(answers, { seed: 1, numRuns: 100 });
  });

  test.each(["é ﬃ 😀 ", "漢字、", "😀", "word, "])("show the match in a long block of %s", async (filler) => {
    const one = agent(
      folder({ doc: saying(`${filler.repeat(3001)}Néedle${filler.replace(/^(?=[éw])/, " ").repeat(3001)}`) }),
    );
    const [{ snippet }] = await results(one, "needle");
    expect(snippet).toMatch(/^….+Néedle.+…$/u);
    expect([snippet.isWellFormed(), Buffer.byteLength(snippet) < 160]).toEqual([true, true]);
  });

  test("keep to limit and maxTokens", async () => {
    const blocks = Array.from({ length: 120 }, (_, at) => h(`h${at}`, `Peas 豌豆 ${at}`));
    const one = agent(folder({ doc: { blocks } }));
    expect(await results(one, "peas")).toHaveLength(8);
    expect(await results(one, "peas", { limit: 100, maxTokens: 100_000 })).toHaveLength(100);
    const tight = await search(one, "peas", { maxTokens: 256 });
    expect([tight.budget.truncated, tight.results.length > 0]).toEqual([true, true]);
    expect(countTokens(JSON.stringify(tight))).toBeLessThanOrEqual(tight.budget.tokens);
    expect(tight.budget.tokens).toBeLessThanOrEqual(256);
    for (const bad of [{ limit: 101 }, { maxTokens: 255 }, { query: "" }])
      expect((await search(one, "peas", bad)).error.code).toBe("INVALID_ARGS");
  });

  test("come from every dialect, with the ids that a read gives", async () => {
    const heading = { type: "header", data: { text: "Big&nbsp;<b>ha</b>rvest", level: 2 } };
    const list = {
      type: "list",
      data: { style: "unordered", items: [{ content: "a", items: [{ content: "<i>kale</i>", items: [] }] }] },
    };
    const item = { id: "i", type: "list", data: { text: "<i>kale</i>", style: "unordered" } };
    const one = agent(
      folder({ editorjs: { blocks: [heading, list] }, blok1: { blocks: [{ id: "h", ...heading }, item] } }),
    );
    for (const documentId of ["editorjs", "blok1"]) {
      const [first, second] = (await one.content(documentId)).blocks;
      const hit = async (query: string) => (await results(one, query)).find((found) => found.documentId === documentId);
      expect(await hit("big harvest")).toMatchObject({
        title: expect.stringMatching(/^Big\sharvest$/),
        blockId: first.id,
      });
      expect(await hit("kale")).toMatchObject({ blockId: second.id, read: { arguments: { section: first.id } } });
    }
    expect(await results(one, "nbsp")).toEqual([]);
  });

  test.each([
    ["renamed", "# Beans\n\nSoak them overnight.\n", "b.md"],
    ["renamed and edited", "# Beans\n\nSoak them well overnight.\n", "b.md"],
    ["moved over another", "# Beans\n\nSoak them overnight.\n", "old.md"],
  ])("have the ids that a read gives of a Markdown file that another program has %s", async (_, text, to) => {
    const place = folder({ "a.md": "# Peas\n\nSoak them overnight.\n", "old.md": "Invoice\n" });
    const one = agent(place, { markdown: true });
    await one.content("old.md");
    await one.run("a.md", [command("doc.replace", { find: "Peas", with: "Beans" })]);
    place.write("a.md", text);
    renameSync(place.path("a.md"), place.path(to));
    const [{ blockId, read }] = await results(one, "overnight");
    expect([read.arguments.section, blockId]).toEqual((await one.content(to)).blocks.map(({ id }) => id));
  });

  test.each([false, true])(
    "name their block after another program has moved an equal one (exact: %s)",
    async (exact) => {
      const sections = (...names: string[]) => names.map((name) => `# ${name}\n\nSoak them.\n`).join("\n");
      const place = folder({ "a.md": sections("Peas", "Beans") });
      const one = agent(place, { markdown: true });
      const [hit] = (await one.call("search", { query: exact ? "Soak" : "soak peas", exact })).results;
      const { blockId: id } = exact
        ? hit.matches[0]
        : (await results(one, "soak")).find(({ read }) => read.arguments.section === hit.read.arguments.section);
      place.write("a.md", `# Corn\n\nSoak them.\n\n${sections("Peas")}\n# Beans\n`);
      await one.run("a.md", [command("text.replace", { id, range: { find: "Soak" }, with: "Sow" })]);
      expect(place.text("a.md")).toBe("# Corn\n\nSoak them.\n\n# Peas\n\nSow them.\n\n# Beans\n");
    },
  );
});

describe("the index", () => {
  test.each(["young", "settled"])("follows edits, new files, renames and deletions among %s files", async (age) => {
    if (age === "settled") settle();
    const place = folder({ a: saying("apple"), "sub/b": saying("apple") });
    const [one, two] = [agent(place), agent(place)];
    const seen = async (query: string) => {
      const found = await where(one, query);
      expect([await where(two, query), await where(one, query)]).toEqual([found, found]);
      return found.sort();
    };
    expect(await seen("apple")).toEqual(["a#p", "sub/b#p"]);
    await one.run("a", [command("text.replace", { id: "p", range: { find: "apple" }, with: "grape" })]);
    expect([await seen("apple"), await seen("grape")]).toEqual([["sub/b#p"], ["a#p"]]);
    const { atime, mtime } = statSync(place.path("sub/b"));
    place.write("sub/b", saying("lemon"));
    utimesSync(place.path("sub/b"), atime, mtime);
    expect([await seen("apple"), await seen("lemon")]).toEqual([[], ["sub/b#p"]]);
    place.write("sub/new folder/c", saying("lemon"));
    renameSync(place.path("sub/b"), place.path("sub/moved"));
    rmSync(place.path("a"));
    expect([await seen("lemon"), await seen("grape")]).toEqual([["sub/moved#p", "sub/new folder/c#p"], []]);
  });

  test("reads only what changed, also in a new process", async () => {
    settle();
    const place = folder({ a: saying("apple"), b: saying("apple"), broken: "{" });
    await search(agent(place), "apple");
    const load = vi.spyOn(FilesSource.prototype, "load");
    onTestFinished(() => load.mockRestore());
    place.write("b", saying("a pear"));
    expect(await where(agent(place), "pear")).toEqual(["b#p"]);
    expect(load.mock.calls).toEqual([["b"]]);
  });

  test("passes over files that cannot be read, and names them until they are mended", async () => {
    settle();
    const place = folder({ good: `\uFEFF${JSON.stringify(saying("apple"))}\r\n`, bad: saying("apple") });
    const one = agent(place);
    expect(await where(one, "apple")).toHaveLength(2);
    place.write("bad", '{"blocks": [apple');
    for (const asker of [one, one, agent(place)])
      expect(await search(asker, "apple")).toMatchObject({
        results: [{ documentId: "good" }],
        skipped: [{ id: "bad", reason: expect.stringContaining("not valid JSON") }],
      });
    place.write("bad", saying("apple"));
    expect(await search(one, "apple")).not.toHaveProperty("skipped");
    symlinkSync(place.path("nowhere"), place.path("link"));
    for (const id of ["w", "x", "y"]) writeFileSync(place.path(id), "[]");
    expect(await search(one, "apple")).toMatchObject({
      results: { length: 2 },
      skipped: { length: 3 },
      moreSkipped: 1,
    });
  });

  test("is added to a state file of version 1, whose history stays", async () => {
    // The schema as it was released.
    expect(createHash("sha256").update(MIGRATIONS[0]).digest("hex").slice(0, 16)).toBe("1ed9c802b8d3bace");
    const place = folder({ doc: saying("apple") });
    const edit = [command("text.replace", { id: "p", range: { find: "apple" }, with: "grape" })];
    const old = agent(place);
    const first = await old.run("doc", edit, { idempotencyKey: "k" });
    const { handle } = await old.call("open", { documentId: "doc" });
    await old.close();
    // Later versions only add tables, indexes and columns, so dropping those gives the file that the release wrote.
    const file = new Sqlite(
      join(place.dataDir, readdirSync(place.dataDir).find((name) => name.endsWith(".sqlite")) ?? ""),
    );
    for (const [, table] of MIGRATIONS.slice(1)
      .join()
      .matchAll(/CREATE (?:VIRTUAL )?TABLE (\w+)/g))
      file.exec(`DROP TABLE ${table}`);
    for (const [, index] of MIGRATIONS.slice(1)
      .join()
      .matchAll(/CREATE INDEX (\w+) ON (?:documents|entries)/g))
      file.exec(`DROP INDEX ${index}`);
    file.exec(
      "DELETE FROM settings WHERE name = 'search'; UPDATE entries SET body = json_remove(body, '$.batch.author')",
    );
    file.exec("ALTER TABLE entries DROP bases");
    file.exec("ALTER TABLE rooms DROP paused; ALTER TABLE room_bases DROP pins; PRAGMA user_version = 1");
    file.close();
    const version = () => {
      const db = new Sqlite(
        join(place.dataDir, readdirSync(place.dataDir).find((name) => name.endsWith(".sqlite")) ?? ""),
      );
      onTestFinished(() => void db.close());
      return (db.prepare("PRAGMA user_version").get() as Loose).user_version;
    };
    expect(version()).toBe(1);

    const one = agent(place);
    expect(await where(one, "grape")).toEqual(["doc#p"]);
    expect(version()).toBe(MIGRATIONS.length);
    expect((await one.call("read", { handle })).revision).toBe(first.revision);
    expect(await one.run("doc", edit, { idempotencyKey: "k" })).toMatchObject({
      replayed: true,
      batchId: first.batchId,
    });
    await one.run("doc", [command("history.undo")]);
    expect(await where(one, "apple")).toEqual(["doc#p"]);
  });
});

test("every hit is authorized on that call, and hidden documents leave no trace", async () => {
  const secrets = Array.from({ length: 100 }, (_, at) => [`secret${at}`, { title: "Apple pie", blocks: [] }]);
  const place = folder({ ...Object.fromEntries(secrets), "secret-broken": "{", open: saying("An apple a day") });
  const visible = new Set(["open"]);
  const one = agent(place, { authorize: (_who, id, write) => !write && visible.has(id) });
  const found = await search(one, "apple pie");
  expect(found).toMatchObject({ matchMode: "partial", results: [{ documentId: "open" }] });
  expect(JSON.stringify(found)).not.toMatch(/secret|skipped/i);
  visible.clear();
  expect(await search(one, "apple")).toMatchObject({ matchMode: "none", results: [] });
  visible.add("secret99");
  expect(await where(one, "apple")).toEqual(["secret99#null"]);
});

describe("a host's source", () => {
  test("is paged through, and loaded again only where the listed version has changed", async () => {
    const rows = new Map(
      Array.from({ length: 120 }, (_, at) => [`d${at}`, { data: saying(`word${at}x`), version: 1 }]),
    );
    const load = vi.fn((id: string) => rows.get(id) ?? null);
    const list = ({ cursor = "0", limit }: Loose) => {
      const end = Number(cursor) + limit;
      const documents = [...rows]
        .slice(Number(cursor), end)
        .map(([id, { version }]) => ({ id, version, title: `Name ${id}` }));
      return { documents, nextCursor: end < rows.size ? String(end) : null };
    };
    const one = agent(folder(), { source: { kind: "custom", source: { load, save: () => "stale", list } } });
    expect(await results(one, "word119x")).toMatchObject([{ documentId: "d119", title: "Name d119" }]);
    rows.set("d3", { data: saying("apple"), version: 2 });
    rows.delete("d119");
    load.mockClear().mockImplementationOnce(() => {
      throw new Error("Busy");
    });
    expect((await search(one, "apple")).skipped).toMatchObject([{ id: "d3" }]);
    expect([await where(one, "apple"), await where(one, "word119x")]).toEqual([["d3#p"], []]);
    expect(load.mock.calls.map(([id]) => id)).toEqual(["d3", "d3"]);
  });

  test("that lists no versions is still followed, and one that cannot list says so", async () => {
    const host = await endpointHost({ a: saying("apple") });
    const one = agent(folder(), { source: host.options });
    expect(await where(one, "apple")).toEqual(["a#p"]);
    host.put("a", saying("grape"));
    expect([await where(one, "apple"), await where(one, "grape")]).toEqual([[], ["a#p"]]);
    const blind = agent(folder(), { source: { ...host.options, list: undefined } });
    expect((await search(blind, "grape")).error).toMatchObject({
      code: "COMMAND_UNAVAILABLE",
      message: expect.stringContaining("cannot list"),
    });
  });
});

test("the binary searches read-only under another prefix, and prints results for people", async () => {
  const place = folder({ "my garden": garden, odd: saying("peas \u001b[2J") });
  const { call } = await connect(place.env, { args: [BIN, "mcp", "--read-only", "--tool-prefix", "blok"] });
  expect((await call("blok_search", { query: "holly" })).results[0].read.tool).toBe("blok_read");
  const { stdout, code } = await cli(["search", "peas"], place.env);
  expect([code, stdout.includes("\u001b")]).toEqual([0, false]);
  expect(stdout).toContain(
    "my garden: Allotment diary\n  Sowing peas\n  coscribe read 'my garden' --format markdown --section sow\n",
  );
});

test.skipIf(!corpus)(
  "a heading's words put its section in the top three for 90% of the corpus's headings",
  async () => {
    const place = folder();
    const one = agent(place);
    const sections = new Map<string, string[]>();
    for (const [file, markdown] of corpusFiles("markdown")) {
      const name = file.replace(/\.md$/, "");
      await one.run(name, [command("markdown.insert", { markdown })], { create: true });
      for (const { id, data } of place.json(name).blocks.filter(({ type }: Loose) => type === "header")) {
        const text = data.text.map((segment: Loose) => segment.text ?? "").join("");
        sections.set(text, [...(sections.get(text) ?? []), id]);
      }
    }
    settle();
    const missed: string[] = [];
    for (const [text, ids] of sections) {
      const top = (await results(one, text || " ")).slice(0, 3);
      if (!top.some(({ read }) => ids.includes(read.arguments.section))) missed.push(text);
    }
    expect(sections.size).toBeGreaterThan(200);
    expect(missed.length / sections.size, missed.join("\n")).toBeLessThanOrEqual(0.1);
  },
);
