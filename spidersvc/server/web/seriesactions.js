// What a user can do with a series.
import { h } from "../assets/dom.js";
import { ApiError, call, post, query } from "./api.js";
import { ask, reporting } from "./feedback.js";
import { valueOf } from "./fields.js";
import { argsOf, siteName, span } from "./jobs.js";
import { DEFAULTS, SECRETS } from "./protocol.js";
import { INTERVALS } from "./series.js";

const field = (label, control, hint) =>
  h("div.field", {}, h("label", { for: control.id }, label), control, h("p.hint", {}, hint));

export class SeriesActions {
  constructor(kept, actions) {
    Object.assign(this, { kept, actions, dialog: actions.dialog });
  }

  keep = reporting("The job cannot be kept", async (job) => {
    let name = siteName(job);
    for (let n = 2; this.kept.get(name); n++) name = `${siteName(job)}-${n}`;
    const input = h("input", { id: "request-name", name: "name", value: name });
    this.dialog.open({
      title: "Keep or repeat",
      text: `The server keeps what it needs to compare each run with later ones, for ${span(this.kept.limits.keep)}.`,
      fields: [
        field("Name", input, "A name that you already use adds this run to those."),
        ...(await this.#repeatFields({ job: job.id }, job.secrets, null)),
      ],
      yes: "Keep",
      send: ({ name, every, ...login }) => {
        const other = this.kept.get(name.trim());
        if (other && other.args.urls !== argsOf(job).urls)
          throw new ApiError("That name follows other URLs. Choose another one.", 400, "name");
        // Adding a run to a series is not to end its repeats.
        const repeats = every === "never" ? {} : { every, ...login };
        return this.#change(name.trim(), { job: job.id, ...repeats });
      },
    });
  });

  setRepeat = reporting("The repeats cannot be changed", async (series) => {
    this.dialog.open({
      title: `Repeat ${series.name}`,
      fields: await this.#repeatFields({ series: series.name }, series.secrets, series.every),
      yes: "Save",
      send: (values) => this.#change(series.name, values),
    });
  });

  setOptions = reporting("The options cannot be changed", async ({ name, spider }) => {
    const { dialog } = this;
    const given = (await call(query("arguments.json", { series: name }))).arguments;
    const shown = (option) => [given[option] ?? DEFAULTS[spider][option]].flat().join("\n");
    const isLogin = (option) => SECRETS.includes(option) || option.startsWith("login_");
    const options = Object.keys(DEFAULTS[spider]).filter((option) => !isLogin(option));
    dialog.open({
      title: `Options of ${name}`,
      text: "They hold from the next run on. Passages that other options may hide or bring up count as unknown, not as fixed or new.",
      fields: ["keyword", ...options].map((option) => dialog.field(option, shown(option))),
      yes: "Save",
      send: (values) => {
        // Only what was changed, as a field may not offer all that its option holds.
        const untouched = (option) =>
          valueOf(dialog.field(option, shown(option)).querySelector("[name]"));
        const changed = options.filter((option) => values[option] !== untouched(option));
        const pairs = changed.map((option) => [option, values[option]]);
        return this.#change(name, { keyword: values.keyword, ...Object.fromEntries(pairs) });
      },
    });
  });

  pause = reporting("The repeats cannot be changed", ({ name }, paused) =>
    this.#change(name, { paused }),
  );

  runNow = ({ name, every, secrets }) =>
    this.actions.once({ id: name }, "series", "The job could not be started", async () => {
      // A series that repeats holds its login, which the server never hands out.
      if (every && secrets.length > 0) return this.actions.begin("runseries.json", { name });
      const given = await call(query("arguments.json", { series: name }));
      const values = { spider: given.spider, ...given.arguments, series: name };
      await this.actions.repeat(values, given.secrets);
    });

  remove = reporting("It could not be deleted", async ({ name }) => {
    const warning = "It will not run again, and its earlier runs can no longer be compared.";
    if (!(await ask(`Delete ${name}?`, warning, "Keep", "Delete"))) return;
    await post("delseries.json", { name });
    await Promise.all([this.kept.refresh(), this.actions.jobs.refresh()]);
    this.actions.select({});
  });

  /** The menu of intervals; and the login, which is needed only to repeat. */
  async #repeatFields(source, secrets, current) {
    const offered = INTERVALS.filter(({ seconds }) => seconds >= this.kept.limits.min_interval);
    const choices = { never: "Only when I run it" };
    if (current) choices[current] = `Every ${current}`;
    for (const { every, words } of offered) choices[every] = words;
    const options = Object.entries(choices).map(([value, words]) =>
      h("option", { value, selected: value === current }, words),
    );
    const menu = h("select", { id: "request-every", name: "every" }, options);
    const given = secrets.includes("urls") && (await call(query("arguments.json", source)));
    const fields = this.dialog.login(secrets, given?.arguments ?? {});
    if (current) fields[0]?.replaceChildren("Fill this in only if the login has changed.");
    const login = h("fieldset.stack.tight", {}, fields);
    const showLogin = () => (login.hidden = login.disabled = menu.value === "never");
    menu.addEventListener("change", showLogin);
    showLogin();
    const held = secrets.length > 0 ? " It then holds your login for as long as it repeats." : "";
    return [
      field("Repeat", menu, `The server runs it by itself, with this page closed too.${held}`),
      login,
    ];
  }

  async #change(name, values) {
    await post("series.json", { name, ...values });
    await Promise.all([this.kept.refresh(), values.job && this.actions.jobs.refresh(values.job)]);
    this.dialog.close();
    this.actions.select({ series: name });
  }
}
