import type { BlockNode } from "../document/model.js";

/** Whether a node is written as a list item. A toggle is, because that keeps its body under it. */
export function isItem({ type, data }: BlockNode): boolean {
  return (type === "list" || type === "toggle") && data?.text !== undefined;
}

/**
 * Blok 1 nests list items only by their `depth`. This moves each into the `children` of the item above, mutating it.
 */
export function nestByDepth<Node extends BlockNode>(siblings: Node[]): Node[] {
  const top: Node[] = [];
  const open: Node[] = [];
  const depth = (node: BlockNode | undefined): number => Number(node?.data?.depth) || 0;
  for (const node of siblings) {
    while (open.length > 0 && (node.type !== "list" || depth(open.at(-1)) >= depth(node))) open.pop();
    const parent = open.at(-1);
    if (parent) parent.children ??= [];
    (parent?.children ?? top).push(node);
    if (node.type === "list") open.push(node);
  }
  return top;
}

/** An item's marker, and whether the item goes on with the list before it. */
export interface Marker {
  text: string;
  number?: number;
  continues: boolean;
}

const MAX_NUMBER = 999_999_999;

/** `previous` is the marker of the sibling just before, when that is an item. */
export function markerOf({ data = {} }: BlockNode, previous: Marker | undefined): Marker {
  if (data.style !== "ordered") return { text: "-", continues: previous?.text === "-" };
  const next = previous?.number === undefined ? undefined : previous.number + 1;
  const number = Math.min(Math.max(0, Number.isInteger(data.start) ? Number(data.start) : (next ?? 1)), MAX_NUMBER);
  const continues = number === next;
  // Markdown reads only a list's first number, so a jump needs a new list. Switching between `.` and `)` starts one.
  const dot = next === undefined || previous?.text.endsWith(".") === continues;
  return { text: `${number}${dot ? "." : ")"}`, number, continues };
}

/** `text` and `body` are the item's own Markdown and its children's. */
export function renderItem({ data = {} }: BlockNode, marker: Marker, text: string, body: string): string {
  const box = data.style === "checklist" ? `[${data.checked ? "x" : " "}]${text && " "}` : "";
  const head = box + text;
  // A nested list can follow the text directly only if its first item has text, and a bullet or the number 1.
  const gap = head === "" || /^(-|1\.) /.test(body) ? "\n" : "\n\n";
  const indent = " ".repeat(marker.text.length + 1);
  const rest = (body ? head + gap + body : head).replace(/\n(?!\n)/g, `\n${indent}`);
  return head ? `${marker.text} ${rest}` : marker.text + rest;
}
