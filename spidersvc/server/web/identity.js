// Who this browser is: registering, logging in and out, and following what other tabs do.
import { ApiError, call, pause, post } from "./api.js";
import { LoginCodes } from "./codes.js";
import { ask, byId, clearErrors, onSubmit, reporting, showError } from "./feedback.js";

/** One tab at a time. Browsers have no locks on plain http, which servers in an office often use. */
const alone = (action) => navigator.locks?.request("spidersvc.register", action) ?? action();

export class Identity {
  session = null;
  #tabs = new BroadcastChannel("spidersvc");
  #codes = new LoginCodes();

  /**
   * `onChange` gets the session, whose `client` is null while nobody is logged in. `onLogOut` is
   * called in every tab, and `hasJobs` says whether there is anything to lose.
   */
  constructor({ onChange, onLogOut, hasJobs }) {
    Object.assign(this, { onChange, onLogOut, hasJobs });
    byId("identity").addEventListener("click", () => {
      byId("account").showModal();
      this.#codes.open();
    });
    byId("account").addEventListener("close", () => this.#codes.close());
    onSubmit(byId("register"), async () => {
      await this.#register(byId("invite").value.trim());
      await this.check();
    });
    for (const form of document.querySelectorAll("[data-login]")) {
      onSubmit(form, () => this.#logIn(form), "code");
    }
    byId("log-out").addEventListener(
      "click",
      reporting("You are still logged in", () => this.#logOut()),
    );
    const checkQuietly = () => this.check().catch(() => {});
    addEventListener("unauthorized", checkQuietly);
    this.#tabs.addEventListener("message", ({ data }) => {
      if (data === "out") this.onLogOut();
      checkQuietly();
    });
  }

  /** A new ID would take the place of one that another tab has got meanwhile, with its jobs. */
  #register(invite) {
    return alone(async () => {
      if ((await call("session.json")).client) return;
      await post("register.json", { session: true, invite });
      this.#tabs.postMessage("in");
    });
  }

  /** A first visit gets an ID without being asked, unless the server wants an invite code. */
  async arrive() {
    let session = await this.#sessionAtLast();
    let refusal = new ApiError("This page needs cookies to keep your ID. Please allow them.");
    const registers = !session.client && !session.invite_required;
    if (registers) {
      await this.#register("").catch((error) => (refusal = error));
      session = await this.#sessionAtLast();
    }
    this.#show(session, "Welcome");
    if (registers && !session.client) showError(byId("register"), refusal);
  }

  async #sessionAtLast() {
    for (;;) {
      const session = await call("session.json").catch(() => null);
      byId("offline").hidden = session !== null;
      if (session) return session;
      await pause(2);
    }
  }

  /** Ask the server again. Another tab may have logged out or in. */
  async check() {
    this.#show(await call("session.json"), "You are logged out");
  }

  async #logIn(form) {
    const code = form.elements.code.value.trim();
    const isSame = code.startsWith(`${this.session.client}:`);
    if (!isSame && !(await this.#mayLeave("Leave this ID for good?", "Log in"))) return;
    const session = await post("session.json", { code }).catch((error) => {
      throw [400, 401].includes(error.status)
        ? new ApiError("This is not a valid login code.")
        : error;
    });
    this.#tabs.postMessage("in");
    byId("account").close();
    form.reset();
    this.#show(session);
  }

  async #mayLeave(question, yes) {
    if (!this.hasJobs() || (await this.#codes.exist())) return true;
    const warning = "You have no login code, so you could never get back to your jobs.";
    return ask(question, warning, "Stay", yes);
  }

  async #logOut() {
    if (!(await this.#mayLeave("Log out for good?", "Log out"))) return;
    await call("session.json", { method: "DELETE" });
    this.onLogOut();
    this.#tabs.postMessage("out");
    await this.check();
  }

  #show(session, gateTitle) {
    if (this.session?.client === session.client) return;
    const wasShown = this.session !== null;
    this.session = session;
    const { client } = session;
    for (const element of document.querySelectorAll("[data-client]")) element.textContent = client;
    byId("identity").hidden = byId("desk").hidden = !client;
    byId("gate").hidden = Boolean(client);
    byId("invite-field").hidden = !session.invite_required;
    byId("gate-title").textContent = gateTitle;
    byId("account").close();
    for (const form of document.querySelectorAll("#register, [data-login]")) {
      form.reset();
      clearErrors(form);
    }
    if (wasShown) byId(client ? "urls" : "gate-title").focus();
    this.onChange(session);
  }
}
