// A text area for URLs or keywords that also takes list files. The server reads both alike.
import { h } from "../assets/dom.js";
import { ApiError } from "./api.js";
import { ask, clearErrors } from "./feedback.js";
import { ListFile, readList } from "./listfile.js";
import { withoutLogins } from "./login.js";

// A longer list would make typing slow, so it stays out of the text area.
const MOST_LINES = 2000;
const PASTED = "Pasted list";

const linesIn = (text) => text.split(/[\r\n]+/).filter((line) => line.trim());
const isLong = (items) => items.length > MOST_LINES;

export class ListField {
  #files = new Set();
  #reading = Promise.resolve();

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
      const text = event.clipboardData.getData("text");
      if (!isLong(linesIn(text))) return;
      event.preventDefault();
      this.area.setRangeText("");
      this.read([new File([text], PASTED)]);
    });
  }

  get lines() {
    const long = [...this.#files].map((file) => file.items).filter(isLong);
    return linesIn(this.area.value).concat(...long);
  }

  /** The entries of the field and its files, or null if the user wants to edit them first. */
  async entries() {
    await this.#reading;
    const files = [...this.#files];
    const refused = files.find((file) => file.isRefused);
    // Without that file, this is not the job that was meant.
    if (refused)
      throw new ApiError(`Correct “${refused.name}” or take it out.`, 400, this.area.name);
    // A file's entries have been read. Blank lines in their place keep the numbers of the others.
    const known = new Set(files.flatMap((file) => file.items));
    const text = this.area.value.replace(/.+/g, (line) => (known.has(line) ? "" : line));
    const ofFiles = this.lines.filter((line) => known.has(line));
    if (!text.trim()) return ofFiles;
    const { items, note, skipped } = await readList(this.kind, text, "your list");
    if (skipped && !(await ask("Go on without some lines?", note, "Edit", "Go on"))) return null;
    return items.concat(ofFiles);
  }

  clear() {
    for (const file of this.#files) this.#takeOut(file);
    this.area.value = "";
  }

  add(lines, name) {
    if (!isLong(lines)) return this.#type(lines);
    this.read([new File([lines.join("\n")], name)]);
  }

  read(sources) {
    clearErrors(this.area.form);
    for (const old of this.#files) {
      const isCorrected = sources.some(({ name }) => name === old.name);
      if (isCorrected && (old.name !== PASTED || old.isRefused)) this.#takeOut(old);
    }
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
    if (file.isRefused) file.element.scrollIntoView({ block: "nearest" });
  }

  #attach(name, onEncoding) {
    const onRemove = () => {
      this.#takeOut(file);
      this.area.focus();
    };
    const file = new ListFile(name, { onEncoding, onRemove });
    this.#files.add(file);
    this.field.append(file.element);
    return file;
  }

  #takeOut(file) {
    this.#untype(file.items);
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

/** The entries of all these fields by name, or null. */
export async function entriesOf(lists) {
  const values = {};
  for (const list of lists) if (!(values[list.area.name] = await list.entries())) return null;
  return values;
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
    handle(target(event), [...event.dataTransfer.files], event.target);
  };
  root.addEventListener("dragover", withFiles(mark));
  root.addEventListener("dragleave", () => mark(null));
  root.addEventListener(
    "drop",
    withFiles(async (list, files, place) => {
      const others = await withoutLogins(files, place);
      if (others.length > 0) list?.read(others);
    }),
  );
}
