"""passages.csv and passages.jsonl: the matches, grouped by the sentence that they are in."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, TypedDict
from urllib.parse import quote

import orjson

from spidersvc.journal.grouping import Grouping
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.passages import CUT, PagePassage, beginning, unpack
from spidersvc.protocol.summary import Summary
from spidersvc.results.csvfiles import CsvFile, text_cell

MAX_PASSAGES = 10_000  # of each keyword, and as many again of those only in views
CSV_COLUMNS = (
    *("keyword", "passage", "match", "where", "page"),
    *("pages", "occurrences", "only_in_views", "link"),
)
_PAGED = re.compile(r"\?|/page/\d")
_MOST_PLACES = 5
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
    urls: list[str]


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
    # Where a passage was cut, its outermost word may be only part of one.
    if words.startswith(CUT) and " " in text[first:start]:
        words = words.partition(" ")[2]
    if words.endswith(CUT) and " " in text[end:]:
        words = words.rpartition(" ")[0]
    return f"{url}#:~:text={quote(words.strip(CUT + ' '), safe='').replace('-', '%2D')}"


def _with_place(places: str, another: str) -> str:
    """A running footer is on every page of a document, so only the first few are named."""
    named = list(dict.fromkeys([*places.split(", "), another]))
    return ", ".join(named if len(named) <= _MOST_PLACES else [*named[:_MOST_PLACES], "…"])


def _once_each(passages: list[PagePassage]) -> list[PagePassage]:
    """A page may have the same words in two places, such as its title and its heading."""
    merged: dict[tuple[str, str], PagePassage] = {}
    for each in passages:
        if first := merged.get(key := each[:2]):
            each = first._replace(
                where=_with_place(first.where, each.where),
                occurrences=first.occurrences + each.occurrences,
                prominence=max(first.prominence, each.prominence),
            )
        merged[key] = each
    return list(merged.values())


class PassageList:
    def __init__(self, grouping: Grouping, keywords: list[str]) -> None:
        self._grouping, self._keywords = grouping, keywords
        self._places = {keyword: place for place, keyword in enumerate(keywords)}
        self.count = self.view_count = self.view_matches = 0
        self.listed_matches: Counter[str] = Counter()
        self.at_limit: dict[str, None] = {}  # keywords

    def add(self, page: int, url: str, packed: bytes, in_view: bool) -> None:
        passages, places = _once_each(unpack(packed)), self._places
        if in_view:
            self.view_matches += sum(each.occurrences for each in passages)
        for each in passages:
            if start := beginning(each.text):
                self._grouping.add_excerpt(places[each.keyword], each.text, start)
        # The page to edit is no view, and then has the highest prominence. Of those, it has no
        # query or page number, and then comes first among the rows: it is nearest to the start.
        rank = (not in_view) * 2**61 + (not _PAGED.search(url)) * 2**32 - page
        self._grouping.add_passages(
            (places[word], text, orjson.dumps(spans), where, n, rank + (high << 33), page, in_view)
            for word, text, spans, where, n, high in passages
        )

    def write(self, csv: BinaryIO, jsonl: BinaryIO) -> Iterator[tuple[bytes, Passage]]:
        """Gives each passage as it is written, with its JSON."""
        table = CsvFile(csv, CSV_COLUMNS)
        written: Counter[tuple[str, bool]] = Counter()
        for group in self._grouping.passages():
            passage = self._passage(*group)
            keyword, in_views = key = passage["keyword"], passage["only_in_views"]
            written[key] += 1
            if written[key] > MAX_PASSAGES:
                self.at_limit[keyword] = None
                continue
            if in_views:
                self.view_count += 1
            else:
                self.count += 1
                self.listed_matches[keyword] += passage["occurrences"]
            texts = (keyword, passage["passage"], matched(passage), passage["where"])
            figures = f"{passage['pages']},{passage['occurrences']},{str(in_views).lower()}"
            page, link = text_cell(passage["page"]), text_cell(passage["link"])
            table.write_cells([*map(text_cell, texts), page, figures, link])
            line = orjson.dumps(passage)
            jsonl.write(line + b"\n")
            yield line, passage

    def _passage(self, keyword: int, text: str, stored_spans: bytes, *rest: Any) -> Passage:
        where, page, only_in_views, _, on_pages, in_all, pages, views = rest
        spans, urls = orjson.loads(stored_spans), sorted({*(pages or views).split("\n")})
        return {
            "keyword": self._keywords[keyword],
            "passage": text,
            "spans": spans,
            "where": where,
            "page": page,
            "pages": len(urls),
            "occurrences": in_all if only_in_views else on_pages,
            "only_in_views": bool(only_in_views),
            "link": link_to(page, text, spans),
            "urls": urls,
        }


def read_passages(folder: Path, summary: Summary) -> Iterator[Passage]:
    """Those of a result folder. A damaged file, or one cut short, is BadInput."""
    path, number = folder / "passages.jsonl", 0
    if not (expected := summary["passages"] + summary["view_passages"]):
        return
    try:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                passage: Passage = orjson.loads(line)
                if not isinstance(passage, dict) or Passage.__required_keys__ - passage.keys():
                    raise BadInput(f"{path} is damaged: line {number} is not a passage")
                yield passage
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    except orjson.JSONDecodeError:
        raise BadInput(f"{path} is damaged: line {number} is not JSON") from None
    if number != expected:
        raise BadInput(f"{path} has {number:,} passages, but its summary says {expected:,}")
