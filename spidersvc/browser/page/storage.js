// Gives the page what a login keeps in its origin's storage, before the page's own scripts run.
(stored) => {
  if (window !== top || origin !== stored.origin) return;
  for (const kind of ["localStorage", "sessionStorage"])
    for (const { name, value } of stored[kind] ?? []) window[kind].setItem(name, value);
  // The page's own request to open a database waits for this one.
  for (const { name, version, stores } of stored.indexedDB ?? []) {
    const opening = indexedDB.open(name, version);
    opening.onsuccess = () => opening.result.close();
    opening.onupgradeneeded = () => {
      for (const each of stores) {
        const keyPath = (of) => of.keyPathArray ?? of.keyPath;
        const store = opening.result.createObjectStore(each.name, { ...each, keyPath: keyPath(each) });
        for (const index of each.indexes) store.createIndex(index.name, keyPath(index), index);
        for (const { key, value } of each.records) if (value !== undefined) store.put(value, key);
      }
    };
  }
}
