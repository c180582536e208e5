import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { ServerOptions } from "../../app/options.js";
import { DIALECTS as EVERY_DIALECT } from "../../src/document/model.js";
import { type Agent, agent } from "../support/agent.js";
import { beside, MODES } from "../support/beside.js";
import { cli } from "../support/cli.js";
import { command, type Folder, folder, type Loose, p } from "../support/folder.js";
import { DIALECTS } from "../support/lifecycle.js";
import { endpointHost } from "../support/servers/endpoint.js";
import { withPostgres } from "../support/servers/postgres.js";
import { eventually, person, relay, SECRET, sharedText } from "../support/servers/serve.js";

const notes = { blocks: [p("a", "We sow peas in March."), p("b", "Then we rest.")] };
const MARKDOWN = "# Garden\n\nWe sow **peas** in March.\n\nThen we rest.\n";

const one = async (who: Agent, name: string, args: object = {}, id = "doc") =>
  (await who.run(id, [command(`comment.${name}`, args)])).results[0];
const refusal = async (who: Agent, name: string, args: object = {}) =>
  (await who.attempt("doc", [command(`comment.${name}`, args)])).error;
const add = async (who: Agent, find = "sow peas", id = "doc") => {
  const [{ id: blockId }] = (await who.run(id, [command("doc.find", { text: find })])).results[0].matches;
  return one(who, "add", { id: blockId, range: { find }, text: "Shorten this" }, id);
};
/** Each thread's quote, in brackets if it is detached. */
const quotes = async (who: Agent, id = "doc") =>
  (await one(who, "list", {}, id)).threads.map(({ quote, detached }: Loose) => (detached ? `(${quote})` : quote));
const threadFile = ({ dir }: Folder, threadId: string, id = "doc") =>
  join(dir, ".coscribe/comments", id, `${threadId}.json`);
const codes = ({ warnings = [] }: Loose) => warnings.map(({ code }: Loose) => code);

test("a thread is started, answered, edited, resolved and deleted, and the document stays as it is", async () => {
  const place = folder({ doc: notes });
  const [ada, bot, bytes] = [agent(place, {}, "ada"), agent(place, { review: true }, "bot"), place.text("doc")];
  const { threadId, commentId } = await add(ada);
  const reply = await one(bot, "reply", { threadId, text: "<b>Done</b> **now**" });
  const [onBlock, onDocument] = [
    await one(ada, "add", { id: "b", text: "Why?" }),
    await one(ada, "add", { text: "Good" }),
  ];
  await one(ada, "edit", { threadId, commentId, text: "Shorter" });
  const by = (name: string) => ({
    author: { id: `agent:local:${name}`, name },
    time: expect.stringMatching(/^\d{4}-.*Z$/),
  });
  const open = { detached: false, resolved: false };
  expect((await one(bot, "list")).threads).toEqual([
    {
      ...open,
      threadId: onDocument.threadId,
      blockId: null,
      quote: "",
      comments: [{ commentId: onDocument.commentId, ...by("ada"), text: "Good" }],
    },
    {
      ...open,
      threadId,
      blockId: "a",
      quote: "sow peas",
      comments: [
        { commentId, ...by("ada"), edited: expect.any(String), text: "Shorter" },
        { ...reply, ...by("bot"), text: "<b>Done</b> **now**" },
      ],
    },
    {
      ...open,
      threadId: onBlock.threadId,
      blockId: "b",
      quote: "Then we rest.",
      comments: [{ commentId: onBlock.commentId, ...by("ada"), text: "Why?" }],
    },
  ]);

  for (const [name, args] of [
    ["edit", { text: "Mine" }],
    ["delete", {}],
  ] as const)
    expect((await refusal(bot, name, { threadId, commentId, ...args })).code).toBe("FIELD_NOT_WRITABLE");
  await one(bot, "resolve", { threadId });
  expect(await quotes(ada)).toEqual(["", "Then we rest."]);
  expect((await one(ada, "list", { status: "resolved" })).threads).toMatchObject([{ threadId, resolved: true }]);
  expect(await one(ada, "delete", { threadId, commentId })).toEqual({ threadDeleted: false });
  expect(await one(bot, "delete", { threadId, ...reply })).toEqual({ threadDeleted: true });
  expect(existsSync(threadFile(place, threadId))).toBe(false);
  expect((await ada.attempt("doc", [command("history.undo")])).error.code).toBe("NOTHING_TO_UNDO");
  expect(place.text("doc")).toBe(bytes);
});

test("a batch of comments is whole or nothing, and honours dry runs, keys and limits", async () => {
  const place = folder({ doc: notes });
  const ai = agent(place);
  const start = command("comment.add", { id: "a", text: "Hello" });
  for (const [commands, code] of [
    [[start, command("comment.reply", { threadId: "t1", text: "Hi" })], "THREAD_NOT_FOUND"],
    [[start, command("block.delete", { id: "b" })], "INVALID_ARGS"],
    [[command("comment.add", { text: "x".repeat(10_001) })], "INVALID_ARGS"],
    [[command("comment.add", { text: " \n" })], "INVALID_ARGS"],
    [[command("comment.add", { range: "all", text: "Hi" })], "INVALID_ARGS"],
    [[command("comment.add", { id: "a", range: { start: 2, end: 3 }, text: "Hi" })], "INVALID_ARGS"],
    [[command("comment.add", { id: "a", range: { find: "beans" }, text: "Hi" })], "RANGE_NOT_FOUND"],
  ] as const)
    expect((await ai.attempt("doc", commands)).error.code).toBe(code);
  expect((await ai.attempt("missing", [command("comment.add", { text: "Hi" })], { create: true })).error.code).toBe(
    "DOCUMENT_NOT_FOUND",
  );
  expect((await ai.call("execute", { documents: [{ documentId: "doc", commands: [start] }] })).error.code).toBe(
    "INVALID_ARGS",
  );
  expect(await ai.run("doc", [start], { dryRun: true })).toMatchObject({ dryRun: true, delivery: { durable: false } });
  expect(readdirSync(place.dir)).toEqual(["doc.json"]);

  const first = await ai.run("doc", [start], { idempotencyKey: "k" });
  expect(first.delivery.durable).toBe(true);
  expect(await agent(place).run("doc", [start], { idempotencyKey: "k" })).toEqual({ ...first, replayed: true });
  rmSync(place.dataDir, { recursive: true });
  expect((await agent(place).run("doc", [start], { idempotencyKey: "k" })).results).toEqual(first.results);
  const replies = Array.from({ length: 200 }, () =>
    command("comment.reply", { threadId: first.results[0].threadId, text: "More" }),
  );
  expect((await ai.attempt("doc", replies)).error).toMatchObject({ commandIndex: 199, details: { reason: "limit" } });
  expect((await one(ai, "list")).threads.map(({ comments }: Loose) => comments.length)).toEqual([1]);
});

describe.each(DIALECTS.flatMap((dialect) => MODES.map((mode) => [dialect, mode] as const)))(
  "%s, %s",
  (dialect, mode) => {
    test("a thread follows a person's edits, and comes back with an undo", async () => {
      const { ai, person, run, undo } = await beside(dialect, mode, {
        a: "We sow peas in March.",
        twin: "We sow peas in March.",
      });
      await add(ai);
      const places = async () => (await one(ai, "list")).threads.map(({ blockId, quote }: Loose) => [blockId, quote]);
      await person({ a: "Yes. We sow green peas in March.", twin: "We sow peas in March." });
      expect(await places()).toEqual([["a", "sow green peas"]]);
      await person({ twin: "We sow peas in March.", a: "Yes.", b: "We sow green peas in March." });
      expect(await places()).toEqual([["b", "sow green peas"]]);
      expect(codes(await run(command("block.delete", { id: "b" })))).toEqual(["THREAD_DETACHED"]);
      expect(await places()).toEqual([[null, "sow green peas"]]);
      expect(codes(await undo())).toEqual([]);
      expect(await places()).toEqual([["b", "sow green peas"]]);
    });
  },
);

test("an agent's edit tells equal words apart, unless it came from a diff of whole sentences", async () => {
  const ai = agent(folder({ doc: { blocks: [p("a", "Go on. Go on."), p("b", "Sow the peas. Sow the beans.")] } }));
  for (const [id, find] of [
    ["a", "Go on."],
    ["b", "Sow the"],
  ])
    for (const occurrence of [1, 2])
      await one(ai, "add", { id, range: { find, occurrence }, text: `${id}${occurrence}` });
  await ai.run("doc", [
    command("text.delete", { id: "a", range: { start: 0, end: 7 } }),
    command("text.replace", { id: "b", with: "Sow the beans." }),
  ]);
  const left = (await one(ai, "list")).threads.filter(({ detached }: Loose) => !detached);
  expect(left.map(({ comments }: Loose) => comments[0].text)).toEqual(["a2", "b2"]);
});

test("in a room on another server, a person's typing tells equal words apart", async () => {
  const docs = folder({ doc: { blocks: [p("a", "Go on. Go on.")] } });
  const server = await relay(docs);
  const sync = { url: `ws://127.0.0.1:${server.port}/sync` };
  const [ai, ada] = [
    agent(folder(), { source: undefined, sync, tickets: { kind: "secret", secret: SECRET } }),
    await person(server, "doc"),
  ];
  for (const occurrence of [1, 2])
    await one(ai, "add", { id: "a", range: { find: "Go on.", occurrence }, text: `${occurrence}` });
  sharedText(ada.ydoc, "a").delete(0, 7);
  await eventually(async () => expect(await quotes(ai)).toEqual(["Go on.", "(Go on.)"]));
  expect((await one(ai, "list")).threads[0].comments[0].text).toBe("2");
});

test("threads of an endpoint's document follow the host's edits", async () => {
  const host = await endpointHost({ doc: notes });
  const ai = agent(folder(), { source: host.options });
  await add(ai);
  host.put("doc", { blocks: [p("a", "Yes."), p("c", "We sow peas in March.")] });
  expect((await one(ai, "list")).threads).toMatchObject([{ blockId: "c", quote: "sow peas" }]);
  expect(host.requests.filter(({ method }) => method !== "GET")).toEqual([]);
});

test.each(EVERY_DIALECT)("a thread on a list item of a new %s document follows it", async (createAs) => {
  const [ai, id] = [agent(folder(), { markdown: true }), createAs === "markdown" ? "doc.md" : "doc"];
  const markdown = "Jobs\n\n- dig\n- sow peas now\n";
  await ai.run(id, [command("markdown.insert", { markdown })], { create: true, createAs });
  await add(ai, "sow peas", id);
  await ai.run(id, [command("markdown.replace", { markdown: "Jobs\n\n- sow sweet peas now\n- rest\n- dig\n" })]);
  expect(await quotes(ai, id)).toEqual(["sow sweet peas"]);
});

test("a Markdown thread follows write-backs and outside edits, and a proposal warns before it detaches one", async () => {
  const place = folder({ "doc.md": MARKDOWN });
  const ai = agent(place, { markdown: true });
  await add(ai, "sow peas", "doc.md");
  await ai.run("doc.md", [
    command("markdown.replace", { markdown: "# Garden\n\nThen we rest.\n\n- We sow **sweet peas** in April.\n" }),
  ]);
  expect(await quotes(ai, "doc.md")).toEqual(["sow sweet peas"]);
  place.write("doc.md", "> Always, we sow sweet peas in April.\n\n# Garden\n");
  expect(await quotes(ai, "doc.md")).toEqual(["sow sweet peas"]);
  const removal = [command("markdown.edit", { find: "sow sweet peas", with: "rest" })];
  expect(codes(await ai.run("doc.md", removal, { dryRun: true }))).toEqual(["THREAD_DETACHED"]);
  expect(codes(await ai.run("doc.md", removal, { propose: {} }))).toContain("THREAD_DETACHED");
  expect(await quotes(ai, "doc.md")).toEqual(["sow sweet peas"]);
});

test("a thread in a cell stays in its row when the table is sorted", async () => {
  const place = folder({ "doc.md": "| Crop | Sown |\n| - | - |\n| peas | yes |\n| beans | yes |\n" });
  const ai = agent(place, { markdown: true });
  const [{ id, field }] = (await ai.run("doc.md", [command("doc.find", { text: "yes" })])).results[0].matches;
  await one(ai, "add", { id, field, text: "Really?" }, "doc.md");
  await ai.run("doc.md", [command("table.sort", { id, column: 0 })]);
  place.write("doc.md", "| Crop | Sown |\n| - | - |\n| beans | yes |\n");
  expect(await quotes(ai, "doc.md")).toEqual(["(yes)"]);
});

test("a read says where the open threads are in what it covers", async () => {
  const place = folder({ doc: notes });
  const ai = agent(place);
  const [{ threadId }, resolved] = [await add(ai), await add(ai, "rest")];
  await one(ai, "resolve", { threadId: resolved.threadId });
  const openThreads = [{ threadId, blockId: "a", quote: "sow peas" }];
  for (const format of ["rows", "markdown", "headings"])
    expect((await ai.call("read", { documentId: "doc", format })).openThreads).toEqual(openThreads);
  expect((await ai.call("open", { documentId: "doc", view: {} })).view.openThreads).toEqual(openThreads);
  expect((await ai.call("read", { documentId: "doc", ids: ["b"] })).openThreads).toBeUndefined();
  await ai.run(
    "doc",
    Array.from({ length: 30 }, () => command("comment.add", { id: "b", text: "Why?" })),
  );
  const small = await ai.call("read", { documentId: "doc", maxTokens: 500 });
  expect(small).toMatchObject({ openThreads, moreOpenThreads: 30, blocks: { length: 2 } });
});

describe("in a folder", () => {
  test("the file is readable, is rewritten with its quote, and is enough in a clone", async () => {
    const place = folder({ "doc.md": MARKDOWN });
    const ai = agent(place, { markdown: true });
    const { threadId, commentId } = await add(ai, "sow peas", "doc.md");
    await ai.run("doc.md", [command("markdown.edit", { find: "We sow", with: "We sow more" })]);
    expect(JSON.parse(readFileSync(threadFile(place, threadId, "doc.md"), "utf8"))).toEqual({
      version: 1,
      resolved: false,
      anchors: [
        {
          blockId: expect.any(String),
          field: "text",
          start: 3,
          end: 16,
          quote: { before: "We ", exact: "sow more peas", after: " in March." },
        },
      ],
      comments: [
        {
          id: commentId,
          author: { id: "agent:local:test", name: "test" },
          time: expect.any(String),
          text: "Shorten this",
        },
      ],
    });
    const clone = folder();
    cpSync(place.dir, clone.dir, { recursive: true });
    clone.write("doc.md", `New.\n\n${clone.text("doc.md").replace("March", "May")}`);
    expect(await quotes(agent(clone, { markdown: true }), "doc.md")).toEqual(["sow more peas"]);
  });

  test("the files follow renames by any program, and never pass to another document", async () => {
    const place = folder({ doc: notes });
    const ai = agent(place);
    const { threadId } = await add(ai);
    renameSync(place.path("doc"), place.path("moved"));
    expect(await quotes(ai, "moved")).toEqual(["sow peas"]);
    await ai.run("moved", [command("doc.rename", { to: "deep/doc" })]);
    expect(readdirSync(join(place.dir, ".coscribe/comments"), { recursive: true }).sort()).toEqual([
      "deep",
      "deep/doc",
      `deep/doc/${threadId}.json`,
    ]);

    await ai.run("deep/doc", [command("doc.delete")]);
    await ai.run("deep/doc", [command("markdown.insert", { markdown: "We sow peas." })], { create: true });
    expect(await quotes(ai, "deep/doc")).toEqual([]);
    rmSync(place.dataDir, { recursive: true });
    await ai.run("deep/doc", [command("doc.restore", { to: "back" })]);
    expect(await quotes(ai, "back")).toEqual(["sow peas"]);
  });

  test("a file that cannot be read is reported and left alone", async () => {
    const place = folder({ doc: notes });
    const ai = agent(place);
    const path = threadFile(place, (await add(ai)).threadId);
    const good = readFileSync(path, "utf8");
    const notUtf8 = good.replace('"text": "', '"text": "Café ');
    for (const bad of [`<<<<<<< HEAD\n${good}`, good.replace('"version": 1', '"version": 2'), "null", notUtf8]) {
      writeFileSync(path, bad, "latin1");
      await ai.run("doc", [command("text.insert", { id: "a", at: 0, text: "So " })]);
      const listed = await ai.run("doc", [command("comment.list")]);
      expect([listed.results, codes(listed), readFileSync(path, "latin1")]).toEqual([
        [{ threads: [] }],
        ["THREAD_UNREADABLE"],
        bad,
      ]);
    }
    writeFileSync(path, good);
    expect(await quotes(ai)).toEqual(["sow peas"]);
  });

  test("no comment is written through a link", async () => {
    const place = folder({ doc: notes });
    const outside = join(place.root, "outside");
    mkdirSync(outside);
    symlinkSync(outside, join(place.dir, ".coscribe"));
    expect((await refusal(agent(place), "add", { text: "Hi" })).code).toBe("SOURCE_UNAVAILABLE");
    expect(readdirSync(outside)).toEqual([]);
  });

  test("a read-only server follows threads and writes no file; without comments they are hidden and kept", async () => {
    const place = folder({ doc: notes });
    const { threadId } = await add(agent(place));
    const [reader, blind] = [agent(place, { readOnly: true }), agent(place, { comments: false })];
    const stored = readFileSync(threadFile(place, threadId), "utf8");
    place.write("doc", { blocks: [p("a", "We sow green peas.")] });
    expect(await quotes(reader)).toEqual(["sow green peas"]);
    expect((await refusal(reader, "reply", { threadId, text: "Hi" })).code).toBe("READ_ONLY");
    renameSync(place.path("doc"), place.path("moved"));
    expect(await quotes(reader, "moved")).toEqual(["sow green peas"]);
    expect(readFileSync(threadFile(place, threadId), "utf8")).toBe(stored);

    expect((await refusal(blind, "list")).code).toBe("COMMAND_UNAVAILABLE");
    expect((await blind.call("read", { documentId: "moved" })).openThreads).toBeUndefined();
    await blind.run("moved", [command("doc.rename", { to: "last" })]);
    expect(readFileSync(threadFile(place, threadId, "last"), "utf8")).toBe(stored);
  });

  test("a pulled reply is in the feed", async () => {
    const place = folder({ doc: notes });
    const ai = agent(place);
    const path = threadFile(place, (await add(ai)).threadId);
    const cursors = [await ai.call("changes", { documentId: "doc" }), await ai.call("changes")];
    const thread = JSON.parse(readFileSync(path, "utf8"));
    thread.comments.push({ id: "c2", author: { id: "bo", name: "Bo" }, time: "2020-01-01T00:00:00Z", text: "Yes" });
    writeFileSync(path, JSON.stringify(thread));
    const pulled = [{ action: "replied", text: "Yes", author: { name: "Bo" } }];
    expect((await ai.call("changes", { since: cursors[1].cursor })).comments).toMatchObject(pulled);
    expect((await ai.call("changes", { documentId: "doc", since: cursors[0].cursor })).comments).toMatchObject(pulled);
  });
});

/** What holds wherever documents and threads are kept. */
function anySource(optionsFor: () => Promise<ServerOptions>) {
  const setUp = async () => {
    const [place, options] = [folder(), await optionsFor()];
    const as = (name: string, more: ServerOptions = {}) => agent(place, { ...options, ...more }, name);
    const ada = as("ada");
    for (const id of ["doc", "secret"])
      await ada.run(id, [command("markdown.insert", { markdown: "We sow peas in March." })], { create: true });
    return { as, ada };
  };

  test("threads go with a rename, into the trash and back", async () => {
    const { ada } = await setUp();
    await add(ada);
    await ada.run("doc", [
      command("text.insert", { id: (await ada.content("doc")).blocks[0].id, at: { after: "sow" }, text: " more" }),
    ]);
    await ada.run("doc", [command("doc.rename", { to: "moved" })]);
    await ada.run("moved", [command("doc.duplicate", { to: "doc" })]);
    await ada.run("moved", [command("doc.delete")]);
    await ada.run("moved", [command("history.undo")]);
    expect([await quotes(ada, "moved"), await quotes(ada)]).toEqual([["sow more peas"], []]);
  });

  test("replies from several processes at once are all kept", async () => {
    const { as, ada } = await setUp();
    const { threadId } = await add(ada);
    const names = ["one", "two", "three"];
    await Promise.all(
      names.flatMap((name) =>
        [as(name)].flatMap((who) => [1, 2].map((n) => one(who, "reply", { threadId, text: name + n }))),
      ),
    );
    const texts = (await one(ada, "list")).threads[0].comments.slice(1).map(({ text }: Loose) => text);
    expect(texts.sort()).toEqual(names.flatMap((name) => [`${name}1`, `${name}2`]).sort());
  });

  test("a wait ends with someone else's comment, in a document that the caller may read", async () => {
    const { as, ada } = await setUp();
    const bot = as("bot", { authorize: (_principal, id) => id !== "secret" });
    for (const address of [{ documentId: "doc" }, {}]) {
      let since = (await bot.call("changes", address)).cursor;
      // Edits from just before a time may be told once.
      since = (await bot.call("changes", { ...address, since })).cursor;
      await one(bot, "add", { text: "My own" });
      await add(ada, "peas", "secret");
      const started = Date.now();
      const waiting = bot.call("changes", { ...address, since, waitSeconds: 30 });
      await bot.call("read", { documentId: "doc" });
      const added = await add(ada);
      const { comments, cursor } = await waiting;
      expect(comments).toMatchObject([
        { ...added, action: "added", quote: "sow peas", text: "Shorten this", author: { name: "ada" } },
      ]);
      expect(Date.parse(comments[0].time)).toBeGreaterThanOrEqual(started);
      await one(ada, "resolve", { threadId: added.threadId });
      expect((await bot.call("changes", { ...address, since: cursor })).comments).toMatchObject([
        { action: "resolved" },
      ]);
    }
    expect((await bot.attempt("secret", [command("comment.list")])).error.code).toBe("FORBIDDEN");
    const all = await bot.call("execute", { documents: [{ match: "**", commands: [command("comment.list")] }] });
    expect(all.documents).toMatchObject([{ documentId: "doc", results: [{ threads: { length: 2 } }] }]);
    const reader = as("reader", { authorize: (_principal, _id, write) => !write });
    expect((await refusal(reader, "add", { text: "Hi" })).code).toBe("FORBIDDEN");
  });
}

describe("files", () => anySource(async () => ({})));

describe("a custom source", () =>
  anySource(async () => {
    const stored = new Map<string, Loose>();
    let version = 0;
    const source = {
      load: async (id: string) => stored.get(id) ?? null,
      save: async (id: string, document: unknown) => ({
        version: stored.set(id, { data: document, version: String(++version) }).get(id).version,
      }),
      list: async () => ({ documents: [...stored.keys()].map((id) => ({ id })) }),
      rename: async (id: string, to: string) => stored.set(to, stored.get(id)).delete(id) && "done",
      remove: async (id: string) => stored.delete(id) && "done",
    };
    return { source: { kind: "custom", source: source as Loose } };
  }));

describe("Postgres", () =>
  withPostgres((server) => {
    anySource(async () => ({ source: { kind: "postgres", url: await server().database() } }));

    test("copy carries threads there and back", async () => {
      const [place, back, url] = [folder({ "doc.md": MARKDOWN }), folder(), await server().database()];
      const ai = agent(place, { markdown: true });
      await add(ai, "sow peas", "doc.md");
      await add(ai, "rest", "doc.md");
      await ai.run("doc.md", [command("markdown.edit", { find: "in March.\n\nThen we rest.", with: "in May." })]);
      for (const [from, to] of [
        [`files:${place.dir}`, url],
        [url, `files:${back.dir}`],
        [url, `files:${back.dir}`],
      ])
        expect((await cli(["copy", from, to, "--json"], { COSCRIBE_DATA_DIR: place.dataDir })).json().failed).toEqual(
          [],
        );
      const listed = async (who: Agent) =>
        (await one(who, "list", {}, "doc.md")).threads.map(({ blockId: _, ...thread }: Loose) => thread);
      expect(await listed(agent(back, { markdown: true }))).toEqual(await listed(ai));
      expect(await quotes(ai, "doc.md")).toEqual(["sow peas", "(rest)"]);
    });
  }));

test("a thread in a table names its cell, also after rows have shifted", async () => {
  const place = folder({ "doc.md": "| Crop | Sown |\n| --- | --- |\n| Leek | no |\n| Kale | no |\n" });
  const [ada, bot] = ["ada", "bot"].map((name) => agent(place, { markdown: true }, name));
  const [{ id }] = (await ada.content("doc.md")).blocks;
  const { cursor } = await bot.call("changes", { documentId: "doc.md" });
  await one(ada, "add", { id, field: "content.2.1", range: { find: "no" }, text: "Sure?" }, "doc.md");
  const { comments } = await bot.call("changes", { documentId: "doc.md", since: cursor });
  expect(comments).toMatchObject([{ blockId: id, field: "content.2.1", quote: "no" }]);
  await bot.run("doc.md", [command("markdown.edit", { find: "| Leek | no |\n", with: "" })]);
  expect((await one(bot, "list", {}, "doc.md")).threads).toMatchObject([{ blockId: id, field: "content.1.1" }]);
});
