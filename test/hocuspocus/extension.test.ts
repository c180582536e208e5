import { describe, expect, onTestFinished, test } from "vitest";
import * as Y from "yjs";
import { coscribeRooms } from "../../hocuspocus.js";
import { query } from "../../scripts/services.mjs";
import { joinRoom } from "../../sources/rooms/link.js";
import { defaultActor } from "../../src/request/access.js";
import { MESSAGE, readMessage } from "../../src/room/protocol/hocuspocus.js";
import { signTicket } from "../../src/room/protocol/tickets.js";
import { Postgres } from "../../src/state/postgres/connection.js";
import { MIGRATIONS } from "../../src/state/postgres/schema.js";
import { command as c, folder, type Loose, p } from "../support/folder.js";
import { GONE, notSaving, roomEditsCheck, strandedIn, textsIn } from "../support/lifecycle.js";
import { delayingProxy } from "../support/servers/delaying-proxy.js";
import { withEachHocuspocus } from "../support/servers/hocuspocus.js";
import { withPostgres } from "../support/servers/postgres.js";
import { randomId } from "../support/servers/scripted-room.js";
import { eventually, SECRET, sharedText, ticketFor } from "../support/servers/serve.js";
import { clustersOn, notes } from "./cluster.js";

const append = (text: string) => [c("text.insert", { id: "a", at: { after: "peas" }, text })];
const textOf = async (one: Loose, id: string) => (await one.content(id)).blocks[0].text;

test.each([
  [{ secret: "short" }, /secret/],
  [{ writeBack: 1 }, /writeBack/],
  [{ source: { kind: "files", dir: "." } }, /needs state/],
])("the options %j are refused at once", (options, message) => {
  const valid = { source: { kind: "postgres", url: "postgres://127.0.0.1/unused" }, secret: SECRET };
  expect(() => coscribeRooms({ ...valid, ...options } as Loose)).toThrow(message);
});

withPostgres((server) => {
  test("a room that an earlier release kept is migrated", async () => {
    const url = await server().database();
    await query(
      url,
      `CREATE SCHEMA coscribe; SET search_path = coscribe; ${MIGRATIONS[0]}
      CREATE TABLE migrations (family text PRIMARY KEY, version integer NOT NULL); INSERT INTO migrations VALUES ('coscribe', 1);
      INSERT INTO rooms VALUES ('doc', 'l', 0, 'blok2', 1, NULL, NULL, 0, '\\x0000')`,
    );
    await (await Postgres.open(url, "coscribe")).close();
    expect(await query(url, "SELECT document, format FROM coscribe.rooms")).toEqual([{ document: "doc", format: 2 }]);
  });

  withEachHocuspocus(({ hocuspocus, visitor }) => {
    const cluster = clustersOn(server, hocuspocus);

    test("an edit is durable when it is answered, and is written back into its block alone", async () => {
      const { id, node, instance, sql, body } = await cluster();
      const one = instance(await node());
      expect(await one.call("open", { documentId: id })).toMatchObject({ durability: "acknowledged" });
      const { cursor } = await one.call("changes", { documentId: id });
      const { delivery } = await one.run(id, append(" early"));
      expect(delivery).toMatchObject({ durable: true, pending: false, serverSequence: "2" });
      expect(await sql("SELECT sequence::int, actor FROM coscribe.room_updates WHERE document = $1")).toEqual([
        { sequence: 2, actor: "agent:local:test" },
      ]);
      await eventually(async () => expect(await body()).toContain("Sow peas early"));
      expect((await body()).split("\n").at(-1)).toBe(notes("").split("\n").at(-1));
      // The write-back does not pass for someone else's work.
      expect((await one.call("changes", { documentId: id, since: cursor })).changes).toEqual([]);
    });

    test("search finds what is typed before it is written back, from an instance that is in no room", async () => {
      const { id, node, instance, body } = await cluster();
      const room = await node({ writeBackMs: 60_000 });
      const [ada, one] = [await visitor(room, id), instance(room)];
      const query = `w${id}`;
      ada.type("a", ` ${query}`);
      const find = async (exact: boolean) => (await one.call("search", { query, exact })).results;
      await eventually(async () => expect(await find(false)).toMatchObject([{ documentId: id, blockId: "a" }]));
      expect(await find(true)).toMatchObject([{ documentId: id, count: 1, matches: [{ blockId: "a" }] }]);
      expect([ada.names(), await body()]).toEqual([[], notes("Sow peas")]);
    });

    test("an edit that Postgres does not take is seen by nobody, and lands once when it does", async () => {
      const { url, id, node, instance, logs } = await cluster();
      const room = await node();
      const [ada, one, giveUp] = [await visitor(room, id), instance(room), new AbortController()];
      await query(url, "ALTER TABLE coscribe.room_updates ADD CONSTRAINT full_disk CHECK (false) NOT VALID");
      const batch = { documentId: id, commands: append("!"), idempotencyKey: "k" };
      const first = one.call("execute", batch, giveUp.signal);
      await eventually(() => expect(JSON.stringify(logs)).toContain("full_disk"));
      giveUp.abort();
      expect([(await first).delivery, ada.text("a")]).toMatchObject([{ durable: false, pending: true }, "Sow peas"]);
      await query(url, "ALTER TABLE coscribe.room_updates DROP CONSTRAINT full_disk");
      expect(await instance(room).call("execute", batch)).toMatchObject({
        replayed: true,
        delivery: { durable: true },
      });
      await eventually(() => expect(ada.text("a")).toBe("Sow peas!"));
    });

    test("tickets are checked, and a reader cannot write", async () => {
      const { id, node, instance } = await cluster();
      const room = await node();
      const { SignJWT } = await import("jose");
      const expired = await new SignJWT({ user: "ada", doc: id, write: true, exp: 1 })
        .setProtectedHeader({ alg: "HS256", typ: "JWT" })
        .sign(Buffer.from(SECRET));
      const forged = await signTicket({ secret: SECRET.toUpperCase(), user: "ada", doc: id });
      for (const ticket of [expired, forged, await ticketFor("another"), "words"]) {
        const turnedAway = await visitor(room, id, { ticket });
        expect([turnedAway.refusals, turnedAway.ydoc.store.clients.size]).toEqual([["invalid-ticket"], 0]);
      }
      const reader = await visitor(room, id, { write: false });
      reader.type("a", " never");
      reader.provider.setAwarenessField("user", { name: "reader" });
      const ada = await visitor(room, id);
      await eventually(() => expect(ada.names()).toEqual(["reader"]));
      expect([ada.text("a"), await textOf(instance(room), id)]).toEqual(["Sow peas", "Sow peas"]);
    });

    test.each([
      ["malformed", () => Uint8Array.of(9, 9, 9)],
      [
        "built on nothing",
        () => {
          const ydoc = new Y.Doc();
          ydoc.getText("t").insert(0, "a");
          const had = Y.encodeStateVector(ydoc);
          ydoc.getText("t").insert(1, "b");
          return Y.encodeStateAsUpdate(ydoc, had);
        },
      ],
    ])("an update that is %s is rejected, and stays out of the journal", async (_, make) => {
      const { id, node, sql } = await cluster();
      const link = await joinRoom({
        url: `ws://127.0.0.1:${(await node()).port}`,
        protocol: "hocuspocus",
        ticket: () => ticketFor(id),
        request: {
          documentId: id,
          actor: defaultActor("ada", "test"),
          principal: "ada",
          clientName: "test",
          write: true,
        },
      });
      await expect(link.send({ id: randomId(), update: make() })).rejects.toMatchObject({
        code: "REJECTED",
        details: { reason: "invalid-update" },
      });
      expect(await sql("SELECT FROM coscribe.room_updates WHERE document = $1")).toEqual([]);
    });

    test("two nodes store at once, while the document is changed outside, and nothing is lost or doubled", async () => {
      const { id, node, body, sql } = await cluster();
      const people = [await visitor(await node(), id), await visitor(await node(), id)];
      for (let count = 0; count < 60; count++) {
        for (const [at, person] of people.entries()) person.type("a", "xy"[at] as string);
        if (count % 20 === 10)
          await sql("UPDATE coscribe.documents SET body = replace(body, 'Water', 'Water!') WHERE id = $1");
        await eventually(() => expect(people.map(({ provider }) => provider.unsyncedChanges)).toEqual([0, 0]));
      }
      await eventually(async () => {
        const [a, b] = JSON.parse(await body()).blocks.map(({ data }: Loose) => data.text[0].text);
        expect([[...a.slice(8)].sort().join(""), b]).toEqual(["x".repeat(60) + "y".repeat(60), "Water!!!"]);
        for (const person of people) expect([person.text("a"), person.text("b")]).toEqual([a, b]);
      });
    });

    test("an edit that an outside change overtakes is planned again, also if its node has yet to hear of it", async () => {
      const { id, node, put, instance, sql } = await cluster();
      const isEdit = (message: Buffer) => readMessage(message).kind === MESSAGE.sync && message.includes("che");
      const slow = await node({ writeBackMs: 60_000 });
      const way = await delayingProxy(() => slow.port, isEdit);
      const one = instance(way);
      way.meanwhile(async () => {
        await put(notes("Sow pears"));
        // Another node merges the change as it opens the room.
        await visitor(await node(), id);
      });
      const edit = [c("text.replace", { id: "a", range: { find: "peas" }, with: "peaches" })];
      expect((await one.attempt(id, edit)).error?.code).toBe("RANGE_NOT_FOUND");
      expect(await sql("SELECT outside FROM coscribe.room_updates WHERE document = $1")).toEqual([{ outside: true }]);
      await one.run(id, [c("text.replace", { id: "a", range: { find: "pears" }, with: "peaches" })]);
      expect(await textOf(one, id)).toBe("Sow peaches");
    });

    test("a change made while the room was closed is there on joining, and history goes on", async () => {
      const { id, node, put, instance, body } = await cluster();
      const room = await node({ writeBackMs: 60_000 });
      const one = instance(room);
      await one.run(id, append(" early"));
      await one.close();
      await room.stop();
      expect(await body()).toContain("Sow peas early");
      await put(notes("Now: Sow peas early"));
      const next = instance(await node());
      expect(await textOf(next, id)).toBe("Now: Sow peas early");
      await next.run(id, [c("history.undo")]);
      expect(await textOf(next, id)).toBe("Now: Sow peas");
    });

    test("a document that stops parsing is not overwritten, and gets the edits once it is mended", async () => {
      const { id, node, put, body, logs, instance, sql } = await cluster();
      const room = await node();
      const one = instance(room);
      await one.content(id);
      // The agent's connection will be closed, and only an open room hears of the mending before the next try.
      await visitor(room, id);
      await put("{ half");
      await one.run(id, append("!"));
      await eventually(() =>
        expect(logs).toContainEqual(expect.objectContaining({ message: expect.stringMatching(/paused/) })),
      );
      expect(await body()).toBe("{ half");
      await sql("UPDATE coscribe.rooms SET backlog = 1e9 WHERE document = $1");
      expect((await one.attempt(id, append("?"))).error.details).toMatchObject({ reason: "journal-full" });
      await put(notes("Sow peas", "Weed"));
      await eventually(async () => expect(await body()).toMatch(/Sow peas!".*Weed/s));
      await eventually(async () => expect((await one.attempt(id, append("?"))).ok).toBe(true));
    });

    /** Writes until the warnings are these. A node learns of an outside change at its next round. */
    const warns = (one: Loose, id: string, warnings: unknown) =>
      eventually(async () => expect((await one.run(id, append("!"))).warnings ?? []).toEqual(warnings));
    const DELETE = "DELETE FROM coscribe.documents WHERE id = $1";

    test("an agent is told why its edits are not saved, and no longer once they are", async () => {
      const { id, node, instance, sql, put, body } = await cluster();
      const one = instance(await node());
      await one.call("open", { documentId: id, write: true });
      await sql(DELETE);
      // Nobody has typed, so only the look can have found it.
      await eventually(async () =>
        expect(await sql("SELECT paused FROM coscribe.rooms WHERE document = $1")).toEqual([{ paused: GONE }]),
      );
      expect((await one.run(id, append(" early"))).warnings).toEqual(notSaving(GONE));
      await put(notes("Sow peas"));
      await eventually(async () => expect(await body()).toContain(" early"));
      await warns(one, id, []);
      await put("{");
      await warns(one, id, [{ code: "NOT_SAVING", message: expect.stringContaining("JSON") }]);
    });

    test("a room's edits go with a renamed document, and never to a new one of its id", async () => {
      const { url, id, node, instance, sql, put, body } = await cluster();
      const room = await node({ writeBackMs: 20_000 });
      const [ada, one, env] = [await visitor(room, id), instance(room), { ...folder().env, COSCRIBE_SOURCE: url }];
      await one.run(id, append(" early"));
      // A write-back that is merely not due yet is no fault.
      expect((await roomEditsCheck(env)).detail).not.toContain(id);
      await sql("UPDATE coscribe.documents SET id = id || ' archive' WHERE id = $1");
      await put({ blocks: [p("x", "Invoice for March")] });
      await eventually(() => expect(ada.refusals).toContain(4409));
      expect(await textOf(instance(room), `${id} archive`)).toBe("Sow peas early");

      await eventually(async () => expect(await textOf(one, id)).toBe("Invoice for March"));
      await one.run(id, [c("markdown.insert", { markdown: "Paid" })]);
      await sql(DELETE);
      await put({ blocks: [p("y", "Guest list")] });
      await eventually(async () => expect(await textOf(one, id)).toBe("Guest list"));
      expect([textsIn(JSON.parse(await body())), (await one.content(id)).blocks.length]).toEqual([["Guest list"], 1]);
      expect((await strandedIn(env)).filter(({ documentId }) => documentId === id)).toHaveLength(1);
    });

    test("a write-back is not put off by a database clock that steps back", async () => {
      const { id, node, instance, sql, body } = await cluster();
      await instance(await node({ writeBackMs: 60_000 })).run(id, append(" early"));
      await sql("UPDATE coscribe.rooms SET due_at = due_at + 3600000 WHERE document = $1");
      await eventually(async () => expect(await body()).toContain("Sow peas early"));
    });

    test("a document that cannot be read, or a room of another format, is not opened; a new one is made", async () => {
      const { id, node, instance, logs, sql, body } = await cluster("{ half");
      const room = await node();
      expect((await visitor(room, id)).refusals).toEqual(["unavailable"]);
      await sql("DELETE FROM coscribe.documents WHERE id = $1");
      const one = instance(room);
      await one.run(id, [c("markdown.insert", { markdown: "Fresh" })], { create: true });
      await eventually(async () => expect(await body()).toContain("Fresh"));
      await sql("UPDATE coscribe.rooms SET format = 3 WHERE document = $1");
      expect((await visitor(await node(), id)).refusals).toEqual(["unavailable"]);
      expect(logs.at(-1).reason).toContain("format 3");
      expect((await one.call("read", { documentId: "a\\b" })).error.code).toBe("INVALID_ARGS");
    });

    test("providers that were turned away in an outage come back by themselves", async () => {
      const { id, url, node } = await cluster(null);
      let down = true;
      const load = () =>
        down ? Promise.reject(new Error("Down.")) : { data: { blocks: [p("a", "Sow")] }, version: "1" };
      const source = { kind: "custom", name: id, source: { load, save: () => "stale" } };
      const room = await node({ source, state: { kind: "postgres", url } });
      const people = await Promise.all([visitor(room, id), visitor(room, id, { user: "bob" })]);
      expect(people.map(({ refusals }) => refusals[0])).toEqual(["unavailable", "unavailable"]);
      down = false;
      await eventually(() => expect(people.map((each) => each.text("a"))).toEqual(["Sow", "Sow"]));
    });

    test("a room that is seeded again turns its old replicas away", async () => {
      const { id, node, put, instance, sql } = await cluster();
      const room = await node();
      const [ada, one] = [await visitor(room, id), instance(room)];
      await one.content(id);
      await put({
        time: 1,
        version: "2.30.0",
        blocks: [{ id: "a", type: "paragraph", data: { text: "Other <b>peas</b>" } }],
      });
      await eventually(() => expect(ada.refusals).toContain(4409));
      ada.type("a", " old");
      await eventually(async () => expect(await textOf(one, id)).toBe("Other peas"));
      expect(await sql("SELECT FROM coscribe.room_updates WHERE document = $1")).toEqual([]);
    });

    test("typing that a dropped socket swallowed, and a host's own edit, reach the journal", async () => {
      const { id, node, body } = await cluster();
      const room = await node();
      const ada = await visitor(room, id);
      room.drop();
      ada.type("a", " one");
      await new Promise((resolve) => ada.provider.on("close", resolve));
      ada.type("a", " two");
      sharedText(
        room.documents.get(id) ?? (await eventually(() => room.documents.get(id) ?? Promise.reject())),
        "b",
      ).insert(5, " well");
      await eventually(async () => expect(await body()).toMatch(/Sow peas one two.*Water well/s));
      expect([ada.refusals, ada.closes]).toEqual([[], [1006]]);
    });

    test("other extensions are told whose an update is, and another node's is journalled once", async () => {
      const { id, node, sql } = await cluster();
      const seen: unknown[][] = [[], []];
      const nodes = seen.map((users) =>
        node({ extensions: [{ onChange: async ({ context }: Loose) => void users.push(context.coscribe?.user) }] }),
      );
      const [ada, bob] = [await visitor(await nodes[0], id), await visitor(await nodes[1], id, { user: "bob" })];
      ada.type("a", "!");
      await eventually(() => expect(bob.text("a")).toBe("Sow peas!"));
      bob.type("a", "?");
      await eventually(() =>
        expect(seen).toEqual([
          ["ada", undefined],
          [undefined, "bob"],
        ]),
      );
      const actors = await sql("SELECT actor FROM coscribe.room_updates WHERE document = $1 ORDER BY sequence");
      expect(actors).toEqual([{ actor: "ada" }, { actor: "bob" }]);
    });

    test("a node that has fallen behind a compaction reads the snapshot", async () => {
      const { id, node, instance, sql } = await cluster();
      const behind = instance(await node({ writeBackMs: 60_000 }));
      const one = instance(await node());
      await behind.content(id);
      await one.run(id, [c("text.insert", { id: "b", at: 0, text: "x".repeat(4_200_000) })]);
      await eventually(async () =>
        expect(await sql("SELECT FROM coscribe.room_updates WHERE document = $1")).toEqual([]),
      );
      await one.run(id, [c("block.delete", { id: "b" }), ...append("!")]);
      expect([await textOf(behind, id), await textOf(instance(await node()), id)]).toEqual(["Sow peas!", "Sow peas!"]);
    });

    test("files are written back too, with their rooms in Postgres", async () => {
      const { url, node } = await cluster();
      const place = folder({ notes: notes("Sow peas") });
      const room = await node({ source: { kind: "files", dir: place.dir }, state: { kind: "postgres", url } });
      const ada = await visitor(room, "notes");
      ada.type("a", " early");
      await eventually(() => expect(place.text("notes")).toBe(notes("Sow peas early")));
      place.write("notes", notes("Sow peas early", "Weed"));
      await eventually(() => expect(ada.text("b")).toBe("Weed"));
    });

    describe("instances on different nodes", () => {
      test("open, edit and undo on three, and each reads what was last written", async () => {
        const { id, node, instance } = await cluster();
        // Hocuspocus 4 holds broadcasts back for `flushDelay`.
        const slow = { writeBackMs: 60_000, flushDelay: 60_000 };
        const [left, right] = [await node(slow), await node(slow)];
        const all = [instance(left), instance(right), instance(left)] as const;
        const { handle } = await all[0].call("open", { documentId: id, write: true });
        const ada = await visitor(right, id);
        for (const word of [" one", " two", " three"]) {
          const edit = { handle, commands: append(word), idempotencyKey: word };
          const first = await all[1].call("execute", edit);
          expect(await all[0].call("read", { handle })).toMatchObject({ revision: first.revision });
          expect(await all[0].call("execute", edit)).toEqual({ ...first, replayed: true });
          const undo = await all[2].call("execute", { handle, commands: [c("history.undo")] });
          expect([undo.changed.updated, await textOf(all[1], id)]).toEqual([["a"], "Sow peas"]);
        }
        ada.type("a", "!");
        await eventually(() => expect(ada.provider.unsyncedChanges).toBe(0));
        expect(await textOf(all[0], id)).toBe("Sow peas!");
      });

      test("on stock nodes that are cut off from each other, calls fail retryably until the edit arrives", async () => {
        const { id, node, instance } = await cluster();
        const seed = Y.encodeStateAsUpdate((await visitor(await node(), id)).ydoc);
        const stock = () => hocuspocus({ onLoadDocument: async ({ document }) => Y.applyUpdate(document, seed) });
        const [left, right] = [await stock(), await stock()];
        for (const { stop } of [left, right]) onTestFinished(stop);
        const [writer, reader, undoer] = [instance(left), instance(right), instance(right)];
        await writer.run(id, [c("text.delete", { id: "a", range: { find: "Sow " } })]);
        const undo = () => undoer.attempt(id, [c("history.undo")]);
        for (const { error } of await Promise.all([reader.call("read", { documentId: id }), undo()]))
          expect(error).toMatchObject({ code: "ROOM_SYNC_TIMEOUT", retryable: true, details: { reason: "lagging" } });
        const waiting = undo();
        Y.applyUpdate(right.documents.get(id) as Y.Doc, Y.encodeStateAsUpdate(left.documents.get(id) as Y.Doc));
        expect([(await waiting).changed.updated, await textOf(reader, id)]).toEqual([["a"], "Sow peas"]);
      });
    });
  });
});
