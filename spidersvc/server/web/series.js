// This client's series: jobs that are kept for comparing, and perhaps repeated.
import { h, redraw } from "../assets/dom.js";
import { moment, notExamined, plural } from "../assets/format.js";
import { call, query } from "./api.js";
import { choiceHead } from "./choices.js";
import { byId } from "./feedback.js";
import { verdictOf } from "./jobs.js";

const DAY = 86_400;
export const INTERVALS = [
  { every: "1d", words: "Daily", seconds: DAY },
  { every: "7d", words: "Weekly", seconds: 7 * DAY },
  { every: "30d", words: "Monthly", seconds: 30 * DAY },
];

export class KeptSeries {
  #byName = new Map();
  #asked = 0;
  #shown = 0;
  loaded = false;
  limits = { min_interval: 0, keep: 0 };

  constructor(onChange) {
    this.onChange = onChange;
  }

  get all() {
    return [...this.#byName.values()];
  }

  get(name) {
    return this.#byName.get(name);
  }

  /** For another client. */
  clear() {
    this.#byName.clear();
    this.#shown = ++this.#asked;
    this.loaded = false;
  }

  async refresh() {
    const asked = ++this.#asked;
    const { series, ...limits } = await call("series.json");
    if (asked < this.#shown) return; // a later answer has overtaken this one
    this.#shown = asked;
    this.#byName = new Map(series.map((each) => [each.name, each]));
    Object.assign(this, { limits, loaded: true });
    this.onChange();
  }

  /** The series with its `runs`, which come a little later as only those on screen are asked for. */
  withRuns(name) {
    const series = this.get(name);
    if (series && !series.isAsked) {
      series.isAsked = true;
      call(query("series.json", { name })).then(
        ({ runs }) => {
          series.runs = runs;
          this.onChange();
        },
        () => (series.isAsked = false),
      );
    }
    return series;
  }
}

export const seriesPath = ({ name }, file) => `series/${encodeURIComponent(name)}/${file}`;
export const runPath = (series, { run }, file) => query(seriesPath(series, file), { run });

/** The latest run that is a picture of the whole site, or else the best that there is. */
export const telling = (runs) =>
  runs.findLast((run) => !run.flaw) ?? runs.findLast((run) => run.pages) ?? runs.at(-1);

export function runLabel({ run, started, flaw, differs_in }) {
  const mark = flaw ?? (differs_in.length > 0 && "other options");
  return `Run ${run}, ${moment(started)}${mark ? ` (${mark})` : ""}`;
}

export const openPassages = (run) => run?.passages != null && plural(run.passages, "open passage");

export function rhythm({ every, paused, next }) {
  if (!every) return "Not repeated";
  const words = INTERVALS.find((interval) => interval.every === every)?.words ?? `Every ${every}`;
  return paused ? `${words}, paused` : next ? `${words}, next on ${moment(next)}` : words;
}

/** "Kept for comparing". */
export function drawSeriesList(all, selected, actions) {
  byId("series").hidden = all.length === 0;
  const entries = all.map((series) => ({
    name: series.name,
    badge: series.latest && verdictOf(series.latest),
    facts: [
      series.latest?.flaw ? `latest run: ${series.latest.flaw}` : openPassages(series.latest),
      plural(series.run_count, "run"),
      rhythm(series),
      notExamined(series.latest ?? {}),
    ]
      .filter(Boolean)
      .join(" · "),
  }));
  redraw(byId("series-list"), [entries, selected], () =>
    entries.map(({ name, badge, facts }) =>
      h(
        name === selected ? "li.selected" : "li",
        {},
        choiceHead({ series: name }, name, badge, name === selected, actions),
        h("p.hint", {}, facts),
      ),
    ),
  );
}
