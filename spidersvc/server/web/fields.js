// The values of a form's fields, as texts in the form that the service takes.
import { ApiError } from "./api.js";
import { SECRETS } from "./protocol.js";

/** A fieldset with a name is one control, which holds the values of its ticked boxes. */
export function valueOf(control) {
  if (control.type === "fieldset")
    return [...control.querySelectorAll(":checked")].map((box) => box.value).join("\n");
  if (control.type === "password") return control.value;
  return control.type === "checkbox" ? String(control.checked) : control.value.trim();
}

export function setValue(control, value) {
  if (control.type === "fieldset")
    for (const box of control.elements) box.checked = value.split(/[\s,]+/).includes(box.value);
  else if (control.type === "checkbox") control.checked = value === "true";
  else control.value = value;
}

/** The controls that hold one argument each. A disabled one does not apply to this job. */
export const controlsOf = (form) =>
  [...form.querySelectorAll("[name]:enabled:not([type=radio])")].filter(
    (control) => !control.closest("[data-list]"),
  );

/** Their values by name. A file stands for its content. */
export async function valuesOf(controls) {
  const pair = async (control) => {
    const content = await control.files?.[0]?.text();
    if (content?.trim() === "") throw new ApiError("This file is empty.", 400, control.name);
    return [control.name, content ?? valueOf(control)];
  };
  return Object.fromEntries(await Promise.all(controls.map(pair)));
}

export const withoutPassword = (text) => text.replace(/(^|\/\/|\s)[^/?#\s]*@/g, "$1");

/** What may go into the browser's storage. */
export function withoutSecrets(values) {
  const kept = Object.entries(values).filter(([name]) => !SECRETS.includes(name));
  const cleaned = ([name, value]) => {
    if (!["urls", "webhook"].includes(name)) return [name, value];
    return [name, Array.isArray(value) ? value.map(withoutPassword) : withoutPassword(value)];
  };
  return Object.fromEntries(kept.map(cleaned));
}
