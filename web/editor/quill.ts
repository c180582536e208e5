import QuillEmbed from "quill/blots/embed.js";
import Inline from "quill/blots/inline.js";
import Quill, { Module, Delta as QuillDelta } from "quill/core.js";
import { canonical } from "../../src/document/json.js";
import { type Delta, type Marks, type Rich, slice } from "../../src/document/rich/text.js";
import { dress, embedContent } from "./drawing/inline.js";

// Quill drops formats that it has no class for. So all of a run's marks travel as one value, and each embed as another.
class MarksBlot extends Inline {
  static override blotName = "marks";
  static override className = "ed-marks";
  static override tagName = "SPAN";

  static override create(value: string): HTMLElement {
    const span = document.createElement("span");
    span.className = MarksBlot.className;
    span.dataset.marks = value;
    return dress(span, JSON.parse(value));
  }

  static override formats(span: HTMLElement): string | undefined {
    return span.dataset.marks;
  }
}

class EmbedBlot extends QuillEmbed {
  static override blotName = "atom";
  static override className = "ed-embed";
  static override tagName = "SPAN";

  static override create(value: string): HTMLElement {
    const span = document.createElement("span");
    span.className = EmbedBlot.className;
    span.dataset.embed = value;
    span.append(embedContent(JSON.parse(value)));
    return span;
  }

  static override value(span: HTMLElement): string | undefined {
    return span.dataset.embed;
  }
}

Inline.order.push(MarksBlot.blotName);
Quill.register({ "formats/marks": MarksBlot, "formats/atom": EmbedBlot });
// This module serves Quill's own list markers, and throws when the selection is cleared just after Home.
Quill.register("modules/uiNode", Module, true);

/** A Quill that only types. Undo, the clipboard and the keys between blocks are the editor's. */
export function createQuill(container: HTMLElement): Quill {
  const quill = new Quill(container, { modules: { history: { maxStack: 0 }, uploader: { mimetypes: [] } } });
  for (const key of Object.keys(quill.keyboard.bindings)) {
    if (key !== "Backspace" && key !== "Delete") delete quill.keyboard.bindings[key];
  }
  Object.assign(quill.root, { role: "textbox", ariaMultiLine: "true" });
  return quill;
}

export function toQuill(rich: Rich): QuillDelta {
  const delta = new QuillDelta();
  for (const { text, embed, marks } of rich) {
    const attributes = marks && { marks: canonical(marks) };
    if (embed) delta.insert({ atom: canonical(embed) }, attributes);
    for (const part of text?.split(/(\n)/) ?? []) delta.insert(part, part === "\n" ? undefined : attributes);
  }
  return delta.insert("\n");
}

export function parseMarks(value: unknown): Marks | undefined {
  return typeof value === "string" ? JSON.parse(value) : undefined;
}

/** A change that Quill made to `rich`, as the document's own delta. */
export function fromQuill(change: QuillDelta, rich: Rich): Delta {
  const before = toQuill(rich);
  const length = before.length() - 1;
  // Quill's last line break is not in the text, so a change that reaches past it is told again without it.
  const reach = change.ops.reduce((sum, op) => sum + Number(op.retain ?? op.delete ?? 0), 0);
  const after = before.compose(change);
  const { ops } = reach > length ? before.slice(0, length).diff(after.slice(0, after.length() - 1)) : change;
  let at = 0;
  return ops.map(({ insert, retain, delete: removed, attributes }): Delta[number] => {
    const marks = parseMarks(attributes?.marks);
    if (typeof insert === "string") return { insert: { text: insert, marks } };
    if (insert) return { insert: { embed: JSON.parse(String(insert.atom)), marks } };
    const from = at;
    at += Number(retain ?? removed);
    if (removed) return { delete: removed };
    if (!attributes) return { retain: at - from };
    const cleared = slice(rich, from, at).flatMap((segment) =>
      Object.keys(segment.marks ?? {}).map((key) => [key, null]),
    );
    return { retain: at - from, marks: { ...Object.fromEntries(cleared), ...marks } };
  });
}
