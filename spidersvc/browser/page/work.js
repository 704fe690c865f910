// Notes work on other threads, which the tab's clock does not wait for.
function watchWork() {
  const working = new Set();
  function waitFor(promise) {
    const done = () => working.delete(promise);
    working.add(promise);
    promise.then(done, done);
  }
  for (const name of ["json", "text", "arrayBuffer", "blob"]) {
    after(Response.prototype, name, waitFor);
  }
  after(ReadableStreamDefaultReader.prototype, "read", waitFor);
  after(Blob.prototype, "text", waitFor);
  for (const name of ["instantiate", "instantiateStreaming"]) after(WebAssembly, name, waitFor);
  function waitForEvent(target, ...names) {
    waitFor(new Promise((done) => names.forEach((name) => target.addEventListener(name, done))));
  }
  after(IDBFactory.prototype, "open", (opening) => waitForEvent(opening, "success", "error"));
  after(IDBDatabase.prototype, "transaction", (work) => waitForEvent(work, "complete", "abort"));
  const workers = [];
  afterNew("Worker", (worker) => {
    workers.push(worker);
    waitForEvent(worker, "message", "error");
  });
  after(Worker.prototype, "postMessage", (_, worker) => waitForEvent(worker, "message", "error"));
  return { working, workers };
}
