// Finds what a visitor can press, choose from or scroll.
// `age` matches a question about the visitor's age.
function controlFinder(age, timers, screen) {
  const BUTTONS = `button, summary, input:is([type=button], [type=radio], [type=checkbox]),
    [role=button], [role=tab], [role^=menuitem], [role=option], [role=radio], [role=treeitem],
    [aria-expanded], [aria-haspopup], [data-toggle], [data-bs-toggle], [hx-get], [data-hx-get],
    a[href="#"], a[href="#!"], a[href^="javascript:" i]`;
  // A script may listen for these on the whole document, where we cannot see what it waits for.
  const LIKE_BUTTONS = `[data-tab], [data-target], [data-modal], [data-action], [data-href],
    [tabindex="0"], [style*=pointer], .tab, .btn, .button, [class$=-tab], [class$=toggle],
    [class$=trigger], .accordion-header, .accordion-title`;
  const LOOKS_FOR = /\.(?:closest|matches)\(\s*["'`](.+?)["'`]\s*\)|\.contains\(["'`]([\w-]+)/g;
  const TYPED = "textarea, input:not([type=button], [type=radio], [type=checkbox])";
  // A table's headings only sort it.
  const NEVER = `html, body, form, label[for], video, audio, iframe, option, ${TYPED}, thead *,
    :disabled, :disabled *, [aria-disabled=true], .disabled, .disabled > *, [contenteditable],
    [role=tabpanel], button[aria-hidden=true]`;
  const TABS = "[role=tab], [data-toggle=tab], [data-bs-toggle=tab], [data-bs-toggle=pill]";
  // Arrow keys move through the first, and change a value in the second.
  const KEYED = "[role=tablist], [role=menu], [role=menubar], [role=tree], [role=toolbar]";
  const SET_BY_KEYS = `input, textarea, select, [contenteditable], [role=slider], [role=spinbutton],
    [role=radiogroup], [role=listbox], [role=combobox]`;
  const OPENERS = "summary, [aria-expanded], [aria-haspopup]";
  const SURROUNDINGS = `header, footer, nav, aside,
    [role=banner], [role=contentinfo], [role=navigation]`;
  const MORE = /\b(more|older|(show|see|view|load) all|mehr|weitere|plus|más|altri|meer|mais)\b/i;
  const NEXT = /^(go to )?(next|weiter|nächste|suivant|siguiente|volgende)|^[›>→»]$/i;
  const AGREES = /^(i )?(accept|agree|allow|consent)\b|akzeptieren|zustimmen|accepter?\b|^ac+e[pt]t/i;
  const BANNER = /cookie|consent|gdpr|age-?(gate|verif)/i;
  const CONSENT = /consent|(us(e|es|ing)|accept|allow|verwende\w*|utili[sz]\w*) .{0,30}cookie/i;
  const A_BANNER = 600; // characters

  // For an element or the document: the events that it has listeners for, and those for clicks.
  const heard = new WeakMap();
  const clickListeners = new WeakMap();
  const listen = EventTarget.prototype.addEventListener;
  EventTarget.prototype.addEventListener = function (type, listener, options) {
    const host = this instanceof Node ? this : document;
    for (const each of this instanceof Node ? [this] : [document, window]) {
      heard.set(each, (heard.get(each) ?? new Set()).add(type));
    }
    if (type === "click") clickListeners.set(host, [...(clickListeners.get(host) ?? []), listener]);
    return listen.call(this, type, listener, options);
  };
  // React listens for every event at its root, which is no control, and looks up each handler.
  // Svelte and Solid keep their handlers in properties of their own too.
  function hears(element, ...names) {
    const [types, keys] = [heard.get(element), Object.keys(element)];
    if (types?.has("paste")) return false;
    const props = keys.length && element[keys.find((key) => key.startsWith("__reactProps"))];
    return names.some((name) => {
      const type = name.toLowerCase();
      if (types?.has(type) || element[`on${type}`]) return true;
      return keys.length && (element[`__${type}`] || element[`$$${type}`] || props?.[`on${name}`]);
    });
  }
  const hearsPress = (element) => hears(element, "Click", "MouseDown", "PointerDown");
  const hearsTwoClicks = (element) => hears(element, "DblClick", "DoubleClick");
  const hearsHover = (element) =>
    hears(element, "MouseEnter", "MouseOver", "MouseMove", "PointerEnter", "PointerOver");
  const hearsFocus = (element) => hears(element, "Focus", "FocusIn");
  const hearsKeys = (element) => hears(element, "KeyDown", "KeyUp");
  // A quick test, which most elements fail.
  const mayHear = (element) =>
    heard.has(element) ||
    element.onclick ||
    element.ondblclick ||
    element.onmousedown ||
    element.onmouseenter ||
    element.onmouseover ||
    element.onpointerenter ||
    element.onpointerover ||
    element.onfocus ||
    element.onkeydown ||
    element.onkeyup ||
    element.onscroll ||
    Object.keys(element).length > 0;

  function matching(root, selector) {
    try {
      return root.querySelectorAll(selector);
    } catch {
      return []; // jQuery has selectors of its own.
    }
  }

  function rulesOf(sheet) {
    try {
      return sheet.cssRules;
    } catch {
      return []; // It has failed to load.
    }
  }

  function* underAHand(root) {
    for (const sheet of root.styleSheets) {
      const source = sheet.ownerNode.textContent;
      if (sheet.href && !sheet.href.startsWith(`${origin}/`)) continue;
      if (source && !source.includes("pointer")) continue;
      for (const rule of rulesOf(sheet)) {
        if (rule.style?.cursor === "pointer") yield* matching(root, rule.selectorText);
      }
    }
  }

  // What a listener on `host` may be there for.
  function* servedBy(host) {
    for (const { selector } of window.jQuery?._data?.(host, "events")?.click ?? []) {
      if (selector) yield* matching(host, selector);
    }
    for (const listener of [host.onclick, ...(clickListeners.get(host) ?? [])]) {
      const code = typeof listener === "function" ? String(listener) : "";
      for (const [, selector, name] of code.matchAll(LOOKS_FOR)) {
        yield* matching(host, selector ?? `.${name}`);
      }
    }
    const [first, second] = host.children;
    const isList = host instanceof Element && heard.has(host) && second && first.localName === second.localName;
    if (isList && !host.matches(BUTTONS) && !host.querySelector(`a, ${BUTTONS}`)) {
      yield* host.children;
    }
  }

  // The crawl follows it, or it only jumps within the page.
  function isPlainLink(element) {
    const link = element.closest("a[href]");
    if (!link || link.matches(BUTTONS)) return false;
    const href = link.getAttribute("href");
    if (/^(#(?![/!])|$)/.test(href)) return link !== element && hearsPress(link);
    // A script may show in place what the same page with another query would show.
    const isHere = link.pathname === location.pathname && link.search && link.host === location.host;
    return !(isHere && link === element && hearsPress(link) && MORE.test(link.textContent));
  }

  // It would send a form, or fill one in, unless its own script has other plans.
  const isOfAForm = (element) =>
    element.form && /^(submit|reset|radio|checkbox)$/.test(element.type);

  function labelOf(element) {
    const named = (each) => each?.getAttribute("aria-label") || each?.getAttribute("title");
    const text = squeezed(element.labels?.[0]?.textContent ?? element.textContent);
    const picture = element.querySelector("[alt]")?.getAttribute("alt");
    const other = named(element) || picture || named(element.firstElementChild);
    const label = /[\p{L}\d]/u.test(text) ? text : other || text || element.getAttribute("value");
    return squeezed(label ?? "").slice(0, 60).toWellFormed();
  }

  function kindOf(element, label) {
    if (element.matches(TABS)) return "tab";
    if (isOfAForm(element)) return "switch";
    if (element.matches("input, [aria-pressed], [aria-checked], [role=switch]")) return "switch";
    if (element.matches(OPENERS)) {
      return element.getAttribute("aria-haspopup") === "dialog" ? "dialog" : "disclosure";
    }
    if (/^(page )?\d+$/i.test(label)) return "number";
    if (NEXT.test(label) || element.matches("[rel=next], .next, [class$=-next]")) return "next";
    return label.length < 40 && MORE.test(label) ? "more" : "button";
  }

  // Where it is in the tree, which stays the same when a script builds that part anew.
  function pathOf(element) {
    let path = "";
    for (let each = element; each; each = parentOf(each)) {
      const twins = [...(each.parentNode?.children ?? [])].filter((e) => e.tagName === each.tagName);
      path += `${each.localName}${twins.indexOf(each)}<`;
    }
    return path;
  }

  function describe(element, textOf) {
    const label = labelOf(element);
    const kind = kindOf(element, label);
    // The text around it tells one "Details" button from another.
    let around = null;
    let asks = AGREES.test(label);
    for (let each = parentOf(element); each; each = parentOf(each)) {
      const text = textOf(each);
      const isFirst = around === null && text.length > textOf(element).length;
      if (isFirst) around = text.slice(0, 100);
      if (text.length > A_BANNER) break;
      const isNamed = each !== document.body && BANNER.test(`${each.id} ${each.className}`);
      const isQuestion = kind === "button" && (age.test(text) || CONSENT.test(text));
      asks ||= isNamed || (isQuestion && each.querySelectorAll(`a, ${BUTTONS}`).length <= 5);
    }
    if (kind !== "next" && kind !== "number") return { element, label, kind, asks, place: around };
    const place = pathOf(element.closest("ul, nav, [class*=pagi]") ?? parentOf(element));
    return { element, label, kind, asks, place };
  }

  function* choicesOf(element) {
    if (element.form?.querySelector(TYPED) && !hears(element, "Change")) return;
    const place = pathOf(element);
    for (const option of element.options) {
      if (!option.value || option.disabled) continue;
      yield { element, option, label: labelOf(option), kind: "menu", place };
    }
  }

  function pressesOf(element, textOf) {
    const [isButton, isHeard] = [element.matches(BUTTONS), hearsPress(element)];
    if (isPlainLink(element) || (isOfAForm(element) && !isHeard)) return [];
    if (element.localName === "select") return choicesOf(element);
    if (isButton) return [describe(element, textOf)];
    // A box around controls may hear a press, but is seldom there to be pressed.
    const isBox = element.querySelector(`a[href], ${BUTTONS}`);
    if (element.closest("button, summary") || (isBox && !isHeard)) return [];
    const isGuess = Boolean(isBox || !isHeard);
    return [{ ...describe(element, textOf), isGuess, ...(isBox && { kind: "box" }) }];
  }

  const unlabelled = (element, kind) =>
    ({ element, kind, label: "", place: pathOf(element), isGuess: true, isUnlabelled: true });

  // One for each group of tabs or the like, and for each other box that listens for keys.
  function* keysIn(root, hearing) {
    const listening = [...hearing].filter(hearsKeys).map((each) => each.closest(KEYED) ?? each);
    for (const element of new Set([...root.querySelectorAll("[role=tablist]"), ...listening])) {
      if (element.closest(SET_BY_KEYS) || element.matches(`a, ${BUTTONS}`)) continue;
      if (!element.checkVisibility()) continue;
      const stops = element.querySelectorAll("[role=tab], [tabindex='-1']").length;
      yield { ...unlabelled(element, element.role === "tablist" ? "arrows" : "keys"), stops };
    }
  }

  // What stands before the content, such as a link that skips to it, belongs with the header.
  const mains = document.getElementsByTagName("main");
  const isAround = (element) =>
    element.closest(SURROUNDINGS)?.closest("main, article") === null ||
    mains[0]?.compareDocumentPosition(element) === Node.DOCUMENT_POSITION_PRECEDING;
  const isContent = (element) =>
    mains[0]?.contains(element) ?? (document.body?.contains(element.parentNode) && !isAround(element));

  // Stylesheets are not loaded, but the page's own styles may keep a control for phones.
  const mayHideByWidth = () =>
    [...wasReady.keys()].some((each) => !isAround(each) && !each.checkVisibility()) &&
    [...document.querySelectorAll("style")].some((each) => /@media[^{]*width/.test(each.textContent));

  // What the page as a whole waits for.
  function ofThePage(pointedAt) {
    const top = document.documentElement;
    const anyHears = (...names) => [window, document, top].some((each) => hears(each, ...names));
    const hides = mayHideByWidth();
    const adapts = hides || screen.matters() || anyHears("Resize", "OrientationChange");
    const kinds = {
      // Some pages have an offer for a visitor who stays for long, or moves the mouse to leave.
      wait: timers.hasLate() || anyHears("MouseLeave"),
      keys: anyHears("KeyDown", "KeyUp"),
      phone: adapts,
      desktop: adapts,
    };
    const due = Object.keys(kinds).filter((kind) => kinds[kind]);
    const isDelegated = anyHears("MouseOver", "MouseEnter", "PointerOver", "Focus", "FocusIn");
    const inside = (isDelegated ? [top] : pointedAt).flatMap((e) => [e, ...e.querySelectorAll("*")]);
    const parts = Map.groupBy(new Set(inside.filter((each) => each.hasAttributes())), isAround);
    const sweeps = [...parts].map(([isSiteWide, targets]) => {
      return { ...unlabelled(top, "pointing"), place: isSiteWide, isSiteWide, targets };
    });
    // A theme's scripts listen for keys and for the width on every page, as they do for its menu.
    const isSiteWide = (kind) => kind === "keys" || (kind !== "wait" && !hides);
    const whole = due.map((kind) => ({ ...unlabelled(top, kind), isSiteWide: isSiteWide(kind) }));
    return [...whole, ...sweeps];
  }

  const isReady = (element) => !element.matches(NEVER) && element.checkVisibility();
  const wasReady = new Map();

  function find() {
    wasReady.clear();
    const texts = new Map();
    const textOf = (element) =>
      texts.get(element) ?? texts.set(element, squeezed(element.textContent)).get(element);
    const controls = [];
    const pointedAt = []; // These are too many for a press each.
    for (const root of allRoots()) {
      const all = [...root.querySelectorAll("*")];
      const hearing = new Set(all.filter(mayHear));
      const listening = [...hearing].filter(hearsPress);
      const pressable = new Set([
        ...root.querySelectorAll(`${BUTTONS}, ${LIKE_BUTTONS}, select`),
        ...listening,
        ...[root, ...listening].flatMap((host) => [...servedBy(host)]),
        ...underAHand(root),
      ]);
      controls.push(...keysIn(root, hearing));
      for (const element of all) {
        if (!hearing.has(element) && !pressable.has(element)) continue;
        const scrolls = hears(element, "Scroll");
        const [feelsMouse, feelsFocus] = [hearsHover(element), hearsFocus(element)];
        const isPassed = element.closest("a[href], svg") || element.firstElementChild;
        if (isPassed && (feelsMouse || feelsFocus)) pointedAt.push(element);
        const isAlone = !pressable.has(element) && !element.closest("a[href], svg");
        const takesFocus = feelsFocus && element.tabIndex >= 0 && (isAlone || element.matches(TYPED));
        if (takesFocus && element.checkVisibility()) {
          const label = labelOf(element) || element.getAttribute("name") || element.localName;
          controls.push({ ...describe(element, textOf), label, kind: "focus", isGuess: true });
        }
        const hovers = feelsMouse && isAlone;
        const animates = hears(element, "AnimationEnd", "TransitionEnd");
        const isDouble = hearsTwoClicks(element);
        if (!(scrolls || hovers || animates || isDouble || pressable.has(element))) continue;
        if (!wasReady.set(element, isReady(element)).get(element)) continue;
        if (scrolls) controls.push({ ...unlabelled(element, "panel"), isGuess: false });
        if (animates) controls.push(unlabelled(element, "animation"));
        if (isDouble && !element.closest("a[href]")) {
          controls.push({ ...describe(element, textOf), kind: "double", isGuess: true });
        }
        if (hovers) controls.push({ ...describe(element, textOf), kind: "hover", isGuess: true });
        if (pressable.has(element)) controls.push(...pressesOf(element, textOf));
      }
    }
    controls.push(...ofThePage(pointedAt));
    for (const control of controls) {
      const isOfContent = /^(tab|arrows|next|number|more)$/.test(control.kind);
      control.isSiteWide ??= isAround(control.element) && !isOfContent;
    }
    return controls;
  }

  // Whether a control has been shown, hidden, enabled or disabled since. This is far quicker.
  const hasAnyFlipped = () => [...wasReady].some(([element, was]) => isReady(element) !== was);

  return { find, hasAnyFlipped, isContent };
}
