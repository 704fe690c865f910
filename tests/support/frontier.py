"""Driving a crawl's frontier without a network."""

import random
from pathlib import Path

import orjson

from spidersvc.evidence.fetch import Answer, Evidence
from spidersvc.frontier.crawl import CrawlFrontier
from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Visit
from spidersvc.journal.readout import Readout
from spidersvc.judging.page import judge


def settle(frontier, entry, status=200, **evidence):
    """End a fetch as the pipelines do. Returns its row, if feeds get that now."""
    found = Evidence(entry.asked(), Answer(entry.url, status, seconds=0.5), **evidence)
    visit = Visit(entry, found, judge(found))
    row, sent = entry.row(visit.judgement, found), not frontier.must_wait(visit)
    frontier.settle(visit, row, sent)
    return [row] * sent


def last_of_each(rows):
    """As one who reads a feed keeps them, in the order of a crawl's files."""
    latest = {row["url"]: orjson.loads(orjson.dumps(row)) for row in rows}
    return sorted(latest.values(), key=lambda row: (row["depth"], row["url"]))


class Simulation:
    """Answers arrive in a random order, and at each step the job may be killed and resumed."""

    def __init__(self, folder, arguments, hosts):
        self._folder, self._arguments, self._hosts = Path(folder), arguments, hosts
        self.streamed = []  # the rows, as feeds get them
        self._open()

    def _open(self):
        self.journal = Journal(self._folder)
        self.frontier = CrawlFrontier(self.journal, self._arguments)

    def run(self, fetch, seed, kills=0.0, added_later=()):
        """`fetch` gives an entry's evidence, as keywords. Each resume lists `added_later` too."""
        pick, flying, all_added = random.Random(seed), [], not added_later
        self.journal.commit()
        self.frontier.start()
        while not (self.frontier.finished and all_added):
            flying += [entry for host in self._hosts for entry in self.frontier.take(host, 100)]
            if flying and pick.random() < 0.8:
                entry = flying.pop(pick.randrange(len(flying)))
                self.streamed += settle(self.frontier, entry, **fetch(entry))
            elif due := self.frontier.next_due():
                self.streamed.append(due[1])
                self.frontier.store(*due)
            if kills and pick.random() < 0.5:
                self.journal.commit()
            if pick.random() < kills:
                flying, all_added = [], True
                self.journal.close()
                self._open()
                self.frontier.seed([*self._arguments.urls, *added_later])
                self.frontier.start()
        return [orjson.loads(row.line) for row in Readout(self.journal).rows()]

    def close(self):
        self.journal.commit()
        self.journal.close()
