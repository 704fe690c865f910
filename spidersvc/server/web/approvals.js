// "This can stay": approving a passage or a gap, and taking that back.
import { button, card, h, marked, readable } from "../assets/dom.js";
import { plural } from "../assets/format.js";
import { growingList } from "../assets/lists.js";
import { call, post, query } from "./api.js";
import { announce, reporting } from "./feedback.js";

// In an approval's URL, * stands for any text.
const exactly = (url) => url.replaceAll("*", "%2A");

function textField(name, label, hint, attributes = {}) {
  const id = `request-${name}`;
  const input = h("input", { id, name, ...attributes });
  return h("div.field", {}, h("label", { for: id }, label), input, h("p.hint", {}, hint));
}

const reasonField = () => textField("reason", "Why it can stay", "Every report shows this.");

export class Approving {
  /** `owner` is { job } or { series, run }. `changed()` fetches what the server has now. */
  constructor(owner, dialog, changed) {
    Object.assign(this, { owner, dialog, changed });
  }

  passage({ passage, spans, keyword, page, file, possible }) {
    const where = file && !possible ? file : null;
    const box = h("input", { type: "checkbox", name: "here" });
    this.dialog.open({
      title: "This can stay",
      fields: [
        h("p.passage", { dir: "auto" }, marked(passage, spans)),
        reasonField(),
        textField(
          "phrase",
          "Approve a phrase instead",
          "Then a match inside it can stay in other sentences too. Blank means this sentence.",
        ),
        !where && h("label.check", {}, box, ` Only on ${readable(page)}`),
      ],
      yes: "Approve",
      send: ({ reason, phrase, here }) => {
        const url = exactly(where ?? (here === "true" ? page : ""));
        return this.#add({ ...(phrase ? { phrase } : { passage, keyword }), url, reason });
      },
    });
  }

  gap(url, gap) {
    this.dialog.open({
      title: "This can stay",
      text: `${readable(url)} is still not read, but it no longer keeps the site from being clear.`,
      fields: [reasonField()],
      yes: "Approve",
      send: ({ reason }) => this.#add({ url: exactly(url), gap, reason }),
    });
  }

  undo = reporting("The approval could not be taken back", (approvals) =>
    this.#done(post("approvals.json", { ...this.owner, remove: JSON.stringify(approvals) })),
  );

  /** For all approvals together: those that match nothing, the download, and a file to add. */
  card({ arguments: given, unused_approvals: unused = [] }) {
    const { run, ...owner } = this.owner;
    const href = query("approvals.json", { ...owner, file: "approvals.csv" });
    const item = (each) =>
      h(
        "li",
        {},
        h("bdi", {}, [each.phrase, each.passage, each.gap, each.url].filter(Boolean).join(" · ")),
        [" ", button("button.link", "Remove", () => this.undo([each]))],
      );
    return card(
      "Approvals",
      h(
        "div.cluster",
        {},
        button("button.button.small", "Add from a file", () => this.#fromFile()),
        Boolean(given.approvals || given.approve?.length) &&
          h("a.button.small", { href, download: "approvals.csv" }, "Download approvals"),
      ),
      unused.length > 0 && [
        h("p.muted", {}, `Matching nothing in this run: ${plural(unused.length, "approval")}.`),
        growingList("ul.sources", unused, item, 5),
      ],
    );
  }

  #fromFile() {
    const hint = "The workbook with reasons under Approved, or a table: phrase, url, gap, reason.";
    const field = textField("approvals_file", "File", hint, { type: "file" });
    this.dialog.open({
      title: "Add approvals",
      fields: [field],
      yes: "Add",
      send: async () => {
        const [file] = field.querySelector("input").files;
        if (!file) throw new Error("Choose a file.");
        const path = query("readlist.json", { kind: "approvals", name: file.name });
        const { items } = await call(path, { method: "POST", body: file });
        if (items.length === 0) throw new Error(`No line of ${file.name} approves anything.`);
        await this.#add(...items);
      },
    });
  }

  #add(...approvals) {
    const values = { ...this.owner, approvals: JSON.stringify(approvals) };
    return this.#done(post("approvals.json", values));
  }

  async #done(request) {
    const { verdict } = await request;
    this.dialog.close();
    announce(verdict ? `Saved. The verdict is ${verdict}.` : "Saved, for the runs to come.");
    await this.changed();
  }
}
