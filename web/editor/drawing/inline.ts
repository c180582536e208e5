import { shownBy } from "../../../src/dialects/convert/html-embeds.js";
import { getAt } from "../../../src/document/json.js";
import { isPreset } from "../../../src/document/rich/colors.js";
import { isSafeUrl } from "../../../src/document/rich/safety.js";
import { type Embed, FLAGS, type Marks, type Rich } from "../../../src/document/rich/text.js";
import { el, str } from "./dom.js";

/** Whether a click may open an address. A relative one would lead into this server. */
export function opens(url: string): boolean {
  return isSafeUrl(url) && URL.canParse(url);
}

export function tint(element: HTMLElement, color: unknown, background: unknown): void {
  if (color) element.style.color = isPreset(color) ? `var(--ed-${color})` : str(color);
  if (!background) return;
  // Thinned, so that the text stays readable in either theme.
  const [base, share] = isPreset(background) ? [`var(--ed-${background})`, 14] : [str(background), 35];
  element.style.backgroundColor = `color-mix(in srgb, ${base} ${share}%, transparent)`;
}

/** Shows marks on a span. Those that the editor does not know show nothing. */
export function dress(span: HTMLElement, marks: Marks): HTMLElement {
  for (const flag of FLAGS) if (marks[flag]) span.classList.add(`ed-${flag}`);
  if (marks.markup || marks["tag:kbd"] || marks["tag:script"] || marks["tag:style"]) span.classList.add("ed-code");
  tint(span, marks.color, marks.background);
  const [href, note] = [str(getAt(marks, ["link", "href"])), str(getAt(marks, ["annotation", "text"]))];
  if (href) span.classList.add("ed-link");
  if (opens(href)) span.dataset.href = href;
  if (note) span.classList.add("ed-note");
  if (note || href) span.title = note || href;
  return span;
}

export function equation(expression: string, displayMode = false): HTMLElement {
  const span = el("span", "ed-equation", expression);
  // A formula that cannot be read stays as its source.
  import("katex")
    .then(({ default: katex }) => katex.render(expression, span, { output: "mathml", displayMode, strict: false }))
    .catch(() => span.replaceChildren(expression));
  return span;
}

export function embedContent({ equation: formula, page, html = "" }: Embed): HTMLElement {
  if (formula) return equation(formula.expression);
  if (page) {
    const mention = el("span", "ed-mention", page.id);
    mention.dataset.page = page.id;
    return mention;
  }
  const shown = shownBy(html).map((part) => (typeof part === "string" ? part : `Picture ${part.alt ?? ""}`));
  return el("span", { className: "ed-html", title: html }, shown.join(" ").trim() || "HTML");
}

/** A text at rest, laid out as Quill lays it out: a paragraph to a line. */
export function lines(rich: Rich): HTMLElement[] {
  const made = [el("p")];
  for (const { text, embed, marks } of rich) {
    const parts = embed ? [el("span", "ed-embed", embedContent(embed))] : (text ?? "").split("\n");
    parts.forEach((part, index) => {
      if (index > 0) made.push(el("p"));
      if (part) made.at(-1)?.append(marks ? dress(el("span", {}, part), marks) : part);
    });
  }
  for (const line of made) if (!line.firstChild) line.append(el("br"));
  return made;
}

/** The text nodes, embeds and empty lines of a field, each with the offset at which it starts and its length. */
function* leaves(field: Element): Generator<[Node, number, number]> {
  let at = 0;
  function* within(node: Node): Generator<[Node, number, number]> {
    const classes = node instanceof Element ? node.classList : undefined;
    if (classes?.contains("ql-cursor")) return;
    const length = node instanceof Text ? node.length : classes?.contains("ed-embed") ? 1 : 0;
    if (length === 0 && node.firstChild) for (const child of node.childNodes) yield* within(child);
    else yield [node, at, length];
    at += length;
  }
  for (const line of field.querySelectorAll("p")) {
    yield* within(line);
    at++;
  }
}

export function offsetIn(field: Element, node: Node, offset: number): number {
  const point = new Range();
  point.setStart(node, offset);
  let found = 0;
  for (const [leaf, at, length] of leaves(field)) {
    if (leaf === node && leaf instanceof Text) return at + offset;
    if (point.comparePoint(leaf, 0) >= 0) return leaf.parentElement?.closest("p")?.contains(node) ? at : found;
    found = at + length;
  }
  return found;
}

/** The boxes that the text from `start` to `end` takes on the screen; for a caret, one without width. */
export function boxesOf(field: Element, start: number, end = start): DOMRect[] {
  const boxes: DOMRect[] = [];
  for (const [leaf, at, length] of leaves(field)) {
    if (at > end || at + length < start) continue;
    const range = new Range();
    if (leaf instanceof Text) {
      range.setStart(leaf, Math.max(0, start - at));
      range.setEnd(leaf, Math.min(length, end - at));
    } else range.selectNode(leaf);
    const found = [...range.getClientRects()];
    const last = found.at(-1);
    if (start === end && last) return [new DOMRect(start > at ? last.right : last.left, last.y, 0, last.height)];
    if (at < end && at + length > start) boxes.push(...found);
  }
  return boxes;
}

/** The offset in a field that is nearest to a point of the screen. */
export function offsetNear(field: Element, x: number, y: number): number {
  const box = field.getBoundingClientRect();
  const clamp = (value: number, low: number, high: number): number => Math.max(low, Math.min(value, high));
  const [left, top] = [clamp(x, box.left + 1, box.right - 1), clamp(y, box.top + 8, box.bottom - 8)];
  const position = document.caretPositionFromPoint?.(left, top);
  if (position && field.contains(position.offsetNode)) return offsetIn(field, position.offsetNode, position.offset);
  return y < box.top + box.height / 2 ? 0 : Number.POSITIVE_INFINITY;
}
