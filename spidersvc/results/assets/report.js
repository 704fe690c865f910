// Turns the data blocks of report.html into the page.
import { fill, h } from "./dom.js";
import { moment, quoted, subject } from "./format.js";
import { ResultsView } from "./view.js";

/** A block is a JSON list, or such a list deflated, as a Base64 string. */
async function unpack(block) {
  const data = JSON.parse(block.textContent);
  block.remove();
  if (typeof data !== "string") return data;
  const binary = atob(data);
  const bytes = new Uint8Array(binary.length);
  for (let place = 0; place < bytes.length; place++) bytes[place] = binary.charCodeAt(place);
  return new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")),
  ).json();
}

async function readBlocks(kind) {
  const lists = [];
  for (const block of document.querySelectorAll(`script.${kind}`)) lists.push(await unpack(block));
  return lists.flat();
}

function settings(summary) {
  const isSet = ([name, value]) =>
    !["out", "approvals", "recheck"].includes(name) &&
    value !== null &&
    value !== false &&
    value.length !== 0;
  const entry = ([name, value]) =>
    h(
      "div",
      {},
      h("dt", {}, name),
      h("dd", {}, Array.isArray(value) ? value.join(" · ") : String(value)),
    );
  const entries = Object.entries({ spider: summary.spider, ...summary.arguments }).filter(isSet);
  return h(
    "details.card",
    {},
    h("summary", {}, "How this job was run"),
    h("dl.settings", {}, entries.map(entry)),
  );
}

async function showReport() {
  const read = (kind) => JSON.parse(document.querySelector(`script.${kind}`).textContent);
  const summary = read("summary");
  const job = { crawl: read("crawl"), keywords: summary.arguments.keyword, place: "file" };
  const view = new ResultsView(job);
  const facts = [
    job.keywords.length > 0 && quoted(job.keywords),
    job.crawl && `depth ${summary.arguments.depth}`,
    moment(summary.started),
  ];
  fill(
    document.querySelector("main"),
    h(
      "header.masthead",
      {},
      h("p.eyebrow", {}, job.crawl ? "spidersvc · site crawl" : "spidersvc · keyword search"),
      h("h1", {}, subject(summary.arguments.urls, summary.url_count)),
      h("p.muted", {}, facts.filter(Boolean).join(" · ")),
    ),
    view.element,
    settings(summary),
  );
  view.update(summary, [], "loading");
  view.showPassages(summary, await readBlocks("passages"), await readBlocks("pictures"));
  view.update(summary, await readBlocks("rows"), "whole");
  if (job.crawl) view.showBroken(summary, await readBlocks("broken"));
}

showReport();
