// Gaps: what may hold a keyword, but was not read.
import { GAPS } from "./declared.js";
import { button, h, urlLink } from "./dom.js";
import { number } from "./format.js";

const MEDIA_URL = new RegExp(GAPS.mediaUrl, "i");
const MEDIA_TYPE = new RegExp(GAPS.mediaType);

function isMedia({ url, status, content_type: type }) {
  const isKnown = status === 200 && type && type !== "application/octet-stream";
  return isKnown ? MEDIA_TYPE.test(type) : MEDIA_URL.test(url);
}

/** Why the row is a gap, or null. It follows `gap_cause` in protocol/gaps.py. */
export function gapCause(row) {
  const { outcome, missed } = row;
  if (row.kind || GAPS.never.includes(outcome)) return null;
  if (outcome === "ok") return missed ?? (row.needs_scripts ? "scripts" : null);
  if (missed === "outage") return isMedia(row) ? null : outcome;
  if (outcome === "http_error" && GAPS.notThere.includes(row.status)) return null;
  const cause = missed ?? (GAPS.outcomes.includes(outcome) ? outcome : null);
  return cause === "format" || (cause && !isMedia(row)) ? cause : null;
}

/** How the table shows a line of pending.txt. */
export function pendingRow(url) {
  const blank = { count: null, counts: null, depth: null, seconds: null, title: null };
  return { ...blank, url, outcome: "pending", detail: "The job ended before it got to this URL." };
}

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
  return h(
    "section.card.gaps",
    {},
    h("div.heading", {}, h("h2", {}, "Gaps"), button("button.link", "Show their URLs", showAll)),
    h("ul.todo", {}, notes.map(item)),
  );
}
