import { describe, expect, test } from "vitest";
import { editing } from "../support/agent.js";
import { everything } from "../support/everything.js";
import { command, type Loose } from "../support/folder.js";
import { actionGenerators, pick, randomCommand, seeded } from "../support/random-commands.js";
import { editingLive } from "../support/servers/memory-room.js";

const RUNS = 6 * Number(process.env.COSCRIBE_TEST_RUNS ?? 1);

/** No dangling cell, column, row or option, told from what an agent reads. */
function expectWhole(rows: Loose[], why: string) {
  const under = (id: string) => rows.filter((row) => row.parentId === id);
  for (const { id, type, data } of rows) {
    if (type === "table") {
      expect(
        data.content
          .flat()
          .flatMap((cell: Loose) => cell.blocks)
          .sort(),
        why,
      ).toEqual(
        under(id)
          .map((row) => row.id)
          .sort(),
      );
      expect(new Set(data.content.map((cells: Loose[]) => cells.map((cell) => cell.id).join())).size, why).toBe(1);
      const covered = data.content
        .flat()
        .reduce((sum: number, cell: Loose) => sum + (cell.rowspan ?? 1) * (cell.colspan ?? 1) - 1, 0);
      expect(data.content.flat().filter((cell: Loose) => cell.mergedInto).length, why).toBe(covered);
    }
    if (type === "column_list") expect(under(id).filter((row) => row.type === "column").length, why).toBeGreaterThan(1);
    for (const row of type === "database" ? under(id) : []) {
      for (const [key, value] of Object.entries(row.data.properties).filter(([, held]) => held !== null)) {
        const property = data.schema.find((one: Loose) => one.id === key);
        expect(property, why).toBeDefined();
        if (property.config)
          expect(
            property.config.options.map((option: Loose) => option.id),
            why,
          ).toEqual(expect.arrayContaining([value].flat()));
      }
    }
  }
}

describe.each([
  ["stored", editing],
  ["live", editingLive],
] as const)("random actions, %s", (_mode, open) => {
  async function history(seed: number) {
    const [random, session] = [seeded(seed), open(everything)];
    const [states, batchIds] = [[await session.content()], [] as string[]];
    for (let step = 0; step < 16; step++) {
      const made = randomCommand(
        { random, rows: states.at(-1)?.blocks ?? [], dialect: "blok2" },
        step % 4 === 3 ? undefined : actionGenerators,
      );
      const result = await session.attempt(made);
      const [now, why] = [await session.content(), `seed ${seed}: ${JSON.stringify(made)}`];
      expect(result.error?.code, why).not.toBe("TOOL_ACTION_FAILED");
      expectWhole(now.blocks, why);
      if (result.batchId) batchIds.push(result.batchId) && states.push(now);
      else expect(now, why).toEqual(states.at(-1));
    }
    return { random, session, states, batchIds };
  }

  test("leave nothing dangling, and undo and redo walk through the same states", async () => {
    for (let seed = 0; seed < RUNS; seed++) {
      const { session, states } = await history(seed);
      for (const state of states.slice(0, -1).reverse())
        expect(await session.undo().then(session.content), `seed ${seed}`).toEqual(state);
      for (const state of states.slice(1))
        expect(await session.redo().then(session.content), `seed ${seed}`).toEqual(state);
    }
  });

  test("undone out of order, leave nothing dangling or answer CONFLICT", async () => {
    for (let seed = 100; seed < 100 + RUNS; seed++) {
      const { random, session, batchIds } = await history(seed);
      for (const _ of batchIds) {
        const { error } = await session.attempt(command("history.undo", { batchId: pick(random, batchIds) }));
        expect(error?.code ?? "CONFLICT").toMatch(/^(CONFLICT|NOTHING_TO_UNDO)$/);
        expectWhole((await session.content()).blocks, `seed ${seed}`);
      }
    }
  });
});
