import { withArticle } from "../../document/article.js";
import type { Warn } from "../../document/errors.js";
import type { BlockNode, Reader } from "../../document/model.js";
import { toEditorJs } from "../convert/to-editorjs.js";
import { markdownTypes } from "./types.js";

/** Blok's shapes as a Markdown file's. Without `degrade`, what it cannot hold is left for validation to refuse. */
export function fromBlok(nodes: BlockNode[], doc: Reader, degrade?: Warn): BlockNode[] {
  return nodes.flatMap((node): BlockNode[] => {
    // A table's cells are texts here, as they are in Editor.js.
    const [table] = node.type === "table" ? toEditorJs([node], doc, degrade) : [];
    if (table) return [{ ...(!degrade && table), type: "table", data: { content: table.data?.content } }];
    const children = fromBlok(node.children ?? [], doc, degrade);
    if (!degrade) return [{ ...node, children }];

    const name = { callout: "quote", toggle: "list" }[node.type] ?? node.type;
    const type = markdownTypes.find((one) => one.name === name);
    const entries = Object.entries(node.data ?? {});
    const kept = entries.filter(([key]) => type && Object.hasOwn(type.data.shape, key));
    if (type?.name !== node.type || kept.length < entries.length)
      degrade("MARKDOWN_DEGRADED", `A Markdown file cannot hold all of ${withArticle(node.type)} block.`);
    const own = type ? [{ type: type.name, data: Object.fromEntries(kept) }] : [];
    return type && type.children !== false ? own.map((one) => ({ ...one, children })) : [...own, ...children];
  });
}
