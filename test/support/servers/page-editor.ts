import type { Page } from "playwright-core";
import { expect } from "vitest";
import { eventually } from "./serve.js";

export const field = (page: Page, id: string, name = "text") =>
  page.locator(`.ed-field[data-block="${id}"][data-field="${name}"]`);
export const shows = (page: Page, id: string, text: string) =>
  eventually(async () => expect(await field(page, id).textContent()).toBe(text));

/** Types text, and presses the keys that stand in braces. */
export async function keys(page: Page, script: string) {
  for (const part of script.replaceAll("Mod", "ControlOrMeta").split(/(\{.+?\})/)) {
    await (part.startsWith("{") ? page.keyboard.press(part.slice(1, -1)) : page.keyboard.type(part));
  }
}

export async function typeIn(page: Page, id: string, script: string, name?: string) {
  await field(page, id, name).click();
  await keys(page, script);
}

export function paste(page: Page, data: Record<string, string>) {
  return page.evaluate(`{
    // The browser reports a caret that a key has moved only later, and this paste may come first.
    document.dispatchEvent(new Event("selectionchange"));
    const clipboardData = new DataTransfer();
    for (const [type, value] of Object.entries(${JSON.stringify(data)})) clipboardData.setData(type, value);
    document.activeElement.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  }`);
}

/** Where on the screen the | in a stretch of the page's text is. */
export function spot(page: Page, marked: string): Promise<{ x: number; y: number }> {
  return page.evaluate(`{
    const [text, offset] = ${JSON.stringify([marked.replace("|", ""), marked.indexOf("|")])};
    const walker = document.createTreeWalker(document.querySelector(".ProseMirror"), NodeFilter.SHOW_TEXT);
    while (walker.nextNode() && !walker.currentNode.data.includes(text));
    const [node, range] = [walker.currentNode, new Range()];
    if (!node.data?.includes(text)) throw new Error("The page does not show " + text);
    node.parentElement.scrollIntoView({ block: "nearest" });
    range.setStart(node, node.data.indexOf(text) + offset);
    const { x, y, height } = range.getBoundingClientRect();
    ({ x, y: y + height / 2 });
  }`);
}

/** Clicks at the | of a text, or drags from there to the | of another. */
export async function point(page: Page, from: string, to?: string) {
  const start = await spot(page, from);
  await page.mouse.move(start.x, start.y);
  await page.mouse.down();
  const end = to && (await spot(page, to));
  // A drag of selected text starts only if the first move is as small as a hand's.
  if (end) for (const { x, y } of [{ ...start, x: start.x + 5 }, end, end]) await page.mouse.move(x, y);
  await page.mouse.up();
}

/** Opens another document in the same tab. */
export async function goTo(page: Page, documentId: string, text: string) {
  await page.evaluate(`location.hash = location.hash.replace(/doc=.*/, "doc=${encodeURIComponent(documentId)}")`);
  await page.locator(".ProseMirror").getByText(text).first().waitFor();
}

export const choose = (page: Page, name: string) => page.getByRole("option", { name, exact: true }).click();
