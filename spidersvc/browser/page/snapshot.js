// Gives tab.py `__spidersvc`, which tells whether the page has come to rest, and reads it back.
function offerSnapshot(seen, { working, workers, owed }, removals, pressing) {
  const FIRST_LOOK = 5000; // one of tab.py's rounds

  performance.setResourceTimingBufferSize(10_000);

  after(Element.prototype, "attachShadow", (root, host) => shadowRoots.set(host, root));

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
    // If the page at its new path has the same text, the two are one.
    if (location.pathname !== new URL(firstUrl).pathname) {
      const link = Object.assign(document.createElement("link"), { rel: "canonical" });
      link.href = location.href;
      document.head?.append(link);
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
    // Reading waits for the cookies that are still being written, which would outlast the clearing.
    cookies();
  }

  function finish(size, isQuiet) {
    removals.stop();
    const snapshot = { ...seen, html: serialise(), size, isWaiting: owed.size > 0 };
    const base = `<base href="${document.baseURI.replace(/["&]/g, (c) => `&#${c.charCodeAt()};`)}">`;
    snapshot.gone = removals.gone.size ? [base, ...removals.gone].join("").toWellFormed() : "";
    snapshot.loaded = loadedUrls();
    snapshot.controls = isQuiet && pressing ? pressing.begin() : null;
    if (snapshot.controls === null) halt();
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
        const snapshot = mayFinish && isQuiet ? finish(current.length, true) : null;
        return { snapshot, size: current.length, loading, working: working.size > 0 };
      },
      finish: (isQuiet) => finish(content().length, isQuiet),
      step: pressing?.step,
      halt,
    },
  });
}
