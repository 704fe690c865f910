"""What fetching each URL revealed. It is written once, and rows can be made from it again."""

import struct
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from spidersvc.evidence.fetch import Answer, Asked, Evidence, Failure, Redirect
from spidersvc.evidence.page import Outline, PageContent
from spidersvc.evidence.rendering import Rendering, Sample
from spidersvc.journal.entries import Entry, State, Visit, packed
from spidersvc.journal.sql import Database, json_field
from spidersvc.judging.page import judge
from spidersvc.protocol.passages import compressed, zstd

MARK = 3  # Packed evidence starts with its format, as a cluster sends it outside any journal.
_HEAD = struct.Struct("!BII")  # the mark, and the lengths of the two findings
_FINDINGS = ("passages", "unexamined")
_FETCHED = f"FROM urls JOIN evidence USING (id) WHERE state = {State.FETCHED}"


def _plain(value: Any) -> Any:
    """For our named tuples, and for whatever users' code has put into a row."""
    return list(value) if isinstance(value, tuple) else str(value)


def pack(evidence: Evidence) -> bytes:
    """The findings come first and apart: the result files need them, and none of the rest."""
    page, passages, unexamined = None, b"", b""
    if content := evidence.page:
        page = {name: v for name, v in vars(content).items() if v and name not in _FINDINGS}
        page.pop("around_matches", None)
        page.pop("traits", None)
        page["unmatched_skip"] = content.unmatched_skip  # Empty is not the same as None here.
        if content.to_read:  # That there are any is all that matters here.
            page["to_read"] = [()]
        passages, unexamined = content.passages, orjson.dumps(content.unexamined)
    rest = orjson.dumps((*evidence[:4], page, *evidence[5:]), _plain, orjson.OPT_NON_STR_KEYS)
    head = _HEAD.pack(MARK, len(passages), len(unexamined))
    return b"".join((head, passages, unexamined, compressed(rest)))


def findings_in(stored: bytes) -> tuple[bytes, list[tuple[str, str]]]:
    """A page's `passages` and `unexamined`."""
    _, passages, unexamined = _HEAD.unpack_from(stored)
    middle = _HEAD.size + passages
    return stored[_HEAD.size : middle], orjson.loads(stored[middle : middle + unexamined] or b"[]")


def unpack(stored: bytes) -> Evidence:
    start = _HEAD.size + sum(_HEAD.unpack_from(stored)[1:])
    parts = orjson.loads(zstd.decompress(stored[start:]))
    asked, answer, failure, redirect, page, rendering, sitemaps, added, sample = parts
    if page:
        page["passages"], page["unexamined"] = findings_in(stored)
        page["outline"] = Outline(*page["outline"]) if "outline" in page else None
    return Evidence(
        Asked(*asked),
        Answer(*answer),
        failure and Failure(*failure),
        redirect and Redirect(*redirect),
        page and PageContent(**page),
        rendering and Rendering.restored(rendering),
        sitemaps,
        added,
        sample and Sample(*sample),
    )


class EvidenceTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def write(self, entry_id: int, evidence: Evidence) -> None:
        values = (entry_id, pack(evidence), evidence.redirect and evidence.redirect.url)
        self._db.execute("REPLACE INTO evidence VALUES (?, ?, ?)", values)

    def of(self, entry: Entry) -> Evidence:
        """Of an entry that has not been fetched, there is only what would be asked."""
        stored = self._db.value("SELECT packed FROM evidence WHERE id = ?", entry.id)
        return unpack(stored) if stored else Evidence(entry.asked())

    def visit(self, entry: Entry) -> Visit:
        return Visit(entry, evidence := self.of(entry), judge(evidence))

    def redirect_of(self, url: str, site: int | None) -> str | None:
        """Where the URL redirects, if that is known. With `site`, only if it is that site's."""
        condition = "url = ? AND sitemap_of = 0 AND site = coalesce(?, site)"
        target: str | None = self._db.value(
            f"SELECT redirect {_FETCHED} AND {condition}", url, site
        )
        return target

    def redirects(self, site: int) -> dict[str, list[str]]:
        """For each URL that a site's URLs redirect to, those URLs."""
        sources: dict[str, list[str]] = {}
        query = f"SELECT redirect, url {_FETCHED} AND site = ? AND redirect NOT NULL"
        query += " AND NOT sitemap_of"
        for target, url in self._db.execute(query, (site,)):
            sources.setdefault(target, []).append(url)
        return sources

    def reopen_loop(self, members: list[str]) -> None:
        """Have these URLs fetched again, each with a note that names them all."""
        note, member = packed({"loop": sorted(members)}), "WHERE url = ? AND sitemap_of = 0"
        for url in members:
            self._db.execute(
                f"DELETE FROM evidence WHERE id = (SELECT id FROM urls {member})", [url]
            )
            self._db.execute(
                f"UPDATE urls SET state = {State.WAITING}, note = ? {member}", [note, url]
            )

    def pages(self, without: tuple[str, ...]) -> Iterator[tuple[str, int, int, PageContent]]:
        """The URL, site, depth and content of a crawl's pages, nearest first.

        Those that comparing has judged by one of the rules `without` are left out.
        """
        rule = f"coalesce({json_field('note', 'rule')}, '')"
        query = f"SELECT id, url, site, depth {_FETCHED} AND site AND NOT sitemap_of "
        query += f"AND {rule} NOT IN ({', '.join('?' * len(without))}) ORDER BY depth, url"
        for number, url, site, depth in self._db.execute(query, without):
            stored = self._db.value("SELECT packed FROM evidence WHERE id = ?", number)
            if page := unpack(stored).page:
                yield url, site, depth, page

    def sorted_links(self, links: Iterable[tuple[str, str, str]]) -> Iterator[tuple[str, str, str]]:
        """Sort (URL, page, text) on disk, and keep the first text of each URL and page."""
        self._db.execute(
            "CREATE TEMP TABLE IF NOT EXISTS links (url, page, text, UNIQUE (url, page))"
        )
        self._db.executemany("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", links)
        return self._db.execute("SELECT url, page, text FROM links ORDER BY url, page")
