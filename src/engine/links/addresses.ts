import { posix } from "node:path";
import { markdownExtension } from "../../formats/choose-format.js";

/** Gives each link of a document its new value, or the one that it has. */
export interface LinkMap {
  /** The address of a link or a picture. `spaces` is set where it may hold them as they are. */
  address(href: string, spaces: boolean): string;
  /** What a wiki link has before any bar, as in `Notes#Jobs`. */
  wiki(target: string): string;
  /** The id in a page block or a mention. */
  page(id: string): string;
}

export interface Rename {
  from: string;
  to: string;
  /** The other documents that have the old or the new file name, and so may be what a link means. */
  namesakes: string[];
}

const NOT_RELATIVE = /^(?:[a-z][a-z\d+.-]*:|\/\/|www\.|[#?]|$)|\{[{%]|^[{$@~]|^[^/]*@[^/]*\.[a-z]{2,3}$/i;
/** Stands for the folders above the source, into which a link may lead. */
const ROOT = "/\0".repeat(64);

/** A file name without its folder or Markdown extension, as wiki links compare it. */
export function nameOf(id: string): string {
  return fold(posix.basename(withoutExtension(id)));
}

function fold(text: string): string {
  return text.normalize().toLowerCase();
}

function withoutExtension(id: string): string {
  return id.slice(0, id.length - (markdownExtension(id)?.length ?? 0));
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** The ways in which a link may spell a document's path. Those of two ids correspond by position. */
function spellingsOf(id: string): string[] {
  const stem = withoutExtension(id);
  return [id, `${id}.json`, stem, `${stem}.html`].map((path) => `${ROOT}/${path}`);
}

function resolved(path: string, within: string): string {
  return posix.join(ROOT, path.startsWith("/") ? "" : posix.dirname(within), path).replace(/\/$/, "");
}

/** Which of `spellingsOf(id)` a path is, or -1. A namesake with exactly that id has the better claim. */
function spellingAt(path: string, id: string, namesakes: string[]): number {
  if (namesakes.some((other) => `${ROOT}/${other}` === path)) return -1;
  return spellingsOf(id).findIndex((one) => one.normalize() === path.normalize());
}

function partsOf(href: string): [path: string, rest: string] {
  const end = href.search(/[?#]|$/);
  return [href.slice(0, end), href.slice(end)];
}

/** Whether an address in the document `within` leads to the document `id`. */
export function leadsTo(href: string, within: string, id: string): boolean {
  if (href.startsWith("#")) return within === id;
  return !NOT_RELATIVE.test(href) && spellingAt(resolved(decoded(partsOf(href)[0]), within), id, []) >= 0;
}

/** Whether a wiki link's name, with as much of the path as it gives, fits an id. */
export function wikiFits(name: string, within: string, id: string): boolean {
  const path = /^\.\.?\//.test(name) ? posix.join("/", posix.dirname(within), name) : name;
  return [id, withoutExtension(id)].some((one) =>
    path.startsWith("/") ? fold(`/${one}`) === fold(path) : fold(`/${one}`).endsWith(fold(`/${path}`)),
  );
}

/**
 * The links of the document `within` once `from` has become `to`. `unsure` is told of each wiki link that fits a
 * namesake too, and is left as it is.
 */
export function afterRename(rename: Rename, within: string, unsure: (name: string) => void = () => {}): LinkMap {
  const { from, to, namesakes } = rename;
  const next = within === from ? to : within;
  const rewritten = (path: string): string => {
    const old = resolved(path, within);
    const target = spellingsOf(to)[spellingAt(old, from, namesakes)] ?? old;
    if (target === resolved(path, next)) return path;
    const end = path.endsWith("/") ? "/" : "";
    if (path.startsWith("/")) return target.slice(ROOT.length) + end;
    const relative = posix.relative(posix.join(ROOT, posix.dirname(next)), target) || ".";
    // A colon in the first name would read as a scheme.
    const dotted = (path.startsWith("./") || /^[^/]*:/.test(relative)) && !/^\.\.?(\/|$)/.test(relative);
    return (dotted ? "./" : "") + relative + end;
  };
  return {
    page: (id): string => (id.normalize() === from.normalize() ? to : id),
    address(href, spaces): string {
      const [written, rest] = partsOf(href);
      const path = decoded(written);
      // An exported page block has its whole id as one name.
      if (/%2f/i.test(written)) return path === from ? encodeURIComponent(to) + rest : href;
      const now = NOT_RELATIVE.test(href) ? path : rewritten(path);
      return now === path ? href : encoded(now, written, spaces) + rest;
    },
    wiki(target): string {
      const [, name = "", rest = ""] = /^([^#^]*?)(\s*(?:[#^].*)?)$/s.exec(target) ?? [];
      if (/^\.\.?\//.test(name)) return rewritten(name).replace(/^(?!\.\.?\/)/, "./") + rest;
      if (!name || !wikiFits(name.trim(), within, from)) return target;
      const isPath = (id: string): boolean => name.includes("/") && wikiFits(`/${name.replace(/^\//, "")}`, within, id);
      if (!isPath(from) && namesakes.some((other) => wikiFits(name.trim(), within, other))) {
        unsure(name);
        return target;
      }
      const path = markdownExtension(name) ? to : withoutExtension(to);
      const isShort = !name.includes("/") && !namesakes.some((other) => nameOf(other) === nameOf(to));
      if (isShort && wikiFits(name.trim(), next, to)) return target;
      return (isShort ? posix.basename(path) : (name.startsWith("/") ? "/" : "") + path) + rest;
    },
  };
}

/** The links of content that goes from the document `from` to `to`. Undefined within a folder, where none changes. */
export function afterCopy(from: string, to: string): LinkMap | undefined {
  // Nothing is renamed, so this is the move of a document that no link leads to.
  const [here, there] = [from, to].map((id) => posix.join(posix.dirname(id), "\0")) as [string, string];
  return here === there ? undefined : afterRename({ from: here, to: there, namesakes: [] }, here);
}

/**
 * As `afterCopy`, for a part of a Markdown document. A link within the document is sent back to it, unless its anchor
 * `goesAlong`.
 */
export function afterCopyOfPart(from: string, to: string, goesAlong: (fragment: string) => boolean): LinkMap {
  const copy = afterCopy(from, to);
  const staysBehind = (link: string): boolean => /^#./.test(link) && !goesAlong(link.slice(1));
  const back = posix.relative(posix.join("/", posix.dirname(to)), `/${from}`).replace(/^[^/]*:/, "./$&");
  return {
    page: (id): string => id,
    address: (href, spaces): string =>
      staysBehind(href) ? encoded(back, "", spaces) + href : (copy?.address(href, spaces) ?? href),
    wiki: (target): string => (staysBehind(target) ? withoutExtension(from) + target : (copy?.wiki(target) ?? target)),
  };
}

/** Escapes what an address cannot hold, and other letters too if the `old` one did. */
function encoded(path: string, old: string, spaces: boolean): string {
  const percent = (char: string): string => `%${char.charCodeAt(0).toString(16).toUpperCase()}`;
  const safe = path.replace(/[%#?<>"'|&\\`]/g, percent);
  const spaced = spaces && !old.includes("%20") ? safe : safe.replace(/[ ()]/g, percent);
  return /%[c-f][\da-f]/i.test(old) ? spaced.replace(/\P{ASCII}+/gu, encodeURIComponent) : spaced;
}

/** The anchor that GitHub gives a heading. A link's fragment or a wiki link's heading is compared in this form too. */
export function anchorOf(text: string): string {
  return fold(decoded(text).trim())
    .replace(/[^\p{L}\p{M}\p{N} _-]/gu, "")
    .replaceAll(" ", "-");
}
