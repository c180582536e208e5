import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { optionsOf } from "../../app/settings.js";
import { openStore } from "../../app/store.js";
import { query } from "../../scripts/services.mjs";
import { FilesSource } from "../../sources/files/index.js";
import { catalogs } from "../../src/dialects/index.js";
import { OwnedRoom } from "../../src/owned-room/owned-room.js";
import { closeStore } from "../../src/store/stored-file.js";
import { Settings } from "../../src/toolkit/settings.js";
import { type Agent, agent } from "../support/agent.js";
import { cli } from "../support/cli.js";
import { twoBlocks } from "../support/edits.js";
import { command, type Folder, folder, type Loose } from "../support/folder.js";
import { add, keptOf, repository, UNDO } from "../support/lifecycle.js";
import { samples } from "../support/samples.js";
import { endpointHost } from "../support/servers/endpoint.js";
import { describeInBrowser, servePage, visit } from "../support/servers/page.js";
import { putDocument, withPostgres } from "../support/servers/postgres.js";
import { eventually, SECRET, serve } from "../support/servers/serve.js";

const TEXT = "\uFEFFGarden\r\n======\r\n\r\nSow *peas* in the\r\nsouth bed.\r\n";
const EDITED = TEXT.replace("peas", "beans");
const EDIT = [command("doc.replace", { find: "peas", with: "beans" })];
const ON = { markdown: true };

const ids = (items: Loose[] = []) => items.map(({ id }) => id);
const listed = async (one: Agent) => ids((await one.call("list_documents", { limit: 100 })).documents);
const found = async (one: Agent) =>
  (await one.call("search", { query: "peas" })).results.map(({ documentId }: Loose) => documentId).sort();
const dialectOf = async (one: Agent, documentId: string) => (await one.call("open", { documentId })).dialect;

/** Writes files by their names, whatever their extensions. */
function put({ dir }: Pick<Folder, "dir">, files: Record<string, string | Buffer>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
}

describe("in a folder", () => {
  test("each extension is listed, searched, edited and undone under its path", async () => {
    const names = ["a.markdown", "b.mdown", "c.mkd", "d.mdx", "e.qmd", "f.MD", "guide/intro.md"];
    const place = folder(Object.fromEntries(names.map((name) => [name, TEXT])));
    put(place, { "notes.txt": TEXT, ".hidden.md": TEXT, "node_modules/x/README.md": TEXT, "g.md/h.txt": "" });
    const one = agent(place, ON);
    expect(await one.call("list_documents")).toEqual({
      documents: names.map((id) => ({ id, title: "Garden", live: false })),
      nextCursor: null,
      supported: true,
    });
    expect(await found(one)).toEqual(names);
    for (const id of names) {
      await one.run(id, EDIT);
      expect(place.text(id)).toBe(EDITED);
      await agent(place, ON).run(id, UNDO);
      expect(place.text(id)).toBe(TEXT);
    }
    expect((await one.call("read", { documentId: "guide/intro" })).error.details.nearest[0]).toBe("guide/intro.md");
  });

  test("a new id's extension decides its format, and Markdown is no part of the majority", async () => {
    const place = folder({ "a.md": TEXT, "b.md": TEXT, post: samples.editorjs });
    const [one, made] = [agent(place, ON), join(place.root, "made.md")];
    await one.call("read", { documentId: "new.md" });
    expect((await one.run("new.md", add("* Dig"), { create: true })).warnings).toBeUndefined();
    await one.run("new", add("* Dig"), { create: true });
    expect([place.text("new.md"), place.json("new").blocks[0].data.items.length]).toEqual(["* Dig\n", 1]);
    expect((await cli(["log", "new.md", "--json"], place.env)).json().entries).toHaveLength(1);

    await one.call("read", { documentId: "off.md" });
    await agent(place).run("off.md", add("Dig"), { create: true });
    expect([existsSync(join(place.dir, "off.md.json")), await dialectOf(one, "off.md")]).toEqual([true, "editorjs"]);
    expect((await cli(["log", "off.md", "--json"], place.env)).json().entries).toHaveLength(1);

    writeFileSync(made, TEXT);
    await cli(["import", made], place.env);
    expect(await dialectOf(one, "made")).toBe("editorjs");
  });

  test("a block document stays one, and a Markdown file with its id is reported on every size of page", async () => {
    const place = folder({ "a.md": TEXT, "x.md": TEXT, "y.md": twoBlocks(), "z.md": '{"blocks": [' });
    put(place, { "x.md.json": JSON.stringify(twoBlocks()), "hugo.md": '{\n"title": "T"\n}\n\n`"blocks": []`\n' });
    const one = agent(place, ON);
    for (const limit of ["1", "2", "3"]) {
      const { documents, skipped } = (await cli(["list", "--all", "--limit", limit, "--json"], place.env)).json();
      expect([ids(documents), ids(skipped)]).toEqual([
        ["a.md", "hugo.md", "x.md", "y.md"],
        ["x.md", "z.md"],
      ]);
    }
    await one.run("x.md", add("Dig"));
    await one.run("y.md", add("Dig"));
    expect(JSON.parse(readFileSync(join(place.dir, "x.md.json"), "utf8")).blocks).toHaveLength(3);
    expect([place.text("x.md"), place.json("y.md").blocks.length]).toEqual([TEXT, 3]);
    expect(await dialectOf(one, "hugo.md")).toBe("markdown");
    expect((await cli(["doctor"], place.env)).stdout).toContain("x.md.json beside");
  });

  test("an edit cannot turn Markdown into a block document", async () => {
    const place = folder({ "a.md": "" });
    const { error } = await agent(place, ON).attempt("a.md", add('{"blocks": []}'));
    expect([error.code, place.text("a.md")]).toEqual(["DATA_REJECTED", ""]);
  });

  test("a link is followed only to Markdown, and a file that is not UTF-8 is left alone", async () => {
    const place = folder({ "real.md": TEXT, "latin.md": Buffer.from("Café peas", "latin1") });
    put({ dir: place.root }, { "private.txt": "peas" });
    symlinkSync("real.md", place.path("link.md"));
    symlinkSync("../private.txt", place.path("leak.md"));
    const one = agent(place, ON);
    await one.run("link.md", EDIT);
    expect(place.text("real.md")).toBe(EDITED);
    expect((await one.attempt("leak.md", EDIT)).error.message).toContain("not named as Markdown");
    expect((await one.attempt("latin.md", EDIT)).error.message).toContain("UTF-8");
    expect([ids((await one.call("list_documents")).skipped), await found(one)]).toEqual([["latin.md", "leak.md"], []]);
  });

  test("a name opens in either normalisation", async () => {
    const place = folder({ ["café.md".normalize("NFD")]: TEXT });
    await agent(place, ON).run("café.md".normalize("NFC"), EDIT);
    expect(place.text("café.md".normalize("NFD"))).toBe(EDITED);
  });

  test.each(["moved/b.md", "b.mdx", "ignored/b.md"])("history follows a rename to %s", async (to) => {
    const place = folder({ "a.md": TEXT });
    put(place, { ".gitignore": "ignored/\n", [`${dirname(to)}/.keep`]: "" });
    const { batchId } = await agent(place, ON).run("a.md", EDIT);
    renameSync(place.path("a.md"), place.path(to));
    await agent(place, ON).run("a.md", add("Another"), { create: true });
    expect((await keptOf(place.env, to)).batches).toEqual([batchId]);
    await agent(place, ON).run(to, UNDO);
    expect([place.text(to), place.text("a.md")]).toEqual([TEXT, "Another\n"]);
  });
});

describe(".gitignore", () => {
  const names = ["a", "b.gen", "keep.gen", "Top", "top", "build/x", "build/keep", "sub/top", "sub/a", "sub/b.gen"]
    .concat("sub/build/x", "sub/build/y.gen", "sub/deep/a", "sp ace/x", "[odd]/build/x", "out/x", "out/y")
    .map((name) => `docs/${name}.md`);
  const rules = {
    ".gitignore": "\uFEFF*.gen.md\r\n# note\r\nbuild/\r\n/docs/top.md\r\n",
    "docs/.gitignore": "!keep.gen.md\n!build/keep.md\nsp ace\nout/*\n!out/y.md\n",
    "docs/sub/.gitignore": "!build/\n/a.md\n",
    "docs/[odd]/.gitignore": "!build\n",
  };

  test.each(["", "docs/", "docs/sub/"])("leaves out what git does, from the folder %j", async (under) => {
    const place = folder({ first: "{}" });
    repository(place);
    put(place, { ...rules, ...Object.fromEntries(names.map((name) => [name, TEXT])) });
    const dir = join(place.dir, under);
    const env = { PATH: process.env.PATH, HOME: place.root };
    const byGit = execFileSync("git", ["ls-files", "-oz", "--exclude-standard", "*.md"], { cwd: dir, env });
    const seen = (await new FilesSource(dir, true).ids()).filter((id) => id !== "first");
    expect(seen).toEqual(byGit.toString().split("\0").filter(Boolean).sort());
    expect(seen.length).toBeGreaterThan(2);
  });

  test("hides no JSON, no document that is asked for, and not the source's own folder", async () => {
    const place = folder({ "a.md": TEXT, "b.md": TEXT, data: twoBlocks() });
    put({ dir: place.root }, { ".git/HEAD": "", ".gitignore": "docs/\n" });
    put(place, { ".gitignore": "b.md\n*.json\n" });
    const one = agent(place, ON);
    expect([await listed(one), await found(one)]).toEqual([["a.md", "data"], ["a.md"]]);
    await one.run("b.md", EDIT);
    expect(place.text("b.md")).toBe(EDITED);
  });

  test("takes effect in a running search when it is edited", async () => {
    const place = folder({ "a.md": TEXT, "b.md": TEXT });
    put(place, { ".gitignore": "b.md\n" });
    // Files count as settled, and are not read again, only once they are a few seconds old.
    const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 60_000);
    const one = agent(place, ON);
    const before = await found(one);
    put(place, { ".gitignore": "/a.md\n" });
    const after = await found(one);
    clock.mockRestore();
    expect([before, after]).toEqual([["a.md"], ["b.md"]]);
  });
});

describe("where Markdown is off", () => {
  test.each([
    [[], true],
    [["http"], false],
    [["http", "markdown"], true],
    [["no-markdown"], false],
    [["markdown", "no-markdown"], false],
  ])("the flags %j give %s", (flags, on) => {
    expect(optionsOf(new Settings(new Map(flags.map((flag) => [flag, [""]])))).markdown).toBe(on);
  });

  test("nothing of a document shows, though another process has indexed, edited and proposed on it", async () => {
    const place = folder({ "a.md": TEXT, data: twoBlocks() });
    const [on, off] = [agent(place, ON), agent(place)];
    await on.run("a.md", add("Dig"));
    await on.run("a.md", EDIT, { propose: {} });
    await on.run("new.md", add("peas"), { create: true, propose: {} });
    expect(await found(on)).toEqual(["a.md"]);
    expect([await listed(off), await found(off)]).toEqual([["data"], []]);
    const text = place.text("a.md");
    for (const args of [
      ["read", "a.md"],
      ["open", "a.md"],
      ["log", "a.md"],
      ["changes", "a.md"],
      ["proposals", "list", "a.md"],
      ["proposals", "list", "new.md"],
      ["execute", "a.md", "--create", "--commands", JSON.stringify(add("x"))],
    ]) {
      const { stdout, stderr } = await cli([...args, "--no-markdown"], place.env);
      expect([stdout, JSON.parse(stderr)], args.join(" ")).toMatchObject([
        "",
        { code: "DOCUMENT_NOT_FOUND", hint: expect.stringContaining("--markdown") },
      ]);
    }
    expect((await cli(["proposals", "list", "--no-markdown", "--json"], place.env)).json()).toEqual({ waiting: [] });
    expect([readdirSync(place.dir), place.text("a.md")]).toEqual([["a.md", "data.json"], text]);
    await on.run("a.md", UNDO);
    expect([place.text("a.md"), await found(on)]).toEqual([TEXT, ["a.md"]]);
  });

  test("doctor says so", async () => {
    const place = folder({ "a.md": TEXT });
    const check = async (...flags: string[]) => (await cli(["doctor", "--json", ...flags], place.env)).json().checks;
    expect((await check()).slice(0, 2)).toMatchObject([
      { status: "ok", detail: `1 Markdown file in ${place.dir}.` },
      { name: "dialect", status: "ok" },
    ]);
    expect((await check("--no-markdown"))[0].fix).toBe("Pass --markdown.");
  });
});

describe("serve", () => {
  const post = async ({ url, token }: Loose, name: string, args: object = {}): Promise<Loose> => {
    const body = JSON.stringify({ person: { id: "ada", name: "Ada" }, ...args });
    const headers = { authorization: `Bearer ${token}`, connection: "close" };
    return (await fetch(`${url}/api/${name}`, { method: "POST", headers, body })).json();
  };

  test.each([
    [[], {}, true],
    [["--allow-host", "docs.example"], {}, false],
    [["--allow-origin", "https://docs.example"], {}, false],
    [[], { COSCRIBE_SECRET: SECRET }, false],
    [["--markdown"], { COSCRIBE_SECRET: SECRET }, true],
  ])("with %j and %j serves Markdown: %s, and an agent edits it either way", async (args, env, on) => {
    const place = folder({ "a.md": TEXT });
    const server = await servePage(place, { args, env });
    expect(ids((await post(server, "list")).documents)).toEqual(on ? ["a.md"] : []);
    const one = agent(place, ON);
    expect((await one.call("open", { documentId: "a.md" })).mode).toBe(on ? "live" : "stored");
    await one.run("a.md", EDIT);
    await eventually(() => expect(place.text("a.md")).toBe(EDITED));
  });

  test("lets no agent that has Markdown off into its room", async () => {
    const place = folder({ "a.md": TEXT });
    await serve(place, { env: {} });
    expect((await agent(place).call("read", { documentId: "a.md" })).error.code).toBe("DOCUMENT_NOT_FOUND");
    await agent(place).run("b.md", add("Dig"), { create: true });
    expect(readdirSync(place.dir)).toEqual(["a.md", "b.md.json"]);
  });

  test("makes a new document in the page like most of the folder's", async () => {
    const place = folder({ "README.md": TEXT, "b.md": TEXT, data: twoBlocks() });
    const server = await servePage(place, { env: {} });
    const create = async (title: string) => (await post(server, "create", { title })).documentId;
    expect([await create("Seed list"), await create("Readme")]).toEqual(["seed-list.md", "readme-2.md"]);
    expect(place.text("seed-list.md")).toBe("# Seed list\n");
    for (const id of "vwxy") place.write(id, twoBlocks());
    expect(await create("Seed list")).toBe("seed-list");
  });
});

describeInBrowser("the page", () => {
  test("opens a name that its address spells in another normalisation", async () => {
    const server = await servePage(folder({ ["café.md".normalize("NFD")]: TEXT }), { env: {} });
    const page = await visit(server, "café.md".normalize("NFC"));
    await page.getByText("south bed").waitFor();
    expect(decodeURIComponent(page.url())).toContain("café.md".normalize("NFD"));
  });
});

/** A source that holds `a.md` as Markdown, and `b.md` as blocks. `stored` gives what it holds under an id. */
async function expectStrings(source: Loose, stored: (id: string) => unknown) {
  const place = folder();
  const [on, off] = [agent(place, { source, ...ON }), agent(place, { source })];
  expect([await found(off), await found(on), await found(off)]).toEqual([[], ["a.md"], []]);
  expect((await off.call("read", { documentId: "a.md" })).error.code).toBe("DOCUMENT_NOT_FOUND");
  const openRoom = async (markdown: boolean) => {
    const { store } = await openStore({ source, markdown, dataDir: place.dataDir }, {}, catalogs());
    onTestFinished(() => closeStore(store));
    await (await OwnedRoom.open(store, "a.md", () => {})).close();
  };
  // The first leaves a journal, from which the second could load the room.
  await openRoom(true);
  await expect(openRoom(false)).rejects.toMatchObject({ code: "DOCUMENT_NOT_FOUND" });
  expect([await dialectOf(on, "b.md"), await dialectOf(off, "b.md")]).toEqual(["blok2", "blok2"]);
  await on.run("a.md", EDIT);
  expect(await stored("a.md")).toBe(EDITED);
  await agent(place, { source, ...ON }).run("a.md", UNDO);
  expect(await stored("a.md")).toBe(TEXT);
  await on.run("new.md", add("12"), { create: true });
  expect(await stored("new.md")).toBe("12\n");
  expect((await agent(place, { source, ...ON }).call("read", { documentId: "plain" })).error.code).toBe("INVALID_ARGS");
  return { on, off };
}

const HELD = () => ({ "a.md": TEXT, "b.md": twoBlocks(), plain: "# No extension" });

test("a custom source holds Markdown as a string, also through a save whose answer is lost", async () => {
  const rows = new Map<string, Loose>(Object.entries(HELD()).map(([id, data]) => [id, { data, version: 1 }]));
  let loses = false;
  const source = {
    load: (id: string) => rows.get(id) ?? null,
    save(id: string, data: unknown, version: number | null) {
      rows.set(id, { data, version: (version ?? 0) + 1 });
      if (loses) throw new Error("timed out");
      return rows.get(id);
    },
    list: () => ({ documents: [...rows].map(([id, { version }]) => ({ id, version })) }),
  };
  const { on } = await expectStrings({ kind: "custom", source }, (id) => rows.get(id).data);
  loses = true;
  expect((await on.attempt("a.md", add("Dig"), { idempotencyKey: "k" })).error.details.outcome).toBe("unknown");
  expect((await on.run("a.md", add("Dig"), { idempotencyKey: "k" })).replayed).toBe(true);
  expect(rows.get("a.md").data).toBe(`${TEXT}\r\nDig\r\n`);
});

test("an endpoint holds Markdown as a string, and a lost save is fenced with one", async () => {
  const host = await endpointHost(HELD() as Loose);
  const { on } = await expectStrings(host.options, (id) => host.rows.get(id)?.data);
  host.onPut = (_store, response) => response.destroy();
  await on.attempt("a.md", EDIT, { idempotencyKey: "k" });
  await on.run("a.md", EDIT, { idempotencyKey: "k" });
  expect(host.rows.get("a.md")?.data).toBe(EDITED);
});

withPostgres((server) => {
  test("Postgres holds Markdown as its text, and copy takes it there and back", async () => {
    const url = await server().database();
    const [place, back] = [folder({ "a.md": TEXT, "empty.md": "" }), folder()];
    put(place, { "b.md.json": JSON.stringify(twoBlocks()) });
    const copy = async (...args: string[]) => (await cli(["copy", ...args, "--json"], place.env)).json();
    const all = ["a.md", "b.md", "empty.md"];
    expect((await copy(`files:${place.dir}`, url)).copied).toEqual(all);
    expect((await copy(`files:${place.dir}`, url)).unchanged).toEqual(all);
    expect(await copy(url, `files:${back.dir}`, "--no-markdown")).toMatchObject({ copied: ["b.md"], failed: [] });
    await copy(url, `files:${back.dir}`);
    expect([readdirSync(back.dir), back.text("a.md")]).toEqual([["a.md", "b.md.json", "empty.md"], TEXT]);

    await putDocument(url, "plain", "# No extension");
    await putDocument(url, "café".normalize("NFD"), twoBlocks());
    const body = async (id: string) =>
      (await query(url, "SELECT body FROM coscribe.documents WHERE id = $1", [id]))[0].body;
    const { on, off } = await expectStrings({ kind: "postgres", url }, body);
    expect((await on.content("café".normalize("NFC"))).blocks).toHaveLength(2);
    const { documents, skipped } = await off.call("list_documents");
    expect([ids(documents), ids(skipped)]).toEqual([["b.md", "café".normalize("NFD")], ["plain"]]);
  });
});

test("copy never replaces Markdown with blocks", async () => {
  const [from, to] = [folder(), folder({ "a.md": TEXT })];
  put(from, { "a.md.json": JSON.stringify(twoBlocks()) });
  const { failed } = (
    await cli(["copy", `files:${from.dir}`, `files:${to.dir}`, "--overwrite", "--json"], to.env)
  ).json();
  expect([failed[0].code, readdirSync(to.dir), to.text("a.md")]).toEqual(["DATA_REJECTED", ["a.md"], TEXT]);
});

test("convert prints Markdown as blocks or makes a new document, and export gives its text", async () => {
  const place = folder({ "a.md": TEXT, taken: twoBlocks() });
  const run = (...args: string[]) => cli(args, place.env);
  const sow = [{ text: "Sow " }, { text: "peas", marks: { italic: true } }, { text: " in the south bed." }];
  const paragraph = { type: "paragraph", data: { text: sow } };
  expect((await run("convert", "a.md")).json().blocks.at(-1)).toMatchObject(paragraph);
  expect((await run("convert", "a.md", "--save-as", "a")).code).toBe(0);
  expect(place.json("a").blocks.at(-1)).toMatchObject(paragraph);
  for (const flags of [["--write"], ["--save-as", "a.md"], ["--save-as", "b.md"], ["--save-as", "taken"]])
    expect((await run("convert", "a.md", ...flags)).code, flags.join(" ")).toBeGreaterThan(1);
  expect([place.text("a.md"), place.json("taken")]).toEqual([TEXT, twoBlocks()]);
  expect(readdirSync(place.dir)).toEqual(["a.json", "a.md", "taken.json"]);
  expect((await run("export", "a.md")).stdout).toBe(TEXT.slice(1));
  place.write("b.md", "---\ntitle: Beds\n---\n\nSow [peas].\n\n[peas]: https://example.com/peas\n");
  const { stdout } = await run("export", "b.md", "--format", "html");
  expect(stdout).toMatch(/<title>Beds<.*<a href="https:\/\/example.com\/peas"/s);
  expect(stdout).not.toMatch(/title: Beds|\[peas\]/);
});
