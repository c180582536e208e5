import { existsSync, readdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { agent } from "../support/agent.js";
import { addText } from "../support/edits.js";
import { folder, p } from "../support/folder.js";
import { doc, para, text } from "../support/nodes.js";
import { withPostgres } from "../support/servers/postgres.js";
import { checkLeftovers, checkNoneMissing, checkSame, paragraphsOf, storedIn } from "./judge.js";
import { Agent } from "./processes.js";
import { runScenario, SETTINGS } from "./run.js";
import type { Plan } from "./scenario.js";

// Rooms on Postgres cost the most, and join two things that the other settings try.
const settings = [...new Set(SETTINGS)]
  .filter(({ onPostgres, hasRooms }) => process.env.COSCRIBE_LONG || !(onPostgres && hasRooms))
  .map((setting, seed) => ({ name: setting.name, setting, seed }));

async function survives({ seed, setting }: Omit<Plan, "kills">, database?: string) {
  const kills = setting.hasRooms ? 1 : 2;
  const { kind, text, counts } = await runScenario({ seed, setting, kills, database });
  expect([kind, counts.kills], text).toEqual([undefined, kills]);
}

test.each(settings.filter(({ setting }) => !setting.onPostgres))("kills lose and double nothing: $name", (plan) =>
  survives(plan),
);

withPostgres((server) => {
  test.each(settings.filter(({ setting }) => setting.onPostgres))(
    "kills lose and double nothing: $name",
    async (plan) => survives(plan, await server().database()),
  );
});

test("a killed writer's temp file is removed, even if whoever clears its lock is killed too", async () => {
  const place = folder({ doc: { blocks: [p("a", "a1z")] } });
  const [lock, temp] = [".doc.json.lock", ".doc.json.12345678.tmp"].map((name) => join(place.dir, name));
  for (const path of [lock, temp]) writeFileSync(path, "");
  utimesSync(lock, 0, 0);
  const doomed = new Agent("stdio", place.env);
  onTestFinished(() => doomed.stop("SIGKILL"));
  await doomed.call("a", "doc_read", { documentId: "doc" });
  // By its seventh step it has failed to lock and has removed the stale lock, and it does not have its own yet.
  const killed = doomed.killAt({ steps: 7, by: "itself" });
  expect(await doomed.call("a", "doc_execute", { documentId: "doc", commands: addText("a2z") })).toBeUndefined();
  expect([await killed, existsSync(lock)]).toEqual([expect.stringContaining(".lock.new"), false]);
  await agent(place).run("doc", addText("a3z"));
  expect(readdirSync(place.dir)).toEqual(["doc.json"]);
});

test("the judge notices a lost word, a doubled one, a second name, a stale link, a torn file and a temp file", () => {
  const link = text("a2z", { type: "link", attrs: { href: "blok" } });
  const place = folder({
    blok: { blocks: [p("a", "a1z")] },
    tiptap: doc(para(link)),
    "m.md": "a3z a4z\n\n[a5z](blok)\n",
  });
  const model = { blok: ["a1z"], tiptap: ["a2z -> blok"], "m.md": ["a3z a4z", "a5z -> blok"] };
  const read = () => paragraphsOf(storedIn(place.dir, () => true));
  checkSame(read(), model);
  expect(() => checkSame(read(), { ...model, blok: ["a1z a6z"] })).toThrow(/^lost/);
  expect(() => checkSame(read(), { ...model, tiptap: ["a2z -> moved"] })).toThrow(/^differs/);
  expect(() => checkNoneMissing(read(), { blok: ["a6z"] }, { tiptap: ["a6z"] })).toThrow(/^lost/);
  place.write("moved", place.json("blok"));
  expect(() => checkSame(read(), model)).toThrow(/^doubled/);
  place.write("moved", '{"blocks": [');
  expect(read).toThrow(/does not parse/);
  expect(checkLeftovers([place.dir])).toBe(0);
  writeFileSync(join(place.dir, ".blok.json.12345678.tmp"), "");
  expect(() => checkLeftovers([place.dir])).toThrow(/left behind/);
});
