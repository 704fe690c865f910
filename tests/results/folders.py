"""Result folders written from rows that a test declares."""

import csv
from collections import Counter

import orjson

from spidersvc.job.finalize import phrase_finder
from spidersvc.judging.verdict import gap_of
from spidersvc.lists import with_files_read
from spidersvc.migrations.rows import rule_of
from spidersvc.protocol.arguments import MODELS
from spidersvc.protocol.passages import PagePassage, pack
from spidersvc.protocol.record import JobRecord, StoredRow
from spidersvc.protocol.rows import BLANK_ROW
from spidersvc.results.files import write_results

SITE = "https://site.example"


def address(path):
    return SITE + path if path and path.startswith("/") else path


def unread(path, outcome, **fields):
    """Without a `rule`, it gets the one that fits its other fields."""
    row = {**BLANK_ROW, "url": address(path), "outcome": outcome, **fields}
    row["rule"] = row["rule"] or rule_of(row)
    row["gap"] = gap_of(row)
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


def passage(text, keyword="tea", where="text", occurrences=1, prominence=0):
    start = text.index(keyword)
    return PagePassage(
        keyword, text, [(start, start + len(keyword))], where, occurrences, prominence
    )


def saying(path, *passages, **fields):
    """A page with these passages."""
    counts = Counter()
    for each in passages:
        counts[each.keyword] += each.occurrences
    return page(path, dict(counts), passages=passages, **fields)


class Source:
    """A row's `passages` are stored beside it. Without any, it has one for each keyword."""

    def __init__(self, rows, broken, pending):
        self._rows, self._broken, self._pending = rows, broken, pending

    def rows(self):
        for row in self._rows:
            row = dict(row)
            counts = (row["counts"] or {}).items()
            usual = [passage(f"some {word} here", word, occurrences=n) for word, n in counts]
            passages = pack(row.pop("passages", usual))
            things = row.pop("unexamined", ())
            yield StoredRow(orjson.dumps(row), passages=passages, unexamined=things)

    def pending(self):
        return ((address(path), 0) for path in self._pending)

    def broken_links(self):
        return iter(self._broken)


def write(out, rows, spider="links", broken=(), record=None, pending=(), **arguments):
    out.mkdir(exist_ok=True)
    arguments = MODELS[spider].parse({"urls": SITE + "/", "keyword": ["tea"], **arguments})
    facts = {
        "url_count": len(arguments.urls),
        "started": "2026-03-01T09:00:00Z",
        "finished": "2026-03-01T09:00:02Z",
        "elapsed_seconds": 2.0,
        "ending": "interrupted" if pending else "finished",
        "pending": len(pending),
        **(record or {}),
    }
    source = Source(rows, broken, pending)
    stored = with_files_read(arguments).public()
    return write_results(out, JobRecord(spider, stored, **facts), source, phrase_finder(stored))


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
