"""passages.csv and passages.jsonl: the matches, grouped by the sentence that they are in."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypedDict, cast
from urllib.parse import quote

import orjson

from spidersvc.journal.grouping import Grouping
from spidersvc.migrations.results import current_passage
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.explaining import unexplained
from spidersvc.protocol.passages import CUT, unpack
from spidersvc.protocol.rows import Row
from spidersvc.protocol.summary import Summary
from spidersvc.results.csvfiles import CsvFile, text_cell
from spidersvc.results.loaded import LoadedFile
from spidersvc.results.pages import page_url
from spidersvc.results.repeats import Group, Repeats, key_of

MAX_PASSAGES = 10_000  # of each keyword, in each tier
# Tiers: a passage is listed in the first that has it. Walls and error pages are not counted.
_TIERS = _COUNTED, _UNCOUNTED, _POSSIBLE, _VIEW = range(4)
CSV_COLUMNS = (
    *("keyword", "passage", "match", "where", "page"),
    *("pages", "occurrences", "only_in_views", "link", "possible", "file"),
)
_UNUSUAL = re.compile(r"[^A-Za-z0-9 ,.:()'/=*!?_-]")
_CONTEXT = 24  # characters on each side of a match, in a link to it


class Passage(TypedDict):
    keyword: str
    passage: str
    spans: list[tuple[int, int]]  # each match's start and end, in code points
    where: str
    page: str  # the best one to edit
    pages: int
    occurrences: int
    only_in_views: bool
    link: str  # opens `page` at the passage
    possible: bool  # we did not see it shown. It is in no count, and it is a gap
    file: str  # the URL of the file that it is in, if its pages only load that
    urls: list[str]


class Held(NamedTuple):
    """What a row adds to the list."""

    found: bool = False  # passages that make the verdict `found`
    possible_at: str | None = None  # if it has possible ones: the URL that they are listed under


def matched(passage: Passage) -> str:
    start, end = passage["spans"][0] if passage["spans"] else (0, 0)
    return passage["passage"][start:end]


def link_to(url: str, text: str, spans: list[tuple[int, int]]) -> str:
    """With a text fragment: the match, and a few whole words on each side of it."""
    if not spans or "#" in url:
        return url
    start, end = spans[0]
    first = text.rfind(" ", 0, max(start - _CONTEXT, 0)) + 1
    last = text.find(" ", end + _CONTEXT)
    words = text[first : last if last > 0 else None]
    if CUT in words:  # Where a passage was cut, its outermost word may be only part of one.
        if words.startswith(CUT) and " " in text[first:start]:
            words = words.partition(" ")[2]
        if words.endswith(CUT) and " " in text[end:]:
            words = words.rpartition(" ")[0]
        words = words.strip(CUT + " ")
    # `quote` takes a step for each character, and most text needs none of them.
    if _UNUSUAL.search(words):
        words = quote(words, safe=" ,")
    return f"{url}#:~:text={words.replace(' ', '%20').replace(',', '%2C').replace('-', '%2D')}"


class PassageList:
    def __init__(self, grouping: Grouping, keywords: list[str]) -> None:
        self._grouping, self._keywords = grouping, keywords
        self._places = {keyword: place for place, keyword in enumerate(keywords)}
        self.count = self.uncounted = self.possible = self.view_count = self.view_matches = 0
        self.listed_matches: Counter[str] = Counter()
        self.at_limit: dict[str, None] = {}  # keywords

    def add(self, row: Row, packed: bytes, is_page: bool) -> Held:
        outcome = row["outcome"]
        if not packed or row["kind"] or (outcome == "ok" and not is_page):
            return Held()
        tier = _COUNTED if is_page else _VIEW if outcome == "view" else _UNCOUNTED
        url = row["url"] if outcome == "redirect" else page_url(row)
        groups = defaultdict(list)
        for each in unpack(packed):
            if each.possible:
                if tier != _VIEW:
                    groups[each.keyword, _POSSIBLE].append(each[1:])
            elif outcome != "duplicate":
                groups[each.keyword, tier].append(each[1:])
                if tier == _VIEW:
                    self.view_matches += each.occurrences
        self._grouping.add_passages(
            (self._places[keyword], tier, url, orjson.dumps(passages))
            for (keyword, tier), passages in groups.items()
        )
        tiers = {tier for _, tier in groups}
        return Held(bool(tiers & {_COUNTED, _UNCOUNTED}), url if _POSSIBLE in tiers else None)

    def add_file(self, file: LoadedFile) -> None:
        """Its passages are on each page that loads it, and their matches count once."""
        found = [each._replace(file=file.row["url"]) for each in unpack(file.passages)]
        is_read, groups = file.row["outcome"] == "ok", defaultdict(list)
        for each in found:
            tier = _POSSIBLE if each.possible else _COUNTED if is_read else _UNCOUNTED
            groups[each.keyword, tier].append(each)
        for (keyword, tier), passages in groups.items():
            first = orjson.dumps([each[1:] for each in passages])
            again = orjson.dumps([each._replace(occurrences=0)[1:] for each in passages])
            self._grouping.add_passages(
                (self._places[keyword], tier, url, again if number else first)
                for number, url in enumerate(file.pages)
            )

    def write(self, csv: BinaryIO, jsonl: BinaryIO) -> Iterator[tuple[bytes, Passage]]:
        """Gives each passage as it is written, with its JSON."""
        table = CsvFile(csv, CSV_COLUMNS)
        recurring = lru_cache(4096)(text_cell)
        for passage in self._passages():
            cells = (
                recurring(passage["keyword"]),
                text_cell(passage["passage"]),
                recurring(matched(passage)),
                recurring(passage["where"]),
                recurring(passage["page"]),
                f"{passage['pages']},{passage['occurrences']}",
                "true" if passage["only_in_views"] else "false",
                text_cell(passage["link"]),
                "true" if passage["possible"] else "false",
                recurring(passage["file"]),
            )
            table.write_cells(cells)
            line = orjson.dumps(passage)
            jsonl.write(line + b"\n")
            yield line, passage

    def _passages(self) -> Iterator[Passage]:
        """Only one keyword's are in memory at a time, and no more than the limit."""
        for place, of_keyword in groupby(self._grouping.passages(), itemgetter(0)):
            keyword, tiers = self._keywords[place], [Repeats() for _ in _TIERS]
            for _, tier, url, stored in of_keyword:
                found = orjson.loads(stored)
                for earlier in tiers[:tier]:
                    found = [each for each in found if key_of(each) not in earlier.by_text]
                if not tiers[tier].add(url, found, MAX_PASSAGES):
                    self.at_limit[keyword] = None
            listed, uncounted, possible, apart = (each.merged() for each in tiers)
            for group in uncounted + possible:  # Many URLs may lead to one wall.
                group.urls = list(dict.fromkeys(group.urls))
            possible = _not_seen_elsewhere(possible, listed + uncounted)
            self.count += len(listed) + len(uncounted)
            self.uncounted += len(uncounted)
            self.possible += len(possible)
            self.view_count += len(apart)
            self.listed_matches[keyword] = sum(group.occurrences for group in listed)
            yield from (_passage(keyword, group, _COUNTED) for group in listed + uncounted)
            yield from (_passage(keyword, group, _POSSIBLE) for group in possible)
            yield from (_passage(keyword, group, _VIEW) for group in apart)


def _not_seen_elsewhere(possible: list[Group], seen: list[Group]) -> list[Group]:
    """One script may have the sentences of many pages. A word or two could be anything, though."""
    sentences = [group for group in possible if group.text.count(" ") >= 2]
    left = unexplained(sentences, "\n".join(group.text for group in seen)) if sentences else []
    gone = set(map(id, sentences)) - set(map(id, left))
    return [group for group in possible if id(group) not in gone]


def _passage(keyword: str, group: Group, tier: int) -> Passage:
    is_shown = tier != _POSSIBLE and not group.file  # as text that a browser can scroll to
    return {
        "keyword": keyword,
        "passage": group.text,
        "spans": group.spans,
        "where": group.where,
        "page": group.page,
        "pages": len(group.urls),
        "occurrences": group.occurrences,
        "only_in_views": tier == _VIEW,
        "link": link_to(group.page, group.text, group.spans) if is_shown else group.page,
        "possible": tier == _POSSIBLE,
        "file": group.file,
        "urls": group.urls,
    }


def read_passages(folder: Path, summary: Summary) -> Iterator[Passage]:
    """Those of a result folder. A damaged file, or one cut short, is BadInput."""
    path, number = folder / "passages.jsonl", 0
    expected = summary["passages"] + summary["possible_passages"] + summary["view_passages"]
    if not expected:
        return
    try:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                stored = orjson.loads(line)
                passage = current_passage(stored) if isinstance(stored, dict) else {}
                if Passage.__required_keys__ - passage.keys():
                    raise BadInput(f"{path} is damaged: line {number} is not a passage")
                yield cast(Passage, passage)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    except orjson.JSONDecodeError:
        raise BadInput(f"{path} is damaged: line {number} is not JSON") from None
    if number != expected:
        raise BadInput(f"{path} has {number:,} passages, but its summary says {expected:,}")
