// The form for a new job.
import { SETTLE_MS } from "./actions.js";
import { controlsOf, setValue, valueOf, valuesOf, withoutSecrets } from "./fields.js";
import { byId, clearErrors, onSubmit } from "./feedback.js";
import { entriesOf, ListField, takeDrops } from "./listfield.js";
import { askToRunWithout, drawLoginFiles, hasLogin, hostsOf } from "./login.js";
import { CRAWLING_SPIDERS, DEFAULTS, SECRETS } from "./protocol.js";

// Within a line, and not within a number like 1,200.
const SEPARATOR = /[^\d\n][,;，；、] *\S|\d[,;，；、](?!\d) *\S/;
const KEEP = "keep-for-comparing";
const DRAFT = `spidersvc.form:${new URL(".", location).pathname}`;

export class JobForm {
  #chosen = new Set(); // the names of the options that the user has changed
  #started = -Infinity; // when a job was started from what the form holds now
  #loginHosts = []; // those for which it had a login, which it no longer holds

  /** `start(values)` starts a job and says whether it did. For `largestFile`, see ListField. */
  constructor(form, start, largestFile) {
    this.element = form;
    this.lists = [...form.querySelectorAll("[data-list]")].map(
      (field) => new ListField(field, largestFile),
    );
    takeDrops(window, this.lists);
    form.addEventListener("input", ({ target }) => {
      this.#chosen.add(target.closest("[name]")?.name);
      this.#started = -Infinity;
      this.#draw();
    });
    form.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
    });
    byId("reset-options").addEventListener("click", () => {
      for (const control of controlsOf(form)) setValue(control, "");
      this.#chosen.clear();
      this.#started = -Infinity;
      clearErrors(form);
      this.#draw();
      form.querySelector(".start").focus();
    });
    onSubmit(form, async () => {
      if (performance.now() - this.#started < SETTLE_MS) return;
      const entries = await entriesOf(this.lists);
      if (!entries || !(await this.#isLoginAsMeant(entries.urls))) return;
      const values = { ...(await this.#options()), ...entries };
      if (!(await start(values))) return;
      this.#loginHosts = hasLogin(values) ? hostsOf(entries.urls) : [];
      this.#started = performance.now();
      // The next job may be for another site, which is not to get this login.
      for (const name of SECRETS) if (form.elements[name]) form.elements[name].value = "";
      this.#draw();
    });
    this.#draw();
  }

  get #spider() {
    return this.element.elements.spider.value;
  }

  /** The options that differ from the spider's defaults. */
  get #changed() {
    const defaults = DEFAULTS[this.#spider];
    return controlsOf(this.element).filter(
      (control) => !["", defaults[control.name]].includes(valueOf(control)),
    );
  }

  async #options() {
    const options = await valuesOf(this.#changed);
    if (this.#spider === "audit" && byId(KEEP).checked) options.keep_for_comparing = true;
    return { spider: this.#spider, ...options };
  }

  /** Before a site that had a login is read without one, the user is asked. */
  async #isLoginAsMeant(urls) {
    const wasThere = hostsOf(urls).some((host) => this.#loginHosts.includes(host));
    if (!wasThere || hasLogin({ ...(await this.#options()), urls })) return true;
    const isMeant = await askToRunWithout();
    if (isMeant) this.forgetLogin();
    else byId("site-login").open = true;
    return isMeant;
  }

  forgetLogin() {
    for (const control of controlsOf(byId("site-login"))) setValue(control, "");
    if (hasLogin({ urls: this.lists[0].lines })) this.lists[0].clear();
    this.#loginHosts = [];
    this.#draw();
  }

  clear() {
    this.#loginHosts = [];
    this.element.reset();
    this.#chosen.clear();
    for (const list of this.lists) list.clear();
    clearErrors(this.element);
    withStorage((storage) => storage.removeItem(DRAFT));
    this.#draw();
  }

  /** Keep what was entered, without secrets, for this client and this tab. */
  save(client) {
    const options = this.#changed.map((control) => [control.name, valueOf(control)]);
    const lists = this.lists.map((list) => [list.area.name, list.lines]);
    const entered = Object.fromEntries([...options, ...lists]);
    const values = withoutSecrets(entered);
    const loginHosts = hasLogin(entered) ? hostsOf(entered.urls) : this.#loginHosts;
    withStorage((storage) => {
      storage.removeItem(DRAFT);
      const draft = { client, spider: this.#spider, values, loginHosts, keep: byId(KEEP).checked };
      if (client) storage.setItem(DRAFT, JSON.stringify(draft));
    });
  }

  restore(client) {
    const draft = withStorage((storage) => JSON.parse(storage.getItem(DRAFT)));
    withStorage((storage) => storage.removeItem(DRAFT));
    if (!draft || draft.client !== client || this.#chosen.size > 0) return;
    const { elements } = this.element;
    elements.spider.value = draft.spider;
    this.#loginHosts = draft.loginHosts ?? [];
    byId(KEEP).checked = draft.keep !== false;
    for (const [name, value] of Object.entries(draft.values)) {
      const list = this.lists.find(({ area }) => area.name === name);
      if (list) list.add(value, "Your list");
      else if (elements[name]) setValue(elements[name], value);
      this.#chosen.add(name);
    }
    this.#draw();
  }

  #draw() {
    const form = this.element;
    const spider = this.#spider;
    for (const part of form.querySelectorAll("[data-crawl]"))
      part.hidden = part.disabled = !CRAWLING_SPIDERS.includes(spider);
    for (const hint of form.querySelectorAll("[data-spider]"))
      hint.hidden = hint.dataset.spider !== spider;
    for (const [name, value] of Object.entries(DEFAULTS[spider]))
      if (!this.#chosen.has(name)) setValue(form.elements[name], value);

    for (const badge of form.querySelectorAll("summary .badge")) {
      const folded = this.#changed.filter((each) => badge.closest("details").contains(each)).length;
      Object.assign(badge, { hidden: !folded, textContent: `${folded} set` });
    }
    drawLoginFiles();
    byId("reset-options").hidden = this.#changed.length === 0;
    const { keyword, match } = form.elements;
    form.querySelector(".commas").hidden =
      match.value === "regex" || !SEPARATOR.test(keyword.value);
  }
}

function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null; // it is full or switched off
  }
}
