// Who this browser is: registering, carrying the login elsewhere, and logging out.
import { ApiError, call, pause, post } from "./api.js";
import { byId, clearErrors, onSubmit, reporting, showError } from "./feedback.js";

export class Identity {
  session = null;
  loggedOut = false; // by the user's own wish

  /** `onChange` gets the session, whose `client` is null while nobody is logged in. */
  constructor(onChange) {
    this.onChange = onChange;
    const account = byId("account");
    byId("identity").addEventListener("click", () => account.showModal());
    account.addEventListener("close", () => this.#showCode(""));

    const register = async () => {
      await post("register.json", { session: true, invite: byId("invite").value.trim() });
      await this.check();
    };
    onSubmit(byId("register"), register);
    for (const form of document.querySelectorAll("[data-login]")) {
      onSubmit(form, () => this.#logIn(form), "code");
    }
    const getCode = async () => this.#showCode((await post("addsecret.json")).code);
    byId("get-code").addEventListener("click", reporting("No code could be made", getCode));
    byId("copy-code").addEventListener("click", () => {
      byId("my-code").select();
      // The clipboard API is missing on plain http, which servers in an office often use.
      if (document.execCommand("copy")) byId("copy-code").textContent = "Copied";
    });
    byId("log-out").addEventListener(
      "click",
      reporting("You are still logged in", () => this.#logOut()),
    );
  }

  /** A first visit gets an ID without being asked, unless the server wants an invite code. */
  async arrive() {
    let session = await this.#sessionAtLast();
    let refusal = new ApiError("This page needs cookies to keep your ID. Please allow them.");
    const registers = !session.client && !session.invite_required;
    if (registers) {
      await post("register.json", { session: true }).catch((error) => (refusal = error));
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
    const session = await post("session.json", { code: form.elements.code.value.trim() }).catch(
      (error) => {
        throw [400, 401].includes(error.status)
          ? new ApiError("This is not a valid login code.")
          : error;
      },
    );
    form.reset();
    byId("account").close();
    this.#show(session);
  }

  async #logOut() {
    await call("session.json", { method: "DELETE" });
    this.loggedOut = true;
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
    clearErrors(byId("gate"));
    if (wasShown) byId(client ? "urls" : "gate-title").focus();
    this.onChange(session);
    this.loggedOut = false;
  }

  #showCode(code) {
    byId("carry").hidden = !code;
    byId("get-code").hidden = Boolean(code);
    byId("my-code").value = code;
    byId("copy-code").textContent = "Copy";
    byId("login-command").textContent =
      `spidersvc login ${new URL(".", location).href.slice(0, -1)} --code`;
    if (code) byId("my-code").select();
  }
}
