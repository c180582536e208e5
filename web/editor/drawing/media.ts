import { getAt } from "../../../src/document/json.js";
import { isSafeMediaUrl } from "../../../src/document/rich/safety.js";
import { button, type Child, el, str } from "./dom.js";
import type { Drawer, Drawing } from "./drawing.js";
import { opens } from "./inline.js";

/** Whether a picture is held in its address, so that showing it requests nothing. */
export function isInlinePicture(url: string): boolean {
  return /^data:/i.test(url) && isSafeMediaUrl(url);
}

/** Stands for something at an address. Nothing is requested until a click opens it in another tab. */
function card(kind: string, url: string, title: Child, detail = ""): HTMLElement {
  const link =
    opens(url) && el("a", { className: "ed-action", href: url, target: "_blank", rel: "noopener noreferrer" }, "Open");
  if (link) link.ariaLabel = `Open ${kind.toLowerCase()} in a new tab`;
  const name = typeof title === "string" ? title && el("div", "ed-bold", title) : title;
  const address = el("div", "ed-address", url.slice(0, 300) || "No address");
  const about = el("div", "ed-fill", name, detail && el("div", "ed-detail", detail), address);
  return el("div", "ed-card", el("span", "ed-kind", kind), about, link);
}

function first({ block }: Drawing, ...names: string[]): string {
  return names.map((name) => str(getAt(block.data, name.split(".")))).find(Boolean) ?? "";
}

function caption(d: Drawing): Child {
  return d.block.data.captionVisible !== false && d.field("caption", "Caption", "ed-caption", "Caption");
}

export const mediaDrawers: Record<string, Drawer> = {
  image(d): Child[] {
    const [url, alt] = [first(d, "file.url", "url"), first(d, "alt", "fileName")];
    // What was allowed is the address, so a picture that someone swaps in needs a click of its own.
    if (isInlinePicture(url) || d.shown === `load ${url}`) {
      const onerror = (): void => d.show(`failed ${url}`);
      if (d.shown !== `failed ${url}`)
        return [
          el("img", { className: "ed-picture", referrerPolicy: "no-referrer", src: url, alt, onerror }),
          caption(d),
        ];
    }
    const shown = card("Picture", url, alt, d.shown === `failed ${url}` ? "It could not be loaded." : "");
    if (opens(url)) shown.lastChild?.before(button("ed-action", "Load picture", "Load", () => d.show(`load ${url}`)));
    return [shown, caption(d)];
  },
  video: (d) => [card("Video", first(d, "url"), first(d, "fileName")), caption(d)],
  audio: (d) => [card("Audio", first(d, "url"), first(d, "title", "fileName"), first(d, "artist")), caption(d)],
  file: (d) => [card("File", first(d, "url"), first(d, "fileName")), caption(d)],
  attaches: (d) => [card("File", first(d, "file.url"), d.field("title", "Title", "ed-bold", first(d, "file.name")))],
  embed: (d) => [card("Embed", first(d, "source", "embed"), first(d, "service")), caption(d)],
  bookmark: (d) => [card("Link", first(d, "url"), first(d, "title"), first(d, "description"))],
  linkTool: (d) => [card("Link", first(d, "link"), first(d, "meta.title"), first(d, "meta.description"))],
};
