// Notes how a page adapts to the width of the screen, and tells it when tab.py has changed that.
function screenWatch() {
  const MOST_LOOKS = 200; // A script may look on each scroll.
  const answers = new Map(); // for each media query about the width: whether it has matched
  const heard = new WeakSet(); // those of them that have a listener
  const lookers = new Map(); // by place in the page's code: the media query, if it looked at one
  let looks = 0;
  let stage = "loading";

  function watch(owner, name, isOfScreen) {
    const { get, ...rest } = Object.getOwnPropertyDescriptor(owner, name);
    Object.defineProperty(owner, name, {
      ...rest,
      get() {
        const isNoted = isOfScreen(this) && looks++ < MOST_LOOKS;
        const place = isNoted && String(new Error().stack).match(/https?:\/\/.*/)?.[0];
        if (place && stage === "changed") lookers.delete(place);
        if (place && stage === "loading") lookers.set(place, this);
        return get.call(this);
      },
    });
    return get;
  }
  for (const name of ["innerWidth", "outerWidth"]) watch(window, name, () => true);
  watch(Screen.prototype, "width", () => true);
  watch(Element.prototype, "clientWidth", (element) => /^(html|body)$/.test(element.localName));
  const matches = watch(MediaQueryList.prototype, "matches", (list) => answers.has(list));

  after(window, "matchMedia", (list) => {
    if (!/width|orientation/.test(list.media)) return;
    answers.set(list, matches.call(list));
    list.addEventListener("change", ignoreOwn);
    for (const name of ["addListener", "addEventListener"]) after(list, name, () => heard.add(list));
  });
  // The browser's own events come with a frame of the screen, which may be at any later time.
  const ignoreOwn = (event) => event.isTrusted && event.stopImmediatePropagation();
  addEventListener("resize", ignoreOwn, true);

  return {
    matters: () => lookers.size > 0 || answers.size > 0,
    stop: () => (stage = "loaded"),
    tell() {
      [stage, looks] = ["changed", 0];
      for (const [list, before] of [...answers]) {
        const state = { media: list.media, matches: matches.call(list) };
        answers.set(list, state.matches);
        if (state.matches !== before) list.dispatchEvent(new MediaQueryListEvent("change", state));
        if (state.matches === before || list.onchange || heard.has(list)) {
          for (const [place, seen] of lookers) if (seen === list) lookers.delete(place);
        }
      }
      for (const name of ["resize", "orientationchange"]) dispatchEvent(new Event(name));
    },
    // Whether a script has looked at the width only as the page loaded.
    hasDecidedOnce: () => lookers.size > 0,
  };
}
