import { symlinkSync } from "node:fs";
import { countTokens } from "gpt-tokenizer";
import { afterEach, expect, it, vi } from "vitest";
import { FilesSource } from "../../sources/files/index.js";
import { matchesGlob } from "../../src/engine/changesets/glob.js";
import { RETENTION } from "../../src/state/state.js";
import { agent } from "../support/agent.js";
import { command, type Folder, folder, type Loose, p } from "../support/folder.js";
import { reviewer } from "../support/reviewer.js";

afterEach(() => vi.restoreAllMocks());

const markdown = true;
const IDS = ["doc", "editor", "notes/a.md"];
const documents = (word: string) => ({
  doc: { blocks: [p("a", `Sow ${word} early`)] },
  editor: { version: "2.31.0", blocks: [{ id: "a", type: "paragraph", data: { text: `Pick <b>${word}</b>` } }] },
  "notes/a.md": `# Garden\n\n* ${word} and *leeks*\n`,
});
const rename = [command("doc.replace", { find: "peas", with: "beans" })];
const everywhere = { documents: [{ match: "**", commands: rename }] };
const undo = (batchId?: string) => [command("history.undo", { batchId })];
const bytes = (place: Folder) => IDS.map(place.text);
const words = (place: Folder) => bytes(place).map((text) => /peas|beans|lentils/.exec(text)?.[0]);
const all = (word: string) => IDS.map(() => word);

function garden(options = {}) {
  const place = folder(documents("peas"));
  return { place, one: agent(place, { markdown, ...options }), before: bytes(place) };
}

it("changes every dialect in one batch, which is undone and redone from any of its documents", async () => {
  const { place, one, before } = garden();
  const result = await one.call("execute", everywhere);
  expect(result).toEqual({
    ok: true,
    batchId: expect.stringMatching(/^b[\w-]+$/),
    delivery: { durable: true, pending: false, serverSequence: null, savedVersion: null },
    matches: [{ match: "**", matched: 3, changed: 3, totals: [{ count: 3 }] }],
    documents: IDS.map((documentId) => ({ documentId, results: [{ count: 1 }] })),
  });
  expect(words(place)).toEqual(all("beans"));
  for (const id of IDS) {
    await one.run(id, undo(id === "doc" ? undefined : result.batchId));
    expect(bytes(place)).toEqual(before);
    expect((await one.attempt(id, undo(result.batchId))).error.code).toBe("NOTHING_TO_UNDO");
    await one.run("editor", [command("history.redo")]);
    expect(words(place)).toEqual(all("beans"));
  }
});

it("writes nothing when one document refuses, and points at the command", async () => {
  const { place, one, before } = garden();
  const failing = { documentId: "editor", commands: [...rename, command("block.delete", { id: "none" })] };
  const { error } = await one.call("execute", { documents: [...everywhere.documents, failing] });
  expect(error).toMatchObject({
    code: "BLOCK_NOT_FOUND",
    path: "/documents/1/commands/1/args/id",
    commandIndex: 1,
    details: { documentId: "editor" },
  });
  expect(bytes(place)).toEqual(before);
});

it("takes back what it wrote when a later save fails, and a retry then applies once", async () => {
  const { place, one, before } = garden();
  const { save } = FilesSource.prototype;
  const failing = vi.spyOn(FilesSource.prototype, "save").mockImplementation(function (this: FilesSource, id, given) {
    return id === "notes/a.md" ? Promise.reject(new Error("disk full")) : save.call(this, id, given);
  });
  const keyed = { ...everywhere, idempotencyKey: "k" };
  expect([(await one.call("execute", keyed)).ok, bytes(place)]).toEqual([false, before]);
  failing.mockRestore();
  expect((await one.attempt("doc", [command("history.redo")])).error.code).toBe("NOTHING_TO_REDO");
  const result = await one.call("execute", keyed);
  expect(words(place)).toEqual(all("beans"));
  expect(await agent(place, { markdown }).call("execute", keyed)).toEqual({ ...result, replayed: true });
  const other = { documents: [{ documentId: "doc", commands: rename }], idempotencyKey: "k" };
  expect((await one.call("execute", other)).error.path).toBe("/idempotencyKey");
});

it("undoes nothing when one document conflicts", async () => {
  const { place, one } = garden();
  const { batchId } = await one.call("execute", everywhere);
  place.write("doc", place.text("doc").replace("beans", "beanstalks"));
  const before = bytes(place);
  const { error } = await one.attempt("editor", undo(batchId));
  expect([error.code, error.details.documentId, bytes(place)]).toEqual(["CONFLICT", "doc", before]);
});

it("undoes nothing when one document's history has dropped its part", async () => {
  const { place, one } = garden();
  const { batchId } = await one.call("execute", everywhere);
  vi.spyOn(RETENTION as Loose, "entriesPerDocument", "get").mockReturnValue(1);
  await one.run("doc", [command("markdown.insert", { markdown: "word ".repeat(5000) })]);
  expect([(await one.attempt("editor", undo(batchId))).error.code, words(place)]).toEqual(["CONFLICT", all("beans")]);
});

it("answers a keyed undo again without undoing the batch before", async () => {
  const { place, one } = garden();
  await one.run("doc", [command("doc.replace", { find: "early", with: "late" })]);
  await one.call("execute", everywhere);
  const first = await one.run("doc", undo(), { idempotencyKey: "u" });
  expect(await one.run("doc", undo(), { idempotencyKey: "u" })).toEqual({ ...first, replayed: true });
  expect(place.text("doc")).toContain("Sow peas late");
});

it("shows diffs in a dry run, and changes nothing", async () => {
  const { place, one, before } = garden();
  const result = await one.call("execute", { ...everywhere, dryRun: true });
  expect([result.dryRun, result.batchId, bytes(place)]).toEqual([true, undefined, before]);
  expect(result.documents.map(({ diff }: Loose) => JSON.stringify(diff).includes("beans"))).toEqual([true, true, true]);
});

it("never names or counts a document that the caller may not read, and lists one that cannot be written", async () => {
  const authorize = (_: string, id: string, write: boolean) => id !== "editor" && !(write && id === "doc");
  const { place, one } = garden({ authorize });
  place.write("broken", '{"blocks": [');
  const result = await one.call("execute", everywhere);
  expect(JSON.stringify(result)).not.toContain("editor");
  expect(result.matches[0]).toMatchObject({ matched: 3, changed: 1 });
  expect(result.skipped.map(({ documentId }: Loose) => documentId)).toEqual(["broken", "doc"]);
  expect(words(place)).toEqual(["peas", "peas", "beans"]);

  const { batchId } = await agent(place, { markdown }).call("execute", everywhere);
  const refused = await agent(place, { markdown, authorize: (_, id) => id !== "editor" }).attempt("doc", undo(batchId));
  expect([refused.error.code, JSON.stringify(refused).includes("editor")]).toEqual(["FORBIDDEN", false]);
  expect(words(place)).toEqual(all("beans"));
});

it("is one proposal under review, accepted or rejected from any document, and so is its undo", async () => {
  const { place, one, before } = garden({ review: true });
  const person = await reviewer(place, { markdown });
  const rejected = await one.call("execute", everywhere);
  expect((await person.list()).proposals).toMatchObject([
    { proposalId: rejected.proposalId, others: [{ documentId: "editor" }, { documentId: "notes/a.md" }] },
  ]);
  await person.reject(rejected.proposalId);
  expect([await person.waiting(), bytes(place)]).toEqual([{ waiting: [] }, before]);

  const { proposalId } = await one.call("execute", everywhere);
  place.write("notes/a.md", place.text("notes/a.md").replace("peas", "lentils"));
  await expect(person.accept(proposalId)).rejects.toMatchObject({ code: "CONFLICT" });
  expect(words(place)).toEqual(["peas", "peas", "lentils"]);
  place.write("notes/a.md", before[2]);
  const { batchId } = await person.accept(proposalId);
  expect([await person.waiting(), words(place)]).toEqual([{ waiting: [] }, all("beans")]);
  await expect(person.accept(proposalId)).rejects.toMatchObject({ details: { status: "accepted" } });

  const back = await one.run("editor", undo(batchId));
  expect(words(place)).toEqual(all("beans"));
  await person.accept(back.proposalId);
  expect(words(place)).toEqual(all("peas"));
});

it("edits a text in the matched documents that have it, and a linked file once", async () => {
  const { place, one } = garden();
  symlinkSync(place.path("notes/a.md"), place.path("notes/b.md"));
  const commands = [command("markdown.edit", { find: "*leeks*", with: "*leeks* too" })];
  const result = await one.call("execute", { documents: [{ match: "**", commands }] });
  expect([result.matches[0].changed, place.text("notes/a.md")]).toEqual([1, "# Garden\n\n* peas and *leeks* too\n"]);
});

it("renames a term in 200 documents with a reply under 1,000 tokens", async () => {
  const ids = Array.from({ length: 200 }, (_, at) => `guides/chapter-${at}.md`);
  const place = folder(Object.fromEntries(ids.map((id) => [id, `# ${id}\n\nSow peas. See https://a.test/peas\n`])));
  const result = await agent(place, { markdown }).call("execute", everywhere);
  expect(result.matches).toEqual([{ match: "**", matched: 200, changed: 200, totals: [{ count: 200, skipped: 200 }] }]);
  expect(result.documents.length + result.moreDocuments).toBe(200);
  expect(countTokens(JSON.stringify(result))).toBeLessThan(1000);
  expect(ids.map(place.text)).toEqual(ids.map((id) => `# ${id}\n\nSow beans. See https://a.test/peas\n`));
}, 60_000);

it.each([
  [{ documents: [{ commands: rename }] }, "INVALID_ARGS", "/documents/0"],
  [{ ...everywhere, documentId: "doc" }, "INVALID_ARGS", "/documentId"],
  [{ documentId: "doc" }, "INVALID_ARGS", "/commands"],
  [{ documents: [{ match: "*.md", commands: rename }] }, "DOCUMENT_NOT_FOUND", "/documents/0/match"],
  [{ documents: [{ documentId: "none", commands: rename }] }, "DOCUMENT_NOT_FOUND", "/documents/0/documentId"],
  [{ documents: [{ match: "**", commands: [command("no.such")] }] }, "UNKNOWN_COMMAND", "/documents/0/commands/0/name"],
  [{ documents: [{ match: "**", commands: undo() }] }, "COMMAND_UNAVAILABLE", "/documents/0/commands/0"],
])("refuses %j", async (args, code, path) => {
  expect((await garden().one.call("execute", args)).error).toMatchObject({ code, path });
});

it.each([
  ["**", ["a", "a.md", "x/a.md", "x/y/b"]],
  ["*", ["a", "a.md"]],
  ["**/*.md", ["a.md", "x/a.md"]],
  ["x/**", ["x/a.md", "x/y/b"]],
  ["?/*/b", ["x/y/b"]],
  ["a*d", ["a.md"]],
])("the glob %s matches %j", (glob, matched) => {
  expect(["a", "a.md", "x/a.md", "x/y/b"].filter((id) => matchesGlob(glob, id))).toEqual(matched);
});

it("lists only the matched documents in which something was found", async () => {
  const docs = folder({ a: { blocks: [p("a", "Sow peas")] }, b: { blocks: [p("b", "Water")] } });
  const commands = [command("doc.find", { text: "peas" })];
  const { documents, matches } = await agent(docs).call("execute", { documents: [{ match: "**", commands }] });
  expect([documents.map(({ documentId }: Loose) => documentId), matches[0].matched]).toEqual([["a"], 2]);
});
