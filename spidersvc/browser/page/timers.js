// Keeps track of the page's own timers, so that a press can be waited for, and a long wait skipped.
function timerWatch() {
  const SLOW = 1000; // milliseconds. Quicker timers have run many times before the page is read.
  const TICK = 1000;
  const MOST_TICKS = 20;

  const dues = new Map(); // by timer
  const delays = new Map(); // by timer, of those that a press has set and not cleared
  const late = new Map(); // by timer: how to do now what the page would do after it has been read
  let isCollecting = true;
  for (const [name, least] of [["setTimeout", 0], ["setInterval", 3000]]) {
    const original = window[name];
    window[name] = (task, delay, ...rest) => {
      const timer = original(task, delay, ...rest);
      dues.set(timer, now() + Math.max(Number(delay) || 0, least));
      if (!isCollecting) delays.set(timer, Number(delay) || 0);
      if (isCollecting && delay > SLOW) {
        const end = () => name === "setTimeout" && late.delete(timer);
        late.set(timer, () => {
          clearTimeout(timer);
          end();
          setTimeout(task, 0, ...rest);
        });
        dues.set(setTimeout(end, delay), -Infinity);
      }
      return timer;
    };
  }
  // A slide show that a press has stopped would have gone on without it.
  for (const name of ["clearTimeout", "clearInterval"]) {
    after(window, name, (_, __, [timer]) => (isCollecting ? late : delays).delete(timer));
  }

  return {
    hasLate: () => late.size > 0,
    dues: () => [...dues.values()],
    longest: () => [...delays.values()].reduce((a, b) => Math.max(a, b), 0),
    stop() {
      for (const timer of dues.keys()) clearTimeout(timer);
      dues.clear();
      delays.clear();
      isCollecting = false;
    },
    // Runs the late tasks over and over, as a slide show turns. `wait` is told how that ends.
    skipAhead(wait) {
      const states = [];
      const tick = () => {
        states.push(document.body?.innerHTML);
        wait.isBusy = late.size > 0 && states.length <= MOST_TICKS;
        if (wait.isBusy) {
          for (const run of [...late.values()]) run();
          dues.set(setTimeout(tick, TICK), -Infinity);
        } else {
          wait.goesOn = late.size > 0 && states.indexOf(states.at(-1)) === MOST_TICKS;
          for (const timer of late.keys()) clearTimeout(timer), dues.delete(timer);
        }
      };
      isCollecting = true;
      tick();
    },
  };
}
