// What a run of a series found: its verdict, gaps and passages. The series keeps them, so they
// outlast the run's job.
import { fill, h } from "../assets/dom.js";
import { ResultsView } from "../assets/view.js";
import { call } from "./api.js";
import { firstLines, MAX_PASSAGES } from "./feed.js";
import { CRAWLING_SPIDERS } from "./protocol.js";
import { runPath } from "./series.js";

export class RunFindings {
  #asked = null;
  verdict = h("div");
  element = h("div.results.stack");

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
    fill(this.verdict, verdict);
    fill(this.element, parts);
  }

  async #load(series, run) {
    if (!run) return [];
    const summary = await call(runPath(series, run, "summary.json"));
    const listed = async (name) => {
      const path = runPath(series, run, name);
      const lines = run.files.includes(name) ? await firstLines(path, MAX_PASSAGES) : [];
      return lines.map((line) => JSON.parse(line));
    };
    const view = new ResultsView({
      crawl: CRAWLING_SPIDERS.includes(summary.spider),
      keywords: summary.arguments.keyword,
      place: "web",
    });
    view.update(summary, [], "loading");
    view.showPassages(summary, await listed("passages.jsonl"), await listed("pictures.jsonl"));
    return [view.verdict, view.notices, view.gaps, view.passages, view.unexamined];
  }
}
