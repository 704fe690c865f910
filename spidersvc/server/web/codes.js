// Login codes in the ID dialog: making one, listing them, and withdrawing them.
import { button, fill, h } from "../assets/dom.js";
import { moment } from "../assets/format.js";
import { call, post } from "./api.js";
import { announce, ask, byId, reporting } from "./feedback.js";

export class LoginCodes {
  #shown = null; // the id of the code that is on screen

  constructor() {
    const make = async () => {
      this.#show(await post("addsecret.json"));
      await this.#list();
    };
    byId("get-code").addEventListener("click", reporting("No code could be made", make));
    byId("copy-code").addEventListener("click", () => {
      byId("my-code").select();
      // The clipboard API is missing on plain http.
      if (document.execCommand("copy")) byId("copy-code").textContent = "Copied";
    });
    byId("withdraw-all").addEventListener("click", async () => {
      const warning = "All your codes stop working, and only this browser stays logged in.";
      if (await ask("End every other login?", warning, "Keep them", "End them"))
        await this.#withdraw("all");
    });
  }

  open() {
    this.#list().catch(() => {}); // a lost connection has its banner
  }

  close() {
    this.#show({ id: null, code: "" });
    fill(byId("codes"));
  }

  /** Whether the user has a way back in. A browser never shows the secret from registering. */
  async exist() {
    return (await this.#codes()).length > 0;
  }

  async #codes() {
    const { secrets } = await call("listsecrets.json");
    return secrets.filter(({ first, current }) => !first || current);
  }

  async #list() {
    const item = ({ id, created, used, current }) => {
      const use = current ? "used in this browser" : used ? "used" : "never used";
      const facts = [`Code ${id}`, created && moment(created), use].filter(Boolean);
      const withdraw = button("button.link", "Withdraw", () => this.#withdraw(id));
      return h("li.heading", {}, h("span", {}, facts.join(" · ")), withdraw);
    };
    fill(byId("codes"), (await this.#codes()).map(item));
  }

  #withdraw = reporting("The code still works", async (id) => {
    const { withdrawn } = await post("delsecret.json", { id });
    if (withdrawn.includes(this.#shown)) this.#show({ id: null, code: "" });
    await this.#list();
    announce("Withdrawn. Whoever had logged in with it is logged out.");
    byId("withdraw-all").focus();
  });

  #show({ id, code }) {
    this.#shown = id;
    byId("carry").hidden = !code;
    byId("get-code").hidden = Boolean(code);
    byId("my-code").value = code;
    byId("copy-code").textContent = "Copy";
    byId("login-command").textContent =
      `spidersvc login ${new URL(".", location).href.slice(0, -1)} --code`;
    if (code) byId("my-code").select();
  }
}
