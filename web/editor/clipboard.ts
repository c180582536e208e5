import { RULES } from "../../src/dialects/index.js";
import { type Block, type BlockNode, type Reader, walk } from "../../src/document/model.js";
import { unixLines } from "../../src/document/rich/accept.js";
import { toHtml } from "../../src/document/rich/html-write.js";
import { plainText, type Rich, slice, toRich } from "../../src/document/rich/text.js";
import { parseMarkdown } from "../../src/markdown/parse.js";
import { renderMarkdown } from "../../src/markdown/render.js";
import type { Draft } from "../../src/plan/draft.js";
import { insertNodes, setListDepth } from "../../src/plan/insert.js";
import { checkFits, findSpot, joinCell } from "../../src/plan/place.js";
import { command } from "./commands.js";
import type { Editor } from "./context.js";
import { opens } from "./drawing/inline.js";
import { setLink } from "./format.js";
import { enterItem, isItem } from "./items.js";
import { blocksOfHtml, joined } from "./pasted-html.js";
import { appendText, type Caret, cutTail, endOf, firstCaret, isPlain, replaceText, TITLE, textAt } from "./place.js";
import { addText, isProse } from "./structure.js";

const MARKDOWN_BLOCK = /^(#{1,6} |[-*+] |\d+[.)] |> |```|\|.*\|$)/m;

/** What was last copied here, whole. Any site can fill the clipboard, so only this keeps what the editor does not know. */
let copied: { plain: string; rich?: Rich; room?: Reader; trees?: Block[][] } | undefined;

export function copy(editor: Editor, data: DataTransfer, cut: boolean): void {
  const { room, input, selection } = editor;
  const caret = input.focused && input.caret;
  if (!caret) {
    const plain = selection.ids.map((id) => renderMarkdown(room, room.catalog, id).trimEnd()).join("\n\n") || " ";
    const subtree = (id: string): Block[] =>
      [room.get(id) ?? [], ...[...walk(room, id)].map(([block]) => block)].flat();
    copied = { plain, room, trees: selection.ids.map(subtree) };
    data.setData("text/plain", plain);
    if (cut) editor.remove(selection.ids);
  } else if (caret.end > caret.start) {
    const rich = slice(textAt(room, caret), caret.start, caret.end);
    copied = { plain: rich.map(({ text, embed }) => text ?? embed?.equation?.expression ?? " ").join(""), rich };
    data.setData("text/plain", copied.plain);
    data.setData(
      "text/html",
      toHtml(
        rich.filter(({ embed }) => !embed?.html),
        RULES.editorjs,
      ),
    );
    if (cut) editor.run((draft) => replaceText(draft, caret, []));
  }
}

export function paste(editor: Editor, caret: Caret, data: DataTransfer): void {
  const [text, html] = [unixLines(data.getData("text/plain")), data.getData("text/html")];
  const put = (pasted: Rich): void => editor.run((draft) => replaceText(draft, caret, pasted));
  const { rich, room, trees } = copied?.plain === text ? copied : {};
  if (!text && !html) editor.notify("Files cannot be pasted. Add a picture by its address, with /picture.");
  else if (isPlain(editor.room, caret))
    put(toRich(caret.id === TITLE.id ? text.trim().replace(/\s*\n\s*/g, " ") : text));
  else if (caret.end > caret.start && /^https?:\S+$/.test(text) && opens(text)) setLink(editor, caret, { href: text });
  else if (html && rich) put(rich);
  else if (trees && room === editor.room && !isItem(caret)) editor.run((draft) => pasteOwn(draft, caret, trees));
  else if (!html && !text.includes("\n")) put(toRich(text, editor.input.marks));
  else
    editor.run((draft) =>
      pasteBlocks(draft, caret, html ? padded(blocksOfHtml(html), text) : blocksOfText(draft, text)),
    );
}

/** Puts blocks of this document after the caret's. Those that were cut come back as they were, ids and all. */
function pasteOwn(draft: Draft, caret: Caret, trees: Block[][]): Caret | undefined {
  let after = caret.id;
  for (const [top, ...inner] of trees) {
    if (!top) continue;
    const spot = findSpot(draft, { position: { after } });
    if ([top, ...inner].some(({ id }) => draft.get(id))) {
      after = command(draft, "block.duplicate", { id: top.id, position: { after } });
      continue;
    }
    checkFits(draft, top.type, spot);
    draft.add({ ...top, parent: spot.parent }, spot.after);
    joinCell(draft, top.id, spot);
    for (const block of inner) draft.add(block, draft.children(block.parent).at(-1) ?? null);
    setListDepth(draft, top.id);
    after = top.id;
  }
  dropIfSpent(draft, caret);
  const last = firstCaret(draft, after);
  return last && endOf(draft, last);
}

/** An empty paragraph gives way to what was pasted into it. */
function dropIfSpent(draft: Draft, caret: Caret): void {
  const spent = draft.block(caret.id).type === "paragraph" && textAt(draft, caret).length === 0;
  if (spent) command(draft, "block.delete", { id: caret.id });
}

/** Reading HTML trims a line, but the spaces around a few copied words are wanted. */
function padded(nodes: BlockNode[], text: string): BlockNode[] {
  const rich = nodes.length === 1 && nodes[0]?.type === "paragraph" && joined(nodes);
  if (!rich || plainText(rich) !== text.trim() || text.includes("\n")) return nodes;
  const [before = "", after = ""] = text.split(text.trim());
  return [{ type: "paragraph", data: { text: [...toRich(before), ...rich, ...toRich(after)] } }];
}

function blocksOfText(draft: Draft, text: string): BlockNode[] {
  if (MARKDOWN_BLOCK.test(text)) return parseMarkdown(text, draft.warn);
  return text.split(/\n+/).flatMap((line) => (line ? [{ type: "paragraph", data: { text: toRich(line) } }] : []));
}

function pasteBlocks(draft: Draft, caret: Caret, nodes: BlockNode[]): Caret {
  if (isItem(caret)) {
    return nodes
      .map((node) => joined([node]))
      .filter((line) => line.length > 0)
      .reduce((at, line, index) => replaceText(draft, index > 0 ? enterItem(draft, at) : at, line), caret);
  }
  const [first] = nodes;
  const empty = textAt(draft, caret).length === 0;
  const inline =
    first?.type === "paragraph" || (nodes.length === 1 && !empty && first?.data?.text && !first.children?.length);
  if (!first || !isProse(draft, caret) || (inline && nodes.length === 1))
    return replaceText(draft, caret, joined(nodes));

  const tail = cutTail(draft, caret);
  if (inline) appendText(draft, caret, joined([first]));
  const rest = nodes.slice(inline ? 1 : 0);
  const shaped = draft.rules.fromBlok(rest, draft, draft.warn);
  const ids = insertNodes(draft, shaped, findSpot(draft, { position: { after: caret.id } }), {
    trusted: true,
    demote: true,
  });
  const last = { id: ids.at(-1) ?? caret.id, field: "text" };
  const end = isProse(draft, last)
    ? appendText(draft, last, tail)
    : addText(draft, { position: { after: last.id } }, tail);
  if (ids.length > 0) dropIfSpent(draft, caret);
  return end;
}
