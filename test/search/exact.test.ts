import { expect, test } from "vitest";
import { agent } from "../support/agent.js";
import { cli } from "../support/cli.js";
import { command, folder, p } from "../support/folder.js";

const link = { link: { href: "https://example.com/AcmeCloud" } };
const documents = {
  blok: {
    title: "AcmeCloud",
    blocks: [
      p("a", [{ text: "Use Acme" }, { text: "Cloud", marks: link }, { text: "s", marks: { ...link, bold: true } }]),
    ],
  },
  editorjs: { blocks: [{ id: "e", type: "code", data: { code: "AcmeCloud(); acmecloud();" } }] },
  "notes.md": "---\ntitle: AcmeCloud\n---\n\nAcme**Cloud**\n\n[here](/AcmeCloud) and AcmeCloud\n",
  none: { blocks: [p("n", "Acme has a cloud")] },
  secret: { blocks: [p("s", "AcmeCloud")] },
  "secret-broken": "{",
};

test("every literal match is counted, in the documents that the caller may read", async () => {
  const { call } = agent(folder(documents), { markdown: true, authorize: (_who, id) => !id.startsWith("secret") });
  const { budget: _, results, ...totals } = await call("search", { query: "AcmeCloud", exact: true });
  expect(totals).toEqual({ count: 8, documents: 3, checked: 4, otherSpellings: 1 });
  expect(results.map(({ documentId, count }) => [documentId, count])).toEqual([
    ["blok", 3],
    ["editorjs", 1],
    ["notes.md", 4],
  ]);
  expect(results[1].matches).toEqual([{ blockId: "e", snippet: "AcmeCloud(); acmecloud();" }]);
  expect(await call("search", { query: "AcmeCloud", exact: true, limit: 1 })).toMatchObject({
    ...totals,
    results: [results[0]],
  });
});

test("a terminal is told that none is left, and what could not be checked", async () => {
  const { stdout } = await cli(["search", "Zeta", "--exact"], folder({ none: documents.none, broken: "{" }).env);
  expect(stdout).toMatch(/^Matches: 0, in 0 of 1 documents\.\n\nNot searched: broken\./);
});

test("both kinds of search name an edited Markdown block as a read does", async () => {
  const { call, run } = agent(folder({ "a.md": "# Peas\n\nSow early.\n" }), { markdown: true });
  const [id] = (await run("a.md", [command("doc.replace", { find: "early", with: "late" })])).changed.updated;
  expect((await call("search", { query: "late", exact: true })).results[0].matches[0].blockId).toBe(id);
  expect((await call("search", { query: "late" })).results[0].blockId).toBe(id);
});

test("after an outside edit, a hit names its block as the next read does", async () => {
  const place = folder({ "a.md": "# Peas\n\nSow early.\n" });
  const { call, content } = agent(place, { markdown: true });
  await content("a.md");
  place.write("a.md", "# Peas\n\nSow early and thinly.\n");
  const ranked = (await call("search", { query: "thinly" })).results[0].blockId;
  const exact = (await call("search", { query: "thinly", exact: true })).results[0].matches[0].blockId;
  const { id } = (await content("a.md")).blocks[1];
  expect([ranked, exact]).toEqual([id, id]);
});
