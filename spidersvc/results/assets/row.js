// One row of the table.
import { REMARKS } from "./declared.js";
import { button, clipped, fill, h, marked, urlLink } from "./dom.js";
import { duration, isFailure, number, outcomeName, outcomeTone } from "./format.js";

const PASSAGES_AT_FIRST = 3;
const KEYWORDS_AT_FIRST = 6;

// A keyword may be "constructor".
const ownValue = (object, key) => (object && Object.hasOwn(object, key) ? object[key] : undefined);

/** The count of one keyword, or of all if it is "". Null if the page was not read. */
export function countOf(row, keyword) {
  return keyword && row.counts ? (ownValue(row.counts, keyword) ?? 0) : row.count;
}

export function outcomeBadge({ outcome, status }) {
  const name = outcome === "http_error" && status ? `HTTP ${status}` : outcomeName(outcome);
  return h(`span.badge.${outcomeTone(outcome)}`, { title: outcome }, name);
}

const snippet = ({ text, span }) => h("li", { dir: "auto" }, marked(text, span ? [span] : []));

function matches(row, keyword, several) {
  const keywords = keyword ? [keyword] : Object.keys(row.counts);
  keywords.sort((a, b) => row.counts[b] - row.counts[a]);
  const passages = keywords.flatMap((word) =>
    (ownValue(row.snippets, word) ?? []).map((text, rank) => {
      return { text, rank, span: ownValue(row.highlights, word)?.[rank] };
    }),
  );
  // At first, one passage for each of several keywords says more than three for one.
  const first = [...passages].sort((a, b) => a.rank - b.rank).slice(0, PASSAGES_AT_FIRST);
  const chips = h("ul.chips", { hidden: !several || Boolean(keyword) });
  const list = h("ul.passages");
  const toggle = button("button.link", "", () => draw(toggle.ariaExpanded !== "true"));
  const chip = (word) => h("li", {}, h("bdi", {}, word), " ", h("b", {}, number(row.counts[word])));

  function draw(all) {
    fill(chips, keywords.slice(0, all ? undefined : KEYWORDS_AT_FIRST).map(chip));
    fill(list, (all ? passages : first).map(snippet));
    toggle.textContent = all ? "Show less" : "Show more";
    toggle.ariaExpanded = String(all);
  }

  draw(false);
  const count = countOf(row, keyword);
  const some = `${number(passages.length)} of ${number(count)} matches are quoted here.`;
  return [
    chips,
    list,
    count > passages.length && h("p.remark", {}, some),
    (passages.length > first.length || keywords.length > KEYWORDS_AT_FIRST) && toggle,
  ];
}

function remarks(row, sameAs) {
  const moved = row.final_url && ![row.url, `${row.url}/`].includes(row.final_url);
  const remark = (...content) => h("p.remark", {}, content);
  return [
    row.detail && remark(clipped(row.detail, 500)),
    moved && !row.detail?.includes(row.final_url) && remark("Leads to ", urlLink(row.final_url)),
    sameAs && remark("The same page as ", urlLink(sameAs), ", and counted once in the totals."),
    row.same_as && !row.detail?.includes(row.same_as) && remark("Same as ", urlLink(row.same_as)),
    isFailure(row.outcome) && row.found_on && remark("Found on ", urlLink(row.found_on)),
    ...Object.entries(REMARKS).map(([column, { words, doubtful }]) => {
      const badge = h(doubtful ? "span.badge.warn" : "span.badge.plain", {}, words);
      return row[column] && remark(badge, row[column] !== true && ` ${row[column]}`);
    }),
  ];
}

/** `job` says which columns there are, and `keyword` narrows the count and the passages.
 * `sameAs` is the URL of an earlier row that led to the same page. */
export function rowElement(row, job, keyword, sameAs) {
  const count = countOf(row, keyword);
  const cell = (label, text, name = "td.number") => h(name, { "data-label": label }, text);
  return h(
    "tr",
    {},
    h(
      "td.main",
      {},
      row.title && h("div.title", {}, h("bdi", {}, clipped(row.title, 300))),
      urlLink(row.url, row.url.includes("://") ? row.url : (row.final_url ?? "")),
      remarks(row, sameAs),
      count > 0 && matches(row, keyword, job.keywords.length > 1),
    ),
    h("td", {}, outcomeBadge(row)),
    job.crawl && cell("Depth", row.depth ?? "–"),
    job.keywords.length > 0 &&
      cell("Count", count === null ? "–" : number(count), count ? "td.number.count" : "td.number"),
    cell("Time", row.seconds === null ? "–" : duration(row.seconds)),
  );
}
