import { execSync } from "node:child_process";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BIN, connect, runBinary } from "../support/binary.js";
import { cli } from "../support/cli.js";
import { command, folder, p } from "../support/folder.js";

const garden = () => folder({ notes: { blocks: [p("a", "Sow peas early")] } });
const replace = (find: string) => [command("text.replace", { id: "a", range: { find }, with: "beans" })];
const batch = JSON.stringify(replace("peas"));

test("the bare name lists the commands", async () => {
  const { code, stdout } = await runBinary([]);
  expect(code).toBe(0);
  for (const name of [
    "mcp",
    "list-documents",
    "open",
    "read",
    "describe",
    "execute",
    "close",
    "undo",
    "redo",
    "convert",
  ]) {
    expect(stdout).toMatch(new RegExp(`^  ${name}\\b`, "m"));
  }
});

test("the examples in help run as printed", async () => {
  const place = folder();
  cpSync("fixtures/samples", place.dir, { recursive: true });
  for (const name of ["list", "open", "read", "describe", "execute", "undo", "redo", "convert", "close"]) {
    const examples = (await cli([name, "--help"])).stdout.match(/(?<=^ {2}coscribe ).*/gm) ?? [];
    expect(examples.length).toBeGreaterThan(0);
    for (const words of examples)
      execSync(`"${process.execPath}" "${BIN}" ${words}`, { env: place.env, stdio: "pipe" });
  }
  expect(place.text("notes")).toContain("sow beans");
});

test("a batch comes from a file, standard input or --input, and another process undoes it", async () => {
  const place = garden();
  const [before, file] = [place.text("notes"), join(place.root, "batch.json")];
  writeFileSync(file, batch);
  for (const [args, stdin] of [
    [["notes", "--commands", `@${file}`], ""],
    [["notes", "--commands", "-"], batch],
    [["--input", `{"documentId":"notes","commands":${batch}}`], ""],
  ] as const) {
    const { stdout } = await runBinary(["execute", ...args, "--compact"], place.env, stdin);
    expect(stdout).toMatch(/^\{"ok":true.*\}\n$/);
    expect(place.text("notes")).toContain("Sow beans early");
    await runBinary(["undo", "notes"], place.env);
    expect(place.text("notes")).toBe(before);
  }
});

test("--json is MCP's structuredContent, and the exit code names the failure", async () => {
  const { env } = garden();
  const { call } = await connect(env);
  const documentId = "notes";
  for (const [tool, input, exitCode] of [
    ["read", { documentId }, 0],
    ["execute", { documentId, commands: [command("doc.find", { text: "peas" })] }, 0],
    ["read", { documentId, limit: 0 }, 2],
    ["execute", { documentId, commands: [command("text.replac")] }, 2],
    ["read", { documentId: "note" }, 3],
    ["execute", { documentId, commands: replace("leeks") }, 3],
    ["execute", { documentId, commands: replace("peas"), expectRevision: "old" }, 6],
  ] as const) {
    const typed = await runBinary([tool, "--input", JSON.stringify(input), "--json"], env);
    const called = await call(`doc_${tool}`, input);
    expect([typed.code, typed.json()]).toEqual([exitCode, called]);
    expect(typed.stderr && JSON.parse(typed.stderr).error).toBe(called.error?.message ?? "");
  }
});

test.each([
  ["read notes", 10, "NOT_CONFIGURED"],
  ["read notes --source docs", 2, "INVALID_ARGS"],
  ["raed notes", 2, "INVALID_ARGS"],
  ["mcp --schema large", 2, "INVALID_ARGS"],
  ["mcp --max-handles 0", 2, "INVALID_ARGS"],
  ["mcp --tool-prefix 9", 2, "INVALID_ARGS"],
])("%s exits with %i and a hint", async (line, code, name) => {
  const result = await runBinary(line.split(" "));
  expect(result).toMatchObject({ code, stdout: "" });
  expect(JSON.parse(result.stderr)).toMatchObject({ code: name, hint: expect.any(String) });
});

test("read-only mode runs batches that only read, and no write", async () => {
  const place = folder({ notes: { blocks: [{ id: "a", type: "paragraph", data: { text: "Sow peas" } }] } });
  const [before, env] = [place.text("notes"), { ...place.env, COSCRIBE_READ_ONLY: "1" }];
  const find = JSON.stringify([command("doc.find", { text: "peas" })]);
  expect((await cli(["execute", "notes", "--commands", find], env)).code).toBe(0);
  for (const args of [["execute", "--commands", batch], ["undo"], ["convert", "--write"]]) {
    expect(JSON.parse((await cli([...args, "notes"], env)).stderr).code).toBe("READ_ONLY");
  }
  expect(place.text("notes")).toBe(before);
});

test("convert prints the text that --write saves", async () => {
  const place = folder({
    post: '{"blocks":[{"id":"a","type":"chart","data":{"n":1}},{"id":"b","type":"paragraph","data":{"text":"<b>Hi</b>"}}]}',
  });
  const { stdout } = await cli(["convert", "post"], place.env);
  await cli(["convert", "post", "--write"], place.env);
  expect(stdout.trim()).toBe(place.text("post").trim());
  expect(place.json("post").blocks[1].data.text).toEqual([{ text: "Hi", marks: { bold: true } }]);
});

test("--all joins the pages of a listing and of a read", async () => {
  const long = "Sow peas early. ".repeat(300);
  const blocks = [p("a", "One"), p("b", long), p("c", "Three")];
  const { env } = folder({ a: { blocks }, b: { blocks }, broken: "{", c: { blocks }, d: { blocks } });
  const json = async (line: string) => (await cli([...line.split(" "), "--json"], env)).json();
  expect(await json("list --all --limit 1")).toEqual(await json("list"));
  for (const read of ["read a --format markdown", "read a --detail full"]) {
    const { budget: _, ...whole } = await json(read);
    expect(await json(`${read} --all --max-tokens 500`)).toEqual(whole);
  }
  expect(await json("read a --max-items 2")).toMatchObject({ blocks: [{ id: "a" }, { id: "b" }], next: "c:c" });
});
