// Long lists are shown a page at a time, so that drawing costs the same at any length.
import { button, h, setText } from "./dom.js";
import { number } from "./format.js";

let printing = false;

// Paper has no buttons, so a list that asks for it is drawn whole while the page is printed.
for (const event of ["beforeprint", "afterprint"]) {
  addEventListener(event, () => {
    printing = event === "beforeprint";
    for (const pager of document.querySelectorAll(".pager")) pager.dispatchEvent(new Event("print"));
  });
}

export class Pager {
  #page = 0;
  #last = 0;

  /** With `drawForPrint`, all items are printed, and not only the page on screen. */
  constructor(size, onTurn, drawForPrint = null) {
    this.printsAll = Boolean(drawForPrint);
    this.size = size;
    const step = (label, page) =>
      button("button.button.small", label, () => {
        this.#page = Math.max(0, Math.min(page(), this.#last));
        onTurn();
      });
    this.back = [step("First", () => 0), step("Previous", () => this.#page - 1)];
    this.forth = [step("Next", () => this.#page + 1), step("Last", () => this.#last)];
    this.place = h("span.muted");
    this.element = h("div.pager", {}, this.place, h("div.cluster", {}, this.back, this.forth));
    this.element.addEventListener("print", drawForPrint);
  }

  reset() {
    this.#page = 0;
  }

  /** The items of the current page. */
  take(items) {
    if (printing && this.printsAll) {
      this.element.hidden = true;
      return items;
    }
    this.#last = Math.max(0, Math.ceil(items.length / this.size) - 1);
    this.#page = Math.min(this.#page, this.#last);
    const start = this.#page * this.size;
    const shown = items.slice(start, start + this.size);
    const range = `${number(start + 1)}–${number(start + shown.length)}`;
    setText(this.place, `${range} of ${number(items.length)}`);
    // Not `disabled`, which would drop the keyboard's focus at the last page.
    for (const step of this.back) step.ariaDisabled = String(this.#page === 0);
    for (const step of this.forth) step.ariaDisabled = String(this.#page === this.#last);
    this.element.hidden = this.#last === 0;
    return shown;
  }
}
