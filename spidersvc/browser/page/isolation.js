// Keeps the page in its tab and apart from earlier pages. Returns what the page tries meanwhile.
function isolate() {
  const began = now();
  const seen = { threw: false, socket: null, departures: [] };

  // The tab has shown other pages before.
  window.name = "";
  history.back = history.forward = history.go = () => {};
  const firstCookies = cookies();
  try {
    sessionStorage.clear();
  } catch {} // The page's own policy forbids storage.

  // Nobody is here to answer.
  window.alert = window.print = () => {};
  window.confirm = () => false;
  window.open = window.prompt = () => null;
  delete window.SharedWorker;
  addEventListener("error", (event) => (seen.threw ||= event instanceof ErrorEvent));
  addEventListener("unhandledrejection", () => (seen.threw = true));

  // The page stays. Where it wanted to go is noted.
  navigation.addEventListener("navigate", (event) => {
    if (event.destination.sameDocument) return;
    event.preventDefault();
    if (event.downloadRequest !== null) return;
    const seconds = (now() - began) / 1000;
    // A refresh that the markup asks for is left to the reader.
    if (seconds > 1.5 && document.querySelector("meta[http-equiv=refresh i]")) return;
    const set = cookies().filter((cookie) => !firstCookies.includes(cookie));
    const source = event.sourceElement;
    const form = Boolean(event.formData || source?.form || source instanceof HTMLFormElement);
    seen.departures.push({ url: event.destination.url, seconds, form, cookies: set });
  });
  afterNew("WebSocket", (socket) => (seen.socket = socket.url));
  return seen;
}
