// The server forgets a job's arguments with its results. This browser keeps those of the last
// jobs that it started, so that "Run again" still works next week. Logging out clears them.
import { withoutSecrets } from "./fields.js";

const KEY = `spidersvc.jobs:${new URL(".", location).pathname}`;
const MOST_JOBS = 30;
const LONGEST = 60_000;

function load() {
  try {
    const { version, jobs } = JSON.parse(localStorage.getItem(KEY));
    return version === 1 ? jobs : [];
  } catch {
    return []; // nothing stored, or storage is switched off
  }
}

let known = load();
addEventListener("storage", () => (known = load()));

function save(jobs) {
  known = jobs;
  try {
    localStorage.setItem(KEY, JSON.stringify({ version: 1, jobs }));
  } catch {
    // Storage is full or switched off: they last as long as this page.
  }
}

export function remember({ client, id, args }, request) {
  const kept = withoutSecrets(request);
  const entry = {
    ...{ client, id, args },
    request: JSON.stringify(kept).length <= LONGEST ? kept : null,
    secrets: kept.webhook === request.webhook ? [] : ["webhook"], // the server lists the others
  };
  save([entry, ...known].slice(0, MOST_JOBS));
}

export const recall = ({ client, id }) =>
  known.find((entry) => entry.client === client && entry.id === id);

export function forgetOthers(client) {
  if (known.some((entry) => entry.client !== client))
    save(known.filter((entry) => entry.client === client));
}
