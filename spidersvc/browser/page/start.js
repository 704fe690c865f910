// Puts the other files to work, before the page's own scripts run.
// No frame may install a service worker, whose requests would not come to us.
if (self.ServiceWorkerContainer) ServiceWorkerContainer.prototype.register = async () => {};
if (window === top && location.protocol.startsWith("http")) {
  const seen = isolate();
  const work = watchWork();
  const removals = removalWatch(work.working);
  answerWaits();
  const visitor = visit(standInForFrames(), removals);
  const pressing = PRESSING && presser(PRESSING, seen, work, visitor);
  offerSnapshot(seen, work, removals, pressing);
}
