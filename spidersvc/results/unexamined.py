"""not-examined.csv: each thing that the job did not look at, with a page that has it."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from spidersvc.judging.verdict import NOT_EXAMINED, NOT_THERE, unexamined_kind
from spidersvc.protocol.rows import Row
from spidersvc.protocol.summary import UnexaminedNote
from spidersvc.results.csvfiles import CsvFile
from spidersvc.results.logins import shape_of
from spidersvc.results.pages import page_url
from spidersvc.results.wording import things_in_words

THINGS_NAMED = 500  # of each kind, in the summary and so in the report

# Two kinds go by a page's URL, and reading the page does not settle them.
_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE things (kind, name, site, page, PRIMARY KEY (kind, name, site)) WITHOUT ROWID;
CREATE TABLE settled (name);
CREATE VIEW open AS SELECT * FROM things WHERE kind IN ('scripts', 'alike') OR name NOT IN settled;
"""


class UnexaminedList:
    def __init__(self) -> None:
        self._db = sqlite3.connect("")  # A nameless database spills to disk as it grows.
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def add(self, row: Row, site: int = 0, on_page: Iterable[tuple[str, str]] = ()) -> None:
        """`on_page` has the kind and name of each thing that the row's page offers."""
        url, is_read = row["url"], row["outcome"] == "ok"
        page = page_url(row) if is_read and not row["kind"] else row["found_on"] or url
        things = [(kind, name, site, page) for kind, name in on_page]
        if kind := unexamined_kind(row):
            things.append((kind, page if is_read else url, site, page))
        self.add_things(things)
        # Another site's file that was read only in part is no gap, and so stays on the list.
        is_whole = is_read and not (row["kind"] and row["rule"])
        if is_whole or row["gap"] or row["rule"] in NOT_THERE or row["outcome"] == "excluded":
            self.settle(url)

    def add_things(self, things: Iterable[tuple[str, str, int, str]]) -> None:
        """Each one's kind, name, site and page."""
        self._db.executemany("INSERT OR IGNORE INTO things VALUES (?, ?, ?, ?)", things)

    def add_thing(self, kind: str, url: str, site: int) -> None:
        """One that no page offers."""
        self.add_things([(kind, url, site, url)])

    def settle(self, name: str) -> None:
        """Take a thing off the list, before or after it is added: it was read, or is a gap."""
        self._db.execute("INSERT INTO settled VALUES (?)", [name])

    def _things(self) -> Iterator[tuple[str, str, str]]:
        return self._db.execute("SELECT kind, name, min(page) FROM open GROUP BY kind, name")

    def write(self, file: BinaryIO) -> None:
        table = CsvFile(file, ("kind", "thing", "page"))
        for thing in self._things():
            table.write(thing)

    def totals(self) -> tuple[dict[str, int], list[UnexaminedNote]]:
        found: Counter[str] = Counter()
        first: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for kind, name, page in self._things():
            found[kind] += 1
            if len(first[kind]) < THINGS_NAMED:
                first[kind].setdefault(shape_of(name) if kind == "action" else name, page)
        counts = {kind: found[kind] for kind in NOT_EXAMINED if kind in found}
        return counts, [
            UnexaminedNote(
                kind=kind, what=things_in_words({kind: count}), things=[*first[kind].items()]
            )
            for kind, count in counts.items()
        ]

    def by_site(self) -> Iterator[tuple[int, str, int]]:
        """Each site, kind and number."""
        return self._db.execute("SELECT site, kind, count(*) FROM open GROUP BY site, kind")
