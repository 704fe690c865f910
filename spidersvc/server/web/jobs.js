// This client's jobs as the server last described them.
import { quoted, subject } from "../assets/format.js";
import { call, query } from "./api.js";
import { DEFAULTS, FIELDS, SECRETS } from "./protocol.js";
import { recall } from "./memory.js";

export class Jobs {
  #byId = new Map();
  #news = 0;
  #clearings = 0;

  constructor(onChange) {
    this.onChange = onChange;
    this.loaded = false;
  }

  /** For another client. Answers that are still on their way are dropped too. */
  clear() {
    this.#byId.clear();
    this.#clearings += 1;
    this.loaded = false;
  }

  get(id) {
    return this.#byId.get(id);
  }

  /** Newest first. */
  get all() {
    return [...this.#byId.values()].sort((a, b) => b.create_time.localeCompare(a.create_time));
  }

  /** Earlier jobs with the same URLs and keywords, newest first. Their results may be gone. */
  earlierRuns(job) {
    const question = (each) => {
      const { urls, keyword } = argsOf(each);
      return JSON.stringify([each.spider, urls, keyword, each.url_count, each.keyword_count]);
    };
    const { all } = this;
    return all.slice(all.indexOf(job) + 1).filter((other) => question(other) === question(job));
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
    const [asked, clearings] = [this.#news, this.#clearings];
    const reply = await call(id ? query("status.json", { job: id }) : "listjobs.json");
    if (clearings !== this.#clearings) return;
    const jobs = id ? [reply] : [...reply.finished, ...reply.running, ...reply.pending];
    for (const job of jobs.filter((job) => job.currstate)) {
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

const KINDS = {
  audit: "Audit",
  search: "These pages",
  links: "Whole site",
  recheck: "Checked again",
};
const STATES = {
  pending: ["Waiting", "plain"],
  running: ["Running", "busy"],
  succeeded: ["Done", "plain"], // green would look like an all-clear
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

const lines = (text) => (text ? text.split("\n") : []);

/** The arguments of a job or a series, as texts. The server forgets a job's with its results. */
export const argsOf = (job) => (job.args.urls ? job.args : (recall(job)?.args ?? {}));

/** What to call a job or a series, what it looks for, and the options that it was given. */
export function describe(job) {
  const given = argsOf(job);
  const keywords = lines(given.keyword);
  const options = Object.entries(given)
    .filter(([name, value]) => value !== DEFAULTS[job.spider]?.[name])
    .map(([name, value]) => optionInWords(name, value));
  return {
    title: given.urls
      ? subject(lines(given.urls), job.url_count)
      : (job.series ?? `Job ${job.id.slice(0, 12)}`),
    facts: [
      job.recount_of ? "Counted in kept pages" : KINDS[given.recheck ? "recheck" : job.spider],
      keywords.length > 0 && quoted(keywords, job.keyword_count),
    ].filter(Boolean),
    options: options.filter(Boolean),
  };
}

// Whether the site took it is for the verdict to say.
const LOGINS = { header: "headers", cookies: "cookies", login_password: "a password" };

function optionInWords(name, value) {
  if (SECRETS.includes(name)) return `Given ${LOGINS[name]}`;
  if (!FIELDS[name]) return null;
  const { label, choices } = FIELDS[name];
  if (value === "true") return label;
  const words = lines(value).map((line) => (Object.hasOwn(choices, line) ? choices[line] : line));
  return `${label}: ${value === "false" ? "no" : words.join(", ")}`;
}

/** The job's first site, in letters that suit a file's name or a series'. */
export function siteName(job) {
  const host = (argsOf(job).urls ?? "").replace(/^\w+:\/\//, "").split(/[\s/?#]/)[0];
  return plainName(host) || "job";
}

function plainName(text) {
  const unaccented = text.normalize("NFKD").replace(/\p{M}/gu, "");
  return unaccented
    .replace(/[^\w.-]+/g, "-")
    .replace(/^[_.-]+|-+$/g, "")
    .slice(0, 80);
}

/** Like example.com_2026-03-01_093000_results.csv, in the user's own time. */
export function fileName(job, name) {
  const created = new Date(job.created);
  const local = new Date(created - 60_000 * created.getTimezoneOffset()).toISOString();
  const time = local.slice(0, 19).replace("T", "_").replaceAll(":", "");
  const partial = job.outcome !== "succeeded" && "incomplete";
  return [siteName(job), time, partial, name].filter(Boolean).join("_");
}

const VERDICTS = {
  found: ["Found", "bad"],
  clear: ["Clear", "good"],
  unknown: ["Unknown", "warn"],
};

/** The name and tone of a job's or a run's verdict, if it has one. */
export const verdictOf = ({ verdict }) => VERDICTS[verdict];

export const gapCount = ({ gaps = {} }) => Object.values(gaps).reduce((sum, n) => sum + n, 0);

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
