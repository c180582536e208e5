import { expect, test } from "vitest";
import { agent } from "../support/agent.js";
import { cli } from "../support/cli.js";
import { command, folder, p } from "../support/folder.js";

const blocks = Array.from({ length: 30 }, (_, at) => p(`p${at}`, `Sow peas in bed ${at}.`));
const rename = [command("doc.replace", { find: "peas", with: "beans" })];
const firstIds = blocks.slice(0, 10).map(({ id }) => id);

test('echo: "ids" answers with ten ids and a count, and no rows', async () => {
  const { run } = agent(folder({ doc: { blocks } }));
  const {
    ok: _,
    revision: _revision,
    batchId: _id,
    delivery: _delivery,
    lastRange: _range,
    ...rest
  } = await run("doc", rename, { echo: "ids" });
  expect(rest).toEqual({ results: [{ count: 30 }], changed: { updated: firstIds, moreUpdated: 20 } });
  expect((await run("doc", [command("history.undo")])).blocks).toHaveLength(30);
});

test("its dry run shows the first changes and counts the rest, and a proposal shows none", async () => {
  const place = folder({ doc: { blocks } });
  const args = ["execute", "doc", "--commands", JSON.stringify(rename), "--echo", "ids", "--dry-run", "--json"];
  expect((await cli(args, place.env)).json().diff).toEqual({
    changes: blocks.slice(0, 20).map(({ id }, at) => ({
      blockId: id,
      type: "paragraph",
      change: "changed",
      before: `Sow peas in bed ${at}.`,
      after: `Sow beans in bed ${at}.`,
    })),
    moreChanges: 10,
  });
  const proposed = await agent(place).run("doc", rename, { echo: "ids", propose: {} });
  expect([proposed.changed.updated, proposed.diff, proposed.blocks]).toEqual([firstIds, undefined, undefined]);
  expect(place.json("doc")).toEqual({ blocks });
});
