// What a user can do with a job.
import { button, h } from "../assets/dom.js";
import { ApiError, call, post, query, request, resultsPath } from "./api.js";
import { announce, ask, reporting } from "./feedback.js";
import { describe, fileName, gapCount, hasFile, isGone } from "./jobs.js";
import { hasLogin } from "./login.js";
import { recall, remember } from "./memory.js";
import { CRAWLING_SPIDERS, DEFAULTS } from "./protocol.js";

// Starting or cancelling moves and swaps the buttons. Within this time a second tap is the same one.
export const SETTLE_MS = 700;
// A larger file goes straight to the disk.
const LARGEST_IN_MEMORY = 200e6;
const LOGIN = ["login_user", "login_password", "login_page", "cookies", "header", "login_host"];
const MATCHING = ["match", "case_sensitive", "ignore_accents", "look_in", "select", "skip"];

export const canRunAgain = (job) => !isGone(job) || Boolean(job.series || recall(job)?.request);
export const canRecount = (job) => hasFile(job, "pages.warc.gz");
export const hasOpenPassages = ({ verdict, gaps }) => verdict === "found" || gaps.possible > 0;
export const canRecheck = (job) => hasFile(job, "passages.jsonl") && hasOpenPassages(job);
export const canRetry = (job) =>
  hasFile(job, "summary.json") &&
  !job.recount_of &&
  (gapCount(job) > 0 || job.outcome !== "succeeded");

// A retry gives a job new results, which have not been downloaded.
const resultsOf = ({ id, created, retries }) => JSON.stringify([id, created, retries]);
const secretsOf = (job) => [...(job.secrets ?? []), ...(recall(job)?.secrets ?? [])];

// crypto.randomUUID is missing on plain http.
const randomId = () =>
  [...crypto.getRandomValues(new Uint32Array(4))]
    .map((part) => part.toString(16).padStart(8, "0"))
    .join("");

export class Actions {
  /** The results that were just downloaded, whose server copy we offer to remove. */
  #offers = new Set();
  #underWay = new Set();
  #settling = 0;
  #unanswered = null; // the last request for a new job, until it succeeds

  /** `select(address)` brings a job or a series on screen. */
  constructor(jobs, dialog, select) {
    Object.assign(this, { jobs, dialog, select });
  }

  get settling() {
    return this.#settling > 0;
  }

  /** A button that does nothing while the page settles. Draw it again when `settling` changes. */
  button(name, label, action) {
    const attributes = { "aria-disabled": this.settling && "true" };
    return button(name, label, () => this.settling || action(), attributes);
  }

  isOffered(job) {
    return this.#offers.has(resultsOf(job));
  }

  isBusy(job, task) {
    return this.#underWay.has(`${job.id}/${task}`);
  }

  async schedule(values) {
    const job = await this.begin("schedule.json", { project: "spidersvc", ...values });
    if (job) remember(job, values);
  }

  /** Start a job with these arguments, after asking for any login that they had. */
  async repeat(values, secrets) {
    if (secrets.length === 0) return this.schedule(values);
    this.dialog.open({
      title: "Run again",
      fields: this.dialog.login(secrets, values),
      yes: "Start",
      send: async (login) => {
        const isNeeded = secrets.some((name) => name !== "webhook");
        if (isNeeded && !hasLogin(login)) throw new ApiError("Give the login.", 400, secrets[0]);
        await this.schedule({ ...values, ...login });
      },
    });
  }

  runAgain(job) {
    return this.#once(job, "again", "The job could not be started", async () => {
      // Only this browser knows the webhook, and only the server what a retry has changed.
      const values = { ...recall(job)?.request, ...(!isGone(job) && (await this.#arguments(job))) };
      // Its series may have got other options and approvals since.
      const ifExpired = (error) => (error.status === 404 ? null : Promise.reject(error));
      const path = query("arguments.json", { series: job.series });
      const plan = job.series && (await call(path).catch(ifExpired));
      const isPlanned = plan && (isGone(job) || String(plan.arguments.urls) === String(values.urls));
      const { webhook = "" } = values;
      const next = isPlanned ? { spider: plan.spider, ...plan.arguments, webhook } : values;
      await this.repeat({ ...next, series: job.series ?? "" }, secretsOf(job));
    });
  }

  retry(job) {
    return this.#once(job, "retry", "The job cannot be retried", async () => {
      const { dialog } = this;
      const given = { ...DEFAULTS[job.spider], ...(await this.#arguments(job)) };
      const reach = CRAWLING_SPIDERS.includes(job.spider) ? ["depth", "max_pages"] : [];
      const webhook = recall(job)?.request?.webhook;
      const login = job.gaps.blocked || job.gaps.login ? LOGIN : [];
      dialog.open({
        title: "Retry the gaps",
        text: "Only what was not read is fetched, and the pages that it leads to.",
        fields: [
          ...reach.map((name) => dialog.field(name, given[name])),
          ...dialog.login(secretsOf(job), { ...given, webhook }),
          ...login.filter((name) => !job.secrets.includes(name)).map((name) => dialog.field(name, [given[name] ?? ""].flat().join(" "))),
          dialog.field("accept", String(given.accept)),
        ],
        yes: "Retry",
        send: (values) => this.begin("retry.json", { job: job.id, webhook, ...values }),
      });
    });
  }

  /** `owner` is { job } or { series, run }, and `source` is that job or series. */
  recheck(owner, source) {
    const id = source.id ?? source.name;
    return this.#once({ id }, "recheck", "The pages cannot be checked again", async () => {
      const send = (login) => this.begin("recheck.json", { ...owner, ...login });
      const secrets = source.secrets.filter((name) => name !== "webhook");
      if (secrets.length === 0) return send();
      const given = await call(query("arguments.json", owner));
      const fields = this.dialog.login(secrets, given.arguments);
      return this.dialog.open({ title: "Check again", fields, yes: "Check", send });
    });
  }

  recount(job) {
    return this.#once(job, "recount", "The pages cannot be counted again", async () => {
      const given = { ...DEFAULTS[job.spider], ...(await this.#arguments(job)) };
      const rules = MATCHING.map((name) => this.dialog.field(name, String(given[name] ?? "")));
      this.dialog.open({
        title: "Count other words",
        text: "They are counted in the pages that this job kept. The site is not asked again.",
        fields: [
          this.dialog.field("keyword"),
          h("details", {}, h("summary", {}, "How words match"), h("div.stack.tight", {}, rules)),
        ],
        yes: "Count",
        send: (values) => this.begin("recount.json", { job: job.id, ...values }),
      });
    });
  }

  cancel(job) {
    return this.#once(job, "cancel", "The job could not be cancelled", () =>
      this.#settled(post("cancel.json", { project: "spidersvc", job: job.id })),
    );
  }

  /** The whole file is fetched first, so that we never offer to remove one still on its way. */
  download(job, name) {
    const save = (href) => h("a", { href, download: fileName(job, name) }).click();
    if (job.files.some((file) => file.name === name && file.size > LARGEST_IN_MEMORY))
      return save(resultsPath(job, name));
    return this.#once(job, name, "The download failed", async () => {
      const response = await request(resultsPath(job, name));
      const blob = await response.blob().catch(() => {
        throw new ApiError("The connection was lost. The file is still on the server.");
      });
      const href = URL.createObjectURL(blob);
      save(href);
      setTimeout(() => URL.revokeObjectURL(href), 600_000);
      this.#offers.add(resultsOf(job));
      announce(`Downloaded ${name}. You can now remove the server's copy.`);
    });
  }

  keep(job) {
    this.#offers.delete(resultsOf(job));
    this.select({ job: job.id });
  }

  async remove(job) {
    const kept = job.run ? ` Its passages and report stay in “${job.series}”, for comparing.` : "";
    const warning = `The results of ${describe(job).title} will be deleted for good. Files that you have downloaded stay with you.${kept}`;
    if (!(await ask("Remove from the server?", warning, "Keep", "Remove"))) return;
    await this.#once(job, "remove", "The results could not be removed", async () => {
      await call(resultsPath(job), { method: "DELETE" });
      this.#offers.delete(resultsOf(job));
      await this.jobs.refresh(job.id);
      this.select({ job: job.id });
    });
  }

  async #arguments(job) {
    const given = await call(query("arguments.json", { job: job.id }));
    return { spider: given.spider, ...given.arguments };
  }

  /** Make a call that sets a job going, and bring that job on screen. */
  async begin(path, values) {
    const { jobid } = await this.#settled(
      path === "retry.json" ? post(path, values) : this.#create(path, values),
    );
    // The job is accepted; if this fails, the event stream will bring it.
    await this.jobs.refresh(jobid).catch(() => {});
    this.dialog.close();
    this.select({ job: jobid });
    return this.jobs.get(jobid);
  }

  /** The job is named here, so that asking again after a lost answer does not make a second. */
  async #create(path, values) {
    const request = JSON.stringify([path, values]);
    if (this.#unanswered?.request !== request) this.#unanswered = { request, jobid: randomId() };
    const { jobid } = this.#unanswered;
    await post(path, { ...values, jobid }).catch((error) => {
      if (error.status !== 409 || error.argument !== "jobid") throw error;
    });
    this.#unanswered = null;
    return { jobid };
  }

  #settled(call) {
    const change = (step) => {
      this.#settling += step;
      this.jobs.onChange();
    };
    change(1);
    return call.finally(() => setTimeout(change, SETTLE_MS, -1));
  }

  /** For tasks that other modules define. */
  once(...task) {
    return this.#once(...task);
  }

  /** A second click while the first is under way does nothing. */
  async #once(job, task, failure, action) {
    if (this.isBusy(job, task)) return;
    this.#underWay.add(`${job.id}/${task}`);
    this.jobs.onChange();
    await reporting(failure, action)();
    this.#underWay.delete(`${job.id}/${task}`);
    this.jobs.onChange();
  }
}
