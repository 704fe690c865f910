// What a user can do with a job.
import { h } from "../assets/dom.js";
import { ApiError, call, post, query, request, resultsPath } from "./api.js";
import { announce, ask, reporting } from "./feedback.js";
import { describe, isGone } from "./jobs.js";
import { recall, remember } from "./memory.js";

export const canRunAgain = (job) => !isGone(job) || Boolean(recall(job)?.request);

export class Actions {
  /** Ids of the jobs that were just downloaded, whose server copy we offer to remove. */
  offers = new Set();
  #underWay = new Set();

  /** `select(id)` brings a job on screen. */
  constructor(jobs, select) {
    Object.assign(this, { jobs, select });
  }

  isBusy(job, task) {
    return this.#underWay.has(`${job.id}/${task}`);
  }

  async start(values) {
    const { jobid } = await post("schedule.json", { project: "spidersvc", ...values });
    // The job is accepted; if this fails, the event stream will bring it.
    await this.jobs.refresh(jobid).catch(() => {});
    if (this.jobs.get(jobid)) remember(this.jobs.get(jobid), values);
    this.select(jobid);
  }

  runAgain(job) {
    return this.#once(job, "again", "The job could not be started", async () => {
      if (recall(job)?.request) return this.start(recall(job).request);
      const given = await call(query("arguments.json", { job: job.id }));
      return this.start({ spider: given.spider, ...given.arguments });
    });
  }

  cancel(job) {
    return this.#once(job, "cancel", "The job could not be cancelled", () =>
      post("cancel.json", { project: "spidersvc", job: job.id }),
    );
  }

  /** The whole file is fetched first, so that we never offer to remove one still on its way. */
  download(job, name) {
    return this.#once(job, name, "The download failed", async () => {
      const response = await request(resultsPath(job, name));
      const blob = await response.blob().catch(() => {
        throw new ApiError("The connection was lost. The file is still on the server.");
      });
      const href = URL.createObjectURL(blob);
      h("a", { href, download: name }).click();
      setTimeout(() => URL.revokeObjectURL(href), 600_000);
      this.offers.add(job.id);
      this.select(job.id);
      announce(`Downloaded ${name}. You can now remove the server's copy.`);
    });
  }

  keep(job) {
    this.offers.delete(job.id);
    this.select(job.id);
  }

  async remove(job, { sure = false } = {}) {
    const warning = `The results of ${describe(job).title} will be deleted for good. Files that you have downloaded stay with you.`;
    if (!sure && !(await ask("Remove from the server?", warning, "Keep", "Remove"))) return;
    await this.#once(job, "remove", "The results could not be removed", async () => {
      await call(resultsPath(job), { method: "DELETE" });
      this.offers.delete(job.id);
      await this.jobs.refresh(job.id);
      this.select(job.id);
    });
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
