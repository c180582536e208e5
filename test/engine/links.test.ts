import { writeFileSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { FilesSource } from "../../sources/files/index.js";
import { FolderTrash } from "../../sources/files/trash.js";
import { SqliteState } from "../../src/state/sqlite/state.js";
import { ownedByRoom } from "../../src/store/room-owner.js";
import { agent } from "../support/agent.js";
import { command, folder, type Loose, p } from "../support/folder.js";
import { add, filesIn, UNDO } from "../support/lifecycle.js";
import { reviewer } from "../support/reviewer.js";
import { eventually, serveInProcess } from "../support/servers/serve.js";

const MARKDOWN = { markdown: true };
const rename = (to: string) => [command("doc.rename", { to })];
const RENAME = rename("old/Sowing plan.md");

/** Each line is written as `before` → `after`, or once if the rename leaves it alone. */
const LINES: Record<string, (string | [string, string])[]> = {
  "garden/plan.md": [
    "# Jobs",
    [
      "![Bed](img/bed.png 'A bed') and [up](../index.md#top)",
      "![Bed](../garden/img/bed.png 'A bed') and [up](../index.md#top)",
    ],
    [
      "[self](plan.md#jobs), [out](../../x.md), [dir](./)",
      "[self](Sowing%20plan.md#jobs), [out](../../x.md), [dir](../garden/)",
    ],
    ['<img src="img/a&amp;b.png">', '<img src="../garden/img/a%26b.png">'],
    "[web](https://example.com/plan.md), [here](#jobs), [root](/index.md), [mail](mailto:a@example.com)",
  ],
  "index.md": [
    ['---\nsee: "[[plan]]"\n---', '---\nsee: "[[Sowing plan]]"\n---'],
    ['*  [a](garden/plan.md "Title") __b__ [c][ref]', '*  [a](old/Sowing%20plan.md "Title") __b__ [c][ref]'],
    [
      "> [d](<./garden/plan.md#jobs>)\n> [e](/garden/plan)",
      "> [d](<./old/Sowing plan.md#jobs>)\n> [e](/old/Sowing%20plan)",
    ],
    ["[[Plan#Jobs|the jobs]] ![[garden/plan.md]]", "[[Sowing plan#Jobs|the jobs]] ![[old/Sowing plan.md]]"],
    ["| a |\n|---|\n| [[plan\\|x]] |", "| a |\n|---|\n| [[Sowing plan\\|x]] |"],
    "`[f](garden/plan.md)` and `[[plan]]`, [g](plan.md), [h](garden/plan.md.bak), [[planning]], garden/plan.md",
    "```\n[i](garden/plan.md)\n```",
    ["Note[^1]\n\n[^1]: See [j](garden/plan.md).", "Note[^1]\n\n[^1]: See [j](old/Sowing%20plan.md)."],
    ["[ref]: garden/plan.md  'T'", "[ref]: old/Sowing%20plan.md  'T'"],
  ],
  "garden/near.md": [["[k](plan.md)", "[k](../old/Sowing%20plan.md)"]],
  "unrelated.md": ["A plan."],
};
const side = (at: 0 | 1) =>
  Object.entries(LINES).map(([id, lines]) => [
    at && id === "garden/plan.md" ? "old/Sowing plan.md" : id,
    `${lines.map((line) => (typeof line === "string" ? line : line[at])).join("\n\n")}\n`,
  ]);
const [BEFORE, AFTER] = [Object.fromEntries(side(0)), Object.fromEntries(side(1))];

describe.each(["stored", "served"])("links in %s documents", (mode) => {
  async function start(documents: Record<string, unknown> = BEFORE) {
    const docs = folder(documents);
    const server = mode === "served" ? await serveInProcess(docs, MARKDOWN) : undefined;
    const holds = (expected: Record<string, string>) =>
      eventually(async () => {
        for (const name of Object.keys(expected)) await server?.room(name.replace(/\.json$/, ""))?.flush();
        expect(filesIn(docs.dir)).toEqual(expected);
      });
    return { docs, holds, one: agent(docs, MARKDOWN) };
  }

  test("follow a rename in Markdown, and one undo from any of the documents restores every byte", async () => {
    const { one, holds } = await start();
    const { revision: expectRevision } = await one.call("read", { documentId: "garden/plan.md" });
    const dry = await one.run("garden/plan.md", RENAME, { dryRun: true });
    const done = await one.run("garden/plan.md", RENAME, { expectRevision });
    for (const { results, warnings } of [dry, done])
      expect([results, warnings]).toEqual([[{ documentId: "old/Sowing plan.md", mendedLinks: 14 }], undefined]);
    await holds(AFTER);
    await one.run("index.md", UNDO);
    await holds(BEFORE);
    await one.run("garden/plan.md", [command("history.redo")]);
    await holds(AFTER);
    await one.run("old/Sowing plan.md", UNDO);
    await holds(BEFORE);
  });

  test("are one proposal with the rename", async () => {
    const { docs, one, holds } = await start();
    const { proposalId } = await one.run("garden/plan.md", RENAME, { propose: {} });
    await holds(BEFORE);
    for (const id of ["garden/plan.md", "index.md"]) {
      const { proposals } = await (await reviewer(docs, MARKDOWN, id)).list();
      expect(proposals.map((one) => [one.proposalId, one.changes[0]?.after])).toEqual([
        [proposalId, "old/Sowing plan.md"],
      ]);
    }
    const person = await reviewer(docs, MARKDOWN, "garden/plan.md");
    expect((await person.waiting()).waiting.map(({ pending }) => pending)).toEqual([1, 1, 1]);
    const { batchId } = await person.accept(proposalId);
    await holds(AFTER);
    await one.run("garden/plan.md", [command("history.undo", { batchId })]);
    await holds(BEFORE);
  });

  test("follow as page blocks, mentions and addresses in block documents", async () => {
    const documents = (id: string) => ({
      blok: {
        blocks: [
          { id: "sub", type: "page", data: { pageId: id } },
          { id: "ref", type: "page-link", data: { pageId: id } },
          p("text", [{ embed: { page: { id } } }, { text: "diary", marks: { link: { href: `${id}#b1` } } }]),
        ],
      },
      post: {
        version: "2.30.0",
        blocks: [{ id: "a", type: "paragraph", data: { text: `<a href="${id}.json">diary</a>` } }],
      },
    });
    const diary = { blocks: [p("b1", "Rain")] };
    const { one, holds } = await start({ diary, ...documents("diary") });
    await one.run("diary", rename("2026/log"));
    const expected = folder({ "2026/log": diary, ...documents("2026/log") });
    await eventually(async () => {
      await holds({
        "2026/log.json": expected.text("2026/log"),
        "blok.json": expect.anything(),
        "post.json": expect.anything(),
      });
      for (const id of ["blok", "post"])
        expect((await one.content(id)).blocks).toEqual((await agent(expected).content(id)).blocks);
    });
  });

  test("to a heading that is renamed are listed in a warning", async () => {
    const { one } = await start();
    const retitle = (find: string, text: string) =>
      one.run("garden/plan.md", [command("markdown.edit", { find, with: text })]);
    expect((await retitle("# Jobs", "# JOBS!")).warnings).toBeUndefined();
    const links = [
      "garden/plan.md (plan.md#jobs)",
      "garden/plan.md (#jobs)",
      "index.md (./garden/plan.md#jobs)",
      "index.md (Plan#Jobs)",
    ];
    const { warnings } = await retitle("# JOBS!", "# Tasks");
    expect(warnings).toMatchObject([
      { code: "LINKS_LEFT", count: 4, message: expect.stringContaining(links.join(", ")) },
    ]);
  });
});

test("a rename passes silently over what may not be read, and lists what it could not mend", async () => {
  const link = "[a](a/plan.md)\n";
  const kept = { "secret.md": link, "fixed.md": link, "wiki.md": "[[plan]]\n", "b/plan.md": "" };
  const bad = '{"a/plan.md';
  const docs = folder({ "a/plan.md": "Hi\n", "open.md": `${link}[[a/plan]]\n`, ...kept, bad });
  const authorize = (_: string, id: string, write: boolean) => id !== "secret.md" && !(write && id === "fixed.md");
  const result = await agent(docs, { ...MARKDOWN, authorize }).run("a/plan.md", rename("a/new.md"));
  expect(result.warnings).toMatchObject([{ code: "LINKS_LEFT", count: 3 }]);
  expect(result.warnings[0].message).toMatch(/bad \(.*fixed\.md \(.*wiki\.md \(\[\[plan\]\] fits several/);
  expect(JSON.stringify(result)).not.toContain("secret");
  expect(filesIn(docs.dir)).toEqual({
    ...kept,
    "bad.json": bad,
    "a/new.md": "Hi\n",
    "open.md": "[a](a/new.md)\n[[a/new]]\n",
  });
});

test("a rename leaves no link behind for a cause that will pass, and works when it is sent again", async () => {
  const start = { "index.md": "[a](plan.md)\n", "plan.md": "Hi\n" };
  const docs = folder(start);
  const { lock } = FilesSource.prototype;
  const spy = vi.spyOn(FilesSource.prototype, "lock").mockImplementation(function (this: FilesSource, id, work) {
    return id === "index.md" ? Promise.reject(ownedByRoom()) : lock.call(this, id, work);
  });
  onTestFinished(() => spy.mockRestore());
  const one = agent(docs, MARKDOWN);
  const { error } = await one.attempt("plan.md", rename("new.md"));
  expect([error?.code, filesIn(docs.dir)]).toEqual(["STORED_WRITE_FORBIDDEN", start]);
  spy.mockRestore();
  await one.run("plan.md", rename("new.md"));
  expect(filesIn(docs.dir)).toEqual({ "index.md": "[a](new.md)\n", "new.md": "Hi\n" });
});

describe("links that would break", () => {
  const plan =
    "# Plan\n\n## Setup\n\n## Jobs\n\n[a](#setup) [b](#dig) [[#Setup]] [c](#bed) <a id='bed'></a>\n\n### Dig\n";
  const files = {
    "garden/my plan.md": plan,
    "index.md": "[j](garden/my%20plan.md#jobs) [[my plan#Dig]]\n",
    "other.md": "plan\n",
  };
  const left = (count: number, places: string) => [
    { code: "LINKS_LEFT", count, message: expect.stringContaining(places) },
  ];

  test("in a moved section lead back to the headings that stay, and those to it are listed", async () => {
    const docs = folder(files);
    const one = agent(docs, MARKDOWN);
    const section = (await one.content("garden/my plan.md")).blocks[2].id;
    const move = command("block.moveTo", { section, documentId: "ops/jobs.md", create: true });
    const { warnings } = await one.run("garden/my plan.md", [move]);
    expect(docs.text("ops/jobs.md")).toBe(
      "## Jobs\n\n[a](../garden/my%20plan.md#setup) [b](#dig) [[garden/my plan#Setup]] [c](#bed) <a id='bed'></a>\n\n### Dig\n",
    );
    expect(warnings).toMatchObject(left(2, "index.md (garden/my%20plan.md#jobs), index.md (my plan#Dig)."));
  });

  test.each([
    ["section.move", (id: string) => ({ id, position: "start" }), ["LINKS_LEFT"]],
    ["section.delete", (id: string) => ({ id }), ["LINKS_LEFT"]],
    [
      "block.moveTo",
      (section: string) => ({ section, documentId: "c.md", create: true }),
      ["ANCHORS_MISSING", "LINKS_LEFT"],
    ],
  ])("are listed when %s renumbers a repeated heading", async (name, args, codes) => {
    const a = "## A\n\n### Example\n\n## B\n\n[e](#example-1)\n\n### Example\n";
    const one = agent(folder({ "a.md": a, "b.md": "[e](a.md#example-1) [a](a.md#a)\n" }), MARKDOWN);
    const { warnings } = await one.run("a.md", [command(name, args((await one.content("a.md")).blocks[2].id))]);
    expect(warnings.map(({ code }: Loose) => code)).toEqual(codes);
    expect(warnings.at(-1).message).toMatch(/ b\.md \(a\.md#example-1\)\.$/);
  });

  test.each([{}, { dryRun: true }, { propose: {} }])(
    "are not listed if the same call mends them, with %j",
    async (mode) => {
      const link = "[p](a.md#prices)\n";
      const one = agent(folder({ "a.md": "# Prices\n", "b.md": link, "c.md": link }), MARKDOWN);
      const edit = (documentId: string, find: string) => ({
        documentId,
        commands: [command("markdown.edit", { find, with: "costs" })],
      });
      const reply = await one.call("execute", { documents: [edit("a.md", "Prices"), edit("b.md", "prices")], ...mode });
      expect(reply.warnings.filter(({ code }: Loose) => code !== "PROPOSED")).toMatchObject(
        left(1, ": c.md (a.md#prices)."),
      );
      expect(JSON.stringify(reply.documents)).not.toContain("LINKS_LEFT");
    },
  );

  test("are listed when a heading is renamed in matched documents", async () => {
    const commands = [command("doc.replace", { find: "Jobs", with: "Tasks" })];
    const { warnings } = await agent(folder(files), MARKDOWN).call("execute", {
      documents: [{ match: "**", commands }],
    });
    expect(warnings).toMatchObject(left(1, "index.md (garden/my%20plan.md#jobs)."));
  });

  test("are listed by their document when their target is deleted, unless the caller may not read it", async () => {
    const authorize = (_: string, id: string) => id !== "secret.md";
    const one = agent(folder({ ...files, "secret.md": files["index.md"] }), { ...MARKDOWN, authorize });
    const { warnings } = await one.run("garden/my plan.md", [command("doc.delete")]);
    expect(warnings).toMatchObject(left(1, ": index.md."));
  });
});

test("a copy in another folder keeps its links working, and a changeset takes no rename", async () => {
  const docs = folder({ "a/x.md": "![p](p.png) [[x]] [x](x.md)\n" });
  const one = agent(docs, MARKDOWN);
  await one.run("a/x.md", [command("doc.duplicate", { to: "y.md" })]);
  expect(docs.text("y.md")).toBe("![p](a/p.png) [[x]] [x](a/x.md)\n");
  const { error } = await one.call("execute", { documents: [{ documentId: "y.md", commands: rename("z.md") }] });
  expect(error.code).toBe("INVALID_ARGS");
});

/**
 * Makes the process die, in effect, just after one of its writes to the state or the folder: that write and all later
 * ones throw. The function that it returns sets how many writes pass first, and tells whether the last life ended.
 */
function mortal() {
  const life = { left: Number.POSITIVE_INFINITY, died: false, temp: "" };
  const pass = () => {
    life.died ||= life.left-- <= 0;
    if (life.died) throw new Error("The process has died.");
  };
  const writes: [Loose, string[]][] = [
    [SqliteState.prototype, ["beginSave", "endSave", "endMove", "putRetry", "putChangeset"]],
    [FilesSource.prototype, ["save", "rename"]],
    [FolderTrash.prototype, ["put", "restore"]],
  ];
  for (const [prototype, names] of writes)
    for (const name of names) {
      const real = prototype[name];
      vi.spyOn(prototype, name).mockImplementation(async function (this: unknown, ...args: unknown[]) {
        if (life.died) pass();
        const result = await real.apply(this, args);
        // A save that fails removes its temp file, which a dead process would have left.
        const { proof = "" } = name === "beginSave" && life.left === 0 ? (args[2] as Loose) : {};
        if (proof.endsWith(".tmp")) life.temp = proof;
        pass();
        return result;
      });
    }
  onTestFinished(() => void vi.restoreAllMocks());
  return (steps = Number.POSITIVE_INFINITY) => {
    const { died, temp } = life;
    if (temp) writeFileSync(temp, "");
    Object.assign(life, { left: steps, died: false, temp: "" });
    return died;
  };
}

describe("cut off at every step", () => {
  const before = { "a.md": "[i](i.md)\n\nWeed\n", "i.md": "[a](a.md)\n" };
  const after = { "n/b.md": "[i](../i.md)\n\nWeed\n", "i.md": "[a](n/b.md)\n" };
  const KEYED = { idempotencyKey: "k" };

  async function eachCut(
    commands: object[],
    check: (docs: Loose, one: Loose, step: number, undoEarlier: object[]) => Promise<void>,
  ) {
    const liveFor = mortal();
    for (let step = 0; ; step++) {
      const docs = folder({ ...before, "a.md": "[i](i.md)\n" });
      const first = agent(docs, MARKDOWN);
      const { batchId } = await first.run("a.md", add("Weed"));
      liveFor(step);
      await first.attempt("a.md", commands, KEYED);
      await first.close();
      if (!liveFor()) return step;
      await check(docs, agent(docs, MARKDOWN), step, [command("history.undo", { batchId })]);
    }
  }

  test("a rename leaves the document under one id, and a retry finishes it with its history and one undo", async () => {
    const steps = await eachCut(rename("n/b.md"), async (docs, one, step, undoEarlier) => {
      const { "i.md": _, ...rest } = filesIn(docs.dir);
      expect(Object.values(rest)).toEqual([expect.stringMatching(/^\[i\]\((\.\.\/)?i\.md\)\n\nWeed\n$/)]);
      // Whoever comes first settles it, under either id.
      if (step % 2) await one.call("read", { documentId: "n/b.md" });
      await one.run("a.md", rename("n/b.md"), KEYED);
      expect([step, filesIn(docs.dir)]).toEqual([step, after]);
      await one.run("n/b.md", UNDO);
      expect([step, filesIn(docs.dir)]).toEqual([step, before]);
      await one.run("a.md", undoEarlier);
      expect(docs.text("a.md")).toBe("[i](i.md)\n");
    });
    expect(steps).toBeGreaterThan(12);
  });

  test("a deletion leaves the document in the folder or in the trash, and is done once", async () => {
    const DELETE = [command("doc.delete")];
    const steps = await eachCut(DELETE, async (docs, one, _step, undoEarlier) => {
      const trash = async () => (await one.call("list_documents", { trash: true })).documents.length;
      expect((await trash()) + Object.keys(filesIn(docs.dir)).length).toBe(2);
      await one.run("a.md", DELETE, KEYED);
      expect(await trash()).toBe(1);
      await one.run("a.md", UNDO);
      expect(filesIn(docs.dir)).toEqual(before);
      await one.run("a.md", undoEarlier);
    });
    expect(steps).toBe(3);
  });
});
