import { describe, expect, test } from "vitest";
import { agent } from "../support/agent.js";
import { undo, unstamped } from "../support/edits.js";
import { command as c, folder, type Loose, p } from "../support/folder.js";
import { block, doc, node } from "../support/nodes.js";
import { reviewer } from "../support/reviewer.js";
import { delayingProxy } from "../support/servers/delaying-proxy.js";
import { eventually, person, relay, SECRET } from "../support/servers/serve.js";

const OPERATION = 102;

/** Each dialect's file for some paragraphs, given as pairs of an id and a text. */
const FILES = {
  Blok: (all) => ({ blocks: all.map(([id, text]) => p(id, text)) }),
  "Editor.js": (all) => ({
    version: "2.30.0",
    blocks: all.map(([id, text]) => ({ id, type: "paragraph", data: { text } })),
  }),
  Markdown: (all) => all.map(([, text]) => `${text}\n`).join("\n"),
  Tiptap: (all) => doc(...all.map(([id, text]) => node("paragraph", { id }, text))),
  BlockNote: (all) => all.map(([id, text]) => block(id, "paragraph", text)),
} satisfies Record<string, (paragraphs: [string, string][]) => unknown>;

type Dialect = keyof typeof FILES;
const DIALECTS = Object.keys(FILES) as Dialect[];

/** A room, and an agent whose batches can be kept on their way. With `restarts`, a new server follows each merge. */
async function room({ dialect = "Blok" as Dialect, restarts = false, title = "" } = {}) {
  const id = dialect === "Markdown" ? "notes.md" : "notes";
  /** With null, the first paragraph is gone. */
  const notes = (a: string | null, b = "Water them") =>
    FILES[dialect](Object.entries<string>(a === null ? { b } : { a, b }));
  const titled = (words: string, file = notes("The light bean")) => ({ title: words, ...(file as object) });
  const place = folder({ [id]: title ? titled(title) : notes("The light bean") });
  const start = () => relay(place, { markdown: true });
  let [server, sent] = [await start(), 0];
  const isBatch = (message: Buffer) => message[0] === OPERATION && ++sent > 0;
  const { port, meanwhile } = await delayingProxy(() => server.port, isBatch);
  const options = {
    source: undefined,
    markdown: true,
    sync: { url: `ws://127.0.0.1:${port}/sync` },
    tickets: { kind: "secret", secret: SECRET },
  } as const;
  const own = folder();
  const writer = agent(own, options);
  // A Markdown file has no ids, so ask the room.
  const first: string = (await writer.content(id)).blocks[0].id;
  const replaceFile = async (next: unknown) => {
    place.write(id, next);
    await server.withRoom(id, (owned) => owned.check());
    if (!restarts) return;
    const successor = await start();
    await server.close();
    server = successor;
  };
  return {
    id,
    first,
    notes,
    titled,
    writer,
    meanwhile,
    replaceFile,
    sent: () => sent,
    visitor: () => person(server, id),
    decider: () => reviewer(own, options, id),
    replace: (find: string, text: string) => [c("text.replace", { id: first, range: { find }, with: text })],
    save: (a: string | null, b?: string) => () => replaceFile(notes(a, b)),
    /** The whole file, once the room has written back all that it holds. */
    async stored() {
      await server.withRoom(id, (owned) => owned.flush());
      return dialect === "Markdown" ? place.text(id) : unstamped(place.text(id));
    },
  };
}

const MORE_CLASHES = [
  ["the same word", "slight", "The lime bean"],
  ["the same word, only shortened,", "slight", "The lig bean"],
];

describe("a batch that is on its way while the room merges an outside change", () => {
  describe.each([
    ...DIALECTS.map((dialect) => ({ dialect, restarts: false })),
    ...(["Editor.js", "Markdown", "BlockNote"] as const).map((dialect) => ({ dialect, restarts: true })),
  ])("in $dialect, with a restart before it arrives: $restarts", (setting) => {
    test.each([
      ["every letter that it deletes", "lit", "The lime bean"],
      ...(setting.dialect === "Blok" ? MORE_CLASHES : []),
    ])("to %s is planned again, and finds that word gone", async (_, word, saved) => {
      const { id, writer, meanwhile, save, replace, stored, notes } = await room(setting);
      meanwhile(save(saved));
      expect((await writer.attempt(id, replace("light", word))).error?.code).toBe("RANGE_NOT_FOUND");
      expect([await stored(), (await writer.content(id)).blocks[0].text]).toEqual([notes(saved), saved]);
      expect((await writer.attempt(id, undo())).error?.code).toBe("NOTHING_TO_UNDO");
    });

    test("to that word is reported as lost if its caller has stopped waiting", async () => {
      const { id, writer, meanwhile, save, replace, stored, notes } = await room(setting);
      const giveUp = new AbortController();
      meanwhile(async () => {
        giveUp.abort();
        await save("The lime bean")();
      });
      const args = { documentId: id, commands: replace("light", "slight"), idempotencyKey: "k" };
      const { batchId, delivery } = await writer.call("execute", args, giveUp.signal);
      expect(delivery.pending).toBe(true);
      const lost = { code: "REJECTED", details: { lostBatchIds: [batchId] } };
      await eventually(async () => expect((await writer.call("read", { documentId: id })).error).toMatchObject(lost));
      // Its key is free again, so a retry is planned on the merged document.
      expect((await writer.call("execute", args)).error?.code).toBe("RANGE_NOT_FOUND");
      expect(await stored()).toEqual(notes("The lime bean"));
    });

    test("to another word lands once, and its key and its undo name that batch", async () => {
      const { id, writer, meanwhile, save, replace, stored, notes, sent } = await room(setting);
      const send = () => writer.run(id, replace("bean", "bean pod"), { idempotencyKey: "k" });
      meanwhile(save("One light bean"));
      const { batchId, delivery } = await send();
      expect([delivery.durable, await send()]).toMatchObject([true, { batchId, replayed: true }]);
      // The first plan goes to each server, and the second to the last.
      expect([await stored(), sent()]).toEqual([notes("One light bean pod"), setting.restarts ? 3 : 2]);
      await writer.run(id, undo());
      expect(await stored()).toEqual(notes("One light bean"));
    });
  });

  test.each(DIALECTS)("that removes its block fails as it would have afterwards, in %s", async (dialect) => {
    const { id, writer, meanwhile, save, replace, stored, notes } = await room({ dialect });
    meanwhile(save(null));
    const { error } = await writer.attempt(id, replace("light", "slight"));
    expect([error?.code, await stored()]).toEqual(["BLOCK_NOT_FOUND", notes(null)]);
  });

  test("that removes the block which it moves fails too", async () => {
    const { id, first, writer, meanwhile, save, stored, notes } = await room({ dialect: "Editor.js" });
    meanwhile(save(null));
    const { error } = await writer.attempt(id, [c("block.move", { id: first, position: "end" })]);
    expect([error?.code, await stored()]).toEqual(["BLOCK_NOT_FOUND", notes(null)]);
  });

  test.each(["", "Peas"])("to the title that it sets is planned again, where that was %j", async (title) => {
    const { id, writer, meanwhile, replaceFile, stored, titled, sent } = await room({ title });
    meanwhile(() => replaceFile(titled("Leeks")));
    await writer.run(id, [c("doc.setTitle", { title: "Beans" })]);
    // Yjs would choose one of the two titles by chance, so the file alone does not tell.
    expect([await stored(), sent()]).toEqual([titled("Beans"), 2]);
  });

  test("to another block is taken as it is, also beside a person's typing", async () => {
    const { id, writer, meanwhile, save, replace, stored, notes, titled, sent, visitor } = await room();
    const ada = await visitor();
    meanwhile(async () => {
      await save("The light bean", "Water it")();
      ada.type("a", "!");
    });
    await writer.run(id, [...replace("light", "pale"), c("doc.setTitle", { title: "Beans" })]);
    const both = titled("Beans", notes("The pale bean!", "Water it"));
    await eventually(async () => expect([await stored(), sent()]).toEqual([both, 1]));
  });

  test.each([
    ["a read", "read", {}],
    ["a search of the document", "execute", { commands: [c("doc.find", { text: "bean" })] }],
  ])("to that word is not shown mixed with it by %s", async (_, tool, args) => {
    const { id, writer, meanwhile, save, replace, visitor } = await room();
    const giveUp = new AbortController();
    const looked = new Promise<Loose>((resolve) =>
      meanwhile(async () => {
        giveUp.abort();
        await save("The lime bean")();
        // Each visit is a round trip: one for the merge to reach the agent, and one for the call to get under way.
        await visitor();
        resolve(writer.call(tool, { documentId: id, ...args }));
        await visitor();
      }),
    );
    const { batchId } = await writer.call(
      "execute",
      { documentId: id, commands: replace("light", "slight") },
      giveUp.signal,
    );
    expect(await looked).toMatchObject({ error: { code: "REJECTED", details: { lostBatchIds: [batchId] } } });
    expect((await writer.content(id)).blocks[0].text).toBe("The lime bean");
  });

  test("is given up when that happens to every plan", async () => {
    const { id, writer, meanwhile, save, replace, stored, notes } = await room();
    meanwhile(...["A", "One", "My"].map((word) => save(`${word} light bean`)));
    const { error } = await writer.attempt(id, replace("light", "pale"));
    expect([error?.code, await stored()]).toEqual(["DOCUMENT_CHANGED", notes("My light bean")]);
  });

  test("does not double a word that it undoes and the file has put back", async () => {
    const { id, writer, meanwhile, save, replace, stored, notes } = await room();
    await writer.run(id, replace("light", "pale"));
    expect(await stored()).toEqual(notes("The pale bean"));
    meanwhile(save("The light bean"));
    await writer.run(id, undo());
    const { text } = (await writer.content(id)).blocks[0];
    expect([await stored(), text]).toEqual([notes("The light bean"), "The light bean"]);
  });

  test("is a conflict if it accepts a proposal for that word, which stays open", async () => {
    const { id, writer, decider, meanwhile, save, replace, stored, notes } = await room();
    const { proposalId } = await writer.run(id, replace("light", "pale"), { propose: {} });
    const maria = await decider();
    meanwhile(save("The dark bean"));
    await expect(maria.accept(proposalId)).rejects.toMatchObject({ code: "CONFLICT" });
    expect(await stored()).toEqual(notes("The dark bean"));
    expect(JSON.stringify(await maria.list())).toContain(proposalId);
  });
});
