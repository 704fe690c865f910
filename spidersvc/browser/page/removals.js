// Collects what was on the page and is taken away again: a slide, a notice, rows scrolled past.
function removalWatch(working) {
  const MOST_GONE = 1_000_000; // characters
  const gone = new Set();
  let goneSize = 0;
  const removals = new MutationObserver((changes) => {
    for (const { target, oldValue, removedNodes } of changes) {
      if (goneSize > MOST_GONE) return removals.disconnect();
      if (/^(script|style|head|title)$/.test(target.localName ?? target.parentNode?.localName)) {
        continue;
      }
      const texts = [...removedNodes].filter((node) => node.nodeType !== Node.COMMENT_NODE);
      const html = [...texts, new Text(oldValue ?? "")].map(htmlOf).join("");
      if (!html.trim() || gone.has(html)) continue;
      gone.add(html);
      goneSize += html.length;
    }
  });

  // What the page's first work replaces is only a placeholder, which nobody gets to read.
  let watching = false;
  function start() {
    if (watching || working.size) return;
    watching = true;
    removals.observe(document, { subtree: true, childList: true, characterDataOldValue: true });
  }

  return { gone, start, stop: () => removals.disconnect() };
}
