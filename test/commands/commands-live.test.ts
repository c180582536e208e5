import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import type * as Y from "yjs";
import type { RoomDocument } from "../../src/room/layout.js";
import { commandContract } from "../contract/commands.js";
import { b } from "../contract/commands-kit.js";
import { corpus } from "../support/corpus-text.js";
import { command as c, p } from "../support/folder.js";
import { seeded } from "../support/random-commands.js";
import { editingLive } from "../support/servers/memory-room.js";

commandContract(editingLive);

const shared = (room: RoomDocument, id: string, ...path: (string | number)[]) =>
  room.sharedText(id, path.length > 0 ? path : ["text"]) as Y.XmlText;

describe("beside a person", () => {
  const texts = async (live: ReturnType<typeof editingLive>) => (await live.content()).blocks.map((row) => row.text);

  test("typing in flight survives the agent's edit of the same paragraph, and its undo", async () => {
    const live = editingLive({ blocks: [p("a", "Sow peas early")] });
    await live.run(c("doc.read"));
    shared(live.room, "a").insert(14, " in March");
    await live.run(c("text.replace", { id: "a", with: "Sow beans early" }));
    expect(await texts(live)).toEqual(["Sow beans early in March"]);
    await live.undo();
    expect(await texts(live)).toEqual(["Sow peas early in March"]);
  });

  test("undo takes back a word that a person has typed again", async () => {
    const live = editingLive({ blocks: [p("a", "Sow")] });
    await live.run(c("text.insert", { id: "a", at: 3, text: " peas" }));
    await live.content();
    shared(live.room, "a").delete(4, 4);
    shared(live.room, "a").insert(4, "peas");
    await live.content();
    await live.undo();
    expect(await texts(live)).toEqual(["Sow"]);
  });

  test("undo tells the agent's word from the same word that a person typed beside it", async () => {
    const live = editingLive({ blocks: [p("a", "Sow early")] });
    await live.run(c("text.insert", { id: "a", at: 3, text: " peas" }));
    await live.content();
    shared(live.room, "a").insert(4, "peas and ");
    await live.content();
    await live.undo();
    expect(await texts(live)).toEqual(["Sow peas and early"]);
  });

  test("an older batch still knows its words after a later one deleted them and was undone", async () => {
    const live = editingLive({ blocks: [p("a", "Sow")] });
    await live.run(c("text.insert", { id: "a", at: 3, text: " peas" }));
    await live.run(c("block.delete", { id: "a" }));
    await live.undo();
    await live.content();
    shared(live.room, "a").insert(8, "!");
    await live.content();
    await live.undo();
    expect(await texts(live)).toEqual(["Sow!"]);
  });

  test("undoing a block that a person has typed in is a conflict", async () => {
    const live = editingLive({ blocks: [p("a", "Sow")] });
    await live.run(c("block.insert", { id: "new", type: "paragraph", data: { text: "Water" } }));
    await live.content();
    shared(live.room, "new").insert(5, " well");
    await live.content();
    expect((await live.attempt(c("history.undo"))).error).toMatchObject({
      code: "CONFLICT",
      details: { blockIds: ["new"] },
    });
    expect(await texts(live)).toEqual(["Sow", "Water well"]);
  });

  test("edits to different Editor.js items and cells merge", async () => {
    const list = b("l", "list", { style: "unordered", items: ["peas", "beans"] });
    const live = editingLive({ blocks: [list, b("t", "table", { content: [["a", "b"]] })] });
    await live.run(c("doc.read"));
    shared(live.room, "l", "items", 1).insert(0, "broad ");
    shared(live.room, "t", "content", 0, 1).insert(1, "2");
    await live.run(
      c("block.update", { id: "l", data: { items: ["leeks", "sweet peas", "beans"] } }),
      c("text.insert", { id: "t", field: "content.0.0", at: 1, text: "1" }),
    );
    expect(await texts(live)).toEqual(["leeks\nsweet peas\nbroad beans", "a1 | b2"]);
  });

  test("offsets step over an embed that readers drop", async () => {
    const live = editingLive({ blocks: [p("a", "one two")] });
    shared(live.room, "a").insertEmbed(1, { nonsense: true });
    await live.content();
    await live.run(c("text.replace", { id: "a", range: { find: "two" }, with: "2" }));
    expect(await texts(live)).toEqual(["one 2"]);
  });

  test("a batch too large for a frame is refused before it is applied", async () => {
    const live = editingLive({ blocks: [p("a", "one")] });
    const { error } = await live.attempt(c("text.insert", { id: "a", at: 0, text: "é".repeat(600_000) }));
    expect(error).toMatchObject({ code: "REJECTED", details: { reason: "oversized-update" } });
    await live.run(
      c("text.insert", { id: "a", at: 0, text: "x".repeat(600_000) }),
      c("text.delete", { id: "a", range: { start: 1, end: 600_000 } }),
    );
    expect(await texts(live)).toEqual(["xone"]);
  });

  // The trace is from Joseph Gentle's editing-traces (CC BY 4.0), https://github.com/josephg/editing-traces.
  test.skipIf(!corpus)("an editing trace ends with its own text while an agent edits and undoes", async () => {
    const trace = JSON.parse(
      gunzipSync(readFileSync(join(corpus ?? "", "traces/friendsforever_flat.json.gz"))).toString(),
    );
    const live = editingLive({ blocks: [p("a", "")] });
    const random = seeded(1);
    const text = shared(live.room, "a");
    // The agent writes only this character, which lets the trace's offsets step over its text.
    const MINE = "\u2603";
    let [mine, undone] = [[] as number[], 0];
    const offset = (at: number) => mine.reduce((shifted, place) => (place <= shifted ? shifted + 1 : shifted), at);
    for (const [index, { patches }] of trace.txns.entries()) {
      for (const [at, removed, typed] of patches) {
        for (let count = 0; count < removed; count++) {
          const place = offset(at);
          text.delete(place, 1);
          mine = mine.map((other) => (other > place ? other - 1 : other));
        }
        const place = offset(at);
        if (typed) text.insert(place, typed, {});
        mine = mine.map((other) => (other >= place ? other + typed.length : other));
      }
      if (index % 500 !== 499) continue;
      await live.content();
      if (mine.length > 0 && random() < 0.5) undone += Number((await live.undo()).changed.updated.length);
      else await live.run(c("text.insert", { id: "a", at: Math.floor(random() * text.length), text: MINE.repeat(3) }));
      const [now] = (await live.content()).blocks[0].data.text;
      mine = [...now.text.matchAll(new RegExp(MINE, "g"))].map((match) => match.index);
    }
    await live.content();
    while ((await live.attempt(c("history.undo"))).ok) undone++;
    expect(undone).toBeGreaterThan(20);
    expect((await live.content()).blocks[0].data.text).toEqual([{ text: trace.endContent }]);
  });
});
