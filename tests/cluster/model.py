"""Jobs on a made-up web, with the real frontier and tasks but no Scrapy and no network."""

import json
import random
import shutil
from collections import Counter
from contextlib import closing

from spidersvc.cluster.parts import tasks
from spidersvc.cluster.parts.folders import PartFolders
from spidersvc.evidence.fetch import Failure, Redirect
from spidersvc.evidence.page import PageContent
from spidersvc.frontier.build import frontier_for
from spidersvc.job.finalize import write_files
from spidersvc.job.folder import claim
from spidersvc.journal import transfer
from spidersvc.journal.database import Journal
from spidersvc.journal.rowlog import RowLog, rows_after
from spidersvc.protocol.arguments import MODELS
from tests.support.frontier import settle

HOSTS = ["a.test", "www.a.test", "sub.a.test", "b.test", "c.test:8080", "d.test", "e.test"]
URLS = [f"http://{host}/{path}" for host in HOSTS for path in ("", "1", "2", "in/3", "in/4")]


def _identity(pick, url):
    said = {"digest": pick.randrange(2)}
    if pick.random() < 0.3:
        said["canonical"] = pick.choice(URLS[:10])
    if pick.random() < 0.2:
        said["not_found"] = 1
    if url.split("/")[2] in ("a.test", "www.a.test", "d.test"):
        said.update(likeness=1, bare=True)
    return said


class Web:
    """Each URL has links, redirects, or is missing. With `alike`, pages may be twins."""

    def __init__(self, seed, alike=False):
        pick, self.leads, self.fetched = random.Random(seed), {}, Counter()
        for url in URLS:
            near = [other for other in URLS if other.split("/")[2] == url.split("/")[2]]
            links = sorted({*pick.sample(near, 2), pick.choice(URLS)})
            kinds = [links, pick.choice(URLS), pick.choice(near), None]
            self.leads[url] = pick.choices(kinds, [14, 3, 2, 1])[0]
        self.says = {url: _identity(pick, url) for url in URLS} if alike else {}

    def fetch(self, frontier, entry):
        if entry.sitemap_of:
            listed = [url for url in URLS[::3] if url.split("/")[2] == entry.url.split("/")[2]]
            return frontier.settle_sitemap(entry, listed, [], None)
        if entry.is_probe:
            return settle(frontier, entry, page=PageContent(identity={"not_found": 1}))
        leads = self.leads[entry.url]
        if isinstance(leads, str) and entry.site and "loop" not in entry.note:
            return settle(frontier, entry, 302, redirect=Redirect(leads))
        self.fetched[entry.url] += 1
        if isinstance(leads, str):
            return settle(frontier, entry, 302, failure=Failure("too_many_redirects", "A loop."))
        if not leads:
            return settle(frontier, entry, 500)
        links, said = [(url, "text") for url in leads], dict(self.says.get(entry.url, {}))
        page = PageContent(words=29, counts={"tea": 1}, links=links, identity=said)
        return settle(frontier, entry, page=page)

    def crawl(self, journal, arguments, pick, steps=10**6):
        """Go on from the journal, with pages arriving in any order."""
        frontier = frontier_for(journal, arguments)
        frontier.seed(arguments.urls)
        frontier.start()
        flying = []
        while not frontier.finished and (steps := steps - 1) > 0:
            flying += [entry for host in HOSTS for entry in frontier.take(host.split(":")[0], 99)]
            if flying and pick.random() < 0.8:
                self.fetch(frontier, flying.pop(pick.randrange(len(flying))))
            elif due := frontier.next_due():
                frontier.store(*due)
        journal.facts.finished = frontier.finished
        journal.commit()


def alone(out, web, spider, given, seed=0):
    arguments = MODELS[spider].parse({**given, "out": "out"})
    out.mkdir()
    with closing(Journal(out)) as journal:
        claim(journal, spider, arguments)
        web.crawl(journal, arguments, random.Random(seed))
        write_files(out, journal, "finished")


class Split:
    """With `faults`, parts are stopped or lost at any step, and rounds end early."""

    def __init__(self, folder, web, spider, given, seed, faults):
        folder.mkdir()
        (folder / "arguments.json").write_text(json.dumps(given))
        self.layout, self.out = PartFolders(folder), folder / "out"
        self._web, self._spider, self._faults = web, spider, faults
        self._arguments = MODELS[spider].parse(given)
        self._pick = random.Random(seed)

    def step(self):
        """Run each part once. False when the job has ended."""
        pick = self._pick
        regroup = self._faults and pick.random() < 0.3
        current = tasks.advance(self.layout.job, self._spider, None, pick.randint(1, 4), regroup)
        for part in current["parts"]:
            if not part["finished"]:
                self._run(part["number"])
        return bool(current["parts"])

    def _run(self, number):
        tasks.restore(self.layout.job, number)
        copy = shutil.copytree(self.layout.part(number), self.layout.job / "worker")
        fault = self._faults and self._pick.choice([None, "stopped", "lost"])
        with closing(Journal(copy)) as journal, closing(RowLog(self.layout.row_log)) as log:
            position = transfer.last_position(journal)
            steps = self._pick.randint(1, 12) if fault else 10**6
            self._web.crawl(journal, self._arguments, self._pick, steps)
            while (found := transfer.fetched_after(journal, position, 2000))[0]:
                log.add(number, found[0])
                position = found[1]
        if fault != "lost":
            shutil.copy(copy / "journal.sqlite", self.layout.part(number))
        shutil.rmtree(copy)

    def finalize(self):
        tasks.finalize(self.layout.job, self._spider, None, None)

    @property
    def streamed(self):
        return [json.loads(row) for row in rows_after(self.layout.row_log, 0, 10**6)[0]]
