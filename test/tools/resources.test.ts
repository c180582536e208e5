import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/cl100k_base";
import { describe, expect, test } from "vitest";
import { connect } from "../support/binary.js";
import { folder, type Loose, p } from "../support/folder.js";
import { connectHttp, hosted } from "../support/servers/http.js";

const ODD = "a b/100% 庭 #?é";
const uriOf = (id: string) => `coscribe://documents/${encodeURIComponent(id)}`;
const failure = (promise: Promise<unknown>): Promise<Loose> =>
  promise.then(
    () => undefined,
    (error) => error,
  );

describe.each(["2025", "2026"] as const)("a %s client", (era) => {
  test.each(["stdio", "http"])(
    "lists and reads the guide and the documents of a read-only server over %s",
    async (transport) => {
      const place = folder({ [ODD]: { title: "Garden", blocks: [p("one", "peas")] } });
      const { client, call } =
        transport === "stdio"
          ? await connect({ ...place.env, COSCRIBE_READ_ONLY: "1" }, { era })
          : await connectHttp((await hosted(place, { readOnly: true })).url, { era });
      expect((await client.listResources()).resources).toMatchObject([
        { uri: "coscribe://guide" },
        { uri: uriOf(ODD), name: ODD, title: "Garden", mimeType: "text/markdown" },
      ]);
      expect((await client.listResourceTemplates()).resourceTemplates).toMatchObject([
        { uriTemplate: "coscribe://documents/{id}" },
      ]);
      expect((await client.readResource({ uri: "coscribe://guide" })).contents[0].text).toContain("doc_search");

      const { markdown, ...rest } = await call("doc_read", { documentId: ODD, format: "markdown" });
      expect(markdown).toContain("peas {#one}");
      for (const uri of [uriOf(ODD), `coscribe://documents/${ODD}`]) {
        const { contents } = await client.readResource({ uri });
        expect([contents[0].text, JSON.parse(contents[1].text)]).toEqual([markdown, rest]);
      }
      for (const uri of [uriOf("none"), "coscribe://other", uriOf("a".repeat(600))]) {
        expect(await failure(client.readResource({ uri }))).toMatchObject({ code: -32602, data: { uri } });
      }
      expect(await failure(client.readResource({ uri: uriOf("../up") }))).toMatchObject({
        data: { code: "INVALID_ARGS" },
      });
      expect(await failure(client.listResources({ cursor: "x" }))).toMatchObject({ code: -32602 });
    },
  );
});

test("documents are listed in pages, and access is checked on every call", async () => {
  const ids = Array.from({ length: 130 }, (_, at) => `d${1000 + at}`);
  const hidden = new Set(["d1003"]);
  const place = folder(Object.fromEntries(ids.map((id) => [id, { blocks: [p("a", id)] }])));
  const { client } = await connectHttp((await hosted(place, { authorize: (_who, id) => !hidden.has(id) })).url);
  const first = await client.listResources();
  const second = await client.listResources({ cursor: first.nextCursor });
  expect([first.resources.length, second.nextCursor]).toEqual([101, undefined]);
  expect([...first.resources, ...second.resources].map(({ name }) => name)).toEqual([
    "guide",
    ...ids.filter((id) => !hidden.has(id)),
  ]);

  expect((await client.readResource({ uri: uriOf("d1000") })).contents[0].text).toContain("d1000");
  hidden.add("d1000");
  expect(await failure(client.readResource({ uri: uriOf("d1000") }))).toMatchObject({ data: { code: "FORBIDDEN" } });
});

test("a long document is cut at the default budget, and doc_read goes on from there", async () => {
  const blocks = Array.from({ length: 2000 }, (_, at) => p(`b${at}`, `Row ${at} of the peas is sown.`));
  const { client, call } = await connectHttp((await hosted(folder({ long: { blocks } }))).url);
  const [{ text }, more] = (await client.readResource({ uri: uriOf("long") })).contents;
  expect(countTokens(text + more.text)).toBeLessThanOrEqual(10_000);
  const rest = await call("doc_read", { documentId: "long", format: "markdown", cursor: JSON.parse(more.text).next });
  expect(rest.markdown.trimStart()).toMatch(new RegExp(`^Row ${text.match(/Row /g).length} `));
});

test("the guide is served with no source", async () => {
  const { client } = await connect({});
  expect((await client.listResources()).resources.map(({ name }) => name)).toEqual(["guide"]);
});

test("a toolkit app serves bytes, and lists one template after another", async () => {
  const app = join(folder().root, "app.mjs");
  writeFileSync(
    app,
    `import { createApp } from ${JSON.stringify(new URL("../../dist/toolkit.js", import.meta.url))};
    const family = (name) => ({
      name, uriTemplate: "app://" + name + "/{a}/x/{b}",
      list: () => ({ resources: [{ name, variables: { a: "1/2", b: "3" } }] }),
      read: ({ a, b }, ctx) => [name, a, b, ctx.word].join(),
    });
    await createApp({
      name: "app", version: "1.0.0", tools: [], context: () => ({ word: "peas" }),
      resources: [{ name: "logo", uri: "app://logo", read: () => new Uint8Array([1, 2, 3]) }],
      resourceTemplates: [family("one"), family("two")],
    }).main();`,
  );
  const { client } = await connect({}, { args: [app, "mcp"] });
  const first = await client.listResources();
  const second = await client.listResources({ cursor: first.nextCursor });
  const listed = [...first.resources, ...second.resources];
  const read = await Promise.all(listed.map(async ({ uri }) => (await client.readResource({ uri })).contents[0]));
  expect(read.map(({ text, blob }) => text ?? blob)).toEqual(["AQID", "one,1/2,3,peas", "two,1/2,3,peas"]);
});
