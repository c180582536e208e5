import { describe, expect, it, onTestFinished, vi } from "vitest";
import { retiredKey } from "../../src/state/identity.js";
import type { IndexChange, Terms } from "../../src/state/search.js";
import { type Entry, type Head, type Intent, RETENTION, type Retry, type State } from "../../src/state/state.js";
import { newOwner } from "../../src/store/room-owner.js";

const owner = { principal: "ann", client: "test", handle: null, session: "s1" };
const key = { principal: "ann", documentId: "doc", key: "k" };
export const headAt = (counter: number): Head => ({
  counter,
  tag: `t${counter}`,
  digest: `d${counter}`,
  dialect: "blok2",
  snapshotAt: 1,
});

/** The save of batch `b<counter>`, which keeps the first byte and appends `text`. */
export function intentAt(counter: number, text = "x", kind: Entry["kind"] = "edit", reverts?: string): Intent {
  const batch = { id: `b${counter}`, root: reverts ?? `b${counter}`, reverts, owner };
  const entry = { kind, time: Date.now(), dialect: "blok2" as const, changes: null, batch };
  return { token: `i${counter}`, proof: "", head: headAt(counter), entry, patch: [[0, 1], text] };
}

const proposalOf = (id: string) => ({
  id,
  documentId: "doc",
  time: Date.now(),
  owner,
  author: { id: "ai", name: "AI" },
  dialect: "blok2" as const,
  changes: { blocks: [], page: [] },
});

async function save(state: State, intent: Intent) {
  expect(await state.beginSave("doc", headAt(intent.head.counter - 1), intent)).toBe(true);
  await state.endSave("doc", intent, "applied");
}

/** Gives `doc` a room of lineage `l` with one unwritten edit. */
async function openRoom({ rooms }: State) {
  const holder = newOwner(Date.now());
  const updates = [{ sequence: 2, bytes: Uint8Array.of(1), outside: false }];
  const base = { bytes: Buffer.from("A"), sequence: 1, removed: [] };
  const room = {
    lineage: "l",
    epoch: 0,
    dialect: "blok2" as const,
    sequence: 2,
    snapshot: Uint8Array.of(0),
    updates,
    base,
  };
  await rooms.create("doc", holder, room);
  return { room, lease: { documentId: "doc", token: holder.token } };
}

function skip(ms: number) {
  vi.setSystemTime(Date.now() + ms);
  onTestFinished(() => void vi.useRealTimers());
}

/** `fresh` makes an empty store, and returns a function that connects to it as another process would. */
export function stateContract(name: string, fresh: () => Promise<() => Promise<State>>) {
  const start = async () => {
    const connect = await fresh();
    const [one, two] = [await connect(), await connect()];
    onTestFinished(async () => void (await Promise.all([one.close(), two.close()])));
    expect(await one.observe("doc", undefined, headAt(1), Buffer.from("A"))).toBe(true);
    return { one, two };
  };

  describe(`state contract: ${name}`, () => {
    it("shares an epoch, and moves a head only from where the caller saw it", async () => {
      const { one, two } = await start();
      expect(two.epoch).toBe(one.epoch);
      expect(await two.observe("doc", undefined, headAt(2), Buffer.from("B"))).toBe(false);
      expect(await two.beginSave("doc", headAt(7), intentAt(8))).toBe(false);
      expect((await two.document("doc")).head).toEqual(headAt(1));
      expect(await two.lastBytes("doc")).toEqual(Buffer.from("A"));
    });

    it("keeps a head's basis and pins, whether it is inserted, observed or saved", async () => {
      const { one, two } = await start();
      const at = (counter: number): Head => ({
        ...headAt(counter),
        basis: "guess",
        pins: { ids: { a: `${counter}` } },
      });
      await one.observe("new", undefined, at(1), Buffer.from("A"));
      expect((await two.document("new")).head).toEqual(at(1));
      await one.observe("doc", headAt(1), at(2), Buffer.from("B"));
      expect((await two.document("doc")).head).toEqual(at(2));
      await save(one, { ...intentAt(3), head: { ...at(3), basis: "assumed" } });
      expect((await two.document("doc")).head).toEqual({ ...at(3), basis: "assumed" });
    });

    it.each([
      ["applied", 2, { ok: true }],
      ["aborted", 1, undefined],
      ["unknown", 1, null],
    ] as const)("holds one intent, and closes it once as %s", async (outcome, counter, result) => {
      const { one, two } = await start();
      const intent = { ...intentAt(2), retry: { ...key, hash: "h", result: { ok: true } } };
      expect(await one.beginSave("doc", headAt(1), intent)).toBe(true);
      expect(await two.beginSave("doc", headAt(1), intentAt(2))).toBe(false);
      expect(await two.observe("doc", headAt(1), headAt(2), Buffer.from("B"))).toBe(false);
      expect((await two.document("doc")).intent).toEqual(intent);
      await two.endSave("doc", intent, outcome);
      await one.endSave("doc", intent, "applied");
      expect(await one.document("doc")).toEqual({ head: headAt(counter) });
      expect((await one.retry(key))?.result).toEqual(result);
      expect(await one.entriesFrom("doc", 2)).toHaveLength(counter - 1);
      expect(String(await one.lastBytes("doc"))).toBe(counter === 2 ? "Ax" : "A");
    });

    it("finds what to undo and redo within a scope, and lets one caller claim it", async () => {
      const { one, two } = await start();
      const scope = { principal: "ann", client: "test" };
      for (const intent of [intentAt(2), intentAt(3), intentAt(4, "x", "undo", "b3")]) await save(one, intent);
      expect((await two.nextToRevert("doc", "undo", scope))?.batch?.id).toBe("b2");
      expect((await two.nextToRevert("doc", "redo", scope))?.batch?.id).toBe("b4");
      expect((await two.latestOf("b3"))?.kind).toBe("undo");
      for (const other of [{ principal: "bob" }, { client: "x" }, { handle: "h" }, { session: "s2" }])
        expect(await two.nextToRevert("doc", "undo", { ...scope, ...other })).toBeUndefined();
      expect((await Promise.all([one.markReverted("b2"), two.markReverted("b2")])).sort()).toEqual([false, true]);
      await save(one, intentAt(5));
      expect(await two.nextToRevert("doc", "redo", scope)).toBeUndefined();
    });

    it("keeps retry keys for a day, handles for a week and history for a month", async () => {
      const { one, two } = await start();
      const handle = {
        id: "h",
        principal: "ann",
        client: "c",
        documentId: "doc",
        mode: "auto",
        write: true,
        creates: false,
      } as const;
      await one.putHandle(handle);
      await one.putRetry({ ...key, hash: "h", result: {} });
      await save(one, intentAt(2));
      expect(await two.retry(key)).toBeDefined();
      for (const page of [{ next: "c:a" }, { next: "c:a" }]) await one.putCutPage("ann", "doc", page);
      expect([await two.cutPages("ann", "doc"), await two.cutPages("bob", "doc")]).toEqual([[{ next: "c:a" }], []]);
      expect(await two.retry({ ...key, principal: "bob" })).toBeUndefined();
      skip(RETENTION.retryMs + 1);
      expect([await two.retry(key), await two.handle("h")]).toEqual([undefined, handle]);
      expect(await two.cutPages("ann", "doc")).toEqual([]);
      skip(RETENTION.handleMs);
      expect(await two.handle("h")).toBeUndefined();
      skip(RETENTION.historyMs);
      await one.observe("other", undefined, headAt(1), Buffer.from("B"));
      expect([await two.entriesFrom("doc", 0), await two.lastBytes("doc")]).toEqual([[], undefined]);
      expect((await two.document("doc")).head?.counter).toBe(2);
    });

    it("drops the oldest entries past the limit in number", async () => {
      const { one } = await start();
      const last = RETENTION.entriesPerDocument + 10;
      for (let at = 2; at <= last; at++)
        await one.observe("doc", headAt(at - 1), headAt(at), Buffer.from("A"), intentAt(at).entry);
      const kept = await one.entriesFrom("doc", 0);
      expect([kept.length, kept.at(-1)?.counter]).toEqual([RETENTION.entriesPerDocument, last]);
    });

    it("drops the oldest entries past the limit in bytes, as soon as large ones arrive", async () => {
      const { one } = await start();
      const limit = vi.spyOn(RETENTION, "bytesPerDocument", "get").mockReturnValue(80_000 as never);
      onTestFinished(() => limit.mockRestore());
      const text = "語".repeat(RETENTION.bytesPerDocument / 8);
      for (let at = 2; at <= 8; at++) await save(one, intentAt(at, text));
      // Each takes over a third of the limit, and counts for a fifth.
      expect((await one.entriesFrom("doc", 0)).map((entry) => entry.counter)).toEqual([4, 5, 6, 7, 8]);
    });

    it("gives back each edit of a long block whole, while its entry is kept and after a crash", async () => {
      const { one, two } = await start();
      const limit = vi.spyOn(RETENTION, "entriesPerDocument", "get").mockReturnValue(2 as never);
      onTestFinished(() => limit.mockRestore());
      let data = { items: Array.from({ length: 4000 }, (_, at) => [{ text: `😀 ${at}` }]) };
      const editAt = (counter: number) => {
        const block = { id: "list", type: "list", parent: null, data, tunes: {}, meta: {} };
        const before = { block: { ...block, source: JSON.stringify(data) } };
        data = { items: data.items.toSpliced(counter * 500, counter % 3, [{ text: "😁" }]) };
        const intent = intentAt(counter);
        intent.entry.changes = { blocks: [{ id: "list", before, after: { block: { ...block, data } } }], page: [] };
        return intent;
      };
      const intents = [2, 3, 4, 5].map(editAt);
      for (const intent of intents.slice(0, -1)) await save(one, intent);
      await one.beginSave("doc", headAt(4), intents[3]);
      const { intent } = await two.document("doc");
      expect(JSON.stringify(intent).length).toBeLessThan(3000);
      await two.endSave("doc", intent as Intent, "applied");
      const kept = JSON.stringify((await two.entriesFrom("doc", 0)).map(({ changes }) => changes));
      expect(kept === JSON.stringify(intents.slice(-2).map(({ entry }) => entry.changes))).toBe(true);
    });

    it("keeps five pending proposals of any size, five decided ones, and displaced edits besides", async () => {
      const { one } = await start();
      const limit = vi.spyOn(RETENTION, "bytesPerDocument", "get").mockReturnValue(1000 as never);
      onTestFinished(() => limit.mockRestore());
      const proposal = { ...proposalOf("p"), reason: "x".repeat(2000) };
      const add = (n: number) => one.proposals.add({ ...proposal, id: `p${n}` });
      const reject = (n: number) => one.proposals.decide(`p${n}`, { status: "rejected", by: "bo" });
      for (let n = 1; n <= 6; n++) expect(await add(n)).toBe(n <= 5 ? "kept" : "full");
      for (let n = 1; n <= 5; n++) await reject(n);
      expect([await add(6), await reject(6)]).toEqual(["kept", true]);
      expect((await one.proposals.list("doc")).map(({ id }) => id)).toEqual(["p6", "p5", "p4", "p3", "p2"]);
      for (let n = 7; n <= 11; n++) await add(n);
      expect(await one.proposals.add({ ...proposal, id: "room", displaced: true })).toBe("kept");
    });

    it("keeps and forgets summaries", async () => {
      const { one, two } = await start();
      const summary = { stamp: "s", title: "T" };
      await one.putSummaries(
        new Map([
          ["a", summary],
          ["b", summary],
        ]),
      );
      await one.putSummaries(new Map([["a", undefined]]));
      expect([...(await two.summaries())]).toEqual([["b", summary]]);
    });

    const outgoing = (id: string) => ({
      id,
      update: new Uint8Array([1, 2]),
      documentId: "doc",
      actor: "agent",
      lineage: "l1",
      batchId: "b2",
    });
    const keyed = { ...key, hash: "h", result: { ok: true } };

    it("keeps a live batch's bytes until it is settled, and lets one process claim its key", async () => {
      const { one, two } = await start();
      expect(await one.live.claim(outgoing("op1"), intentAt(2).entry, keyed)).toBe(true);
      expect(await two.live.claim(outgoing("op2"), intentAt(3).entry, keyed)).toBe(false);
      expect(await two.live.outbox("doc", "agent")).toEqual([outgoing("op1")]);
      expect(await two.live.outbox("doc", "other")).toEqual([]);
      expect(await two.live.outbox("doc")).toEqual([outgoing("op1")]);
      await two.live.settle("op1", { delivery: { durable: true } });
      await one.live.settle("op1", "rejected");
      expect(await one.live.outbox("doc", "agent")).toEqual([]);
      expect((await one.retry(key))?.result).toEqual({ ok: true, delivery: { durable: true } });
    });

    it.each([
      ["rejected", undefined],
      ["reset", { ...keyed, result: null, reset: true }],
    ] as const)("takes a %s live batch out of the history, and settles its key", async (how, left) => {
      const { one, two } = await start();
      await one.live.claim(outgoing("op1"), intentAt(2).entry, keyed);
      await one.live.settle("op1", how);
      expect(await two.retry(key)).toEqual(left);
      expect(await two.live.claim(outgoing("op2"), intentAt(3, "", "undo", "b2").entry)).toBe(false);
    });

    it("settles the key of a live batch whose document has been renamed meanwhile", async () => {
      const { one, two } = await start();
      await one.live.claim(outgoing("op1"), intentAt(2).entry, keyed);
      expect(await one.identities.move("doc", "new", headAt(1))).toBe(true);
      await two.live.settle("op1", { delivery: { durable: true } });
      const retry = await one.retry({ ...key, documentId: "new" });
      expect(retry?.result).toEqual({ ok: true, delivery: { durable: true } });
    });

    it("lists the live batches and the saves after a time, oldest first", async () => {
      const { one, two } = await start();
      const entries = [2, 3, 4].map((n) => ({
        ...intentAt(n).entry,
        time: Date.now() + n * 1000,
        live: { lineage: "l" },
      }));
      for (const [index, entry] of entries.entries()) await one.live.claim(outgoing(`op${index}`), entry);
      const saved = intentAt(2);
      await save(one, { ...saved, entry: { ...saved.entry, batch: undefined, time: entries[2].time } });
      const later = await two.live.entriesAfter("doc", entries[0].time);
      expect(later.map(({ batch, live }) => (live ? batch?.id : "save"))).toEqual(["b3", "b4", "save"]);
      expect(await two.live.entriesAfter("other", 0)).toEqual([]);
    });

    it("keeps the first record of a live revision", async () => {
      const { one, two } = await start();
      await one.live.putRevision("doc", "r1", { parent: null, hashes: [["a", 1]] });
      await two.live.putRevision("doc", "r1", { parent: "r0", hashes: [] });
      expect(await two.live.revision("doc", "r1")).toEqual({ parent: null, hashes: [["a", 1]] });
      expect(await two.live.hasRevision("other", "r1")).toBe(false);
    });

    describe("the search index", () => {
      const put = (id: string, terms: Partial<Terms>): IndexChange => ({
        id,
        put: { stamp: "s1", digest: "d1" },
        content: { text: { title: id, passages: [] }, terms: { title: [], headings: [], body: [], ...terms } },
      });

      it("ranks titles over headings over body, and takes terms as they are", async () => {
        const { one, two } = await start();
        await one.search.apply([
          put("body", { body: ["pea", "or"] }),
          put("heading", { headings: ["pea"], body: ["豌豆"] }),
          put("title", { title: ["pea"], body: ["§a·b"] }),
          put("other", { body: ["peanut", "किताब"] }),
        ]);
        const find = (terms: string[], need: "all" | "any" = "all", prefixes?: string[]) =>
          two.search.find({ terms, need, prefixes }, 10);
        expect(await find(["pea"])).toEqual(["title", "heading", "body"]);
        expect(await two.search.find({ terms: ["pea"], need: "all" }, 1)).toEqual(["title"]);
        expect(await find(["pea", "or"])).toEqual(["body"]);
        expect((await find(["豌豆", "§a·b", "किताब"], "any")).sort()).toEqual(["heading", "other", "title"]);
        expect(await find(["a", "b", "豌", "कत"], "any")).toEqual([]);
        expect(await find(["pean"], "all", ["pean"])).toEqual(["other"]);
        expect(await find([])).toEqual([]);
      });

      it("replaces, restamps and removes a document, and tells others that it changed", async () => {
        const { one, two } = await start();
        const versions = new Set([await two.search.version()]);
        const apply = async (...changes: IndexChange[]) => {
          await one.search.apply(changes);
          versions.add(await two.search.version());
        };
        await apply(put("a", { body: ["old"] }), put("b", { body: ["old"] }), put("c", { body: ["old"] }));
        const broken = { stamp: "s2", digest: "d2", problem: "No JSON." };
        await apply(put("a", { body: ["new"] }), { id: "b", put: broken }, { id: "c", remove: true });
        await apply(
          { id: "a", restamp: { stamp: "s3", digest: "d1" } },
          { id: "b", restamp: { stamp: "s3", digest: "d1" } },
        );
        expect([...versions].map((version, _, [first]) => version - first)).toEqual([0, 1, 2, 3]);
        expect(Object.fromEntries(await two.search.entries())).toEqual({ a: { stamp: "s3", digest: "d1" }, b: broken });
        expect(await two.search.find({ terms: ["old"], need: "all" }, 9)).toEqual([]);
        expect(await two.search.find({ terms: ["new"], need: "all" }, 9)).toEqual(["a"]);
        const texts = await Promise.all(["a", "b", "c"].map((id) => two.search.text(id)));
        expect(texts).toEqual([{ title: "a", passages: [] }, undefined, undefined]);
      });
    });

    it("lets one holder into a lock at a time, also after a failure", async () => {
      const { one, two } = await start();
      await expect(one.lock("doc", () => Promise.reject(new Error("no")))).rejects.toThrow("no");
      let count = 0;
      const add = async () => {
        const seen = count;
        await new Promise(setImmediate);
        count = seen + 1;
      };
      await Promise.all([one, two, one, two].map((state) => state.lock("doc", add)));
      expect(count).toBe(4);
    });

    it("keeps proposals up to a limit, and decides each once, also through the entry that applies it", async () => {
      const { one, two } = await start();
      const add = (id: string, retry?: Retry) => one.proposals.add(proposalOf(id), retry);
      const retry = { ...key, hash: "h", result: {} };
      expect([await add("p0", retry), await add("again", retry)]).toEqual(["kept", "key taken"]);
      for (let n = 1; n < RETENTION.proposalsPerDocument; n++) await add(`p${n}`);
      expect(await add("over")).toBe("full");
      expect(await two.proposals.get("other", "p0")).toBeUndefined();

      const reject = (state: State) => state.proposals.decide("p0", { status: "rejected", by: "bo" });
      expect((await Promise.all([reject(one), reject(two)])).sort()).toEqual([false, true]);
      const { decision } = await one.feed.clock("doc");
      const intent = intentAt(2);
      Object.assign(intent.entry.batch ?? {}, { proposal: { id: "p1", proposedBy: "AI", acceptedBy: "bo" } });
      await save(one, intent);
      expect(await two.proposals.decidedAfter("doc", decision)).toMatchObject([
        { id: "p1", owner, status: "accepted", batchId: "b2" },
      ]);
      const ids = (await two.proposals.list("doc")).map(({ id }) => id);
      expect([ids[0], ...ids.slice(-2)]).toEqual(["p99", "p1", "p0"]);
      expect(await two.proposals.waiting()).toEqual([{ documentId: "doc", pending: 98 }]);
    });

    it("decides each change of a proposal once, and reopens those of a live batch that is lost", async () => {
      const { one, two } = await start();
      await one.proposals.add(proposalOf("p"));
      const selection = (...changeIds: string[]) => ({ changeIds, changes: [], total: 3 });
      const reject = (state: State, ...ids: string[]) =>
        state.proposals.decide("p", { status: "rejected", by: "bo", selection: selection(...ids) });
      const accept = (operation: string, ...ids: string[]) => {
        const { entry } = intentAt(2);
        const proposal = { id: "p", proposedBy: "AI", acceptedBy: "bo", selection: selection(...ids) };
        Object.assign(entry.batch ?? {}, { proposal });
        return one.live.claim(outgoing(operation), entry);
      };
      expect((await Promise.all([reject(one, "x"), reject(two, "x")])).sort()).toEqual([false, true]);
      expect(await one.proposals.decide("p", { status: "accepted", by: "bo" })).toBe(false);
      expect([await accept("op1", "x", "y"), await accept("op2", "y")]).toEqual([false, true]);
      expect(await two.proposals.waiting()).toEqual([{ documentId: "doc", pending: 1 }]);
      await reject(two, "z");
      const told = async () =>
        (await two.proposals.decidedAfter("doc", 0)).map(({ status, pendingChanges }) => `${status} ${pendingChanges}`);
      expect([await told(), await two.proposals.waiting()]).toEqual([["rejected 2", "accepted 1", "rejected 0"], []]);

      await one.live.settle("op2", "reset");
      expect(await told()).toEqual(["rejected 2", "rejected 1"]);
      expect([await reject(two, "z"), await reject(two, "y")]).toEqual([false, true]);
    });

    it("wakes a watcher in another process once an entry can be read, and keeps feed snapshots", async () => {
      const { one, two } = await start();
      const { entry } = await two.feed.clock("doc");
      const seen: Promise<number>[] = [];
      onTestFinished(
        await two.feed.watch("doc", () => void seen.push(two.feed.clock("doc").then((clock) => clock.entry))),
      );
      await save(one, intentAt(2));
      await vi.waitFor(async () => expect(await seen.at(-1)).toBeGreaterThan(entry));
      const until = (await seen.at(-1)) ?? 0;
      await save(one, intentAt(3));
      expect((await two.feed.entriesAfter("doc", entry, until)).map(({ batch }) => batch?.id)).toEqual(["b2"]);

      await one.feed.putSnapshot("doc", "r1", null, "whole");
      await one.feed.putSnapshot("doc", "r1", "r0", "part");
      expect(await two.feed.snapshot("doc", "r1")).toEqual({ parent: null, body: "whole" });
      expect([await two.feed.hasSnapshot("doc", "r1"), await two.feed.hasSnapshot("other", "r1")]).toEqual([
        true,
        false,
      ]);
    });

    it("notes a document's file, and finds it by that, by its bytes or as gone", async () => {
      const { one, two } = await start();
      const found = async (digest: string, origin?: string) =>
        (await two.identities.candidates(digest, origin)).map(({ id }) => id);
      await one.identities.note("doc", headAt(2), { origin: "stale" });
      expect([await found("d1"), await found("other"), await found("other", "stale")]).toEqual([["doc"], [], []]);
      await one.identities.note("doc", headAt(1), { origin: "f" });
      expect(await found("other", "f")).toEqual(["doc"]);
      await one.identities.note("doc", headAt(1), { origin: "f", gone: true });
      expect(await two.identities.candidates("other", undefined)).toEqual([
        { id: "doc", head: { ...headAt(1), origin: "f", gone: true }, notedAt: expect.any(Number) },
      ]);
      expect(await two.identities.goneSince(0)).toEqual([{ id: "doc", notedAt: expect.any(Number) }]);
      expect(await two.identities.goneSince(Date.now() + 1)).toEqual([]);
      await one.identities.note("doc", headAt(1), {});
      expect(await two.document("doc")).toEqual({ head: headAt(1) });
    });

    it("moves all that it keeps of a document, once, and only to a free id", async () => {
      const { one, two } = await start();
      const { lease, room } = await openRoom(one);
      const intent = { ...intentAt(2), retry: { ...key, hash: "h", result: { ok: true } } };
      await one.beginSave("doc", headAt(1), intent);
      expect(await two.identities.move("doc", "new", headAt(1))).toBe(false);
      await one.endSave("doc", intent, "applied");
      await one.proposals.add(proposalOf("p"));
      await one.feed.putSnapshot("doc", "r", null, "whole");
      await one.observe("taken", undefined, headAt(1), Buffer.from("T"));
      const keptUnder = async (documentId: string) => ({
        head: (await two.document(documentId)).head,
        bytes: (await two.lastBytes(documentId))?.toString(),
        entries: (await two.entriesFrom(documentId, 0)).map((entry) => entry.documentId),
        retry: (await two.retry({ ...key, documentId }))?.documentId,
        proposal: (await two.proposals.get(documentId, "p"))?.documentId,
        snapshot: await two.feed.hasSnapshot(documentId, "r"),
        updates: (await two.rooms.load(documentId))?.updates,
      });
      const move = (state: State, to: string, counter = 2) => state.identities.move("doc", to, headAt(counter));
      expect([await move(one, "taken"), await move(one, "new", 1)]).toEqual([false, false]);
      expect((await Promise.all([move(one, "new"), move(two, "new")])).sort()).toEqual([false, true]);
      expect(await keptUnder("doc")).toEqual({ entries: [], snapshot: false });
      expect(await keptUnder("new")).toEqual({
        head: headAt(2),
        bytes: "Ax",
        entries: ["new"],
        retry: "new",
        proposal: "new",
        snapshot: true,
        updates: room.updates,
      });
      expect(await two.rooms.withLineage("l")).toEqual({ documentId: "new", owner: null, lineage: "l", lags: true });
      expect(await one.rooms.renew(lease)).toBe(false);

      const retired = retiredKey("new");
      await one.identities.move("new", retired, headAt(2));
      expect(await two.document(retired)).toEqual({ head: { ...headAt(2), gone: true } });
      await one.identities.move(retired, "doc", headAt(2));
      expect(await two.document("doc")).toEqual({ head: headAt(2) });
    });

    it("lets only a room's owner say why it is paused, and drops a room only as it was seen", async () => {
      const { one, two } = await start();
      const { lease } = await openRoom(one);
      const paused = async () => (await two.rooms.active()).map((room) => room.paused);
      await one.rooms.pause(lease, "The disk is full.");
      await two.rooms.pause({ ...lease, token: "another" }, undefined);
      expect(await paused()).toEqual(["The disk is full."]);
      await one.rooms.pause(lease, undefined);
      expect(await paused()).toEqual([undefined]);
      expect([await two.rooms.drop("l", 1), await two.rooms.drop("other", 2)]).toEqual([false, false]);
      expect(await two.rooms.drop("l", 2)).toBe(true);
      expect([await paused(), await one.rooms.load("doc"), await one.rooms.withLineage("l")]).toEqual([
        [],
        undefined,
        undefined,
      ]);
    });
  });
}
