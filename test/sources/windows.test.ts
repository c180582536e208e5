import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { dirname, join } from "node:path";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { app } from "../../cli.js";
import { cli } from "../../src/toolkit/testing/index.js";
import { agent } from "../support/agent.js";
import { BIN } from "../support/binary.js";
import { setText, texts, twoBlocks } from "../support/edits.js";
import { command as c, folder, p } from "../support/folder.js";

afterEach(() => {
  vi.restoreAllMocks();
  syncBuiltinESMExports();
});

/** Refuses the next renames from or to `path`, as Windows does while another program has that file open. */
function holdOpen(path: string, times: number, code = "EPERM", meanwhile = () => {}) {
  const rename = fs.renameSync;
  const held = { left: times };
  vi.spyOn(fs, "renameSync").mockImplementation((from, to) => {
    if (![from, to].includes(path) || held.left === 0) return rename(from, to);
    held.left--;
    meanwhile();
    throw Object.assign(new Error(code), { code, syscall: "rename" });
  });
  syncBuiltinESMExports();
  return held;
}

describe("a file that another program has open", () => {
  const document = (first: string, second: string) => ({ blocks: [p("a", first), p("b", second)] });

  test.each(["EPERM", "EACCES", "EBUSY"])("is saved once the %s has passed", async (code) => {
    const place = folder({ doc: document("one", "two") });
    const held = holdOpen(place.path("doc"), 3, code);
    await agent(place).run("doc", setText("a", "new"));
    expect([held.left, texts(place.json("doc")), fs.readdirSync(place.dir)]).toEqual([0, ["new", "two"], ["doc.json"]]);
  });

  test.runIf(process.platform === "linux")("is saved on a share that also counts our own descriptors", async () => {
    const place = folder({ doc: document("one", "two") });
    const rename = fs.renameSync;
    const identity = (path: fs.PathLike) => {
      const stats = fs.statSync(path, { throwIfNoEntry: false });
      return `${stats?.dev} ${stats?.ino}`;
    };
    const isOpen = (path: fs.PathLike) =>
      fs.readdirSync("/proc/self/fd").some((fd) => identity(`/proc/self/fd/${fd}`) === identity(path));
    vi.spyOn(fs, "renameSync").mockImplementation((from, to) => {
      if (isOpen(to)) throw Object.assign(new Error("EACCES"), { code: "EACCES", syscall: "rename" });
      rename(from, to);
    });
    syncBuiltinESMExports();
    await agent(place).run("doc", setText("a", "new"));
    expect(texts(place.json("doc"))).toEqual(["new", "two"]);
  });

  test("keeps what that program saves meanwhile", async () => {
    const place = folder({ doc: document("one", "two") });
    holdOpen(place.path("doc"), 1, "EPERM", () => place.write("doc", document("one", "theirs")));
    await agent(place).run("doc", setText("a", "new"));
    expect(texts(place.json("doc"))).toEqual(["new", "theirs"]);
  });

  test("is left as it was if it stays open, and takes the same batch later", async () => {
    const place = folder({ doc: document("one", "two") });
    const [held, one] = [holdOpen(place.path("doc"), 1000), agent(place)];
    const batch = { documentId: "doc", commands: setText("a", "new"), idempotencyKey: "k" };
    expect([(await one.call("execute", batch)).error, texts(place.json("doc"))]).toMatchObject([
      {
        code: "SOURCE_UNAVAILABLE",
        retryable: true,
        message: expect.stringContaining("another program has the file open"),
      },
      ["one", "two"],
    ]);
    held.left = 0;
    await one.call("execute", batch);
    expect([texts(place.json("doc")), fs.readdirSync(place.dir)]).toEqual([["new", "two"], ["doc.json"]]);
  });

  test.each([
    [c("doc.rename", { to: "moved" }), ["moved.json"]],
    [c("doc.delete"), []],
  ])("takes %j once it is closed", async (command, left) => {
    const place = folder({ doc: twoBlocks() });
    const held = holdOpen(place.path("doc"), 2);
    await agent(place).run("doc", [command]);
    expect([held.left, fs.readdirSync(place.dir).filter((name) => name !== ".coscribe")]).toEqual([0, left]);
  });
});

describe("install finds Claude Desktop's file", () => {
  const FILE = "Claude/claude_desktop_config.json";
  const PACKAGE = "Local/Packages/Claude_pzs8sxrjxfjjc";
  const [ORDINARY, PACKAGED] = [`Roaming/${FILE}`, `${PACKAGE}/LocalCache/Roaming/${FILE}`];

  test.each([
    ["win32", ["Local/Packages/Other_1/x"], ORDINARY],
    ["win32", [`${PACKAGE}/x`], PACKAGED],
    ["win32", [PACKAGED, ORDINARY], PACKAGED],
    ["win32", [`${PACKAGE}/x`, ORDINARY], ORDINARY],
    ["darwin", [PACKAGED], `Library/Application Support/${FILE}`],
  ])("on %s with %j", async (platform, present, wanted) => {
    const { root, dir } = folder();
    for (const name of present) {
      fs.mkdirSync(dirname(join(root, name)), { recursive: true });
      fs.writeFileSync(join(root, name), "{}");
    }
    const real = process.platform;
    Object.defineProperty(process, "platform", { value: platform });
    onTestFinished(() => void Object.defineProperty(process, "platform", { value: real }));
    const env = { HOME: root, USERPROFILE: root, APPDATA: join(root, "Roaming"), LOCALAPPDATA: join(root, "Local") };
    await cli(app, ["install", "claude-desktop", "--source", `files:${dir}`], { env });
    expect(Object.keys(JSON.parse(fs.readFileSync(join(root, wanted), "utf8")).mcpServers)).toEqual(["coscribe"]);
  });
});

test.each(["list", "doctor"])("on Windows on ARM, %s says which Node.js to use", (command) => {
  const pretend = 'Object.defineProperties(process, { platform: { value: "win32" }, arch: { value: "arm64" } })';
  const args = ["--import", `data:text/javascript,${encodeURIComponent(pretend)}`, BIN, command];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    env: folder({ doc: twoBlocks() }).env,
    encoding: "utf8",
  });
  expect([status, stdout + stderr]).toEqual([10, expect.stringMatching(/binary for win32 arm64.*x64 build of Node/s)]);
});
