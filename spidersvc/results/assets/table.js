// The rows, to sort and filter. More may arrive at any time.
import { REMARKS } from "./declared.js";
import { button, clipped, h, placeChildren, readable, redraw, setText, textFilter } from "./dom.js";
import { isFailure, number, outcomeName, plural } from "./format.js";
import { Pager } from "./pager.js";
import { countOf, rowElement } from "./row.js";

const SORT_KEYS = {
  Title: (row) => row.title?.toLowerCase() || null,
  URL: (row) => row.url,
  Outcome: (row) => outcomeName(row.outcome) + (row.status ?? ""),
  Depth: (row) => row.depth,
  Count: countOf,
  Time: (row) => row.seconds,
};
const LARGEST_FIRST = ["Count", "Time"];

const pageOf = (row) => row.final_url?.split("#")[0];

/** Rows without a value come last, whichever way the others go. */
function sorted(rows, key, descending) {
  const keys = rows.map(key);
  const places = [];
  const blanks = [];
  keys.forEach((value, place) => (value === null ? blanks : places).push(place));
  const sign = descending ? -1 : 1;
  places.sort((a, b) => (keys[a] < keys[b] ? -sign : keys[a] > keys[b] ? sign : 0));
  return places.concat(blanks).map((place) => rows[place]);
}

export class RowTable {
  #rows = [];
  #live = false;
  #noRows = "";
  #chosenSort = null;
  #ordered = { rows: [] };
  #matching = [];
  #drawn = new Map();
  #accepted = [];
  #approved = new Set();
  #sitemapGaps = []; // These have no rows, and are shown only among the gaps.
  #firstRows = new Map(); // in a search: each page, and the first row that led to it

  constructor(job) {
    this.job = job;
    const changed = () => this.#filter();
    const choice = (value, label) =>
      h(
        "label",
        {},
        h("input", { type: "radio", name: "show", value, checked: !value }),
        h("span", {}, label),
      );
    this.show = h(
      "div.segments",
      { role: "radiogroup", "aria-label": "Show", onchange: changed },
      choice("", "All"),
      job.keywords.length > 0 && choice("matches", "Matches only"),
      choice("gaps", "Gaps"),
      choice("failures", "Failures only"),
    );
    const label = "Filter by title or address";
    this.text = h("input.grow", {
      type: "search",
      placeholder: label,
      "aria-label": label,
      oninput: changed,
    });
    this.keyword = h("select", {
      "aria-label": "Keyword",
      onchange: changed,
      hidden: job.keywords.length < 2,
    });
    this.keyword.append(
      new Option("Any keyword", ""),
      ...job.keywords.map((k) => new Option(clipped(k, 40), k)),
    );
    this.outcome = h("select", { "aria-label": "Outcome", onchange: changed });
    this.tally = h("span.muted");
    this.head = h("tr");
    this.body = h("tbody");
    this.nothing = h("p.nothing");
    this.pager = new Pager(25, () => {
      this.#draw();
      this.element.scrollIntoView();
    });
    this.element = h(
      "section.card.listing",
      {},
      h("div.heading", {}, h("h2", { tabindex: -1 }, "Pages"), this.tally),
      h("div.cluster", {}, this.show, this.text, this.keyword, this.outcome),
      h("table.rows", {}, h("thead", {}, this.head), this.body),
      this.nothing,
      this.pager.element,
    );
  }

  /** `rows` may have grown, or be another list. */
  update(rows, summary, state) {
    this.#rows = rows;
    this.#accepted = summary.arguments?.accept ?? [];
    this.#approved = new Set(summary.approved_gap_notes?.map(({ url }) => url));
    const blank = { count: null, counts: null, depth: null, seconds: null, title: null };
    this.#sitemapGaps = (summary.sitemap_gaps ?? []).map((gap) => ({ ...blank, ...gap }));
    if (state === "live") this.#ordered = { rows: [] }; // A row may have replaced another.
    if (!this.job.crawl && state === "whole") {
      this.#firstRows = new Map(
        rows.filter((row) => row.outcome === "ok").reverse().map((row) => [pageOf(row), row]),
      );
    }
    this.#live = state === "live";
    this.#noRows = state === "loading" ? "Loading the rows…" : "No rows.";
    const kinds = [
      ...Object.keys(summary.outcomes),
      ...(summary.pending && state === "whole" ? ["pending"] : []),
      ...Object.keys(REMARKS).filter((column) => rows.some((row) => row[column])),
    ];
    const chosen = this.outcome.value;
    redraw(this.outcome, kinds, () => [
      new Option("Any outcome", ""),
      kinds.map(
        (kind) => new Option(REMARKS[kind]?.words ?? outcomeName(kind), kind, false, kind === chosen),
      ),
    ]);
    this.#select();
  }

  /** Show the rows behind one of the totals. */
  narrow({ keyword = "", outcome = "", show = "" }) {
    const alone = keyword && this.job.keywords.length === 1;
    this.show.querySelector(`[value="${alone ? "matches" : show}"]`).checked = true;
    this.text.value = "";
    this.keyword.value = alone ? "" : keyword;
    this.outcome.value = outcome;
    this.#filter();
    this.element.querySelector("h2").focus({ preventScroll: true });
    this.element.scrollIntoView();
  }

  #filter() {
    this.pager.reset();
    this.#drawn.clear();
    this.#select();
  }

  get #sort() {
    const byCount = !this.#live && this.job.keywords.length > 0;
    return this.#chosenSort ?? (byCount ? { by: "Count", descending: true } : {});
  }

  #inOrder() {
    const { by, descending } = this.#sort;
    const rows = this.#rows;
    const keyword = this.keyword.value;
    const state = [by, descending, by === "Count" && keyword, rows.length, this.#live].join();
    if (this.#ordered.state !== state || this.#ordered.source !== rows) {
      const unsorted = () => (this.#live ? [...rows].reverse() : rows); // live: the newest first
      const inOrder = by
        ? sorted(rows, (row) => SORT_KEYS[by](row, keyword), descending)
        : unsorted();
      this.#ordered = { state, source: rows, rows: inOrder };
    }
    return this.#ordered.rows;
  }

  #select() {
    const show = this.show.querySelector(":checked").value;
    const [keyword, outcome, text] = [
      this.keyword.value,
      this.outcome.value,
      this.text.value.trim(),
    ];
    const pattern = textFilter(text);
    const texts = (row) => [row.url, readable(row.url), row.title ?? "", row.detail ?? ""];
    const tests = [
      (keyword || show === "matches") && ((row) => countOf(row, keyword) > 0),
      show === "gaps" &&
        (({ gap, url }) => gap && !this.#accepted.includes(gap) && !this.#approved.has(url)),
      show === "failures" && ((row) => isFailure(row.outcome)),
      outcome && ((row) => (outcome in REMARKS ? row[outcome] : row.outcome === outcome)),
      text && ((row) => texts(row).some((each) => pattern.test(each))),
    ].filter(Boolean);
    const listed = show === "gaps" ? this.#inOrder().concat(this.#sitemapGaps) : this.#inOrder();
    this.#matching = tests.reduce((rows, test) => rows.filter(test), listed);
    const all = plural(listed.length, "row");
    setText(this.tally, tests.length ? `${number(this.#matching.length)} of ${all}` : all);
    this.tally.role = this.#live ? null : "status";
    this.nothing.hidden = this.#matching.length > 0;
    setText(this.nothing, this.#rows.length ? "No row matches these filters." : this.#noRows);
    this.#drawHead();
    this.#draw();
  }

  #drawHead() {
    const { by, descending } = this.#sort;
    const direction = descending ? "descending" : "ascending";
    const sorter = (name) => {
      const sort = () => {
        this.#chosenSort = {
          by: name,
          descending: name === by ? !descending : LARGEST_FIRST.includes(name),
        };
        this.#filter();
      };
      return button("button.sort", name, sort, { "data-sort": name === by && direction });
    };
    const heading = (name, ...keys) =>
      h(name, { scope: "col", "aria-sort": keys.includes(by) && direction }, keys.map(sorter));
    redraw(this.head, [by, descending], () => [
      heading("th", "Title", "URL"),
      heading("th.outcome", "Outcome"),
      this.job.crawl && heading("th.number", "Depth"),
      this.job.keywords.length > 0 && heading("th.number", "Count"),
      heading("th.number", "Time"),
    ]);
  }

  /** Rows that stay on the page keep their elements, with their focus and what is unfolded. */
  #draw() {
    const element = (row) => {
      const first = row.outcome === "ok" && this.#firstRows.get(pageOf(row));
      const sameAs = first && first !== row && first.url;
      return this.#drawn.get(row) ?? rowElement(row, this.job, this.keyword.value, sameAs);
    };
    this.#drawn = new Map(this.pager.take(this.#matching).map((row) => [row, element(row)]));
    placeChildren(this.body, [...this.#drawn.values()]);
  }
}
