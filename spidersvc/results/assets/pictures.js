// The contact sheet, and the picture beside a passage. Thumbnails are in the results themselves.
import { card, clipped, h, urlLink } from "./dom.js";
import { number, plural } from "./format.js";
import { growingList } from "./lists.js";

/** `picture` is a line of pictures.jsonl. */
export function thumbnail(picture) {
  const alt = picture.text ? `Picture that reads: ${clipped(picture.text, 100)}` : "Picture";
  return h("img.thumbnail", { src: `data:image/jpeg;base64,${picture.thumbnail}`, alt });
}

function sheetItem(picture) {
  const { url, where, page, pages } = picture;
  const place = url === page ? where : ["on ", urlLink(page)];
  return h(
    "li",
    {},
    h("div.frame", {}, thumbnail(picture)),
    h("p.remark", {}, urlLink(url), h("br"), pages > 1 ? `on ${plural(pages, "page")}` : place),
  );
}

export function contactSheet(summary, pictures) {
  if (pictures.length === 0) return null;
  const some =
    pictures.length < summary.pictures &&
    `These are ${number(pictures.length)} of ${number(summary.pictures)}.`;
  const advice = "A logo may have no text, so look these over. Those on most pages come first.";
  return card(
    "Pictures",
    h("p.muted", {}, advice, " ", some),
    growingList("ul.pictures", pictures, sheetItem, 24),
  );
}
