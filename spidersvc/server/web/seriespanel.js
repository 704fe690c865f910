// The series on screen: its repeats, what has changed, the trend, the open passages and its runs.
import { h, redraw } from "../assets/dom.js";
import { moment, number, plural } from "../assets/format.js";
import { growingList } from "../assets/lists.js";
import { trendView } from "../assets/trend.js";
import { canRetry, hasOpenPassages } from "./actions.js";
import { ChangesCard, sinceEarlierRuns } from "./changes.js";
import { describe, gapCount, verdictOf } from "./jobs.js";
import { openPassages, rhythm, runLabel, runPath, seriesPath, telling } from "./series.js";
import { RunFindings } from "./seriesrun.js";

const RUN_FILES = { "report.html": "Report", "passages.csv": "Passages", "places.csv": "Places" };
const RUNS_AT_FIRST = 10;

export class SeriesPanel {
  #chosen = null; // the number of a run that the user has asked to see

  constructor(series, actions, seriesActions) {
    Object.assign(this, { series, actions, seriesActions });
    this.title = h("h2", { tabindex: -1 }, series.name);
    this.facts = h("div");
    this.tools = h("div.cluster.tools");
    this.state = h("div.stack.tight");
    this.which = h("div");
    this.findings = new RunFindings(actions.dialog, () => seriesActions.kept.refresh());
    this.changes = new ChangesCard();
    this.trend = h("section.stack.tight");
    this.runs = h("div");
    const head = h("div.heading.wrap", {}, h("div.grow", {}, this.title, this.facts), this.tools);
    this.element = h(
      "div.stack.series",
      {},
      h("section.card.job", {}, head, this.state),
      [this.which, this.findings.verdict, this.changes.element, this.trend],
      [this.findings.element, this.runs],
    );
  }

  get caption() {
    return this.series.name;
  }

  close() {}

  draw(series) {
    this.series = series;
    const { title, facts, options } = describe({ ...series, id: series.name });
    redraw(this.facts, [title, facts, options], () => [
      h("p.muted", {}, [title !== series.name && title, ...facts].filter(Boolean).join(" · ")),
      h(
        "ul.chips",
        { "aria-label": "Options" },
        options.map((option) => h("li", {}, option)),
      ),
    ]);
    const { every, paused, next, waiting, unfinished, latest, runs } = series;
    const { settling } = this.actions;
    const job = this.actions.jobs.get(unfinished[0] ?? latest?.job);
    redraw(this.tools, [every, paused, settling, runs && telling(runs)], () => this.#tools());
    redraw(
      this.state,
      [every, paused, next, waiting, unfinished, latest, job?.results, settling],
      () => this.#state(job),
    );
    if (!runs) return;
    const chosen = runs.find(({ run }) => run === this.#chosen);
    const shown = chosen ?? telling(runs);
    redraw(this.which, [shown, runs.at(-1), Boolean(chosen)], () => this.#which(shown, chosen));
    this.findings.draw(series, shown);
    this.changes.draw(sinceEarlierRuns(series, shown?.run));
    redraw(this.trend, runs, () => this.#trend());
    redraw(this.runs, [runs, shown?.run], () => this.#runs(shown));
  }

  #show(run) {
    this.#chosen = run === telling(this.series.runs ?? []) ? null : run?.run;
    this.actions.select({ series: this.series.name });
  }

  #tools() {
    const { actions, seriesActions } = this;
    const { every, paused } = this.series;
    const tool = (label, action, look = "") =>
      actions.button(`button.button${look}`, label, () => action(this.series));
    const run = telling(this.series.runs ?? []);
    const recheck = (series) => actions.recheck({ series: series.name, run: run.run }, series);
    return [
      tool("Run now", seriesActions.runNow),
      run && hasOpenPassages(run) && tool("Check again", recheck),
      tool("Repeat", seriesActions.setRepeat),
      tool("Options", seriesActions.setOptions),
      every && tool(paused ? "Resume" : "Pause", (series) => seriesActions.pause(series, !paused)),
      tool("Delete", seriesActions.remove, ".danger"),
    ];
  }

  #state(job) {
    const { series, actions } = this;
    const { latest, waiting, unfinished, run_count } = series;
    const label = unfinished.length > 0 ? "Watch the run that is under way" : "Show its results";
    const canShow = job && (unfinished.length > 0 || job.results === "available");
    return [
      h(
        "p.cluster",
        {},
        latest && verdictBadge(latest),
        latest && h("span", {}, `Latest run: ${moment(latest.started)} · ${figures(latest)}`),
        canShow && actions.button("button.link", label, () => actions.select({ job: job.id })),
        job &&
          canRetry(job) &&
          actions.button("button.link", "Retry the gaps", () => actions.retry(job)),
      ),
      h("p.rhythm", {}, rhythm(series)),
      waiting && h("p.notice", {}, waiting),
      run_count < 2 && h("p.muted", {}, "After the next run you will see here what has changed."),
    ];
  }

  /** Says so if what follows is not from the latest run. */
  #which(shown, chosen) {
    const latest = this.series.runs.at(-1);
    if (shown === latest) return [];
    const why = chosen ? "" : `The latest run is not of the whole site (${latest.flaw}). `;
    const [label, other] = chosen ? ["Back to the present", null] : ["Show the latest", latest];
    const link = this.actions.button("button.link", label, () => this.#show(other));
    return h("p.notice", {}, `${why}This shows the run of ${moment(shown.started)}. `, link);
  }

  #trend() {
    const { runs } = this.series;
    if (runs.length < 2) return [];
    const download = (file, label) =>
      h("a.button.small", { href: seriesPath(this.series, file), download: "" }, label);
    const files = [download("trend.html", "Download the chart"), download("trend.csv", "As CSV")];
    const head = h("div.heading.wrap", {}, h("h2", {}, "Over time"), h("div.cluster", {}, files));
    return [head, trendView(runs)];
  }

  #runs(shown) {
    const { series, actions } = this;
    if (series.runs.length === 0) return [];
    const item = (run) => {
      const file = ([name, label]) =>
        run.files.includes(name) &&
        h("a.link", { href: runPath(series, run, name), download: "" }, label);
      const label = runLabel(run);
      return h(
        "li",
        {},
        h(
          "p.cluster",
          {},
          run === shown
            ? h("strong", {}, label)
            : actions.button("button.link", label, () => this.#show(run)),
          verdictBadge(run),
        ),
        h("p.cluster", {}, h("span.muted", {}, figures(run)), Object.entries(RUN_FILES).map(file)),
      );
    };
    const list = growingList("ul.places", series.runs.toReversed(), item, RUNS_AT_FIRST);
    return h("section.card.runs", {}, h("h2", {}, "Runs"), list);
  }
}

function verdictBadge(run) {
  const verdict = verdictOf(run);
  return verdict && h(`span.badge.${verdict[1]}`, {}, verdict[0]);
}

function figures(run) {
  return [
    openPassages(run),
    run.approved > 0 && `${number(run.approved)} approved`,
    run.pages ? `${plural(run.pages, "page")} read` : "no page could be read",
    gapCount(run) > 0 && plural(gapCount(run), "gap"),
  ]
    .filter(Boolean)
    .join(" · ");
}
