// A visitor who moves the mouse, scrolls to the end of the page, and on when it grows.
function visit(observers, removals) {
  // Some sites hold all their scripts back until the mouse moves, and ignore its first move.
  let moves = 0;
  function moveMouse() {
    if (moves === 3) return;
    const where = { bubbles: true, clientX: 600 + ++moves, clientY: 400 };
    for (const name of ["mouseover", "mousemove"]) {
      document.body?.dispatchEvent(new MouseEvent(name, where));
    }
  }

  const tried = new WeakSet();
  let reached = 0;
  let isScrolling = false;
  setInterval(() => {
    if (document.readyState === "complete") {
      removals.start();
      moveMouse();
    }
    endAnimations();
    const height = document.scrollingElement?.scrollHeight ?? 0;
    let step = 0;
    if (document.readyState === "complete" && reached + innerHeight < height) {
      step = Math.min(Math.max(innerHeight, height / 40), height - innerHeight - reached);
      scrollTo({ top: (reached += step), behavior: "instant" });
      for (const name of ["scroll", "scrollend"]) {
        document.dispatchEvent(new Event(name, { bubbles: true }));
      }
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
    isScrolling = step > 0;
  }, 2 * FRAME);

  return {
    isScrolling: () => isScrolling,
    // What a press has put on the page may wait until it is in view, so scroll on from there.
    lookAgain(element) {
      if (!observers.size) return false;
      reached = Math.max(0, Math.min(reached, scrollY + element.getBoundingClientRect().top));
      scrollTo({ top: reached, behavior: "instant" });
      return true;
    },
  };
}
