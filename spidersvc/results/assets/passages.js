// The list of what to fix: each passage once, however many pages repeat it.
import { approvedBy } from "./approved.js";
import { button, clipped, fill, h, marked, readable, setText, textFilter, urlLink } from "./dom.js";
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
  approved_passages: {
    title: "Approved passages",
    search: "Search the approved passages",
    note: "These may stay. They are in the counts, but not in the verdict.",
  },
  view_passages: {
    title: "Only in views",
    search: "Search these passages",
    note: "Not counted: these are only in a page's history, a diff or the like.",
  },
};

export function listOf({ only_in_views, approved, possible }) {
  if (only_in_views) return "view_passages";
  return approved ? "approved_passages" : possible ? "possible_passages" : "passages";
}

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

function passageItem(each, withKeyword, approving) {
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
      approving &&
        !(each.approved || each.only_in_views) && [
          " ",
          button("button.link.stay", "This can stay", () => approving.passage(each)),
        ],
    ),
    each.approved && approvedBy(each.approved_by, approving),
    pages > 1 && allPages(each),
  );
}

export class PassageList {
  /** `name` is one of LISTS. */
  constructor(name, approving) {
    Object.assign(this, { name, approving });
    const { title, search: label } = LISTS[name];
    const changed = () => {
      this.pager.reset();
      this.#draw();
    };
    const box = { type: "search", placeholder: label, "aria-label": label, oninput: changed };
    this.text = h("input.grow", box);
    this.keyword = h("select", { "aria-label": "Passages of", onchange: changed });
    this.tally = h("span.muted", { role: "status" });
    this.list = h("ol.todo");
    const turn = () => {
      this.#draw();
      this.element.scrollIntoView();
    };
    this.pager = new Pager(40, turn, () => this.#draw());
    this.notes = h("p.muted");
    this.filters = h("div.cluster", {}, this.text, this.keyword);
    this.element = h(
      "section.card.findings",
      {},
      h("div.heading", {}, h("h2", {}, title), this.tally),
      [this.notes, this.filters, this.list, this.pager.element],
    );
  }

  /** The search, the page and the focus stay where they are, as when one has been approved. */
  show(summary, passages) {
    Object.assign(this, { passages, several: Object.keys(summary.keywords).length > 1 });
    const [keywords, chosen] = [new Set(passages.map((each) => each.keyword)), this.keyword.value];
    const option = (keyword) => new Option(clipped(keyword, 40), keyword, false, keyword === chosen);
    fill(this.keyword, new Option("Every keyword", ""), [...keywords].map(option));
    this.keyword.hidden = keywords.size < 2;
    const total = summary[this.name];
    const some = `These are ${number(passages.length)} of ${number(total)}; passages.csv has all.`;
    const notes = [LISTS[this.name].note, passages.length < total && some].filter(Boolean);
    fill(this.notes, notes.join(" ")).hidden = notes.length === 0;
    this.filters.hidden = passages.length <= WORTH_FILTERING && !this.text.value;
    const focused = [...this.list.children].findIndex((li) => li.contains(document.activeElement));
    this.#draw();
    if (focused < 0) return;
    const next = this.list.children[focused] ?? this.list.lastChild;
    next?.querySelector("button")?.focus({ preventScroll: true });
  }

  #draw() {
    const [keyword, typed] = [this.keyword.value, this.text.value.trim()];
    const pattern = textFilter(typed);
    const has = (text) => pattern.test(text) || pattern.test(readable(text));
    const texts = (each) => [each.passage, each.where, each.file ?? "", each.approved ?? ""];
    const chosen = this.passages.filter(
      (each) =>
        (!keyword || each.keyword === keyword) &&
        (!typed || texts(each).some(has) || each.urls.some(has)),
    );
    const all = plural(this.passages.length, "passage");
    setText(this.tally, keyword || typed ? `${number(chosen.length)} of ${all}` : all);
    // One by one: a list to print may be longer than a call may have arguments.
    fill(this.list);
    for (const each of this.pager.take(chosen))
      this.list.append(passageItem(each, this.several, this.approving));
  }
}
