import { describe, expect, test } from "vitest";
import { command, type Folder, folder, p } from "../support/folder.js";
import { hosted, send, service, toolCall } from "../support/servers/http.js";

const LIMIT = 1000;
const notes = { blocks: [p("a", "Sow peas")] };
const edit = JSON.stringify(
  toolCall("doc_execute", { documentId: "notes", commands: [command("text.replace", { id: "a", with: "Café" })] }),
);
const transport = { limits: { bodyBytes: LIMIT } };
const auth = { kind: "custom", authenticate: () => ({ principal: "ada", scopes: ["doc.write"] }) };

const textIn = (place: Folder) => place.json("notes").blocks[0].data.text[0].text;

const overNode = async (place: Folder) => (await hosted(place, { transport })).url;
const withSignIn = async (place: Folder) => (await hosted(place, { transport, auth })).url;

/** The host keeps the request and passes on a clone, whose stream cannot be cancelled alone. */
async function overFetch(place: Folder) {
  const { server } = await hosted(place, { transport });
  const { url } = await service(async ({ method, headers }, response, bytes) => {
    const body = new ReadableStream({
      start(stream) {
        for (const byte of bytes) stream.enqueue(Uint8Array.of(byte));
        if (bytes.length <= LIMIT) stream.close();
      },
    });
    const init = { method, headers: headers as Record<string, string>, body, duplex: "half" } as const;
    const answer = await server.fetch(new Request("http://localhost/mcp", init).clone());
    response.writeHead(answer.status).end(await answer.text());
  });
  return url;
}

describe.each([
  ["with a length", {}],
  ["in chunks", { "transfer-encoding": "chunked" }],
])("a body %s", (_, headers) => {
  test.each([
    ["over Node", overNode],
    ["behind a host's sign-in", withSignIn],
    ["through fetch", overFetch],
  ])("%s must be UTF-8 within the limit, and may start with a byte order mark", async (_, start) => {
    const place = folder({ notes });
    const url = await start(place);
    const post = async (body: Buffer) => {
      const { status, json } = await send(url, { headers, body });
      return [status, json().error, textIn(place)];
    };
    const padded = (size: number) => Buffer.from(`\uFEFF${edit}`.padEnd(size)).subarray(0, size);
    expect([await post(Buffer.from(edit, "latin1")), await post(padded(LIMIT + 1)), await post(padded(LIMIT))]).toEqual(
      [
        [400, { code: -32_700, message: "The body is not valid JSON in UTF-8." }, "Sow peas"],
        [413, { code: -32_000, message: "The body is past the limit of 1000 bytes." }, "Sow peas"],
        [200, undefined, "Café"],
      ],
    );
  });
});

test("a body that a framework has parsed is taken, and held to the limit by its length", async () => {
  const place = folder({ notes });
  const { server } = await hosted(place, { transport });
  const { url } = await service((request, response, bytes) =>
    server.nodeHandler(Object.assign(request, { body: JSON.parse(bytes.toString()) }), response),
  );
  const post = async (body: string) => [(await send(`${url}/mcp`, { body })).status, textIn(place)];
  expect([await post(edit.padEnd(LIMIT)), await post(edit)]).toEqual([
    [413, "Sow peas"],
    [200, "Café"],
  ]);
});
