import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { cli } from "../support/cli.js";
import { command, folder, type Loose, p } from "../support/folder.js";
import { servePage } from "../support/servers/page.js";
import { person, serve } from "../support/servers/serve.js";

const notes = { blocks: [p("a", "We sow peas.")] };
const EDIT = JSON.stringify([command("text.replace", { id: "a", range: { find: "peas" }, with: "beans" })]);

async function post(server: Loose, name: string, args: object | string = {}, headers: object = {}) {
  const body =
    typeof args === "string" || Buffer.isBuffer(args)
      ? args
      : JSON.stringify({ person: { id: "ada", name: "Ada" }, ...args });
  const options = { method: "POST", agent: false, headers: { authorization: `Bearer ${server.token}`, ...headers } };
  const [response] = await once(request(`${server.url}/api/${name}`, options).end(body), "response");
  const answer = await text(response);
  return { status: response.statusCode, ...(answer.startsWith("{") && JSON.parse(answer)) };
}

test("every call needs the token, an allowed Host and the page's own Origin", async () => {
  const server = await servePage(folder({ notes }), { args: ["--host", "127.0.0.1", "--allow-host", "docs.example"] });
  expect(server.url).toBe(`http://127.0.0.1:${server.port}`);
  for (const name of [
    "list",
    "search",
    "create",
    "ticket",
    "activity",
    "changes",
    "undo",
    "accept",
    "reject",
    "picture",
    "addPicture",
  ])
    for (const authorization of ["", "Bearer ", `Bearer ${server.token}x`])
      expect((await post(server, name, {}, { authorization })).status, name).toBe(401);
  const cases = [
    [{ origin: server.url }, 200],
    [{ host: "docs.example", origin: "https://docs.example" }, 200],
    [{ host: "other.example", origin: "http://other.example" }, 403],
    [{ host: "docs.example", origin: "https://docs.example:8443" }, 403],
    [{ origin: "https://other.example" }, 403],
    [{ origin: "null" }, 403],
  ] as const;
  for (const [headers, status] of cases)
    expect((await post(server, "list", {}, headers)).status, JSON.stringify(headers)).toBe(status);

  expect((await post(server, "list", "{")).status).toBe(400);
  expect((await post(server, "search", { query: "x".repeat(300_000) })).status).toBe(413);
  expect((await post(server, "ticket", { documentId: "note" })).error.message).toContain('Nearest: "notes"');
  const page = await fetch(server.url);
  expect(page.headers.get("content-security-policy")).toMatch(
    /^default-src 'none'; script-src 'self'; style-src 'self';/,
  );
  expect(await page.text()).not.toContain(server.token);
  for (const path of ["/page/..%2Fcli.js", "/cli.js", "/page/missing.js"])
    expect((await fetch(server.url + path)).status, path).toBe(404);
});

test("a body that is not UTF-8 is refused, and one with a byte order mark is taken", async () => {
  const place = folder({ notes });
  const server = await servePage(place);
  const body = JSON.stringify({ person: { id: "ada", name: "Ada" }, title: "Café" });
  expect([await post(server, "create", Buffer.from(body, "latin1")), readdirSync(place.dir)]).toEqual([
    { status: 400, error: { code: "INVALID_ARGS", message: "The body is not valid JSON in UTF-8." } },
    ["notes.json"],
  ]);
  const { documentId } = await post(server, "create", `\uFEFF${body}`);
  expect(place.text(documentId)).toContain("Café");
});

test("--no-page serves neither the page nor its calls", async () => {
  const server = await serve(folder({ notes }), { args: ["--no-page"] });
  expect([(await fetch(`${server.url}/page/main.js`)).status, (await post(server, "list")).status]).toEqual([404, 405]);
  expect(server.stderr()).not.toContain("token");
});

test("--authorize decides what the page sees and changes, and a person may undo any principal's batch", async () => {
  const docs = folder({ notes, locked: notes, hidden: notes });
  const check = join(docs.root, "check.mjs");
  writeFileSync(check, 'export default (_, id, write) => id === "notes" || (id === "locked" && !write);');
  const write = async (id: string) =>
    (await cli(["execute", id, "--commands", EDIT, "--principal", "bob", "--json"], docs.env)).json().batchId;
  const [own, locked] = await Promise.all([write("notes"), write("locked")]);
  const server = await servePage(docs, { args: ["--authorize", check] });

  expect((await post(server, "list")).documents.map(({ id }: Loose) => id).sort()).toEqual(["locked", "notes"]);
  expect((await post(server, "search", { query: "peas" })).hits).toEqual([]);
  const refused = {
    ticket: { documentId: "hidden", again: true },
    activity: { documentId: "hidden", limit: 1 },
    changes: { documentId: "hidden", proposalId: "p", cursor: "0.0" },
    create: { title: "New" },
    undo: { documentId: "locked", batchId: locked },
    accept: { documentId: "locked", proposalId: "p" },
    reject: { documentId: "locked", proposalId: "p" },
    proposal: { documentId: "hidden", proposalId: "p" },
    placements: { documentId: "hidden" },
    version: { documentId: "hidden", version: "v" },
    redo: { documentId: "locked", batchId: locked },
    restoreVersion: { documentId: "locked", version: "v", revision: "r" },
    rename: { documentId: "notes", to: "hidden-too" },
    duplicate: { documentId: "hidden", to: "notes" },
    delete: { documentId: "locked" },
    restore: { documentId: "hidden", to: "notes" },
  };
  for (const [name, args] of Object.entries(refused)) expect((await post(server, name, args)).status, name).toBe(403);
  const { ticket, write: mayWrite } = await post(server, "ticket", { documentId: "locked" });
  expect([mayWrite, (await person(server, "locked", { ticket })).text("a")]).toEqual([false, "We sow beans."]);
  const elsewhere = await post(server, "undo", { documentId: "notes", batchId: locked });
  expect(elsewhere.error.code).toBe("UNDO_OTHER_DOCUMENT");

  // A request that has seen the latest is answered by the next change.
  const { tag } = await post(server, "activity", { documentId: "notes", limit: 5 });
  const next = post(server, "activity", { documentId: "notes", limit: 5, seen: tag });
  expect((await post(server, "undo", { documentId: "notes", batchId: own })).status).toBe(200);
  expect((await next).entries.slice(0, 2)).toMatchObject([
    { author: { name: "Ada", kind: "person" } },
    { undone: true },
  ]);
  const again = (name: string) => post(server, name, { documentId: "notes", batchId: own });
  // Redoing twice must not take the first redo back.
  expect([(await again("redo")).ok, (await again("redo")).error.code, (await again("undo")).ok]).toEqual([
    true,
    "NOTHING_TO_REDO",
    true,
  ]);
  expect(await server.stop()).toBe(0);
  expect(docs.text("notes")).toContain("We sow peas.");
});

test("a new document is named after its title, in the folder's dialect, and replaces none", async () => {
  const docs = folder({
    "crop-plan": { version: "2.31.0", blocks: [{ id: "a", type: "paragraph", data: { text: "x" } }] },
  });
  const [before, server] = [docs.text("crop-plan"), await servePage(docs)];
  const ids = [];
  for (const title of ["Crop plan!", "../..", "Огород 2"])
    ids.push((await post(server, "create", { title })).documentId);
  expect(ids).toEqual(["crop-plan-2", "untitled", "огород-2"]);
  expect(docs.json("crop-plan-2")).toMatchObject({
    blocks: [{ data: { text: "Crop plan!" } }, { data: { text: "" } }],
  });
  expect(docs.text("crop-plan")).toBe(before);
});

const PNG = readFileSync("docs/start/page.png").subarray(0, 64);

test("a picture is given only if a readable document shows it, and only from inside the folder", async () => {
  const urls = [
    "img/a%20b.png",
    "/top.svg",
    "../../outside.png",
    "out.png",
    "linked/outside.png",
    "../notes.json",
    "named.png",
  ];
  const shown = `${urls.map((url) => `![](${url})`).join("\n\n")}\n\nAn ![icon](icon.png) in a line.\n`;
  const docs = folder({ notes, "sub/guide.md": shown, "sub/hidden.md": "![](secret.png)\n" });
  mkdirSync(join(docs.dir, "sub/img"));
  for (const name of ["sub/img/a b.png", "top.svg", "sub/icon.png", "sub/secret.png", "../outside.png"])
    writeFileSync(join(docs.dir, name), PNG);
  symlinkSync(join(docs.root, "outside.png"), join(docs.dir, "sub/out.png"));
  symlinkSync(docs.root, join(docs.dir, "sub/linked"));
  symlinkSync(docs.path("notes"), join(docs.dir, "sub/named.png"));
  const check = join(docs.root, "check.mjs");
  writeFileSync(check, 'export default (_, id, write) => !id.includes("hidden") && !write;');
  const server = await servePage(docs, { args: ["--authorize", check], env: {} });
  const get = async (url: string, documentId = "sub/guide.md") => {
    const { status, source } = await post(server, "picture", { documentId, url });
    return source ?? status;
  };
  const [png, svg] = ["png", "svg+xml"].map((type) => `data:image/${type};base64,${PNG.toString("base64")}`);
  expect(await Promise.all([...urls, "icon.png", "secret.png"].map((url) => get(url)))).toEqual([
    png,
    svg,
    400,
    400,
    400,
    400,
    400,
    png,
    403,
  ]);
  expect(await get("secret.png", "sub/hidden.md")).toBe(403);
  const refused = await post(server, "addPicture", {
    documentId: "sub/guide.md",
    name: "a.png",
    data: PNG.toString("base64"),
  });
  expect(refused.status).toBe(403);
});

test("a picture is stored beside a Markdown file, and for other documents with the uploads", async () => {
  const docs = folder({ notes, "sub/guide.md": "Text\n" });
  const args = ["--uploads-dir", join(docs.root, "uploads"), "--uploads-url", "https://files.example/up"];
  const server = await servePage(docs, { args, env: {} });
  const add = (documentId: string, name: string, bytes: Buffer) =>
    post(server, "addPicture", { documentId, name, data: bytes.toString("base64") });
  const { url } = await add("sub/guide.md", "../My Bed.html", PNG);
  expect(url).toMatch(/^my-bed-\w{12}\.png$/);
  expect((await add("sub/guide.md", "my bed.png", PNG)).url).toBe(url);
  expect((await add("sub/guide.md", "a.png", Buffer.from("<svg></svg>"))).error.message).toContain("not a PNG");
  expect((await add("sub/missing.md", "a.png", PNG)).status).toBe(404);
  expect(
    readdirSync(join(docs.dir, "sub"))
      .filter((name) => name[0] !== ".")
      .sort(),
  ).toEqual(["guide.md", url]);
  expect(readFileSync(join(docs.dir, "sub", url))).toEqual(PNG);
  // The stored picture is changed in place, as by cropping, and the original is added again.
  writeFileSync(join(docs.dir, "sub", url), "cropped");
  const again = (await add("sub/guide.md", "my bed.png", PNG)).url;
  expect([url, again].map((name) => readFileSync(join(docs.dir, "sub", name)))).toEqual([Buffer.from("cropped"), PNG]);
  const uploaded = (await add("notes", "bed.png", PNG)).url;
  expect(readFileSync(join(docs.root, "uploads", uploaded.replace("https://files.example/up/", "")))).toEqual(PNG);
});
