// Wires the page together. The URL's fragment names what is on screen, so a reload returns to it.
import { fill } from "../assets/dom.js";
import { Actions } from "./actions.js";
import { call } from "./api.js";
import { fragment } from "./choices.js";
import { RequestDialog } from "./dialog.js";
import { announce, byId, describeFields } from "./feedback.js";
import { JobForm } from "./form.js";
import { Identity } from "./identity.js";
import { JobList } from "./joblist.js";
import { describe, isActive, Jobs, span, stateOf } from "./jobs.js";
import { forgetOthers } from "./memory.js";
import { JobPanel } from "./panel.js";
import { drawSeriesList, KeptSeries } from "./series.js";
import { SeriesActions } from "./seriesactions.js";
import { SeriesPanel } from "./seriespanel.js";
import { Stream } from "./stream.js";

const jobs = new Jobs(drawSoon);
const kept = new KeptSeries(drawSoon);
const dialog = new RequestDialog(byId("new"), largestFile);
const actions = new Actions(jobs, dialog, select);
const seriesActions = new SeriesActions(kept, actions);
const list = new JobList(draw);
const form = new JobForm(byId("new"), start, largestFile);
const identity = new Identity({
  onChange: switchClient,
  onLogOut: () => form.clear(), // the next person at this browser is not to see it
  hasJobs: () => jobs.all.length + kept.all.length > 0,
});
const arrived = identity.arrive().then(() => form.restore(identity.session.client));
const stream = new Stream({
  job(job) {
    const before = jobs.get(job.id);
    if (before && isActive(before) && !isActive(job))
      announce(`${describe(job).title}: ${stateOf(job)[0]}`);
    jobs.put(job);
    if (job.series) kept.refresh().catch(() => {});
  },
  progress: (id, progress) => jobs.progress(id, progress),
  series: () => kept.refresh().catch(() => {}),
  connected() {
    byId("offline").hidden = true;
    // Another tab may have switched to another ID.
    identity
      .check()
      .then(refresh)
      .catch(() => setTimeout(wake, 5000));
  },
  lost(failures) {
    byId("offline").hidden = failures < 2;
    identity.check().catch(() => {});
  },
});

let panel = null;
let panelKey = "";
let drawing = 0;

async function largestFile() {
  await arrived;
  return identity.session.quotas.request_size;
}

/** The cookie decides whose job it will be, and it may have changed or gone. */
async function start(values) {
  await arrived;
  await identity.check();
  if (!identity.session.client) return false;
  await actions.schedule(values);
  return true;
}

async function refresh() {
  const [{ browser }] = await Promise.all([
    call("daemonstatus.json"),
    jobs.refresh(),
    kept.refresh(),
  ]);
  byId("no-browser").hidden = browser !== false;
}

function switchClient({ client, keep }) {
  // An address that named nothing for the last ID may be the reason for logging in.
  const { job, series } = selection();
  if (job || series) history.replaceState(null, "", location.pathname);
  if (jobs.loaded) form.forgetLogin(); // it was entered under another ID
  forgetOthers(client);
  jobs.clear();
  kept.clear();
  dialog.close();
  byId("question").close();
  announce("");
  byId("keep").textContent = `The server keeps results for ${span(keep)} after a job ends.`;
  byId("offline").hidden = true;
  stream.close();
  if (client) {
    stream.open();
    // On a phone, what the URL names is further down.
    refresh().then(
      () => location.hash && reveal(),
      () => {},
    );
  }
  draw();
}

function select(address) {
  if (location.hash !== fragment(address)) history.pushState(null, "", fragment(address));
  reveal();
  panel?.title.focus({ preventScroll: true });
}

function reveal() {
  draw();
  const { top } = byId("stage").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 4) byId("stage").scrollIntoView();
}

/** The job or series that the URL names; else the job on screen, a running one, or the newest. */
function selection() {
  const named = new URLSearchParams(location.hash.slice(1));
  if (named.has("series")) return { series: kept.withRuns(named.get("series")), isNamed: true };
  if (named.has("job")) return { job: jobs.get(named.get("job")), isNamed: true };
  if (!jobs.loaded) return {};
  return { job: jobs.get(panel?.job?.id) ?? jobs.all.find(isActive) ?? jobs.all[0] };
}

function drawSoon() {
  drawing ||= setTimeout(draw, 50);
}

function draw() {
  clearTimeout(drawing);
  drawing = 0;
  const { job, series, isNamed } = selection();
  // A name is free again once its results are gone, and a retry begins a job's results anew.
  const key = JSON.stringify([job?.id, job?.created, job?.retries, series?.name, series?.created]);
  if (key !== panelKey) {
    panel?.close();
    const Panel = job ? JobPanel : SeriesPanel;
    panel = (job ?? series) && new Panel(job ?? series, actions, seriesActions);
    panelKey = key;
    fill(byId("job"), panel?.element);
  }
  panel?.draw(job ?? series);
  const isEmpty = !panel && jobs.loaded;
  byId("welcome").hidden = !isEmpty || isNamed;
  byId("not-found").hidden = !(isEmpty && kept.loaded && isNamed);
  list.draw(jobs.all, job?.id, actions);
  drawSeriesList(kept.all, series?.name, actions);
  document.title = panel ? `${panel.caption} · spidersvc` : "spidersvc";
  // A browser opens six connections to a server at most, so idle tabs must not hold one each.
  if (document.hidden && jobs.loaded && !(job && isActive(job))) stream.close();
}

function wake() {
  if (!document.hidden && identity.session?.client) stream.open();
  draw();
}

describeFields(document);
addEventListener("hashchange", draw);
addEventListener("online", wake);
addEventListener("pagehide", () => identity.session && form.save(identity.session.client));
document.addEventListener("visibilitychange", wake);
setInterval(draw, 10_000); // the time left
