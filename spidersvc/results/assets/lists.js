// Broken links, and the pages and sitemaps that need a second look.
import { button, card, clipped, fill, h, urlLink } from "./dom.js";
import { number, plural } from "./format.js";
import { Pager } from "./pager.js";
import { outcomeBadge } from "./row.js";

/** A list that starts with a few items and grows on request. */
export function growingList(name, items, draw, first) {
  const list = h(name, {}, items.slice(0, first).map(draw));
  const more = button("button.link", "", () => {
    const shown = list.children.length;
    list.append(...items.slice(shown, shown + 200).map(draw));
    label();
    if (more.hidden) list.children[shown].querySelector("a")?.focus();
  });
  const label = () => {
    const left = items.length - list.children.length;
    more.hidden = left === 0;
    more.textContent = `Show ${number(Math.min(left, 200))} more`;
  };
  label();
  return [list, more];
}

function brokenUrl(links) {
  const source = ({ page, text }) =>
    h("li", {}, urlLink(page), text && [" as ", h("q", { dir: "auto" }, text)]);
  const { kind = "link" } = links[0];
  const verb = ["link", "anchor"].includes(kind) ? "Linked from" : "Used on";
  const badges = [kind !== "link" && h("span.badge", {}, kind), outcomeBadge(links[0])];
  return h(
    "li",
    {},
    h("div.heading", {}, urlLink(links[0].url), h("span.cluster.badges", {}, badges)),
    links[0].outcome !== "http_error" &&
      links[0].detail &&
      h("p.remark", {}, clipped(links[0].detail, 500)),
    h("p.remark", {}, `${verb} ${plural(links.length, "page")}:`),
    growingList("ul.sources", links, source, 3),
  );
}

/** `links` are ordered by URL. Those that most pages link to come first. */
export function brokenLinks(summary, links) {
  const groups = [];
  for (const link of links) {
    if (groups.at(-1)?.[0].url !== link.url) groups.push([]);
    groups.at(-1).push(link);
  }
  groups.sort((a, b) => b.length - a.length);
  const list = h("ul.broken");
  const draw = () => fill(list, pager.take(groups).map(brokenUrl));
  const pager = new Pager(10, draw, draw);
  draw();
  const all = `${plural(summary.broken_links, "link")} to ${plural(summary.broken_urls, "broken URL")}.`;
  const cut = links.length < summary.broken_links;
  const note = [
    summary.broken_links ? all : "None found on the pages that were read.",
    cut && `These are the first ${number(links.length)}; broken-links.csv has all.`,
    !summary.arguments.check_external && "Links to other sites were not checked.",
  ];
  return card(
    "Broken links",
    h("p.muted", {}, note.filter(Boolean).join(" ")),
    list,
    pager.element,
  );
}

const DOUBTS = {
  needs_scripts: [
    "Incomplete without scripts",
    "Their scripts were not run, so a zero here proves nothing.",
  ],
  nothing_selected: [
    "Nothing selected",
    "The selector matched no part of these, so nothing was counted.",
  ],
  not_there: ["Listed, but not there", "The site says that it has no such page."],
  sitemap_only: ["Only in the sitemap", "No page that was read links to these."],
};

export function namedPages(summary) {
  return Object.entries(DOUBTS).map(([field, [title, meaning]]) => {
    const { count, urls } = summary[field];
    const some = count > urls.length ? ` These are the first ${urls.length}.` : "";
    return (
      count > 0 &&
      card(
        title,
        h("p.muted", {}, `${plural(count, "URL")}. ${meaning}${some}`),
        growingList("ul.sources", urls, (url) => h("li", {}, urlLink(url)), 5),
      )
    );
  });
}

export function unexaminedList({ not_examined: counts = {}, not_examined_notes: notes = [] }) {
  const item = ([name, page]) => h("li", {}, urlLink(name), name !== page && [" on ", urlLink(page)]);
  const group = ({ kind, what, things }) =>
    h(
      "details",
      {},
      h("summary", {}, what),
      things.length < counts[kind] &&
        h("p.muted", {}, `These are the first ${number(things.length)}; not-examined.csv has all.`),
      growingList("ul.sources", things, item, 20),
    );
  return notes.length > 0 ? card("Not examined", notes.map(group)) : [];
}

export function sitemapList({ sitemaps }) {
  const problemsFirst = [...sitemaps].sort((a, b) => Boolean(b.problem) - Boolean(a.problem));
  const item = ({ url, urls, problem }) =>
    h(
      "li",
      {},
      urlLink(url),
      ` ${plural(urls, "URL")}`,
      problem && h("p.remark", {}, h("span.badge.warn", {}, "Problem"), " ", problem),
    );
  return sitemaps.length > 0 && card("Sitemaps", growingList("ul.sources", problemsFirst, item, 5));
}
