// Keeps the page in its tab and apart from earlier pages. Returns what the page tries meanwhile.
function isolate() {
  const began = now();
  const seen = { threw: false, broke: false, sockets: [], askedByOthers: [], departures: [] };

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

  // As in traffic.py: the page's host, and the hosts above and below it.
  function isOwn(url) {
    const hosts = [URL.parse(url, location), location].map((each) => `.${each?.hostname}`);
    const [a, b] = hosts.map((host) => host.replace(/^\.www\./, "."));
    return a.endsWith(b) || b.endsWith(a);
  }
  const isInOwnCode = (error) => String(error?.stack).match(/https?:\/\/[^/\s]+/g)?.some(isOwn);

  // Whether the script with this error is just a call like `Chat.init({ id: 7 })`. It has no work of
  // its own to lose, and gives no address of the site from which text could come.
  const STRINGS = /(["'`])(?:\\.|(?!\1).)*\1|\/\/.*|\/\*[^]*?\*\//g;
  const GLOBALS = /\bwindow\.|\bdocument\.(?=addEventListener)/g;
  const AROUND_A_CALL = /^(addEventListener|onload|setTimeout|function|new|true|false|null)$/;
  function onlyStarts(message) {
    const name = message.match(/([\w$]+)(?: is not defined|'\))$/)?.[1];
    const inline = [...document.querySelectorAll("script:not([src], [type*=json])")];
    const suspects = document.currentScript
      ? [document.currentScript]
      : inline.filter(({ text }) => name && text.includes(name));
    const isAddress = (text) => /^["'`](.*\/|[\w-]+\.\w{2,4}\b)/.test(text) && isOwn(text.slice(1, -1));
    const isOneCall = ({ src, text }) => {
      const code = text.replace(STRINGS, "0").replace(GLOBALS, "");
      const names = code.match(/(?<![\w$.])[a-z_$][\w$]*(?![\w$]|\s*:)/gi) ?? [];
      const called = new Set(names.filter((each) => !AROUND_A_CALL.test(each)));
      const isPlain = called.size === 1 && !/\)\s*\./.test(code);
      return !src && isPlain && !text.match(STRINGS)?.some(isAddress);
    };
    return suspects.length > 0 && suspects.every(isOneCall);
  }
  function noteError({ target, reason, filename, message }) {
    const lacksImport = target.type === "module" && (!target.src || isOwn(target.src));
    seen.threw ||= target === window;
    seen.broke ||= lacksImport || Boolean(filename && isOwn(filename) && !onlyStarts(message));
    seen.broke ||= Boolean(isInOwnCode(reason)) && reason.message !== "Failed to fetch";
  }
  for (const name of ["error", "unhandledrejection"]) addEventListener(name, noteError, true);

  const bare = (given) => URL.parse(given?.url ?? given, document.baseURI)?.href.split(/[?#]/)[0];

  // What another site's script asks for, as a chat box does, is no part of the page's own text.
  function noteAsker(given) {
    const url = bare(given);
    const isNew = url && !isOwn(url) && !seen.askedByOthers.includes(url);
    if (isNew && !isInOwnCode(new Error())) seen.askedByOthers.push(url);
  }
  after(window, "fetch", (_, __, [url]) => noteAsker(url));
  after(XMLHttpRequest.prototype, "open", (_, __, [, url]) => noteAsker(url));
  afterNew("EventSource", noteAsker);

  // A view counter sends its request and forgets it. To get at a promise's result, `then`, `catch`
  // and `await` all look up its `constructor`.
  seen.isAwaited = {};
  after(window, "fetch", (promise, _, [given]) => {
    const url = bare(given);
    const { constructor } = promise;
    seen.isAwaited[url] ??= false;
    Object.defineProperty(promise, "constructor", {
      configurable: true,
      get() {
        seen.isAwaited[url] = true;
        return constructor;
      },
    });
  });
  const ANSWERS = ["load", "loadend", "readystatechange", "progress"];
  const listenedTo = new WeakSet();
  XMLHttpRequest.prototype.addEventListener = function (type, ...rest) {
    if (ANSWERS.includes(type)) listenedTo.add(this);
    return EventTarget.prototype.addEventListener.call(this, type, ...rest);
  };
  after(XMLHttpRequest.prototype, "open", (_, request, [, given, isAsync = true]) => {
    const url = bare(given);
    const hasListener = () => listenedTo.has(request) || ANSWERS.some((t) => request[`on${t}`]);
    const note = () => (seen.isAwaited[url] ||= !isAsync || hasListener());
    EventTarget.prototype.addEventListener.call(request, "error", note);
    if (!isAsync) note();
  });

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
  afterNew("WebSocket", (socket) => {
    noteAsker(socket);
    if (!seen.sockets.includes(socket.url)) seen.sockets.push(socket.url);
  });
  return seen;
}
