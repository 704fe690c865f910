// Finds the fields of a log-in form. Each is null if the page does not show it.
(isLogInPage) => {
  const within = (root) =>
    [...root.querySelectorAll("*")].flatMap((each) => [
      each,
      ...(each.shadowRoot ? within(each.shadowRoot) : []),
    ]);
  // A field that is kept out of sight is a trap for robots, or belongs to a later step.
  const isShown = (each) => {
    const { width, right, bottom } = each.getBoundingClientRect();
    const isInSight = width > 2 && right > -scrollX && bottom > -scrollY;
    const isHidden = each.closest("[aria-hidden=true]") || each.getAttribute("tabindex") === "-1";
    return isInSight && !isHidden && each.checkVisibility({ visibilityProperty: true });
  };
  const shown = within(document).filter((each) => each.matches("input, button") && isShown(each));
  const fields = shown.filter((each) => !each.disabled && !each.readOnly);
  const passwords = fields.filter((each) => each.type === "password");
  // With two of them, a form registers someone or changes a password.
  const password = passwords.find((one) => passwords.every((b) => b === one || b.form !== one.form));
  const texts = fields.filter((each) => ["text", "email", "tel"].includes(each.type));
  const asksWho = (each) =>
    /username/.test(each.autocomplete) ||
    (isLogInPage && /user|mail|login|identifier|account/i.test([each.type, each.name, each.id]));
  const isBeforePassword = (each) =>
    each.form === password.form && fields.indexOf(each) < fields.indexOf(password);
  const candidates = password ? texts.filter(isBeforePassword) : texts.filter(asksWho);
  const user = candidates.find(asksWho) ?? candidates.at(-1);
  // Outside a form, Enter may do nothing.
  const last = password ?? user;
  const goesOn = (each) => /(log|sign).?(in|on)|next|continue|submit/i.test(each.textContent);
  const button = last && !last.form && shown.slice(shown.indexOf(last)).find(goesOn);
  const code = fields.find(
    (each) => each.autocomplete === "one-time-code" || /otp|[2m]fa/i.test(each.name),
  );
  return { user: user ?? null, password: password ?? null, button: button || null, code: code ?? null };
}
