import { describe, expect, test } from "vitest";
import { statePrefix } from "../../src/state/location.js";
import { SqliteState } from "../../src/state/sqlite/state.js";
import type { Head } from "../../src/state/state.js";
import { agent, editing } from "../support/agent.js";
import { cli } from "../support/cli.js";
import { command, type Folder, folder, type Loose } from "../support/folder.js";
import { add, UNDO } from "../support/lifecycle.js";
import { samples } from "../support/samples.js";
import { endpointHost } from "../support/servers/endpoint.js";
import { serve } from "../support/servers/serve.js";

const prose = [
  { id: "h", type: "header", data: { text: "Garden", level: 1 } },
  { id: "a", type: "paragraph", data: { text: "Sow peas" } },
];
const list = { id: "l", type: "list", data: { style: "unordered", items: ["Dig"] } };
const toggle = { id: "t", type: "toggle", data: { text: "More", status: "open", items: 1 } };
const empty = (version: string) => ({ time: 1, blocks: [], version });

/** The editor that the stored list at the end of a document is written for. */
function writtenFor({ blocks }: Loose) {
  const { data } = blocks.at(-1);
  return data.items ? "editorjs" : typeof data.text === "string" ? "blok1" : "blok2";
}
const codes = ({ warnings = [] }: Loose) => warnings.map(({ code }: Loose) => code);
const opened = async (place: Folder, options = {}) =>
  (await agent(place, options).call("open", { documentId: "doc" })).dialect;

test.each<[string, object, object, string | undefined, string, boolean]>([
  ["an empty save of Editor.js", empty("2.31.7"), {}, undefined, "editorjs", true],
  ["the same among its kind", empty("2.31.7"), { a: samples.editorjs }, undefined, "editorjs", false],
  ["the same among Blok's", empty("2.31.7"), { a: samples.blok2 }, undefined, "editorjs", true],
  ["the same with --dialect", empty("2.31.7"), {}, "blok2", "blok2", false],
  ["an empty save of Blok 1", empty("1.10.1"), {}, undefined, "blok1", true],
  ["an early 2.x, which may be either's", empty("2.0.0"), { a: samples.blok2 }, undefined, "blok2", false],
  ["a host's own version", empty("1"), {}, undefined, "blok2", true],
  ["no sign at all", { blocks: [] }, {}, undefined, "blok2", true],
  ["Blok 1's save of prose", { time: 1, blocks: prose, version: "1.10.1" }, {}, undefined, "blok1", false],
  ["Editor.js's save of prose", { time: 1, blocks: prose, version: "2.31.7" }, {}, undefined, "editorjs", false],
  ["bare prose", { blocks: prose }, {}, undefined, "editorjs", true],
  ["bare prose among Blok 1's", { blocks: prose }, { a: samples.blok1 }, undefined, "blok1", false],
  ["a save with a host's title", { time: 1, title: "Garden", blocks: prose }, {}, undefined, "editorjs", true],
  ["prose with a title", { title: "Garden", blocks: prose }, {}, undefined, "blok1", true],
  ["the same with --dialect", { title: "Garden", blocks: prose }, {}, "editorjs", "editorjs", false],
  [
    "only a title, among Editor.js's",
    { title: "T", blocks: [] },
    { a: samples.editorjs },
    undefined,
    "editorjs",
    false,
  ],
  ["the toggle plugin", { blocks: [toggle, ...prose] }, {}, undefined, "editorjs", false],
  ["a divider", { blocks: [{ type: "divider", data: {} }, ...prose] }, {}, undefined, "blok1", true],
  ["the same with --dialect", { blocks: [{ type: "divider", data: {} }, ...prose] }, {}, "editorjs", "editorjs", false],
  ["proof against --dialect", { blocks: [list, ...prose] }, {}, "blok2", "editorjs", false],
])("%s (%#) is written in the right dialect, and a guess warns once", async (_, doc, others, dialect, right, guess) => {
  const place = folder({ doc, ...others });
  const insert = () => agent(place, { dialect } as Loose).run("doc", add("- Rake"));
  expect(codes(await insert())).toEqual(guess ? ["DIALECT_GUESSED"] : []);
  expect(writtenFor(place.json("doc"))).toBe(right);
  expect(codes(await insert())).toEqual([]);
});

test("an endpoint's empty document is told by its version, and a new one is a guess", async () => {
  const host = await endpointHost({ doc: empty("2.31.7") });
  const one = agent(folder(), { source: host.options });
  await one.run("doc", add("Sow"));
  expect(host.rows.get("doc")?.data.blocks).toMatchObject([{ data: { text: "Sow" } }]);
  expect(codes(await one.run("new", add("Sow"), { create: true }))).toEqual(["DIALECT_GUESSED"]);
});

describe("a guess", () => {
  test("does not warn of an edit that is right in any dialect, and shows in a refusal", async () => {
    const doc = editing({ blocks: prose });
    expect(await doc.agent.call("open", { documentId: "doc" })).toMatchObject({ dialectGuessed: true });
    expect(codes(await doc.run(command("text.replace", { id: "a", with: "Sow beans" }), ...add("Rake")))).toEqual([]);
    const { error } = await doc.attempt(command("doc.setTitle", { title: "Garden" }));
    expect(error.hint).toContain("--dialect");
  });

  test("warns in a dry run, a proposal and a room", async () => {
    const place = folder({ doc: { blocks: prose } });
    const insert = async (extra = {}) => codes(await agent(place).run("doc", add("- Rake"), extra));
    expect(await insert({ dryRun: true })).toEqual(["DIALECT_GUESSED"]);
    expect(await insert({ propose: {} })).toEqual(["PROPOSED", "DIALECT_GUESSED"]);
    await serve(place);
    expect(await insert()).toEqual(["DIALECT_GUESSED"]);
  });

  test("is mended by an undo and --dialect", async () => {
    const place = folder({ doc: { blocks: [] } });
    await agent(place).run("doc", add("- Rake"));
    await agent(place, { dialect: "editorjs" }).run("doc", UNDO);
    await agent(place, { dialect: "editorjs" }).run("doc", add("- Rake"));
    expect(writtenFor(place.json("doc"))).toBe("editorjs");
  });
});

describe("the dialect on record", () => {
  test.each([{}, { dialect: "blok1" }] as const)("outlasts the edit that removes its proof (%j)", async (options) => {
    const place = folder({ doc: { title: "Garden", blocks: [...prose, list] } });
    const text = place.text("doc");
    await agent(place, options).run("doc", [command("block.delete", { id: "l" })]);
    await agent(place, options).run("doc", UNDO);
    expect(place.text("doc")).toBe(text);
  });

  test("outlasts the edit that adds a sign of another", async () => {
    const place = folder({ doc: { blocks: prose } });
    await agent(place, { dialect: "blok2" }).run("doc", [command("block.insert", { type: "divider" })]);
    expect(await opened(place)).toBe("blok2");
  });

  test("beats weak signs after an outside edit, but not signs that rule it out", async () => {
    const place = folder({ doc: samples.blok1 });
    expect(await opened(place)).toBe("blok1");
    place.write("doc", { blocks: prose });
    expect(await opened(place)).toBe("blok1");
    await cli(["convert", "doc", "--write"], place.env);
    expect(await opened(place)).toBe("blok2");
    place.write("doc", { blocks: prose });
    expect(await opened(place)).toBe("editorjs");
  });

  test.each([
    [empty("2.31.7"), "blok2", 1, "editorjs"],
    [empty("2.31.7"), "blok2", 3, "editorjs"],
    [{ time: 1, title: "Garden", blocks: prose }, "blok1", 1, "editorjs"],
    [{ blocks: [] }, "blok1", 2, "blok1"],
  ] as const)("from an earlier release yields to a hint (%#)", async (doc, dialect, counter, right) => {
    const place = folder({ doc });
    await opened(place);
    const state = new SqliteState(statePrefix(place.dataDir, `files:${place.dir}`));
    const head = (await state.document("doc")).head as Head;
    const old = { ...head, dialect, basis: undefined, counter, snapshotAt: counter };
    await state.observe("doc", head, old, Buffer.from(place.text("doc")));
    await state.close();
    expect(await opened(place)).toBe(right);
  });
});

test.each([
  ["an empty folder", {}, [], true],
  ["a folder of bare prose", { a: { blocks: prose } }, [], true],
  ["a folder that shows its dialect", { a: samples.editorjs, broken: "{" }, [], false],
  ["an endpoint", {}, ["--source", "endpoint:http://127.0.0.1:1/docs"], true],
  ["a chosen dialect", {}, ["--dialect", "editorjs"], false],
])("install and doctor advise --dialect only where it is needed: %s", async (_, documents, flags, advised) => {
  const place = folder(documents);
  const env = { ...place.env, HOME: place.root };
  const { checks } = (await cli(["doctor", "--json", ...flags], env)).json();
  const { notes } = (await cli(["install", "cursor", "--dry-run", "--json", ...flags], env)).json();
  const { fix = "" } = checks.find(({ name }: Loose) => name === "dialect");
  expect([fix.includes("--dialect"), notes.join().includes("--dialect")]).toEqual([advised, advised]);
});
