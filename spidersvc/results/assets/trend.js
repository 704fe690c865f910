// Each keyword's matches over several runs. It needs trend.css.
import { button, h } from "./dom.js";
import { moment, notExamined, number, plural } from "./format.js";

const CHARTS_AT_ONCE = 12;
const MOST_RUNS = 60; // in a chart; its table has all
const MOST_LABELLED = 10;

const gapsOf = (run) => Object.values(run.gaps).reduce((sum, urls) => sum + urls, 0);
const isPartial = (run) => gapsOf(run) > 0 || !run.complete || !run.pages;
const totalIn = (run, keyword) =>
  Object.hasOwn(run.keywords, keyword) ? run.keywords[keyword] : null;

/** `runs` are oldest first, as series.json gives them. */
export function trendView(runs) {
  const latest = new Map();
  for (const run of runs)
    for (const [keyword, { count }] of Object.entries(run.keywords)) latest.set(keyword, count);
  if (!latest.size) return h("p.muted", {}, "No run has counted a keyword yet.");
  const keywords = [...latest.keys()].sort((a, b) => latest.get(b) - latest.get(a));

  const charts = h("div.trends");
  const more = button("button.button", "Show more keywords", showMore);
  function showMore() {
    const next = keywords.splice(0, CHARTS_AT_ONCE);
    charts.append(...next.map((keyword) => keywordTrend(keyword, runs)));
    more.hidden = !keywords.length;
  }
  showMore();
  return h("div.trend.stack", {}, trendLegend(runs), charts, h("div", {}, more));
}

function trendLegend(runs) {
  const entry = (kind, words) => h("li", {}, h(`span.trend-key.${kind}`), words);
  return h(
    "ul.trend-legend",
    {},
    entry("whole", "Matches, when everything was read"),
    runs.some(isPartial) && entry("partial", "A run with gaps: at least this many, perhaps more"),
    runs.length > MOST_RUNS && h("li", {}, `The last ${MOST_RUNS} of ${number(runs.length)} runs`),
  );
}

/** A run's count as a short text, which never gives a plain number for a run with gaps. */
function shownCount(run, total) {
  if (!total) return "–";
  if (!isPartial(run) && (total.count || !total.passages)) return number(total.count);
  return total.count ? `≥${number(total.count)}` : "?";
}

function coverage(run, total) {
  if (!total) return "not searched for";
  if (!run.pages) return "no page was read";
  if (gapsOf(run)) return plural(gapsOf(run), "gap");
  if (!total.count && total.passages) return "found on pages that are not counted";
  return run.complete ? notExamined(run) || "all read" : "incomplete";
}

function keywordTrend(keyword, runs) {
  const shown = runs.slice(-MOST_RUNS);
  const highest = Math.max(...shown.map((run) => totalIn(run, keyword)?.count ?? 0));
  const few = shown.length <= MOST_LABELLED;
  const last = runs.findLast((run) => totalIn(run, keyword));
  const label = `Matches of ${keyword} in ${plural(shown.length, "run")}; the figures follow`;
  const ends = shown.length > 1 ? [shown[0], shown.at(-1)] : shown;
  return h(
    "figure.card.stack.tight",
    {},
    h(
      "figcaption.heading",
      {},
      h("strong", {}, keyword),
      h("span.muted", {}, `latest: ${shownCount(last, totalIn(last, keyword))}`),
    ),
    h(
      `div.trend-plot${few ? ".few" : ""}`,
      { role: "img", "aria-label": label },
      !few && highest > 0 && h("span.trend-top", {}, number(highest)),
      shown.map((run) => runColumn(run, totalIn(run, keyword), highest, few)),
    ),
    h(
      "div.trend-dates",
      {},
      ends.map((run) => h("span", {}, moment(run.started))),
    ),
    runFigures(keyword, runs),
  );
}

function runColumn(run, total, highest, labelled) {
  const kind = !total ? "absent" : isPartial(run) ? "partial" : "whole";
  const count = shownCount(run, total);
  const column = h("span.trend-count", {}, labelled && h("b", {}, count));
  column.style.height = `${(80 * (total?.count ?? 0)) / (highest || 1)}%`;
  const title = `${moment(run.started)}: ${count} (${coverage(run, total)})`;
  return h(`span.trend-run.${kind}`, { title }, column);
}

/** Filled when it is opened, as a long series has thousands of runs. */
function runFigures(keyword, runs) {
  const line = (run) => {
    const total = totalIn(run, keyword);
    const figure = (value) => h("td", {}, value == null || !run.pages ? "–" : number(value));
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, moment(run.started)),
      h("td", {}, shownCount(run, total)),
      figure(total?.pages),
      h("td", {}, coverage(run, total)),
    );
  };
  const heads = ["Run", "Matches", "Pages", "Coverage"].map((t) => h("th", { scope: "col" }, t));
  const details = h("details", {}, h("summary.muted", {}, "Figures"));
  const addTable = () =>
    details.append(
      h("table", {}, h("thead", {}, h("tr", {}, heads)), h("tbody", {}, runs.map(line).reverse())),
    );
  details.addEventListener("toggle", addTable, { once: true });
  return details;
}
