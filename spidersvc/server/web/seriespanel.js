// The series on screen: its repeats, what has changed, and each keyword over time.
import { h, redraw } from "../assets/dom.js";
import { moment, notExamined, plural } from "../assets/format.js";
import { trendView } from "../assets/trend.js";
import { ChangesCard, sinceEarlierRuns } from "./changes.js";
import { describe, gapCount, verdictOf } from "./jobs.js";
import { rhythm } from "./series.js";

export class SeriesPanel {
  constructor(series, actions, seriesActions) {
    Object.assign(this, { series, actions, seriesActions });
    this.title = h("h2", { tabindex: -1 }, series.name);
    this.facts = h("div");
    this.tools = h("div.cluster.tools");
    this.state = h("div.stack.tight");
    this.changes = new ChangesCard();
    this.trend = h("section.stack.tight");
    const head = h("div.heading.wrap", {}, h("div.grow", {}, this.title, this.facts), this.tools);
    const top = h("section.card.job", {}, head, this.state);
    this.element = h("div.stack", {}, top, this.changes.element, this.trend);
  }

  get caption() {
    return this.series.name;
  }

  close() {}

  draw(series) {
    this.series = series;
    const { title, facts, options } = describe({ ...series, id: series.name });
    redraw(this.facts, [title, facts, options], () => [
      h("p.muted", {}, [title, ...facts].join(" · ")),
      h(
        "ul.chips",
        { "aria-label": "Options" },
        options.map((option) => h("li", {}, option)),
      ),
    ]);
    const { every, paused, next, waiting, unfinished, latest } = series;
    const { settling } = this.actions;
    const job = this.actions.jobs.get(unfinished[0] ?? latest?.job);
    redraw(this.tools, [every, paused, settling], () => this.#tools());
    redraw(
      this.state,
      [every, paused, next, waiting, unfinished, latest, job?.results, settling],
      () => this.#state(job),
    );
    if (!series.runs) return;
    this.changes.draw(sinceEarlierRuns(series, latest?.run));
    redraw(this.trend, series.runs, () => this.#trend());
  }

  #tools() {
    const { actions, seriesActions } = this;
    const { every, paused } = this.series;
    const tool = (label, action, look = "") =>
      actions.button(`button.button${look}`, label, () => action(this.series));
    return [
      tool("Run now", seriesActions.runNow),
      tool("Repeat", seriesActions.setRepeat),
      tool("Options", seriesActions.setOptions),
      every && tool(paused ? "Resume" : "Pause", (series) => seriesActions.pause(series, !paused)),
      tool("Delete", seriesActions.remove, ".danger"),
    ];
  }

  #state(job) {
    const { series, actions } = this;
    const { latest, waiting, unfinished, run_count } = series;
    const verdict = latest && verdictOf(latest);
    const figures = latest && [
      `Latest run: ${moment(latest.started)}`,
      verdict && plural(latest.matches, "match"),
      `${plural(latest.pages, "page")} read`,
      gapCount(latest) > 0 && plural(gapCount(latest), "gap"),
      notExamined(latest),
    ];
    const label = unfinished.length > 0 ? "Watch the run that is under way" : "Show its results";
    const canShow = job && (unfinished.length > 0 || job.results === "available");
    return [
      h(
        "p.cluster",
        {},
        verdict && h(`span.badge.${verdict[1]}`, {}, verdict[0]),
        latest && h("span", {}, figures.filter(Boolean).join(" · ")),
        canShow && actions.button("button.link", label, () => actions.select({ job: job.id })),
      ),
      h("p.rhythm", {}, rhythm(series)),
      waiting && h("p.notice", {}, waiting),
      run_count < 2 && h("p.muted", {}, "After the next run you will see here what has changed."),
    ];
  }

  #trend() {
    const { name, runs } = this.series;
    if (runs.length === 0) return [];
    const download = (file, label) => {
      const href = `series/${encodeURIComponent(name)}/${file}`;
      return h("a.button.small", { href, download: `${name}_${file}` }, label);
    };
    const files = [download("trend.html", "Download the chart"), download("trend.csv", "As CSV")];
    const head = h("div.heading.wrap", {}, h("h2", {}, "Over time"), h("div.cluster", {}, files));
    return [head, trendView(runs)];
  }
}
