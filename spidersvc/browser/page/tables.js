// Finds the rows that a table or list holds back, as when it shows ten at a time.
// Returns a function that gives their HTML, and tells whether they may have links that it lacks.
function heldBackWatch() {
  const LEAST_SHOWN = 5;
  const CELLS = "td, [role=cell], [role=gridcell]";

  // Rows in the markup: a script takes them all out, and puts a few back.
  const takenFrom = new Map();
  new MutationObserver((changes) => {
    for (const { target, removedNodes } of changes) {
      for (const node of removedNodes) {
        if (node.localName !== "tr" && node.localName !== "li") continue;
        takenFrom.set(target, (takenFrom.get(target) ?? new Set()).add(node));
      }
    }
  }).observe(document, { subtree: true, childList: true });

  function* rowsLeftOut() {
    for (const rows of takenFrom.values()) {
      const out = [...rows].filter((row) => !row.isConnected);
      if (rows.size - out.length >= LEAST_SHOWN) yield* out.map(htmlOf);
    }
  }

  // Rows in JSON: a table's cells show a field of some of the records, and not of the others.
  const lists = [];
  function noteLists(value, depth = 0) {
    if (!value || typeof value !== "object" || depth > 3 || lists.length > 200) return;
    if (Array.isArray(value) && value.length > LEAST_SHOWN) lists.push([...value]);
    else for (const inner of Object.values(value)) noteLists(inner, depth + 1);
  }
  after(JSON, "parse", (value) => noteLists(value));
  after(Response.prototype, "json", (promise) => promise.then(noteLists, () => {}));

  function* recordsLeftOut() {
    const cells = lists.length ? document.querySelectorAll(CELLS) : [];
    const shown = new Set([...cells].map((cell) => cell.textContent.trim()));
    for (const records of shown.size ? lists : []) {
      for (const field of Object.keys(records[0] ?? {})) {
        const values = records.map((record) => record?.[field]);
        const texts = new Set(values.filter((value) => typeof value === "string"));
        const out = [...texts].filter((text) => !shown.has(text.trim()));
        if (texts.size - out.length >= LEAST_SHOWN) yield* out.map((text) => htmlOf(new Text(text)));
      }
    }
  }

  return () => {
    const records = [...recordsLeftOut()];
    const link = "a[href]:not([href^='#'], [href^='mailto:'], [href^='tel:'])";
    const hidesLinks = records.length > 0 && Boolean(document.querySelector(`:is(${CELLS}) ${link}`));
    return { rows: [...rowsLeftOut(), ...records], hidesLinks };
  };
}
