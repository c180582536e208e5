import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { coscribeRooms } from "../../hocuspocus.js";
import { hasPgBouncer, query, startPgBouncer } from "../../scripts/services.mjs";
import { PostgresSource } from "../../sources/postgres.js";
import { Postgres } from "../../src/state/postgres/connection.js";
import { SharedJournal } from "../../src/state/postgres/journal.js";
import { PostgresState } from "../../src/state/postgres/state.js";
import { sourceContract } from "../contract/source.js";
import { stateContract } from "../contract/state.js";
import { agent } from "../support/agent.js";
import { cli } from "../support/cli.js";
import { command, folder, type Loose, p } from "../support/folder.js";
import { reviewer } from "../support/reviewer.js";
import { hocuspocus, joining, visitor } from "../support/servers/hocuspocus.js";
import { gate } from "../support/servers/http.js";
import { documentIn, putDocument, withPostgres } from "../support/servers/postgres.js";
import { eventually, SECRET } from "../support/servers/serve.js";

const swap = (find: string, word: string) => command("text.replace", { id: "a", range: { find }, with: word });
const garden = (text: string) => ({ blocks: [p("a", text)] });
const on = (url: string) => ({ source: { kind: "postgres", url } }) as const;

async function open(url: string, timing = {}) {
  const db = await Postgres.open(url, "coscribe", timing);
  onTestFinished(() => db.close());
  return db;
}

/** Takes the lock `doc`, and writes a row under it when told to go on. */
async function hold(db: Postgres) {
  const [taken, resumed] = [gate(), gate()];
  const done = db.lock("doc", async () => {
    taken.open();
    await resumed.opened;
    await db.run("INSERT INTO nonces VALUES ('held', 0)");
  });
  await Promise.race([taken.opened, done]);
  return (): Promise<void> => {
    resumed.open();
    return done;
  };
}

withPostgres((server) => {
  test("a silent holder keeps its lock until another process has waited for it, and then can write nothing", async () => {
    const url = await server().database();
    const timing = { waitMs: 50, silenceMs: 1 };
    const [holder, patient, other] = [
      await open(url, timing),
      await open(url, { waitMs: 50 }),
      await open(url, timing),
    ];
    const finish = await hold(holder);
    await expect(patient.lock("doc", async () => {})).rejects.toThrow("held this document for too long");
    await finish();
    await query(url, "DELETE FROM coscribe.nonces");

    const finishLate = await hold(holder);
    await other.lock("doc", async () => {});
    await expect(finishLate()).rejects.toMatchObject({ code: "SOURCE_UNAVAILABLE" });
    expect(await query(url, "SELECT FROM coscribe.nonces")).toEqual([]);
  });

  describe.skipIf(!hasPgBouncer)("through PgBouncer (on Debian: apt-get install pgbouncer)", () => {
    let pooler: Loose;
    // With one session for a database, whatever is left in it shows, and whatever needs two at once hangs.
    beforeAll(async () => {
      pooler = await startPgBouncer(server(), { size: 1 });
    });
    afterAll(() => pooler.remove());

    async function database() {
      const direct: string = await server().database();
      await (await Postgres.open(direct, "coscribe")).close();
      await putDocument(direct, "doc", garden("Sow peas"));
      const text = async () => (await documentIn(direct, "doc")).blocks[0].data.text[0].text;
      return { direct, pooled: pooler.through(direct) as string, text };
    }

    /** What the pooler's next client finds in its session. */
    const session = (url: string) =>
      query(
        url,
        `SELECT pg_backend_pid() AS pid, array(SELECT name::text FROM pg_settings WHERE source = 'session') AS settings,
          (SELECT count(*) FROM pg_prepared_statements) AS prepared, (SELECT count(*) FROM pg_listening_channels()) AS channels,
          (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()) AS locks`,
      );

    let schemas = 0;
    let shared: Promise<string> | undefined;
    stateContract("Postgres behind a pooler", async () => {
      shared ??= server().database();
      const [url, schema] = [pooler.through(await shared), `state${++schemas}`];
      return async () => PostgresState.open(await Postgres.open(url, schema), "source");
    });

    sourceContract("Postgres behind a pooler", async () => {
      const url = pooler.through(await server().database());
      const source = await PostgresSource.open(url);
      onTestFinished(() => source.close());
      const state = await PostgresState.open(source.db, source.key);
      return { source, state, put: (id, document) => putDocument(url, id, document) };
    });

    test("the host's other clients keep their tables and find nothing of ours in their session", async () => {
      const url = pooler.through(await server().database());
      await query(url, "CREATE TABLE customers (name text)");
      const before = await session(url);
      expect((await cli(["list", "--source", url], folder().env)).code).toBe(0);
      expect(await query(url, "SELECT * FROM customers")).toEqual([]);

      await putDocument(url, "doc", garden("Sow peas"));
      const one = agent(folder(), on(url));
      const { cursor } = await one.call("changes", { documentId: "doc" });
      const waiting = one.call("changes", { documentId: "doc", since: cursor, waitSeconds: 20 });
      await agent(folder(), on(url), "other").run("doc", [swap("peas", "rye")], { idempotencyKey: "k" });
      await waiting;
      const finish = await hold(await open(url));
      expect(await session(url)).toEqual(before);
      await finish();
    });

    test("instances that start together migrate once", async () => {
      const wide = await startPgBouncer(server(), { size: 4 });
      onTestFinished(wide.remove);
      const direct = await server().database();
      await Promise.all([direct, ...Array(4).fill(wide.through(direct))].map((url) => open(url)));
    });

    test("many writers, direct and pooled, take turns at one document", async () => {
      const { direct, pooled, text } = await database();
      const insert = (mark: string) => [command("text.insert", { id: "a", at: 0, text: mark })];
      const writers = [direct, direct, ...Array(10).fill(pooled)].map((url) => agent(folder(), on(url)));
      await Promise.all(writers.map((one, at) => one.run("doc", insert(`<${at}>`), { idempotencyKey: `k${at}` })));
      expect(new Set((await text()).match(/<\d+>/g)).size).toBe(writers.length);
      expect(await query(direct, "SELECT FROM coscribe.settings WHERE name LIKE 'lease%'")).toEqual([]);
    });

    test("more holders than connections, each with a lock inside its lock, all finish", async () => {
      const db = await open((await database()).pooled);
      const all = gate();
      let [inside, count] = [0, 0];
      const add = async () => {
        const seen = count;
        await db.lock("shared", () => db.run("SELECT 1"));
        count = seen + 1;
      };
      const holder = (_: unknown, at: number) =>
        db.lock(`own ${at}`, async () => {
          if (++inside === 15) all.open();
          await all.opened;
          await db.lock("shared", add);
        });
      await Promise.all(Array.from({ length: 15 }, holder));
      expect(count).toBe(15);
    });

    test.each([
      ["pooled", "pooled"],
      ["pooled", "direct"],
      ["direct", "pooled"],
    ] as const)("a %s holder keeps a %s one out", async (first, second) => {
      const urls = await database();
      const other = await open(urls[second], { waitMs: 100 });
      const finish = await hold(await open(urls[first]));
      await expect(other.lock("doc", async () => {})).rejects.toThrow("held this document for too long");
      await finish();
      await other.lock("doc", async () => {});
    });

    test.each([
      ["pooled", -60_000],
      ["direct", -60_000],
      ["pooled", 3_600_000],
    ] as const)("a %s process takes a lease dated %d ms off, whose holder can write no more", async (way, off) => {
      const urls = await database();
      const finish = await hold(await open(urls.pooled, { leaseMs: 600_000 }));
      const redate = "UPDATE coscribe.settings SET value = split_part(value, ' ', 1) || $1 WHERE name LIKE 'lease%'";
      await query(urls.direct, redate, [` ${Date.now() + off}`]);
      await (await open(urls[way])).lock("doc", async () => {});
      await expect(finish()).rejects.toThrow("another took its lock");
      expect(await query(urls.direct, "SELECT FROM coscribe.nonces")).toEqual([]);
    });

    test("a holder renews its lease, and keeps one that lapsed while nobody wanted it", async () => {
      const { direct, pooled } = await database();
      const finish = await hold(await open(pooled, { leaseMs: 40 }));
      const lease = () => query(direct, "SELECT value FROM coscribe.settings WHERE name LIKE 'lease%'");
      await query(
        direct,
        "UPDATE coscribe.settings SET value = split_part(value, ' ', 1) || ' 0' WHERE name LIKE 'lease%'",
      );
      await eventually(async () => expect((await lease())[0].value).not.toMatch(/ 0$/));
      await finish();
    });

    test("the intent for another source's save is committed while the lock is held", async () => {
      const { direct, pooled } = await database();
      let seen: Loose;
      let data: unknown = garden("Sow peas");
      const source = {
        load: () => ({ data, version: seen ? 2 : 1 }),
        async save(_id: string, next: unknown) {
          const [{ name }] = await query(
            direct,
            "SELECT nspname AS name FROM pg_namespace WHERE nspname ~ '^coscribe_'",
          );
          const sql = `SELECT intent IS NOT NULL AS intent, EXISTS (SELECT FROM ${name}.settings WHERE name LIKE 'lease%') AS locked`;
          [seen, data] = [await query(direct, `${sql} FROM ${name}.heads`), next];
          return { version: 2 };
        },
      } as const;
      await agent(folder(), { source: { kind: "custom", source }, state: { kind: "postgres", url: pooled } }).run(
        "doc",
        [swap("peas", "rye")],
      );
      expect(seen).toEqual([{ intent: true, locked: true }]);
    });

    test("a watcher hears of another program's write, a proposal and its rejection", async () => {
      const { direct, pooled } = await database();
      const heard = vi.fn();
      await (await open(pooled)).listener.watch("doc", heard);
      const hearing = async <T>(cause: () => Promise<T>) => {
        heard.mockClear();
        const result = await cause();
        await eventually(() => expect(heard).toHaveBeenCalled());
        return result;
      };
      const one = agent(folder(), on(pooled));
      await hearing(() => one.content("doc"));
      const { proposalId } = await hearing(() => one.run("doc", [swap("peas", "rye")], { propose: {} }));
      await hearing(async () => (await reviewer(folder(), on(pooled))).reject(proposalId));
      await hearing(() => putDocument(direct, "doc", garden("Sow oats")));
    });

    test("a room node journals, writes back and merges, and an append waits for a lease on its gate", async () => {
      const { direct, pooled, text } = await database();
      const node = await hocuspocus({
        extensions: [coscribeRooms({ ...on(pooled), secret: SECRET, writeBackMs: 30, log() {} })],
      });
      onTestFinished(node.stop);
      const [ada, one] = [await visitor(node, "doc"), agent(folder(), { ...joining(node.port), ...on(pooled) })];
      await one.run("doc", [swap("peas", "rye")]);
      await eventually(async () => expect(await text()).toBe("Sow rye"));
      await putDocument(direct, "doc", garden("Sow oats"));
      await eventually(() => expect(ada.text("a")).toBe("Sow oats"));

      const [{ lineage }] = await query(direct, "SELECT lineage FROM coscribe.rooms");
      const hasty = new SharedJournal(await open(direct, { waitMs: 100 }));
      const append = () => hasty.append({ documentId: "doc", lineage }, new Uint8Array([0, 0]), undefined, 30);
      await new SharedJournal(await open(pooled)).holding("doc", () => expect(append()).rejects.toThrow("too long"));
      expect(await append()).toEqual({ sequence: expect.any(Number), paused: null });
    });

    test("doctor names the pooler, and statement mode is refused with the session untouched", async () => {
      const { direct, pooled } = await database();
      const doctor = async (url: string) => (await cli(["doctor", "--network", "--source", url], folder().env)).stdout;
      expect(await doctor(pooled)).toMatch(/ok +source database +Postgres \d+ behind a pooler/);
      expect(await doctor(direct)).not.toContain("pooler");

      const strict = await startPgBouncer(server(), { mode: "statement", size: 1 });
      onTestFinished(strict.remove);
      const url = strict.through(direct);
      const { code, stderr } = await cli(["list", "--source", url], folder().env);
      expect([code, stderr]).toEqual([10, expect.stringContaining("statement mode")]);
      expect(await doctor(url)).toMatch(/fail +source database .*statement mode/);
      expect(await query(url, "SHOW search_path")).toEqual([{ search_path: '"$user", public' }]);
    });
  });
});
