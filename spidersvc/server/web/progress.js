// The progress of a job that is waiting or running.
import { bar, clipped, fill, h, setText } from "../assets/dom.js";
import { duration, fileSize, number, plural } from "../assets/format.js";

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

export class ProgressCard {
  constructor() {
    this.count = h("b");
    this.facts = h("span.muted");
    this.bar = h("progress", { "aria-label": "Progress" });
    this.flying = h("h3.hint");
    this.downloads = h("ul.downloads");
    const heading = h("div.heading.wrap", {}, this.count, this.facts);
    this.element = h("div.stack.tight", {}, heading, this.bar, this.flying, this.downloads);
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
      duration(progress.elapsed),
    ];
    setText(this.facts, moving && !waiting ? facts.filter(Boolean).join(" · ") : idle);
    const downloads = moving ? progress.downloads : [];
    const some = downloads.length > MOST_DOWNLOADS ? `, the slowest ${MOST_DOWNLOADS} shown` : "";
    const pauses = ((moving && progress.pauses) || []).map(
      (pause) => `. ${pause.host} asked for a pause: ${Math.round(pause.seconds)} s left`,
    );
    setText(this.flying, `${plural(downloads.length, "download")} in flight${some}${pauses.join("")}`);
    fill(this.downloads, downloads.slice(0, MOST_DOWNLOADS).map(download));
    // It grows but never shrinks, so that what is below does not jump about.
    this.lines = Math.max(this.lines ?? 1, this.downloads.children.length);
    this.downloads.style.setProperty("--lines", this.lines);
  }
}
