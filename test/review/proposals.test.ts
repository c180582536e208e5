import { describe, expect, test } from "vitest";
import { agent } from "../support/agent.js";
import { connect } from "../support/binary.js";
import { cli } from "../support/cli.js";
import { command, folder, type Loose, p } from "../support/folder.js";
import { reviewer } from "../support/reviewer.js";
import { eventually, person, serveInProcess } from "../support/servers/serve.js";
import { replace, viewOf } from "../support/views.js";

const beans = command("text.replace", { id: "a", range: { find: "peas" }, with: "beans" });
const task = { id: "t", type: "header", data: { text: [{ text: "Jobs" }], level: 2 } };

async function proposing(commands: object[] = [beans], options = {}) {
  const place = folder({ doc: { blocks: [p("a", "We sow peas in early March"), p("b", "Water daily"), task] } });
  const [ai, person] = [agent(place), await reviewer(place, options)];
  const before = place.text("doc");
  const proposed = await ai.run("doc", commands, { propose: { reason: "Tastier" } });
  expect(place.text("doc")).toBe(before);
  const retype = (text: string) => place.edit("doc", (document) => document.blocks.splice(0, 1, p("a", text)));
  const texts = async () => (await ai.content("doc")).blocks.map((row) => row.text);
  return { place, ai, person, proposed, id: proposed.proposalId as string, retype, texts };
}

describe("a pending proposal", () => {
  test("changes nothing until accepted, and is then one undoable batch", async () => {
    const { ai, person, proposed, id, texts } = await proposing([beans, command("block.delete", { id: "b" })]);
    expect(proposed).toMatchObject({ delivery: { durable: false }, warnings: [{ code: "PROPOSED" }] });
    expect(proposed.batchId).toBeUndefined();
    expect((await person.list()).proposals).toMatchObject([
      {
        proposalId: id,
        status: "pending",
        reason: "Tastier",
        proposedBy: "test",
        changes: [{ change: "changed" }, { change: "removed" }],
      },
    ]);
    const { batchId } = await person.accept(id);
    expect(await texts()).toEqual(["We sow beans in early March", "Jobs"]);
    expect((await person.list()).proposals).toMatchObject([{ status: "accepted", decidedBy: "local", batchId }]);
    await ai.run("doc", [command("history.undo", { batchId })]);
    expect(await texts()).toEqual(["We sow peas in early March", "Water daily", "Jobs"]);
  });

  test("survives unrelated edits, also in the same paragraph", async () => {
    const { place, person, id, retype, texts } = await proposing();
    retype("This year we sow peas in early April");
    place.edit("doc", (document) => document.blocks.splice(1, 1, p("n", "New")));
    await person.accept(id);
    expect(await texts()).toEqual(["This year we sow beans in early April", "New", "Jobs"]);
  });

  test.each([
    ["its word is deleted", [beans], (blocks: Loose) => blocks.splice(0, 1, p("a", "We sow in early March"))],
    ["its word is replaced", [beans], (blocks: Loose) => blocks.splice(0, 1, p("a", "We sow kale in early March"))],
    ["its block is deleted", [beans], (blocks: Loose) => blocks.shift()],
    [
      "the word that it formats is gone",
      [command("text.format", { id: "a", range: { find: "peas" }, set: { bold: true } })],
      (blocks: Loose) => blocks.splice(0, 1, p("a", "We sow kale in early March")),
    ],
    [
      "its field is set otherwise",
      [command("block.update", { id: "t", data: { level: 3 } })],
      (blocks: Loose) => Object.assign(blocks[2].data, { level: 1 }),
    ],
    [
      "the block that it deletes is edited",
      [command("block.delete", { id: "b" })],
      (blocks: Loose) => blocks.splice(1, 1, p("b", "Water twice daily")),
    ],
  ])("it conflicts, and stays pending, when %s", async (_name, commands, change) => {
    const { place, person, id } = await proposing(commands);
    place.edit("doc", (document) => change(document.blocks));
    const before = place.text("doc");
    await expect(person.accept(id)).rejects.toMatchObject({ code: "CONFLICT" });
    expect(place.text("doc")).toBe(before);
    expect((await person.list()).proposals[0].status).toBe("pending");
  });
});

test("a proposed write-back does not delete what people add before it is accepted", async () => {
  const { place, ai, person, texts } = await proposing();
  const markdown = (await viewOf(ai, "doc")).replace("daily", "weekly");
  const { proposalId } = await ai.run("doc", [replace(`${markdown}\nThe end`)], { propose: {} });
  place.edit("doc", (document) => document.blocks.unshift(p("n", "Mine")));
  await person.accept(proposalId);
  expect(await texts()).toEqual(["Mine", "We sow peas in early March", "Water weekly", "Jobs", "The end"]);
});

test("an item of an Editor.js list is found again after items were added above it", async () => {
  const place = folder({
    doc: { blocks: [{ id: "l", type: "list", data: { style: "ordered", items: ["Dig", "Sow peas"] } }] },
  });
  const { proposalId } = await agent(place).run("doc", [command("text.replace", { ...beans.args, id: "l" })], {
    propose: {},
  });
  place.edit("doc", (document) => document.blocks[0].data.items.unshift("Plan"));
  await (await reviewer(place)).accept(proposalId);
  expect(place.json("doc").blocks[0].data.items).toEqual(["Plan", "Dig", "Sow beans"]);
});

test("accepting and rejecting at once, one of them wins", async () => {
  const { place, id, texts } = await proposing([command("text.insert", { id: "b", at: 0, text: "Do " })]);
  const people = await Promise.all([1, 2, 3, 4].map(() => reviewer(place)));
  const outcomes = await Promise.allSettled(
    people.map((one, index) => (index === 2 ? one.reject(id) : one.accept(id))),
  );
  expect(outcomes.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
  expect((await texts())[1]).toBe(outcomes[2]?.status === "fulfilled" ? "Water daily" : "Do Water daily");
  await expect(people[0]?.reject(id)).rejects.toMatchObject({ code: "CONFLICT", retryable: false });
});

test("accepting rechecks access and locks", async () => {
  const refused = await proposing([beans], { authorize: (_: string, _id: string, write: boolean) => !write });
  await expect(refused.person.accept(refused.id)).rejects.toMatchObject({ code: "FORBIDDEN" });

  const { ai, person } = await proposing();
  const id = (await ai.run("doc", [command("database.create", {})])).results[0].id;
  const { proposalId } = await ai.run("doc", [command("database.addProperty", { id, name: "Bed", type: "text" })], {
    propose: {},
  });
  await ai.run("doc", [command("database.setLock", { id, locked: true })]);
  await expect(person.accept(proposalId)).rejects.toMatchObject({ code: "PRECONDITION_FAILED" });
});

test("a retry gets the same proposal, and a batch that is invalid, empty or has side effects makes none", async () => {
  const { place, ai, person } = await proposing();
  const keyed = () => ai.run("doc", [beans], { propose: {}, idempotencyKey: "k" });
  const [first, second] = await Promise.all([keyed(), keyed()]);
  expect(second.proposalId).toBe(first.proposalId);
  const attempt = (one: object, by = ai) => by.attempt("doc", [one], { propose: {} });
  expect((await attempt(command("block.delete", { id: "nope" }))).error.code).toBe("BLOCK_NOT_FOUND");
  expect(await attempt(command("block.update", { id: "t", data: { level: 2 } }))).toMatchObject({ unchanged: true });
  const paging = agent(place, { pageTitles: "page-map" });
  expect((await attempt(command("block.insert", { type: "page" }), paging)).error.details.reason).toBe("proposal");
  expect((await person.list()).proposals).toHaveLength(2);
});

test("with --review an agent can only propose, and the command line shows, accepts and rejects", async () => {
  const place = folder({ doc: { blocks: [p("a", "Sow peas")] } });
  const { client, call } = await connect({ ...place.env, COSCRIBE_REVIEW: "1" });
  const { tools } = await client.listTools();
  expect(tools.map((tool: Loose) => tool.name).join()).not.toMatch(/propos|accept/);
  const { cursor } = await call("doc_changes", { documentId: "doc" });
  const { proposalId } = await call("doc_execute", { documentId: "doc", commands: [beans] });
  const made = await call("doc_execute", {
    documentId: "new",
    create: true,
    commands: [command("markdown.insert", { markdown: "Hi" })],
  });
  expect((await call("doc_read", { documentId: "new" })).error.code).toBe("DOCUMENT_NOT_FOUND");
  const proposals = (...words: string[]) => cli(["proposals", ...words], place.env);

  expect((await proposals("list")).stdout).toMatch(/^doc {2}\d pending\nnew {2}1 pending\n$/);
  expect((await proposals("show", "doc", proposalId)).stdout).toContain("[-peas-]{+beans+}");
  expect(await proposals("accept", "doc", proposalId)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--confirm"),
  });
  expect((await proposals("reject", "doc", proposalId, "--note", "We like peas")).code).toBe(0);
  expect((await proposals("accept", "doc", proposalId, "--confirm")).code).toBe(6);
  expect((await proposals("accept", "new", made.proposalId, "--confirm")).code).toBe(0);
  expect(place.text("new")).toContain("Hi");
  expect(await call("doc_changes", { documentId: "doc", since: cursor })).toMatchObject({
    changes: [],
    proposals: [{ proposalId, status: "rejected", note: "We like peas" }],
  });
});

test("in a room, accepting keeps what a person has typed since", async () => {
  const place = folder({ doc: { blocks: [p("a", "Sow peas early")] } });
  const ada = await person(await serveInProcess(place), "doc");
  const ai = agent(place);
  const { proposalId } = await ai.run("doc", [beans], { propose: {} });
  ada.type("a", " in March");
  const one = await reviewer(place);
  await eventually(async () => expect((await ai.content("doc")).blocks[0].text).toBe("Sow peas early in March"));
  expect((await one.accept(proposalId)).delivery.durable).toBe(true);
  await eventually(() => expect(ada.text("a")).toBe("Sow beans early in March"));
  await expect(one.accept(proposalId)).rejects.toMatchObject({ details: { status: "accepted" } });
});

test("a proposal shows what its plain text hides: addresses, equations, values and new formatting", async () => {
  const place = folder({ doc: { blocks: [] } });
  const [ai, person] = [agent(place), await reviewer(place)];
  const start = "See [the site](https://a.example).\n\nRead [this](/a) today.\n\n- Area $x^2$\n\nSow peas";
  await ai.run("doc", [command("markdown.insert", { markdown: start })]);
  const long = `https://b.example/${"b".repeat(200)}`;
  const markdown = `See [the site](${long}).\n\nRead [this](/b) tomorrow.\n\n- Area $y^3$\n\nSow **beans**\n\n![](c.png)\n\nGo [on](/d)`;
  await ai.run("doc", [command("markdown.replace", { markdown })], { propose: {} });
  expect((await person.list()).proposals[0]?.changes.map(({ also }) => also)).toEqual([
    [`link: "https://a.example" → "${long}"`],
    ['link: "/a" → "/b"'],
    ['equation: "x^2" → "y^3"'],
    ["formatting"],
    ['url: "c.png"'],
    ['link added: "/d"'],
  ]);

  place.edit("doc", (document) => {
    document.blocks = [{ id: "i", type: "image", data: { url: "c.png", crop: { x: 0, y: 0, w: 50, h: 50 } } }];
  });
  await ai.run("doc", [command("block.update", { id: "i", data: { crop: { x: 0, y: 0, w: 20, h: 50 } } })], {
    propose: {},
  });
  expect((await person.list()).proposals[0]?.changes).toMatchObject([{ also: ["crop.w: 50 → 20"] }]);
});

test("proposals wait unseen in a document that the person may not read", async () => {
  const { ai, person } = await proposing([beans], { authorize: (_who, id) => id !== "hidden" });
  await ai.run("hidden", [command("doc.setTitle", { title: "Hidden" })], { create: true, propose: {} });
  expect(await person.waiting()).toEqual({ waiting: [{ documentId: "doc", pending: 1 }] });
});
