// Gives a page what it may wait for, and would never get from a browser that draws nothing and
// loads no pictures, frames, stylesheets or service workers.
function answerWaits() {
  const later = (task) => new Promise((done) => setTimeout(done, FRAME)).then(task);

  document.startViewTransition = (given) => {
    const done = later(typeof given === "function" ? given : given?.update).then(() => {});
    return { updateCallbackDone: done, ready: done, finished: done, skipTransition() {} };
  };

  if (navigator.serviceWorker) {
    const active = Object.assign(new EventTarget(), { state: "activated", postMessage() {} });
    const registration = Object.assign(new EventTarget(), {
      active,
      scope: `${origin}/`,
      update: async () => {},
      unregister: async () => true,
    });
    Object.defineProperties(navigator.serviceWorker, {
      ready: { value: Promise.resolve(registration) },
      register: { value: async () => registration, writable: true },
    });
  }

  // The empty stylesheet that it is given does not pass the check of `integrity`.
  function loadInstead(event) {
    if (!event.target.matches?.("link[rel~=stylesheet i][integrity]")) return;
    event.stopImmediatePropagation();
    event.target.dispatchEvent(new Event("load"));
  }
  addEventListener("error", loadInstead, true);

  later(() => dispatchEvent(new Event("pagereveal")));
  window.PerformanceObserver = class extends PerformanceObserver {
    #callback;
    constructor(callback) {
      super(callback);
      this.#callback = callback;
    }
    observe(options) {
      super.observe(options);
      const entryType = [options.type, ...(options.entryTypes ?? [])].find((t) => /paint$/.test(t));
      const entries = () => [{ entryType, name: "first-contentful-paint", startTime: now() }];
      const list = { getEntries: entries, getEntriesByName: entries, getEntriesByType: entries };
      if (entryType) later(() => this.#callback(list, this));
    }
  };

  for (const side of ["naturalWidth", "naturalHeight"]) {
    const { get } = Object.getOwnPropertyDescriptor(HTMLImageElement.prototype, side);
    Object.defineProperty(HTMLImageElement.prototype, side, {
      get() {
        return get.call(this) || (this.src ? 100 : 0);
      },
    });
  }
  Object.defineProperty(HTMLImageElement.prototype, "complete", { get: () => true });
  HTMLImageElement.prototype.decode = () => later();
  FontFaceSet.prototype.load = () => later(() => []);
  FontFace.prototype.load = function () {
    return later(() => this);
  };

  // The events of what is not loaded.
  const WAITED_FOR = [
    ["img, iframe", /^load$/],
    ["video, audio", /^(loadedmetadata|loadeddata|canplay|canplaythrough)$/],
  ];
  const listen = EventTarget.prototype.addEventListener;
  const told = new WeakMap();
  function tell(element, type) {
    if (told.get(element)?.has(type)) return;
    told.set(element, (told.get(element) ?? new Set()).add(type));
    let hasCome = false;
    listen.call(element, type, () => (hasCome = true), { once: true });
    const hasSource = () => type !== "load" || element.matches("[src], [srcset]");
    setTimeout(() => {
      told.get(element).delete(type);
      if (!hasCome && hasSource()) element.dispatchEvent(new Event(type));
    }, 8 * FRAME);
  }
  EventTarget.prototype.addEventListener = function (type, listener, options) {
    const isWaitedFor = ([selector, types]) => types.test(type) && this.matches(selector);
    // Who listens only once, or on a click, has just started an animation, which a stylesheet
    // would have run.
    const hasJustBegun = options?.once || window.event?.type === "click";
    const isAnimated = hasJustBegun && /^(animation|transition)end$/.test(type);
    if (this instanceof Element && (isAnimated || WAITED_FOR.some(isWaitedFor))) tell(this, type);
    return listen.call(this, type, listener, options);
  };
  for (const type of ["load", "loadedmetadata", "loadeddata", "canplay", "canplaythrough"]) {
    const property = Object.getOwnPropertyDescriptor(HTMLElement.prototype, `on${type}`);
    Object.defineProperty(HTMLElement.prototype, `on${type}`, {
      ...property,
      set(handler) {
        property.set.call(this, handler);
        if (handler) this.addEventListener(type, null);
      },
    });
  }
  addEventListener("DOMContentLoaded", () => {
    for (const element of document.querySelectorAll("img[onload], iframe[onload]")) {
      tell(element, "load");
    }
  });
}
