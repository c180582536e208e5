// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the clients' own references.
import { execFile } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { app } from "../../cli.js";
import { jsonc } from "../../src/toolkit/install/jsonc.js";
import { toml } from "../../src/toolkit/install/toml.js";
import { cli } from "../../src/toolkit/testing/index.js";
import { BIN, connect } from "../support/binary.js";
import { type Loose, p } from "../support/folder.js";
import { yard } from "../support/yard.js";

const KEY = "key-of-the-yard";
const SETTINGS = process.platform === "darwin" ? "Library/Application Support" : ".config";
const FILES = {
  "claude-code": ".claude.json",
  codex: ".codex/config.toml",
  "claude-desktop": `${SETTINGS}/Claude/claude_desktop_config.json`,
  cursor: ".cursor/mcp.json",
  vscode: `${SETTINGS}/Code/User/mcp.json`,
  gemini: ".gemini/settings.json",
};
type Id = keyof typeof FILES;

// Like the real program, it will not add a name twice.
const CLAUDE = `#!${process.execPath}
const fs = require("node:fs");
const [, verb, name, json] = process.argv.slice(2);
const file = process.argv.at(-1) === "user" ? process.env.HOME + "/.claude.json" : ".mcp.json";
const config = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : { mcpServers: {} };
if (verb === "remove") delete config.mcpServers[name];
else if (config.mcpServers[name] || json.includes("refused")) process.exit(1);
else config.mcpServers[name] = JSON.parse(json);
fs.writeFileSync(file, JSON.stringify(config));`;

function home(id: Id, content?: string | Buffer, more = {}) {
  const dir = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "a home é-")));
  onTestFinished(() => fs.rmSync(dir, { recursive: true }));
  fs.writeFileSync(join(dir, "claude"), CLAUDE, { mode: 0o755 });
  const file = join(dir, FILES[id]);
  if (content !== undefined) {
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.writeFileSync(file, content);
  }
  const env = { HOME: dir, PATH: dir };
  const settings = [
    { env: "YARD_KEY", secret: true, description: "A key" },
    { env: "YARD_SPARE", secret: true, optional: true, description: "Another" },
    { flag: "--bed <name>", description: "A bed" },
  ];
  const { run } = yard({ tools: [], package: "@a/yard", settings }, { ...env, YARD_KEY: KEY, ...more });
  const text = () => fs.readFileSync(file, "utf8");
  const read = (): Loose => (id === "codex" ? toml : jsonc).parse(text().replace("\uFEFF", ""));
  const entry = (name = "yard") => (read().mcpServers ?? read().mcp_servers ?? read().servers)[name];
  const install = (...flags: string[]) => run("install", id, "--scope", "user", "--json", ...flags);
  return { dir, env, file, text, read, entry, install };
}

const npx = { command: "npx", args: ["--yes", "--package=@a/yard@1.0.0", "yard", "mcp"] };

test.each([
  ["claude-code", { type: "stdio" }],
  ["codex", { env_vars: ["YARD_KEY"], startup_timeout_sec: 60 }],
  ["claude-desktop", {}],
  ["cursor", { type: "stdio", env: { YARD_KEY: "${env:YARD_KEY}" } }],
  ["vscode", { type: "stdio", env: { YARD_KEY: "${input:yard-key}" } }],
  ["gemini", { env: { YARD_KEY: "${YARD_KEY}" } }],
] as const)("%s gets its own shape, and no credential", async (id, shape) => {
  const { install, entry, text, read, file } = home(id);
  expect((await install("--dry-run")).json().entry).toEqual({ ...npx, ...shape });
  expect(fs.existsSync(file)).toBe(false);
  expect((await install()).json().change).toBe("added");
  expect(entry()).toEqual({ ...npx, ...shape });
  expect(text()).not.toContain(KEY);
  const again = (await install()).json();
  expect([again.change, again.backup]).toEqual(["unchanged", undefined]);
  const asked = [{ type: "promptString", id: "yard-key", description: "YARD_KEY: A key", password: true }];
  expect(read().inputs).toEqual(id === "vscode" ? asked : undefined);
});

describe.each([
  ["LF", (text: string) => text],
  ["a BOM and CRLF", (text: string) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
])("a file saved with %s", (_name, saved) => {
  const own = 'args = [\n  "mcp", # one\n  "--read-only", # two\n]';
  test.each([
    ["cursor", ""],
    ["cursor", "// one"],
    ["cursor", '{"mcpServers":{"other":{"command":"x"}}}'],
    ["cursor", '{\n\t// one\n\t"mcpServers": {\n\t\t"other": { "command": "x" }, // two\n\t},\n}\n'],
    ["cursor", '{"mcpServers": {"yard": {\n"args": ["mcp", /* one */ "--read-only"], // two\n"env": {"A": "b"}}}}'],
    ["codex", ""],
    [
      "codex",
      '# one\nsince = 2020-01-01\nnote = """\n[mcp_servers.yard]\n"""\n[mcp_servers.other]\ncommand = "x" # two',
    ],
    ["codex", `[mcp_servers."yard"] # zero\n${own}\n\n[mcp_servers.yard.env]\nA = 'b'\n[[later]]\nc = 1\n`],
    ["codex", `[mcp_servers]\nyard.${own}\nyard.env = { A = "b" }\nother = { command = "x" }\n`],
    ["codex", 'mcp_servers = { other = { command = "x" } } # one\n'],
    ["codex", "[mcp_servers.yard] # one\n[mcp_servers.yard.env]\n"],
  ] as const)("for %s keeps all it had: %j", async (id, content) => {
    const { install, entry, text, read } = home(id, saved(content), { YARD_TOOLSETS: "a" });
    const before = read();
    const { backup } = (await install("--bed", 'C:\\a "b"')).json();
    const kept = content.includes("--read-only") ? ["--read-only"] : [];
    expect(entry()).toMatchObject({ args: [...npx.args, ...kept, "--bed", 'C:\\a "b"'], env: { YARD_TOOLSETS: "a" } });
    delete (before.mcpServers ?? before.mcp_servers)?.yard?.args;
    expect(read()).toMatchObject(before);
    for (const comment of content.match(/(#|\/\/|\/\*) \w+/g) ?? []) expect(text()).toContain(comment);
    expect(text().startsWith("\uFEFF")).toBe(saved("") !== "");
    if (saved(content).includes("\r")) expect(text()).not.toMatch(/[^\r]\n/);
    expect(fs.readFileSync(backup, "utf8")).toBe(saved(content));
  });
});

test.each([
  ["cursor", '{\n"mcpServers": {"a" 1}}', "line 2"],
  ["cursor", "[]", "no object"],
  ["cursor", '{"mcpServers": []}', "not an object"],
  ["cursor", '{"mcpServers": {}, "mcpServers": {}}', "twice"],
  ["cursor", '{"mcpServers": {"yard": {"url": "https://example.com"}}}', "remote server"],
  ["cursor", Buffer.from("\uFEFF{}", "utf16le"), "utf-8"],
  ["codex", "a = 1\na = 2\n", "line 2"],
  ["codex", '[mcp_servers.yard]\nargs = "mcp"', "yard.args"],
] as const)("a file of %s that cannot be used is left alone: %s", async (id, content, why) => {
  const { install, file } = home(id, content);
  const { code, err } = await install();
  expect([code, err]).toEqual([2, expect.stringContaining(why)]);
  expect([fs.readFileSync(file), fs.readdirSync(dirname(file)).length]).toEqual([Buffer.from(content), 1]);
});

test("--copy-env writes the credential into a private file, through a link, and prints none", async () => {
  const { install, entry, file, dir } = home("claude-desktop", "{}");
  fs.renameSync(file, join(dir, "kept.json"));
  fs.symlinkSync(join(dir, "kept.json"), file);
  expect((await install("--copy-env")).out).not.toContain(KEY);
  expect([entry().env, fs.statSync(file).mode & 0o777]).toEqual([{ YARD_KEY: KEY }, 0o600]);
  expect(fs.lstatSync(file).isSymbolicLink()).toBe(true);
  await install("--local");
  expect(entry()).toMatchObject({ command: process.execPath, env: { YARD_KEY: KEY } });
  expect((await home("cursor").install("--copy-env", "--scope", "project", "--dry-run")).code).toBe(2);
});

test("Claude Code's entry is updated through its program, and put back if that fails", async () => {
  const { install, entry, dir } = home("claude-code", '{"mcpServers":{"yard":{"command":"old","env":{"A":"b"}}}}');
  await install();
  const updated = { ...npx, type: "stdio", env: { A: "b" } };
  expect(entry()).toEqual(updated);
  expect([(await install("--bed", "refused")).code, entry()]).toEqual([5, updated]);
  fs.rmSync(join(dir, "claude"));
  expect((await install("--bed", "peas")).err).toContain("not on the PATH");
});

test.each([
  ["codex", ".codex/config.toml"],
  ["vscode", ".vscode/mcp.json"],
] as const)("Coscribe starts from the project entry that it wrote for %s", async (id, path) => {
  const { dir, env } = home(id);
  const cwd = join(dir, "project");
  fs.mkdirSync(join(cwd, "my docs"), { recursive: true });
  fs.writeFileSync(join(cwd, "my docs/notes.json"), JSON.stringify({ blocks: [p("a", "Peas")] }));
  const install = (...flags: string[]) =>
    promisify(execFile)(process.execPath, [BIN, "install", id, "--scope", "project", ...flags], {
      cwd,
      env: { ...env, COSCRIBE_DATA_DIR: "state", COSCRIBE_REVIEW: "1" },
    });
  await expect(install(...(id === "codex" ? [] : ["--source", "files:none"]))).rejects.toMatchObject({ code: 2 });
  await expect(install("--source", "files:.", "--manifest", "none.json")).rejects.toThrow("There is no file");
  await install("--source", "files:my docs", "--tool-prefix", "blok");
  const config: Loose = (id === "codex" ? toml : jsonc).parse(fs.readFileSync(join(cwd, path), "utf8"));
  const entry = (config.servers ?? config.mcp_servers).coscribe;
  expect([entry.command, entry.env]).toEqual([process.execPath, { COSCRIBE_DATA_DIR: join(cwd, "state") }]);
  expect(entry.args).toContain("--review=1");
  const { call } = await connect(entry.env, { args: entry.args });
  expect(JSON.stringify(await call("blok_list_documents"))).toContain("notes");
});

const STATE = "postgres://ada@db.example/notes?password=hunter2";

test.each([
  ["claude-code", {}],
  ["codex", { env_vars: ["COSCRIBE_SOURCE", "COSCRIBE_STATE"] }],
  ["claude-desktop", {}],
  ["cursor", { env: { COSCRIBE_SOURCE: "${env:COSCRIBE_SOURCE}", COSCRIBE_STATE: "${env:COSCRIBE_STATE}" } }],
  ["vscode", { env: { COSCRIBE_SOURCE: "${input:coscribe-source}", COSCRIBE_STATE: "${input:coscribe-state}" } }],
  ["gemini", { env: { COSCRIBE_SOURCE: "${COSCRIBE_SOURCE}", COSCRIBE_STATE: "${COSCRIBE_STATE}" } }],
] as const)("a Postgres password reaches %s by reference, in place of the earlier source", async (id, shape) => {
  const { env, entry, text } = home(id);
  const install = (more: object, ...flags: string[]) =>
    cli(app, ["install", id, "--scope", "user", ...flags], { env: { ...env, ...more } });
  await install({}, "--source", "postgres://ada@db.example:5432/notes");
  expect(entry("coscribe").args.slice(1)).toEqual(["mcp", "--source", "postgres://ada@db.example:5432/notes"]);
  for (const [password, ...flags] of [["hunter2", "--dry-run"], ["hunter2/#@"], ["hunter2", "--copy-env"]]) {
    const source = `postgres:postgresql://ada:${password}@db.example/notes`;
    const said = await install({ COSCRIBE_STATE: STATE }, "--source", source, ...flags);
    expect(JSON.stringify(said) + text()).not.toContain("hunter2");
  }
  expect(entry("coscribe")).toMatchObject({ args: [expect.any(String), "mcp"], ...shape });
});

test("what the user wrote into the entry stays, unprinted, and is named where it wins", async () => {
  const args = ["--max-old-space-size=512", fs.realpathSync(process.argv[1] ?? ""), "mcp", "--state", STATE];
  const coscribe = { command: "node", args, env: { COSCRIBE_SOURCE: "files:/old" } };
  const { env, entry } = home("cursor", JSON.stringify({ mcpServers: { coscribe } }));
  const line = ["install", "cursor", "--source", "postgres://ada:hunter2@db.example/notes", "--json"];
  const said = JSON.stringify(await cli(app, line, { env }));
  expect(said).toContain("another COSCRIBE_SOURCE");
  expect(said).not.toContain("hunter2");
  expect(entry("coscribe")).toMatchObject({ args, env: coscribe.env });
});

test.each([
  ["cursor", '["mcp", "--gone", "a,b"]', '["mcp"]'],
  ["cursor", '[\n  "mcp", // one, two\n  "--gone",\n  "a"\n]', '[\n  "mcp" // one, two\n]'],
  ["cursor", '["mcp", /* one */ "--gone", // two\n"a", // three\n]', '["mcp", /* one */ // two\n // three\n]'],
  ["codex", '["mcp", "--gone", "a,b"]', '["mcp"]'],
  [
    "codex",
    '[\r\n  "mcp", # one, two\r\n  "--gone",\r\n  "a", # three\r\n]',
    '[\r\n  "mcp", # one, two\r\n   # three\r\n]',
  ],
] as const)("a list of %s that gets shorter keeps its comments: %j", async (id, list, shorter) => {
  const started = (args: string) => args.replace('"mcp"', npx.args.map((word) => `"${word}"`).join(", "));
  const content =
    id === "codex"
      ? `[mcp_servers.yard]\nargs = ${started(list)}\n`
      : `{"mcpServers": {"yard": {\n"command": "npx", "type": "stdio", "env": {"YARD_KEY": "k"},\n"args": ${started(list)}}}}`;
  const { install, text, entry } = home(id, content);
  expect((await install()).json().notes.join()).toContain("no such flag: --gone");
  expect(entry().args).toEqual(npx.args);
  expect(text()).toContain(started(shorter));
});

test.each([
  ["postgres://ada@db.example/notes", ["PGPASSWORD"]],
  ["files:.", undefined],
])("with the source %s, PGPASSWORD is forwarded as %j", async (source, names) => {
  const { env, entry, text } = home("codex");
  await cli(app, ["install", "codex", "--source", source, "--copy-env"], { env: { ...env, PGPASSWORD: "hunter2" } });
  expect([entry("coscribe").env_vars, text().includes("hunter2")]).toEqual([names, false]);
});
