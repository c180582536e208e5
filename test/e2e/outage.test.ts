import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { query } from "../../scripts/services.mjs";
import { command, folder, type Loose, p } from "../support/folder.js";
import { gate, hostedBinary, send, toolCall } from "../support/servers/http.js";
import { documentIn, putDocument, withOwnPostgres } from "../support/servers/postgres.js";

const [CLIENTS, DOCUMENTS] = [20, 8];
// The short form has the same faults, with fewer writes between them.
const WRITES = process.env.COSCRIBE_LONG ? 2000 : 500;

withOwnPostgres((server) => {
  test("keyed writes land exactly once while instances are killed and Postgres restarts", async () => {
    const url = await server().database();
    const check = join(folder().root, "allow.mjs");
    writeFileSync(check, "export default async () => true;");
    const flags = ["--authorize", check, "--rate-limit", "1000000", "--max-concurrent", "100", "--max-handles", "20"];
    const start = () => hostedBinary(flags, { COSCRIBE_SOURCE: url, COSCRIBE_DATA_DIR: folder().dataDir });
    const instances = await Promise.all([start(), start(), start()]);

    let turn = 0;
    /** One call through a round-robin balancer. A dead instance gives no answer. */
    const call = (name: string, args: object): Promise<Loose> =>
      send(instances[turn++ % 3]?.url as string, { body: toolCall(name, args) }).then(
        ({ raw }) => JSON.parse(raw.slice(raw.indexOf("{"))).result.structuredContent,
        () => undefined,
      );
    await call("doc_list_documents", {});
    const ids = Array.from({ length: DOCUMENTS }, (_, at) => `d${at}`);
    for (const id of ids) await putDocument(url, id, { blocks: [p("a", "Marks:")] });

    const errors: Loose[] = [];
    const refused = gate();
    const restarts: Promise<void>[] = [];
    const kill = (at: number) => {
      // An instance that is still starting after its last kill is killed once it is up.
      restarts[at] = Promise.resolve(restarts[at]).then(async () => {
        await instances[at]?.stop("SIGKILL");
        instances[at] = await start();
      });
      return restarts[at];
    };
    const restart = async () => {
      await server().stop();
      await refused.opened;
      await server().start();
    };
    const plan = new Map([
      [(WRITES * 15) / 100, () => kill(0)],
      [(WRITES * 35) / 100, () => kill(1)],
      [(WRITES * 50) / 100, restart],
      [(WRITES * 70) / 100, () => kill(2)],
      [(WRITES * 85) / 100, () => kill(0)],
    ]);
    const faults: unknown[] = [];
    const batches = new Set<string>();
    let unanswered = 0;

    const client = async (_: unknown, number: number) => {
      const { handle } = await call("doc_open", { documentId: ids[number % DOCUMENTS], write: true });
      for (let count = 0; count < WRITES / CLIENTS; count++) {
        const mark = `~${number}.${count}~`;
        const args = {
          handle,
          commands: [command("text.insert", { id: "a", at: 0, text: mark })],
          idempotencyKey: mark,
        };
        let result = await call("doc_execute", args);
        for (; !result?.ok; result = await call("doc_execute", args)) {
          if (!result) unanswered++;
          else {
            expect(result.error).toMatchObject({ code: "SOURCE_UNAVAILABLE", retryable: true });
            if (errors.push(result.error) > CLIENTS) refused.open();
          }
        }
        expect(result.delivery.durable).toBe(true);
        faults.push(plan.get(batches.add(result.batchId).size)?.());
      }
    };
    await Promise.all(Array.from({ length: CLIENTS }, client));
    await Promise.all(faults);

    const marks = JSON.stringify(await Promise.all(ids.map((id) => documentIn(url, id)))).match(/~\d+\.\d+~/g) ?? [];
    expect([marks.length, new Set(marks).size]).toEqual([WRITES, WRITES]);
    const logged = await query(url, "SELECT batch FROM coscribe.entries WHERE kind = 'edit'");
    expect(logged.map(({ batch }: Loose) => batch).sort()).toEqual([...batches].sort());
    expect(unanswered).toBeGreaterThan(0);
    for (const { message, hint } of errors)
      expect(`${message} ${hint}`).toMatch(/^Postgres is unavailable: \w.*idempotencyKey/);
  }, 240_000);
});
