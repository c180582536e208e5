import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Database } from "../../src/state/sqlite/database.js";
import { folder } from "../support/folder.js";

test("after a write has given up on a locked state, later writes are committed", () => {
  const path = join(folder().root, "state.sqlite");
  const [ours, theirs] = [new Database(path), new Database(path)];
  onTestFinished(() => {
    ours.close();
    theirs.close();
  });
  ours.get("PRAGMA busy_timeout = 1");
  theirs.transaction(() => expect(() => ours.run("DELETE FROM handles")).toThrow("database is locked"));

  const set = (name: string) => ours.run("INSERT INTO settings VALUES (?, 'new')", name);
  const names = () => theirs.all("SELECT name FROM settings WHERE value = 'new' ORDER BY name");
  set("alone");
  expect(names()).toEqual([{ name: "alone" }]);
  ours.transaction(() => set("in a transaction"));
  expect(names()).toEqual([{ name: "alone" }, { name: "in a transaction" }]);
});
