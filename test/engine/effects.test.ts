import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import type { ServerOptions } from "../../app/options.js";
import { commandsWith } from "../../commands/index.js";
import { createServer } from "../../index.js";
import { agent } from "../support/agent.js";
import { cli } from "../support/cli.js";
import { everything } from "../support/everything.js";
import { command as c, folder, type Loose, p } from "../support/folder.js";
import { eventually, relay, SECRET } from "../support/servers/serve.js";

const doc = { blocks: [p("a", "Sow")] };
const example = (name: string) => c(name, commandsWith({}).find((command) => command.name === name)?.example);

async function start(mode: string, documents: Record<string, unknown>, options: ServerOptions) {
  const place = folder(documents);
  const port = mode === "live" ? (await relay(place)).port : undefined;
  const rooms: ServerOptions = port
    ? { sync: { url: `ws://127.0.0.1:${port}/sync` }, tickets: { kind: "secret", secret: SECRET } }
    : {};
  return { place, one: agent(place, { ...rooms, ...options }) };
}

describe("uploads", () => {
  function uploader(more: object = {}) {
    const files: File[] = [];
    const uploadByFile = (file: File) => ({
      url: `/stored/${files.push(file)}`,
      fileName: file.name,
      size: file.size,
      mimeType: file.type,
    });
    return { files, uploads: { uploader: { uploadByFile }, ...more } };
  }

  test.each(["stored", "live"])(
    "each example inserts a block that undo removes, %s; a retry uploads nothing",
    async (mode) => {
      const { files, uploads } = uploader();
      const { one } = await start(mode, { doc }, { uploads });
      for (const kind of ["image", "video", "audio", "file"]) {
        const { blocks } = await one.run("doc", [example(`${kind}.uploadFile`)], { idempotencyKey: kind });
        expect(blocks).toMatchObject([{ type: kind, data: { url: `/stored/${files.length}` } }]);
        expect((await one.run("doc", [example(`${kind}.uploadFile`)], { idempotencyKey: kind })).replayed).toBe(true);
        await one.run("doc", [c("history.undo")]);
      }
      await one.run("doc", [example("image.uploadFile")], { dryRun: true });
      expect([files.map((file) => file.type), await files[0]?.text()]).toEqual([
        ["image/png", "video/mp4", "audio/mpeg", "text/plain"],
        "seeds",
      ]);
      expect((await one.content("doc")).blocks).toHaveLength(1);
    },
  );

  test("what breaks a rule is refused before the uploader sees it, as is a place that does not exist", async () => {
    const place = folder({ doc });
    const root = join(place.root, "pictures");
    mkdirSync(join(root, "folder.png"), { recursive: true });
    for (const path of [join(place.root, "secret.png"), join(root, "bed.png")]) writeFileSync(path, "png");
    writeFileSync(join(root, "large.png"), "0123456789");
    symlinkSync(join(place.root, "secret.png"), join(root, "link.png"));
    execFileSync("mkfifo", [join(root, "pipe.png")]);
    const { files, uploads } = uploader({ root, limits: { image: { maxSize: 5 } } });
    const one = agent(place, { uploads });
    const upload = (args: object, ...more: object[]) => one.attempt("doc", [c("image.uploadFile", args), ...more]);
    const refusals: [object, string][] = [
      ...["../secret.png", join(place.root, "secret.png"), "link.png", "missing.png"].map(
        (path): Loose => [{ path }, "under the upload root"],
      ),
      ...["folder.png", "pipe.png"].map((path): Loose => [{ path }, "regular file"]),
      [{ path: "large.png" }, "past the limit"],
      [{ data: "!".repeat(100), fileName: "a.png" }, "past the limit"],
      [{ data: "a*b=", fileName: "a.png" }, "not base64"],
      [{ data: "AA==", fileName: "a.html" }, "not allowed"],
      [{ data: "AA==", fileName: "a.png", mimeType: "image/gif" }, "mimeType says"],
      [{ data: "AA==" }, "fileName"],
    ];
    for (const [args, cause] of refusals)
      expect((await upload(args)).error.message, JSON.stringify(args)).toContain(cause);
    expect((await upload({ path: "bed.png" }, c("doc.read"))).error.message).toContain("only command");
    expect((await upload({ path: "bed.png", position: { after: "gone" } })).error.code).toBe("BLOCK_NOT_FOUND");
    expect(files).toEqual([]);
    expect(() => createServer({ transport: { kind: "http" }, authorize: () => true, uploads })).toThrow("stdio only");
  });

  test("the CLI's own uploader stores under a name of its own, and writes an Editor.js shape there", async () => {
    const place = folder({ post: { blocks: [{ id: "a", type: "paragraph", data: { text: "Sow" } }] } });
    const dir = join(place.root, "files");
    const batch = JSON.stringify([c("file.uploadFile", { data: "c2VlZHM=", fileName: "../../plan.txt" })]);
    await cli(
      ["execute", "post", "--commands", batch, "--uploads-dir", dir, "--uploads-url", "https://example.com/files/"],
      place.env,
    );
    const { type, data } = place.json("post").blocks[1];
    expect([type, data.file.url]).toEqual([
      "attaches",
      expect.stringMatching(/^https:\/\/example.com\/files\/[\w-]{36}\.txt$/),
    ]);
    expect(readFileSync(join(dir, basename(data.file.url)), "utf8")).toBe("seeds");
  });
});

describe("sub-pages", () => {
  const insert = c("block.insert", { type: "page" });

  test.each(["stored", "live"])("a page is made, named, unlinked and brought back, %s", async (mode) => {
    const { place, one } = await start(mode, { doc: everything, diary: doc }, { pageTitles: "page-map" });
    const { id, pageId } = (await one.run("doc", [insert])).results[0];
    const renamed = await one.run("doc", [c("page.rename", { id, title: "Seeds" })]);
    expect([renamed.results, renamed.unchanged, renamed.delivery.durable]).toEqual([
      [{ pageId, applied: true }],
      undefined,
      true,
    ]);
    await eventually(async () =>
      expect((await one.call("read", { documentId: "doc", ids: [id] })).blocks[0].pageTitle).toBe("Seeds"),
    );
    for (const step of [c("history.undo"), c("history.redo"), c("block.delete", { id }), c("history.undo")])
      await one.run("doc", [step]);
    expect((await one.content("doc")).blocks.at(-1).data).toEqual({ pageId });
    expect([readdirSync(place.dir).filter((name) => !name.startsWith(".")).length, place.json(pageId).title]).toEqual([
      3,
      "Seeds",
    ]);

    for (const name of ["page.rename", "page.setIcon"]) await one.run("doc", [example(name)]);
    await one.run("diary", [c("history.undo")]);
    expect((await one.content("diary")).page).toEqual({ title: "Sowing diary" });
  });

  test("a refusal makes no page", async () => {
    let mayCreate = false;
    const pages = ["doc", "alias", "private"].map((pageId) => ({ id: pageId, type: "page", data: { pageId } }));
    const authorize = (_principal: string, id: string) => id !== "private" && (mayCreate || id === "doc");
    const { place, one } = await start(
      "stored",
      { doc: { blocks: pages }, private: { title: "Hidden", blocks: [] } },
      { pageTitles: "page-map", authorize },
    );
    symlinkSync(place.path("doc"), place.path("alias"));
    const code = async (...batch: object[]) => (await one.attempt("doc", batch)).error.code;
    expect(await code(insert)).toBe("FORBIDDEN");
    mayCreate = true;
    expect(await code(...Array(26).fill(insert))).toBe("INVALID_ARGS");
    expect(await code(c("block.insert", { type: "toggle", children: [{ type: "page" }] }))).toBe("INVALID_ARGS");
    expect(await code(c("block.update", { id: "doc", data: { pageId: "x" } }))).toBe("FIELD_NOT_WRITABLE");
    for (const [id, expected] of [
      ["doc", "INVALID_ARGS"],
      ["alias", "INVALID_ARGS"],
      ["private", "FORBIDDEN"],
    ]) {
      expect(await code(c("page.rename", { id, title: "x" }))).toBe(expected);
    }
    expect(JSON.stringify(await one.content("doc"))).not.toContain("Hidden");
    expect(await code(insert, c("block.delete", { id: "gone" }))).toBe("BLOCK_NOT_FOUND");
    expect(readdirSync(place.dir)).toHaveLength(3);
  });
});

test.each(["stored", "live"])("block.delete of a template leaves no default that names it, %s", async (mode) => {
  const { one } = await start(mode, { doc: everything }, {});
  const isNamed = async () => JSON.stringify(await one.content("doc")).includes('"weekly"');
  await one.run("doc", [c("database.setDefaultTemplate", { id: "tasks", templateId: "weekly" })]);
  const before = await one.content("doc");
  expect(await isNamed()).toBe(true);
  await one.run("doc", [c("block.delete", { id: "weekly" })]);
  expect(await isNamed()).toBe(false);
  await one.run("doc", [c("history.undo")]);
  expect(await one.content("doc")).toEqual(before);
});
