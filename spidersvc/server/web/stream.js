// The event stream, kept open through lost connections, sleep and restarts of the server.

const SILENCE_SECONDS = 40; // the server pings every 15
const LONGEST_WAIT_SECONDS = 5;

export class Stream {
  #source = null;
  #timer = 0;
  #failures = 0;

  /** `handlers` has job(job), progress(id, progress), series(), connected() and lost(failures). */
  constructor(handlers) {
    this.handlers = handlers;
  }

  open() {
    this.close();
    const source = (this.#source = new EventSource("events?rows=false"));
    const watch = () => this.#after(SILENCE_SECONDS, () => this.#retry());
    const on = (name, handle) =>
      source.addEventListener(name, ({ data }) => {
        watch();
        handle(JSON.parse(data));
      });
    let greeted = false;
    on("state", this.handlers.job);
    on("done", this.handlers.job);
    on("progress", ({ job, progress }) => this.handlers.progress(job, progress));
    on("series", this.handlers.series);
    on("ping", () => {
      if (!greeted) this.handlers.connected();
      greeted = true;
      this.#failures = 0;
    });
    // The browser retries some failures and gives up on others, so all are retried here.
    source.addEventListener("error", () => this.#retry());
    watch();
  }

  close() {
    clearTimeout(this.#timer);
    this.#source?.close();
    this.#source = null;
  }

  #retry() {
    this.close();
    this.#after(Math.min(0.25 * 2 ** this.#failures++, LONGEST_WAIT_SECONDS), () => this.open());
    this.handlers.lost(this.#failures);
  }

  #after(seconds, action) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, 1000 * seconds);
  }
}
