import { describe, expect, test } from "vitest";
import { commandContract } from "../contract/commands.js";
import { b, DIALECTS, run, sample } from "../contract/commands-kit.js";
import { editing } from "../support/agent.js";
import { command as c } from "../support/folder.js";

commandContract(editing);

describe("what the file holds", () => {
  const [text, escaped] = ["<img src=x onerror=x> &amp;", "&lt;img src=x onerror=x&gt; &amp;amp;"];

  test("an agent's string is escaped in every Editor.js field, by every route", async () => {
    const post = sample("post");
    post.blocks.push(
      b("u", "alert", { message: "x" }),
      b("i", "image", { file: { url: "/a" }, caption: "" }),
      b("k", "code", { code: text }),
    );
    const doc = editing(post);
    const fields = [
      ["lead", "text"],
      ["patience", "caption"],
      ["steps", "items.1.items.0.content"],
      ["kit", "items.0.text"],
      ["amounts", "content.1.0"],
      ["u", "message"],
    ];
    await doc.run(
      ...fields.map(([id, field]) => c("text.replace", { id, field, with: text })),
      c("block.update", { id: "i", data: { caption: text } }),
      c("block.convert", { id: "k", type: "paragraph" }),
      c("block.insert", { type: "warning", data: { title: text, message: text } }),
      c("block.insert", { type: "table", data: { content: [[text]] } }),
      c("block.insert", { type: "list", data: { items: [text] } }),
      c("block.insert", { type: "file", data: { url: "/a", fileName: "a", caption: text } }),
    );
    expect(doc.place.text("doc")).not.toContain("<img");
    expect(doc.place.text("doc").split(escaped).length - 1).toBe(13);
  });

  test.each(["blok1", "editorjs"])("%s: link attributes are escaped", async (dialect) => {
    const doc = editing(DIALECTS[dialect]);
    const link = { href: '/a" onclick="x', target: '"', rel: "&" };
    await doc.run(c("text.replace", { id: "a", with: [run(text, { link })] }));
    expect(doc.stored("a").data.text).toBe(
      `<a href="/a&quot; onclick=&quot;x" target="&quot;" rel="&amp;">${escaped}</a>`,
    );
  });

  test.each(["paragraph", "alert"])("text does not get into a script that a %s already holds", async (type) => {
    const doc = editing({ blocks: [...DIALECTS.editorjs.blocks, b("s", type, { text: "a<script>go()</script>" })] });
    const at = { id: "s", field: "text" };
    const routes = [
      c("text.replace", { ...at, range: { find: "go" }, with: "evil" }),
      c("text.insert", { ...at, at: 2, text: "evil" }),
      c("text.format", { ...at, range: "all", set: { "tag:script": {} } }),
      c("block.update", { id: "s", data: { text: "ago(evil)" } }),
      c("block.convert", { id: "s", type: "header", data: { text: [run("evil", { "tag:script": {} })] } }),
    ];
    for (const route of routes) expect((await doc.attempt(route)).ok, route.name).toBe(false);
    await doc.run(c("text.insert", { ...at, at: 1, text: "b" }));
    expect(doc.stored("s").data.text).toBe("ab<script>go()</script>");
  });

  test("entities that an edit leaves alone keep their spelling", async () => {
    const doc = editing({ blocks: [b("a", "paragraph", { text: "two&nbsp;words &amp;lt; &copy;" })] });
    await doc.run(c("text.replace", { id: "a", range: { find: "two words" }, with: "two birds" }));
    expect(doc.stored("a").data.text).toBe("two&nbsp;birds &amp;lt; &copy;");
  });

  test("a command list sent as a JSON string works", async () => {
    const doc = editing(DIALECTS.blok2);
    await doc.agent.run("doc", JSON.stringify([c("text.replace", { id: "a", with: '{"a":1}' })]));
    expect(doc.stored("a").data.text).toEqual([run('{"a":1}')]);
  });
});
