// The site-by-keyword table. A site that was not read is blank, with its reason.
import { card, clipped, h } from "./dom.js";
import { number } from "./format.js";

const MOST_KEYWORD_COLUMNS = 30;
const VERDICT_TONES = { found: "bad", unknown: "warn", clear: "good" };

export function siteTable({ sites = [], site_count: total, keywords: totals }) {
  if (sites.length < 2) return [];
  const all = Object.keys(totals);
  const mostFound = [...all].sort((a, b) => totals[b].count - totals[a].count);
  const keywords = all.length > MOST_KEYWORD_COLUMNS ? mostFound.slice(0, MOST_KEYWORD_COLUMNS) : all;
  const heading = (name, text) => h(name, { scope: "col" }, text);
  const line = ({ site, verdict, pages, gaps, counts, note }) => {
    const cell = (keyword) => {
      const count = counts && (Object.hasOwn(counts, keyword) ? counts[keyword] : 0);
      return h(count ? "td.number.count" : "td.number", {}, counts && number(count));
    };
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, clipped(site, 60)),
      verdict && h("td", {}, h(`span.badge.${VERDICT_TONES[verdict]}`, {}, verdict)),
      keywords.map(cell),
      [pages, gaps].map((figure) => h("td.number", {}, number(figure))),
      h("td.remark", {}, clipped(note, 200)),
    );
  };
  const head = h(
    "tr",
    {},
    heading("th", "Site"),
    all.length > 0 && heading("th", "Verdict"),
    [...keywords, "Pages", "Gaps"].map((name) => heading("th.number", clipped(name, 24))),
    heading("th", "Note"),
  );
  const isCut = sites.length < total || keywords.length < all.length;
  return card(
    "Sites",
    isCut && h("p.muted", {}, "This is part of the table; sites.csv has all of it."),
    h(
      "div.wide",
      { tabindex: 0, role: "group", "aria-label": "Totals by site" },
      h("table.sites", {}, h("thead", {}, head), h("tbody", {}, sites.map(line))),
    ),
  );
}
