import { describe, expect, onTestFinished, test } from "vitest";
import { type CustomSource, createServer, type ServerOptions } from "../../index.js";
import { command as c, folder, type Loose, p } from "../support/folder.js";
import { connectHttp, gate, hosted, service } from "../support/servers/http.js";
import { serve } from "../support/servers/serve.js";

const CHECK_FAILED = "The access check failed, which counts as no.";
const ada = { principal: "ada" };
const maria = { principal: "maria" };
const agentOfAda = { id: "agent:ada:host", name: "host", kind: "agent", onBehalfOf: "ada" };
const edit = (find: string, to: string) => [c("markdown.edit", { find, with: to })];
const peas = () => ({ blocks: [p("a", "Sow peas")] });

/** A host's table with numeric keys, and a server on it that is never started. */
function host(options: ServerOptions = {}, own: Partial<CustomSource> = {}) {
  const rows = new Map<number, Loose>([1, 2].map((id) => [id, { data: peas(), version: 1 }]));
  const [asked, logged, events]: Loose[][] = [[], [], []];
  const source: CustomSource = {
    load: (id) => rows.get(Number(id)) ?? null,
    save(id, data, version, caller) {
      asked.push(["save", id, caller]);
      if ((rows.get(Number(id))?.version ?? null) !== version) return "stale";
      rows.set(Number(id), { data, version: version + 1 });
      return { version: version + 1 };
    },
    list: () => ({ documents: [...rows].map(([id, { version }]) => ({ id, version })) }),
    rename(id, to, _version, caller) {
      asked.push(["rename", id, caller]);
      rows.set(Number(to), rows.get(Number(id))).delete(Number(id));
      return "done";
    },
    remove(id, _version, caller) {
      asked.push(["remove", id, caller]);
      rows.delete(Number(id));
      return "done";
    },
    ...own,
  };
  const log = (...line: unknown[]) => logged.push(line);
  const server = createServer({ source: { kind: "custom", source }, dataDir: folder().dataDir, log, ...options });
  onTestFinished(() => server.stop());
  server.on("change", (event) => events.push(event));
  const execute = (documentId: number | string, commands: object[], more = {}, as = ada) =>
    server.call("doc_execute", { documentId, commands, ...more }, as);
  const text = (id: number) => rows.get(id).data.blocks[0].data.text[0].text;
  return { server, rows, asked, logged, events, execute, text };
}

describe("call", () => {
  test("answers as an MCP client is answered, for results and refusals", async () => {
    const place = folder({ notes: peas(), diary: peas() });
    const { url, server } = await hosted(place, {
      auth: { kind: "custom", authenticate: () => ({ ...ada, scopes: ["doc.write"] }) },
      authorize: (principal: string, id: string, write: boolean) => principal === "ada" && id === "notes" && !write,
    });
    const { call } = await connectHttp(url);
    const codes = [];
    for (const [tool, args] of [
      ["doc_read", { documentId: "notes", format: "markdown" }],
      ["doc_search", { query: "peas" }],
      ["doc_read", { documentId: "diary" }],
      ["doc_read", { documentId: "notes", formt: "rows" }],
      ["doc_execute", { documentId: "notes", commands: edit("peas", "beans") }],
      ["proposals", { action: "list" }],
    ] as const) {
      const result = await server.call(tool, args, ada);
      expect(result).toEqual(await call(tool, args));
      codes.push(result.error?.code);
    }
    expect(codes).toEqual([undefined, undefined, "FORBIDDEN", "INVALID_ARGS", "FORBIDDEN", "UNKNOWN_TOOL"]);
  });

  test("keeps to readOnly, and each principal undoes only their own", async () => {
    expect((await host({ readOnly: true }).execute(1, edit("peas", "beans"))).error.code).toBe("READ_ONLY");
    const { execute, text } = host();
    await execute(1, edit("peas", "beans"));
    expect((await execute(1, [c("history.undo")], {}, maria)).error.code).toBe("NOTHING_TO_UNDO");
    await execute(1, [c("history.undo")]);
    expect(text(1)).toBe("Sow peas");
  });

  test.each<[Loose, RegExp]>([
    [{ principal: undefined }, /principal is undefined/],
    [{ principal: "" }, /principal/],
    [{ principle: "ada" }, /Did you mean "principal"/],
  ])("refuses the options %o, and never runs as the default principal", async (options, message) => {
    const { server } = host();
    await expect(server.call("doc_read", { documentId: 1 }, options)).rejects.toThrow(message);
    await expect(server.proposals.accept(1, "p1", options)).rejects.toThrow(message);
  });
});

describe("an access check that fails", () => {
  test("says no, and is logged once for a listing", async () => {
    const { server, logged } = host({ authorize: () => Promise.reject(new Error("The pool is closed")) });
    expect((await server.call("doc_list_documents", {}, ada)).documents).toEqual([]);
    expect(logged).toEqual([[CHECK_FAILED, { documentId: "1", error: "The pool is closed" }]]);
  });

  test.each([
    [500, "{}", ["The webhook answered 500."]],
    [200, '{"allow":true}', ['The webhook\'s answer has no boolean "allowed".']],
    [200, '{"allowed":false}', []],
    [403, "", []],
  ])("is told from a webhook's no: %i %s", async (status, body, errors) => {
    const { url } = await service((_request, response) => response.writeHead(status).end(body));
    const { execute, logged } = host({ authorize: url });
    expect(await execute(1, edit("peas", "beans"))).toMatchObject({ error: { code: "FORBIDDEN" } });
    expect(logged).toEqual(errors.map((error) => [CHECK_FAILED, { documentId: "1", error }]));
  });
});

describe("proposals", () => {
  test("are listed, shown, accepted once and rejected with a note, under the access rules", async () => {
    const authorize = (principal: string, _id: string, write: boolean) => principal !== "guest" || !write;
    const { server, execute, text, asked, events } = host({ review: true, authorize });
    const { proposals } = server;
    const proposed: Loose[] = [];
    server.on("proposal", (event) => proposed.push(event));
    const { cursor } = await server.call("doc_changes", { documentId: 1 }, ada);
    const { proposalId } = await execute(1, edit("peas", "beans"));
    const other = (await execute(1, edit("Sow", "Eat"))).proposalId;
    expect(proposed).toEqual(
      [proposalId, other].map((id) => ({ documentId: "1", proposalId: id, ...ada, actor: agentOfAda })),
    );
    expect([text(1), events]).toEqual(["Sow peas", []]);
    expect(await proposals.list(maria)).toEqual({ waiting: [{ documentId: "1", pending: 2 }] });
    expect((await proposals.list(1, maria)).proposals.map((one) => one.proposalId)).toEqual([other, proposalId]);
    expect(await proposals.show(1, proposalId, maria)).toMatchObject({ status: "pending", onBehalfOf: "ada" });

    await expect(proposals.accept(1, proposalId, { principal: "guest" })).rejects.toMatchObject({ code: "FORBIDDEN" });
    const { batchId, revision } = await proposals.accept(1, proposalId, maria);
    await expect(proposals.accept(1, proposalId, maria)).rejects.toMatchObject({ code: "CONFLICT" });
    await proposals.reject(1, other, { ...maria, note: "Not yet" });
    const caller = { ...maria, actor: agentOfAda };
    expect([text(1), asked]).toEqual(["Sow beans", [["save", "1", caller]]]);
    expect(events).toEqual([
      { documentId: "1", action: "edit", revision, batchId, proposalId, ...caller, durable: true },
    ]);
    expect((await server.call("doc_changes", { documentId: 1, since: cursor }, ada)).proposals).toMatchObject([
      { proposalId, status: "accepted" },
      { proposalId: other, status: "rejected", note: "Not yet" },
    ]);
  });
});

describe("a change listener", () => {
  test("hears each applied batch once, and nothing that changed no document", async () => {
    const { server, execute, events } = host();
    await execute(1, edit("peas", "beans"), { dryRun: true });
    await execute(1, edit("leeks", "beans"));
    await execute(1, edit("peas", "peas"));
    for (const _ of [1, 2]) await execute(1, edit("peas", "beans"), { idempotencyKey: "k" });
    const documents = [{ match: "**", commands: edit("Sow", "Eat") }];
    const { batchId } = await server.call("doc_execute", { documents }, ada);
    expect(events.slice(1).map((event) => event.batchId)).toEqual([batchId, batchId]);
    await execute(1, [c("doc.rename", { to: "7" })]);
    await execute(2, [c("doc.delete")]);
    await execute(2, [c("history.undo")]);
    expect(events.map(({ documentId, action, to }) => [documentId, action, to].join(" ").trim())).toEqual([
      ...["1 edit", "1 edit", "2 edit"],
      ...["1 rename 7", "2 delete", "2 restore 2"],
    ]);
  });

  test("that fails is logged and stops nothing, and one that is removed hears no more", async () => {
    const { server, execute, events, logged } = host();
    const remove = server.on("change", () => Promise.reject(new Error("No queue")));
    expect((await execute(1, edit("peas", "beans"))).ok).toBe(true);
    remove();
    await execute(1, edit("beans", "leeks"));
    expect([events.length, logged]).toEqual([2, [["A listener failed.", { event: "change", error: "No queue" }]]]);
    expect(() => server.on("changed" as Loose, () => {})).toThrow(/no event "changed"/);
  });

  test("hears a batch that goes to a live room", async () => {
    const place = folder({ notes: peas() });
    await serve(place);
    const server = createServer({ source: { kind: "files", dir: place.dir }, dataDir: place.dataDir });
    onTestFinished(() => server.stop());
    const events: Loose[] = [];
    server.on("change", (event) => events.push(event));
    const { batchId, delivery } = await server.call("doc_execute", {
      documentId: "notes",
      commands: edit("peas", "a"),
    });
    expect(delivery.serverSequence).not.toBeNull();
    expect(events).toMatchObject([{ documentId: "notes", batchId, principal: "local", durable: true }]);
  });
});

describe("a custom source", () => {
  test("is told who is calling, also when calls on one document overlap", async () => {
    const { execute, asked, rows } = host();
    const names = ["ada", "maria", "li", "omar"];
    await Promise.all(
      names.map((name) => execute(1, [c("markdown.insert", { markdown: name })], {}, { principal: name })),
    );
    const written = rows.get(1).data.blocks.slice(1);
    expect(asked.map(([, , { principal, actor }]) => [principal, actor.onBehalfOf])).toEqual(
      written.map(({ data }: Loose) => [data.text[0].text, data.text[0].text]),
    );
    await execute(1, [c("doc.rename", { to: "7" })]);
    await execute(2, [c("doc.delete")]);
    const caller = { ...ada, actor: agentOfAda };
    expect(asked.slice(4)).toEqual([
      ["rename", "1", caller],
      ["remove", "2", caller],
    ]);
  });

  test("is told who reads a resource over MCP", async () => {
    const callers: Loose[] = [];
    const source: CustomSource = {
      load(_id, { actor }) {
        callers.push(actor?.id);
        return { data: peas(), version: 1 };
      },
      list(_request, { principal }) {
        callers.push(principal);
        return { documents: [{ id: 1 }] };
      },
      save: () => "stale",
    };
    const auth = { kind: "custom", authenticate: () => ({ ...ada, scopes: ["doc.read"] }) };
    const { client } = await connectHttp((await hosted(folder(), { auth, source: { kind: "custom", source } })).url);
    await client.listResources();
    await client.readResource({ uri: "coscribe://documents/1" });
    expect([...new Set(callers)]).toEqual(["ada", "agent:ada:test"]);
  });

  test("keeps what the app wrote under a version that it had used before", async () => {
    const { rows, execute, text } = host();
    await execute(1, edit("peas", "beans"));
    rows.set(1, { data: { blocks: [p("a", "Sow beans early")] }, version: 2 });
    await execute(1, edit("Sow", "Pick"));
    expect(text(1)).toBe("Pick beans early");
  });

  test("may refuse for good, which leaves no trace of the batch", async () => {
    const no = () => ({ refused: "It is locked." });
    const { server, execute, events } = host({}, { save: no, rename: no, remove: no });
    const before = await server.call("doc_read", { documentId: 1 });
    for (const commands of [edit("peas", "beans"), [c("doc.rename", { to: "7" })], [c("doc.delete")]]) {
      const { error } = await execute(1, commands);
      expect(error).toMatchObject({
        code: "REJECTED",
        retryable: false,
        message: expect.stringMatching(/It is locked.$/),
      });
      expect(await server.call("doc_read", { documentId: 1 })).toEqual(before);
    }
    const { proposalId } = await execute(1, edit("peas", "beans"), { propose: {} });
    await expect(server.proposals.accept(1, proposalId)).rejects.toMatchObject({ code: "REJECTED" });
    expect((await server.proposals.show(1, proposalId)).status).toBe("pending");
    expect((await execute(1, [c("history.undo")])).error.code).toBe("NOTHING_TO_UNDO");
    expect([(await server.call("doc_list_documents", { trash: true })).documents, events]).toEqual([[], []]);
  });

  test.each<Loose>([[undefined], [false], ["conflict"], [{ rowCount: 0 }]])(
    "that answers %o and writes nothing is not taken to have written",
    async (answer) => {
      const { server, execute, events, logged } = host(
        {},
        { save: () => answer, rename: () => answer, remove: () => answer },
      );
      const { proposalId } = await execute(1, edit("peas", "beans"), { propose: {} });
      await expect(server.proposals.accept(1, proposalId)).rejects.toMatchObject({ code: "SOURCE_UNAVAILABLE" });
      expect((await server.proposals.show(1, proposalId)).status).toBe("pending");
      for (const command of [c("doc.rename", { to: "7" }), c("doc.delete")])
        expect((await execute(1, [command])).error.code).toBe("SOURCE_UNAVAILABLE");
      expect(events).toEqual([]);
      expect(logged.map(([, { error }]) => error.split(" must return ")[0])).toEqual(["save", "rename", "remove"]);
    },
  );

  test.each([true, false])("whose save returns nothing is believed only if the row shows it: %s", async (wins) => {
    const save: Loose = (_id: string, data: unknown) =>
      void rows.set(1, { data: wins ? data : { blocks: [p("a", "Sow kale")] }, version: 2 });
    const { execute, rows, events } = host({}, { save });
    const { ok } = await execute(1, edit("peas", "beans"));
    expect([ok, events.length]).toEqual([wins, Number(wins)]);
  });

  test("that refuses one document of a changeset has the others taken back", async () => {
    const save: CustomSource["save"] = (id, data, version) => {
      if (id === "2") return { refused: "It is locked." };
      rows.set(1, { data, version: version + 1 });
      return { version: version + 1 };
    };
    const { server, rows, text } = host({}, { save });
    const { error } = await server.call("doc_execute", {
      documents: [{ match: "**", commands: edit("peas", "beans") }],
    });
    expect([error.code, text(1), rows.get(1).version]).toEqual(["REJECTED", "Sow peas", 3]);
  });

  test.each(["load", "save", "list", "rename", "remove", "uploadByFile"])(
    "has what %s throws logged, and never shown to the agent",
    async (method) => {
      const failing: Loose = { [method]: () => Promise.reject(new Error("password hunter2")) };
      const { server, execute, logged } = host(failing.uploadByFile && { uploads: { uploader: failing } }, failing);
      const results = JSON.stringify([
        await server.call("doc_search", { query: "peas" }),
        await execute(1, edit("peas", "beans")),
        await execute(1, [c("file.uploadFile", { data: "AAAA", fileName: "a.bin" })]),
        await execute(1, [c("doc.rename", { to: "7" })]),
        await execute(2, [c("doc.delete")]),
      ]);
      expect(results).toContain("log has the cause");
      expect(results).not.toContain("hunter2");
      expect(logged[0][1].error).toBe("password hunter2");
    },
  );

  test("may have numeric ids, and rows without content", async () => {
    const { server, rows, execute } = host({ markdown: true, dialect: "editorjs" });
    rows.set(4, { data: null, version: 0 }).set(5, { data: null });
    const { results } = await server.call("doc_search", { query: "peas" });
    expect(results.map(({ documentId }: Loose) => documentId)).toEqual(["1", "2"]);
    expect((await server.call("doc_read", { documentId: 4 })).blocks).toEqual([]);
    await execute(4, [c("markdown.insert", { markdown: "Leeks" })]);
    expect(rows.get(4)).toMatchObject({ version: 1, data: { blocks: [{ data: { text: "Leeks" } }] } });
    expect((await server.call("doc_read", { documentId: 5 })).error.message).toBe(
      '"5" is listed, but has no content yet.',
    );
  });

  test("whose list depends on the caller never shows one caller's document in another's search", async () => {
    const list: CustomSource["list"] = (_request, { principal }) => ({
      documents: [{ id: principal === "ada" ? 1 : 2, version: 1 }],
    });
    const slow = gate();
    // Ada's search waits between two looks into the index, while Maria's fills it.
    const authorize = async (principal: string) => {
      if (principal === "ada") await slow.opened;
      return true;
    };
    const { server } = host({ authorize }, { list });
    const search = (as: object) => server.call("doc_search", { query: "peas leeks Sow", limit: 100 }, as);
    const adas = search(ada);
    await search(maria).finally(slow.open);
    expect(JSON.stringify(await adas)).not.toContain('"documentId":"2"');
  });

  test("whose list has no ids fails with the cause in the log", async () => {
    const { server, logged } = host({}, { list: () => ({ documents: [{ key: 1 }] }) as Loose });
    expect((await server.call("doc_list_documents")).error.code).toBe("SOURCE_UNAVAILABLE");
    expect(logged[0][1].error).toMatch(/documents.0.id/);
  });
});
