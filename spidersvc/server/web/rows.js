// Rows held in the browser, within what it holds with ease, and their totals so far.
import { isFailure } from "../assets/format.js";

// The same limits as report.html's.
const MAX_ROWS = 250_000;
const MAX_NOTABLE_ROWS = 350_000;
const MAX_PASSAGES = 600_000;

export class Rows {
  list = [];
  #passages = 0;

  add(row) {
    const held = this.list.length;
    if (held >= MAX_ROWS && (held >= MAX_NOTABLE_ROWS || !(row.count || isFailure(row.outcome))))
      return;
    const snippets = Object.entries(row.snippets ?? {});
    for (const [, passages] of snippets) this.#passages += passages.length;
    if (this.#passages > MAX_PASSAGES && snippets.length > 0) {
      const [[keyword, passages]] = snippets;
      row.snippets = { [keyword]: passages.slice(0, 1) };
      row.highlights = { [keyword]: row.highlights[keyword] };
    }
    this.list.push(row);
  }
}

/** Stands in for summary.json while the job runs. */
export class RunningTotals {
  #seen = new Set();
  #sums = { rows: 0, pages: 0, pages_with_matches: 0, matches: 0, failed: 0, page_seconds: 0 };
  #outcomes = { ok: 0 };
  #depths = [];

  constructor(keywords) {
    this.keywords = new Map(keywords.map((keyword) => [keyword, { count: 0, pages: 0 }]));
  }

  add(row) {
    const sums = this.#sums;
    const level =
      row.depth !== null && (this.#depths[row.depth] ??= { depth: row.depth, rows: 0, pages: 0 });
    sums.rows += 1;
    sums.failed += isFailure(row.outcome);
    sums.page_seconds += row.seconds ?? 0;
    this.#outcomes[row.outcome] = (this.#outcomes[row.outcome] ?? 0) + 1;
    if (level) level.rows += 1;
    if (row.outcome !== "ok" || this.#seen.has(row.final_url)) return;
    if (level) level.pages += 1;
    else this.#seen.add(row.final_url); // only listed URLs can share a page
    sums.pages += 1;
    sums.pages_with_matches += row.count > 0;
    sums.matches += row.count;
    for (const [keyword, count] of Object.entries(row.counts)) {
      const total = this.keywords.get(keyword);
      total.count += count;
      total.pages += 1;
    }
  }

  summary(progress) {
    return {
      ...this.#sums,
      notices: [],
      pending: Math.max(0, (progress?.found ?? 0) - this.#sums.rows),
      elapsed_seconds: progress?.elapsed ?? 0,
      outcomes: { ...this.#outcomes },
      keywords: Object.fromEntries(this.keywords),
      depths: this.#depths.filter(Boolean),
    };
  }
}
