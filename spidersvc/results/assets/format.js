// Numbers, times and outcomes as people read them.
import { NOT_EXAMINED, OUTCOMES } from "./declared.js";

const NUMBERS = new Intl.NumberFormat("en");

export const number = (value) => NUMBERS.format(value);

export function plural(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : noun.endsWith("ch") ? "es" : "s"}`;
}

export function duration(seconds) {
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  const minutes = Math.floor(whole / 60);
  if (minutes < 60) return `${minutes} min ${whole % 60} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function fileSize(bytes) {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 999500 ? `${Math.round(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export function moment(iso) {
  return new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** What a job was about: its first URL without the scheme, and how many more there are. */
export function subject(urls, count) {
  const first = (urls[0] ?? "").replace(/^https?:\/\//i, "").replace(/\/$/, "");
  return count > 1 ? `${first} and ${number(count - 1)} more` : first;
}

export function quoted(keywords, count = keywords.length) {
  const shown = keywords.slice(0, 3).map((keyword) => `“${keyword}”`);
  const more = count - shown.length;
  return shown.join(", ") + (more > 0 ? ` and ${number(more)} more` : "");
}

export const isFailure = (outcome) => OUTCOMES[outcome]?.group === "failed";
export const outcomeName = (outcome) =>
  OUTCOMES[outcome]?.words ?? (outcome === "pending" ? "Not reached" : outcome);
export const outcomeTone = (outcome) =>
  outcome === "ok" ? "good" : isFailure(outcome) ? "bad" : "plain";

/** Of a job or a run, like "not examined: 1 video, 2 forms". Empty if there is nothing. */
export function notExamined({ not_examined: counts = {} }) {
  const kinds = Object.keys(NOT_EXAMINED).filter((kind) => counts[kind]);
  const words = (kind) => `${number(counts[kind])} ${NOT_EXAMINED[kind][Number(counts[kind] > 1)]}`;
  return kinds.length > 0 ? `not examined: ${kinds.map(words).join(", ")}` : "";
}
