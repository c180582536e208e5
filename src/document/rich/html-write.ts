import { escapeAttribute } from "entities/escape";
import type { DialectRules } from "../dialect.js";
import { canonical, equal, getAt, isObject, type Json, own } from "../json.js";
import { isPreset } from "./colors.js";
import { offsetMap, textHunks } from "./diff.js";
import { escapeText, fromHtml, type Piece, parseHtml, type Spelling, type Tag } from "./html-read.js";
import { isMarker, movedMarkers } from "./markers.js";
import { FLAG_TAGS } from "./marks.js";
import { EMBED, type Embed, type Marks, markOf, plainText, type Rich, segmentsByUnit } from "./text.js";

/**
 * Writes rich text as HTML. Text that is also in `original` keeps its HTML from there: tags with their attributes,
 * entities, white space and comments.
 */
export function toHtml(rich: Rich, rules: DialectRules, original = ""): string {
  if (original === "") return write(rich, rules, parseHtml(""));
  const spelling = parseHtml(original);
  const kept = write(rich, rules, spelling);
  if (equal(fromHtml(kept), rich)) return kept;
  // Reused HTML can change meaning beside new text, as a bare `&` does before `amp;`. Then keep less of it.
  const escaped = write(rich, rules, wellFormed(spelling));
  return equal(fromHtml(escaped), rich) ? escaped : write(rich, rules, parseHtml(""));
}

/** The same HTML with every `<` and `&` of its text escaped, every element closed in order, and no stray end tag. */
function wellFormed({ pieces, unfinished }: Spelling): Spelling {
  // Entities mean nothing inside these two.
  const isCode = ({ tags }: Piece): boolean => tags.some(({ name }) => name === "script" || name === "style");
  const escaped = (piece: Piece): Piece =>
    piece.source === piece.segment.text && !isCode(piece)
      ? { ...piece, source: piece.source.replace(/[&<]/g, escapeText) }
      : piece;
  const stray = ({ segment, source }: Piece): boolean => segment.text === "" && source.startsWith("</");
  return { pieces: pieces.filter((piece) => !stray(piece)).map(escaped), transitions: new Map(), unfinished };
}

function write(rich: Rich, rules: DialectRules, { pieces, transitions, ending, unfinished }: Spelling): string {
  const { units: old, hidden } = splitIntoUnits(pieces);
  const [text, oldText] = [plainText(rich), old.map((unit) => unit.segment.text ?? EMBED).join("")];
  const origin = offsetMap(text.length, textHunks(text, oldText));
  const survivors = new Uint8Array(old.length);
  for (const from of origin) if (from >= 0) survivors[from] = 1;
  const segments = segmentsByUnit(rich);
  // New marks are spelt like the old ones, but a new superscript must not become the marker of a footnote.
  const models = [...new Set(old.flatMap((unit) => unit.tags))].filter((tag) => !isMarker(tag));
  const markers = movedMarkers(old, segments, text, origin);
  const spellings = new Map(models.map((tag) => [canonical(tag.marks), tag]));
  const html: string[] = [];
  let open: Tag[] = [];
  let oldAt = 0;

  const emit = (source: string, tags: Tag[], stored = transitions.get(tags)): void => {
    if (tags !== open && stored && sameTags(stored.from, open)) html.push(stored.source);
    else {
      let shared = 0;
      while (shared < open.length && open[shared] === tags[shared]) shared++;
      for (const tag of open.slice(shared).reverse()) html.push(tag.close);
      for (const tag of tags.slice(shared)) html.push(tag.open);
    }
    html.push(source);
    open = tags;
  };
  const emitHiddenAt = (offset: number): void => {
    for (const piece of hidden.get(offset) ?? []) emit(piece.source, piece.tags);
    hidden.delete(offset);
  };
  const emitHiddenUpTo = (offset: number): void => {
    for (; oldAt <= offset; oldAt++) emitHiddenAt(oldAt);
  };

  // A link whose address has changed keeps its other attributes, and its place among the tags.
  const relinked = new Map<number, Tag[]>();
  segments.forEach(({ marks }, at) => {
    const tags = (marks?.link && old[origin[at] ?? -1]?.tags) || [];
    for (const [index, tag] of tags.entries()) {
      const fresh = withAddress(tag, marks);
      if (!fresh) continue;
      const key = canonical(fresh.marks);
      if (!spellings.has(key)) spellings.set(key, fresh);
      relinked.set(at, tags.with(index, spellings.get(key) ?? fresh));
    }
  });

  let previous: { segment: unknown; near: Tag[]; tags: Tag[] } | undefined;
  segments.forEach((segment, at) => {
    const from = origin[at] ?? -1;
    const kept = old[from] && equal(old[from].segment.embed, segment.embed) ? old[from] : undefined;
    if (kept) emitHiddenUpTo(from);
    else if (from >= 0) emitHiddenAt(from);
    else if (oldAt < old.length && !survivors[oldAt]) emitHiddenAt(oldAt);
    // New text goes inside the tags of what it replaces, or else of what it follows, as far as its marks allow.
    const replaced = old[oldAt] && equal(old[oldAt]?.segment.marks, segment.marks) ? old[oldAt]?.tags : undefined;
    const near =
      old[markers.get(at) ?? -1]?.tags ??
      relinked.get(at) ??
      kept?.tags ??
      (previous?.segment === segment && (survivors[oldAt] || !replaced) ? previous.near : (replaced ?? open));
    const same = previous?.segment === segment && previous.near === near;
    const tags = same && previous ? previous.tags : tagsFor(segment.marks, near, rules, spellings);
    previous = { segment, near, tags };
    emit(kept?.source ?? (segment.embed ? embedHtml(segment.embed) : escapeText(text[at] ?? "")), tags);
  });
  // HTML parsing drops one trailing `<br>`, so a text that ends in a line break needs a second one.
  const lastBreak = hidden.get(old.length)?.some((piece) => /^<br/i.test(piece.source));
  if (text.endsWith("\n") && !lastBreak) emit("<br>", open);
  emitHiddenUpTo(old.length);
  emit(unfinished, [], ending);
  return html.join("");
}

const ATTRIBUTE = /(\s[^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*'|[^\s>]*)/g;

/** A link's tag with the address in `marks` and its other attributes as they are. Undefined unless only that differs. */
function withAddress(tag: Tag, marks: Marks | undefined): Tag | undefined {
  const [had, link, href] = [tag.marks.link, marks?.link, getAt(marks, ["link", "href"])];
  if (!isObject(had) || typeof href !== "string" || had.href === href || !equal({ ...had, href }, link))
    return undefined;
  const open = tag.open.replace(ATTRIBUTE, (whole, name: string) =>
    /^\shref$/i.test(name) ? `${name}="${escapeAttribute(href)}"` : whole,
  );
  return { ...tag, open, marks: { link } };
}

function sameTags(a: Tag[], b: Tag[]): boolean {
  return a.length === b.length && a.every((tag, index) => tag === b[index]);
}

/** Splits pieces into one per UTF-16 unit. Those with no text go into `hidden`, keyed by their offset. */
function splitIntoUnits(pieces: Piece[]): { units: Piece[]; hidden: Map<number, Piece[]> } {
  const units: Piece[] = [];
  const hidden = new Map<number, Piece[]>();
  for (const piece of pieces) {
    const { text } = piece.segment;
    if (text === "") (hidden.get(units.length) ?? hidden.set(units.length, []).get(units.length))?.push(piece);
    else if (text === undefined || text.length === 1) units.push(piece);
    else {
      // One entity may stand for two units, as an emoji's does, and then goes with the first.
      const isEntity = piece.source !== text && /^&#?\w+;?$/.test(piece.source);
      for (const [at, unit] of text.split("").entries()) {
        const source = isEntity ? (at === 0 ? piece.source : "") : piece.source === text ? unit : escapeText(unit);
        units.push({ segment: { text: unit, marks: piece.segment.marks }, source, tags: piece.tags });
      }
    }
  }
  return { units, hidden };
}

/** The tags for `marks`: those of `near` that agree with them, then one for each remaining mark. */
function tagsFor(marks: Marks | undefined, near: Tag[], rules: DialectRules, spellings: Map<string, Tag>): Tag[] {
  const tags: Tag[] = [];
  for (const tag of near.toReversed()) {
    // An inner tag overrides an outer one of its kind, as with two nested spans or colours.
    const agrees = (key: string): boolean =>
      equal(tag.marks[key], markOf(marks, key)) || tags.some((inner) => Object.hasOwn(inner.marks, key));
    if (Object.keys(tag.marks).every(agrees)) tags.unshift(tag);
  }
  const missing = Object.entries(marks ?? {}).filter(([key]) => !tags.some((tag) => Object.hasOwn(tag.marks, key)));
  const colors = missing.filter(([key]) => key === "color" || key === "background");
  for (const entry of missing) {
    if (colors.indexOf(entry) > 0) continue;
    const given = Object.fromEntries(colors.includes(entry) ? colors : [entry]);
    const tag = spellings.get(canonical(given)) ?? newTag(given, rules);
    if (tag) {
      spellings.set(canonical(given), tag);
      tags.push(tag);
    }
  }
  return sameTags(tags, near) ? near : tags;
}

// Editor.js's inline tools recognise their tags by class, so a new tag gets the class in `rules.tagClasses`.
function newTag(marks: Marks, rules: DialectRules): Tag | undefined {
  const [key = "", value] = Object.entries(marks)[0] ?? [];
  const tag = (name: string, attributes: Record<string, Json | undefined>): Tag => ({
    name,
    open: `<${name}${attributesHtml(attributes)}>`,
    close: `</${name}>`,
    marks,
  });
  const flag = own(FLAG_TAGS, key);
  if (typeof flag === "string") return tag(flag, { class: rules.tagClasses[flag] });
  if (key === "color" || key === "background") {
    const css = (property: string, color: Json | undefined, suffix: string): string[] =>
      color ? [`${property}: ${isPreset(color) ? `var(--blok-color-${color}-${suffix})` : color};`] : [];
    const style = [...css("color", marks.color, "text"), ...css("background-color", marks.background, "bg")];
    return tag("mark", { style: style.join(" ") });
  }
  if (!isObject(value)) return undefined;
  if (key === "link") return tag("a", { href: value.href, target: value.target, rel: value.rel });
  if (key === "annotation") {
    return tag("span", { "data-blok-annotation": value.text, "data-blok-annotation-subtitle": value.subtitle });
  }
  return /^tag:[a-z][a-z\d-]*$/.test(key) ? tag(key.slice(4), value) : undefined;
}

function attributesHtml(attributes: Record<string, Json | undefined>): string {
  return Object.entries(attributes)
    .filter(([name, value]) => typeof value === "string" && /^[^\s"'<>/=]+$/.test(name))
    .map(([name, value]) => ` ${name}="${escapeAttribute(String(value))}"`)
    .join("");
}

function embedHtml({ equation, page, html = "" }: Embed): string {
  if (equation) {
    const { expression } = equation;
    return `<span${attributesHtml({ "data-latex": expression })}>${escapeText(expression)}</span>`;
  }
  return page ? `<a${attributesHtml({ "data-blok-page-id": page.id })}>Page</a>` : html;
}
