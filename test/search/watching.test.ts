import { execFileSync } from "node:child_process";
import fs, {
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { agent } from "../support/agent.js";
import { command, type Folder, folder, type Loose } from "../support/folder.js";

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  syncBuiltinESMExports();
});

function spyOn(name: "watch" | "statfsSync" | "lstatSync", implementation?: Loose) {
  const spy = vi.spyOn(fs, name);
  if (implementation) spy.mockImplementation(implementation);
  syncBuiltinESMExports();
  return spy;
}

/** An agent that has searched a folder twice, with a clock that makes every file's time stamps look old. */
async function watching(place: Folder) {
  vi.useFakeTimers({ toFake: ["Date", "setInterval", "clearInterval"], now: Date.now() + 100_000 });
  const one = agent(place, { markdown: true });
  const find = async (query: string, rest = {}): Promise<string[]> => {
    const reply = await one.call("search", { query, ...rest });
    return reply.results?.map(({ documentId }: Loose) => documentId).sort() ?? reply.error.code;
  };
  for (const _ of [1, 2]) await find("apple");
  return { one, find };
}

const orchard = () => folder({ "a.md": "apple", "sub/b.md": "apple", "sub/deep/c.md": "apple" });
const ALL = ["a.md", "sub/b.md", "sub/deep/c.md"];
const silentWatch = () => ({ on: silentWatch, close() {} });

/** The watches that the kernel holds for this process. */
const watchCount = () =>
  readdirSync("/proc/self/fdinfo")
    .flatMap((fd) => (fs.existsSync(`/proc/self/fdinfo/${fd}`) ? readFileSync(`/proc/self/fdinfo/${fd}`, "utf8") : []))
    .join("")
    .split("inotify wd").length - 1;

test("the next search sees each kind of outside change, and edits within what it changed", async () => {
  const place = orchard();
  const { find } = await watching(place);
  const at = (name: string) => join(place.dir, name);
  const replace = (name: string, text: string) => {
    writeFileSync(at(`${name}~`), text);
    renameSync(at(`${name}~`), at(name));
  };
  const steps: [() => void, string[]][] = [
    [() => place.write("sub/b.md", "a pear"), ["a.md", "sub/deep/c.md"]],
    [() => replace("sub/b.md", "apple"), ALL],
    [() => replace("sub/b.md", "a pear"), ["a.md", "sub/deep/c.md"]],
    [() => place.write("new/er/d.md", "apple"), ["a.md", "new/er/d.md", "sub/deep/c.md"]],
    [() => place.write("new/er/d.md", "a pear"), ["a.md", "sub/deep/c.md"]],
    [() => renameSync(at("sub"), at("moved")), ["a.md", "moved/deep/c.md"]],
    [() => place.write("moved/b.md", "apple"), ["a.md", "moved/b.md", "moved/deep/c.md"]],
    [() => writeFileSync(at("moved/.gitignore"), "deep"), ["a.md", "moved/b.md"]],
    [() => writeFileSync(at("moved/.gitignore"), "b.md*"), ["a.md", "moved/deep/c.md"]],
    [() => [rmSync(at("moved"), { recursive: true }), place.write("moved/e.md", "a pear")], ["a.md"]],
    [() => place.write("moved/e.md", "apple"), ["a.md", "moved/e.md"]],
    [() => renameSync(at("moved"), join(place.root, "away")), ["a.md"]],
    [() => renameSync(at("a.md"), at("A b.md")), ["A b.md"]],
    [() => rmSync(at("A b.md")), []],
    [() => [rmSync(place.dir, { recursive: true }), place.write("f.md", "apple")], ["f.md"]],
    [() => place.write("f.md", "a pear"), []],
  ];
  for (const [change, expected] of steps) {
    change();
    expect(await find("apple"), String(change)).toEqual(expected);
  }
  rmSync(place.dir, { recursive: true });
  expect(await find("apple")).toBe("SOURCE_UNAVAILABLE");
  place.write("g.md", "apple");
  expect(await find("apple")).toEqual(["g.md"]);
});

test("it sees a checkout, the repository's ignore rules, and a folder above the root being replaced", async () => {
  const place = folder({ "repo/docs/a.md": "apple" });
  const repo = join(place.dir, "repo");
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], {
      cwd: repo,
      stdio: "pipe",
    });
  const commit = () => [git("add", "."), git("commit", "-m", "Save")];
  git("init");
  commit();
  place.write("repo/docs/a.md", "a pear");
  place.write("repo/docs/sub/b.md", "apple");
  commit();
  const { find } = await watching({ ...place, dir: join(repo, "docs") });
  git("checkout", "HEAD~");
  expect(await find("apple")).toEqual(["a.md"]);
  writeFileSync(join(repo, ".gitignore"), "a.md");
  expect(await find("apple")).toEqual([]);

  const other = folder({ "above/docs/a.md": "apple" });
  const second = await watching({ ...other, dir: join(other.dir, "above/docs") });
  renameSync(join(other.dir, "above"), join(other.dir, "old"));
  other.write("above/docs/c.md", "apple");
  expect(await second.find("apple")).toEqual(["c.md"]);
});

test("it sees a linked file that is written outside the folder", async () => {
  const place = folder();
  const [soft, hard] = ["soft.md", "hard.md"].map((name) => join(place.root, name));
  writeFileSync(hard, "a pear");
  linkSync(hard, place.path("hard.md"));
  symlinkSync(soft, place.path("soft.md"));
  const { find } = await watching(place);
  for (const [text, expected] of [
    ["apple", ["hard.md", "soft.md"]],
    ["a pear", []],
  ] as const) {
    for (const path of [soft, hard]) writeFileSync(path, text);
    expect(await find("apple")).toEqual(expected);
  }
});

test("it sees another engine's edit, creation, rename, deletion and restoring", async () => {
  const place = folder({ "a.md": "apple" });
  const [{ find }, other] = [await watching(place), agent(place, { markdown: true })];
  const steps: [string, object, string[]][] = [
    ["a.md", command("doc.replace", { find: "apple", with: "a pear" }), []],
    ["sub/b.md", command("markdown.insert", { markdown: "apple" }), ["sub/b.md"]],
    ["sub/b.md", command("doc.rename", { to: "c.md" }), ["c.md"]],
    ["c.md", command("doc.delete"), []],
    ["c.md", command("history.undo"), ["c.md"]],
  ];
  for (const [at, [id, step, expected]] of steps.entries()) {
    await other.run(id, [step], { create: at === 1 });
    expect(await find("apple")).toEqual(expected);
  }
});

describe.runIf(process.platform === "linux")("on Linux", () => {
  test("a search looks only at the files that changed", async () => {
    const place = orchard();
    const { find } = await watching(place);
    const lstat = spyOn("lstatSync");
    place.write("sub/b.md", "a pear");
    expect(await find("pear")).toEqual(["sub/b.md"]);
    const looked = lstat.mock.calls.map(([path]) => String(path)).filter((path) => path.endsWith(".md"));
    expect(new Set(looked)).toEqual(new Set([place.path("sub/b.md")]));
  });

  test("watches are held from the second search until half an hour after the last, or until closing", async () => {
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    const [place, before] = [orchard(), watchCount()];
    const one = agent(place, { markdown: true });
    const search = async () => [(await one.call("search", { query: "pear" })).results.length, watchCount() - before];
    expect([await search(), await search()]).toEqual([
      [0, 0],
      [0, 3],
    ]);
    vi.advanceTimersByTime(31 * 60_000);
    expect(watchCount()).toBe(before);
    place.write("a.md", "pear");
    expect(await search()).toEqual([1, 3]);
    await one.close();
    expect(watchCount()).toBe(before);
  });

  test("a change is seen although the kernel's queue of events has overflowed", async () => {
    const place = orchard();
    const { find } = await watching(place);
    const limit = Number(readFileSync("/proc/sys/fs/inotify/max_queued_events", "utf8"));
    // The kernel joins equal neighbours, so two files take turns.
    const logs = [".one", ".two"].map((name) => fs.openSync(join(place.dir, name), "w"));
    for (let count = 0; count <= Math.min(limit, 65_536); count++) fs.writeSync(logs[count % 2], "x", 0);
    for (const log of logs) fs.closeSync(log);
    place.write("sub/b.md", "a pear");
    expect(await find("pear")).toEqual(["sub/b.md"]);
  });

  test.each([
    [
      "no watch is left",
      () =>
        spyOn("watch", () => {
          throw Object.assign(new Error("ENOSPC"), { code: "ENOSPC" });
        }),
    ],
    ["the folder is on NFS", () => [spyOn("watch", silentWatch), spyOn("statfsSync", () => ({ type: 0x6969 }))]],
  ])("every search checks every file when %s", async (_, arrange) => {
    arrange();
    const place = orchard();
    const { find } = await watching(place);
    place.write("sub/b.md", "a pear");
    expect(await find("pear")).toEqual(["sub/b.md"]);
  });

  test("a write that raises no event is seen within a minute, and by an exact search at once", async () => {
    spyOn("watch", silentWatch);
    const place = orchard();
    const { find } = await watching(place);
    place.write("sub/b.md", "a pear");
    mkdirSync(join(place.dir, "new"));
    place.write("new/d.md", "a pear");
    expect(await find("pear")).toEqual([]);
    vi.advanceTimersByTime(60_000);
    expect(await find("pear")).toEqual(["new/d.md", "sub/b.md"]);
    place.write("e.md", "a pear");
    expect(await find("pear", { exact: true })).toEqual(["e.md", "new/d.md", "sub/b.md"]);
  });
});
