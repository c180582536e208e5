import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { app as coscribeApp } from "../../cli.js";
import { docsFaults } from "../../src/toolkit/check/docs.js";
import { subjectOf } from "../../src/toolkit/check/subject.js";
import { createApp, defineTool, z } from "../../src/toolkit/index.js";
import { checkApp, cli, connect } from "../../src/toolkit/testing/index.js";
import { runBinary as coscribe } from "../support/binary.js";
import { folder, type Loose } from "../support/folder.js";

const tool = (changes: Loose = {}) =>
  defineTool({
    name: "get_note",
    title: "Get a note",
    description: "Read one note by its id.",
    input: z.object({
      noteId: z.number().describe("The note"),
      full: z.boolean().optional().describe("With its body"),
    }),
    risk: "read",
    positional: ["noteId"],
    examples: [{ description: "Note 7", args: { noteId: 7 } }],
    handler: (args: Loose, ctx: Loose) => ({ ...args, client: ctx.clientName, key: ctx.env.NOTES_KEY }),
    ...changes,
  });
const notes = (changes: Loose = {}) =>
  createApp({
    name: "notes",
    version: "1.0.0",
    package: "notes",
    instructions: "Notes keeps notes.",
    settings: [{ flag: "--shelf <name>", choices: ["top"], description: "Where notes are" }],
    tools: [tool()],
    ...changes,
  });
const withTool = (changes: Loose) => ({ tools: [tool(changes)] });
const withInput = (input: Loose) => withTool({ input, examples: [], positional: [] });
const property = (key: string, schema: object = {}) =>
  withInput({ type: "object", properties: { [key]: { description: "It", ...schema } } });
const advertising = (change: (schema: Loose) => object, more: object = {}) =>
  withTool({ advertise: (schema: Loose) => ({ ...schema, ...change(schema) }), ...more });
const write = (name: string, text: string) => {
  const path = join(folder().root, name);
  writeFileSync(path, text);
  return path;
};
const TOOLKIT = pathToFileURL(resolve("dist/toolkit.js")).href;
const SOURCE = `import { createApp, defineTool, z } from "${TOOLKIT}";
export const app = createApp({ name: "far", version: "1.0.0", instructions: "Far is elsewhere.", tools: [defineTool({
  name: "wave", title: "Wave", description: "Wave at someone | anyone <far> away.", risk: "write", tags: ["social"],
  input: z.object({ who: z.string().describe("At whom"), times: z.number().int().default(1).describe("How often") }),
  examples: [{ description: "At Ada", args: { who: "Ada L" } }], handler: () => "waved" })] });
`;

describe.each(["legacy", "modern"] as const)("connect, in the %s era", (era) => {
  test("calls as the given client, with the given variables", async () => {
    const mcp = await connect(notes(), { era, env: { NOTES_KEY: "k" }, clientInfo: { name: "me", version: "1" } });
    expect(mcp.client.getNegotiatedProtocolVersion()).toMatch(era === "modern" ? /^2026/ : /^2025/);
    const { structuredContent } = await mcp.callTool("get_note", { noteId: 7 });
    expect(structuredContent).toEqual({ noteId: 7, client: "me", key: "k" });
    await mcp.close();
  });

  test.each([true, false])("answers a form with approve: %s", async (approve) => {
    const asked: string[] = [];
    const mcp = await connect(notes(withTool({ risk: "destructive", summary: () => "burn note 7" })), {
      era,
      elicit({ message }) {
        asked.push(message);
        return { action: "accept", content: { approve } };
      },
    });
    expect((await mcp.callTool("get_note", { noteId: 7 })).isError).toBe(!approve);
    expect(asked).toEqual([expect.stringContaining("burn note 7")]);
    await mcp.close();
  });

  test("releases the context when it closes, and says why a server did not start", async () => {
    let closed = 0;
    const mcp = await connect(notes({ context: () => ({}), close: () => void closed++ }), { era });
    await mcp.callTool("get_note", { noteId: 7 });
    await mcp.close();
    expect(closed).toBe(1);
    await expect(connect(notes(), { era, args: ["--shelf", "low"] })).rejects.toThrow(/code 2.*shelf is one of/);
  });
});

test("cli reads stdin, and gives the exit code with both streams", async () => {
  const done = await cli(notes(), ["get-note", "--input", "-"], { stdin: '{"noteId":7}' });
  expect([done.code, JSON.parse(done.stdout), done.stderr]).toEqual([0, { noteId: 7, client: "cli" }, ""]);
  expect(await cli(notes(), ["get-note"])).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining("noteId") });
});

describe("the release check", () => {
  test("passes a sound app, and says what it skipped", async () => {
    const { ok, findings, checks } = await checkApp(notes(), { strict: true });
    expect({ ok, findings }).toEqual({ ok: true, findings: [] });
    expect(checks).toMatchObject({ parity: "passed", docs: "skipped", startup: "skipped" });
  });

  const long = { type: "string", description: "word ".repeat(100) };
  let listings = 0;
  test.each<[string, RegExp, object]>([
    ["names", /built-in/, withTool({ name: "login" })],
    ["names", /built-in/, withTool({ aliases: ["mcp"] })],
    ["names", /Two tools/, { tools: [tool(), tool()] }],
    ["names", /also that of get_note/, { tools: [tool(), tool({ name: "other", command: "get-note" })] }],
    ["descriptions", /too thin/, withTool({ description: "Gets it." })],
    ["descriptions", /No description for id/, withInput(z.object({ id: z.number() }))],
    ["descriptions", /too thin/, { ...withTool({ description: "", tags: ["a"] }), defaults: { toolsets: [] } }],
    ["schemas", /input is not valid/, property("id", { type: "int" })],
    ["schemas", /input is not valid/, property("id", { $ref: "#/$defs/gone" })],
    ["schemas", /output is not valid/, withTool({ output: { type: "object", required: true } })],
    ["schemas", /argument name "filter\[id\]"/, property("filter[id]")],
    ["schemas", /anyOf at the root/, withInput(z.union([z.object({ a: z.string() }), z.object({ b: z.string() })]))],
    ["size", /budget is 16000/, property("id", { description: "word ".repeat(4000) })],
    ["size", /properties\/a and \/properties\/b/, withInput({ type: "object", properties: { a: long, b: long } })],
    ["examples", /"Old" is refused.*unknown key/, withTool({ examples: [{ description: "Old", args: { id: 7 } }] })],
    ["safety", /no `summary`/, withTool({ risk: "destructive" })],
    ["safety", /no `summary`/, withTool({ risk: "write", requireConfirm: true })],
    ["instructions", /no `instructions`/, { instructions: undefined }],
    ["instructions", /first 512/, { instructions: `${"Be careful. ".repeat(50)}This is Notes.` }],
    ["parity", /MCP has the argument x/, advertising(({ properties }) => ({ properties: { ...properties, x: {} } }))],
    ["parity", /noteId is required only by the command/, advertising(() => ({ required: [] }))],
    ["parity", /type of noteId/, advertising(() => ({ properties: { noteId: { type: "string" } } }))],
    ["parity", /no way to confirm/, advertising(() => ({ properties: {} }), { risk: "destructive" })],
    ["parity", /--shelf is a setting/, property("shelf")],
    ["parity", /are both --a-b/, withInput(z.object({ aB: z.string(), a_b: z.string() }))],
    ["parity", /between the protocol eras/, advertising(() => ({ title: `Listing ${listings++}` }))],
    ["parity", /do not receive it/, { tools: () => [tool({ name: `note_${listings++}` })] }],
    ["parity", /exit code 1.*No key/, { start: () => Promise.reject(new Error("No key")) }],
    ["install", /no `package`/, { package: undefined }],
  ])("%s fails: %s", async (check, message, changes) => {
    const report = await checkApp(notes(changes), { strict: true });
    expect(report).toMatchObject({ ok: false, checks: { [check]: "failed" } });
    expect(report.findings).toContainEqual(expect.objectContaining({ check, message: expect.stringMatching(message) }));
  });

  test("parity fails when the two surfaces disagree on a risk", async () => {
    const [reads, writes] = [notes(), notes(withTool({ risk: "write" }))];
    const { findings } = await checkApp({
      ...reads,
      run: (argv, io) => (argv[0] === "mcp" ? reads : writes).run(argv, io),
    });
    expect(findings).toMatchObject([{ check: "parity", message: expect.stringContaining("MCP marks it read") }]);
  });

  test("a warning alone does not fail, and Chinese needs no spaces", async () => {
    const report = await checkApp(
      notes({ package: undefined, ...withTool({ description: "按编号读取一条笔记的全部内容。" }) }),
    );
    expect(report).toMatchObject({ ok: true, findings: [{ check: "install", level: "warning" }] });
  });

  test("docs fails for each command and flag that does not exist, at its line", async () => {
    const lines = [
      "# Notes",
      "Run `notes`, `notes <command> --help`, `notes-mcp --http`, `notes login`, `notes --shelf` or",
      "`notes get-nose`. The notes app has no `--such` flag.",
      "```sh",
      "$ KEY='a b' npx notes-cli --json get-note 7 --no-full --note_id=7 --shelf <name> # --fine",
      'notes get-note --input \'{"a": " --quoted"}\' | grep --color notes && notes get-note \\',
      "  --ful",
      "notes mcp --json",
      "```",
      "```js",
      "notes = load();",
      "```",
      "| A |",
      "| - |",
      "| `notes help purge` |",
    ];
    const path = write("read me.md", `\uFEFF${lines.join("\r\n")}`);
    const { ok, findings } = await checkApp(notes(), { docs: [join(path, ".."), "gone.md"] });
    expect(ok).toBe(false);
    expect(findings.map(({ subject, message }) => `${subject.replace(path, "")} ${message}`)).toEqual([
      ':3 There is no command "get-nose". Did you mean "get-note"?',
      ':6 get-note has no flag --ful. Did you mean "--full"?',
      expect.stringContaining(":8 notes has no flag --json."),
      ':15 There is no command "purge".',
      expect.stringMatching(/^gone.md It could not be read/),
    ]);
  });

  test("docs knows that data sync takes a list's own flags", async () => {
    const lines = ["get-note 7 --full", "get_note 7 --full", "<list> --full", "get-note 7 --ful"];
    const path = write("sync.md", lines.map((line) => `\`notes data sync ${line}\``).join("\n"));
    expect(await docsFaults(subjectOf(notes(withTool({ sync: { id: "id" } }))), [path])).toEqual([
      [`${path}:4`, 'data sync get-note has no flag --ful. Did you mean "--full"?'],
    ]);
  });

  test.each([
    [/exited with code 3. No key/, 'console.error("No key"); process.exit(3);', 30_000],
    [/within 300 ms/, "setInterval(() => {}, 1000);", 300],
    [/printed "Ready" on stdout/, `${SOURCE}console.log("Ready"); await app.main();`, 30_000],
  ])("startup fails: %s", async (message, source, startupMs) => {
    const { ok, findings } = await checkApp(notes(), { bin: write("bin.mjs", source), startupMs });
    expect({ ok, findings }).toMatchObject({
      ok: false,
      findings: [{ check: "startup", message: expect.stringMatching(message) }],
    });
  });
});

describe("coscribe toolkit", () => {
  test("check passes Coscribe itself, and knows its sub-commands", async () => {
    const page = write("page.md", "`coscribe toolkit check --strict`, `coscribe toolkit`, `coscribe toolkit chek`");
    const { code, json } = await coscribe(["toolkit", "check", "--docs", page, "--startup-ms", "50000", "--json"]);
    expect([code, json().checks.startup]).toEqual([1, "passed"]);
    expect(json().findings).toMatchObject([
      { check: "docs", message: 'There is no command "toolkit chek". Did you mean "toolkit check"?' },
      { check: "install", level: "warning" },
    ]);
  });

  test("check knows the flags that a line's own settings add", async () => {
    const lines = ["coscribe search a --language fr --publication b/1/fr", "coscribe search a --language fr"];
    const page = write("page.md", lines.map((line) => `\`${line}\``).join("\n"));
    expect(await docsFaults(subjectOf(coscribeApp), [page])).toEqual([[`${page}:2`, "search has no flag --language."]]);
  });

  test("check, docs and inspect read an app that has its own copy of the toolkit", async () => {
    const app = write("my app.mjs", SOURCE);
    const [check, docs, inspect, hidden] = await Promise.all([
      coscribe(["toolkit", "check", app], { FAR_TOOLSETS: "none" }),
      coscribe(["toolkit", "docs", app]),
      coscribe(["toolkit", "inspect", app, "--era", "modern"]),
      coscribe(["toolkit", "inspect", app], { FAR_READ_ONLY: "1" }),
    ]);
    expect(check).toMatchObject({ code: 0, stdout: expect.stringMatching(/passed {2}parity.*Passed. Tools: 1/s) });
    for (const text of ["| `times` | `--times` | integer | `1` | How often |", "far wave --who 'Ada L'", "&lt;far>"])
      expect(docs.stdout).toContain(text);
    expect(docs.stdout).toContain("`FAR_READ_ONLY`");
    expect(inspect.json()).toMatchObject({ instructions: "Far is elsewhere.", tools: [{ name: "wave" }] });
    expect(hidden.json().tools).toEqual([]);
  });

  test.each([
    ["exports no app", "export const a = 1;"],
    ["starts the app", `${SOURCE}await app.main();`],
  ])("says that a module %s", async (message, source) => {
    const { code, stderr } = await coscribe(["toolkit", "check", write("app.mjs", source)]);
    expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  });
});
