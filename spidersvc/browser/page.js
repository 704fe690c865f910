// Runs in each page before the page's own scripts, and gives tab.py `__spidersvc`.
//
// The tab's clock jumps from timer to timer, so seconds pass between two frames of the screen.
// What a browser does once per frame is therefore done by timers here.
(() => {
  if (window !== top || !location.protocol.startsWith("http")) return;
  const FRAME = 50;
  const FIRST_LOOK = 5000; // one of tab.py's rounds
  const MOST_GONE = 1_000_000; // characters
  const { setTimeout, clearTimeout, setInterval, scrollTo } = window;
  const now = performance.now.bind(performance);
  const began = now();
  const seen = { threw: false, socket: null, departures: [] };

  // The tab has shown other pages before.
  window.name = "";
  history.back = history.forward = history.go = () => {};
  const cookies = () => (origin === "null" ? [] : document.cookie.split("; ").filter(Boolean));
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

  function after(owner, name, note) {
    const original = owner[name];
    owner[name] = function (...given) {
      const result = original.apply(this, given);
      note(result, this);
      return result;
    };
  }

  function afterNew(name, note) {
    window[name] = new Proxy(window[name], {
      construct(...given) {
        const made = Reflect.construct(...given);
        note(made);
        return made;
      },
    });
  }

  const shadowRoots = new WeakMap(); // by host, closed ones too
  after(Element.prototype, "attachShadow", (root, host) => shadowRoots.set(host, root));
  afterNew("WebSocket", (socket) => (seen.socket = socket.url));

  // No image is fetched, but a script may wait for one before it goes on.
  afterNew("Image", (image) => setTimeout(() => image.dispatchEvent(new Event("load")), FRAME));

  // Work on other threads, which the clock does not wait for.
  const working = new Set();
  function waitFor(promise) {
    const done = () => working.delete(promise);
    working.add(promise);
    promise.then(done, done);
  }
  for (const name of ["json", "text", "arrayBuffer", "blob"]) {
    after(Response.prototype, name, waitFor);
  }
  after(ReadableStreamDefaultReader.prototype, "read", waitFor);
  after(Blob.prototype, "text", waitFor);
  for (const name of ["instantiate", "instantiateStreaming"]) after(WebAssembly, name, waitFor);
  function waitForEvent(target, ...names) {
    waitFor(new Promise((done) => names.forEach((name) => target.addEventListener(name, done))));
  }
  after(IDBFactory.prototype, "open", (opening) => waitForEvent(opening, "success", "error"));
  after(IDBDatabase.prototype, "transaction", (work) => waitForEvent(work, "complete", "abort"));
  const workers = [];
  afterNew("Worker", (worker) => {
    workers.push(worker);
    waitForEvent(worker, "message", "error");
  });
  after(Worker.prototype, "postMessage", (_, worker) => waitForEvent(worker, "message", "error"));

  window.requestAnimationFrame = (callback) => setTimeout(() => callback(now()), FRAME);
  window.requestIdleCallback = (callback) =>
    setTimeout(() => {
      let asked = 0; // The clock stands still while a script runs.
      callback({ didTimeout: false, timeRemaining: () => Math.max(0, 50 - asked++) });
    }, 1);
  window.cancelAnimationFrame = window.cancelIdleCallback = (id) => clearTimeout(id);

  window.ResizeObserver = class extends ResizeObserver {
    #callback;
    #waiting = new Set();
    constructor(callback) {
      super(callback);
      this.#callback = callback;
    }
    observe(target) {
      this.#waiting.add(target);
      setTimeout(() => {
        if (!this.#waiting.delete(target)) return;
        const contentRect = target.getBoundingClientRect();
        const size = [{ inlineSize: contentRect.width, blockSize: contentRect.height }];
        this.#callback([{ target, contentRect, contentBoxSize: size, borderBoxSize: size }], this);
      }, FRAME);
    }
    unobserve(target) {
      this.#waiting.delete(target);
    }
    disconnect() {
      this.#waiting.clear();
    }
  };

  const observers = new Set();
  window.IntersectionObserver = class extends IntersectionObserver {
    #callback;
    #inView = new Map();
    constructor(callback, options) {
      super(callback, options);
      this.#callback = callback;
    }
    observe(target) {
      if (!this.#inView.has(target)) this.#inView.set(target, null);
      observers.add(this);
    }
    unobserve(target) {
      this.#inView.delete(target);
    }
    disconnect() {
      this.#inView.clear();
      observers.delete(this);
    }
    // `passed` pixels above the window have just been scrolled through.
    look(passed) {
      const entries = [];
      for (const [target, before] of this.#inView) {
        const box = target.getBoundingClientRect();
        const isIntersecting =
          target.getClientRects().length > 0 && box.bottom >= -passed && box.top <= innerHeight + 1;
        if (isIntersecting === before) continue;
        this.#inView.set(target, isIntersecting);
        entries.push({
          target,
          isIntersecting,
          intersectionRatio: Number(isIntersecting),
          boundingClientRect: box,
          intersectionRect: box,
          rootBounds: new DOMRect(0, 0, innerWidth, innerHeight),
          time: now(),
        });
      }
      if (entries.length) setTimeout(() => this.#callback(entries, this));
    }
    // For what lies in a box with a scroll bar of its own.
    nextOutOfReach(tried) {
      const isBelow = (target) => target.getBoundingClientRect().top > innerHeight + 1;
      return [...this.#inView.keys()].find((target) => !tried.has(target) && isBelow(target));
    }
  };

  // Angular's zone.js copies the methods that `for ... in` shows.
  for (const { prototype } of [ResizeObserver, IntersectionObserver]) {
    for (const name of ["observe", "unobserve", "disconnect"]) {
      Object.defineProperty(prototype, name, { enumerable: true });
    }
  }

  // What was on the page and is taken away again: a slide, a notice, the rows scrolled past.
  const gone = new Set();
  let goneSize = 0;
  const removals = new MutationObserver((changes) => {
    for (const { target, oldValue, removedNodes } of changes) {
      if (goneSize > MOST_GONE) return removals.disconnect();
      if (/^(script|style|head|title)$/.test(target.localName ?? target.parentNode?.localName)) {
        continue;
      }
      const texts = [...removedNodes].filter((node) => node.nodeType !== Node.COMMENT_NODE);
      const html = [...texts, new Text(oldValue ?? "")]
        .map((node) => node.outerHTML ?? node.data?.replace(/&/g, "&amp;").replace(/</g, "&lt;"))
        .join("");
      if (!html.trim() || gone.has(html)) continue;
      gone.add(html);
      goneSize += html.length;
    }
  });

  // What the page's first work replaces is only a placeholder, which nobody gets to read.
  let watching = false;
  function watchRemovals() {
    if (watching || working.size) return;
    watching = true;
    removals.observe(document, { subtree: true, childList: true, characterDataOldValue: true });
  }

  // Some sites hold all their scripts back until the mouse moves, and ignore its first move.
  let moves = 0;
  function moveMouse() {
    if (moves === 3) return;
    const where = { bubbles: true, clientX: 600 + ++moves, clientY: 400 };
    for (const name of ["mouseover", "mousemove"]) {
      document.body?.dispatchEvent(new MouseEvent(name, where));
    }
  }

  // Nothing is drawn, so an animation would not end, and scripts may wait for that.
  function endAnimations() {
    for (const animation of document.getAnimations()) {
      const { effect, animationName, transitionProperty: propertyName } = animation;
      const isEndless = effect.getComputedTiming().endTime === Infinity;
      if (animation.playState !== "running" || !animation.playbackRate || isEndless) continue;
      animation.finish();
      animation.dispatchEvent(new AnimationPlaybackEvent("finish"));
      const details = { bubbles: true, animationName, propertyName };
      if (animationName) effect.target.dispatchEvent(new AnimationEvent("animationend", details));
      if (propertyName) effect.target.dispatchEvent(new TransitionEvent("transitionend", details));
    }
  }

  // A visitor who scrolls to the end of the page, and on when it grows.
  const tried = new WeakSet();
  let reached = 0;
  setInterval(() => {
    if (document.readyState === "complete") {
      watchRemovals();
      moveMouse();
    }
    endAnimations();
    const height = document.scrollingElement?.scrollHeight ?? 0;
    let step = 0;
    if (document.readyState === "complete" && reached + innerHeight < height) {
      step = Math.min(Math.max(innerHeight, height / 40), height - innerHeight - reached);
      scrollTo({ top: (reached += step), behavior: "instant" });
      document.dispatchEvent(new Event("scroll", { bubbles: true }));
    } else if (document.readyState === "complete") {
      for (const observer of observers) {
        const target = observer.nextOutOfReach(tried);
        if (!target) continue;
        tried.add(target);
        target.scrollIntoView({ behavior: "instant" });
        break;
      }
    }
    for (const observer of observers) observer.look(Math.max(0, step - innerHeight));
  }, 2 * FRAME);

  function allRoots() {
    const roots = [document];
    for (const root of roots) {
      for (const element of root.querySelectorAll("*")) {
        const inner = element.shadowRoot ?? shadowRoots.get(element);
        if (inner) roots.push(inner);
      }
    }
    return roots;
  }

  // The page's text and links. Digits are left out, so that a clock on it is no change.
  function content() {
    const parts = [];
    for (const root of allRoots()) {
      const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
      for (let text; (text = texts.nextNode()); ) {
        if (!/^(script|style)$/.test(text.parentNode.localName)) parts.push(text.data);
      }
      for (const link of root.querySelectorAll("a[href]")) parts.push(link.getAttribute("href"));
    }
    return parts.join("").replace(/[\d\s]+/g, "");
  }

  const contents = new Set();
  const firstUrl = location.href;
  const withoutFragment = (url) => url.split("#")[0];

  function serialise() {
    const [, ...shadows] = allRoots();
    const root = document.documentElement;
    if (!root) return "";
    for (const unseen of document.querySelectorAll("noscript")) unseen.remove();
    // What a script puts into a field is not in the markup.
    for (const field of document.querySelectorAll("textarea, input:not([type=file])")) {
      const isTyped = !/^(checkbox|radio|range|color)$/.test(field.type);
      if (isTyped && field.value !== field.defaultValue) field.defaultValue = field.value;
    }
    for (const frame of document.querySelectorAll("iframe:not([src^=http], [src^='/'])")) {
      const written = frame.contentDocument?.body;
      if (written?.textContent.trim()) frame.srcdoc = written.outerHTML;
    }
    // A router has changed the address, and with it the meaning of relative links.
    if (withoutFragment(location.href) !== withoutFragment(firstUrl)) {
      const base = document.querySelector("base[href]") ?? document.createElement("base");
      base.href = document.baseURI;
      document.head?.prepend(base);
    }
    const start = root.cloneNode().outerHTML.replace(/<\/[^<]*$/, "");
    const inside = root.getHTML({ shadowRoots: shadows });
    return `<!DOCTYPE html>${start}${inside}</html>`.toWellFormed();
  }

  // The page stays in the tab until the next one comes, and must store nothing more meanwhile.
  let finished = false;
  for (const name of ["beforeunload", "pageswap", "pagehide", "visibilitychange", "unload"]) {
    addEventListener(name, (event) => finished && event.stopImmediatePropagation(), true);
  }
  function halt() {
    finished = true;
    for (const frame of document.querySelectorAll("iframe")) frame.remove();
    for (const worker of workers) worker.terminate();
    for (let timer = setTimeout(() => {}); timer > 0; timer--) clearTimeout(timer);
  }

  function finish(size) {
    removals.disconnect();
    const snapshot = { ...seen, html: serialise(), size };
    const base = `<base href="${document.baseURI.replace(/["&]/g, (c) => `&#${c.charCodeAt()};`)}">`;
    const pieces = [...gone].map((html) => `<div>${html}</div>`).join("");
    snapshot.gone = pieces && (base + pieces).toWellFormed();
    halt();
    return snapshot;
  }

  // Most pages are complete by then, and need to be asked only once.
  setTimeout(() => working.size || contents.add(content()), FIRST_LOOK);

  Object.defineProperty(window, "__spidersvc", {
    value: {
      // With `mayFinish`, a page that has nothing new gives its snapshot at once.
      progress(mayFinish, waitsForWork) {
        const current = content();
        const loading = document.readyState !== "complete";
        const isQuiet = contents.has(current) && !loading && !(waitsForWork && working.size);
        contents.add(current);
        const snapshot = mayFinish && isQuiet ? finish(current.length) : null;
        return { snapshot, size: current.length, loading, working: working.size > 0 };
      },
      finish: () => finish(content().length),
    },
  });
})();
