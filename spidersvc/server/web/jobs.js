// This client's jobs as the server last described them.
import { quoted, subject } from "../assets/format.js";
import { call, query } from "./api.js";
import { CRAWLING_SPIDERS } from "./protocol.js";
import { recall } from "./memory.js";

export class Jobs {
  #byId = new Map();
  #news = 0;

  constructor(onChange) {
    this.onChange = onChange;
    this.loaded = false;
  }

  get(id) {
    return this.#byId.get(id);
  }

  /** Newest first. */
  get all() {
    return [...this.#byId.values()].reverse().sort((a, b) => b.created.localeCompare(a.created));
  }

  put(job) {
    this.#store(job, ++this.#news);
    this.onChange();
  }

  progress(id, progress) {
    if (this.#byId.has(id)) this.get(id).progress = progress;
    this.onChange();
  }

  /** Ask for all jobs, or for one. An event that overtakes the answer is newer, and stays. */
  async refresh(id) {
    const asked = this.#news;
    const reply = await call(id ? query("status.json", { job: id }) : "listjobs.json");
    const jobs = id ? [reply] : [...reply.finished, ...reply.running, ...reply.pending];
    for (const job of jobs
      .filter((job) => job.currstate)
      .sort((a, b) => a.created.localeCompare(b.created))) {
      if (!(this.get(job.id)?.news > asked)) this.#store(job, asked);
    }
    if (!id) this.loaded = true;
    this.onChange();
  }

  #store(job, news) {
    // From the seconds left, since this machine's clock may differ from the server's.
    const deadline = job.expires_in === null ? null : Date.now() + 1000 * job.expires_in;
    this.#byId.set(job.id, { ...job, news, deadline });
  }
}

export const isActive = (job) => job.currstate !== "finished";
export const isGone = (job) => ["received", "expired"].includes(job.results);
export const hasFile = (job, name) => job.files.some((file) => file.name === name);

const STATES = {
  pending: ["Waiting", "plain"],
  running: ["Running", "busy"],
  succeeded: ["Done", "good"],
  incomplete: ["Incomplete", "warn"],
  cancelled: ["Cancelled", "warn"],
  failed: ["Failed", "bad"],
  received: ["Removed", "plain"],
  expired: ["Expired", "plain"],
};

/** Its name and its tone. */
export function stateOf(job) {
  return STATES[isGone(job) ? job.results : (job.outcome ?? job.currstate)];
}

/** What to call a job, and what it looks for. */
export function describe(job) {
  const given = job.args.urls ? job.args : (recall(job)?.args ?? {});
  const lines = (text) => (text ? text.split("\n") : []);
  const reach =
    CRAWLING_SPIDERS.includes(job.spider) &&
    (given.depth ? `whole site, depth ${given.depth}` : "whole site");
  const keywords = lines(given.keyword);
  return {
    title: given.urls ? subject(lines(given.urls), job.url_count) : `Job ${job.id.slice(0, 12)}`,
    facts: [keywords.length > 0 && quoted(keywords, job.keyword_count), reach].filter(Boolean),
  };
}

export function span(seconds) {
  const minutes = Math.max(1, Math.round(seconds / 60));
  if (minutes < 60) return `${minutes} min`;
  if (minutes >= 48 * 60) return `${Math.round(minutes / (24 * 60))} days`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

export function expiry(job) {
  if (job.results !== "available") return "";
  const seconds = (job.deadline - Date.now()) / 1000;
  return `expires in ${seconds < 60 ? "under a minute" : span(seconds)}`;
}
