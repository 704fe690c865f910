"""passages.csv and passages.jsonl: the matches, grouped by the sentence that they are in."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any, BinaryIO, Literal, NamedTuple, TypedDict
from urllib.parse import quote, unquote, urlsplit

import orjson

from spidersvc.journal.grouping import Grouping
from spidersvc.judging.approvals import Approvals
from spidersvc.judging.verdict import NOT_THERE
from spidersvc.protocol.passages import (
    CUT,
    FEED,
    OF_A_REDIRECT,
    OF_THE_URL,
    ON_THE_WAY,
    PagePassage,
    unpack,
)
from spidersvc.protocol.rows import Row
from spidersvc.results import places
from spidersvc.results.approved import ApprovedRepeats, reasons_of
from spidersvc.results.csvfiles import CsvFile, text_cell
from spidersvc.results.loaded import LoadedFile
from spidersvc.results.pages import page_url
from spidersvc.results.repeats import Group, Repeats, key_of
from spidersvc.results.shown import not_seen_elsewhere, sites_showing
from spidersvc.results.sites import site_name

MAX_PASSAGES = 10_000  # of each keyword, in each tier
# Tiers: a passage is listed in the first that has it. Walls and error pages are not counted.
_COUNTED, _UNCOUNTED, _POSSIBLE, _APPROVED, _APPROVED_POSSIBLE, _VIEW = range(6)
# The lists that passages are shown in, each by the field of the summary that has its length.
ListName = Literal["passages", "possible_passages", "approved_passages", "view_passages"]
LISTS: dict[ListName, str] = {
    "passages": "Passages",
    "possible_passages": "Possible, as we did not see them shown, and not counted",
    "approved_passages": "Approved",
    "view_passages": "Only in views, such as a page's history, and not counted",
}
CSV_COLUMNS = (
    *("keyword", "passage", "match", "where", "page"),
    *("pages", "occurrences", "only_in_views", "link", "possible", "file"),
    *("approved", "approved_on"),
)
_UNUSUAL = re.compile(r"[^A-Za-z0-9 ,.:()'/=*!?_-]")
_IN_WORD = re.compile(r"[^\s\u0e00-\u109f\u2026\u2e80-\uffff]")  # of a script with spaces
_AROUND_A_WORD = " .,;:!?()[]\"'“”‘’"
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
    picture: str  # if it was read in one: its `id` in pictures.jsonl
    approved: str  # the reason why it may stay, or blank
    approved_on: str  # the URL or pattern that this is limited to, or blank
    approved_by: list[dict[str, str]]  # as `Approval.as_data` gives them
    places: list[str]  # those of `urls` on which it has to be edited
    urls: list[str]


class Held(NamedTuple):
    """What a row adds to the list."""

    found: bool = False  # passages that make the verdict `found`
    possible_at: tuple[str, ...] = ()  # the URLs that its possible ones are listed under


def list_of(passage: Passage) -> ListName:
    if passage["only_in_views"]:
        return "view_passages"
    if passage["approved"]:
        return "approved_passages"
    return "possible_passages" if passage["possible"] else "passages"


def is_to_do(passage: Passage) -> bool:
    return list_of(passage) in ("passages", "possible_passages")


def matched(passage: Passage) -> str:
    start, end = passage["spans"][0] if passage["spans"] else (0, 0)
    return passage["passage"][start:end]


def link_to(url: str, text: str, spans: list[tuple[int, int]]) -> str:
    """With a text fragment: the match, and a few whole words on each side of it.

    A browser finds no text across a line break or an icon, so the match's own words follow.
    """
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
    while start and _IN_WORD.match(text, start - 1):
        start -= 1
    while _IN_WORD.match(text, end):
        end += 1
    fragments = dict.fromkeys((words, text[start:end].strip(_AROUND_A_WORD) or words))
    return f"{url}#:~:text=" + "&text=".join(map(_escaped, fragments))


def _escaped(words: str) -> str:
    # `quote` takes a step for each character, and most text needs none of them.
    if _UNUSUAL.search(words):
        words = quote(words, safe=" ,")
    return words.replace(" ", "%20").replace(",", "%2C").replace("-", "%2D")


class PassageList:
    def __init__(self, grouping: Grouping, keywords: list[str], approvals: Approvals) -> None:
        self._grouping, self._keywords, self._approvals = grouping, keywords, approvals
        self._places = {keyword: place for place, keyword in enumerate(keywords)}
        self.count = self.uncounted = self.possible = self.view_count = self.view_matches = 0
        self.approved = self._pages_read = 0
        self.lists_all_approved = True
        self.listed_matches: Counter[str] = Counter()
        self.at_limit: dict[str, None] = {}  # keywords

    def add(self, row: Row, packed: bytes, is_page: bool) -> Held:
        self._pages_read += is_page
        if not packed or row["kind"]:
            return Held()
        found = unpack(packed)
        passed = [each for each in found if each.where in OF_A_REDIRECT]
        if not passed or row["outcome"] == "view":
            return self._add_page(row, found, is_page)
        first = self._add(passed, _UNCOUNTED, row["url"])
        last = self._add_page(row, [p for p in found if p.where not in OF_A_REDIRECT], is_page)
        return Held(first.found or last.found, first.possible_at + last.possible_at)

    def _add_page(self, row: Row, found: list[PagePassage], is_page: bool) -> Held:
        outcome, url = row["outcome"], page_url(row)
        tier = _COUNTED if is_page else _VIEW if outcome == "view" else _UNCOUNTED
        if outcome in ("ok", "duplicate") and not is_page:  # Another row has its text.
            found = [each for each in found if each.possible or each.where in OF_THE_URL]
        elif row["rule"] in NOT_THERE:
            found = [each for each in found if not _only_repeats(url, each)]
        elif tier == _VIEW:
            # A feed repeats pages, but its title or an item may be nowhere else.
            own = [each for each in found if each.where == FEED]
            found = [each for each in found if not each.possible and each.where != FEED]
            self.view_matches += sum(each.occurrences for each in found)
            self._add(found, _VIEW, url)
            return self._add(own, _UNCOUNTED, url)
        return self._add(found, tier, url)

    def add_file(self, file: LoadedFile) -> dict[str, Held]:
        """Its passages are on each page that loads it, and their matches count once."""
        first = [each._replace(file=file.row["url"]) for each in unpack(file.passages)]
        again = [each._replace(occurrences=0) for each in first]
        tier = _COUNTED if file.row["outcome"] == "ok" else _UNCOUNTED
        pages = enumerate(file.pages if first else ())
        return {url: self._add(again if number else first, tier, url) for number, url in pages}

    def _add(self, passages: list[PagePassage], tier: int, url: str) -> Held:
        groups: dict[tuple[str, int], list[Any]] = defaultdict(list)
        for each in passages:
            if self._approvals.all and tier != _VIEW:
                covering, left = self._approvals.of_passage(each, url)
                if covering:
                    counted = each.occurrences if tier == _COUNTED and not each.possible else 0
                    entry = each[1:], list(map(tuple, covering)), counted
                    groups[each.keyword, _APPROVED_POSSIBLE if each.possible else _APPROVED].append(
                        entry
                    )
                    continue
                each = each._replace(spans=left)
            groups[each.keyword, _POSSIBLE if each.possible else tier].append(each[1:])
        self._grouping.add_passages(
            (self._places[keyword], tier, url, orjson.dumps(passages))
            for (keyword, tier), passages in groups.items()
        )
        tiers = {tier for _, tier in groups}
        return Held(bool(tiers & {_COUNTED, _UNCOUNTED}), (url,) if _POSSIBLE in tiers else ())

    def write(
        self, csv: BinaryIO, jsonl: BinaryIO, places_csv: BinaryIO
    ) -> Iterator[tuple[bytes, Passage]]:
        """Gives each passage as it is written, with its JSON."""
        table, to_edit = CsvFile(csv, CSV_COLUMNS), CsvFile(places_csv, places.COLUMNS)
        recurring = lru_cache(4096)(text_cell)
        for passage, group in self._passages():
            keyword, text = recurring(passage["keyword"]), text_cell(passage["passage"])
            link = text_cell(passage["link"])
            for page, where, at in self._places_of(passage, group):
                section = recurring(places.section_of(page))
                at = link if page == group.page else text_cell(at)
                to_edit.write_cells((keyword, text, recurring(where), recurring(page), section, at))
            cells = (
                keyword,
                text,
                recurring(matched(passage)),
                recurring(passage["where"]),
                recurring(passage["page"]),
                f"{passage['pages']},{passage['occurrences']}",
                "true" if passage["only_in_views"] else "false",
                link,
                "true" if passage["possible"] else "false",
                recurring(passage["file"]),
                recurring(passage["approved"]),
                recurring(passage["approved_on"]),
            )
            table.write_cells(cells)
            line = orjson.dumps(passage)
            jsonl.write(line + b"\n")
            yield line, passage

    def _places_of(self, passage: Passage, group: Group) -> Iterator[tuple[str, str, str]]:
        """The page, `where` and link of each. It adds them to the passage's `places`."""
        if not is_to_do(passage):
            return
        for page, where, _ in places.places_of(group, self._pages_read):
            passage["places"].append(page)
            link = passage["link"]
            if page != group.page:
                link = page if passage["possible"] else link_to(page, group.text, group.spans)
            where += f" in {group.file}" * bool(group.file) + " (possible)" * passage["possible"]
            yield page, where, link

    def _passages(self) -> Iterator[tuple[Passage, Group]]:
        """Only one keyword's are in memory at a time, and no more than the limit."""
        for place, of_keyword in groupby(self._grouping.passages(), itemgetter(0)):
            keyword, approved = self._keywords[place], ApprovedRepeats(MAX_PASSAGES)
            tiers = {tier: Repeats() for tier in (_COUNTED, _UNCOUNTED, _POSSIBLE, _VIEW)}
            showing = sites_showing([tiers[_COUNTED], tiers[_UNCOUNTED]])
            for _, tier, url, stored in of_keyword:
                found = orjson.loads(stored)
                if tier not in tiers:
                    if not approved.add(url, found, tier == _APPROVED_POSSIBLE):
                        self.at_limit[keyword], self.lists_all_approved = None, False
                    continue
                if tier == _UNCOUNTED:
                    tiers[_COUNTED].add(url, _also_on_the_way(found, tiers[_COUNTED]), MAX_PASSAGES)
                taken: list[Container[str]] = [tiers[n].by_text for n in tiers if n < tier]
                if tier == _POSSIBLE:
                    taken, site = [], site_name(url)
                    found = [each for each in found if site not in showing(key_of(each))]
                for texts in [*taken, approved.texts] if tier == _VIEW else taken:
                    found = [each for each in found if key_of(each) not in texts]
                if not tiers[tier].add(url, found, MAX_PASSAGES):
                    self.at_limit[keyword] = None
            listed, uncounted, possible, apart = (each.merged() for each in tiers.values())
            for group in uncounted + possible:  # Many URLs may lead to one wall.
                group.urls = list(dict.fromkeys(group.urls))
            staying = list(approved.merged())
            # What is approved only on some pages explains nothing that others may show.
            anywhere = [group for group, terms in staying if not (terms.possible or terms.on)]
            maybe = [*possible, *(group for group, terms in staying if terms.possible)]
            left = set(map(id, not_seen_elsewhere(maybe, listed + uncounted + anywhere)))
            possible = [group for group in possible if id(group) in left]
            staying = [(g, terms) for g, terms in staying if id(g) in left or not terms.possible]
            self.count += len(listed) + len(uncounted)
            self.uncounted += len(uncounted)
            self.possible += len(possible)
            self.view_count += len(apart)
            self.listed_matches[keyword] = sum(g.occurrences for g in listed) + approved.counted
            yield from ((_passage(keyword, group, _COUNTED), group) for group in listed + uncounted)
            yield from ((_passage(keyword, group, _POSSIBLE), group) for group in possible)
            for group, (covering, on, is_possible) in staying:
                self.approved += 1
                passage = _passage(keyword, group, _POSSIBLE if is_possible else _COUNTED)
                passage["approved"], passage["approved_on"] = reasons_of(covering), on
                passage["approved_by"] = [each.as_data() for each in covering]
                yield passage, group
            yield from ((_passage(keyword, group, _VIEW), group) for group in apart)


def _also_on_the_way(found: list[list[Any]], counted: Repeats) -> list[list[Any]]:
    """A page that redirects needs an edit of its own, even if a counted page has its words."""
    repeated = (p for p in found if p[2] == ON_THE_WAY and key_of(p) in counted.by_text)
    return [[*each[:3], 0, 0, *each[5:]] for each in repeated]  # no occurrences, no prominence


def _only_repeats(url: str, passage: PagePassage) -> bool:
    """Whether its matches are all in the URL's own path, which many a "not found" page quotes."""
    path = unquote(urlsplit(url).path).strip("/")
    first = passage.text.find(path)
    return all(0 <= first <= start and end <= first + len(path) for start, end in passage.spans)


def _passage(keyword: str, group: Group, tier: int) -> Passage:
    is_shown = tier != _POSSIBLE and not (group.file or group.picture)  # so a link can mark it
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
        "picture": group.picture,
        "approved": "",
        "approved_on": "",
        "approved_by": [],
        "places": [],
        "urls": group.urls,
    }
