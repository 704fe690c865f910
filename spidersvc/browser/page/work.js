// Notes work on other threads, which the tab's clock does not wait for.
function watchWork() {
  const working = new Set();
  function waitFor(promise) {
    const done = () => working.delete(promise);
    working.add(promise);
    promise.then(done, done);
  }
  // Unlike a worker's answer, the result of these is sure to come. A page without it is not whole.
  const owed = new Set();
  function owe(promise) {
    const done = () => owed.delete(promise);
    owed.add(promise);
    promise.then(done, done);
    waitFor(promise);
  }
  const SURE = [
    [Response.prototype, "json text arrayBuffer blob bytes formData"],
    [Blob.prototype, "text arrayBuffer bytes"],
    [WebAssembly, "compile compileStreaming instantiate instantiateStreaming"],
    [window.SubtleCrypto?.prototype, "decrypt deriveBits deriveKey digest encrypt exportKey"],
    [window.SubtleCrypto?.prototype, "generateKey importKey sign unwrapKey verify wrapKey"],
    [window.CacheStorage?.prototype, "has keys match open"],
    [window.Cache?.prototype, "add addAll keys match put"],
    [window.CookieStore?.prototype, "get getAll set"],
    [window.StorageManager?.prototype, "estimate getDirectory persisted"],
    [window.Permissions?.prototype, "query"],
    [window.NavigatorUAData?.prototype, "getHighEntropyValues"],
    [window, "createImageBitmap"],
  ];
  for (const [owner, names] of SURE) {
    for (const name of names.split(" ")) if (owner?.[name]) after(owner, name, owe);
  }
  after(ReadableStreamDefaultReader.prototype, "read", waitFor);
  after(ReadableStream.prototype, "pipeTo", waitFor);
  if (window.LockManager) after(LockManager.prototype, "request", waitFor);
  function waitForEvent(target, ...names) {
    waitFor(new Promise((done) => names.forEach((name) => target.addEventListener(name, done))));
  }
  after(IDBFactory.prototype, "open", (opening) => waitForEvent(opening, "success", "error"));
  after(IDBDatabase.prototype, "transaction", (work) => waitForEvent(work, "complete", "abort"));
  for (const name of ["readAsText", "readAsArrayBuffer", "readAsDataURL"]) {
    after(FileReader.prototype, name, (_, reader) => waitForEvent(reader, "loadend"));
  }
  const workers = [];
  afterNew("Worker", (worker) => {
    workers.push(worker);
    waitForEvent(worker, "message", "error");
  });
  after(Worker.prototype, "postMessage", (_, worker) => waitForEvent(worker, "message", "error"));
  return { working, workers, owed };
}
