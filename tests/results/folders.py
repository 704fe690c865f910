"""Result folders written from rows that a test declares."""

import csv

import orjson

from spidersvc.protocol.arguments import MODELS
from spidersvc.protocol.record import JobRecord
from spidersvc.protocol.rows import new_row
from spidersvc.results.files import write_results

SITE = "https://site.example"


def address(path):
    return SITE + path if path and path.startswith("/") else path


def unread(path, outcome, **fields):
    row = {**new_row(address(path), outcome), **fields}
    return {**row, "final_url": address(row["final_url"]), "found_on": address(row["found_on"])}


def page(path, counts=None, **fields):
    counts = counts or {}
    usual = {
        "final_url": path,
        "status": 200,
        "title": f"Page {path}",
        "words": 100,
        "seconds": 0.25,
        "count": sum(counts.values()),
        "counts": counts,
        "snippets": {word: [f"some {word} here"] for word in counts},
        "highlights": {word: [(5, 5 + len(word))] for word in counts},
    }
    return unread(path, "ok", **{**usual, **fields})


class Source:
    def __init__(self, rows, broken):
        self.rows, self.broken = rows, broken

    def lines(self):
        return map(orjson.dumps, self.rows)

    def pending_urls(self):
        return iter(())

    def broken_links(self):
        return iter(self.broken)


def write(out, rows, spider="links", broken=(), record=None, **arguments):
    out.mkdir(exist_ok=True)
    arguments = MODELS[spider].parse({"urls": SITE + "/", "keyword": ["tea"], **arguments})
    facts = {
        "url_count": len(arguments.urls),
        "started": "2026-03-01T09:00:00Z",
        "finished": "2026-03-01T09:00:02Z",
        "elapsed_seconds": 2.0,
        "ending": "finished",
        **(record or {}),
    }
    return write_results(out, JobRecord(spider, arguments.public(), **facts), Source(rows, broken))


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
