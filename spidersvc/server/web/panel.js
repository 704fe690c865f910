// The job on screen: its state, what can be done with it, its progress and its results.
import { button, fill, h, placeChildren, redraw, setText } from "../assets/dom.js";
import { fileSize, moment } from "../assets/format.js";
import { canRunAgain } from "./actions.js";
import { resultsPath } from "./api.js";
import { Feed } from "./feed.js";
import { describe, expiry, hasFile, isActive, isGone, stateOf } from "./jobs.js";
import { ProgressCard } from "./progress.js";

const FILES = {
  "results.xlsx": "Download Excel",
  "results.csv": "CSV",
  "report.html": "Report",
  "broken-links.csv": "Broken links",
  "urls.txt": "URL list",
  "pending.txt": "URLs not reached",
  "results.jsonl": "JSON lines",
  "summary.json": "Summary",
};

export class JobPanel {
  #feed = null;

  constructor(job, actions) {
    Object.assign(this, { job, actions });
    this.title = h("h2", { tabindex: -1 });
    this.badge = h("span");
    this.expiry = h("span.muted");
    this.facts = h("p.muted");
    this.tools = h("div.cluster.tools");
    this.files = h("div.cluster.files");
    this.message = h("div.stack.tight");
    this.trouble = h("p.notice.grave", { role: "alert" });
    this.progress = new ProgressCard();
    this.results = h("div");
    const names = h(
      "div.grow",
      {},
      h("div.cluster", {}, this.title, this.badge, this.expiry),
      this.facts,
    );
    const head = h("div.heading.wrap", {}, names, this.tools);
    const top = h("section.card.job", {}, head, this.progress.element, this.files, this.message);
    this.element = h("div.stack", {}, top, this.trouble, this.results);
    if (!isGone(job)) {
      const show = (element) => placeChildren(this.results, element ? [element] : []);
      this.#feed = new Feed(job, show, (text) => setText(this.trouble, text));
    }
  }

  close() {
    this.#feed?.stop();
  }

  draw(job) {
    this.job = job;
    this.#feed?.update(job);
    const hadFocus = this.element.contains(document.activeElement);
    const [state, tone] = stateOf(job);
    const { title, facts } = describe(job);
    setText(this.title, title);
    setText(this.badge, state);
    this.badge.className = `badge ${tone}`;
    setText(this.facts, [...facts, moment(job.created)].join(" · "));
    setText(this.expiry, expiry(job));
    this.progress.element.hidden = !isActive(job);
    if (isActive(job)) this.progress.draw(job);
    if (isGone(job)) {
      this.close();
      fill(this.results);
      fill(this.trouble);
    }
    const offered = this.actions.offers.has(job.id);
    const busy = Object.keys(FILES).filter((name) => this.actions.isBusy(job, name));
    redraw(this.tools, [isActive(job), job.results, offered], () => this.#tools(offered));
    redraw(this.files, [job.results, busy], () => this.#files(busy));
    redraw(this.message, [state, offered], () => this.#message(offered));
    if (hadFocus && !this.element.contains(document.activeElement))
      this.title.focus({ preventScroll: true });
  }

  #tools(offered) {
    const { job, actions } = this;
    if (isActive(job)) return button("button.button", "Cancel", () => actions.cancel(job));
    const removable = job.results === "available" && !offered;
    return [
      canRunAgain(job) && button("button.button", "Run again", () => actions.runAgain(job)),
      removable && button("button.button.danger", "Remove from server", () => actions.remove(job)),
    ];
  }

  #files(busy) {
    const { job, actions } = this;
    if (!hasFile(job, "summary.json")) return [];
    return Object.entries(FILES).map(([name, label]) => {
      const file = job.files.find((file) => file.name === name);
      const isWorkbook = name === "results.xlsx"; // made at the first request
      const onclick = (event) => {
        event.preventDefault();
        actions.download(job, name);
      };
      const title = file ? `${name}, ${fileSize(file.size)}` : name;
      const link = {
        href: resultsPath(job, name),
        download: name,
        title,
        onclick,
        "data-key": name,
      };
      const text = busy.includes(name) ? "Preparing…" : label;
      return (file || isWorkbook) && h(isWorkbook ? "a.button.primary" : "a.button", link, text);
    });
  }

  #message(offered) {
    const { job, actions } = this;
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
      return h("div.gone", {}, h("h3", {}, what), h("p.muted", {}, `${why} ${next}`));
    }
    const neverRan = !isActive(job) && !hasFile(job, "summary.json");
    const inSummary = job.outcome === "failed" && !neverRan;
    return [
      job.error &&
        !inSummary &&
        h(job.outcome === "failed" ? "p.notice.grave" : "p.notice", {}, job.error),
      neverRan &&
        h("p.muted", {}, "The job ended before it read anything, so there are no results."),
      offered &&
        h(
          "div.offer.cluster",
          {},
          h("p.grow", {}, "Have all the files you need? Then the server can delete its copy."),
          button("button.button.small.danger", "Remove from server", () =>
            actions.remove(job, { sure: true }),
          ),
          button("button.button.small", "Keep it", () => actions.keep(job)),
        ),
    ];
  }
}
