// One file of URLs or keywords: what was read from it or why nothing was, and in which encoding.
import { button, fill, h } from "../assets/dom.js";
import { fileSize } from "../assets/format.js";
import { ApiError, call, query } from "./api.js";
import { sentence } from "./feedback.js";

const ENCODINGS = {
  "utf-8": "Unicode",
  "windows-1252": "Western",
  "mac-roman": "Western, Mac",
  "windows-1250": "Central European",
  "windows-1251": "Cyrillic",
  "koi8-r": "Cyrillic",
  "windows-1253": "Greek",
  "windows-1254": "Turkish",
  "windows-1255": "Hebrew",
  "windows-1256": "Arabic",
  "windows-1257": "Baltic",
  "windows-1258": "Vietnamese",
  cp874: "Thai",
  cp932: "Japanese",
  gb18030: "Chinese, simplified",
  cp950: "Chinese, traditional",
  cp949: "Korean",
  "utf-16-le": "Unicode",
};

/** `body` is a file or a text. */
export function readList(kind, body, name, encoding = "utf-8") {
  const path = query("readlist.json", { kind, name, encoding });
  const headers = { "Content-Type": "application/octet-stream" };
  return call(path, { method: "POST", body, headers }).catch((error) => {
    error.message = error.message.replace(/^(urls_file|keywords_file|list_encoding): /, "");
    throw error;
  });
}

export class ListFile {
  items = [];
  isRefused = false;
  #note = h("div.grow");
  #menu = h(
    "select",
    {},
    Object.entries(ENCODINGS).map(([value, words]) =>
      h("option", { value }, `${words} (${value})`),
    ),
  );
  #encoding = h("label", { hidden: true }, "Encoding", this.#menu);

  /** `onEncoding` is called when the user picks another, and `onRemove` to take the file out. */
  constructor(name, { onEncoding, onRemove }) {
    this.name = name;
    this.#menu.addEventListener("change", onEncoding);
    const remove = button("button.link", "Take out", onRemove);
    this.element = h("div.attached", {}, h("div.heading", {}, this.#note, remove), this.#encoding);
  }

  show(items, note) {
    Object.assign(this, { items, isRefused: false });
    fill(this.#note, h("p", { role: "status" }, note));
  }

  async read(file, kind, largest) {
    try {
      if (file.size > largest)
        throw new ApiError(`${file.name} is larger than ${fileSize(largest)}.`);
      const { items, note } = await readList(kind, file, file.name, this.#menu.value);
      this.show(items, note);
    } catch ({ message, argument }) {
      Object.assign(this, { items: [], isRefused: true });
      let text = message;
      if (argument === "list_encoding") {
        this.#encoding.hidden = false;
        text = text.replace(/; save [^;]*$/, ". Choose the encoding in which it reads right.");
      }
      fill(this.#note, h("p.refusal", { role: "alert" }, sentence(text)));
    }
  }
}
