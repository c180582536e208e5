import { expect, test } from "vitest";
import { agent } from "../support/agent.js";
import { beside, MODES } from "../support/beside.js";
import { command as c, folder } from "../support/folder.js";
import { eventually, serveInProcess } from "../support/servers/serve.js";

const heading = (text: string) => ({ type: "header", data: { text: [{ text }], level: 2 } });
const start = { A: heading("A"), a: "one", a2: "two", B: heading("B"), b: "three", C: heading("C") };

test.each(MODES)("a proposed move of a section, and its undo, keep what a person wrote in it (%s)", async (mode) => {
  const { propose, accept, person, saved, run, undo } = await beside("blok2", mode, start);
  const texts = async () => (await saved()).map(([id, block]) => (typeof block === "string" ? block : id)).join(", ");
  const proposal = await propose(c("section.move", { id: "A", position: { afterSection: "B" } }));
  await person({ ...start, a: "one more" });
  expect((await accept(proposal)).ok).toBe(true);
  expect(await texts()).toBe("B, three, A, one more, two, C");
  await run(c("section.delete", { id: "B" }));
  expect(await texts()).toBe("A, one more, two, C");
  await undo();
  expect(await texts()).toBe("B, three, A, one more, two, C");
});

test("a Markdown file in a room keeps its spelling through section commands, a sort and their undos", async () => {
  const [A, B] = ["Alpha\n-----\n\n* __one__\n* two\n", "## Beta ##\n\n|n|\n|-|\n|10|\n|9|\n"];
  const place = folder({ "a.md": `${A}\n${B}` });
  await serveInProcess(place, { markdown: true });
  const { run, call, content } = agent(place, { markdown: true });
  const { blocks } = await content("a.md");
  const [alpha, beta, table] = blocks.filter(({ type }) => /header|table/.test(type)).map(({ id }) => id);
  expect((await call("open", { documentId: "a.md" })).mode).toBe("live");
  const source = async () => (await run("a.md", [c("markdown.export")])).results[0].markdown;
  for (const [command, expected] of [
    [c("section.move", { id: alpha, position: "end" }), `${B}\n${A}`],
    [c("section.duplicate", { id: beta, position: "start" }), `${B}\n${A}\n${B}`],
    [c("section.delete", { id: alpha }), B],
    [c("table.sort", { id: table, column: "n" }), `${A}\n${B.replace("|10|\n|9|", "|9|\n|10|")}`],
  ] as const) {
    await run("a.md", [command]);
    expect(await source()).toBe(expected);
    await run("a.md", [c("history.undo")]);
    expect(await source()).toBe(`${A}\n${B}`);
  }
  await run("a.md", [c("section.move", { id: alpha, position: "end" })]);
  await eventually(() => expect(place.text("a.md")).toBe(`${B}\n${A}`));
});

test("a plugin's toggle keeps its blocks when its section moves or is copied", async () => {
  const block = (id: string, type: string, data: object) => ({ id, type, data: { text: id, ...data } });
  const blocks = [
    block("A", "header", { level: 2 }),
    block("T", "toggle", { status: "open", fk: "x", items: 2 }),
    ...["in1", "in2"].map((id) => block(id, "paragraph", {})),
    block("B", "header", { level: 2 }),
  ];
  const place = folder({ doc: { time: 1, version: "2.30.0", blocks } });
  const { run } = agent(place, { dialect: "editorjs" });
  await run("doc", [c("section.move", { id: "A", position: "end" })]);
  await run("doc", [c("section.duplicate", { id: "A" })]);
  expect(
    place
      .json("doc")
      .blocks.map(({ data }) => data.items ?? data.text)
      .join(" "),
  ).toBe("B A 2 in1 in2 A 2 in1 in2");
});

test("block.copyTo with no choice of blocks copies the whole document, less its front matter", async () => {
  const body = "Lead [in][a].\n\n# One\n\n# Two\n\n[a]: /a\n";
  const place = folder({ "from.md": `---\ntitle: From\n---\n\n${body}`, "to.md": "# To\n" });
  const { run, attempt } = agent(place, { markdown: true });
  await run("from.md", [c("block.copyTo", { documentId: "to.md" })]);
  expect(place.text("to.md")).toBe(`# To\n\n${body}`);
  expect((await attempt("from.md", [c("block.moveTo", { documentId: "to.md" })])).error.code).toBe("INVALID_ARGS");
});
