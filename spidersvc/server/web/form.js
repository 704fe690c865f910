// The form for a new job.
import { button, h } from "../assets/dom.js";
import { fileSize, plural } from "../assets/format.js";
import { ApiError, call, query } from "./api.js";
import { CRAWLING_SPIDERS } from "./protocol.js";
import { announce, byId, clearErrors, onSubmit, showError } from "./feedback.js";

// A longer list would make typing slow, so it is attached to the field instead.
const MOST_LINES = 2000;
const URL_SEPARATOR = /,?\s+|,(?=https?:\/\/)/i;

/** A text area that also takes list files. */
class ListField {
  #attached = new Map(); // chip → items
  #fromFiles = new Set(); // those with a space in them
  reading = Promise.resolve();

  constructor(field, form) {
    this.form = form;
    this.kind = field.dataset.list;
    this.area = field.querySelector("textarea");
    const picker = h("input", {
      type: "file",
      accept: ".txt,.csv,.tsv,.xlsx,text/*",
      hidden: true,
    });
    picker.addEventListener("change", () => {
      this.read([...picker.files]);
      picker.value = "";
    });
    field.append(picker);
    field.querySelector("button").addEventListener("click", () => picker.click());
    this.area.addEventListener("paste", (event) => {
      const lines = event.clipboardData
        .getData("text")
        .split(/[\r\n]+/)
        .filter((line) => line.trim());
      if (lines.length <= MOST_LINES) return;
      event.preventDefault();
      this.area.setRangeText("");
      this.#add("Pasted list", lines);
    });
  }

  get values() {
    const lines = this.area.value.split("\n").concat(...this.#attached.values());
    // White space separates typed URLs, but a file's cell is one URL whatever is in it.
    const split = (line) =>
      this.kind !== "urls" || this.#fromFiles.has(line) ? line : line.split(URL_SEPARATOR);
    return lines.flatMap(split).filter((item) => item.trim());
  }

  clear() {
    for (const chip of this.#attached.keys()) chip.remove();
    this.#attached.clear();
  }

  read(files) {
    for (const file of files) this.reading = this.reading.then(() => this.#readOne(file));
  }

  async #readOne(file) {
    const form = this.area.form;
    clearErrors(form);
    try {
      await this.form.ready;
      const { largestFile } = this.form;
      if (file.size > largestFile)
        throw new ApiError(`${file.name} is larger than ${fileSize(largestFile)}.`);
      const path = query("readlist.json", { kind: this.kind, name: file.name });
      const headers = { "Content-Type": "application/octet-stream" };
      const { items } = await call(path, { method: "POST", body: file, headers });
      for (const item of items) if (/\s/.test(item)) this.#fromFiles.add(item);
      this.#add(file.name, items);
    } catch ({ message }) {
      showError(form, { message, argument: this.area.name });
    }
  }

  #add(name, items) {
    const size = plural(items.length, this.kind === "urls" ? "URL" : "keyword");
    announce(`Added ${size} from ${name}.`);
    if (items.length <= MOST_LINES) {
      this.area.value = [this.area.value.trimEnd(), ...items].filter(Boolean).join("\n");
      return;
    }
    const detach = () => {
      this.#attached.delete(chip);
      chip.remove();
      this.area.focus();
    };
    const chip = h(
      "p.attached.heading",
      {},
      h("span", {}, `${name}: ${size}`),
      button("button.link", "Take out", detach),
    );
    this.#attached.set(chip, items);
    this.area.after(chip);
  }
}

export class JobForm {
  largestFile = Infinity;

  /** `ready` resolves once this browser has an ID, and `start(values)` starts a job. */
  constructor(form, ready, start) {
    this.element = form;
    this.ready = ready;
    this.lists = [...form.querySelectorAll("[data-list]")].map(
      (field) => new ListField(field, this),
    );
    form.addEventListener("change", () => this.#showMode());
    this.#showMode();
    this.#takeDrops();
    const { keyword, match } = form.elements;
    keyword.addEventListener("input", () => {
      byId("commas").hidden =
        match.value === "regex" || !/^[^\n]+, [^\n]+\n?$/.test(keyword.value.slice(0, 1000));
    });
    form.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
    });
    onSubmit(form, async () => {
      await Promise.all([ready, ...this.lists.map((list) => list.reading)]);
      // A file that was still being read has failed: without it, this is not the job that was meant.
      if (!form.querySelector(".error")) await start(this.#values());
    });
  }

  clear() {
    this.element.reset();
    for (const list of this.lists) list.clear();
    clearErrors(this.element);
    byId("commas").hidden = true;
    this.#showMode();
  }

  #values() {
    const values = {};
    for (const [name, value] of new FormData(this.element)) {
      if (value.trim())
        values[name] = this.element.elements[name].type === "checkbox" ? "true" : value;
    }
    // A form leaves out a box that is not ticked, which would give the argument its default.
    for (const box of this.element.querySelectorAll("[type=checkbox][checked]:enabled"))
      values[box.name] = String(box.checked);
    for (const list of this.lists) values[list.area.name] = list.values;
    return values;
  }

  #showMode() {
    const crawl = CRAWLING_SPIDERS.includes(this.element.elements.spider.value);
    // Disabled fields are not sent.
    for (const part of this.element.querySelectorAll("[data-crawl]"))
      part.hidden = part.disabled = !crawl;
  }

  /** A file dropped beside the fields is taken for URLs; the browser would leave the page for it. */
  #takeDrops() {
    const target = (event) =>
      this.lists.find((list) => list.area.parentElement.contains(event.target)) ?? this.lists[0];
    const mark = (chosen) =>
      this.lists.forEach((list) => list.area.classList.toggle("dropping", list === chosen));
    const withFiles = (handle) => (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      mark(null);
      handle(target(event), [...event.dataTransfer.files]);
    };
    addEventListener("dragover", withFiles(mark));
    addEventListener("dragleave", () => mark(null));
    addEventListener(
      "drop",
      withFiles((list, files) => list.read(files)),
    );
  }
}
