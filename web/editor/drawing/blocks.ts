import { listStyle, readItems } from "../../../src/dialects/convert/editorjs-lists.js";
import { builtInType } from "../../../src/document/dialect.js";
import { getAt, isObject, type Json } from "../../../src/document/json.js";
import { plainText } from "../../../src/document/rich/text.js";
import { command } from "../commands.js";
import { textAt } from "../place.js";
import { button, type Child, el, str } from "./dom.js";
import type { Drawer, Drawing } from "./drawing.js";
import { equation, tint } from "./inline.js";
import { mediaDrawers } from "./media.js";
import { tableDrawers } from "./tables.js";

function row({ block }: Drawing, ...content: Child[]): HTMLElement {
  const element = el("div", { className: "ed-row", dir: "auto" }, ...content);
  // The row takes its text's direction, so that a marker stands on the right of Arabic.
  element.querySelector(".ed-text")?.removeAttribute("dir");
  const { data, tunes } = block;
  const tuned = Object.values(tunes).map((tune) => getAt(tune, ["alignment"]));
  const alignment = [data.alignment, ...tuned].map(str).find((side) => /^(center|right|justify)$/.test(side));
  if (alignment) element.style.textAlign = alignment;
  tint(element, data.textColor, data.backgroundColor);
  return element;
}

function folding(d: Drawing, text: HTMLElement): Child[] {
  const open = d.shown !== "closed";
  const fold = button("ed-fold", open ? "Fold" : "Unfold", undefined, () => d.show(open ? "closed" : "open"));
  fold.ariaExpanded = String(open);
  return [row(d, fold, text), Object.assign(d.children(), { hidden: !open })];
}

function marker(
  d: Drawing,
  style: Json | undefined,
  checked: boolean,
  label: string,
  tick: [string, object],
): HTMLElement {
  if (style !== "checklist") return el("span", "ed-marker", style === "ordered" ? label : "•");
  const onchange = (): void => d.run((draft) => void command(draft, ...tick));
  const box = el("input", { type: "checkbox", checked, disabled: d.readOnly, ariaLabel: "Done", onchange });
  return el("span", "ed-marker", box);
}

/** An Editor.js list, which holds all its items. */
function items(d: Drawing): Child[] {
  const { id, type, data } = d.block;
  const { style, start } = listStyle(type, data);
  const level = (list: Json | undefined, path: string, above: number[]): HTMLElement[] =>
    readItems(list).flatMap(({ checked }, index) => {
      const [item, at] = [getAt(list, [index]), [...above, index]];
      const key = isObject(item) ? (item.content === undefined ? ".text" : ".content") : "";
      const number = `${index + (above.length === 0 ? start : 1)}.`;
      const sign = marker(d, style, checked, number, ["list.setChecked", { id, at, checked: !checked }]);
      const text = d.field(`${path}.${index}${key}`, "List item", style === "checklist" && checked ? "ed-done" : "");
      const inner = level(getAt(item, ["items"]), `${path}.${index}.items`, at);
      return [row(d, sign, text), ...(inner.length > 0 ? [el("div", "ed-nested", ...inner)] : [])];
    });
  const drawn = level(data.items, "items", []);
  return drawn.length > 0 ? drawn : [el("div", "ed-placeholder", "An empty list")];
}

function pageLink(d: Drawing): Child[] {
  const id = str(d.block.data.pageId);
  return [
    row(
      d,
      button("ed-page-link", `Open ${id}`, id, () => d.openDocument(id)),
    ),
  ];
}

const drawers: Record<string, Drawer> = {
  paragraph: (d) => [row(d, d.field("text", "Paragraph", "ed-hinted", "Type / for blocks")), d.children()],
  header(d): Child[] {
    const level = Math.min(6, Math.max(1, Math.trunc(Number(d.block.data.level)) || 2));
    const text = d.field("text", "Heading", `ed-heading ed-h${level}`, `Heading ${level}`);
    Object.assign(text, { role: "heading", ariaLevel: String(level) });
    return d.block.data.isToggleable ? folding(d, text) : [row(d, text), d.children()];
  },
  list(d): Child[] {
    const { id, data } = d.block;
    if (Array.isArray(data.items)) return items(d);
    const checked = data.style === "checklist" && data.checked === true;
    const sign = marker(d, data.style, checked, "", ["block.update", { id, data: { checked: !checked } }]);
    const line = row(d, sign, d.field("text", "List item", checked ? "ed-done" : ""));
    // Older documents nest by `depth` alone.
    if (d.block.parent === null && data.depth)
      line.style.marginInlineStart = `${Math.min(8, Number(data.depth)) * 26}px`;
    return [line, d.children()];
  },
  List: items,
  nestedList: items,
  checklist: items,
  toggle: (d) => folding(d, d.field("text", "Toggle", "", "Toggle")),
  quote(d): Child[] {
    const text = d.field("text", "Quote", d.block.data.size === "large" ? "ed-h3" : "", "Quote");
    const caption =
      !!builtInType(d.room.catalog.rules, "quote")?.data.shape.caption &&
      row(d, d.field("caption", "Caption", "ed-caption", "Caption"));
    const alert = str(d.block.data.alert) && el("div", "ed-label", str(d.block.data.alert));
    return [el("blockquote", {}, alert, row(d, text), caption, d.children(""))];
  },
  callout(d): Child[] {
    const { emoji, textColor, backgroundColor } = d.block.data;
    const box = el("div", "ed-callout", !!emoji && el("span", "ed-emoji", str(emoji)), d.children("ed-fill ed-slot"));
    tint(box, textColor, backgroundColor);
    return [box];
  },
  warning(d): Child[] {
    const texts = [d.field("title", "Title", "ed-bold", "Title"), d.field("message", "Message", "", "Message")];
    const box = el("div", "ed-callout", el("span", "ed-emoji", "⚠️"), el("div", "ed-fill", ...texts));
    tint(box, undefined, "yellow");
    return [box];
  },
  code(d): Child[] {
    const { language, filename, code } = d.block.data;
    const label = [str(filename), language === "plain text" ? "" : str(language)].filter(Boolean).join(" · ");
    const formula = language === "latex" && equation(str(code), true);
    return [el("div", "ed-source", label && el("div", "ed-label", label), d.field("code", "Code")), formula];
  },
  raw(d): Child[] {
    if (d.room.catalog.rules.isMarkdown) return [el("div", "ed-source", d.field("text", "Source"))];
    return [el("div", "ed-source", el("div", "ed-label", "HTML, shown as text"), str(d.block.data.html))];
  },
  admonition(d): Child[] {
    const title = d.field("title", "Title", "ed-bold", str(d.block.data.kind));
    return [el("div", "ed-callout", el("div", "ed-fill", title, d.children("ed-slot")))];
  },
  divider: () => [el("hr")],
  delimiter: () => [el("div", { className: "ed-delimiter", role: "separator" })],
  spacer({ block }): Child[] {
    const space = el("div");
    space.style.height = `${Math.min(600, Number(block.data.height) || 38)}px`;
    return [space];
  },
  table_of_contents(d): Child[] {
    const links = d.headings().map((heading) => {
      const text = plainText(textAt(d.room, { id: heading.id, field: "text" })) || "Untitled";
      const link = button("", text, text, () => d.reveal(heading.id));
      link.style.marginInlineStart = `${Math.min(5, Number(heading.data.level) - 1 || 0)}em`;
      return link;
    });
    return [el("div", "ed-contents", el("div", "ed-label", "Contents"), ...links)];
  },
  page: pageLink,
  "page-link": pageLink,
  column_list: (d) => [d.children("ed-columns")],
  column: (d) => [d.children("ed-slot")],
  tabs(d): Child[] {
    const ids = d.room.children(d.block.id);
    const chosen = ids.find((id) => id === d.shown) ?? ids[0];
    const names = ids.map((id) => {
      const { title, icon } = d.room.get(id)?.data ?? {};
      const name = `${str(icon)} ${str(title)}`.trim() || "Untitled";
      return Object.assign(
        button("", name, name, () => d.show(id)),
        { ariaPressed: String(id === chosen) },
      );
    });
    const panels = ids.map((id) => el("div", { hidden: id !== chosen }, ...d.blocks([id])));
    return [el("div", "ed-tabs", el("div", "ed-tab-names", ...names), ...panels)];
  },
  tab: (d) => [d.children("ed-slot")],
  "database-row": (d) => [el("div", "ed-placeholder", str(d.block.data.title) || "A database row"), d.children()],
  "database-comment": (d) => [el("div", "ed-placeholder", str(d.block.data.text)), d.children()],
  ...mediaDrawers,
  ...tableDrawers,
};

function unknown({ block }: Drawing): Child[] {
  return [el("div", "ed-placeholder", el("code", {}, block.type), " block: not shown here, and kept as it is")];
}

export function drawBlock(drawing: Drawing): (Node | string)[] {
  const { room, block } = drawing;
  const drawer = (room.catalog.of(block) && Object.hasOwn(drawers, block.type) && drawers[block.type]) || unknown;
  let placed = block.type === "table" || block.type === "tabs" || block.type === "database";
  const children = (className?: string): HTMLElement => {
    placed = true;
    return drawing.children(className);
  };
  const drawn = drawer({ ...drawing, children });
  // Any block may have been given children, and they must not go unseen.
  if (!placed || drawer === unknown) drawn.push(drawing.children());
  return drawn.filter((child) => !!child) as (Node | string)[];
}
