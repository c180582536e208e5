import { rmSync } from "node:fs";
import { afterEach, describe, expect, test, vi } from "vitest";
import * as Y from "yjs";
import { DIALECTS, type Dialect } from "../../src/document/model.js";
import { openFile } from "../../src/formats/index.js";
import { OwnedRoom } from "../../src/owned-room/owned-room.js";
import { Draft } from "../../src/plan/draft.js";
import { readRoom, seedRoom } from "../../src/room/index.js";
import { type Agent, agent } from "../support/agent.js";
import { cli } from "../support/cli.js";
import { command as c, folder, type Loose, p } from "../support/folder.js";
import { block, doc } from "../support/nodes.js";
import { CATALOGS } from "../support/servers/memory-room.js";
import { eventually, person, SECRET, serve, serveInProcess, sharedText, typist } from "../support/servers/serve.js";
import { yVisitor, yWebsocket } from "../support/servers/y-websocket.js";

afterEach(() => void vi.restoreAllMocks());

const html = { blocks: [{ id: "a", type: "paragraph", data: { text: "Sow peas" } }] };
const FILES: Record<Dialect, unknown> = {
  blok2: { blocks: [p("a", "Sow peas")] },
  blok1: html,
  editorjs: html,
  markdown: "Sow peas\n",
  tiptap: doc("Sow peas"),
  blocknote: [block("a", "paragraph", "Sow peas")],
};

const where = async (one: Agent, query: string) =>
  (await one.call("search", { query })).results.map((hit: Loose) => `${hit.documentId}#${hit.blockId}`);
const count = async (one: Agent, query: string) => (await one.call("search", { query, exact: true })).count;

/** A served folder whose rooms are written back only when they close, or by `writeBack`. */
async function served(documents: Record<string, unknown>, options = {}) {
  const { flush } = OwnedRoom.prototype;
  vi.spyOn(OwnedRoom.prototype, "flush").mockResolvedValue();
  const place = folder(documents);
  const server = await serveInProcess(place, options);
  const writeBack = (id: string) => server.withRoom(id, (owned) => flush.call(owned));
  return { place, server, writeBack, one: agent(place, options) };
}

test.each(DIALECTS)(
  "what is typed in a %s room is found, under ids that work before and after it is saved",
  async (dialect) => {
    const id = dialect === "markdown" ? "doc.md" : "doc";
    const options = dialect === "markdown" ? { markdown: true } : { dialect };
    const { place, server, one, writeBack } = await served({ [id]: FILES[dialect] }, options);
    const original = place.text(id);
    expect(await where(one, "peas")).toHaveLength(1);
    const ada = await person(server, id);
    const room = readRoom(ada.ydoc, CATALOGS, { isServed: true });
    const author = agent(place, options, "author");
    await author.run(id, [c("markdown.insert", { markdown: "## Harvest\n\nPick peas" })]);
    await eventually(() => expect(room.size).toBe(3));
    const [sow, heading, pick] = room.children(null);
    const draft = new Draft(room, room.catalog);
    draft.remove(sow);
    room.apply(draft.finish().ops);
    const texts = [...ada.ydoc.getXmlFragment(room.field ?? "").createTreeWalker((node) => node instanceof Y.XmlText)];
    const text = room.field ? (texts.at(-1) as Y.XmlText) : sharedText(ada.ydoc, pick);
    ada.ydoc.transact(() => [text.delete(5, 4), text.insert(5, "beans")]);

    await eventually(async () => expect(await where(one, "beans")).toEqual([`${id}#${pick}`]));
    expect(ada.provider.awareness.getStates().size).toBe(2);
    for (const isSaved of [false, true]) {
      if (isSaved) await writeBack(id);
      expect(place.text(id) !== original).toBe(isSaved);
      const [hit] = (await one.call("search", { query: "beans" })).results;
      expect(hit).toMatchObject({ blockId: pick, snippet: "Pick beans", read: { arguments: { section: heading } } });
      expect(JSON.stringify(await one.call("read", hit.read.arguments))).toContain("Pick beans");
      expect((await one.call("search", { query: "Pick beans", exact: true })).results).toEqual([
        { documentId: id, count: 1, matches: [{ blockId: pick, snippet: "Pick beans" }] },
      ]);
      expect([await where(one, "peas"), await count(one, "peas")]).toEqual([[], 0]);
    }
  },
);

describe("a room's unsaved text", () => {
  async function typing() {
    const all = await served({ doc: { blocks: [p("a", "Sow"), p("b", "Dig")] } });
    const ada = await person(all.server, "doc");
    ada.type("a", " peas");
    await eventually(async () => expect(await where(all.one, "peas")).toEqual(["doc#a"]));
    return { ...all, ada };
  }

  test("is found from another process, and not by a caller who may not read the document", async () => {
    const { place } = await typing();
    expect((await cli(["search", "peas"], place.env)).stdout).toContain("Sow peas");
    const barred = agent(place, { authorize: () => false });
    expect([await where(barred, "peas"), await count(barred, "peas")]).toEqual([[], 0]);
  });

  test("follows further typing and an outside edit, and goes with its file", async () => {
    const { place, one, ada } = await typing();
    ada.type("a", " thinly");
    await eventually(async () => expect(await where(one, "thinly")).toEqual(["doc#a"]));
    place.write("doc", { blocks: [p("a", "Sow"), p("b", "Rake")] });
    expect([await where(one, "rake"), await where(one, "peas"), await count(one, "Dig")]).toEqual([
      ["doc#b"],
      ["doc#a"],
      0,
    ]);
    rmSync(place.path("doc"));
    expect([await where(one, "peas"), await count(one, "peas")]).toEqual([[], 0]);
  });

  test("is counted but not ranked by a process whose reads show only the file", async () => {
    const { place } = await typing();
    const apart = agent(place, { transport: { kind: "http" } as Loose });
    expect([await where(apart, "peas"), await where(apart, "sow"), await count(apart, "peas")]).toEqual([
      [],
      ["doc#a"],
      1,
    ]);
  });

  test("is found in a document that has no file yet", async () => {
    const { one } = await served({});
    await one.run("new", [c("block.insert", { id: "a", type: "paragraph", data: { text: "Sow peas" } })], {
      create: true,
    });
    expect([await where(one, "peas"), await count(one, "peas")]).toEqual([["new#a"], 1]);
  });
});

test("a stock server's room is searched while this process is in it", async () => {
  const [place, { url }] = [folder({ doc: FILES.blok2 }), await yWebsocket()];
  const { ydoc } = await yVisitor(url, "doc");
  seedRoom(ydoc, openFile(Buffer.from(place.text("doc")), CATALOGS.blok2), CATALOGS.blok2);
  const one = agent(place, { sync: { url, protocol: "y-websocket" }, tickets: { kind: "secret", secret: SECRET } });
  await one.call("read", { documentId: "doc" });
  for (const word of ["early", "thinly"]) {
    typist(ydoc).type("a", ` ${word}`);
    await eventually(async () => expect([await where(one, word), await count(one, word)]).toEqual([["doc#a"], 1]));
  }
  rmSync(place.path("doc"));
  expect([await where(one, "early"), await count(one, "early")]).toEqual([["doc#a"], 1]);
  place.write("doc", FILES.blok2);
  await one.call("close", { documentId: "doc" });
  expect([await where(one, "early"), await where(one, "peas")]).toEqual([[], ["doc#a"]]);
});

test("what a killed server had not written back is found, and can be read", async () => {
  const place = folder({ doc: FILES.blok2 });
  const [server, one] = [await serve(place), agent(place)];
  (await person(server, "doc")).type("a", " thinly");
  await eventually(async () => expect(await where(one, "thinly")).toEqual(["doc#a"]));
  await server.stop("SIGKILL");
  const [hit] = (await one.call("search", { query: "thinly" })).results;
  expect(JSON.stringify(await one.call("read", hit.read.arguments))).toContain("Sow peas thinly");
});
