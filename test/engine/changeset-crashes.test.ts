import { readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, it, onTestFinished, vi } from "vitest";
import { SqliteProposals } from "../../src/state/sqlite/proposals.js";
import { SqliteState } from "../../src/state/sqlite/state.js";
import { agent } from "../support/agent.js";
import { command, type Folder, folder, type Loose, p } from "../support/folder.js";
import { filesIn } from "../support/lifecycle.js";
import { reviewer } from "../support/reviewer.js";

afterEach(() => vi.restoreAllMocks());

const markdown = true;
/** Every call by which a changeset makes something last. A file is renamed into place between the first two. */
const WRITES: [object, string[]][] = [
  [SqliteState.prototype, ["beginSave", "endSave", "endMove", "putChangeset", "putRetry"]],
  [SqliteProposals.prototype, ["add", "decide"]],
];

/**
 * Starts `call`, which stops for good at its `stop`th step, as a dead process would. The steps are the moments before
 * and after each write. False if the call finished first.
 */
async function cutOff(place: Folder, stop: number, call: () => Promise<unknown>): Promise<boolean> {
  let [steps, reach] = [0, (_cut: boolean) => {}];
  const reached = new Promise<boolean>((resolve) => {
    reach = resolve;
  });
  // An agent waits for its calls before it closes, so the one that was cut off ends with the test.
  const ended = new Promise<void>((end) => onTestFinished(() => end()));
  const step = async () => {
    if (steps++ !== stop) return;
    reach(true);
    await ended;
    throw new Error("cut off");
  };
  for (const [prototype, names] of WRITES as [Loose, string[]][])
    for (const name of names) {
      const real = prototype[name];
      vi.spyOn(prototype, name).mockImplementation(async function (this: unknown, ...args: unknown[]) {
        await step();
        const result = await real.apply(this, args);
        await step();
        return result;
      });
    }
  const finish = () => reach(false);
  void call().then(finish, finish);
  const cut = await reached;
  vi.restoreAllMocks();
  for (const name of readdirSync(place.root, { recursive: true }) as string[])
    if (name.endsWith(".lock")) utimesSync(join(place.root, name), new Date(0), new Date(0));
  return cut;
}

const fresh = () => folder({ doc: { blocks: [p("a", "moving"), p("b", "staying")] }, "z.md": "there\n" });
const count = (place: Folder, word: string) => ["doc", "z.md"].map((id) => place.text(id).split(word).length - 1);
const key = { idempotencyKey: "k" };
const move = { documentId: "doc", commands: [command("block.moveTo", { ids: ["a"], documentId: "z.md" })] };
const execute = (place: Folder, args: object) => agent(place, { markdown }).call("execute", args);
const undo = (batchId?: string) => ({ documentId: "z.md", commands: [command("history.undo", { batchId })] });

/** Runs `scenario` for one step after another, until its call is no longer cut off. */
async function atEveryStep(least: number, scenario: (place: Folder, stop: number) => Promise<boolean>) {
  let stop = 0;
  while (await scenario(fresh(), stop)) stop++;
  expect(stop).toBeGreaterThanOrEqual(least);
}

it(
  "a changeset that is cut off at any step is finished once by a retry, and undone whole",
  () =>
    atEveryStep(16, async (place, stop) => {
      const commands = [command("markdown.insert", { markdown: "added" })];
      const args = { documents: [{ match: "**", commands }], ...key };
      const one = agent(place, { markdown });
      const cut = await cutOff(place, stop, () => one.call("execute", args));
      const { batchId, matches } = await execute(place, args);
      expect([stop, count(place, "added"), matches[0].changed]).toEqual([stop, [1, 1], 2]);
      await execute(place, undo(batchId));
      expect(count(place, "added")).toEqual([0, 0]);
      return cut;
    }),
  60_000,
);

it(
  "a move, and its undo, leave a copy and never a loss when cut off at any step, and a retry leaves one",
  () =>
    atEveryStep(16, async (place, stop) => {
      let cut = false;
      for (const [args, end] of [
        [{ ...move, ...key }, [0, 1]],
        [{ ...undo(), idempotencyKey: "u" }, [1, 0]],
      ] as const) {
        const one = agent(place, { markdown });
        cut = (await cutOff(place, stop, () => one.call("execute", args))) || cut;
        expect(count(place, "moving")).toContain(1);
        expect([stop, (await execute(place, args)).ok, count(place, "moving")]).toEqual([stop, true, end]);
      }
      return cut;
    }),
  60_000,
);

it(
  "a move's proposal and its acceptance are finished once after being cut off at any step",
  () =>
    atEveryStep(16, async (place, stop) => {
      const [one, args] = [agent(place, { markdown }), { ...move, ...key, propose: {} }];
      await cutOff(place, stop, () => one.call("execute", args));
      const { proposalId } = await execute(place, args);
      const [first, second] = [await reviewer(place, { markdown }), await reviewer(place, { markdown })];
      const cut = await cutOff(place, stop, () => first.accept(proposalId));
      expect(count(place, "moving")).toContain(1);
      await second.accept(proposalId).catch((error) => expect(error.details).toEqual({ status: "accepted" }));
      expect([stop, count(place, "moving"), await second.waiting()]).toEqual([stop, [0, 1], { waiting: [] }]);
      return cut;
    }),
  60_000,
);

const rename = { documentId: "doc", commands: [command("doc.rename", { to: "moved" })] };
const linked = (place: Folder) => [Object.keys(filesIn(place.dir)), place.text("z.md")];

it.each([
  ["by its id", true],
  ["as the latest batch", false],
])("a retry finishes undoing a rename %s, though the document has its old name again", (_, byId) =>
  atEveryStep(16, async (place, stop) => {
    place.write("z.md", "[there](doc)\n");
    const one = agent(place, { markdown });
    const { batchId } = await one.call("execute", rename);
    const args = { ...undo(byId ? batchId : undefined), documentId: "moved", ...key };
    const cut = await cutOff(place, stop, () => one.call("execute", args));
    const [first, second] = [await execute(place, args), await execute(place, args)];
    expect([stop, first.error, ...linked(place)]).toEqual([stop, undefined, ["doc.json", "z.md"], "[there](doc)\n"]);
    expect(second).toMatchObject({ replayed: true, batchId: first.batchId });
    return cut;
  }),
);

it.each([
  ["rename", rename.commands, ["moved.json", "z.md"]],
  ["deletion", [command("doc.delete")], ["z.md"]],
])("whoever accepted a %s finds the outcome under the old id, wherever it was cut off", (_, commands, names) =>
  atEveryStep(4, async (place, stop) => {
    const { proposalId } = await execute(place, { documentId: "doc", commands, propose: {} });
    const [first, second] = [await reviewer(place, { markdown }), await reviewer(place, { markdown })];
    const cut = await cutOff(place, stop, () => first.accept(proposalId));
    await second.accept(proposalId).catch((error) => expect(error.details).toEqual({ status: "accepted" }));
    expect(await second.show(proposalId)).toMatchObject({ status: "accepted", batchId: expect.any(String) });
    expect([stop, linked(place)[0], await second.waiting()]).toEqual([stop, names, { waiting: [] }]);
    return cut;
  }),
);

/** Cuts a move off after its copy is saved and recorded, and before the original is removed. */
async function halfMoved() {
  const place = fresh();
  const one = agent(place, { markdown });
  await cutOff(place, 8, () => one.call("execute", { ...move, ...key }));
  expect(count(place, "moving")).toEqual([1, 1]);
  return place;
}

it("a retry keeps the original of a move whose copy someone has deleted meanwhile", async () => {
  const place = await halfMoved();
  place.write("z.md", "there\n");
  expect([(await execute(place, { ...move, ...key })).error.code, count(place, "moving")]).toEqual([
    "CONFLICT",
    [1, 0],
  ]);
});

it("a retry starts again after a move that was cut off has been undone", async () => {
  const place = await halfMoved();
  await execute(place, undo());
  expect(count(place, "moving")).toEqual([1, 0]);
  await execute(place, { ...move, ...key });
  expect(count(place, "moving")).toEqual([0, 1]);
});

it("rejecting a proposal takes back an acceptance that was cut off", async () => {
  const place = fresh();
  const { proposalId } = await execute(place, { ...move, propose: {} });
  const [first, second] = [await reviewer(place, { markdown }), await reviewer(place, { markdown })];
  await cutOff(place, 8, () => first.accept(proposalId));
  expect(count(place, "moving")).toEqual([1, 1]);
  await second.reject(proposalId);
  expect([count(place, "moving"), await second.waiting()]).toEqual([[1, 0], { waiting: [] }]);
});
