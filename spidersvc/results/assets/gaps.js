// Gaps: what may hold a keyword, but was not read.
import { button, h, urlLink } from "./dom.js";
import { number } from "./format.js";
import { growingList } from "./lists.js";

export function gapList({ gap_notes: notes = [] }, place, showAll, approving) {
  if (!notes.length) return [];
  // Commands are between backticks.
  const withCode = (text) => text.split("`").map((part, n) => (n % 2 ? h("code", {}, part) : part));
  const item = ({ what, advice, cause, urls, files = [], count }) => {
    const line = (url, ...label) =>
      h(
        "li",
        {},
        [label, urlLink(url), " "],
        approving &&
          cause !== "possible" &&
          button("button.link.stay", "This can stay", () => approving.gap(url, cause)),
      );
    return h(
      "li",
      {},
      h("p", {}, h("strong", {}, `${what}: `), withCode(advice[place])),
      files.length > 0 && growingList("ul.sources", files, (url) => line(url, "Needed: "), 3),
      growingList("ul.sources", urls, (url) => line(url), 3),
      count > urls.length && h("p.remark", {}, `And ${number(count - urls.length)} more.`),
    );
  };
  const hasRows = notes.some(({ cause }) => cause !== "possible");
  const toRows = hasRows && button("button.link", "Show their URLs", showAll);
  return h(
    "section.card.gaps",
    {},
    h("div.heading", {}, h("h2", {}, "Gaps"), toRows),
    h("ul.todo", {}, notes.map(item)),
  );
}
