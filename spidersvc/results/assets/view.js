// A job's results: the whole of report.html, and the lower part of a job on the web page.
import { approvedGaps, rechecked } from "./approved.js";
import { depthChart, keywordChart, outcomeChart, timeChart } from "./charts.js";
import { button, card, fill, h, placeChildren, redraw } from "./dom.js";
import { duration, number, plural } from "./format.js";
import { gapList } from "./gaps.js";
import { brokenLinks, namedPages, sitemapList, unexaminedList } from "./lists.js";
import { LISTS, listOf, PassageList } from "./passages.js";
import { contactSheet } from "./pictures.js";
import { siteTable } from "./sites.js";
import { RowTable } from "./table.js";

function tiles(summary, job, toBroken) {
  const tile = (name, figure, note, tone = "") =>
    h(`div.tile${tone}`, {}, h("dt", {}, name), h("dd", {}, figure), h("dd.note", {}, note));
  const files = summary.files_with_matches;
  const inFiles = files ? ` and ${plural(files, "file")}` : "";
  const broken =
    summary.broken_links > 0 &&
    button("button.link", plural(summary.broken_links, "broken link"), toBroken);
  return [
    job.keywords.length > 0
      ? tile(
          "Matches",
          summary.pages ? number(summary.matches) : "–",
          summary.pages > 0 && `on ${plural(summary.pages_with_matches, "page")}${inFiles}`,
        )
      : tile(
          "URLs found",
          number(summary.rows + summary.pending),
          `${plural(summary.depths.at(-1)?.depth ?? 0, "click")} deep`,
        ),
    tile(
      "Pages read",
      number(summary.pages),
      `of ${plural(summary.rows + summary.pending, "URL")}`,
    ),
    tile(
      "Failed",
      number(summary.failed),
      broken || (summary.failed ? "not counted" : ""),
      summary.failed ? ".bad" : "",
    ),
    tile(
      "Elapsed",
      duration(summary.elapsed_seconds),
      `page times: ${duration(summary.page_seconds)}`,
    ),
  ];
}

function verdict({ verdict: name, conclusion }) {
  if (!conclusion) return [];
  const colon = conclusion.indexOf(":") + 1;
  const parts = [h("strong", {}, conclusion.slice(0, colon)), conclusion.slice(colon)];
  return h(`p.verdict.${name}`, {}, parts);
}

export class ResultsView {
  #passageLists = {};

  /**
   * `job` is { crawl, keywords, place, approving }. The place, "web" or "file", picks the words of
   * advice. Only the web page can approve, with the `Approving` of its approvals.js.
   */
  constructor(job) {
    this.job = job;
    this.table = new RowTable(job);
    this.verdict = h("div");
    this.gaps = h("div");
    this.passages = h("div.stack");
    this.approved = h("div.stack");
    this.unexamined = h("div");
    this.sites = h("div");
    this.asides = h("div");
    this.notices = h("div.stack.tight");
    this.tiles = h("dl.tiles");
    const scroller = (label) =>
      h("div.scroller", { tabindex: 0, role: "group", "aria-label": label });
    this.keywords = scroller("Totals by keyword");
    this.outcomes = scroller("Totals by outcome");
    this.depths = scroller("Totals by depth");
    this.times = h("div.stack.tight");
    const byKeyword = job.keywords.length > 0 && card("By keyword", this.keywords);
    const byOutcome = card("By outcome", this.outcomes);
    const times = card("Page times", this.times);
    // A search is also about its pages' speed. For a crawl, that comes last.
    const [early, late] = job.crawl
      ? [[byKeyword, card("Pages by depth", this.depths)], [byOutcome, times]]
      : [[byKeyword, times], [byOutcome]];
    this.charts = h("div.charts", {}, early);
    this.broken = h("div");
    this.lists = h("div.stack");
    this.element = h(
      "div.results.stack",
      {},
      [this.verdict, this.notices, this.gaps, this.passages, this.approved, this.unexamined],
      [this.sites, this.broken],
      [this.tiles, this.asides, this.charts, this.table.element],
      [this.lists, h("div.charts", {}, late)],
    );
  }

  /** Call again whenever there is more. `state` is "live", "loading" or "whole". */
  update(summary, rows, state) {
    const notices = [...summary.notices];
    const all = summary.rows + summary.pending;
    if (state === "whole" && rows.length < all) {
      notices.push(
        `The table holds ${number(rows.length)} of ${number(all)} rows; results.csv has all. The totals cover all rows.`,
      );
    }
    const isGrave = (place) => place === 0 && (summary.complete === false || !summary.pages);
    redraw(this.notices, notices, () =>
      notices.map((text, place) => h(isGrave(place) ? "p.notice.grave" : "p.notice", {}, text)),
    );
    const toBroken = () => this.broken.scrollIntoView();
    redraw(this.tiles, [summary.elapsed_seconds, summary.rows, summary.finished], () =>
      tiles(summary, this.job, toBroken),
    );
    const [{ table }, given] = [this, summary.arguments];
    const approving = summary.verdict && this.job.approving;
    redraw(this.verdict, summary.conclusion ?? "", () => verdict(summary));
    redraw(this.gaps, summary.gap_notes ?? [], () =>
      gapList(summary, this.job.place ?? "web", () => table.narrow({ show: "gaps" }), approving),
    );
    redraw(this.approved, [summary.conclusion, given?.approve, given?.approvals], () => [
      rechecked(summary),
      approvedGaps(summary, approving),
      summary.verdict && approving?.card(summary),
    ]);
    redraw(this.unexamined, summary.finished ?? "", () => unexaminedList(summary));
    redraw(this.sites, summary.sites ?? [], () => siteTable(summary));
    redraw(this.asides, summary.asides ?? [], () =>
      (summary.asides ?? []).map((text) => h("p.muted", {}, text)),
    );
    redraw(this.keywords, summary.keywords, () =>
      keywordChart(summary, (keyword) => table.narrow({ keyword })),
    );
    redraw(this.outcomes, summary.outcomes, () =>
      outcomeChart(summary, (outcome) => table.narrow({ outcome })),
    );
    redraw(this.depths, summary.depths, () => depthChart(summary));
    redraw(this.times, [summary.elapsed_seconds, rows.length], () => timeChart(summary, rows));
    // While rows arrive, they are what there is to watch.
    this.element.classList.toggle("live", state === "live");
    this.charts.hidden = summary.pages === 0;
    if (state !== "live")
      redraw(this.lists, summary.finished, () => [namedPages(summary), sitemapList(summary)]);
    table.update(rows, summary, state);
  }

  /** `passages` are the lines of passages.jsonl, or the first of them; `pictures` likewise. */
  showPassages(summary, passages, pictures) {
    const byId = new Map(pictures.map((picture) => [picture.id, picture]));
    for (const each of passages) each.shownIn = byId.get(each.picture);
    const lists = Object.keys(LISTS).map((name) => {
      const some = passages.filter((each) => listOf(each) === name);
      if (some.length === 0) return null;
      const list = (this.#passageLists[name] ??= new PassageList(name, this.job.approving));
      list.show(summary, some);
      return list.element;
    });
    const sheet = contactSheet(summary, pictures);
    placeChildren(this.passages, [...lists, sheet].filter(Boolean));
  }

  showBroken(summary, links) {
    fill(this.broken, summary.pages > 0 && brokenLinks(summary, links));
  }
}
