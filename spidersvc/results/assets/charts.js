// The totals as charts. Every figure is also there as text.
import { bar, button, clipped, h } from "./dom.js";
import { duration, number, outcomeName, outcomeTone, plural } from "./format.js";

const MOST_COLUMNS = 80;

/** `lines` are { label, share, tone, figures }. */
function barTable(headings, lines) {
  const [subjectHeading, ...figureHeadings] = headings;
  const head = h(
    "tr",
    {},
    h("th", { scope: "col", colspan: 2 }, subjectHeading),
    figureHeadings.map((heading) => h("th.number", { scope: "col" }, heading)),
  );
  const line = ({ label, share, tone, figures }) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, label),
      h("td.track", {}, bar(share, tone)),
      figures.map((figure) => h("td.number", {}, figure)),
    );
  return h("table.bars", {}, h("thead", {}, head), h("tbody", {}, lines.map(line)));
}

export function keywordChart(summary, onPick) {
  const totals = Object.entries(summary.keywords).sort(([, a], [, b]) => b.count - a.count);
  const line = ([keyword, { count, pages }]) => ({
    label: count ? button("button.link", keyword, () => onPick(keyword)) : keyword,
    share: count / totals[0][1].count,
    figures: [number(count), number(pages)],
  });
  const heading = totals.length > 5 ? plural(totals.length, "keyword") : "Keyword";
  return barTable([heading, "Matches", "Pages"], totals.map(line));
}

export function outcomeChart(summary, onPick) {
  const line = ([outcome, rows]) => ({
    label: button("button.link", outcomeName(outcome), () => onPick(outcome), { title: outcome }),
    share: rows / summary.rows,
    tone: outcomeTone(outcome),
    figures: [number(rows)],
  });
  return barTable(["Outcome", "Rows"], Object.entries(summary.outcomes).map(line));
}

export function depthChart({ depths }) {
  const most = depths.reduce((largest, { pages }) => Math.max(largest, pages), 1);
  const line = ({ depth, rows, pages }) => ({
    label: plural(depth, "click"),
    share: pages / most,
    figures: [number(pages), number(rows)],
  });
  return barTable(["Depth", "Read", "Found"], depths.slice(0, 500).map(line));
}

export function timeChart(summary, rows) {
  const { elapsed_seconds: elapsed, page_seconds: sum } = summary;
  const timed = rows.filter((row) => row.seconds !== null);
  const longest = Math.max(elapsed, sum);
  const total = (label, seconds, tone) => ({
    label,
    share: seconds / longest,
    tone,
    figures: [duration(seconds)],
  });
  const totals = barTable(
    ["Job", "Time"],
    [total("Elapsed", elapsed, "elapsed"), total("Sum of page times", sum, "")],
  );
  totals.tHead.classList.add("unseen");
  const gain = sum / elapsed;
  return [
    totals,
    timed.length > 0 && pageTimes(timed, elapsed),
    gain >= 1.2 && h("p.muted", {}, `${gain.toFixed(1)}× as fast as fetching one page at a time.`),
  ];
}

/** A column for each page, slowest first; of many pages, an even sample in that order. */
function pageTimes(rows, elapsed) {
  const times = new Float64Array(rows.map((row) => row.seconds)).sort().reverse();
  const few = times.length <= MOST_COLUMNS;
  const slowest = few && [...rows].sort((a, b) => b.seconds - a.seconds);
  const count = Math.min(times.length, MOST_COLUMNS);
  // Far above every page, the line for the elapsed time would flatten the columns.
  const withLine = elapsed <= 4 * times[0];
  const top = Math.max(times[0], withLine ? elapsed : 0) || 1;
  const columns = Array.from({ length: count }, (_, place) => {
    const rank = few ? place : Math.round((place * (times.length - 1)) / (count - 1));
    const which = few ? clipped(slowest[rank].url, 200) : `Page ${number(rank + 1)} by time`;
    const column = h("span", { title: `${which}: ${duration(times[rank])}` });
    column.style.height = `max(2px, ${(100 * times[rank]) / top}%)`;
    return column;
  });
  const line = withLine && h("div.level", {}, h("b", {}, `elapsed ${duration(elapsed)}`));
  if (line) line.style.bottom = `${(100 * elapsed) / top}%`;
  const facts = { Slowest: times[0], Median: times[times.length >> 1], Fastest: times.at(-1) };
  return h(
    "figure.times",
    {},
    h(
      "div.columns",
      { role: "img", "aria-label": "Chart of page times, slowest first" },
      columns,
      line,
    ),
    h(
      "figcaption",
      {},
      Object.entries(facts).map(([name, time]) => h("span", {}, `${name} ${duration(time)}`)),
    ),
  );
}
