// Gaps: what may hold a keyword, but was not read.
import { button, h, urlLink } from "./dom.js";
import { number } from "./format.js";

export function gapList({ gap_notes: notes = [] }, place, showAll) {
  if (!notes.length) return [];
  // Commands are between backticks.
  const withCode = (text) => text.split("`").map((part, n) => (n % 2 ? h("code", {}, part) : part));
  const item = ({ what, advice, urls, count }) =>
    h(
      "li",
      {},
      h("p", {}, h("strong", {}, `${what}: `), withCode(advice[place])),
      h(
        "p.remark",
        {},
        urlLink(urls[0]),
        count > 1 && ` and ${number(count - 1)} more`,
      ),
    );
  const hasRows = notes.some(({ cause }) => cause !== "possible");
  const toRows = hasRows && button("button.link", "Show their URLs", showAll);
  return h(
    "section.card.gaps",
    {},
    h("div.heading", {}, h("h2", {}, "Gaps"), toRows),
    h("ul.todo", {}, notes.map(item)),
  );
}
