// Building elements. Strings only ever become text nodes, so nothing from a page can be markup.

export function h(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (!classes.length) element.removeAttribute("class");
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value !== false && value != null)
      element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, ...children);
}

/** Replace an element's children. Lists are flattened, and false, null and "" are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(3).filter((child) => child || child === 0));
  return element;
}

/** Like `fill`, but children that stay are not touched, and so keep their focus. */
export function placeChildren(element, wanted) {
  for (const child of [...element.children]) if (!wanted.includes(child)) child.remove();
  wanted.forEach((child, place) => {
    if (element.children[place] !== child)
      element.insertBefore(child, element.children[place] ?? null);
  });
}

/** Leaves unchanged text alone, so that it can be selected and is not announced again. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const drawnFrom = new WeakMap();

/** Redraw only if `state` differs from last time, and give the focus back by `data-key`. */
export function redraw(element, state, draw) {
  const signature = JSON.stringify(state);
  if (drawnFrom.get(element) === signature) return;
  drawnFrom.set(element, signature);
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  fill(element, draw());
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

export function button(name, label, onclick, attributes = {}) {
  return h(name, { type: "button", onclick, "data-key": label, ...attributes }, label);
}

/** With letters for their escapes: /café, not /caf%C3%A9. Spaces and signs stay escaped. */
export function readable(url) {
  if (!url.includes("%")) return url;
  return url.replace(/(?:%[89a-f][0-9a-f])+/gi, (escapes) => {
    try {
      const letters = decodeURIComponent(escapes);
      return /[\p{C}\p{Z}]/u.test(letters) ? escapes : letters;
    } catch {
      return escapes; // not UTF-8
    }
  });
}

/** A text with <mark> around each [start, end], which are in code points. */
export function marked(text, spans) {
  const points = Array.from(text);
  let done = 0;
  const upTo = (end) => points.slice(done, (done = Math.max(done, end))).join("");
  const parts = spans.map(([start, end]) => [upTo(start), end > done && h("mark", {}, upTo(end))]);
  return [...parts.flat(), upTo(points.length)];
}

/** Tests whether a text holds what the user typed, in either case. */
export function textFilter(typed) {
  return new RegExp(typed.normalize().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
}

/** A link to a crawled URL. Anything but http and https stays plain text. */
export function urlLink(url, target = url) {
  const shown = clipped(readable(url), 300);
  if (!/^https?:\/\//i.test(target)) return h("span.url", {}, shown);
  return h("a.url", { href: target, target: "_blank", rel: "noopener noreferrer" }, shown);
}

export function clipped(text, length) {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

export function bar(share, tone = "") {
  const filled = h(`span${tone && `.${tone}`}`);
  filled.style.width = share > 0 ? `max(2px, ${100 * Math.min(share, 1)}%)` : "0";
  return h("span.bar", { "aria-hidden": "true" }, filled);
}

export function card(title, ...content) {
  return h("section.card", {}, h("h2", {}, title), content);
}
