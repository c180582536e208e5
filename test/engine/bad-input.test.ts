import { spawnSync } from "node:child_process";
import { chmodSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import Sqlite from "libsql";
import { expect, it } from "vitest";
import { statePrefix } from "../../src/state/location.js";
import { agent } from "../support/agent.js";
import { BIN } from "../support/binary.js";
import { addText, twoBlocks } from "../support/edits.js";
import { type Folder, folder, p } from "../support/folder.js";

const MIB = 1024 * 1024;
const chain = (length: number) => Array.from({ length }, (_, at) => p(`n${at}`, "x", { parent: `n${at - 1}` }));

it.each([
  [/line 3, column 3/, () => '{\n  "blocks": []\n  "time": 1\n}'],
  [/is empty/, () => ""],
  [/not UTF-8/, () => Buffer.from('{"title":"é","blocks":[]}', "latin1")],
  [/not UTF-8/, () => Buffer.from('{"blocks":[]}', "utf16le")],
  [/no "blocks"/, () => ({ name: "package" })],
  [/64 MiB/, () => Buffer.alloc(64 * MIB + 1, " ")],
  [/200,000/, () => `{"blocks":[${Array(200_001).fill('{"type":"x"}')}]}`],
  [/64 levels/, () => ({ blocks: chain(65) })],
  [/256 levels/, () => `{"blocks":[],"x":${"[".repeat(256)}${"]".repeat(256)}}`],
])("answers %s, leaves the file alone and lists the rest", async (cause, make) => {
  const place = folder({ bad: make(), good: twoBlocks() });
  const [before, one] = [readFileSync(place.path("bad")), agent(place)];
  expect((await one.attempt("bad", addText("x"), { create: true })).error.message).toMatch(cause);
  expect(readFileSync(place.path("bad")).equals(before)).toBe(true);
  expect(await one.call("list_documents")).toMatchObject({
    documents: [{ id: "good" }],
    skipped: [{ id: "bad", reason: expect.stringMatching(cause) }],
  });
});

it("refuses more than 1,000 commands, and an edit that would pass 64 MiB", async () => {
  const place = folder({ doc: JSON.stringify(twoBlocks()).padEnd(64 * MIB - 10) });
  const one = agent(place);
  expect((await one.attempt("doc", Array(1001).fill(addText("x")[0]))).error.message).toMatch(/1,?000/);
  expect((await one.attempt("doc", addText("x"))).error.message).toMatch(/64 MiB/);
  expect(place.json("doc")).toEqual(twoBlocks());
});

/** Runs an edit as `"$@"` in a shell script, behind `launcher`. */
function editUnder(place: Folder, script: string, launcher: string[] = []) {
  const edit = [process.execPath, BIN, "execute", "doc", "--json", "--commands", JSON.stringify(addText("x"))];
  const [program, ...args] = [...launcher, "sh", "-c", script, "sh", ...edit];
  return spawnSync(program, args, { env: { ...place.env, PATH: process.env.PATH }, cwd: place.root, encoding: "utf8" });
}

const hasNamespaces = spawnSync("unshare", ["-rm", "mount", "-t", "tmpfs", "none", tmpdir()]).status === 0;

it.runIf(hasNamespaces)("names a full disk", () => {
  const place = folder({ doc: { blocks: [p("a", "x".repeat(200_000))] } });
  const script = `cp docs/doc.json . && mount -t tmpfs -o size=300k none docs && cp doc.json docs || exit 99
    "$@"; code=$?; cmp doc.json docs/doc.json && [ "$(ls -A docs)" = doc.json ] && exit $code`;
  const { status, stdout } = editUnder(place, script, ["unshare", "-rm"]);
  expect([status, JSON.parse(stdout).error.message]).toEqual([5, expect.stringContaining("the disk is full")]);
});

// In a user namespace with no mapping, root is held to permissions like anyone else.
it.runIf(hasNamespaces || process.getuid?.()).each(["folder", "file"])("names a read-only %s", (what) => {
  const place = folder({ doc: twoBlocks() });
  chmodSync(what === "file" ? place.path("doc") : place.dir, 0o555);
  const { status, stdout } = editUnder(place, '"$@"', process.getuid?.() ? [] : ["unshare", "-U"]);
  chmodSync(place.dir, 0o755);
  expect([status, JSON.parse(stdout).error.message]).toEqual([5, expect.stringMatching(/saved.*read-only/)]);
  expect([place.json("doc"), readdirSync(place.dir)]).toEqual([twoBlocks(), ["doc.json"]]);
});

it.each([
  ["damaged", "SOURCE_UNAVAILABLE"],
  ["newer", "VERSION_SKEW"],
])("names a %s state file", async (kind, code) => {
  const place = folder({ doc: twoBlocks() });
  const path = `${statePrefix(place.dataDir, `files:${place.dir}`)}.sqlite`;
  mkdirSync(place.dataDir);
  if (kind === "damaged") writeFileSync(path, "not a database ".repeat(100));
  else new Sqlite(path).exec("PRAGMA user_version = 999");
  expect((await agent(place).attempt("doc", addText("x"))).error).toMatchObject({
    code,
    message: expect.stringContaining(path),
  });
  expect(place.json("doc")).toEqual(twoBlocks());
});
