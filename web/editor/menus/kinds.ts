import type { DialectRules } from "../../../src/document/dialect.js";
import { builtInType } from "../../../src/document/dialect.js";
import type { JsonObject } from "../../../src/document/json.js";
import type { Draft } from "../../../src/plan/draft.js";
import { command } from "../commands.js";
import { type Caret, firstCaret, textAt } from "../place.js";
import { addText, convert } from "../structure.js";

/** Something that a person can add. A text can be turned into those without `insert`. */
export interface Kind {
  label: string;
  type: string;
  data?: JsonObject;
  /** Typed at the start of a paragraph, it makes one. The first is shown in menus. */
  shortcuts?: string[];
  /** It is offered only where the dialect has this very type. The others are converted. */
  exact?: boolean;
  /** It needs an address. */
  asks?: boolean;
  insert?(url: string): [command: string, args: object];
}

const block = (type: string, data: object = {}): [string, object] => ["block.insert", { type, data }];

const KINDS: Kind[] = [
  { label: "Text", type: "paragraph" },
  ...[1, 2, 3].map((level) => ({
    label: `Heading ${level}`,
    type: "header",
    data: { level },
    shortcuts: [`${"#".repeat(level)} `],
  })),
  { label: "Bulleted list", type: "list", data: { style: "unordered" }, shortcuts: ["- ", "* ", "+ "] },
  { label: "Numbered list", type: "list", data: { style: "ordered" }, shortcuts: ["1. ", "1) "] },
  { label: "To-do list", type: "list", data: { style: "checklist" }, shortcuts: ["[] ", "[ ] "] },
  { label: "Toggle", type: "toggle", exact: true },
  { label: "Quote", type: "quote", shortcuts: ["> "] },
  { label: "Callout", type: "callout", exact: true },
  { label: "Warning", type: "warning", exact: true, insert: () => block("warning") },
  { label: "Code", type: "code", shortcuts: ["```"] },
  { label: "Table", type: "table", insert: () => ["table.create", { rows: 3, cols: 3, withHeadings: true }] },
  { label: "Divider", type: "divider", shortcuts: ["---"], insert: () => block("divider") },
  { label: "Picture", type: "image", asks: true, insert: (url) => block("image", { url }) },
  { label: "Bookmark", type: "bookmark", asks: true, insert: (url) => block("bookmark", { url }) },
  { label: "Columns", type: "column_list", exact: true, insert: () => block("column_list") },
  { label: "Table of contents", type: "table_of_contents", exact: true, insert: () => block("table_of_contents") },
];

export function kindsOf(rules: DialectRules): Kind[] {
  return KINDS.filter(({ exact, type }) => !(exact || rules.isMarkdown) || builtInType(rules, type));
}

/** Makes a block of a kind: in the place of the block `id` if that is an empty text, and otherwise after it. */
export function addKind(draft: Draft, id: string, kind: Kind, url = ""): Caret | undefined {
  const { type, data } = draft.block(id);
  const empty = data.text !== undefined && textAt(draft, { id, field: "text" }).length === 0;
  if (!kind.insert)
    return convert(draft, empty ? id : addText(draft, { position: { after: id } }).id, kind.type, kind.data);
  // An empty paragraph stays below the new block, as somewhere to go on typing.
  const stays = empty && type === "paragraph";
  const [name, args] = kind.insert(url);
  const made = command(draft, name, { ...args, position: stays ? { before: id } : { after: id } });
  return firstCaret(draft, made) ?? (stays ? firstCaret(draft, id) : addText(draft, { position: { after: made } }));
}
