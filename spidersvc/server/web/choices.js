// The entries of "My jobs" and "Kept for comparing", each of which brings something on screen.
import { h } from "../assets/dom.js";

/** `address` is { job } or { series }. */
export const fragment = (address) => `#${new URLSearchParams(address)}`;

/** An entry's first line: its link, and a badge of [words, tone] if it has one. */
export function choiceHead(address, title, badge, selected, actions) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    actions.select(address);
  };
  const link = {
    href: fragment(address),
    onclick,
    "aria-current": selected && "true",
    "data-key": fragment(address),
  };
  return h(
    "div.heading",
    {},
    h("a.name", link, title),
    badge && h(`span.badge.${badge[1]}`, {}, badge[0]),
  );
}
