// Does to a control what a visitor's mouse would. For a panel, tells whether it has moved.
function operate({ element, kind, option }, toTheEnd) {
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
    wait: ["mouseleave"],
  }[kind];
  if (told) {
    for (const name of told) element.dispatchEvent(new MouseEvent(name, how));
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
  const moves = ["pointerover pointerenter mouseover mouseenter"];
  if (kind !== "hover") moves.push("pointerdown mousedown", "pointerup mouseup click");
  moves.forEach((names, turn) => {
    const events = names.split(" ").map((name) => {
      return new PointerEvent(name, { ...mouse, bubbles: !name.endsWith("enter") });
    });
    setTimeout(() => events.forEach((event) => element.dispatchEvent(event)), turn * FRAME);
  });
  return false;
}
