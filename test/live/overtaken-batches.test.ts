import { describe, expect, test } from "vitest";
import { agent } from "../support/agent.js";
import { command as c, folder, p } from "../support/folder.js";
import { reviewer } from "../support/reviewer.js";
import { delayingProxy } from "../support/servers/delaying-proxy.js";
import { eventually, person, relay, SECRET } from "../support/servers/serve.js";

const OPERATION = 102;
const notes = (a: string, b = "Water them") => ({ blocks: [p("a", a), p("b", b)] });
const replace = (find: string, text: string) => [c("text.replace", { id: "a", range: { find }, with: text })];

/** A room with a person in it, and an agent whose batches can be kept on their way. */
async function room(document: object = notes("The light bean")) {
  const place = folder({ notes: document });
  const server = await relay(place);
  let sent = 0;
  const { port, meanwhile } = await delayingProxy(server.port, (message) => message[0] === OPERATION && ++sent > 0);
  const options = {
    source: undefined,
    sync: { url: `ws://127.0.0.1:${port}/sync` },
    tickets: { kind: "secret", secret: SECRET },
  } as const;
  const [ada, own] = [await person(server, "notes"), folder()];
  const texts = () => [ada.text("a"), ada.text("b")];
  const replaceFile = async (next: object) => {
    const merged = new Promise((resolve) => ada.ydoc.once("update", resolve));
    place.write("notes", next);
    // A socket that joins makes the room look at its file at once.
    (await person(server, "notes", { user: "bo" })).leave();
    await merged;
  };
  return {
    replaceFile,
    ada,
    texts,
    meanwhile,
    sent: () => sent,
    one: () => agent(own, options),
    decider: () => reviewer(own, options, "notes"),
    written: (text: string) => eventually(() => expect(place.text("notes")).toContain(text)),
    save: (a: string, b?: string) => () => replaceFile(notes(a, b)),
  };
}

describe("a batch that is on its way while the room merges an outside change", () => {
  test.each([
    ["the same word", "The lime bean"],
    ["the same word, only shortened", "The lig bean"],
  ])("to %s is planned again, and finds that word gone", async (_, saved) => {
    const { one, meanwhile, save, texts } = await room();
    const writer = one();
    meanwhile(save(saved));
    expect((await writer.attempt("notes", replace("light", "slight"))).error?.code).toBe("RANGE_NOT_FOUND");
    expect([texts()[0], (await writer.content("notes")).blocks[0].text]).toEqual([saved, saved]);
    expect((await writer.attempt("notes", [c("history.undo")])).error?.code).toBe("NOTHING_TO_UNDO");
  });

  const tiptap = (...texts: string[]) => ({
    type: "doc",
    content: texts.map((text) => ({
      type: "paragraph",
      attrs: { id: text === "Water" ? "b" : "a" },
      content: [{ type: "text", text }],
    })),
  });
  test.each([
    ["that word in Tiptap", tiptap("The light bean", "Water"), tiptap("The lime bean", "Water"), "RANGE_NOT_FOUND"],
    ["its block, removed in Tiptap", tiptap("The light bean", "Water"), tiptap("Water"), "BLOCK_NOT_FOUND"],
    ["its block, removed in Blok", notes("The light bean"), { blocks: [p("b", "Water them")] }, "BLOCK_NOT_FOUND"],
  ])("to %s fails as it would have afterwards", async (_, before, after, code) => {
    const { one, meanwhile, replaceFile } = await room(before);
    meanwhile(() => replaceFile(after));
    expect((await one().attempt("notes", replace("light", "slight"))).error?.code).toBe(code);
  });

  test("to that word is reported as lost if its caller has stopped waiting", async () => {
    const { one, meanwhile, save, texts } = await room();
    const [writer, giveUp] = [one(), new AbortController()];
    meanwhile(async () => {
      giveUp.abort();
      await save("The lime bean")();
    });
    const args = { documentId: "notes", commands: replace("light", "slight") };
    const { batchId, delivery } = await writer.call("execute", args, giveUp.signal);
    expect(delivery.pending).toBe(true);
    const lost = { code: "REJECTED", details: { lostBatchIds: [batchId] } };
    await eventually(async () =>
      expect((await writer.call("read", { documentId: "notes" })).error).toMatchObject(lost),
    );
    expect(texts()[0]).toBe("The lime bean");
  });

  test("to another word lands once, and its key and its undo name that batch", async () => {
    const { one, meanwhile, save, texts } = await room();
    const writer = one();
    const send = () => writer.run("notes", replace("bean", "bean pod"), { idempotencyKey: "k" });
    meanwhile(save("One light bean"));
    const { batchId, delivery } = await send();
    expect([delivery.durable, await send()]).toMatchObject([true, { batchId, replayed: true }]);
    await eventually(() => expect(texts()[0]).toBe("One light bean pod"));
    await writer.run("notes", [c("history.undo")]);
    await eventually(() => expect(texts()[0]).toBe("One light bean"));
  });

  test("to another block is taken as it is, also beside a person's typing", async () => {
    const { one, meanwhile, save, texts, sent, ada } = await room();
    meanwhile(async () => {
      await save("The light bean", "Water it")();
      ada.type("a", "!");
    });
    await one().run("notes", replace("light", "pale"));
    await eventually(() => expect([...texts(), sent()]).toEqual(["The pale bean!", "Water it", 1]));
  });

  test("is given up when that happens to every plan", async () => {
    const { one, meanwhile, save, texts } = await room();
    meanwhile(...["A", "One", "My"].map((word) => save(`${word} light bean`)));
    const { error } = await one().attempt("notes", replace("light", "pale"));
    expect([error?.code, texts()[0]]).toEqual(["DOCUMENT_CHANGED", "My light bean"]);
  });

  test("does not double a word that it undoes and the file has put back", async () => {
    const { one, meanwhile, save, texts, written } = await room();
    const writer = one();
    await writer.run("notes", replace("light", "pale"));
    await written("pale");
    meanwhile(save("The light bean"));
    await writer.run("notes", [c("history.undo")]);
    expect([texts()[0], (await writer.content("notes")).blocks[0].text]).toEqual(Array(2).fill("The light bean"));
  });

  test("is a conflict if it accepts a proposal for that word, which stays open", async () => {
    const { one, decider, meanwhile, save, texts } = await room();
    const { proposalId } = await one().run("notes", replace("light", "pale"), { propose: {} });
    const maria = await decider();
    meanwhile(save("The dark bean"));
    await expect(maria.accept(proposalId)).rejects.toMatchObject({ code: "CONFLICT" });
    expect(texts()[0]).toBe("The dark bean");
    expect(JSON.stringify(await maria.list())).toContain(proposalId);
  });
});
