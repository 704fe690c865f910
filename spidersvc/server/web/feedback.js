// Errors beside their fields, questions in a dialog, and news for screen readers.
import { fill, h } from "../assets/dom.js";

export const byId = (id) => document.getElementById(id);

// Messages start in lower case, but so may a file's name.
export const sentence = (text) => text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase());

export function announce(text) {
  byId("announcer").textContent = text;
}

/** Tie each field's hint and error to its control. */
export function describeFields(root) {
  for (const field of root.querySelectorAll(".field")) {
    const control = field.querySelector(":is(input, textarea, select)[id]");
    if (!control) continue;
    const notes = [...field.querySelectorAll(".hint, .error")];
    notes.forEach((note) => (note.id = `${control.id}-${note.className}`));
    control.setAttribute("aria-describedby", notes.map((note) => note.id).join(" "));
  }
}

export function clearErrors(root) {
  for (const error of root.querySelectorAll(".error")) error.remove();
  for (const control of root.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
}

/** Show the error at the field that it names, or else at the form's end. */
export function showError(form, { message, argument }) {
  clearErrors(form);
  // The field of a file such as `cookies_file` is named after its content.
  const named = (name) => form.elements.namedItem(name);
  const control = argument ? (named(argument) ?? named(argument.replace(/_file$/, ""))) : null;
  const field = control?.closest?.(".field");
  // The label beside it already says which argument is meant.
  const text = field ? message.replace(`${argument}: `, "") : message;
  const error = h("p.error", { role: "alert" }, sentence(text));
  (field ?? form).append(error);
  if (field) {
    describeFields(form);
    control.ariaInvalid = "true";
    control.closest("details")?.setAttribute("open", "");
    control.focus();
  }
  error.scrollIntoView({ block: "nearest" });
}

/** Run `action` on submit, one at a time, and show what it throws. */
export function onSubmit(form, action, usualField = null) {
  // A choice, such as Match, can put any field right. Typing can only put its own right.
  form.addEventListener("input", ({ target }) => {
    const isChoice = target.matches("select, [type=radio], [type=checkbox]");
    clearErrors(isChoice ? form : (target.closest(".field") ?? form));
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    clearErrors(form);
    try {
      await action();
    } catch (error) {
      showError(form, { message: error.message, argument: error.argument ?? usualField });
    } finally {
      form.ariaBusy = null;
    }
  });
}

/** Resolves to whether the user chose `yes`. The focus starts on the harmless choice. */
export function ask(title, text, no, yes) {
  const dialog = byId("question");
  byId("question-title").textContent = title;
  byId("question-text").textContent = text;
  fill(
    dialog.querySelector(".cluster"),
    h("button.button", { autofocus: true }, no),
    yes && h("button.button.danger", { value: "yes" }, yes),
  );
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

/** Wrap an action so that its failure is shown. */
export function reporting(title, action) {
  return (...values) =>
    action(...values).catch((error) => ask(title, sentence(error.message), "Close"));
}
