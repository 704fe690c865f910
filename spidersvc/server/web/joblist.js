// "My jobs".
import { bar, h, placeChildren, redraw, setText } from "../assets/dom.js";
import { moment, notExamined, number, plural } from "../assets/format.js";
import { canRunAgain } from "./actions.js";
import { byId } from "./feedback.js";
import { choiceHead } from "./choices.js";
import { describe, expiry, gapCount, hasFile, isActive, stateOf, verdictOf } from "./jobs.js";

const AT_FIRST = 6;

export class JobList {
  #items = new Map();
  #most = AT_FIRST;

  constructor(onChange) {
    byId("older").addEventListener("click", () => {
      this.#most += 30;
      onChange();
    });
  }

  draw(jobs, selected, actions) {
    const shown = jobs.filter(
      (job, place) => place < this.#most || job.id === selected || isActive(job),
    );
    byId("no-jobs").hidden = jobs.length > 0;
    byId("older").hidden = shown.length === jobs.length;
    this.#items = new Map(shown.map((job) => [job.id, this.#items.get(job.id) ?? newItem()]));
    const list = byId("job-list");
    const elements = [...this.#items.values()].map((item) => item.element);
    placeChildren(list, elements);
    for (const job of shown) drawItem(this.#items.get(job.id), job, job.id === selected, actions);
  }
}

/** The figures change several times a second, so they are apart from what can be clicked. */
function newItem() {
  const parts = { head: h("div"), figures: h("p.hint"), meter: h("div"), tools: h("div.cluster") };
  return { ...parts, element: h("li", {}, Object.values(parts)) };
}

function drawItem(item, job, selected, actions) {
  const state = stateOf(job);
  const { title, facts } = describe(job);
  item.element.classList.toggle("selected", selected);
  redraw(item.head, [title, facts, state, selected], () => [
    choiceHead({ job: job.id }, title, state, selected, actions),
    h("p.hint.clip", {}, [moment(job.created), ...facts].join(" · ")),
  ]);
  setText(item.figures, figures(job));
  const share = job.progress ? job.progress.done / Math.max(job.progress.found, 1) : 0;
  redraw(item.meter, [job.currstate, share], () => job.currstate === "running" && bar(share));

  const busy = actions.isBusy(job, "results.xlsx");
  redraw(
    item.tools,
    [state, job.created, busy, selected, canRunAgain(job), actions.settling],
    () => {
      const tool = (label, action) => actions.button("button.link", label, action);
      if (selected) return []; // its panel has them all
      if (isActive(job)) return tool("Cancel", () => actions.cancel(job));
      return [
        hasFile(job, "summary.json") &&
          tool(busy ? "Preparing…" : "Excel", () => actions.download(job, "results.xlsx")),
        canRunAgain(job) && tool("Run again", () => actions.runAgain(job)),
        job.results === "available" && tool("Remove", () => actions.remove(job)),
      ];
    },
  );
}

function figures(job) {
  const { progress } = job;
  if (isActive(job))
    return progress ? `${number(progress.done)} of ${plural(progress.found, "URL")}` : "";
  const counted = progress && job.outcome !== "failed" && progress.done > progress.failed;
  const result =
    counted &&
    (job.keyword_count
      ? plural(job.matches ?? progress.matches, "match")
      : plural(progress.done, "URL"));
  const gaps = gapCount(job) > 0 && plural(gapCount(job), "gap");
  const facts = [verdictOf(job)?.[0], gaps, result, notExamined(job), expiry(job)];
  return facts.filter(Boolean).join(" · ");
}
