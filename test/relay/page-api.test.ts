import { once } from "node:events";
import { writeFileSync } from "node:fs";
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
  const body = typeof args === "string" ? args : JSON.stringify({ person: { id: "ada", name: "Ada" }, ...args });
  const options = { method: "POST", agent: false, headers: { authorization: `Bearer ${server.token}`, ...headers } };
  const [response] = await once(request(`${server.url}/api/${name}`, options).end(body), "response");
  const answer = await text(response);
  return { status: response.statusCode, ...(answer.startsWith("{") && JSON.parse(answer)) };
}

test("every call needs the token, an allowed Host and the page's own Origin", async () => {
  const server = await servePage(folder({ notes }), { args: ["--host", "127.0.0.1", "--allow-host", "docs.example"] });
  expect(server.url).toBe(`http://127.0.0.1:${server.port}`);
  for (const name of ["list", "search", "create", "ticket", "activity", "changes", "undo", "accept", "reject"])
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
  expect((await post(server, "search", { query: "x".repeat(20_000) })).status).toBe(413);
  expect((await post(server, "ticket", { documentId: "note" })).error.message).toContain('Nearest: "notes"');
  const page = await fetch(server.url);
  expect(page.headers.get("content-security-policy")).toMatch(
    /^default-src 'none'; script-src 'self'; style-src 'self';/,
  );
  expect(await page.text()).not.toContain(server.token);
  for (const path of ["/page/..%2Fcli.js", "/cli.js", "/page/missing.js"])
    expect((await fetch(server.url + path)).status, path).toBe(404);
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
  expect((await next).entries).toMatchObject([{ author: { name: "Ada", kind: "person" } }, { undone: true }]);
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
