import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { AuthError, content, createApp, defineTool, image, z } from "../../src/toolkit/index.js";
import { cli, connect } from "../../src/toolkit/testing/index.js";
import { BIN } from "../support/binary.js";
import { folder, type Loose } from "../support/folder.js";

const KEY = "key-1234567";
const NOTES = [
  { id: 1, title: "=SUM(A1)", score: -5, by: { name: "Ada" }, tags: [{ word: "a" }, { word: "b" }] },
  { id: 2, title: 'Peas, "early"\nand late', score: 0, by: { name: "Bo" }, tags: [] },
  ...[3, 4, 5].map((id) => ({ id, title: `Note ${id}`, score: id, by: { name: KEY }, tags: [] })),
];
const done: string[] = [];
const tool = (name: string, rest: Loose) =>
  defineTool({ name, title: name.replace("_", " "), description: "For tests.", risk: "read", ...rest });
const page = ({ after = 0, limit = 2 }) => ({
  notes: NOTES.slice(after, after + limit),
  page: { next: after + limit < NOTES.length ? after + limit : null },
});
const paged = z.object({ after: z.number().optional(), limit: z.number().max(2).optional() });
const paginate = { items: "notes", cursor: "after", next: "page.next" };
const definition = {
  name: "notes",
  version: "1.0.0",
  settings: [{ env: "NOTES_KEY", description: "The key", secret: true }],
  context: (env: Loose) => ({ key: env.NOTES_KEY }),
  configured: ({ key }: Loose) => Boolean(key),
  login: "Set NOTES_KEY.",
  doctor: () => [
    { name: "service", network: true, run: () => Promise.reject(new AuthError(`No to ${KEY}`, { hint: "Renew it." })) },
  ],
  tools: [
    tool("list_notes", { input: paged, paginate: { ...paginate, limit: "limit" }, handler: page }),
    tool("list_fixed", { input: paged, paginate, handler: page }),
    tool("list_stuck", { input: paged, paginate, handler: () => page({}) }),
    tool("list_bare", {
      input: z.object({ page: z.number().optional() }),
      paginate: { items: "result", cursor: "page", next: (ids: Loose, { page = 1 }) => ids.length > 0 && page + 1 },
      handler: ({ page = 1 }) => (page < 3 ? [`p${page}`] : []),
    }),
    tool("get_note", {
      input: z.object({ password: z.string().optional(), out: z.string().optional(), text: z.string().optional() }),
      output: z.looseObject({ id: z.number() }),
      handler: ({ out, text }: Loose) => ({ ...NOTES[0], out, text }),
    }),
    tool("delete_note", { risk: "destructive", tags: ["admin"], handler: () => ({ count: done.push("deleted") }) }),
    tool("draw", { handler: () => content([image(Buffer.from([0, 255, 1]), "image/png")]) }),
    tool("render", {
      job: {
        id: "id",
        pollMs: 1,
        status: () => ({ polls: done.push("poll") }),
        done: ({ polls }: Loose) => polls > 2,
        progress: ({ polls }: Loose) => ({ progress: polls, total: 4, message: "a\x1b[2Jb" }),
      },
      handler() {
        done.length = 0;
        return { id: "j" };
      },
    }),
  ],
};
const app = createApp<Loose>(definition);

async function run(line: string | string[], env: Loose = { NOTES_KEY: KEY }, on = app) {
  const result = await cli(on, typeof line === "string" ? line.split(" ").filter(Boolean) : line, { env });
  return { ...result, json: (): Loose => JSON.parse(result.stdout), error: (): Loose => JSON.parse(result.stderr) };
}

/** Runs a line with a terminal for stdin and stderr, at which a yes has been typed. */
async function atTerminal(line: string) {
  const [stdin, stderr] = [0, 1].map(() => Object.assign(new PassThrough(), { isTTY: true })) as Loose[];
  stdin.write("y\n");
  const shown = text(stderr);
  const code = await app.run(line.split(" "), { env: { NOTES_KEY: KEY }, stdin, stdout: new PassThrough(), stderr });
  stderr.end();
  return { code, shown: await shown };
}

describe("output", () => {
  test.each([
    ["list-notes --quiet", "1\n2\n"],
    ["--select by.name list-notes --quiet --max-items 3", "Ada\nBo\n[redacted]\n"],
    ["list-notes --quiet --select title", '=SUM(A1)\n"Peas, \\"early\\"\\nand late"\n'],
    ["list-notes --quiet --select page.next", "2\n"],
    ["list-notes --jsonl --select id,tags.word", '{"id":1,"tags":[{"word":"a"},{"word":"b"}]}\n{"id":2,"tags":[]}\n'],
    ["list-notes --agent --select notes.id,page", '{"notes":[{"id":1},{"id":2}],"page":{"next":2}}\n'],
    [
      "list-notes --csv --select title,score,by.name",
      `title,score,by.name\n'=SUM(A1),-5,Ada\n"Peas, ""early""\nand late",0,Bo\n`,
    ],
    ["list-notes --tsv --select id,by --limit 1", 'id\tby\n1\t"{""name"":""Ada""}"\n'],
    ["list-notes --csv --select id --select score --limit 1", "id,score\n1,-5\n"],
    ["list-notes --csv --after 9", ""],
    ["get-note --quiet", "1\n"],
    ["get-note --out mine --text --csv --compact --select out,text", '{"out":"mine","text":"--csv"}\n'],
    ["list-notes --all --quiet", "1\n2\n3\n4\n5\n"],
    ["list-notes --all --compact --select page", '{"page":{"next":null}}\n'],
    [
      "list-notes --max-items 3 --compact --select id,page",
      '{"notes":[{"id":1},{"id":2},{"id":3}],"page":{"next":3}}\n',
    ],
    [
      "list-fixed --max-items 1 --compact --select id,page,truncated",
      '{"notes":[{"id":1}],"page":{},"truncated":true}\n',
    ],
    ["list-bare --all --compact", '{"result":["p1","p2"]}\n'],
  ])("%s", async (line, stdout) => {
    expect(await run(line)).toMatchObject({ code: 0, stdout, stderr: "" });
  });

  test.each(["=1", "+1", "-1+1", "@a", "\t=1"])("the cell %j stays text", async (cell) => {
    expect((await run(["get-note", `--text=${cell}`, "--csv", "--select", "text"])).stdout).toMatch(/^text\n"?'/);
  });

  test.each([
    ["list-notes --csv --json", 2, /not both/],
    ["list-notes --quiet --select id,title", 2, /one field/],
    ["list-notes --select", 2, /needs a value/],
    ["list-notes --max-items 0", 2, /at least 1/],
    ["get-note --all", 2, /unknown option/],
    ["list-stuck --all", 5, /never end/],
    ["which zebra", 3, /No command fits/],
    ["schema get-not", 3, /get-note/],
    ["schema draw --output", 3, /no schema/],
  ])("%s fails", async (line, code, message) => {
    const result = await run(line);
    expect([result.code, result.error().error]).toEqual([code, expect.stringMatching(message)]);
  });

  test("a misspelt field is named", async () => {
    expect((await run("list-notes --select titel")).error().message).toMatch(/Did you mean "title"/);
  });

  test("--out makes a private file, never replaces one, and leaves none after a failure", async () => {
    const { root } = folder();
    const [path, other] = [join(root, "a b.png"), join(root, "other")];
    expect(await run(["draw", "--out", path])).toMatchObject({ code: 0, stdout: "" });
    expect(statSync(path).mode & 0o777).toBe(0o600);
    expect((await run(["delete-note", "--confirm", "--out", path])).code).toBe(2);
    expect([[...readFileSync(path)], done.includes("deleted")]).toEqual([[0, 255, 1], false]);
    expect([(await run(["list-stuck", "--all", "--out", other])).code, existsSync(other)]).toEqual([5, false]);
  });
});

describe("running", () => {
  test("--agent and --yes neither ask nor confirm, and --dry-run runs nothing", async () => {
    for (const flag of ["--agent", "--yes"])
      expect(await atTerminal(`delete-note ${flag}`)).toEqual({ code: 2, shown: expect.not.stringContaining("y/N") });
    expect((await run("delete-note --dry-run --confirm")).json()).toMatchObject({ dry_run: true });
    expect(done).not.toContain("deleted");
    expect((await atTerminal("delete-note")).code).toBe(0);
    expect(done).toContain("deleted");
  });

  test("--wait waits, and only a terminal gets progress", async () => {
    expect((await run("render --wait-seconds 0")).json().done).toBe(false);
    const waited = await run("render --wait-seconds 0 --wait");
    expect([waited.json().done, waited.stderr]).toEqual([true, ""]);
    expect((await atTerminal("render --wait")).shown).toBe("\r\x1b[K25% a [2Jb\r\x1b[K50% a [2Jb\r\x1b[K");
  });

  test("Ctrl-C aborts the call, and the process dies of it", async () => {
    const script = join(folder().root, "app.mjs");
    writeFileSync(
      script,
      `import { setTimeout as sleep } from "node:timers/promises";
      import { createApp, defineTool } from ${JSON.stringify(new URL("../../dist/toolkit.js", import.meta.url))};
      const handler = (_, { emit, signal }) => (emit("started"), sleep(60000, 0, { signal }));
      const tools = [defineTool({ name: "slow", title: "Slow", description: "Slow", risk: "write", handler })];
      await createApp({ name: "app", version: "1", tools }).main();`,
    );
    const child = spawn(process.execPath, [script, "slow"]);
    const [stderr, closed] = [text(child.stderr), once(child, "close")];
    await once(child.stdout, "data");
    child.kill("SIGINT");
    expect([await closed, JSON.parse(await stderr).code]).toEqual([[null, "SIGINT"], "INTERRUPTED"]);
  });
});

describe("built-in commands", () => {
  test("the list groups by toolset, marks writes and has the exit codes", async () => {
    const { stdout } = await run("", {});
    expect(stdout).toMatch(/Toolset admin:\n {2}delete-note +delete note \[destructive\]/);
    expect(stdout).toMatch(/10 +Nothing configured/);
    expect((await run("", { NOTES_READ_ONLY: "1" })).stdout).not.toContain("delete-note");
  });

  test("which, login and agent-context work with nothing configured", async () => {
    expect((await run("which remove a note --quiet --limit 1", {})).stdout).toBe("delete-note\n");
    expect((await run("login", {})).stdout).toContain("Set NOTES_KEY.");
    expect((await run("agent-context --brief", {})).json().commands).toContain("render-status");
    const all = await run("agent-context");
    expect(all.stdout).not.toContain(KEY);
    expect(all.json().commands).toContainEqual(
      expect.objectContaining({
        command: "delete-note",
        needsConfirm: true,
        flags: [expect.objectContaining({ name: "--confirm" })],
      }),
    );
  });

  test("schema is what a client receives", async () => {
    const mcp = await connect(app);
    const { inputSchema, outputSchema } = (await mcp.listTools()).find(({ name }) => name === "get_note") as Loose;
    await mcp.close();
    expect((await run("schema get-note")).json()).toEqual(inputSchema);
    expect((await run("schema get_note --output")).json()).toEqual(outputSchema);
  });

  test("doctor calls a service only when asked, and masks what it says", async () => {
    expect(await run("doctor")).toMatchObject({ code: 0, stdout: expect.stringMatching(/^skip +service/) });
    expect(await run("doctor --network")).toMatchObject({
      code: 4,
      stdout: expect.stringMatching(/No to \[redacted\]\n +Fix: Renew it/),
    });
    expect(await run("doctor --network", {})).toMatchObject({
      code: 10,
      stdout: expect.stringContaining("Set NOTES_KEY."),
    });
  });

  test("an app's tool wins over a built-in, and two words make a sub-command", async () => {
    const tools = [
      tool("doctor", { handler: () => "mine" }),
      tool("tag_add", { command: "tag add", handler: () => "added" }),
    ];
    const own = createApp<Loose>({ name: "own", version: "1", tools });
    const said = async (line: string | string[]) => (await run(line, {}, own)).stdout;
    expect([await said("doctor"), await said("tag add")]).toEqual(["mine\n", "added\n"]);
    expect(await said("tag")).toContain("  tag add");
    expect(await said(["completion", "fish", "--", "tag", ""])).toBe("add\ttag add\n");
  });

  test("only the chosen command's schema is read", async () => {
    const read = new Set<number>();
    const tools = Array.from({ length: 1200 }, (_, at) => {
      const jsonSchema = { input: () => read.add(at) && { type: "object" }, output: () => ({}) };
      const input = {
        "~standard": { version: 1, vendor: "test", validate: (value: unknown) => ({ value }), jsonSchema },
      };
      return tool(`op_${at}`, { input, handler: () => at });
    });
    const large = createApp<Loose>({ name: "large", version: "1", tools });
    for (const line of ["", "which op", "completion bash -- op", "op-7"])
      expect((await run(line, {}, large)).code).toBe(0);
    expect([...read]).toEqual([7]);
  });
});

describe("completion", () => {
  /** Each script prints what a Tab offers. The program is named by a path with ~, which shells pass on as typed. */
  test.for([
    [
      "bash",
      `eval "$(coscribe completion bash)"
      COMP_WORDS=(coscribe --source files : list read --format = m); COMP_CWORD=8; _coscribe_complete "~/coscribe"
      echo "\${COMPREPLY[@]}"`,
      /^markdown\n$/,
    ],
    [
      "zsh",
      `compdef() { :; }; _describe() { print -l $found; }; eval "$(coscribe completion zsh)"
      words=("~/coscribe" doct); CURRENT=2; _coscribe_complete`,
      /^doctor:Check the setup\n$/,
    ],
    ["fish", "coscribe completion fish | source; complete -C '~/coscribe list --max-i'", /^--max-items\t/],
  ] as const)("%s", ([name, script, offered], { skip }) => {
    skip(spawnSync(name, ["--version"]).status !== 0, `${name} is not installed (on Debian: apt-get install ${name})`);
    const { root } = folder();
    writeFileSync(join(root, "coscribe"), `#!/bin/sh\nexec "${process.execPath}" "${BIN}" "$@"\n`, { mode: 0o755 });
    const env = { PATH: `${root}:${process.env.PATH}`, HOME: root };
    expect(spawnSync(name, ["-c", script], { env, cwd: root, encoding: "utf8" }).stdout).toMatch(offered);
  });
});

test("an example's command line gives the example's arguments", async () => {
  const args = { files: ["a,b.txt", "[c].txt"] };
  const input = z.object({ files: z.array(z.string().meta({ format: "path" })) });
  const about = { name: "echo", title: "Echo", description: "Echoes.", examples: [{ description: "Two", args }] };
  const tools = [defineTool({ ...about, input, risk: "read", handler: (given) => given })];
  const echo = createApp({ name: "app", version: "1.0.0", tools });
  const line = /app (echo --files .*)/.exec(
    (await cli(echo, ["echo", "--help"])).stdout.split("# Two")[1] as string,
  )?.[1] as string;
  expect(JSON.parse((await cli(echo, line.replaceAll("'", "").split(" "))).stdout)).toEqual(args);
});
