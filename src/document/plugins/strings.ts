import type { Path } from "../json.js";
import { isEvidentlyHtml } from "../rich/html-source.js";

// A plugin's data has no schema, so what each string is for is judged from its key, its value and the block's type.

/** What a string is for. Code is text too, but is never HTML. */
export type Role = "prose" | "code" | "setting";

function anyOf(words: string): RegExp {
  return new RegExp(`^(${words.trim().split(/\s+/).join("|")})(e?s)?$`);
}

const PROSE_KEY = anyOf(`text title subtitle caption content message description label heading header html alt quote
  summary body question answer note footnote comment author name credit excerpt item option cell`);
const CODE_KEY = anyOf("code math latex tex equation formula expression css js script sql json markdown");
const CODE_TYPE = /math|[lk]atex|equation|formula|mermaid|markdown|code/i;
/** The keys that hold the code of a `CODE_TYPE`. Its caption is prose. */
const MAIN_KEY = anyOf("text content value source data");
/** Under these keys even several words are a setting. */
const TECHNICAL_KEY = anyOf(
  "id uuid fk class classname style font family anchor slug rel svg icon color colour filename",
);
const SETTING_KEY =
  anyOf(`type align alignment status state size variant level mode theme language lang service provider
  version emoji element layout position direction width height ratio target format extension ext mime mimetype kind key
  hash token background shape`);
export const URL_KEY = /(url|href|link|src|source|embed|photo)s?$/i;

const ADDRESS = /^(([a-z][a-z\d+.-]*:)?\/\/|\.{0,2}\/[\w.]|www\.|data:[\w/+.-]+[;,]|mailto:|tel:|blob:)\S*$/i;
const SETTING_VALUE = new RegExp(
  `^(${[
    "true|false|null|none|auto|default|left|right|center|justify|top|bottom|primary|secondary",
    "#[\\da-fA-F]{3,8}|(rgb|hsl)a?\\([^()]*\\)|[\\d.]+(px|r?em|vh|vw)",
    "[\\da-f-]{24,}|\\d{4}-\\d\\d-\\d\\dT[\\d:.Z+-]+",
    // An identifier, such as `with_border` or `withBorder`.
    "[a-z]{2,}(_|--|[A-Z])[\\w-]+",
  ].join("|")})$`,
);

/** The last key of `path` that is not an array index. */
export function keyOf(path: Path): string {
  return String(path.findLast((key) => !/^\d+$/.test(String(key))) ?? "");
}

/** The last word of that key, such as `text` for `summaryText`. */
function lastWordOf(path: Path): string {
  const key = keyOf(path);
  return /^(class|file)_?names?$/i.test(key)
    ? "classname"
    : (/([A-Z]?[a-z]+|[A-Z]+)[^a-zA-Z]*$/.exec(key.slice(-40))?.[1] ?? "").toLowerCase();
}

/** Whether a key says that its string is prose, as `caption` does. */
export function namesProse(path: Path): boolean {
  return PROSE_KEY.test(lastWordOf(path));
}

/** The role of the string at `path` in the data of a block of this type. */
export function roleOf(type: string, path: Path, value: string): Role {
  const word = lastWordOf(path);
  const isPhrase = /\S\s+\S/.test(value);
  if (TECHNICAL_KEY.test(word) || (path.at(-2) === "file" && word === "name")) return "setting";
  const holdsCode = /^code/i.test(keyOf(path)) || word !== "code" || CODE_TYPE.test(type);
  if ((CODE_KEY.test(word) && holdsCode) || (CODE_TYPE.test(type) && MAIN_KEY.test(word))) return "code";
  if (ADDRESS.test(value) && word !== "text") return "setting";
  if (PROSE_KEY.test(word)) return "prose";
  if (URL_KEY.test(keyOf(path)) || SETTING_KEY.test(word)) return isPhrase && word !== "embed" ? "prose" : "setting";
  return SETTING_VALUE.test(value) ? "setting" : "prose";
}

/** Tunes are mostly settings, so a string in them is prose only if its key says so, or it has several words. */
export function roleInTunes(path: Path, value: string): Role {
  const role = roleOf("", path, value);
  return role === "prose" &&
    (/\S\s+\S/.test(value) || /(note|comment|caption|content|text|title)s?$/.test(lastWordOf(path)))
    ? role
    : "setting";
}

/** The plugins that are known to save an element's HTML, as the type or tune and then the key. */
const SAVED_AS_HTML = /^(alert\.message|toggle\.text|nested-?checklist\.content|footnotes?\.(footnotes?|content))$/i;

/** Whether a plugin's prose is certain to be HTML. `owner` is the block's type, or the name of the tune. */
export function isHtml(owner: string, path: Path, value: string): boolean {
  return isEvidentlyHtml(value) || lastWordOf(path) === "html" || SAVED_AS_HTML.test(`${owner}.${keyOf(path)}`);
}
