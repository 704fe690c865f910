// A text area for URLs or keywords that also takes list files.
import { h } from "../assets/dom.js";
import { plural } from "../assets/format.js";
import { clearErrors } from "./feedback.js";
import { ListFile } from "./listfile.js";

// A longer list would make typing slow, so it stays out of the text area.
const MOST_LINES = 2000;
const NEXT_URL = /,?\s+(?=https?:\/\/|www\.|[\w.-]+\.[a-z]{2,}(?::\d+)?\/)|,(?=https?:\/\/)/i;
const SITE_ALONE = /^(https?:\/\/)?[^/?#]+[.:][^/?#]+\/?$/i;

/** A space within a line belongs to its URL, unless another URL plainly follows. */
function urlsIn(line) {
  return line.split(NEXT_URL).flatMap((part) => {
    const words = part.trim().split(/,?\s+/);
    return words.every((word) => SITE_ALONE.test(word)) ? words : part;
  });
}

const linesIn = (text) => text.split(/[\r\n]+/).filter((line) => line.trim());
const isLong = (items) => items.length > MOST_LINES;

export class ListField {
  #files = new Set();
  #reading = Promise.resolve();
  #refusals = 0;

  /** `largestFile()` resolves to the size that the server takes, once this browser has an ID. */
  constructor(field, largestFile) {
    Object.assign(this, { field, largestFile });
    this.kind = field.dataset.list;
    this.area = field.querySelector("textarea");
    const picker = h("input", {
      type: "file",
      accept: ".txt,.csv,.tsv,.xlsx,text/*",
      multiple: true,
      hidden: true,
    });
    picker.addEventListener("change", () => {
      this.read([...picker.files]);
      picker.value = "";
    });
    field.append(picker);
    field.querySelector("button").addEventListener("click", () => picker.click());
    this.area.addEventListener("paste", (event) => {
      const lines = linesIn(event.clipboardData.getData("text"));
      if (!isLong(lines)) return;
      event.preventDefault();
      this.area.setRangeText("");
      this.add(lines, "Pasted list");
    });
  }

  get lines() {
    const long = [...this.#files].map((file) => file.items).filter(isLong);
    return linesIn(this.area.value).concat(...long);
  }

  get values() {
    return this.kind === "urls" ? this.lines.flatMap(urlsIn) : this.lines;
  }

  /** Waits for the files that are still being read, and says whether all of those could be. */
  async finishReading() {
    const before = this.#refusals;
    await this.#reading;
    return this.#refusals === before;
  }

  clear() {
    for (const file of this.#files) this.#remove(file);
    this.area.value = "";
  }

  add(lines, name) {
    if (!isLong(lines)) return this.#type(lines);
    const size = plural(lines.length, this.kind === "urls" ? "URL" : "keyword");
    this.#attach(name).show(lines, `${name}: ${size}`);
  }

  read(sources) {
    clearErrors(this.area.form);
    for (const old of this.#files)
      if (old.isRefused && sources.some(({ name }) => name === old.name)) this.#remove(old);
    for (const source of sources) {
      const read = () => (this.#reading = this.#reading.then(() => this.#readOne(file, source)));
      const file = this.#attach(source.name, read);
      file.show([], `Reading ${source.name}…`);
      read();
    }
  }

  async #readOne(file, source) {
    const before = file.items;
    await file.read(source, this.kind, await this.largestFile());
    if (!this.#files.has(file)) return;
    this.#untype(before);
    if (!isLong(file.items)) this.#type(file.items);
    if (!file.isRefused) return;
    this.#refusals += 1;
    file.element.scrollIntoView({ block: "nearest" });
  }

  #attach(name, onEncoding) {
    const onRemove = () => {
      this.#untype(file.items);
      this.#remove(file);
      this.area.focus();
    };
    const file = new ListFile(name, { onEncoding, onRemove });
    this.#files.add(file);
    this.field.append(file.element);
    return file;
  }

  #remove(file) {
    this.#files.delete(file);
    file.element.remove();
  }

  #type(items) {
    this.area.value = [this.area.value.trimEnd(), ...items].filter(Boolean).join("\n");
  }

  /** Each item goes once, so that one which was also typed, or is in another file, stays. */
  #untype(items) {
    const going = new Set(isLong(items) ? [] : items);
    const lines = this.area.value.split("\n").reverse();
    this.area.value = lines
      .filter((line) => !going.delete(line))
      .reverse()
      .join("\n");
  }
}

/** Files dropped beside the fields go to the first one; the browser would leave the page for them. */
export function takeDrops(root, lists) {
  const target = (event) => lists.find((list) => list.field.contains(event.target)) ?? lists[0];
  const mark = (chosen) =>
    lists.forEach((list) => list.area.classList.toggle("dropping", list === chosen));
  const withFiles = (handle) => (event) => {
    const isFileField = event.target.matches?.("[type=file]");
    if (isFileField || event.defaultPrevented || !event.dataTransfer.types.includes("Files"))
      return;
    event.preventDefault();
    mark(null);
    handle(target(event), [...event.dataTransfer.files]);
  };
  root.addEventListener("dragover", withFiles(mark));
  root.addEventListener("dragleave", () => mark(null));
  root.addEventListener(
    "drop",
    withFiles((list, files) => list?.read(files)),
  );
}
