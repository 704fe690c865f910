// One row of the table.
import { REMARKS } from "./declared.js";
import { button, clipped, fill, h, urlLink } from "./dom.js";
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

function passage(text, [start, end] = [0, 0]) {
  const points = Array.from(text); // positions are in code points
  const part = (from, to) => points.slice(from, to).join("");
  return h(
    "li",
    { dir: "auto" },
    part(0, start),
    end > start && h("mark", {}, part(start, end)),
    part(end),
  );
}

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
    fill(
      list,
      (all ? passages : first).map(({ text, span }) => passage(text, span)),
    );
    toggle.textContent = all ? "Show less" : "Show more";
    toggle.ariaExpanded = String(all);
  }

  draw(false);
  return [
    chips,
    list,
    (passages.length > first.length || keywords.length > KEYWORDS_AT_FIRST) && toggle,
  ];
}

function remarks(row) {
  const moved = row.final_url && ![row.url, `${row.url}/`].includes(row.final_url);
  const remark = (...content) => h("p.remark", {}, content);
  return [
    row.detail && remark(clipped(row.detail, 500)),
    moved && !row.detail?.includes(row.final_url) && remark("Leads to ", urlLink(row.final_url)),
    isFailure(row.outcome) && row.found_on && remark("Found on ", urlLink(row.found_on)),
    ...Object.entries(REMARKS).map(([column, { words, doubtful }]) => {
      const badge = h(doubtful ? "span.badge.warn" : "span.badge.plain", {}, words);
      return row[column] && remark(badge, row[column] !== true && ` ${row[column]}`);
    }),
  ];
}

/** `job` says which columns there are, and `keyword` narrows the count and the passages. */
export function rowElement(row, job, keyword) {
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
      remarks(row),
      count > 0 && matches(row, keyword, job.keywords.length > 1),
    ),
    h("td", {}, outcomeBadge(row)),
    job.crawl && cell("Depth", row.depth ?? "–"),
    job.keywords.length > 0 &&
      cell("Count", count === null ? "–" : number(count), count ? "td.number.count" : "td.number"),
    cell("Time", row.seconds === null ? "–" : duration(row.seconds)),
  );
}
