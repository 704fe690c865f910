// The fields for a site's login, in the form and in its copies in dialogs.
import { ask } from "./feedback.js";
import { withoutPassword } from "./fields.js";
import { SECRETS } from "./protocol.js";

const OF_A_LOGIN = /^\W*(Netscape |HTTP Cookie)|\t(TRUE|FALSE)\t\/|"(cookies|httpOnly|hostOnly)"\s*:/;

export const hasLogin = (values) =>
  SECRETS.some((name) => values[name]) ||
  [values.urls ?? []].flat().some((url) => withoutPassword(url) !== url);

/** The hosts in a list of URLs, or its first lines. */
export const hostsOf = (urls) =>
  urls.slice(0, 100).map((url) => withoutPassword(url).replace(/^\w+:\/\//, "").split(/[/?#]/)[0]);

export function askToRunWithout() {
  const text = "This site had a login, which is not kept. Without it, only public pages are read.";
  return ask("Run without the login?", text, "Enter it again", "Run without");
}

/** Show "Take out" beside each file that has been chosen. */
export function drawLoginFiles() {
  for (const button of document.querySelectorAll("[data-take-out]"))
    button.hidden = !button.closest(".field").querySelector("input").value;
}

/** Put a dropped file of cookies into its field, wherever it fell. Returns the other files. */
export async function withoutLogins(files, target) {
  const input = (target.closest?.("form") ?? document).querySelector("[name=cookies]");
  const others = [];
  for (const file of files) {
    const isMeant = input?.closest("details, .field").contains(target);
    if (!(isMeant || OF_A_LOGIN.test(await file.slice(0, 2000).text().catch(() => "")))) others.push(file);
    else if (input) choose(input, file);
  }
  return others;
}

function choose(input, file) {
  const chosen = new DataTransfer();
  if (file) chosen.items.add(file);
  input.files = chosen.files;
  input.closest("details")?.setAttribute("open", "");
  input.dispatchEvent(new Event("input", { bubbles: true }));
  input.focus();
}

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-take-out]")) choose(target.closest(".field").querySelector("input"));
});
document.addEventListener("input", ({ target }) => target.name === "cookies" && drawLoginFiles());
