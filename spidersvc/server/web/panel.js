// The job on screen: its state, what can be done with it, its progress and its results.
import { card, fill, h, placeChildren, redraw, setText } from "../assets/dom.js";
import { fileSize, moment } from "../assets/format.js";
import { canRecheck, canRecount, canRetry, canRunAgain } from "./actions.js";
import { resultsPath } from "./api.js";
import { Approving } from "./approvals.js";
import { ChangesCard, sinceEarlierJobs, sinceEarlierRuns } from "./changes.js";
import { Feed } from "./feed.js";
import { describe, expiry, fileName, hasFile, isActive, isGone, stateOf } from "./jobs.js";
import { ProgressCard } from "./progress.js";

const FILES = {
  "results.xlsx": "Download Excel",
  "report.html": "Report",
  "passages.csv": "Passages",
  "places.csv": "Places to edit",
  "results.csv": "CSV",
  "broken-links.csv": "Broken links",
};
const MORE_FILES = {
  "recheck.csv": "Fixed and left",
  "summary.md": "Markdown",
  "pages.csv": "Page list",
  "sites.csv": "Sites",
  "not-examined.csv": "Not examined",
  "urls.txt": "URL list",
  "pending.txt": "URLs not reached",
  "results.jsonl": "JSON lines",
  "summary.json": "Summary",
  "pages.warc.gz": "Kept pages",
};

export class JobPanel {
  #feed = null;

  constructor(job, actions, seriesActions) {
    Object.assign(this, { job, actions, seriesActions });
    this.title = h("h2", { tabindex: -1 });
    this.badge = h("span");
    this.expiry = h("span.muted");
    this.facts = h("p.muted");
    this.options = h("ul.chips", { "aria-label": "Options" });
    this.tools = h("div.cluster.tools");
    this.next = h("div.cluster");
    this.changes = new ChangesCard();
    this.files = h("div.cluster.files");
    this.message = h("div.stack.tight");
    this.offer = h("div");
    this.downloads = card("Downloads", this.files, this.offer);
    this.trouble = h("p.notice.grave", { role: "alert" });
    this.progress = new ProgressCard();
    this.results = h("div");
    const names = h(
      "div.grow",
      {},
      h("div.cluster", {}, this.title, this.badge, this.expiry),
      this.facts,
      this.options,
    );
    const head = h("div.heading.wrap", {}, names, this.tools);
    const parts = [head, this.progress.element, this.next, this.message];
    const top = h("section.card.job", {}, parts);
    this.element = h("div.stack", {}, top, this.trouble, this.results, this.downloads);
    if (!isGone(job)) {
      const show = (view) => {
        placeChildren(this.results, view ? [view.element] : []);
        if (!this.changes.element.parentElement) view?.notices.after(this.changes.element);
        // What there is to fix comes first.
        if (this.downloads.parentElement === this.element) view?.approved.after(this.downloads);
      };
      const refresh = () => actions.jobs.refresh(job.id);
      const approving = new Approving({ job: job.id }, actions.dialog, refresh);
      this.#feed = new Feed(job, show, (text) => setText(this.trouble, text), approving);
    }
  }

  get caption() {
    return `${stateOf(this.job)[0]}: ${describe(this.job).title}`;
  }

  close() {
    this.#feed?.stop();
  }

  draw(job) {
    this.job = job;
    this.#feed?.update(job);
    const hadFocus = this.element.contains(document.activeElement);
    const [state, tone] = stateOf(job);
    const { title, facts, options } = describe(job);
    setText(this.title, title);
    setText(this.badge, state);
    this.badge.className = `badge ${tone}`;
    setText(this.facts, [...facts, moment(job.created)].join(" · "));
    redraw(this.options, options, () => options.map((option) => h("li", {}, option)));
    setText(this.expiry, expiry(job));
    this.progress.element.hidden = !isActive(job);
    if (isActive(job)) this.progress.draw(job);
    if (isGone(job)) {
      this.close();
      fill(this.results);
      fill(this.trouble);
    }
    const offered = this.actions.isOffered(job);
    const busy = Object.keys({ ...FILES, ...MORE_FILES }).filter((name) =>
      this.actions.isBusy(job, name),
    );
    const series = this.seriesActions.kept.withRuns(job.series);
    const now = [state, job.results, offered, this.actions.settling];
    redraw(this.tools, now, () => this.#tools(offered));
    redraw(this.next, [...now, series?.name, canRecheck(job)], () => this.#next(series));
    redraw(this.files, [job.results, job.files, busy], () => this.#files(busy));
    redraw(this.offer, now, () => offered && this.#offer());
    this.downloads.hidden = !hasFile(job, "summary.json");
    const comparisons = this.#comparisons(series);
    const lostEarlier =
      comparisons?.length === 0 &&
      hasFile(job, "summary.json") &&
      this.actions.jobs.earlierRuns(job).some(isGone);
    redraw(this.message, [...now, lostEarlier, series?.name], () => [
      this.#message(series),
      lostEarlier &&
        h(
          "p.muted",
          {},
          "What has changed cannot be shown: the earlier run was not kept for comparing, and its results are gone. ",
          series ? "This one is kept." : "To keep this one, press Keep or repeat.",
        ),
    ]);
    this.changes.draw(comparisons);
    if (hadFocus && !this.element.contains(document.activeElement))
      this.title.focus({ preventScroll: true });
  }

  #comparisons(series) {
    const { job } = this;
    const inSeries = series && job.run ? sinceEarlierRuns(series, job.run) : [];
    if (inSeries?.length !== 0 || !hasFile(job, "summary.json")) return inSeries;
    const earlier = this.actions.jobs.earlierRuns(job);
    return sinceEarlierJobs(
      job,
      earlier.filter((other) => hasFile(other, "summary.json")),
    );
  }

  #tools(offered) {
    const { job, actions } = this;
    if (isActive(job)) return actions.button("button.button", "Cancel", () => actions.cancel(job));
    const removable = job.results === "available" && !offered;
    return [
      canRunAgain(job) && actions.button("button.button", "Run again", () => actions.runAgain(job)),
      removable &&
        actions.button("button.button.danger", "Remove from server", () => actions.remove(job)),
    ];
  }

  /** The ways to go on from these results. */
  #next(series) {
    const { job, actions, seriesActions } = this;
    const tool = (label, action) => actions.button("button.button.small", label, action);
    return [
      canRecheck(job) && tool("Check again", () => actions.recheck({ job: job.id }, job)),
      canRetry(job) && tool("Retry the gaps", () => actions.retry(job)),
      canRecount(job) && tool("Count other words", () => actions.recount(job)),
      series
        ? tool("All runs", () => actions.select({ series: series.name }))
        : hasFile(job, "summary.json") && tool("Keep or repeat", () => seriesActions.keep(job)),
    ];
  }

  #files(busy) {
    const { job, actions } = this;
    if (!hasFile(job, "summary.json")) return [];
    return Object.entries({ ...FILES, ...MORE_FILES }).map(([name, label]) => {
      const file = job.files.find((file) => file.name === name);
      const isWorkbook = name === "results.xlsx"; // made at the first request
      const onclick = (event) => {
        event.preventDefault();
        actions.download(job, name);
      };
      const link = {
        href: resultsPath(job, name),
        download: fileName(job, name),
        title: file ? `${name}, ${fileSize(file.size)}` : name,
        onclick,
        "data-key": name,
      };
      const text = busy.includes(name) ? "Preparing…" : label;
      const look = isWorkbook
        ? "a.button.small.primary"
        : name in FILES
          ? "a.button.small"
          : "a.link";
      return (file || isWorkbook) && h(look, link, text);
    });
  }

  #message(series) {
    const { job } = this;
    if (isGone(job)) {
      const [what, why] =
        job.results === "expired"
          ? [
              "These results have expired",
              "The server keeps results for a limited time, and has deleted these.",
            ]
          : ["The server's copy is removed", "Files that you downloaded stay with you."];
      const next = canRunAgain(job)
        ? "Run the job again for fresh results."
        : "Start a new job for fresh results.";
      const kept = series && job.run ? " Its passages and report are kept under All runs." : "";
      return h("div.gone", {}, h("h3", {}, what), h("p.muted", {}, `${why}${kept} ${next}`));
    }
    const neverRan = !isActive(job) && !hasFile(job, "summary.json");
    const inSummary = job.outcome === "failed" && !neverRan;
    return [
      job.error &&
        !inSummary &&
        h(job.outcome === "failed" ? "p.notice.grave" : "p.notice", {}, job.error),
      neverRan &&
        h("p.muted", {}, "The job ended before it read anything, so there are no results."),
    ];
  }

  #offer() {
    const { job, actions } = this;
    return h(
      "div.offer.cluster",
      {},
      h("p.grow", {}, "Have all the files you need? Then the server can delete its copy."),
      actions.button("button.button.small.danger", "Remove from server", () => actions.remove(job)),
      actions.button("button.button.small", "Keep it", () => actions.keep(job)),
    );
  }
}
