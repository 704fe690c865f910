// The list of what to fix: each passage once, however many pages repeat it.
import { clipped, fill, h, marked, readable, setText, textFilter, urlLink } from "./dom.js";
import { number, plural } from "./format.js";
import { growingList } from "./lists.js";
import { Pager } from "./pager.js";
import { thumbnail } from "./pictures.js";

const WORTH_FILTERING = 10;

// Each is named by the field of the summary that has its length.
export const LISTS = {
  passages: { title: "Passages", search: "Search the passages" },
  possible_passages: {
    title: "Possible passages",
    search: "Search the possible passages",
    note: "Not counted: we did not see these shown, but a visitor may. Each is a gap.",
  },
  view_passages: {
    title: "Only in views",
    search: "Search these passages",
    note: "Not counted: these are only in a page's history, a diff or the like.",
  },
};

export const listOf = (each) =>
  each.only_in_views ? "view_passages" : each.possible ? "possible_passages" : "passages";

function allPages({ urls, pages }) {
  const list = h("details", {}, h("summary", {}, `On ${plural(pages, "page")}`));
  const some = `These are the first ${number(urls.length)}; passages.jsonl has all.`;
  const open = () =>
    list.append(
      ...growingList("ul.sources", urls, (url) => h("li", {}, urlLink(url)), 20),
      urls.length < pages ? h("p.remark", {}, some) : "",
    );
  list.addEventListener("toggle", open, { once: true });
  return list;
}

function passageItem(each, withKeyword) {
  const { pages, occurrences } = each;
  return h(
    "li",
    {},
    each.shownIn && thumbnail(each.shownIn),
    h("p.passage", { dir: "auto" }, marked(each.passage, each.spans)),
    h(
      "p.remark",
      {},
      withKeyword && [h("span.badge.busy", {}, h("bdi", {}, clipped(each.keyword, 40))), " "],
      [h("span.badge", {}, each.where), " ", urlLink(each.page, each.link)],
      each.file && [" · in ", urlLink(each.file)],
      occurrences > pages && ` · ${plural(occurrences, "match")}`,
    ),
    pages > 1 && allPages(each),
  );
}

export class PassageList {
  /** `name` is one of LISTS. */
  constructor(summary, passages, name) {
    const { title, search: label, note } = LISTS[name];
    this.passages = passages;
    const keywords = [...new Set(passages.map((each) => each.keyword))];
    this.several = Object.keys(summary.keywords).length > 1;
    const changed = () => {
      this.pager.reset();
      this.#draw();
    };
    const box = { type: "search", placeholder: label, "aria-label": label, oninput: changed };
    this.text = h("input.grow", box);
    this.keyword = h(
      "select",
      { "aria-label": "Passages of", onchange: changed, hidden: keywords.length < 2 },
      new Option("Every keyword", ""),
      keywords.map((keyword) => new Option(clipped(keyword, 40), keyword)),
    );
    this.tally = h("span.muted", { role: "status" });
    this.list = h("ol.todo");
    const turn = () => {
      this.#draw();
      this.element.scrollIntoView();
    };
    this.pager = new Pager(40, turn, () => this.#draw());
    const total = summary[name];
    const notes = [
      note,
      passages.length < total &&
        `These are ${number(passages.length)} of ${number(total)}; passages.csv has all.`,
    ].filter(Boolean);
    this.element = h(
      "section.card.findings",
      {},
      h("div.heading", {}, h("h2", {}, title), this.tally),
      notes.length > 0 && h("p.muted", {}, notes.join(" ")),
      h("div.cluster", { hidden: passages.length <= WORTH_FILTERING }, this.text, this.keyword),
      this.list,
      this.pager.element,
    );
    this.#draw();
  }

  #draw() {
    const [keyword, typed] = [this.keyword.value, this.text.value.trim()];
    const pattern = textFilter(typed);
    const texts = (each) => [each.passage, each.where, each.page, readable(each.page)];
    const chosen = this.passages.filter(
      (each) =>
        (!keyword || each.keyword === keyword) &&
        (!typed || texts(each).some((text) => pattern.test(text))),
    );
    const all = plural(this.passages.length, "passage");
    setText(this.tally, keyword || typed ? `${number(chosen.length)} of ${all}` : all);
    // One by one: a list to print may be longer than a call may have arguments.
    fill(this.list);
    for (const each of this.pager.take(chosen)) this.list.append(passageItem(each, this.several));
  }
}
