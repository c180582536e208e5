import { expect, test } from "vitest";
import { folder, p } from "./support/folder.js";
import { describeInBrowser, servePage, visit } from "./support/page.js";

describeInBrowser("the page", () => {
  test("joins a document's room", async () => {
    const page = await visit(
      await servePage(folder({ notes: { title: "Notes", blocks: [p("a", "Hello")] } })),
      "notes",
    );
    expect(await page.locator("#app").innerText()).toContain("Notes");
    expect(page.problems).toEqual([]);
  });
});
