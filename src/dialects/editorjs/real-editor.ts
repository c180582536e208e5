// What Editor.js 2.31 and its official tools do with what we write. `test/real-editor` checks it against them.
import type { Catalog } from "../../document/catalog.js";
import { CoscribeError } from "../../document/errors.js";
import { getAt, isObject, type Json, keysOf } from "../../document/json.js";
import type { Block } from "../../document/model.js";
import type { Adapted, HostEditor, Need, RealEditor } from "../../document/real-editor.js";
import { defaultLink } from "../../document/rich/accept.js";
import { toHtml } from "../../document/rich/html-write.js";
import { isRich, plainText, type Rich, shorten, tidy } from "../../document/rich/text.js";
import type { Narrowing } from "../../document/sharing/narrow.js";
import { LIST_TYPES } from "../convert/editorjs-lists.js";
import { richTexts } from "../rich-texts.js";
import { adaptList, LIST_FEATURES, listNeeds } from "./list-tools.js";

export const EDITORJS_FEATURES = [
  ...LIST_FEATURES,
  ..."s sup sub br inline-html code-language alignment empty-rows image-url html-titles".split(" "),
];

/** The services that the official embed tool knows. It cannot show a block of any other. */
export const EMBED_SERVICES = `aparat codepen coub facebook gfycat github imgur instagram miro pinterest reddit
  twitch-channel twitch-video twitter vimeo vine yandex-music-album yandex-music-playlist yandex-music-track youtube`.split(
  /\s+/,
);

/** The services of `embed.create` that only Blok shows. Any other name is the agent's, and may be one of the host's. */
const BLOK_SERVICES = ["codesandbox", "figma", "loom", "spotify"];

/** The official tools whose save keeps a line break. */
const KEEP_LINE_BREAKS = ["paragraph", "quote"];

const dropped = (what: string): string => `When it saves, Editor.js drops ${what}.`;

/** The marks that no official tool allows. A feature has the name of the tag that we write. */
const MARK_NEEDS: Record<string, Need> = {
  strikethrough: { feature: "s", loss: dropped("strikethrough, so that struck words read as current") },
  sup: { feature: "sup", loss: dropped("superscript, so that 10² becomes 102") },
  sub: { feature: "sub", loss: dropped("subscript, so that x₂ becomes x2") },
};

function* needsOf(block: Block, catalog: Catalog, narrow?: Narrowing): Generator<Need> {
  const official = catalog.isBuiltIn(block);
  if (official) yield* blockNeeds(block, catalog);
  const dropsBreaks = official && !KEEP_LINE_BREAKS.includes(block.type) && !catalog.editorHas.has("br");
  const lineBreak = {
    feature: `br:${block.type}`,
    loss: dropped(`a line break in a block of type ${block.type}, which may join the words beside it`),
  };
  const { footnotes } = block.tunes;
  // The footnotes tune makes its markers of superscripts, so an editor that has it keeps them.
  const markNeeds =
    Array.isArray(footnotes) && footnotes.length > 0 ? { ...MARK_NEEDS, sup: { feature: "sup" } } : MARK_NEEDS;
  for (const [path, rich] of richTexts(block, catalog, narrow)) {
    for (const { text, embed, marks } of rich) {
      const at = (need: Need): Need => ({ ...need, field: path.join(".") });
      if (dropsBreaks && text?.includes("\n")) yield at(lineBreak);
      if (embed?.html) yield at({ feature: "inline-html", loss: dropped("a picture or other HTML inside text") });
      for (const [mark, need] of marks ? Object.entries(markNeeds) : []) {
        if (marks?.[mark] && !(mark === "strikethrough" && strikesWithOtherTag(block))) yield at(need);
      }
    }
  }
}

/** A block that has `<del>` keeps that tag when it is edited, and is no sign that the editor allows `<s>`. */
function strikesWithOtherTag({ source = "" }: Block): boolean {
  return /<(del|strike)\b/i.test(source) && !/<s[\s>]/i.test(source);
}

function* blockNeeds(block: Block, catalog: Catalog): Generator<Need> {
  const { type, data } = block;
  if (LIST_TYPES.includes(type)) yield* listNeeds(block);
  if (type === "embed" && !EMBED_SERVICES.includes(String(data.service))) {
    const loss = `Editor.js does not know the embed service ${JSON.stringify(shorten(String(data.service), 40))}, and shows a stub.`;
    yield { feature: `embed:${data.service}`, loss };
  }
  if (type === "code" && data.language) yield { feature: "code-language", loss: dropped("the language of code") };
  if (type === "paragraph" && data.alignment && data.alignment !== "left")
    yield { feature: "alignment", loss: dropped("the alignment of a paragraph") };
  if (type === "table") {
    const rows = (data.content as Json[]).map((row) => (Array.isArray(row) ? row : []));
    if (rows.length === 0 || rows.some((row) => row.every(isBlank)))
      yield { feature: "empty-rows", loss: dropped("a table's empty rows, an empty heading row included") };
  }
  if (type === "image" && data.url)
    yield { feature: "image-url", loss: dropped("an image's url, and the whole image unless it has a file.url") };
  else if (type === "image" && !getAt(data, ["file", "url"])) yield { loss: dropped("an image that has no file.url") };
  if (type === "linkTool" && !data.link) yield { loss: dropped("a linkTool block that has no link") };
  if (type === "attaches" && isRich(data.title)) {
    const stored = catalog.of(block)?.respell?.(toHtml(data.title, catalog.rules));
    const loss = "Editor.js shows an attachment's title as plain text, so its marks, < and > appear as HTML source.";
    if (stored !== plainText(data.title)) yield { feature: "html-titles", loss, field: "title" };
  }
}

function isBlank(cell: Json): boolean {
  return isRich(cell) && cell.every(({ text = "" }) => text.trim() === "");
}

function adapt(block: Block, before: Block | undefined, host: HostEditor): Adapted | undefined {
  const { type, data } = block;
  if (LIST_TYPES.includes(type)) return adaptList(block, before, host);
  if (type === "embed") return adaptEmbed(block, before, host);
  // With nothing in `meta`, the link tool shows an empty input in place of the link.
  if (type === "linkTool" && isObject(data.meta) && keysOf(data.meta).length === 0 && !before)
    return { type, data: { ...data, meta: { title: "" } } };
  return undefined;
}

/** A new embed that the editor cannot show becomes a link. One that it showed is not given up for a link. */
function adaptEmbed({ data }: Block, before: Block | undefined, host: HostEditor): Adapted | undefined {
  const feature = `embed:${data.service}`;
  if (!BLOK_SERVICES.includes(String(data.service)) || before?.data.service === data.service) return undefined;
  if (host.firstOf([feature])) return undefined;
  const problem = `Editor.js cannot show an embed of ${JSON.stringify(data.service)}`;
  const allow = `If the app's editor can, its manifest can say so: editorHas "${feature}".`;
  if (before) {
    const hint = `Insert a link instead. ${allow}`;
    throw new CoscribeError("DATA_REJECTED", `${problem}.`, { hint, details: { reason: "dialect" } });
  }
  const href = String(data.source || data.embed);
  const caption: Rich = isRich(data.caption) && data.caption.length > 0 ? [...data.caption, { text: " " }] : [];
  const text = tidy([...caption, { text: href, marks: { link: defaultLink(href) } }]);
  return { type: "paragraph", data: { text }, note: `${problem}, so it became a link. ${allow}` };
}

export const editorJsEditor: RealEditor = { needsOf, adapt };
