// The progress of a job that is waiting or running.
import { bar, clipped, fill, h, redraw, setText } from "../assets/dom.js";
import { duration, fileSize, number, plural } from "../assets/format.js";
import { FIELDS } from "./protocol.js";

const MOST_DOWNLOADS = 4;
const STUCK_SECONDS = 10;

function download({ url, bytes, percent, seconds }) {
  return h(
    "li",
    {},
    h("span.clip", { title: clipped(url, 500) }, clipped(url.replace(/^https?:\/\//, ""), 300)),
    percent === null ? h("span") : bar(percent / 100),
    h(
      "span.number",
      {},
      percent !== null ? `${Math.floor(percent)}%` : bytes ? fileSize(bytes) : "waiting",
    ),
    h(
      seconds >= STUCK_SECONDS ? "span.number.stuck" : "span.number",
      {},
      `${seconds.toFixed(1)} s`,
    ),
  );
}

function pauseInWords({ host, seconds, outage, slowed }) {
  if (slowed) return `${host} limits its rate: one request in ${Number(seconds.toPrecision(2))} s`;
  const left = `${Math.round(seconds)} s`;
  return outage
    ? `${host} is not answering: waiting up to ${left} more`
    : `${host} asked for a pause: ${left} left`;
}

const dominantInWords = (pattern) => [
  "Most of this crawl is one pattern. To leave it out, cancel, and start again with ",
  h("code", {}, pattern),
  ` in “${FIELDS.exclude.label}”, under More options.`,
];

export class ProgressCard {
  constructor() {
    this.count = h("b");
    this.facts = h("span.muted");
    this.bar = h("progress", { "aria-label": "Progress" });
    this.flying = h("h3.hint");
    this.downloads = h("ul.downloads");
    const heading = h("div.heading.wrap", {}, this.count, this.facts);
    this.dominant = h("p.notice", { hidden: true });
    const parts = [heading, this.bar, this.dominant, this.flying, this.downloads];
    this.element = h("div.stack.tight", {}, parts);
  }

  draw({ progress, currstate, waiting }) {
    const moving = currstate === "running" && progress;
    const idle = waiting ?? (currstate === "pending" ? "Waiting for its turn…" : "Getting ready…");
    if (progress?.found) {
      const percent = Math.floor((100 * progress.done) / progress.found);
      Object.assign(this.bar, { max: progress.found, value: progress.done });
      setText(
        this.count,
        `${percent}% · ${number(progress.done)} of ${plural(progress.found, "URL")}`,
      );
    } else {
      this.bar.removeAttribute("value");
      setText(this.count, "");
    }
    const facts = moving && [
      `${progress.rate < 10 ? progress.rate.toFixed(1) : number(Math.round(progress.rate))} pages/s`,
      progress.depth !== null && `depth ${progress.depth}`,
      progress.pictures &&
        `${number(progress.pictures.done)} of ${plural(progress.pictures.found, "picture")} read`,
      duration(progress.elapsed),
    ];
    setText(this.facts, moving && !waiting ? facts.filter(Boolean).join(" · ") : idle);
    const downloads = moving ? progress.downloads : [];
    const some = downloads.length > MOST_DOWNLOADS ? `, the slowest ${MOST_DOWNLOADS} shown` : "";
    const pauses = ((moving && progress.pauses) || []).map(pauseInWords);
    const flying = `${plural(downloads.length, "download")} in flight${some}`;
    setText(this.flying, [flying, ...pauses].join(". "));
    const pattern = progress?.dominant?.[0] ?? "";
    this.dominant.hidden = !pattern;
    redraw(this.dominant, pattern, () => pattern && dominantInWords(pattern));
    fill(this.downloads, downloads.slice(0, MOST_DOWNLOADS).map(download));
    // It grows but never shrinks, so that what is below does not jump about.
    this.lines = Math.max(this.lines ?? 1, this.downloads.children.length);
    this.downloads.style.setProperty("--lines", this.lines);
  }
}
