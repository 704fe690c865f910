// The tab's clock jumps from timer to timer, so seconds pass between two frames of the screen.
// What a browser does once per frame is therefore done by timers here.
// Returns the page's IntersectionObservers, which visitor.js tells where it has scrolled.
function standInForFrames() {
  // No image is fetched, but a script may wait for one before it goes on.
  afterNew("Image", (image) => setTimeout(() => image.dispatchEvent(new Event("load")), FRAME));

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
  return observers;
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
