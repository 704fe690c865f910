// Notes what the page's scripts look up in its content. What a site-wide control shows may depend
// on that, and is then no guide to other pages.
function lookupWatch(isContent) {
  const found = new Set();

  function note(result, _, [sought]) {
    let count = 0;
    for (const each of result instanceof Element ? [result] : (result ?? [])) {
      if (isContent(each) && ++count === 2) break;
    }
    const sign = count && `${sought} ${count}`;
    // Only the page's own code has an address.
    if (sign && !found.has(sign) && /https?:\/\//.test(new Error().stack)) found.add(sign);
  }
  after(Document.prototype, "getElementById", note);
  for (const { prototype } of [Document, Element]) {
    for (const name of ["querySelector", "querySelectorAll"]) after(prototype, name, note);
    for (const name of ["ClassName", "TagName"]) after(prototype, `getElementsBy${name}`, note);
  }

  return {
    // Those since the last call: what was sought, and whether there was one of it or more.
    take() {
      const signs = [...found].sort();
      found.clear();
      return signs;
    },
  };
}
