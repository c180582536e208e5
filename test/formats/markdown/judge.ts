import { Parser } from "commonmark";
import { type Reader, walk } from "../../../src/document/model.js";
import type { Loose } from "../../support/folder.js";

// Two readings of a document as the same flat list: the reference CommonMark parser's, and our model's.

const FLAGS: Record<string, string> = { strong: "bold", emph: "italic" };

/** Each character with its marks. White space shows no emphasis, and a run of it is one space. */
function marked(parts: [string, string[]][]): string {
  const chars = parts.flatMap(([text, marks]) =>
    [...text].map((char) =>
      /\s/.test(char)
        ? " "
        : char +
          [...new Set(marks)]
            .sort()
            .map((mark) => `‹${mark}›`)
            .join(""),
    ),
  );
  return chars.join("").replace(/ +/g, " ").replace(/^ | $/g, "");
}

function inlineParts(node: Loose, marks: string[] = []): [string, string[]][] {
  const parts: [string, string[]][] = [];
  for (let child = node.firstChild; child; child = child.next) {
    const { type, literal } = child;
    if (type === "image") parts.push(["\uFFFC", marks]);
    else if (type.endsWith("break") || (type === "html_inline" && /^<br *\/?>$/i.test(literal))) parts.push([" ", []]);
    else if (type === "code") parts.push([literal, [...marks, "code"]]);
    else if (type === "html_inline") parts.push([literal, [...marks, "markup"]]);
    else if (type === "text") parts.push([literal, marks]);
    else parts.push(...inlineParts(child, [...marks, FLAGS[type] ?? "link"]));
  }
  return parts;
}

export function judged(markdown: string): string[] {
  const lines: string[] = [];
  const visit = (node: Loose, path: string) => {
    for (let child = node.firstChild; child; child = child.next) {
      const { type, literal } = child;
      if (type === "list") visit(child, path);
      else if (type === "item" || type === "block_quote") {
        lines.push(`${path}${type === "item" ? child.listType : "quote"}`);
        visit(child, `${path}>`);
      } else if (type === "code_block") lines.push(`${path}code ${literal.trimEnd()}`);
      else if (type === "thematic_break") lines.push(`${path}rule`);
      else if (type === "heading") lines.push(`${path}h${child.level} ${marked(inlineParts(child))}`);
      else if (type === "paragraph" && child.firstChild) lines.push(`${path}p ${marked(inlineParts(child))}`);
      else if (type === "html_block" && literal.trim() !== "<!-- -->")
        lines.push(`${path}raw ${literal.replace(/\s+/g, "")}`);
    }
  };
  // The reference parser looks at half of an emoji beside a `*`, so it gets a symbol of one unit in its place.
  visit(new Parser().parse(markdown.replace(/^\uFEFF/, "").replaceAll("🌱", "§")), "");
  return lines.map((line) => line.replaceAll("§", "🌱"));
}

export function modelled(doc: Reader): string[] {
  return [...walk(doc)].flatMap(([{ type, data, spelling }, depth]: Loose) => {
    const path = ">".repeat(depth);
    const lead = data.style === "checklist" ? `[${data.checked ? "x" : " "}] ` : "";
    const text = () =>
      marked([[lead, []], ...data.text.map(({ text = "\uFFFC", marks = {} }: Loose) => [text, Object.keys(marks)])]);
    if (type === "list" || type === "quote") {
      const name = type === "quote" ? type : /"marker":"\d/.test(spelling) ? "ordered" : "bullet";
      return [path + name, ...(data.text.length > 0 || lead ? [`${path}>p ${text()}`] : [])];
    }
    if (type === "raw")
      return data.text.startsWith("[") || data.text.trim() === "<!-- -->"
        ? []
        : `${path}raw ${data.text.replace(/\s+/g, "")}`;
    if (type === "header") return `${path}h${data.level} ${text()}`;
    if (type === "code") return `${path}code ${data.code.trimEnd()}`;
    return (
      path + ({ divider: "rule", image: "p \uFFFC" }[type as string] ?? (type === "paragraph" ? `p ${text()}` : type))
    );
  });
}
