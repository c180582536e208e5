import { isSafeUrl } from "../../../src/document/rich/safety.js";
import type { Editor } from "../context.js";
import { button, el, float } from "../drawing/dom.js";
import { editLink, hasMark, markAt, toggleMark } from "../format.js";
import { isPlain } from "../place.js";

const MARKS = [
  ["bold", "Bold", "B"],
  ["italic", "Italic", "I"],
  ["underline", "Underline", "U"],
  ["strikethrough", "Strikethrough", "S"],
  ["code", "Code", "</>"],
  ["highlight", "Highlight", "A"],
  ["link", "Link", "Link"],
] as const;

/** The marks, above a selection. It also asks for addresses. */
export class Toolbar {
  readonly element = el("div", { className: "ed-toolbar", role: "toolbar", ariaLabel: "Format", hidden: true });
  readonly #editor: Editor;
  readonly #buttons: [string, HTMLElement][];
  #asking = false;

  constructor(editor: Editor) {
    this.#editor = editor;
    this.#buttons = MARKS.map(([name, label, sign]) => [
      name,
      button("", label, el("span", name === "code" ? "" : `ed-${name}`, sign), () =>
        name === "link" ? editLink(editor) : toggleMark(editor, name),
      ),
    ]);
  }

  update(): void {
    if (this.#asking) return;
    const { input, room } = this.#editor;
    const caret = input.focused ? input.caret : undefined;
    const shown = caret && caret.end > caret.start && !isPlain(room, caret);
    if (this.element.hidden === !!shown) this.element.hidden = !shown;
    if (!shown) return;
    for (const [name, control] of this.#buttons) {
      control.ariaPressed = String(!!markAt(this.#editor, caret, name));
      control.hidden = !hasMark(room.catalog.rules, name);
    }
    if (!this.element.querySelector("button"))
      this.element.replaceChildren(...this.#buttons.map(([, control]) => control));
    // A phone has its own menu above the selection.
    float(this.element, this.#editor.caretBox(), matchMedia("(pointer: coarse)").matches ? "below" : "above");
  }

  /** `answer` gets the address, or nothing if the person pressed Escape. Clicking elsewhere gives no answer. */
  ask(value: string, answer: (url: string | undefined) => void): void {
    const field = el("input", {
      value,
      placeholder: "Paste an address, then Enter",
      ariaLabel: "Address",
      inputMode: "url",
    });
    const end = (): void => {
      field.onblur = null;
      this.#asking = false;
      this.element.hidden = true;
    };
    field.onblur = end;
    field.oninput = (): void => field.setCustomValidity("");
    field.onkeydown = (event): void => {
      if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
      event.preventDefault();
      const typed = field.value.trim();
      const url = /^[\w-]+(\.[\w-]+)+([/?#:]|$)/.test(typed) && typed !== value ? `https://${typed}` : typed;
      if (event.key === "Enter" && !isSafeUrl(url)) {
        field.setCustomValidity("Use an address that starts with https:, http:, mailto: or tel:.");
        field.reportValidity();
        return;
      }
      end();
      answer(event.key === "Enter" ? url : undefined);
    };
    this.#asking = true;
    this.element.replaceChildren(field);
    this.element.hidden = false;
    float(this.element, this.#editor.caretBox(), "below");
    field.select();
    field.focus();
  }
}
