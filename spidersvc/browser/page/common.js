// What the other files share. It runs first, so these are the browser's own timers.
const FRAME = 50; // milliseconds
const { setTimeout, clearTimeout, setInterval, scrollTo } = window;
const now = performance.now.bind(performance);
const cookies = () => (origin === "null" ? [] : document.cookie.split("; ").filter(Boolean));

// Call `note` with the result of each call of a method, and with its `this`.
function after(owner, name, note) {
  const original = owner[name];
  owner[name] = function (...given) {
    const result = original.apply(this, given);
    note(result, this);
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
