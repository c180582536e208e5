import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type { Browser } from "playwright-core";
import type { Loose } from "../support/folder.js";

/** Editor.js with its official tools, as apps set it up. The three differ in their list tool. */
export const SETUPS = ["list 2", "list 1", "nested list"] as const;
export type Setup = (typeof SETUPS)[number];

export interface Opened {
  /** The ids of the blocks that "can not be displayed correctly". */
  stubs: string[];
  /** The text on the screen, by block id. */
  shown: Record<string, string>;
  saved: Loose[];
}

const TOOLS = "header quote warning code raw delimiter table image embed link attaches checklist list nested-list";
const INLINE_TOOLS = "marker inline-code underline";
const PACKAGES = [
  ...`editorjs ${TOOLS} ${INLINE_TOOLS}`.split(" ").map((name) => `@editorjs/${name}`),
  "editorjs-list-1",
];

/** Runs in the page. Each setup has one editor, which loads one document after another. */
const SCRIPT = `
  const tool = (name) => ({ class: loaded[name].default ?? loaded[name], inlineToolbar: true });
  const official = (name) => tool("@editorjs/" + name);
  const common = Object.fromEntries(
    "header quote warning code raw delimiter table image embed attaches marker inline-code underline"
      .split(" ").map((name) => [name, official(name)]),
  );
  const lists = {
    "list 2": { list: official("list") },
    "list 1": { list: tool("editorjs-list-1"), checklist: official("checklist") },
    "nested list": { list: official("nested-list"), checklist: official("checklist") },
  };
  // The editor waits for an idle moment after each load, and a busy machine has few.
  window.requestIdleCallback = (callback) => queueMicrotask(callback);
  document.body.hidden = true;
  const editors = {};
  async function openAndSave(setup, blocks) {
    const holder = editors[setup]?.holder ?? document.body.appendChild(document.createElement("div"));
    const tools = { ...common, linkTool: official("link"), ...lists[setup] };
    editors[setup] ??= { holder, editor: new loaded["@editorjs/editorjs"]({ holder, tools, logLevel: "ERROR" }) };
    const { editor } = editors[setup];
    await editor.isReady;
    await editor.render({ blocks });
    const elements = [...holder.querySelectorAll(".ce-block")];
    return {
      stubs: elements.filter((element) => element.querySelector(".ce-stub")).map((element) => element.dataset.id),
      shown: Object.fromEntries(elements.map((element) => [element.dataset.id, element.textContent])),
      saved: (await editor.save()).blocks,
    };
  }
`;

/** Opens one page with the real Editor.js. The page has no server, and every request that it makes is refused. */
export async function realEditorJs(browser: Browser) {
  const context = await browser.newContext({ offline: true, serviceWorkers: "block" });
  await context.route("**/*", (route) => route.abort());
  const page = await context.newPage();
  // The policy stops pictures and frames before they become requests.
  const policy = "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'";
  await page.setContent(`<meta http-equiv="Content-Security-Policy" content="${policy}"><body></body>`);
  const { resolve } = createRequire(import.meta.url);
  const modules = PACKAGES.map(
    (name) => `{
      const module = { exports: {} };
      (function (module, exports) { ${readFileSync(resolve(name), "utf8")}\n}).call(window, module, module.exports);
      loaded[${JSON.stringify(name)}] = module.exports;
    }`,
  );
  await page.addScriptTag({ content: `const loaded = {}; ${modules.join("\n")} ${SCRIPT}` });
  return (setup: Setup, blocks: Loose[]): Promise<Opened> =>
    page.evaluate(`openAndSave(${JSON.stringify(setup)}, ${JSON.stringify(blocks)})`);
}

export type RealEditorJs = Awaited<ReturnType<typeof realEditorJs>>;
