import { isPreset } from "./colors.js";
import { parserFor } from "./html-parser.js";
import { TAG_FLAGS } from "./marks.js";
import { runsCode } from "./safety.js";
import { type Embed, type Marks, type Rich, type Segment, tidy } from "./text.js";

/** An element's opening and closing tags as written in the source, and the marks that it stands for. */
export interface Tag {
  name: string;
  open: string;
  close: string;
  marks: Marks;
}

/**
 * A segment with its source HTML and enclosing tags. Its text is empty for what is not displayed: a comment, an empty
 * element or a trailing `<br>`.
 */
export interface Piece {
  segment: Segment;
  source: string;
  tags: Tag[];
}

/** The source that leads from one list of open tags to the next. */
export interface Transition {
  from: Tag[];
  source: string;
}

/** HTML taken apart, with all that is needed to spell it again. */
export interface Spelling {
  pieces: Piece[];
  /** By the list of tags that each leads to. */
  transitions: Map<Tag[], Transition>;
  /** The end tags after the last piece. */
  ending?: Transition;
  /** A tag or a comment that the source ends in the middle of. It must stay last, or it would swallow what follows. */
  unfinished: string;
}

/** A tag inside one of the last five is text to a browser, so what they hold cannot be formatted. */
const EMBED_TAGS = new Set(
  `img p ul ol li div table hr input video audio iframe svg math canvas object embed picture wbr source track
  textarea title xmp noembed noframes`.split(/\s+/),
);

const VOID_TAGS = new Set("area base br col embed hr img input link meta param source track wbr".split(" "));

/** A browser opens these again when the end tag of an outer element cuts them short, as in `<b><i></b></i>`. */
const REOPENED_TAGS = new Set("a b big code em font i nobr s small strike strong tt u".split(" "));

/** Whole tags that the parser passes over without an event. */
const PASSED_OVER = /^(?:<(?:\/|!doctype)[^>]*>)*/i;

/** How a tag or a comment starts. Any other `<` is text. */
const MARKUP_START = /^<(?:[a-z!?]|\/.)/is;

// Each piece lists its open tags, which takes quadratic memory. Elements nested deeper than this become one embed.
const MAX_OPEN_TAGS = 64;

type Attributes = Record<string, string>;

/** Parses the inline HTML that Blok 1 and Editor.js store as rich text. */
export function fromHtml(html: string): Rich {
  if (!/[<&\n\r]/.test(html)) return html === "" ? [] : [{ text: html }];
  return tidy(parseHtml(html).pieces.map((piece) => piece.segment));
}

export function parseHtml(html: string): Spelling {
  const pieces: Piece[] = [];
  const transitions = new Map<Tag[], Transition>();
  let tags: Tag[] = [];
  /** The tags of the last piece, and the source of those that have opened or closed since. */
  let pending: Transition = { from: tags, source: "" };
  let embed: { start: number; depth: number; value: Embed | undefined } | undefined;
  let piecesAtOpen = -1;
  let end = 0;
  /** The end tags that the source leaves out at offset `at`. */
  let omitted = { at: -1, tags: "" };
  /** Where an end tag starts that has no `>`. The parser reports one as soon as it has the name. */
  let openEnded: number | undefined;
  /** The text that the parser gives only once it is told that the source has ended. */
  let heldBack: string | undefined;

  const push = (content: Segment, source: string): void => {
    if (pending.from !== tags) {
      transitions.set(tags, pending);
      pending = { from: tags, source: "" };
    }
    const marks = tags.length > 0 ? Object.assign({}, ...tags.map((tag) => tag.marks)) : undefined;
    pieces.push({ segment: { ...content, marks }, source, tags });
  };
  /** Closes the innermost open element of this name. False if there is none. */
  const close = (name: string, source: string): boolean => {
    const index = tags.findLastIndex((tag) => tag.name === name);
    const tag = tags[index];
    if (!tag) return false;
    if (pieces.length === piecesAtOpen) push({ text: "" }, "");
    if (source.endsWith(">")) tag.close = source;
    tags = tags.filter((inner, at) => at < index || (at > index && REOPENED_TAGS.has(inner.name)));
    pending.source += source;
    return true;
  };
  /** Takes in what the parser has passed over before `offset`: end tags that it has no element for, and the like. */
  const catchUp = (offset: number): void => {
    if (embed || offset <= end) return;
    // After an end tag that has white space in it, the parser's position is too early.
    const stop = html.indexOf(">", offset - 1) + 1 || offset;
    for (const source of html.slice(end, stop).split(/(?<=>)/)) {
      const name = /^<\/([^\s/>]+)/.exec(source)?.[1]?.toLowerCase() ?? "";
      if (!close(name, source)) push({ text: "" }, source);
    }
    end = stop;
  };
  /** Returns the source of the current parser event, without any part that an earlier event consumed. */
  const consume = (): string => {
    catchUp(parser.startIndex);
    const source = html.slice(Math.max(end, parser.startIndex), parser.endIndex + 1);
    end = Math.max(end, parser.endIndex + 1);
    return source;
  };
  const parser = parserFor(html, {
    onopentag(name: string, attributes: Attributes): void {
      const open = consume();
      const value = embedOf(name, attributes);
      if (embed) embed.depth++;
      else if (name === "br") push({ text: "\n" }, open);
      else if (value || EMBED_TAGS.has(name) || tags.length >= MAX_OPEN_TAGS)
        embed = { start: end - open.length, depth: 1, value };
      else {
        // A link ends where the next one starts.
        if (name === "a") close(name, "");
        tags = [...tags, { name, open, close: `</${name}>`, marks: marksOf(name, attributes) }];
        pending.source += open;
        piecesAtOpen = pieces.length;
      }
    },
    onclosetag(name: string, implied: boolean): void {
      if (!implied && !html.includes(">", parser.endIndex)) openEnded = html.lastIndexOf("</", parser.endIndex - 1);
      if (!implied) catchUp(parser.startIndex);
      const start = end;
      // The parser's position stops short of a `>` that follows white space.
      if (!implied) end = Math.max(end, html.indexOf(">", parser.endIndex) + 1);
      if (embed) {
        if (omitted.at !== end) omitted = { at: end, tags: "" };
        const closesItself = /^<(svg|math)/i.test(html.slice(embed.start, embed.start + 5)) && html[end - 2] === "/";
        if (implied && !VOID_TAGS.has(name) && !closesItself) omitted.tags += `</${name}>`;
        if (--embed.depth > 0) return;
        // Add the omitted end tags, or the embed would swallow whatever is later written after it.
        const written = html.slice(embed.start, end);
        const source = omitted.tags ? written.replace(/<\/$/, "&lt;/") + omitted.tags : written;
        push({ embed: embed.value ?? { html: withoutStrayEnds(source) } }, source);
        embed = undefined;
      } else if (name !== "br" && !(implied && REOPENED_TAGS.has(name))) {
        const source = html.slice(start, end);
        if (!close(name, source) && source) push({ text: "" }, source);
      }
    },
    ontext(text: string): void {
      const written = consume();
      if (heldBack !== undefined) heldBack += text;
      if (embed) return;
      // The parser drops `</>`, and counts it to the text that follows.
      const source = written === text ? written : written.replace(/^(?:<\/>)+/, "");
      if (source !== written) push({ text: "" }, written.slice(0, written.length - source.length));
      if (source !== text) push({ text }, source.startsWith("&") ? source : escapeText(text));
      else {
        for (const run of text.split(/([ \t\n\r\f]{2,}|[\n\r])/)) {
          if (run) push({ text: /[\n\r]/.test(run) ? " " : run }, run);
        }
      }
    },
    oncomment(text: string): void {
      const source = consume();
      if (!embed) push({ text: "" }, /^<.*>$/s.test(source) ? source : `<!--${text}-->`);
    },
  });
  parser.write(html);
  const settled = openEnded ?? end + (PASSED_OVER.exec(html.slice(end))?.[0].length ?? 0);
  heldBack = "";
  parser.end();
  // The parser half opens an unfinished tag, so read again without it. In a `<textarea>` or the like it is text, though.
  const start = MARKUP_START.exec(html.slice(settled))?.[0];
  if (start && !heldBack.includes(start)) {
    const finished = parseHtml(html.slice(0, settled));
    return { ...finished, unfinished: finished.unfinished + html.slice(settled) };
  }
  catchUp(end + (/^(?:<\/[^<>]*>)*/.exec(html.slice(end))?.[0].length ?? 0));

  const last = pieces.findLast((piece) => piece.segment.text !== "");
  if (last?.segment.text === "\n" && last.source.startsWith("<")) last.segment = { text: "" };
  return { pieces, transitions, ending: pending, unfinished: html.slice(end) };
}

/** An embed without the end tags of marks that it never opened. One of them would end a mark that is put around it. */
function withoutStrayEnds(html: string): string {
  // What looks like a tag may be text inside these.
  if (/<(!--|script|style|textarea|title|xmp|no|iframe)/i.test(html)) return html;
  const opened = new Set(html.toLowerCase().match(/(?<=<)[a-z]+/g));
  const isStray = (name: string): boolean => !opened.has(name) && (REOPENED_TAGS.has(name) || TAG_FLAGS.has(name));
  return html.replace(/<\/([a-z]+)\s*>/gi, (tag, name: string) => (isStray(name.toLowerCase()) ? "" : tag));
}

export function escapeText(text: string): string {
  return text.replace(/[&<>\u00a0\r\n]/g, (char) => ESCAPES[char] ?? char);
}

const ESCAPES: Record<string, string> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  "\u00a0": "&nbsp;",
  "\r": "&#13;",
  "\n": "<br>",
};

function embedOf(name: string, attributes: Attributes): Embed | undefined {
  const [id, expression] = [attributes["data-blok-page-id"], attributes["data-latex"]];
  if (name === "a" && id !== undefined) return { page: { id } };
  return name === "span" && expression !== undefined ? { equation: { expression } } : undefined;
}

function marksOf(name: string, attributes: Attributes): Marks {
  if (name === "a") {
    const { href, target, rel } = attributes;
    return !href || runsCode(href) ? {} : { link: { href, ...(target && { target }), ...(rel && { rel }) } };
  }
  if (name === "mark") {
    const [color, background] = [styleColor(attributes, "color"), styleColor(attributes, "background-color")];
    return color || background ? { ...(color && { color }), ...(background && { background }) } : { highlight: true };
  }
  const flag = TAG_FLAGS.get(name === "strike" ? "s" : name);
  if (flag) return { [flag]: true };
  const [text, subtitle] = [attributes["data-blok-annotation"], attributes["data-blok-annotation-subtitle"]];
  if (name === "span" && text !== undefined) return { annotation: { text, ...(subtitle && { subtitle }) } };
  return { [`tag:${name}`]: Object.fromEntries(Object.entries(attributes).sort(([a], [b]) => (a < b ? -1 : 1))) };
}

function styleColor({ style = "" }: Attributes, property: string): string | undefined {
  const value = new RegExp(`(?:^|;)\\s*${property}\\s*:([^;]+)`, "i").exec(style)?.[1]?.trim();
  const preset = /^var\(--blok-color-([a-z]+)-(?:text|bg)\)$/.exec(value ?? "")?.[1];
  return isPreset(preset) ? preset : value;
}
