import { expect, test } from "vitest";
import { cheatSheet } from "../../scripts/cheat-sheet.js";
import { commandsPage, settingsPage } from "../../scripts/reference.js";

test("the generated docs are current (`npm run docs` writes them)", async () => {
  await expect(commandsPage()).toMatchFileSnapshot("../../docs/reference/commands.md");
  await expect(settingsPage()).toMatchFileSnapshot("../../docs/reference/settings.md");
  await expect(`${JSON.stringify(cheatSheet(), null, 2)}\n`).toMatchFileSnapshot("../../src/tools/cheat-sheet.json");
});
