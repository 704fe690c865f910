// Gaps that may stay, with their reasons; and what a recheck has found.
import { button, card, h, marked, urlLink } from "./dom.js";
import { number, plural } from "./format.js";
import { growingList } from "./lists.js";

/** `approving` is the web page's, and a report has none. See ResultsView. */
export function approvedBy(approvals, approving) {
  const reasons = [...new Set(approvals.map(({ reason }) => reason))];
  return h(
    "p.remark.approved",
    {},
    [h("span.badge.good", {}, "Approved"), " ", h("bdi", {}, reasons.join("; ")), " "],
    approving && button("button.link", "Undo", () => approving.undo(approvals)),
  );
}

export function approvedGaps({ approved_gaps: count, approved_gap_notes: notes = [] }, approving) {
  const item = ({ url, gap, approved_by }) =>
    h(
      "li",
      {},
      h("p.remark", {}, h("span.badge", {}, gap), " ", urlLink(url)),
      approvedBy(approved_by, approving),
    );
  const some = notes.length < count && `These are the first ${number(notes.length)}.`;
  return (
    count > 0 &&
    card(
      "Approved gaps",
      h("p.muted", {}, `${plural(count, "URL")} not read, or not in full. `, some),
      growingList("ul.todo", notes, item, 10),
    )
  );
}

const RECHECKED = { fixed: ["Fixed", "good"], unknown: ["Unknown", "warn"] };

/** What is left, or new, is among the job's passages. */
export function rechecked({ recheck }) {
  const gone = (recheck?.passages ?? []).filter(({ change }) => change in RECHECKED);
  const item = ({ change, passage, spans, page, note }) => {
    const [label, tone] = RECHECKED[change];
    return h(
      "li",
      {},
      h("p.passage", { dir: "auto" }, marked(passage, spans)),
      h("p.remark", {}, h(`span.badge.${tone}`, {}, label), " ", urlLink(page), " ", note),
    );
  };
  return gone.length > 0 && card("Not found again", growingList("ul.todo", gone, item, 40));
}
