import { el, float } from "../drawing/dom.js";

export interface Choice {
  label: string;
  hint?: string;
  choose(): void;
}

/** A list of choices beside the caret or a block. The focus stays where it is, and the editor passes keys on. */
export class Menu {
  readonly element = el("div", {
    className: "ed-menu",
    id: "ed-menu",
    role: "listbox",
    ariaLabel: "Blocks and actions",
    hidden: true,
    tabIndex: -1,
  });
  #choices: Choice[] = [];
  #index = 0;
  #owner: Element | null = null;

  constructor() {
    this.element.onmousedown = (event): void => event.preventDefault();
  }

  get isOpen(): boolean {
    return !this.element.hidden;
  }

  open(choices: Choice[], box: DOMRect): void {
    this.#choices = choices;
    const options = choices.map(({ label, hint }, index) => {
      const props = { id: `ed-choice-${index}`, role: "option", onclick: (): void => this.#choose(index) };
      return el("div", props, label, hint && el("kbd", { ariaHidden: "true" }, hint));
    });
    this.element.replaceChildren(...options);
    this.element.hidden = false;
    float(this.element, box, "below");
    this.#owner = document.activeElement;
    this.#owner?.setAttribute("aria-controls", this.element.id);
    this.#point(0);
  }

  close(): void {
    this.element.hidden = true;
    for (const name of ["aria-controls", "aria-activedescendant"]) this.#owner?.removeAttribute(name);
    this.#owner = null;
  }

  /** Returns whether the key was the menu's. */
  press(key: string): boolean {
    const count = this.#choices.length;
    if (!this.isOpen) return false;
    if (key === "ArrowDown" || key === "ArrowUp")
      this.#point((this.#index + (key === "ArrowUp" ? count - 1 : 1)) % count);
    else if (key === "Enter" || key === "Tab") this.#choose(this.#index);
    else if (key === "Escape") this.close();
    else return false;
    return true;
  }

  #point(index: number): void {
    this.#index = index;
    for (const [at, option] of [...this.element.children].entries()) option.ariaSelected = String(at === index);
    this.element.children[index]?.scrollIntoView({ block: "nearest" });
    this.#owner?.setAttribute("aria-activedescendant", `ed-choice-${index}`);
  }

  #choose(index: number): void {
    this.close();
    this.#choices[index]?.choose();
  }
}
