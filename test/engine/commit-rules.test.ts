import { execFileSync } from "node:child_process";
import fs, { readdirSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { afterEach, expect, it, onTestFinished, vi } from "vitest";
import { FilesSource } from "../../sources/files/index.js";
import { SqliteState } from "../../src/state/sqlite/state.js";
import { agent } from "../support/agent.js";
import { BIN } from "../support/binary.js";
import { addText, setText, texts, twoBlocks, undo } from "../support/edits.js";
import { type Folder, folder, type Loose } from "../support/folder.js";

afterEach(() => {
  vi.restoreAllMocks();
  syncBuiltinESMExports();
});

const key = { idempotencyKey: "k" };
const ageLock = (place: Folder) => utimesSync(join(place.dir, ".doc.json.lock"), new Date(0), new Date(0));

/** Starts a keyed insert that stops for good before or after a step, as a dead process would. */
async function cutOff(place: Folder, step: "beginSave" | "endSave", when: string) {
  const real: Loose = SqliteState.prototype[step];
  const victim = agent(place);
  // An agent waits for its calls before it closes, so this one ends with the test.
  const ended = new Promise<void>((end) => onTestFinished(() => end()));
  await new Promise<void>((reached) => {
    vi.spyOn(SqliteState.prototype, step).mockImplementationOnce(async function (this: SqliteState, ...args: Loose[]) {
      if (when === "after") await real.apply(this, args);
      reached();
      await ended;
      throw new Error("cut off");
    });
    void victim.attempt("doc", addText("x"), key);
  });
  ageLock(place);
}

it.each([
  ["before", "beginSave", undefined],
  ["after", "beginSave", undefined],
  ["before", "endSave", true],
  ["after", "endSave", true],
] as const)("a save cut off %s %s is applied once by a retry, and can be undone", async (when, step, replayed) => {
  const place = folder({ doc: twoBlocks() });
  await cutOff(place, step, when);
  const next = agent(place);
  const result = await next.run("doc", addText("x"), key);
  expect([result.replayed, texts(place.json("doc")), readdirSync(place.dir)]).toEqual([
    replayed,
    ["one", "two", "x"],
    ["doc.json"],
  ]);
  await next.run("doc", undo(result.batchId));
  expect(texts(place.json("doc"))).toEqual(["one", "two"]);
});

it("a surviving temp file means not applied, even when the hash matches", async () => {
  const place = folder({ doc: twoBlocks() });
  await cutOff(place, "beginSave", "after");
  fs.copyFileSync(
    join(place.dir, readdirSync(place.dir).find((name) => name.endsWith(".tmp")) ?? ""),
    place.path("doc"),
  );
  expect((await agent(place).run("doc", addText("x"), key)).replayed).toBeUndefined();
});

it("what cannot be decided is answered as unknown", async () => {
  const place = folder({ doc: twoBlocks() });
  await cutOff(place, "endSave", "before");
  place.edit("doc", (document) => document.blocks.shift());
  expect((await agent(place).attempt("doc", addText("x"), key)).error.code).toBe("OUTCOME_UNKNOWN");
  expect(texts(place.json("doc"))).toEqual(["two", "x"]);
});

it.each(["doc", "link"])("a paused owner's late rename fails when %s is saved meanwhile", async (id) => {
  const place = folder({ doc: twoBlocks() });
  symlinkSync(place.path("doc"), place.path("link"));
  const rename = fs.renameSync;
  vi.spyOn(fs, "renameSync").mockImplementationOnce((from, to) => {
    // This process stands still between its last check and its rename, while another takes the lock and saves.
    ageLock(place);
    execFileSync(process.execPath, [BIN, "execute", id, "--commands", JSON.stringify(setText("b", "theirs"))], {
      env: place.env,
    });
    rename(from, to);
  });
  syncBuiltinESMExports();
  await agent(place).run("doc", addText("x"));
  expect([texts(place.json("doc")), readdirSync(place.dir)]).toEqual([
    ["one", "theirs", "x"],
    ["doc.json", "link.json"],
  ]);
});

it("the temp file is out of reach before the new owner reads, whatever id it was saved under", async () => {
  const place = folder({ doc: twoBlocks() });
  symlinkSync(place.path("doc"), place.path("link"));
  await cutOff(place, "beginSave", "after");
  const names = await new FilesSource(place.dir).lock("link", async () => readdirSync(place.dir));
  expect(names.filter((name) => name.endsWith(".tmp"))).toEqual([]);
});

it("a revision outlasts a new layout, but not a change and its undo, or the loss of the state", async () => {
  const place = folder({ doc: twoBlocks() });
  const revision = async () => (await agent(place).call("read", { documentId: "doc" })).revision;
  const [original, first] = [place.text("doc"), await revision()];
  place.write("doc", JSON.stringify(twoBlocks()));
  expect(await revision()).toBe(first);
  const one = agent(place);
  await one.run("doc", setText("a", "new"));
  await one.run("doc", undo());
  expect((await one.attempt("doc", setText("a", "x"), { expectRevision: first })).error.code).toBe("STALE");
  await one.run("doc", setText("a", "x"), { baseRevision: first });
  place.write("doc", original);
  rmSync(place.dataDir, { recursive: true });
  expect(await revision()).not.toBe(first);
});

it("a batch is undone once, also when a paused undo lost its lock to another", async () => {
  const place = folder({ doc: twoBlocks() });
  const { batchId } = await agent(place).run("doc", setText("a", "new"));
  const real = SqliteState.prototype.beginSave;
  vi.spyOn(SqliteState.prototype, "beginSave").mockImplementationOnce(async function (this: SqliteState, ...args) {
    ageLock(place);
    await agent(place).run("doc", undo(batchId));
    return real.apply(this, args);
  });
  expect((await agent(place).attempt("doc", undo(batchId))).error.code).toBe("NOTHING_TO_UNDO");
  expect(texts(place.json("doc"))).toEqual(["one", "two"]);
});

const failing = (code: string) => Object.assign(new Error(code), { code });

it.each(["once", "for good"])("says that the edit is in the file when the folder's flush fails %s", async (how) => {
  const place = folder({ doc: twoBlocks() });
  const { attempt } = agent(place);
  const { fsyncSync } = fs;
  const spy = vi.spyOn(fs, "fsyncSync").mockImplementation((fd) => {
    if (fs.fstatSync(fd).isDirectory()) throw failing("EIO");
    fsyncSync(fd);
  });
  syncBuiltinESMExports();
  const send = () =>
    attempt("doc", [{ name: "block.insert", args: { type: "paragraph", data: { text: "new" } } }], key);
  const unknown = { code: "OUTCOME_UNKNOWN" };
  expect((await send()).error).toMatchObject({ ...unknown, message: expect.stringContaining("is in the file") });
  if (how === "once") spy.mockImplementation(fsyncSync);
  expect(await send()).toMatchObject(how === "once" ? { ok: true, replayed: true } : { error: unknown });
  expect(texts(place.json("doc")).slice(2)).toEqual(["new"]);
});

it.each(["", '{"pid":1}'])("a writer killed while signing its lock (%j) holds nobody up", async (left) => {
  const place = folder({ doc: twoBlocks() });
  fs.writeFileSync(join(place.dir, ".doc.json.lock.new"), left);
  const written = vi.spyOn(fs, "writeFileSync");
  syncBuiltinESMExports();
  const lock = join(fs.realpathSync(place.dir), ".doc.json.lock");
  const owner = await new FilesSource(place.dir).lock("doc", async () => JSON.parse(fs.readFileSync(lock, "utf8")));
  expect(owner.pid).toBe(process.pid);
  expect(written.mock.calls.map(([path]) => path)).not.toContain(lock);
  expect(readdirSync(place.dir)).toEqual(["doc.json"]);
});

it("locks on a file system without links", async () => {
  const place = folder({ doc: twoBlocks() });
  vi.spyOn(fs, "linkSync").mockImplementation(() => {
    throw failing("EPERM");
  });
  syncBuiltinESMExports();
  const names = await new FilesSource(place.dir).lock("doc", async () => readdirSync(place.dir));
  expect([names, readdirSync(place.dir)]).toEqual([[".doc.json.lock", "doc.json"], ["doc.json"]]);
});
