// Presses the page's controls, one for each call from pressing.py, and tells what each has shown.
// What a press brings up is pressed before all else, as the next press may take it away again.
function presser({ age, mostTurns }, seen, { working, owed }, visitor) {
  const PAGERS = /^(next|number|more|panel)$/;
  const SCREENS = /^(phone|desktop)$/;
  const ORDER = `in-list disclosure panel more next number tab arrows dialog button menu switch hover
    focus keys double animation box pointing phone desktop wait last`;
  const TAKES_AWAY =
    /^((close|cancel|dismiss|hide|back|prev\w*|remove|delete|clear|reset)\b|(first|last|[×✕‹«<x…]|\.+)$)/i;
  // A calendar has no last month. Past this many turns, a few new numbers are not worth another.
  const MOST_IDLE_TURNS = 13;
  const MOST_STALE_TURNS = 2; // in a row, that bring nothing new at all
  const [FEWEST_KEYS, MOST_KEYS] = [3, 30]; // presses of an arrow key in one place
  const ARROWS = ["ArrowRight", "ArrowLeft", "ArrowDown", "ArrowUp"];
  const LONGEST_WAIT = 10_000; // milliseconds, for a press's timers
  const A_PRESS = 1000; // the least time that a press is given
  const QUIET = 500;
  const MOST_LOOKS = 100; // at work on other threads

  const timers = timerWatch();
  const screen = screenWatch();
  const finder = controlFinder(new RegExp(age, "i"), timers, screen);
  const changes = changeWatch();
  const lookups = lookupWatch(finder.isContent);

  const controls = new Map(); // all that were ever seen, by what tells them apart
  const byElement = new WeakMap();
  const turned = new Set(); // the places of the pagers whose "Next" works
  let present = new Set();
  let presses = 0;
  let last = null; // the latest press
  let [urlBefore, stateBefore] = [];

  // Notes which controls are on the page now, after a press of `by`. If that has put other text in
  // the place of some, a control among that text is a new one, even if its element is not.
  function scan(by, hasReplaced) {
    const isAnotherView = hasReplaced && /^(tab|next|number)$/.test(by.kind);
    const rebuilt = [...present].filter((each) => !each.element.isConnected && !isAnotherView);
    const all = finder.find();
    const counts = new Map();
    const count = (name) => counts.set(name, (counts.get(name) ?? 0) + 1).get(name);
    for (const found of all) count(found.label);
    present = new Set();
    for (const found of all) {
      const name = `${found.kind} ${found.label} ${found.place}`;
      const key = `${name} ${count(name)}`;
      const isOwn = !/^(menu|number|double|focus)$/.test(found.kind) && !found.isUnlabelled;
      const isLike = (each) => each.label === found.label && !each.isDone && !present.has(each);
      const earlier = isOwn && (byElement.get(found.element) ?? rebuilt.find(isLike));
      const isSame = earlier && (earlier === by || !(earlier.isDone ? hasReplaced : isAnotherView));
      if (!controls.has(key)) {
        controls.set(key, isSame ? earlier : newControl(found, by, counts.get(found.label) > 1));
      }
      const control = isSame && byElement.has(found.element) ? earlier : controls.get(key);
      const { element, option, targets } = found;
      Object.assign(control, { element, option, targets, wasSought: false });
      if (isOwn) byElement.set(found.element, control);
      present.add(control);
    }
  }

  function newControl(found, opener, isOneOfMany) {
    const { element, kind, label } = found;
    const goesOn = opener && opener.label === label && opener.kind === kind;
    const { turns = 0, idleTurns = 0, staleTurns = 0 } = goesOn ? opener : {};
    const isSiteWide = opener ? opener.isSiteWide : found.isSiteWide;
    const control = { ...found, isSiteWide, turns, idleTurns, staleTurns, since: presses };
    // Where no items take the focus, nothing tells which way the keys lead.
    if (/^(arrows|keys)$/.test(kind) && !found.stops) control.arrows = ARROWS;
    const isOfOnePager = kind === "number" && /^(next|number)$/.test(opener?.kind);
    control.opener = goesOn || isOfOnePager ? opener.opener : opener;
    control.isDone = Boolean(found.option?.selected && !opener);
    // What belongs to a list's items is pressed before the list is turned.
    const isInList = isOneOfMany || PAGERS.test(opener?.kind) || element.closest("td, li");
    const isOfAPager = element.closest("nav, [class*=pagi]");
    control.rank = isInList && !isOfAPager && /^(button|dialog)$/.test(kind) ? "in-list" : kind;
    if (TAKES_AWAY.test(label) && kind !== "tab") control.rank = "last";
    return control;
  }

  function isDue(control) {
    const isPassed = control.kind === "number" && turned.has(control.place) && control.label !== "1";
    return !control.isDone && !isPassed;
  }

  function choose(isSiteWide) {
    const ranks = ORDER.split(/\s+/);
    const due = [...new Set(controls.values())].filter(
      (each) => isDue(each) && !each.asks && each.isSiteWide === isSiteWide,
    );
    // A row of plain buttons may be tabs, and then what the first one shows stands below them.
    const plain = due.filter((each) => each.rank === "button").reverse();
    const sorted = [...due.filter((each) => each.rank !== "button"), ...plain].sort(
      (a, b) => b.since - a.since || ranks.indexOf(a.rank) - ranks.indexOf(b.rank),
    );
    for (const control of sorted) {
      if (present.has(control) && control.kind === "number") {
        // A pager shows only the numbers near its page, so they are taken in their order.
        const isBeside = (each) => each.kind === "number" && each.place === control.place;
        return [...present].find((each) => isBeside(each) && due.includes(each));
      }
      if (present.has(control)) return control;
      // A menu closes when one of its items is pressed, and has to be opened for the next.
      const { opener, wasSought } = control;
      if (wasSought || !present.has(opener) || PAGERS.test(opener.kind)) continue;
      if (PAGERS.test(control.kind) || control.isUnlabelled) continue;
      if (/^(hover|focus|double|box|last)$/.test(control.rank)) continue;
      control.wasSought = true;
      return opener;
    }
    return null;
  }

  // The press waits for the clock, so that pressing.py can first say what it may ask for.
  // Returns the milliseconds for which the clock is to run.
  function press(control) {
    // A timer left over from one control would send its request in the name of the next.
    timers.stop();
    screen.stop();
    working.clear();
    changes.start();
    [urlBefore, stateBefore] = [new URL(location.href), history.state];
    seen.departures.length = seen.sockets.length = 0;
    const toTheEnd = last?.control === control && !last.hasChanged;
    const attempt = (last = { control, began: now(), isRepeat: control.isDone, looks: 0 });
    control.isDone = control.wasPressed = true;
    presses++;
    setTimeout(() => {
      if (control.kind === "wait") timers.skipAhead(attempt);
      if (SCREENS.test(control.kind)) screen.tell();
      else attempt.hasMoved = operate(control, toTheEnd);
    }, 1);
    // Keys that seem to do nothing are gone through right here, which saves asking pressing.py.
    const times = control.arrows && !control.turns ? control.arrows.length * FEWEST_KEYS : 1;
    const again = () => {
      if (changes.shown().hasChanged) return;
      takeNextArrow(control, false);
      attempt.began = now();
      operate(control);
    };
    for (let time = 1; time < times; time++) setTimeout(again, time * A_PRESS);
    return times * A_PRESS;
  }

  // Counts a press of the first of its arrows, and drops that one if it has been pressed enough.
  // Slides may come into view by a change of style, or by scrolling, which cannot be seen here.
  function takeNextArrow(control, hasChanged) {
    if (++control.turns < (hasChanged ? MOST_KEYS : FEWEST_KEYS)) return;
    control.turns = 0;
    // One that never comes to an end has gone round, or is given up. No other need be tried.
    control.arrows = hasChanged ? [] : control.arrows.slice(1);
  }

  // Milliseconds that the latest press still needs.
  function timeNeeded() {
    if (last.isBusy) return LONGEST_WAIT / 2;
    const { lastNews } = changes.shown();
    if (lastNews > (last.scrolledFor ?? -Infinity) && visitor.lookAgain(last.control.element)) {
      last.scrolledFor = lastNews;
      return QUIET;
    }
    const dues = timers.dues().filter((due) => due <= last.began + LONGEST_WAIT);
    const latest = dues.reduce((a, b) => Math.max(a, b + FRAME), lastNews + QUIET);
    return visitor.isScrolling() ? QUIET : Math.max(0, Math.ceil(latest - now()));
  }

  // Whether a router shows another page in this one's place. If so, it is sent back.
  function leaveOtherPage() {
    const page = (url) => url.pathname + (/^#[/!]./.test(url.hash) ? url.hash.split("?")[0] : "");
    if (page(location) === page(urlBefore)) return false;
    seen.departures.push({ url: location.href, form: false });
    history.replaceState(stateBefore, "", urlBefore);
    dispatchEvent(new PopStateEvent("popstate", { state: stateBefore }));
    dispatchEvent(new HashChangeEvent("hashchange"));
    return true;
  }

  // A control that has shown something may show more, as "Load more" does in any language.
  function planAnotherTurn({ control, hasMoved, isRepeat }, shown) {
    const { kind, place } = control;
    const { news, hasWords, parts } = shown;
    if (control.arrows) {
      takeNextArrow(control, shown.hasChanged);
      control.isGivenUp = news.length > 0 && !control.arrows.length;
      if (control.arrows.length) Object.assign(control, { isDone: false, since: presses });
      return;
    }
    if (/^(arrows|keys)$/.test(kind)) {
      // The items that the focus moves through may have nothing new, up to the last one.
      const isDue = ++control.turns < control.stops || news.length > 0;
      control.isGivenUp = isDue && control.turns >= MOST_KEYS;
      if (isDue && !control.isGivenUp) Object.assign(control, { isDone: false, since: presses });
      return;
    }
    const isDialog = parts.some((html) => /<dialog|role="(alert)?dialog"/.test(html));
    const mayTurn = PAGERS.test(kind) || (kind === "button" && !isDialog);
    if (isRepeat || !mayTurn || control.rank === "last") return;
    // One lot of a list may be just like the one before.
    const hasTurned = shown.growth > 0 || (kind === "next" && shown.hasChanged);
    control.staleTurns = news.length ? 0 : control.staleTurns + 1;
    if (!(news.length || hasMoved || (hasTurned && control.staleTurns <= MOST_STALE_TURNS))) return;
    if (kind === "next") turned.add(place);
    if (news.length) control.idleTurns = hasWords || news.length > 2 ? 0 : control.idleTurns + 1;
    control.turns += news.length > 0;
    if (kind === "number") {
      control.turns = [...controls.values()].filter((c) => c.place === place && c.wasPressed).length;
    }
    if (control.turns >= mostTurns) control.isEndless = true;
    else if (control.idleTurns > MOST_IDLE_TURNS) control.isGivenUp = true;
    else if (kind !== "number") Object.assign(control, { isDone: false, since: presses });
    if (kind === "button") control.rank = "box"; // after what it has brought up
  }

  function conclude() {
    const { control } = last;
    const { rank } = control;
    const shown = last.hasLeft ? { parts: [], news: [] } : changes.shown();
    const { parts, news, hasWords, hasChanged, hasRemoved } = shown;
    const { departures } = seen;
    const isPager = PAGERS.test(control.kind);
    last.hasChanged = hasChanged;
    planAnotherTurn(last, shown);
    const mayBeATab = !control.opener && hasRemoved && /^(button|menu|switch)$/.test(rank);
    const isAnotherView = hasWords && (control.kind === "tab" || mayBeATab);
    for (const other of controls.values()) {
      const isOfAPager = /^(next|number)$/.test(other.kind);
      if (isAnotherView && PAGERS.test(other.kind) && !other.isGivenUp && !other.isEndless) {
        Object.assign(other, { isDone: false, turns: 0 }); // It may now turn another list.
      } else if (control.isEndless && isOfAPager && other.place === control.place) {
        other.isDone = true;
      } else if (control.option && other.element === control.element) {
        other.isDone ||= departures.some((each) => each.form); // Each choice sends that form.
      }
    }
    const hasReplaced = hasRemoved && rank !== "last" && (isPager ? news.length > 0 : hasWords);
    const mayDiffer = last.hasLeft || hasReplaced || shown.hasNewTree;
    const mayFlip = hasChanged || SCREENS.test(control.kind);
    if (mayDiffer || (mayFlip && finder.hasAnyFlipped())) scan(control, hasReplaced);
    if (control.isEndless || control.isGivenUp) {
      const successors = [...present].filter((each) => each.since === presses);
      for (const each of successors) each.isDone ||= PAGERS.test(each.kind);
    }
    const links = departures.filter((each) => !each.form).map((each) => each.url);
    const sendsAForm = !control.option && links.length < departures.length;
    const isEndless = Boolean(control.isEndless);
    const goesOn = last.goesOn || timers.longest() > LONGEST_WAIT;
    const isUnfinished = control.isGivenUp || goesOn || sendsAForm || seen.sockets.length > 0;
    return { parts, news, links, isEndless, isUnfinished };
  }

  // Those that were held back, or were gone before their turn.
  function unpressed(isSiteWide) {
    const isPassing = ({ kind, rank, place, wasPressed }) =>
      kind === "number" ? wasPressed || turned.has(place) : PAGERS.test(kind) || rank === "last";
    return [...new Set(controls.values())]
      .filter((each) => isDue(each) && each.isSiteWide === isSiteWide && each.rank !== "box")
      .filter((each) => !each.isGuess)
      .filter((each) => present.has(each) || !isPassing(each))
      .map(described);
  }

  // What a script could tell this page from others by: its elements' data, and their names.
  function makeUp() {
    const [data, written] = [new Set(), new Set()];
    for (const element of document.querySelectorAll("body, body *")) {
      written.add(element.localName);
      for (const name of element.getAttributeNames()) {
        if (name === "class" || name === "id") written.add(element.getAttribute(name));
        else if (name.startsWith("data-")) data.add(`${name}=${element.getAttribute(name)}`);
      }
    }
    const names = new Set([...written].join(" ").split(/\s+/));
    return { data: [...data].sort(), names: [...names].sort() };
  }

  function described({ kind, label, opener }) {
    return { kind, label, opener: opener ? described(opener) : null };
  }

  return {
    // Null if there is nothing to press. Otherwise, as `Controls` in tab.py.
    begin() {
      const holdBack = (event) => {
        event.preventDefault();
        event.stopImmediatePropagation();
        seen.departures.push({ form: true });
      };
      scan(null, false);
      if (!present.size) return null;
      for (const root of [window, ...allRoots()]) root.addEventListener("submit", holdBack, true);
      window.open = (url) => (url && seen.departures.push({ url: String(url) }), null);
      const attributes = ({ element }) =>
        [...element.attributes].filter((each) => !/^(id|class|aria-.*)$/.test(each.name));
      const siteWide = [...present].filter((control) => control.isSiteWide);
      const parts = siteWide.map((each) => [each.label, attributes(each).map((a) => a.value)]);
      const sought = lookups.take();
      const around = siteWide.length ? JSON.stringify({ parts, sought, ...makeUp() }) : "";
      return { hasOwn: siteWide.length < present.size, around };
    },
    // Either `wait`, or what the last press has `shown` and the `next` control to be pressed.
    step(isSiteWide, mayGoOn, mayWait) {
      if (last && mayWait) {
        // A worker may never answer, so only the rest is waited for without end.
        const isWorking = owed.size > 0 || (working.size > 0 && last.looks++ < MOST_LOOKS);
        const wait = isWorking ? 1 : timeNeeded();
        if (wait) return { wait, working: isWorking };
      }
      if (last && !last.hasLeft && (last.hasLeft = leaveOtherPage()) && mayWait) {
        return { wait: 2 * QUIET, working: false };
      }
      const shown = last && conclude();
      const control = mayGoOn && choose(isSiteWide);
      if (control) return { shown, next: described(control), milliseconds: press(control) };
      last = null;
      changes.forget();
      const left = { unpressed: unpressed(isSiteWide), loaded: loadedUrls() };
      const phone = [...controls.values()].find((each) => each.kind === "phone");
      const hasDecidedByWidth = phone?.isSiteWide === isSiteWide && screen.hasDecidedOnce();
      const hasLookedInside = lookups.take().length > 0;
      return { shown, next: null, hasDecidedByWidth, hasLookedInside, ...left };
    },
  };
}
