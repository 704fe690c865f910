// Wires the page together. The URL's fragment names the job on screen, so a reload returns to it.
import { fill } from "../assets/dom.js";
import { Actions } from "./actions.js";
import { announce, byId, describeFields } from "./feedback.js";
import { JobForm } from "./form.js";
import { Identity } from "./identity.js";
import { JobList } from "./joblist.js";
import { describe, isActive, Jobs, span, stateOf } from "./jobs.js";
import { forgetOthers } from "./memory.js";
import { JobPanel } from "./panel.js";
import { Stream } from "./stream.js";

let jobs = new Jobs(drawSoon);
let actions = new Actions(jobs, select);
let panel = null;
let drawing = 0;

const list = new JobList(draw);
const identity = new Identity(switchClient);
const form = new JobForm(byId("new"), identity.arrive(), (values) => actions.start(values));
const stream = new Stream({
  job(job) {
    const before = jobs.get(job.id);
    if (before && isActive(before) && !isActive(job))
      announce(`${describe(job).title}: ${stateOf(job)[0]}`);
    jobs.put(job);
  },
  progress: (id, progress) => jobs.progress(id, progress),
  connected() {
    byId("offline").hidden = true;
    // Another tab may have switched to another ID.
    identity
      .check()
      .then(() => jobs.refresh())
      .catch(() => setTimeout(wake, 5000));
  },
  lost(failures) {
    byId("offline").hidden = failures < 2;
    identity.check().catch(() => {});
  },
});

function switchClient({ client, keep, quotas }) {
  if (jobs.loaded) history.replaceState(null, "", location.pathname);
  if (identity.loggedOut) form.clear(); // the next person at this browser is not to see it
  forgetOthers(client);
  jobs = new Jobs(drawSoon);
  actions = new Actions(jobs, select);
  form.largestFile = quotas.request_size;
  byId("keep").textContent = `The server keeps results for ${span(keep)} after a job ends.`;
  byId("offline").hidden = true;
  stream.close();
  if (client) {
    stream.open();
    // On a phone, the job that the URL names is further down.
    jobs.refresh().then(
      () => location.hash && reveal(),
      () => {},
    );
  }
  draw();
}

function select(id) {
  if (location.hash !== `#job=${id}`) history.pushState(null, "", `#job=${id}`);
  reveal();
  panel?.title.focus({ preventScroll: true });
}

function reveal() {
  draw();
  const { top } = byId("stage").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) byId("stage").scrollIntoView();
}

/** The job that the URL names; else the one on screen, a running one, or the newest. */
function selectedJob() {
  const named = jobs.get(new URLSearchParams(location.hash.slice(1)).get("job"));
  if (named || !jobs.loaded) return named;
  return jobs.get(panel?.job.id) ?? jobs.all.find(isActive) ?? jobs.all[0];
}

function drawSoon() {
  drawing ||= setTimeout(draw, 50);
}

function draw() {
  clearTimeout(drawing);
  drawing = 0;
  const job = selectedJob();
  // A job's name is free again once its results are gone.
  if (panel?.job.id !== job?.id || panel?.job.created !== job?.created) {
    panel?.close();
    panel = job && new JobPanel(job, actions);
    fill(byId("job"), panel?.element);
  }
  panel?.draw(job);
  byId("welcome").hidden = Boolean(job) || !jobs.loaded;
  list.draw(jobs.all, job?.id, actions);
  document.title = job ? `${stateOf(job)[0]}: ${describe(job).title} · spidersvc` : "spidersvc";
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
document.addEventListener("visibilitychange", wake);
setInterval(draw, 10_000); // the time left
