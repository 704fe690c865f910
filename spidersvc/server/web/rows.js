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
    const isNotable = () => row.count || isFailure(row.outcome) || row.gap;
    if (held >= MAX_ROWS && (held >= MAX_NOTABLE_ROWS || !isNotable())) return;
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

export class LiveRows extends Rows {
  #places = new Map();

  /** Returns the earlier row of the same URL, which this one replaces. */
  add(row) {
    const place = this.#places.get(row.url);
    if (place === undefined) {
      super.add(row);
      if (this.list.at(-1) === row) this.#places.set(row.url, this.list.length - 1);
      return null;
    }
    return this.list.splice(place, 1, row)[0];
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

  /** With a `sign` of -1, the row is taken out again. */
  add(row, sign = 1) {
    const sums = this.#sums;
    const level =
      row.depth !== null && (this.#depths[row.depth] ??= { depth: row.depth, rows: 0, pages: 0 });
    sums.rows += sign;
    sums.failed += sign * isFailure(row.outcome);
    sums.page_seconds += sign * (row.seconds ?? 0);
    this.#outcomes[row.outcome] = (this.#outcomes[row.outcome] ?? 0) + sign;
    if (level) level.rows += sign;
    if (row.outcome !== "ok") return;
    // A file that pages load has matches, but is no page. Only listed URLs can share a page.
    const pages = row.kind ? 0 : sign;
    if (level) level.pages += pages;
    else if (sign > 0 === this.#seen.has(row.final_url)) return;
    else if (sign > 0) this.#seen.add(row.final_url);
    else this.#seen.delete(row.final_url);
    sums.pages += pages;
    sums.pages_with_matches += pages * (row.count > 0);
    sums.matches += sign * row.count;
    for (const [keyword, count] of Object.entries(row.counts ?? {})) {
      const total = this.keywords.get(keyword);
      total.count += sign * count;
      total.pages += pages;
    }
  }

  summary(progress) {
    return {
      ...this.#sums,
      notices: [],
      pending: Math.max(0, (progress?.found ?? 0) - this.#sums.rows),
      elapsed_seconds: progress?.elapsed ?? 0,
      outcomes: Object.fromEntries(Object.entries(this.#outcomes).filter(([, rows]) => rows > 0)),
      keywords: Object.fromEntries(this.keywords),
      depths: this.#depths.filter(Boolean),
    };
  }
}
