// What the other files share. It runs first, so these are the browser's own timers.
const FRAME = 50; // milliseconds
const { setTimeout, clearTimeout, setInterval, scrollTo } = window;
const now = performance.now.bind(performance);
const cookies = () => (origin === "null" ? [] : document.cookie.split("; ").filter(Boolean));

const loadedUrls = () => performance.getEntriesByType("resource").map(({ name }) => name);
const squeezed = (text) => text.replace(/\s+/g, " ").trim();
const parentOf = (node) => node.parentElement ?? node.parentNode?.host;

const shadowRoots = new WeakMap(); // by host, closed ones too

// `top` and the shadow roots within it.
function allRoots(top = document) {
  const roots = [top];
  const own = shadowRoots.get(top) ?? top.shadowRoot;
  if (own) roots.push(own);
  for (const root of roots) {
    for (const element of root.querySelectorAll("*")) {
      const inner = element.shadowRoot ?? shadowRoots.get(element);
      if (inner) roots.push(inner);
    }
  }
  return roots;
}

// Call `note` with the result of each call of a method, its `this` and its arguments.
function after(owner, name, note) {
  const original = owner[name];
  owner[name] = function (...given) {
    const result = original.apply(this, given);
    note(result, this, given);
    return result;
  };
}

function afterNew(name, note) {
  window[name] = new Proxy(window[name], {
    construct(...given) {
      const made = Reflect.construct(...given);
      note(made);
      return made;
    },
  });
}
