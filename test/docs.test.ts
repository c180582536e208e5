import { expect, test } from "vitest";
import { commandsPage, settingsPage } from "../scripts/reference.js";

test("the generated docs are current (`npm run docs` writes them)", async () => {
  await expect(commandsPage()).toMatchFileSnapshot("../docs/commands.md");
  await expect(settingsPage()).toMatchFileSnapshot("../docs/settings.md");
});
