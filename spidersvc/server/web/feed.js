// Brings one job's rows to its results view: as they arrive, then from the result files.
import { ResultsView } from "../assets/view.js";
import { call, pause, query, request, resultsPath } from "./api.js";
import { CRAWLING_SPIDERS, FORMAT_VERSION } from "./protocol.js";
import { hasFile, isActive } from "./jobs.js";
import { LiveRows, Rows, RunningTotals } from "./rows.js";

const MAX_BROKEN_LINKS = 100_000;
export const MAX_PASSAGES = 50_000;

/** A file's lines, a batch at a time, with pauses in which the page can respond. */
async function* batches(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  let rested = performance.now();
  try {
    for (let piece; !(piece = await reader.read()).done;) {
      const lines = (rest + piece.value).split("\n");
      rest = lines.pop();
      yield lines;
      if (performance.now() - rested > 30 && !document.hidden) {
        await pause(0);
        rested = performance.now();
      }
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}

export async function firstLines(path, most, options) {
  const found = [];
  for await (const lines of batches(await request(path, options))) {
    for (const line of lines) found.push(line);
    if (found.length >= most) break;
  }
  return found.slice(0, most);
}

/** A line of broken-links.csv. Its cells hold no line breaks, and ' guards what looks like a formula. */
function brokenLink(line) {
  const [url, outcome, status, detail, page, text, kind] = Array.from(
    line.matchAll(/(?:"((?:[^"]|"")*)"|([^,\r]*))[,\r]/g),
    ([, inQuotes, bare]) =>
      (bare ?? inQuotes.replaceAll('""', '"')).replace(/(^\s*|;)'(?=['"]*[-=+@])/g, "$1"),
  );
  return { url, outcome, status, detail, page, text, kind };
}

const checksumOf = (job) => job.files.find(({ name }) => name === "summary.json")?.sha256;

export class Feed {
  #stop = new AbortController();
  #view = null;
  #wake = () => {};
  #shown = null; // of the finished job: its rows, and the checksum of its summary

  /** `show(view)` and `trouble(text)` put things on screen. */
  constructor(job, show, trouble, approving) {
    Object.assign(this, { job, show, trouble, approving });
    this.#run();
  }

  update(job) {
    this.job = job;
    this.#wake();
  }

  stop() {
    this.#stop.abort();
    this.#wake();
  }

  async #run() {
    const live = { rows: new LiveRows(), totals: null, position: 0 };
    while (!this.#stop.signal.aborted) {
      try {
        const { job } = this;
        if (isActive(job)) await this.#follow(job, live);
        else if (!this.#shown || this.#shown.checksum !== checksumOf(job)) await this.#load(job);
        else await new Promise((resolve) => (this.#wake = resolve));
      } catch (error) {
        if (this.#stop.signal.aborted) return;
        console.warn(error);
        // A lost connection has a banner of its own.
        if (error.status && !error.isPassing)
          this.trouble(`The results could not be loaded: ${error.message}`);
        await pause(2);
      }
    }
  }

  #open(job, keywords) {
    const crawl = CRAWLING_SPIDERS.includes(job.spider);
    this.#view ??= new ResultsView({ crawl, keywords, place: "web", approving: this.approving });
    this.show(this.#view);
    return this.#view;
  }

  async #follow(job, live) {
    const options = { signal: this.#stop.signal };
    if (!live.totals) {
      const { keyword = [] } = (await call(query("arguments.json", { job: job.id }), options))
        .arguments;
      live.totals = new RunningTotals(keyword);
    }
    const until = performance.now() + 1000;
    const seen = this.job.progress;
    let more = true;
    while (more && performance.now() < until) {
      const reply = await call(query("rows.json", { job: job.id, after: live.position }), options);
      for (const row of reply.rows) {
        // A row that was corrected or retried comes again, and the later one counts.
        const earlier = live.rows.add(row);
        if (earlier) live.totals.add(earlier, -1);
        live.totals.add(row);
      }
      ({ next: live.position, more } = reply);
    }
    this.trouble("");
    const began = performance.now();
    if (live.rows.list.length > 0) {
      const summary = live.totals.summary(this.job.progress);
      this.#open(job, [...live.totals.keywords.keys()]).update(summary, live.rows.list, "live");
    }
    // However large the job, drawing takes a small share of the time.
    let rested = false;
    pause(Math.max(0.5, (8 * (performance.now() - began)) / 1000)).then(() => {
      rested = true;
      this.#wake();
    });
    while (isActive(this.job) && !this.#stop.signal.aborted && !(rested && (more || this.job.progress !== seen))) {
      await new Promise((resolve) => (this.#wake = resolve));
    }
  }

  /** Again whenever an approval has changed the results. That changes no row. */
  async #load(job) {
    const rows = await this.#loadResults(job, this.#shown?.rows);
    this.#shown = { rows, checksum: checksumOf(job) };
  }

  async #loadResults(job, known) {
    if (!hasFile(job, "summary.json")) return this.show(null);
    const options = { signal: this.#stop.signal };
    const current = (name) => query(resultsPath(job, name), { current: true });
    const summary = await call(current("summary.json"), options);
    if (summary.format_version > FORMAT_VERSION) {
      return this.trouble(
        `This page cannot show results in format version ${summary.format_version}.`,
      );
    }
    const isFirstSight = !this.#view;
    const view = this.#open(job, summary.arguments.keyword);
    const rows = new Rows();
    if (isFirstSight) view.update(summary, [], "loading");
    const linesOf = (name, most) =>
      hasFile(job, name) ? firstLines(resultsPath(job, name), most, options) : [];
    const passages = await linesOf("passages.jsonl", MAX_PASSAGES);
    const pictures = await linesOf("pictures.jsonl", Infinity);
    view.showPassages(
      summary,
      passages.map((line) => JSON.parse(line)),
      pictures.map((line) => JSON.parse(line)),
    );
    if (known) {
      view.update(summary, known, "whole");
      return known;
    }
    for (const name of ["results.jsonl", ...(summary.pending ? ["pending.jsonl"] : [])]) {
      for await (const lines of batches(await request(current(name), options))) {
        for (const line of lines) rows.add(JSON.parse(line));
      }
    }
    view.update(summary, rows.list, "whole");
    if (hasFile(job, "broken-links.csv")) {
      const [, ...lines] = await linesOf("broken-links.csv", MAX_BROKEN_LINKS + 1);
      const links = lines.map(brokenLink).filter((link) => link.outcome !== "pending");
      view.showBroken(summary, links);
    }
    this.trouble("");
    return rows.list;
  }
}
