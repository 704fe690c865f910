"""Looking for a job's open passages again: which pages to read, and what has become of each."""

from collections import Counter
from collections.abc import Iterable, Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO, cast

from spidersvc.journal.stand_ins import MADE_UP
from spidersvc.judging.stand_ins import has_moved
from spidersvc.judging.verdict import NOT_THERE
from spidersvc.protocol import recheck
from spidersvc.protocol.arguments import Arguments, SearchArguments
from spidersvc.protocol.errors import BadInput, ExitCode
from spidersvc.protocol.passages import ADDRESS, OF_A_REDIRECT
from spidersvc.protocol.recheck import Expected
from spidersvc.protocol.record import Unexamined
from spidersvc.protocol.rows import Row
from spidersvc.protocol.summary import Rechecked, RecheckedPassage, Summary
from spidersvc.results.compare.likeness import ByPage
from spidersvc.results.csvfiles import CsvFile
from spidersvc.results.pages import page_url
from spidersvc.results.passages import Passage, is_to_do
from spidersvc.results.sites import site_name
from spidersvc.results.stored_passages import read_passages
from spidersvc.results.wording import recheck_line

SAMPLED = 3  # pages of a passage that is on many
NAMED = 1_000  # passages, in the summary
COLUMNS = ("change", "keyword", "passage", "where", "page", "note")
FATES = ("left", "new", "unknown", "fixed")
# These say what the first job was to leave behind, or where it took its pages from.
_NOT_CARRIED_OVER = ("urls", "out", "retry", "archive", "keep_pages", "fail_on", "proxy", "recheck")


def recheck_arguments(folder: Path, summary: Summary, given: dict[str, Any]) -> dict[str, Any]:
    """Those of a `search` that counts as the job in `folder` did. Raises BadInput."""
    stored, usages = SearchArguments.filled_in(summary["arguments"]), SearchArguments.usages()
    secret = [name for name, usage in usages.items() if usage.secret]
    own_urls = Arguments.parse({"urls": given.get("urls")}, urls_required=False).urls
    has_login = bool(own_urls or any(map(given.get, secret)))
    if not has_login and (summary["login"] or any(map(stored.get, secret))):
        name = next(filter(stored.get, secret), "urls")
        raise BadInput(f"{name}: the job had a login, which is not kept; give it again", name)
    if given.get("login_password"):  # The first URL, which leads to the form, will be another.
        stored["login_page"] = stored["login_page"] or stored["urls"][0]
    passages = [each for each in read_passages(folder, summary) if is_to_do(each)]
    if not passages:
        raise BadInput(
            "the job has no open passage to check. To see that all is clear, run it again"
        )
    expected = _with_their_pages(passages)
    urls = dict.fromkeys(url for each in expected for url in each.urls)
    if has_login:  # It goes to every listed site, and must reach no more than it did before.
        listed = {site["site"] for site in summary["sites"]}
        urls = {url: None for url in urls if site_name(url) in listed}
    values = {
        name: stored[name]
        for name, usage in usages.items()
        if not usage.secret and name not in _NOT_CARRIED_OVER
    }
    return values | given | {"urls": [*own_urls, *urls], "recheck": recheck.packed(expected)}


def _with_their_pages(passages: list[Passage]) -> list[Expected]:
    """Each place to edit. Of a passage's other pages, those that are read anyway, or else a few."""
    places = [each["places"] for each in passages]
    chosen = {url for urls in places for url in urls}
    expected = []
    for passage, urls in zip(passages, places, strict=True):
        urls = list(dict.fromkeys([*urls, *(url for url in passage["urls"] if url in chosen)]))
        far_apart = passage["urls"][:: -max(passage["pages"] // SAMPLED, 1)]
        urls += [url for url in far_apart if url not in urls][: max(SAMPLED - len(urls), 0)]
        chosen.update(urls)
        text = passage["keyword"], passage["passage"], passage["spans"], passage["where"]
        expected.append(Expected(*text, passage["file"], urls))
    return expected


class Recheck:
    """Hears of a job's rows and passages as they are written."""

    def __init__(self, packed: str, unexamined: Iterable[Unexamined]) -> None:
        self._expected = recheck.unpacked(packed)
        self._doubts: dict[str, str | None] = {}  # why a URL cannot show that a passage has gone
        self._pages: dict[str, str] = {}  # where each URL led
        self._unread_file = ""
        # Why a URL's own page was not seen, though it is no gap.
        self._unseen = {
            each.url: "It shows the same page as other URLs."
            for each in unexamined
            if each.kind == "alike"
        }
        self._found: list[Passage] = []

    def add_row(self, row: Row) -> None:
        url, has_gone = row["url"], row["rule"] in NOT_THERE
        if has_gone and not url.endswith(MADE_UP):
            self._unseen[url] = "Its page has gone."
        elif row["final_url"] and has_moved(url, row["final_url"]):
            self._unseen[url] = f"It redirects to {row['final_url']}"
        is_known = has_gone or (row["outcome"] == "ok" and not row["gap"])
        if row["kind"] and row["gap"]:
            self._unread_file = f"{url}, which a page loads, was not read."
        self._doubts[url] = None if is_known else row["detail"] or row["outcome"]
        self._pages[url] = page_url(row)

    def add_passage(self, passage: Passage) -> None:
        self._found.append(passage)

    def _fates(self, general_doubt: str) -> Iterator[RecheckedPassage]:
        by_text = {_key(each): each for each in sorted(self._found, key=is_to_do)}
        shapes = [cast(Passage, each._asdict()) for each in self._expected]
        known = set(map(_key, shapes))
        fresh = {key: each for key, each in by_text.items() if key not in known and is_to_do(each)}
        changed = ByPage((each, url) for each in fresh.values() for url in each["urls"])
        for old, shape in zip(self._expected, shapes, strict=True):
            pages = (page for url in old.urls for page in (self._pages.get(url, url), url))
            alike = (changed.like(shape, page) for page in pages)
            if now := by_text.get(_key(shape)) or next(filter(None, alike), None):
                fresh.pop(_key(now), None)
                if is_to_do(now):
                    yield _line("left", now, now["page"])
                continue
            doubts = ((url, self._doubts.get(url, "It was not read.")) for url in old.urls)
            url, doubt = next((each for each in doubts if each[1]), (old.urls[0], None))
            doubt = doubt or (old.file and (self._doubts.get(old.file) or self._unread_file))
            doubt = doubt or general_doubt
            # What is a part of a URL or its redirect is fixed by just such an answer.
            is_in_page = old.where not in (ADDRESS, *OF_A_REDIRECT)
            if is_in_page and not doubt:
                url = next((each for each in old.urls if each in self._unseen), url)
            note = doubt or (self._unseen.get(url, "") if is_in_page else "")
            yield _line("unknown" if doubt else "fixed", shape, url, note)
        yield from (_line("new", each, each["page"]) for each in fresh.values())

    def conclude(self, summary: Summary, file: BinaryIO) -> None:
        """Write recheck.csv, and say in the summary what has become of the passages."""
        doubt = "Not all matches are listed." if summary["unlisted_matches"] else ""
        doubt = "The site did not take the login." if summary["login"] == "refused" else doubt
        lines = sorted(self._fates(doubt), key=lambda line: FATES.index(line["change"]))
        table = CsvFile(file, COLUMNS)
        for line in lines:
            table.write(itemgetter(*COLUMNS)(line))
        counts = Counter(line["change"] for line in lines)
        summary["recheck"] = Rechecked(counts={f: counts[f] for f in FATES}, passages=lines[:NAMED])
        unseen = sum(line["change"] == "fixed" and bool(line["note"]) for line in lines)
        summary["conclusion"] = recheck_line(summary, unseen)
        if summary["ending"] == "finished" and counts["fixed"] == len(lines):
            summary["exit_code"] = ExitCode.DONE  # even if every page has gone


def _key(passage: Passage) -> tuple[str, str, bool]:
    """Not by the file's URL, which may change with each build."""
    return passage["keyword"], passage["passage"], bool(passage["file"])


def _line(change: str, passage: Passage, page: str, note: str = "") -> RecheckedPassage:
    return RecheckedPassage(
        change=change,
        keyword=passage["keyword"],
        passage=passage["passage"],
        spans=passage["spans"],
        where=passage["where"],
        page=page,
        note=note,
    )
