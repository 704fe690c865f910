// What a run of a series found: its verdict, gaps and passages. The series keeps them, so they
// outlast the run's job.
import { h, placeChildren } from "../assets/dom.js";
import { ResultsView } from "../assets/view.js";
import { call } from "./api.js";
import { Approving } from "./approvals.js";
import { firstLines, MAX_PASSAGES } from "./feed.js";
import { CRAWLING_SPIDERS } from "./protocol.js";
import { runPath, telling } from "./series.js";

export class RunFindings {
  #asked = null;
  #views = new Map(); // Only the one on screen, which keeps its search through an approval.
  verdict = h("div");
  element = h("div.results.stack");

  /** `refresh()` fetches the series anew. */
  constructor(dialog, refresh) {
    Object.assign(this, { dialog, refresh });
  }

  async draw(series, run) {
    // A retry replaces a run's results.
    const key = JSON.stringify(run);
    if (key === this.#asked) return;
    this.#asked = key;
    const [verdict, ...parts] = await this.#load(series, run).catch((error) => {
      // The next drawing tries again.
      if (error.isPassing && key === this.#asked) this.#asked = null;
      return [h("p.notice", {}, `The passages could not be loaded: ${error.message}`)];
    });
    if (![key, null].includes(this.#asked)) return;
    placeChildren(this.verdict, verdict ? [verdict] : []);
    placeChildren(this.element, parts);
  }

  async #load(series, run) {
    if (!run) return [];
    const summary = await call(runPath(series, run, "summary.json"));
    const listed = async (name) => {
      const path = runPath(series, run, name);
      const lines = run.files.includes(name) ? await firstLines(path, MAX_PASSAGES) : [];
      return lines.map((line) => JSON.parse(line));
    };
    const [passages, pictures] = [await listed("passages.jsonl"), await listed("pictures.jsonl")];
    const changed = () => {
      this.#asked = null;
      return this.refresh();
    };
    // Earlier runs are history, and stay as they were.
    const isPresent = [telling(series.runs), series.runs.at(-1)].includes(run);
    const owner = { series: series.name, run: run.run };
    const key = `${run.run} ${isPresent}`;
    const view =
      this.#views.get(key) ??
      new ResultsView({
        crawl: CRAWLING_SPIDERS.includes(summary.spider),
        keywords: summary.arguments.keyword,
        place: "web",
        approving: isPresent && new Approving(owner, this.dialog, changed),
      });
    this.#views = new Map([[key, view]]);
    view.update(summary, [], "loading");
    view.showPassages(summary, passages, pictures);
    return [view.verdict, view.notices, view.gaps, view.passages, view.approved, view.unexamined];
  }
}
