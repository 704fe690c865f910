// Does to a control what a visitor's mouse or keys would. For a panel, tells whether it has moved.
function operate({ element, kind, option, targets, arrows }, toTheEnd) {
  const PANEL_HEIGHT = 600;
  if (kind === "panel") {
    // Stylesheets are not loaded, so it may lack the height that gives it a scroll bar.
    if (element.scrollHeight <= element.clientHeight) {
      Object.assign(element.style, { maxHeight: `${PANEL_HEIGHT}px`, overflow: "auto" });
    }
    const before = element.scrollTop;
    const top = toTheEnd ? element.scrollHeight : before + element.clientHeight;
    element.scrollTo({ top, behavior: "instant" });
    element.dispatchEvent(new Event("scroll"));
    return element.scrollTop > before;
  }
  const how = { bubbles: true, cancelable: true, composed: true, view: window, detail: 1 };
  // Nothing is pressed for these, but the page is told what it is waiting to hear.
  const told = {
    animation: ["animationend", "transitionend"],
    double: ["dblclick"],
    focus: ["focus", "focusin"],
    wait: ["mouseleave"],
  }[kind];
  if (told) {
    for (const name of told) element.dispatchEvent(new MouseEvent(name, how));
    return false;
  }
  if (kind === "arrows" || kind === "keys") {
    pressArrow(element, how, arrows?.[0]);
    return false;
  }
  if (option) {
    option.selected = true;
    for (const name of ["input", "change"]) element.dispatchEvent(new Event(name, how));
    const next = element.nextElementSibling;
    if (/^\s*(go|show|view)\s*$/i.test(next?.value || next?.textContent)) next.click();
    return false;
  }
  // A script may change the page between two of these, and expect to hear the second there.
  const mouse = { ...how, pointerId: 1, pointerType: "mouse", isPrimary: true, pressure: 0.5 };
  const send = (names, target) => {
    for (const name of names.split(" ")) {
      target.dispatchEvent(new PointerEvent(name, { ...mouse, bubbles: !/enter$|focus$/.test(name) }));
    }
  };
  const OVER = "pointerover pointerenter mouseover mouseenter mousemove";
  if (kind === "pointing") {
    // A script that waits for the mouse to rest would call off each timer but the last.
    const { clearTimeout: theirs } = window;
    window.clearTimeout = () => {};
    for (const each of targets) send(each.tabIndex < 0 ? OVER : `${OVER} focus focusin`, each);
    window.clearTimeout = theirs;
    return false;
  }
  const moves = [OVER];
  if (kind !== "hover") moves.push("pointerdown mousedown focus focusin", "pointerup mouseup click");
  moves.forEach((names, turn) => setTimeout(() => send(names, element), turn * FRAME));
  return false;
}

// Moves on by one item. Some tabs open as they get the focus, and others only on Enter.
function pressArrow(box, how, arrow) {
  const CODES = { Enter: 13, ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40 };
  const focused = () => box.getRootNode().activeElement;
  const send = (key) => {
    const keyCode = CODES[key];
    const target = box.contains(focused()) ? focused() : box;
    for (const name of ["keydown", "keyup"]) {
      target.dispatchEvent(new KeyboardEvent(name, { ...how, key, code: key, keyCode, which: keyCode }));
    }
  };
  if (box === document.documentElement) focused()?.blur();
  else if (!box.contains(focused())) {
    const first = ["[aria-selected=true]", "[tabindex='0']", "[role=tab]"].map((s) => box.querySelector(s));
    (first.find(Boolean) ?? box).focus({ preventScroll: true });
  }
  const isUpright = box.matches("[aria-orientation=vertical], [role=menu], [role=tree]");
  send(arrow ?? (isUpright ? "ArrowDown" : "ArrowRight"));
  if (box.role === "tablist") setTimeout(() => send("Enter"), FRAME);
}
