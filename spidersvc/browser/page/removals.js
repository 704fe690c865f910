// Collects the links that were on the page and are taken away again, as by a slide show.
function removalWatch(working) {
  const MOST_GONE = 1_000_000; // characters
  const gone = new Set();
  let goneSize = 0;
  const removals = new MutationObserver((changes) => {
    for (const node of changes.flatMap(({ removedNodes }) => [...removedNodes])) {
      if (goneSize > MOST_GONE) return removals.disconnect();
      if (node.nodeType !== Node.ELEMENT_NODE) continue;
      for (const link of node.matches("a[href]") ? [node] : node.querySelectorAll("a[href]")) {
        if (!gone.has(link.outerHTML)) goneSize += link.outerHTML.length;
        gone.add(link.outerHTML);
      }
    }
  });

  // What the page's first work replaces is only a placeholder, which nobody gets to follow.
  let watching = false;
  function start() {
    if (watching || working.size) return;
    watching = true;
    removals.observe(document, { subtree: true, childList: true });
  }

  return { gone, start, stop: () => removals.disconnect() };
}
