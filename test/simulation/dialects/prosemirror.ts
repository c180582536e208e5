import type { Loose } from "../../support/folder.js";
import * as n from "../../support/nodes.js";
import { Failure } from "../failure.js";
import { childrenOf, type Doc, emptyDoc, gridOf, kindOf, ROOT, type Word } from "../model.js";
import { BADGE, fileIdOf, readGrid, readProse } from "./blocks.js";
import { blok2 } from "./blok.js";
import type { Dialect, Namer } from "./dialect.js";
import { fromSegments, runsOf } from "./text.js";

/** A block in the shape of a read. A cell of a table is the block that it holds. */
interface Read {
  id?: string;
  type: string;
  data: Loose;
  children: Read[];
}

const malformed = (what: unknown) => new Failure("malformed document", `nobody wrote ${JSON.stringify(what)}`);

function readTree(top: Read[], name: Namer): Doc {
  const doc = emptyDoc();
  const read = (block: Read): string => {
    if (block.type !== "list" && block.children.length > 0) throw malformed(block);
    if (block.type === "table")
      return readGrid(doc, block, name, (cell, held) => {
        doc.texts[cell] = fromSegments(held.text);
        if (held.block) doc.fileIds[cell] = held.block;
      });
    if (block.type !== "list") return readProse(doc, block, name, fromSegments);
    if (block.data.style !== "checklist") throw malformed(block);
    const id = name("b", block.id);
    [doc.texts[id], doc.values[id], doc.fileIds[id]] = [
      fromSegments(block.data.text),
      block.data.checked,
      block.id as string,
    ];
    doc.children[id] = block.children.map(read);
    return id;
  };
  const rest = top.filter(({ id }) => id !== BADGE);
  if (rest.length !== top.length - 1) throw new Failure("lost word", "a block that nobody touched is gone");
  doc.children[ROOT] = rest.map(read);
  return doc;
}

function readBlocks(blocks: Loose[], name: Namer): Doc {
  const byId = new Map(blocks.map((block) => [block.id, block]));
  if (byId.size < blocks.length) throw new Failure("doubled word", "two blocks share an id");
  const under = (id?: string): Read[] => blocks.filter(({ parent }) => (parent ?? undefined) === id).map(tree);
  const cellOf = ({ blocks: ids }: Loose) => {
    if (ids.length !== 1) throw new Failure("misplaced", `a cell holds ${ids.length} blocks`);
    return { block: ids[0], text: byId.get(ids[0]).data.text };
  };
  const tree = (block: Loose): Read =>
    block.type === "table"
      ? { ...block, data: { content: block.data.content.map((row: Loose) => row.map(cellOf)) }, children: [] }
      : { ...block, children: under(block.id) };
  return readTree(under(), name);
}

const shared = {
  extension: "json",
  itemsAreBlocks: true,
  hasIds: false,
  cellsAreBlocks: true,
  keepsEmptyParagraphs: true,
  ticks: true,
  nests: true,
  readBlocks,
  commands: blok2.commands,
};

const asFile = (root: object): string => `${JSON.stringify(root, null, 2)}\n`;

function tiptapText(words: Word[]): object[] {
  return runsOf(words).map(({ text, marks: { link, bold, italic } }) => {
    const marks = [link && { type: "link", attrs: { href: link } }, bold && "bold", italic && "italic"];
    return n.text(text, ...(marks.filter(Boolean) as Loose[]));
  });
}

function toTiptap(doc: Doc, parent: string, hasIds: boolean): object[] {
  const attrs = (id: string, more?: object) =>
    hasIds ? { id: doc.fileIds[id] ?? id.replace(":", ""), ...more } : more;
  const paragraph = (id: string) => n.node("paragraph", attrs(id), ...tiptapText(doc.texts[id]));
  const nodes: Loose[] = [];
  for (const id of childrenOf(doc, parent)) {
    if (kindOf(id) === "item") {
      if (nodes.at(-1)?.type !== "taskList") nodes.push({ type: "taskList", content: [] });
      nodes.at(-1).content.push(n.task(doc.values[id] as boolean, paragraph(id), ...toTiptap(doc, id, hasIds)));
    } else if (kindOf(id) === "table") {
      const rows = gridOf(doc, id).map((row) => row.map((cell) => n.cell(paragraph(cell))));
      nodes.push({ ...n.table(...rows), attrs: attrs(id) });
    } else if (kindOf(id) === "heading")
      nodes.push(n.node("heading", attrs(id, { level: doc.values[id] }), ...tiptapText(doc.texts[id])));
    else nodes.push(paragraph(id));
  }
  return nodes;
}

function fromTiptap(nodes: Loose[]): Read[] {
  const text = ({ content = [] }: Loose) =>
    content.map((run: Loose) => ({
      text: run.text || undefined,
      marks: Object.fromEntries((run.marks ?? []).map(({ type, attrs }: Loose) => [type, attrs ?? true])),
    }));
  return nodes.flatMap((node): Read[] => {
    const { type, attrs: { id, level } = {} as Loose, content = [] } = node;
    if (type === "paragraph" || type === "heading" || id === BADGE)
      return [{ id, type: level ? "header" : type, data: { text: text(node), level }, children: [] }];
    if (content.length === 0) throw malformed(node);
    if (type === "taskList")
      return content.map(({ attrs, content: [lead, ...rest] }: Loose) => ({
        id: lead.attrs?.id,
        type: "list",
        data: { text: text(lead), style: "checklist", checked: attrs.checked },
        children: fromTiptap(rest),
      }));
    if (type !== "table") throw malformed(node);
    const cell = ({ content: [only, more] }: Loose) => {
      if (more) throw malformed(node);
      return { block: only.attrs?.id, text: text(only) };
    };
    return [{ id, type, data: { content: content.map((row: Loose) => row.content.map(cell)) }, children: [] }];
  });
}

/** The badge uses all that the histories do, so that the editor's schema follows from the file. */
function tiptap(hasIds: boolean): Dialect {
  const attrs = (more?: object) => (hasIds ? { id: null, ...more } : more);
  const tasks = (...inner: object[]) => n.node("taskList", undefined, n.task(false, n.para(), ...inner));
  // They stand in an inline node, since blocks that every file shares would make unrelated files look alike.
  const examples = n.node(
    "examples",
    undefined,
    n.node("paragraph", attrs(), n.text("Contents", { type: "link", attrs: { href: "/" } }, "bold", "italic")),
    ...[4, 5, 6].map((level) => n.node("heading", attrs({ level }))),
    tasks(tasks()),
    { ...n.table([n.cell(n.para())]), attrs: attrs() },
  );
  const badge = n.node("blockquote", { id: BADGE }, n.para("Contents", examples));
  return {
    ...shared,
    name: "tiptap",
    blocksHaveIds: hasIds,
    write: (doc) => asFile(n.doc(badge, ...toTiptap(doc, ROOT, hasIds))),
    read: (file, name) => readTree(fromTiptap(JSON.parse(file).content), name),
  };
}

/** With UniqueID, and without. */
export const tiptapVariants = [tiptap(true), tiptap(false)];

function blockNoteText(words: Word[]): object[] {
  return runsOf(words).map(({ text, marks: { link, bold, italic } }) => {
    const run = n.styled(text, { ...(bold && { bold }), ...(italic && { italic }) });
    return link ? { type: "link", href: link, content: [run] } : run;
  });
}

function toBlockNote(doc: Doc, id: string): object {
  const own = fileIdOf(doc, id);
  if (kindOf(id) === "table") {
    const grid = gridOf(doc, id);
    const table: Loose = n.blockTable(own, grid);
    for (const [y, row] of grid.entries())
      for (const [x, cell] of row.entries()) table.content.rows[y].cells[x].content = blockNoteText(doc.texts[cell]);
    return table;
  }
  const [text, value] = [blockNoteText(doc.texts[id]), doc.values[id]];
  if (kindOf(id) === "heading") return n.block(own, "heading", text, { level: value, isToggleable: false });
  if (kindOf(id) !== "item") return n.block(own, "paragraph", text);
  const children = childrenOf(doc, id).map((child) => toBlockNote(doc, child));
  return n.block(own, "checkListItem", text, { checked: value }, children);
}

function fromBlockNote({ id, type, props, content, children }: Loose): Read {
  const text = (items: Loose[], link?: object): object[] =>
    items.flatMap((item) =>
      item.type === "link"
        ? text(item.content, item)
        : { text: item.text || undefined, marks: { ...item.styles, link } },
    );
  if (type === "table") {
    const rows = content.rows.map(({ cells }: Loose) => cells.map((cell: Loose) => ({ text: text(cell.content) })));
    return { id, type, data: { content: rows }, children };
  }
  const data = { text: text(content), level: props.level, checked: props.checked, style: "checklist" };
  const types: Record<string, string> = { heading: "header", checkListItem: "list" };
  return { id, type: types[type] ?? type, data, children: children.map(fromBlockNote) };
}

const blockNote = (hasIds: boolean): Dialect => ({
  ...shared,
  name: "blocknote",
  blocksHaveIds: hasIds,
  write(doc) {
    const blocks = childrenOf(doc, ROOT).map((id) => toBlockNote(doc, id));
    const written = JSON.parse(JSON.stringify(blocks, (key, value) => (key === "id" && !hasIds ? undefined : value)));
    return asFile([n.block(BADGE, "paragraph", "Contents"), ...written]);
  },
  read: (file, name) => readTree(JSON.parse(file).map(fromBlockNote), name),
});

/** As BlockNote saves it, and without ids. A cell's text has none in either, so only the second lets agents edit it stored. */
export const blockNoteVariants = [blockNote(true), blockNote(false)];
