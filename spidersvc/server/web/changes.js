// What is fixed, new, left and unknown since an earlier run.
import { fill, h, marked, redraw, urlLink } from "../assets/dom.js";
import { moment, number, plural } from "../assets/format.js";
import { call, query } from "./api.js";
import { runLabel } from "./series.js";

const CHANGES = {
  fixed: ["Fixed", "These passages are gone."],
  new: ["New", "These passages were not there before."],
  left: ["Left", "These passages are still there."],
  unknown: [
    "Unknown",
    "One of the runs cannot say whether these were there, so they may or may not have changed.",
  ],
  approved: ["Approved", "These passages are still there, and may stay."],
};

/**
 * The comparisons on offer, newest first. Each has a label, parameters for changes.json, and a
 * `version` that changes with its results. One may be the `usual` one.
 */
export function sinceEarlierRuns({ name, runs }, number) {
  if (!runs) return undefined;
  const place = runs.findIndex(({ run }) => run === number);
  const later = runs[place];
  return runs
    .slice(0, Math.max(place, 0))
    .reverse()
    .map((earlier) => ({
      label: runLabel(earlier),
      parameters: { series: name, old: earlier.run, new: number },
      version: [earlier, later].map((run) => [run.finished, run.gaps, run.approved]),
      usual: earlier.run === later.changes?.since,
    }));
}

export function sinceEarlierJobs(job, earlier) {
  const usual = earlier.find(({ outcome }) => outcome === "succeeded");
  return earlier.map((old) => ({
    label: moment(old.created) + (old.outcome === "succeeded" ? "" : ` (${old.outcome})`),
    parameters: { old: old.id, new: job.id },
    version: old.retries,
    usual: old === usual,
  }));
}

export class ChangesCard {
  #asked = null;
  #turn = 0;
  #menu = h("select", { onchange: () => this.#load() });
  #body = h("div.stack.tight");
  element = h(
    "section.card.changed",
    { hidden: true },
    h(
      "div.heading.wrap",
      {},
      h("h2", {}, "What changed"),
      h("label.cluster", {}, "Since", this.#menu),
    ),
    this.#body,
  );

  /** Without `comparisons`, as while they are being fetched, the card stays as it is. */
  draw(comparisons) {
    if (!comparisons) return;
    this.element.hidden = comparisons.length === 0;
    redraw(this.#menu, comparisons, () => {
      this.#asked = null; // a retry may have changed what the same path gives
      return comparisons.map(({ label, parameters, usual }) =>
        h("option", { value: query("changes.json", parameters), selected: usual }, label),
      );
    });
    this.#load();
  }

  async #load() {
    const path = this.#menu.value;
    if (path === this.#asked) return;
    this.#asked = path;
    const turn = ++this.#turn;
    fill(this.#body, h("p.muted", {}, "Comparing…"));
    if (!path) return;
    const content = await call(path).then(
      (changes) => comparison(changes, path),
      (error) => {
        // The next drawing tries again.
        if (error.isPassing && path === this.#asked) this.#asked = null;
        return h("p.notice", {}, `The runs could not be compared: ${error.message}`);
      },
    );
    if (turn === this.#turn) fill(this.#body, content);
  }
}

function comparison({ counts, passages, keywords, pages, warnings }, path) {
  const changed = Object.entries(pages).filter(([, count]) => count > 0);
  const report = { href: `${path}&file=compare.html`, download: "" };
  return [
    warnings.map((warning) => h("p.notice", {}, warning)),
    keywords.length > 0 && passagesByChange(counts, passages),
    h(
      "div.heading.wrap",
      {},
      h(
        "p.muted",
        {},
        `Pages: ${changed.map(([how, count]) => `${number(count)} ${how}`).join(", ")}`,
      ),
      h("a.link", report, "Download the comparison"),
    ),
  ];
}

function passagesByChange(counts, passages) {
  const list = h("div.stack.tight");
  const show = (change) => {
    const shown = passages.filter((passage) => passage.change === change);
    const more = counts[change] - shown.length;
    const places = { tabindex: 0, role: "group", "aria-label": "Changed passages" };
    fill(
      list,
      h("p.muted", {}, counts[change] ? CHANGES[change][1] : "None."),
      shown.length > 0 && h("div.scroller", places, h("ul.places", {}, shown.map(place))),
      more > 0 && h("p.muted", {}, `The download has ${plural(more, "more passage")}.`),
    );
  };
  const first = ["new", "fixed", "unknown"].find((change) => counts[change]) ?? "left";
  const kinds = Object.entries(CHANGES).filter(([change]) => change in counts);
  const choices = kinds.map(([change, [words]]) => {
    const onchange = () => show(change);
    const radio = h("input", {
      type: "radio",
      name: "change",
      checked: change === first,
      onchange,
    });
    return h("label", {}, radio, h("span", {}, `${words} ${number(counts[change])}`));
  });
  show(first);
  return [h("div.segments", { role: "radiogroup", "aria-label": "Change" }, choices), list];
}

const place = ({ keyword, passage, spans, where, page, link, note }) =>
  h(
    "li",
    {},
    h("p", { dir: "auto" }, spans ? marked(passage, spans) : passage),
    h("p.cluster", {}, h("span.badge", {}, where ?? keyword), page && urlLink(page, link ?? page)),
    note && h("p.remark", {}, note),
  );
