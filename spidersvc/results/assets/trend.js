// Each keyword's open passages over several runs. It needs trend.css.
import { button, h } from "./dom.js";
import { moment, notExamined, number, plural, quoted } from "./format.js";

const CHARTS_AT_ONCE = 12;
const MOST_RUNS = 60; // in a chart; its table has all
const MOST_LABELLED = 10;

// What a chart shows, and when there is more than that. The first release listed no passages.
const OPEN = { field: "passages", words: "Open passages", isMore: (total) => total.unlisted };
const MATCHES = { field: "count", words: "Matches", isMore: (t) => !t.count && t.passages };

const gapsOf = (run) => Object.values(run.gaps).reduce((sum, urls) => sum + urls, 0);
const isPartial = (run) => gapsOf(run) > 0 || !run.complete || Boolean(run.flaw);
const differs = (run) => run.differs_in?.length > 0;
const totalIn = (run, keyword) =>
  Object.hasOwn(run.keywords, keyword) ? run.keywords[keyword] : null;

/** `runs` are oldest first, as series.json gives them. */
export function trendView(runs) {
  const totals = runs.flatMap((run) => Object.entries(run.keywords));
  const measure = totals.some(([, { passages }]) => passages === null) ? MATCHES : OPEN;
  const latest = new Map(totals.map(([keyword, total]) => [keyword, total[measure.field]]));
  if (!latest.size) return h("p.muted", {}, "No run has counted a keyword yet.");
  // Flat charts would only push the others apart.
  const found = new Set(totals.filter(([, t]) => t.count || t.passages).map(([word]) => word));
  const absent = found.size > 0 ? [...latest.keys()].filter((word) => !found.has(word)) : [];
  const keywords = [...(found.size > 0 ? found : latest.keys())];
  keywords.sort((a, b) => latest.get(b) - latest.get(a));
  const rest = absent.length > 0 && h("p.muted", {}, `No run has found ${quoted(absent)}.`);

  const charts = h("div.trends");
  const more = button("button.button", "Show more keywords", showMore);
  function showMore() {
    const next = keywords.splice(0, CHARTS_AT_ONCE);
    charts.append(...next.map((keyword) => keywordTrend(keyword, runs, measure)));
    more.hidden = !keywords.length;
  }
  showMore();
  return h("div.trend.stack", {}, trendLegend(runs, measure), charts, rest, h("div", {}, more));
}

function trendLegend(runs, measure) {
  const entry = (kind, words) => h("li", {}, h(`span.trend-key.${kind}`), words);
  return h(
    "ul.trend-legend",
    {},
    entry("whole", `${measure.words}, when everything was read`),
    runs.some(isPartial) && entry("partial", "A run with gaps: at least this many, perhaps more"),
    runs.some(differs) && h("li", {}, "* Other options than before: a rise or drop may be due to them"),
    runs.length > MOST_RUNS && h("li", {}, `The last ${MOST_RUNS} of ${number(runs.length)} runs`),
  );
}

/** A run's count as a short text, which never gives a plain number for a run with gaps. */
function shownCount(run, total, { field, isMore }) {
  if (!total) return "–";
  const [count, mark] = [total[field], differs(run) ? "*" : ""];
  if (!isPartial(run) && !isMore(total)) return number(count) + mark;
  return (count ? `≥${number(count)}` : "?") + mark;
}

function coverage(run, total) {
  if (!total) return "not searched for";
  if (!run.pages) return "no page was read";
  const lacks = run.flaw ?? (gapsOf(run) ? plural(gapsOf(run), "gap") : !run.complete && "incomplete");
  const read = lacks || notExamined(run) || "all read";
  return differs(run) ? `${read}; differs in ${run.differs_in.join(", ")}` : read;
}

function keywordTrend(keyword, runs, measure) {
  const shown = runs.slice(-MOST_RUNS);
  const highest = Math.max(...shown.map((run) => totalIn(run, keyword)?.[measure.field] ?? 0));
  const few = shown.length <= MOST_LABELLED;
  const last = runs.findLast((run) => totalIn(run, keyword));
  const label = `${measure.words} of ${keyword} in ${plural(shown.length, "run")}; the figures follow`;
  const ends = shown.length > 1 ? [shown[0], shown.at(-1)] : shown;
  return h(
    "figure.card.stack.tight",
    {},
    h(
      "figcaption.heading",
      {},
      h("strong", {}, keyword),
      h("span.muted", {}, `latest: ${shownCount(last, totalIn(last, keyword), measure)}`),
    ),
    h(
      `div.trend-plot${few ? ".few" : ""}`,
      { role: "img", "aria-label": label },
      !few && highest > 0 && h("span.trend-top", {}, number(highest)),
      shown.map((run) => runColumn(run, totalIn(run, keyword), measure, highest, few)),
    ),
    h(
      "div.trend-dates",
      {},
      ends.map((run) => h("span", {}, moment(run.started))),
    ),
    runFigures(keyword, runs, measure),
  );
}

function runColumn(run, total, measure, highest, labelled) {
  const kind = !total ? "absent" : isPartial(run) ? "partial" : "whole";
  const count = shownCount(run, total, measure);
  const column = h("span.trend-count", {}, h("b", {}, labelled ? count : differs(run) && "*"));
  column.style.height = `${(80 * (total?.[measure.field] ?? 0)) / (highest || 1)}%`;
  const title = `${moment(run.started)}: ${count} (${coverage(run, total)})`;
  return h(`span.trend-run.${kind}`, { title }, column);
}

/** Filled when it is opened, as a long series has thousands of runs. */
function runFigures(keyword, runs, measure) {
  const line = (run) => {
    const total = totalIn(run, keyword);
    const figure = (value) => h("td", {}, value == null || !run.pages ? "–" : number(value));
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, moment(run.started)),
      h("td", {}, shownCount(run, total, measure)),
      measure === OPEN && figure(total?.count),
      figure(total?.pages),
      h("td", {}, coverage(run, total)),
    );
  };
  const names = new Set(["Run", measure.words, "Matches", "Pages", "Coverage"]);
  const heads = [...names].map((t) => h("th", { scope: "col" }, t));
  const details = h("details", {}, h("summary.muted", {}, "Figures"));
  const addTable = () =>
    details.append(
      h("table", {}, h("thead", {}, h("tr", {}, heads)), h("tbody", {}, runs.map(line).reverse())),
    );
  details.addEventListener("toggle", addTable, { once: true });
  return details;
}
