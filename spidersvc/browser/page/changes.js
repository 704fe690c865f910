// Collects the parts of the page that a press adds or changes, as HTML for content/html/opened.py.
function changeWatch() {
  const INLINE = /^(a|abbr|b|bdi|cite|code|em|font|i|mark|q|s|small|span|strong|su[bp]|time|u)$/;
  const UNSEEN = "head, script, style, noscript, template";
  const SHOWING = ["href", "src", "alt", "title"];
  // A state that lasts no longer than this is one that nobody gets to read.
  const A_GLANCE = 200; // milliseconds

  const known = new Set();
  const knownWords = new Set();
  const lastTexts = new WeakMap();
  const changed = new Set();
  let shown = null;
  let glance = null;

  function blank() {
    const signs = { hasWords: false, hasChanged: false, hasRemoved: false, hasNewTree: false };
    return { parts: [], news: [], lastNews: -Infinity, growth: 0, ...signs };
  }

  // The element that has all of a node's sentences.
  function blockOf(node) {
    let block = node instanceof Element ? node : (node.parentElement ?? node.parentNode?.host);
    while (block && INLINE.test(block.localName) && block.parentElement) {
      if (block.parentElement === document.body) break;
      block = block.parentElement;
    }
    return block;
  }

  // The text of each block inside an element, and the addresses of its links and pictures.
  function linesOf(element) {
    const texts = new Map();
    const addresses = [];
    for (const root of allRoots(element)) {
      const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT);
      for (let node = root; node; node = walker.nextNode()) {
        if (node instanceof Element) {
          addresses.push(...SHOWING.map((name) => node.getAttribute(name)));
        } else if (node instanceof Text && !node.parentElement?.matches(UNSEEN)) {
          texts.set(blockOf(node), (texts.get(blockOf(node)) ?? "") + node.data);
        }
      }
    }
    // Of a block that has only grown, what was added tells whether the press has brought news.
    const lines = [...texts].map(([block, text]) => {
      const earlier = lastTexts.get(block) ?? "";
      lastTexts.set(block, text);
      return squeezed(text.startsWith(earlier) ? text.slice(earlier.length) : text);
    });
    return [...lines, ...addresses].filter(Boolean);
  }

  function startTag(element, name, isKept) {
    const escaped = (text) => text.replace(/["&]/g, (c) => `&#${c.charCodeAt()};`);
    const kept = [...element.attributes].filter((each) => isKept(each.name));
    return `<${name}${kept.map((each) => ` ${each.name}="${escaped(each.value)}"`).join("")}>`;
  }

  // It goes inside empty copies of its ancestors, so that `select` and `skip` work on it.
  function inPlace(element) {
    const name = /^(body|html)$/.test(element.localName) ? "div" : element.localName;
    const inside = element.getHTML({ shadowRoots: allRoots(element).slice(1) });
    let html = `${startTag(element, name, () => true)}${inside}</${name}>`;
    for (let each = parentOf(element); each && each !== document.body; each = parentOf(each)) {
      const shell = /^(a|form|html)$/.test(each.localName) ? "div" : each.localName;
      html = `${startTag(each, shell, (n) => /^(id|class|role|data-.*)$/.test(n))}${html}</${shell}>`;
    }
    return html.toWellFormed();
  }

  function look() {
    clearTimeout(glance);
    glance = null;
    const blocks = new Set([...changed].filter((node) => node.isConnected).map(blockOf));
    changed.clear();
    for (const block of blocks) {
      let outer = block && parentOf(block);
      while (outer && !blocks.has(outer)) outer = parentOf(outer);
      if (!block || outer || block.closest(UNSEEN)) continue;
      const news = linesOf(block).filter((line) => !known.has(line));
      if (!news.length) continue;
      for (const line of news) {
        const words = line.replace(/\d+/g, "");
        shown.hasWords ||= !knownWords.has(words);
        known.add(line);
        knownWords.add(words);
        shown.news.push(line);
      }
      shown.parts.push(inPlace(block));
      shown.lastNews = now();
    }
  }

  const observer = new MutationObserver((changes) => {
    shown.hasChanged = true;
    for (const { type, target, addedNodes, removedNodes, attributeName } of changes) {
      shown.hasRemoved ||= removedNodes.length > 0 || type === "characterData";
      const [added, removed] = [addedNodes, removedNodes].map(
        (nodes) => [...nodes].filter((node) => node instanceof Element).length,
      );
      shown.hasNewTree ||= added + removed > 0;
      shown.growth += added - removed;
      if (type === "childList") for (const node of addedNodes) changed.add(node);
      else if (type === "characterData" || SHOWING.includes(attributeName)) changed.add(target);
    }
    if (changed.size) glance ??= setTimeout(look, A_GLANCE);
  });
  const all = { subtree: true, childList: true, characterData: true, attributes: true };

  return {
    // Call this before each press, since the last one may have added shadow roots.
    start() {
      if (!shown || shown.hasNewTree) for (const root of allRoots()) observer.observe(root, all);
      shown = blank();
    },
    shown() {
      look();
      return shown;
    },
    forget() {
      known.clear();
      knownWords.clear();
    },
  };
}
