import {
  childrenOf,
  copy,
  type Doc,
  type Mark,
  type Marks,
  parentsOf,
  pruned,
  type Value,
  type Word,
  withMark,
} from "./model.js";

/** How new words get there: by one replacement, by deleting and typing, or by changing only the letters that differ. */
export type Manner = "replace" | "retype" | "letters";

/** One change of the model. A dialect turns it into commands. */
export type Operation =
  | { op: "splice"; id: string; at: number; remove: number; words: Word[]; manner: Manner }
  | { op: "format"; id: string; at: number; count: number; mark: Mark; value: Marks[Mark] }
  | { op: "set"; id: string; value: Value }
  /** `content` holds the new node with all under it, and the cells of a new row or column. */
  | { op: "add"; id: string; parent: string; at: number; content: Partial<Doc> }
  | { op: "remove"; id: string }
  /** `at` counts once the node has left its place. */
  | { op: "move"; id: string; parent: string; at: number };

export function applied(before: Doc, operation: Operation): Doc {
  const doc = copy(before);
  const { id } = operation;
  if (operation.op === "splice") {
    doc.texts[id] = doc.texts[id].toSpliced(operation.at, operation.remove, ...operation.words);
  } else if (operation.op === "format") {
    const { at, count, mark, value } = operation;
    const inside = (index: number) => index >= at && index < at + count;
    doc.texts[id] = doc.texts[id].map((word, index) => {
      const gap = inside(index) && index > at ? { ...word.gap, [mark]: value } : word.gap;
      return inside(index) ? { ...withMark(word, mark, value), gap } : word;
    });
  } else if (operation.op === "set") doc.values[id] = operation.value;
  else {
    const parent = parentsOf(doc).get(id);
    if (parent) doc.children[parent] = doc.children[parent].filter((child) => child !== id);
    if (operation.op === "add")
      for (const part of ["children", "texts", "values"] as const) Object.assign(doc[part], operation.content[part]);
    if (operation.op !== "remove")
      doc.children[operation.parent] = childrenOf(doc, operation.parent).toSpliced(operation.at, 0, id);
  }
  return pruned(doc);
}
