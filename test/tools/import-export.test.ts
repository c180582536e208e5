import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Parser } from "htmlparser2";
import { expect, test } from "vitest";
import { splitFrontMatter } from "../../src/markdown/front-matter.js";
import { cli } from "../support/cli.js";
import { type Folder, folder, p } from "../support/folder.js";

function notes(place: Folder, files: Record<string, string | Buffer>): string {
  const root = join(place.root, "my notes");
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
  return root;
}
const logged = (stderr: string) =>
  stderr
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const editorJs = { time: 1, version: "2.30.0", blocks: [{ id: "a", type: "paragraph", data: { text: "a <b>b</b>" } }] };

test("a file becomes the document of its name, exports as itself, and is never overwritten", async () => {
  const place = folder();
  const markdown = '---\ntitle: "Plan: 1.10"\n---\n\n## Peas\n\nSow <u>early</u>, at $x^2$ a row.\n';
  const file = join(notes(place, { "[a], b.md": markdown }), "[a], b.md");
  expect(await cli(["import", file], place.env)).toMatchObject({ code: 0, stdout: "Imported [a], b\n" });
  expect(place.json("[a], b").title).toBe("Plan: 1.10");
  expect(await cli(["export", "[a], b"], place.env)).toMatchObject({ code: 0, stdout: markdown, stderr: "" });

  const before = place.text("[a], b");
  writeFileSync(file, "other");
  const again = await cli(["import", file, "--json"], place.env);
  expect([again.code, again.json().skipped]).toEqual([6, [{ file, documentId: "[a], b" }]]);
  expect(place.text("[a], b")).toBe(before);
});

test("a folder is imported past its bad files, with progress and warnings", async () => {
  const place = folder({ "in/taken": { blocks: [] } });
  const clean = "---\ntitle: Café\ntags: [a]\n---\n# One\n\n```\na\nb\n```\n";
  const root = notes(place, {
    "clean.md": clean,
    "deep/Windows.MD": `\uFEFF${clean.replaceAll("\n", "\r\n")}`,
    "empty.md": "",
    "latin.md": Buffer.from("caf\xe9", "latin1"),
    "taken.md": "x",
    "unsafe.md": `<a href="javascript:x()">a</a> <html code='<p onclick="x()">b</p>'/>`,
    "wide.md": Buffer.from("ab", "utf16le"),
    ".obsidian/hidden.md": "x",
    "picture.png": "x",
  });
  const run = await cli(["import", root, "--into", "in", "--json"], place.env);
  const { imported, skipped, failed } = run.json();
  const ids = (list) => list.map(({ documentId }) => documentId.slice("in/".length));
  expect([imported, skipped, failed].map(ids)).toEqual([
    ["clean", "deep/Windows", "empty", "unsafe"],
    ["taken"],
    ["latin", "wide"],
  ]);
  expect(run.code).toBe(2);
  for (const { message } of failed) expect(message).toContain("save it as UTF-8");
  expect(
    logged(run.stderr)
      .flatMap(({ done, total }) => (done ? [`${done}/${total}`] : []))
      .join(),
  ).toBe("1/7,2/7,3/7,4/7,5/7,6/7,7/7");

  const content = (id) => [place.json(id).title, ...place.json(id).blocks.map(({ data }) => data.code ?? data.text)];
  expect(content("in/clean")).toEqual(["Café", "tags: [a]", [{ text: "One" }], "a\nb"]);
  expect(content("in/deep/Windows")).toEqual(content("in/clean"));
  expect(imported[0].warnings.filter(({ code }) => code !== "DIALECT_GUESSED")).toEqual([
    { code: "MARKDOWN_DEGRADED", message: expect.stringContaining("Front matter") },
  ]);
  expect(content("in/unsafe")[1]).toEqual([{ text: "a  b " }]);
  expect(imported[3].warnings).toHaveLength(2);
  expect(place.json("in/taken")).toEqual({ blocks: [] });
});

test("a dry run and a read-only server save nothing, and a missing path is named", async () => {
  const place = folder();
  const root = notes(place, { "a.md": "a" });
  const [dry, readOnly, missing] = await Promise.all([
    cli(["import", root, "--dry-run"], place.env),
    cli(["import", root, "--read-only"], place.env),
    cli(["import", root, join(root, "a.md", "nowhere.md")], place.env),
  ]);
  expect([dry.stdout, readOnly.code, missing.code]).toEqual(["Would import a\n", 2, 3]);
  expect(missing.stderr).toContain("nowhere.md");
  expect(existsSync(place.path("a"))).toBe(false);
});

test("a dry run names the file whose id another takes, and JSON is not read as Markdown", async () => {
  const place = folder();
  const root = notes(place, { "a.markdown": "one", "a.md": "two", "post.json": JSON.stringify(editorJs) });
  const paths = [root, join(root, "a.markdown"), join(root, "post.json")];
  const run = await cli(["import", ...paths, "--dry-run", "--json"], place.env);
  expect(run.code).toBe(6);
  expect(run.json()).toMatchObject({
    imported: [{ file: join(root, "a.markdown") }],
    skipped: [],
    failed: [
      { file: join(root, "a.md"), code: "CONFLICT", message: expect.stringContaining("a.markdown") },
      { documentId: "post", message: expect.stringContaining("JSON, not Markdown") },
    ],
  });
});

test("empty front matter is dropped, and does not reach to a later rule", () => {
  expect(splitFrontMatter("---\n---\na: b\n\n---\n")).toEqual({ body: "a: b\n\n---\n" });
  for (const rules of ["---\n---\n", "---\n\n---\n\na\n"]) expect(splitFrontMatter(rules)).toEqual({ body: rules });
});

test("among Editor.js documents, an import is one too, and says what that cost", async () => {
  const place = folder({ post: editorJs });
  const root = notes(place, { "a.md": '---\ntitle: T\n---\n<span color="red">x</span> **y**', "b.md": "- b" });
  const { imported } = (await cli(["import", root, "--json"], place.env)).json();
  expect(place.json("a").blocks.map(({ data }) => data.text)).toEqual(["T", "x <b>y</b>"]);
  expect(place.json("b").blocks[0].data.items).toHaveLength(1);
  expect(imported[0].warnings.map(({ message }) => message).join()).toMatch(/page title.*coloured text/);
  expect((await cli(["export", "post"], place.env)).stdout).toBe("a **b**\n");
});

test("an export warns of what it leaves out, and --plain writes no tags", async () => {
  const toggle = { id: "t", type: "toggle", data: { text: [{ text: "a", marks: { underline: true } }] } };
  const run = await cli(["export", "a", "--plain"], folder({ a: { blocks: [toggle] } }).env);
  expect(run.stdout).toBe("- a\n");
  expect(
    logged(run.stderr)
      .map(({ message }) => message)
      .join(),
  ).toMatch(/"toggle".*"underline"/);
});

test("nothing in a document runs in its HTML", async () => {
  const attack = '"><script>x()</script>';
  const text = [
    { text: attack, marks: { link: { href: "java\tscript:x()" }, "tag:script": {} } },
    { text: "red", marks: { color: "red", background: "red;background:url(//a)", annotation: { text: attack } } },
    { text: "link", marks: { link: { href: `/a${attack}` }, underline: true } },
    { embed: { html: '<img src="a.png" onerror="x()"><iframe src="//a"></iframe>' } },
    { embed: { equation: { expression: attack } } },
  ];
  const blocks = [
    p("a", text),
    { id: "b", type: "code", data: { code: attack, language: attack } },
    { id: "c", type: "image", data: { url: "javascript:x()", alt: attack } },
    { id: "d", type: "list", data: { text: [{ text: "seven" }], style: "ordered", start: 7 } },
  ];
  const { stdout } = await cli(["export", "a", "--format", "html"], folder({ a: { title: attack, blocks } }).env);
  const found: string[] = [];
  let shown = "";
  new Parser({
    onopentag: (name, attributes) => void found.push([name, ...Object.keys(attributes)].join(" ")),
    ontext(more) {
      shown += more;
    },
  }).end(stdout.slice(stdout.indexOf("<body>")));
  expect(found.join()).toBe("body,h1,p,span style title,a href,u,img src alt,code class,pre,code class,p,ol start,li");
  expect(shown.split(attack)).toHaveLength(6);
  expect(stdout).toContain('style="color:#d44c47;"');
  expect(stdout).not.toMatch(/<script|script:/);
});
