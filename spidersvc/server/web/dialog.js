// A dialog that asks for some of a job's arguments, with copies of the form's own fields.
import { button, fill, h } from "../assets/dom.js";
import { byId, describeFields, onSubmit } from "./feedback.js";
import { controlsOf, setValue, valuesOf } from "./fields.js";
import { entriesOf, ListField, takeDrops } from "./listfield.js";

export class RequestDialog {
  #element = byId("request");

  /** `form` must still be untouched. For `largestFile`, see ListField. */
  constructor(form, largestFile) {
    Object.assign(this, { original: form.cloneNode(true), largestFile });
    // It may hold secrets. A dialog that has been opened again is no longer the one that closed.
    this.#element.addEventListener("close", () => this.#element.open || fill(this.#element));
  }

  /** A copy of the form's field for this argument. */
  field(name, value = "") {
    const field = this.original.elements[name].closest(".field, .check").cloneNode(true);
    const control = field.querySelector("[name]");
    control.id = `request-${name}`;
    field.querySelector("[for]")?.setAttribute("for", control.id);
    setValue(control, value);
    return field;
  }

  /** Fields for the secrets that a job had, which the server no longer holds. */
  login(secrets, { urls, webhook }) {
    if (secrets.length === 0) return [];
    const addresses = { urls: [urls].flat().join("\n"), webhook };
    const where = secrets.some((name) => name in addresses)
      ? " Write user:password@ into the URLs that need it."
      : "";
    return [
      h("p.notice", {}, `Logins are not kept, so please give this one again.${where}`),
      ...secrets.map((name) => this.field(name, addresses[name])),
    ];
  }

  /** It stays open, and shows the error, until `send(values)` succeeds or the user gives up. */
  open({ title, text, fields, yes, send }) {
    const answers = h(
      "div.cluster.answers",
      {},
      button("button.button", "Close", () => this.close()),
      h("button.button.primary", {}, yes),
    );
    const form = h(
      "form.stack",
      { novalidate: true, autocomplete: "off" },
      h("h2", { id: "request-title" }, title),
      text && h("p.muted", {}, text),
      h("div.stack.tight", {}, fields),
      answers,
    );
    const lists = [...form.querySelectorAll("[data-list]")].map(
      (field) => new ListField(field, this.largestFile),
    );
    takeDrops(form, lists);
    describeFields(form);
    onSubmit(form, async () => {
      const entries = await entriesOf(lists);
      if (!entries) return;
      await send({ ...(await valuesOf(controlsOf(form))), ...entries });
      this.close();
    });
    fill(this.#element, form).showModal();
    form.querySelector("[name]")?.focus();
  }

  close() {
    this.#element.close();
  }
}
