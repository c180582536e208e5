import { request } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { freePort, query } from "../../scripts/services.mjs";
import { PostgresSource } from "../../sources/postgres.js";
import { catalogs } from "../../src/dialects/index.js";
import { OwnedRoom } from "../../src/owned-room/owned-room.js";
import { Postgres } from "../../src/state/postgres/connection.js";
import { PostgresState } from "../../src/state/postgres/state.js";
import { sourceContract } from "../contract/source.js";
import { stateContract } from "../contract/state.js";
import { agent } from "../support/agent.js";
import { runBinary } from "../support/binary.js";
import { command, folder, type Loose, p } from "../support/folder.js";
import { reviewer } from "../support/reviewer.js";
import { connectHttp, hosted, send, service } from "../support/servers/http.js";
import { documentIn, putDocument, withPostgres } from "../support/servers/postgres.js";
import { eventually, person, serve } from "../support/servers/serve.js";

const swap = (find: string, word: string) => command("text.replace", { id: "a", range: { find }, with: word });

withPostgres((server) => {
  let schemas = 0;
  let shared: Promise<string> | undefined;
  stateContract("Postgres", async () => {
    shared ??= server().database();
    const [url, schema] = [(await shared) as string, `state${++schemas}`];
    return async () => PostgresState.open(await Postgres.open(url, schema), "source");
  });

  sourceContract("Postgres", async () => {
    const url = await server().database();
    const source = await PostgresSource.open(url);
    onTestFinished(() => source.close());
    return {
      source,
      state: await PostgresState.open(source.db, source.key),
      put: (id, document) => putDocument(url, id, document),
    };
  });

  /** A database with the document `doc`. Each instance has a data folder of its own, as on another machine. */
  async function cluster() {
    const url = await server().database();
    const options = { source: { kind: "postgres", url } } as const;
    const instance = (client?: string) => agent(folder(), options, client);
    // They migrate the empty database at once.
    const all = [instance(), instance(), instance()] as const;
    for (const listed of await Promise.all(all.map((one) => one.call("list_documents"))))
      expect(listed.documents).toEqual([]);
    await putDocument(url, "doc", { title: "Garden", blocks: [p("a", "Sow peas")] });
    const text = async () => (await documentIn(url, "doc")).blocks[0].data.text[0].text;
    return { url, options, all, instance, text };
  }

  test("a handle is opened on one instance, edits on a second and undoes on a third", async () => {
    const { all, text } = await cluster();
    const { handle } = await all[0].call("open", { documentId: "doc", write: true });
    const edit = { handle, commands: [swap("peas", "beans")], idempotencyKey: "k" };
    const first = await all[1].call("execute", edit);
    expect([first.delivery.durable, await text()]).toEqual([true, "Sow beans"]);
    expect(await all[0].call("execute", edit)).toEqual({ ...first, replayed: true });
    await all[2].call("execute", { handle, commands: [command("history.undo")] });
    expect(await text()).toBe("Sow peas");
    expect((await all[1].run("doc", [command("history.versions")])).results[0].versions.length).toBeGreaterThan(2);
  });

  test("changesets run side by side, and one is proposed, accepted and undone on different instances", async () => {
    const { url, options, all, text } = await cluster();
    await putDocument(url, "other", { blocks: [p("b", "Pick peas")] });
    const changeset = (one: Loose, commands: object[], extra: object) =>
      one.call("execute", { documents: [{ match: "**", commands }], ...extra });
    const add = [command("block.insert", { type: "divider" })];
    await Promise.all([..."abcdefghijkl", "a"].map((idempotencyKey) => changeset(all[0], add, { idempotencyKey })));
    expect((await documentIn(url, "other")).blocks.length).toBe(13);

    const rename = [command("doc.replace", { find: "peas", with: "beans" })];
    const { proposalId } = await changeset(all[1], rename, { propose: {} });
    const person = await reviewer(folder(), options);
    const { batchId } = await person.accept(proposalId);
    expect([await text(), await person.waiting()]).toEqual(["Sow beans", { waiting: [] }]);
    await all[2].run("other", [command("history.undo", { batchId })]);
    expect(await text()).toBe("Sow peas");
  });

  test("a save whose history entry cannot be written is not made", async () => {
    const { url, all, text } = await cluster();
    await all[0].content("doc");
    await query(url, "ALTER TABLE coscribe.retries ADD CONSTRAINT full_disk CHECK (false)");
    const attempt = () => all[0].attempt("doc", [swap("peas", "beans")], { idempotencyKey: "k" });
    expect((await attempt()).error).toMatchObject({ code: "SOURCE_UNAVAILABLE", retryable: true });
    expect([await text(), await query(url, "SELECT FROM coscribe.entries WHERE kind = 'edit'")]).toEqual([
      "Sow peas",
      [],
    ]);
    await query(url, "ALTER TABLE coscribe.retries DROP CONSTRAINT full_disk");
    expect([(await attempt()).replayed, await text()]).toEqual([undefined, "Sow beans"]);
  });

  test("a waiting doc_changes hears another instance, another program and a decision, also after its connection drops", async () => {
    const { url, options, all, instance } = await cluster();
    let { cursor } = await all[0].call("changes", { documentId: "doc" });
    const hearing = async (cause: () => Promise<unknown>) => {
      // Shorter than the interval at which a wait looks by itself.
      const waiting = all[0].call(
        "changes",
        { documentId: "doc", since: cursor, waitSeconds: 4.5 },
        AbortSignal.timeout(4000),
      );
      await eventually(async () =>
        expect(
          await query(
            url,
            "SELECT FROM pg_stat_activity WHERE query LIKE 'LISTEN%' AND pid <> pg_backend_pid() AND datname = current_database()",
          ),
        ).toHaveLength(1),
      );
      await cause();
      const result = await waiting;
      cursor = result.cursor;
      return result;
    };
    expect((await hearing(() => instance("other").run("doc", [swap("peas", "rye")]))).changes).toMatchObject([
      { after: "Sow rye" },
    ]);
    const outside = async () => {
      await query(
        url,
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query LIKE 'LISTEN%' AND datname = current_database()",
      );
      await putDocument(url, "doc", { title: "Garden", blocks: [p("a", "Sow oats")] });
    };
    expect((await hearing(outside)).changes).toMatchObject([{ after: "Sow oats" }]);
    const { proposalId } = await all[0].run("doc", [swap("oats", "kale")], { propose: {} });
    const accepted = await hearing(async () => (await reviewer(folder(), options)).accept(proposalId));
    expect(accepted.proposals).toMatchObject([{ proposalId, status: "accepted" }]);
  });

  test("an open room takes in another program's write without waiting for its next look", async () => {
    const { url } = await cluster();
    const source = Object.assign(await PostgresSource.open(url), { pollMs: 3_600_000 });
    const state = await PostgresState.open(await Postgres.open(url, "coscribe"), source.key);
    const owned = await OwnedRoom.open({ source, state, catalogs: catalogs() }, "doc", () => {});
    onTestFinished(async () => {
      for (const one of [owned, state, source]) await one.close();
    });
    await source.db.listener.watch("other", () => {});
    await putDocument(url, "doc", { title: "Plot", blocks: [p("a", "Sow peas")] });
    await eventually(() => expect(owned.room.page().title).toBe("Plot"));
  });

  test("documents are listed and searched, and a row that is no document is named", async () => {
    const { url, all } = await cluster();
    await all[0].run("Notes/100%_é", [command("markdown.insert", { markdown: "# Café 豌豆\n\nIt's \\\\ here" })], {
      create: true,
    });
    await putDocument(url, "broken", "{");
    const list = (words?: string) => all[1].call("list_documents", { query: words });
    expect(await list()).toMatchObject({
      documents: [{ title: "Café 豌豆" }, { title: "Garden" }],
      skipped: [{ id: "broken" }],
    });
    expect((await list("%_É")).documents).toMatchObject([{ id: "Notes/100%_é" }]);
    const found = async (words: string) =>
      (await all[2].call("search", { query: words })).results.map((hit: Loose) => hit.documentId);
    expect([await found("cafe"), await found("豌豆"), await found("peas'):* | !")]).toEqual([
      ["Notes/100%_é"],
      ["Notes/100%_é"],
      ["doc"],
    ]);
    await query(url, "DELETE FROM coscribe.documents WHERE id = 'doc'");
    expect(await found("peas")).toEqual([]);
  });

  test("a 2026 client's approval is asked for by one instance, honoured by another, and spent for all", async () => {
    const { options, all } = await cluster();
    const id = (await all[0].run("doc", [command("database.create", {})])).results[0].id;
    const lock = (locked: boolean) => ({ documentId: "doc", commands: [command("database.setLock", { id, locked })] });
    await all[0].call("execute", lock(true));
    const [one, two] = [(await hosted(folder(), options)).url, (await hosted(folder(), options)).url];
    const prefix = "io.modelcontextprotocol";
    const _meta = {
      [`${prefix}/protocolVersion`]: "2026-07-28",
      [`${prefix}/clientCapabilities`]: { elicitation: {} },
    };
    const headers = { "mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": "doc_execute" };
    const unlock = async (url: string, more = {}) => {
      const params = { name: "doc_execute", arguments: lock(false), _meta, ...more };
      return (await send(url, { headers, body: { jsonrpc: "2.0", id: 1, method: "tools/call", params } })).json()
        .result;
    };
    const answered = {
      requestState: (await unlock(one)).requestState,
      inputResponses: { approval: { action: "accept", content: { approve: true } } },
    };
    expect((await unlock(two, answered)).structuredContent.ok).toBe(true);
    await (await connectHttp(one)).call("doc_execute", lock(true));
    expect((await unlock(one, answered)).structuredContent.error.code).toBe("APPROVAL_REQUIRED");
  });

  test("behind a round-robin balancer a 2025 client edits and undoes, and a question that loses its way approves nothing", async () => {
    const { options, all, text } = await cluster();
    const id = (await all[0].run("doc", [command("database.create", {})])).results[0].id;
    const lock = (locked: boolean) => ({ documentId: "doc", commands: [command("database.setLock", { id, locked })] });
    await all[0].call("execute", lock(true));
    const start = async () => (await hosted(folder(), options)).url;
    const urls = [await start(), await start(), await start()];
    let turn = 0;
    const balancer = await service(({ method, headers }, response, body) =>
      request(urls[turn++ % 3] as string, { method, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode as number, answer.headers)),
      )
        .on("error", () => response.destroy())
        .end(body),
    );
    let asked = 0;
    const elicit = () => ({ action: "accept", content: { approve: ++asked > 0 } });
    const { client, call } = await connectHttp(balancer.url, { elicit });
    const { handle } = await call("doc_open", { documentId: "doc", write: true });
    await call("doc_execute", { handle, commands: [swap("peas", "rye")] });
    expect(await text()).toBe("Sow rye");
    await call("doc_execute", { handle, commands: [command("history.undo")] });
    expect(await text()).toBe("Sow peas");

    const locked = await documentIn(options.source.url, "doc");
    // The first instance holds the session. Any other cannot ask.
    turn = 1;
    expect([(await call("doc_execute", lock(false))).error.code, asked]).toEqual(["APPROVAL_REQUIRED", 0]);
    turn = 0;
    const givenUp = new AbortController();
    client.onerror = (error: Error) => /nothing was approved/.test(error.message) && givenUp.abort(error);
    const unlocking = client.callTool({ name: "doc_execute", arguments: lock(false) }, undefined, givenUp);
    await expect(unlocking).rejects.toThrow("Mcp-Session-Id");
    expect(asked).toBe(1);
    expect(await documentIn(options.source.url, "doc")).toEqual(locked);
  });

  test("coscribe serve keeps its rooms there, and a killed server's journal is recovered from another machine", async () => {
    const { url, all, text } = await cluster();
    const place = folder();
    const rooms = await serve({ ...place, env: { ...place.env, COSCRIBE_SOURCE: url } });
    const [ada, bo] = [await person(rooms, "doc"), await person(rooms, "doc", { user: "bo" })];
    ada.type("a", " today");
    await eventually(() => expect(bo.text("a")).toBe("Sow peas today"));
    expect((await all[0].attempt("doc", [swap("peas", "rye")])).error.code).toBe("STORED_WRITE_FORBIDDEN");
    await rooms.stop("SIGKILL");
    await all[0].run("doc", [swap("peas", "rye")]);
    expect(await text()).toBe("Sow rye today");
  });

  test("files may keep their state there, and a Postgres source may keep it in another database", async () => {
    const { options, text } = await cluster();
    const place = folder({ doc: { blocks: [p("a", "Sow peas")] } });
    const state = { kind: "postgres", url: await server().database() } as const;
    for (const source of [{ kind: "files", dir: place.dir } as const, options.source]) {
      const { batchId } = await agent(folder(), { source, state }).run("doc", [swap("peas", "rye")]);
      const { blocks } = await agent(folder(), { source, state }).run("doc", [command("history.undo", { batchId })]);
      expect(blocks[0].text).toBe("Sow peas");
    }
    expect(await text()).toBe("Sow peas");
    const stranger = agent(folder(), { source: { kind: "postgres", url: await server().database() }, state });
    expect((await stranger.call("list_documents")).error.message).toMatch(/another Postgres source/);
  });

  test("a database that is down, missing, closed to the user or too new says so, without the password", async () => {
    const { url } = await cluster();
    const failure = async (source: string) => {
      const { code, stderr } = await runBinary(
        ["list", "--source", `postgres:${source.replace("@", ":hunter2@")}`],
        folder().env,
      );
      expect(stderr).not.toContain("hunter2");
      return [code, JSON.parse(stderr).code];
    };
    expect(await failure(url.replace(/:\d+/, `:${await freePort()}`))).toEqual([5, "SOURCE_UNAVAILABLE"]);
    expect(await failure(`${url}_not`)).toEqual([10, "NOT_CONFIGURED"]);
    await query(url, "CREATE USER outsider");
    expect(await failure(url.replace("coscribe@", "outsider@"))).toEqual([10, "NOT_CONFIGURED"]);
    await query(url, "UPDATE coscribe.migrations SET version = 99");
    expect(await failure(url)).toEqual([5, "VERSION_SKEW"]);
  });
});
