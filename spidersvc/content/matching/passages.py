"""Groups a page's matches by the sentence that they are in."""

import re
from bisect import bisect_right
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import NamedTuple

from spidersvc.content.matching.sentences import sentence_starts
from spidersvc.protocol.passages import CUT, MOST_PASSAGES, Fields

LONGEST = 400  # characters. In a longer sentence, each match gets _CONTEXT on either side.
_CONTEXT = 120
_LINK_PENALTY = 10
_SPARSE = 1000  # characters for each match, above which only the blocks with one are split
# Between a page's name and its site's, in a title.
_TITLE_SEPARATOR = re.compile(r" (?:[-–—|·•»«›‹/~]|::) |｜")
_TITLES = ("title", "social preview", "feed title", "metadata")
_LINK_LABELS = ("link", "aria-label", "tooltip")
_WORD_START = re.compile(r"(?<!\w)\S")

Span = tuple[int, int]


class Place(NamedTuple):
    where: str
    prominence: int = 0


class Layout(NamedTuple):
    """Which place each stretch of a text is in. The first stretch starts at 0."""

    starts: list[int]
    places: list[Place]
    links: Container[str] = ()  # the blocks of text that links have
    headlines: Container[str] = ()  # the texts of headings that link to other pages

    def place_at(self, position: int) -> Place:
        return self.places[bisect_right(self.starts, position) - 1]


ALL_TEXT = Layout([0], [Place("text")])


def passages_of(text: str, matches: Mapping[str, list[Span]], layout: Layout) -> list[Fields]:
    """From each keyword's matches, in the order of the text."""
    if not any(matches.values()):
        return []
    sentences = _Sentences(text, layout, _blocks_with(text, matches))
    found: list[Fields] = []
    for keyword, spans in matches.items():
        distinct: dict[tuple[str, str], Fields] = {}
        for passage, marks, (where, prominence) in sentences.around(spans):
            count = len(marks)
            if earlier := distinct.get((passage, where)):
                count, prominence = count + earlier[4], max(prominence, earlier[5])
            elif len(distinct) == MOST_PASSAGES:
                break
            distinct[passage, where] = keyword, passage, marks, where, count, prominence
        found += distinct.values()
    return found


def _blocks_with(text: str, matches: Mapping[str, list[Span]]) -> set[Span]:
    """The blocks that have a match; or, where there are many matches, the whole text."""
    if sum(map(len, matches.values())) * _SPARSE > len(text):
        return {(0, len(text))}
    return {
        (text.rfind("\n", 0, start) + 1, text.find("\n", end) + 1 or len(text))
        for spans in matches.values()
        for start, end in spans
    }


class _Sentences:
    def __init__(self, text: str, layout: Layout, blocks: set[Span]) -> None:
        self._text, self._layout = text, layout
        starts = {*self._title_parts(), len(text)}
        for first, last in blocks:
            starts.update([first + start for start in sentence_starts(text[first:last])])
        self._starts = sorted(starts)
        self._known: dict[Span, tuple[str, Place]] = {}  # Keywords often share a sentence.

    def _title_parts(self) -> Iterator[int]:
        """A title's separators are sentences of their own, so that "News | Site" gives "News"."""
        starts, places = self._layout.starts, self._layout.places
        for start, end, place in zip(starts, [*starts[1:], len(self._text)], places, strict=True):
            if place.where in _TITLES:
                for found in _TITLE_SEPARATOR.finditer(self._text, start, end):
                    yield from found.span()

    def around(self, spans: Iterable[Span]) -> list[tuple[str, list[Span], Place]]:
        """Each passage that has some of the spans, their positions in it, and its place."""
        starts, known = self._starts, self._known
        groups = []
        marks: list[Span] = []
        origin = last = 0
        for start, end in spans:
            if end <= last:
                marks.append((start - origin, end - origin))
                continue
            index = bisect_right(starts, start)
            origin, last = starts[index - 1], starts[index]
            while last < end:  # The keyword itself has a sentence's end in it.
                index += 1
                last = starts[index]
            if last - origin > LONGEST:
                passage, origin, last = self._part(origin, start, end, last)
                place = self._layout.place_at(start)
            else:
                if not (whole := known.get((origin, last))) or end == last:
                    whole = known[origin, last] = self._whole(origin, start, end, last)
                passage, place = whole
                if place.where in _LINK_LABELS:
                    passage, origin = self._headline_in(passage, origin, start, end)
                    last = origin + len(passage)
            marks = [(start - origin, end - origin)]
            groups.append((passage, marks, place))
        return groups

    def _whole(self, first: int, start: int, end: int, last: int) -> tuple[str, Place]:
        passage = self._text[first:end] + self._text[end:last].rstrip()
        place = self._layout.place_at(start)
        if place.where in ("text", "sidebar") and passage in self._layout.links:
            where = "link" if place.where == "text" else place.where
            place = Place(where, place.prominence - _LINK_PENALTY)
        return passage, place

    def _headline_in(self, label: str, origin: int, start: int, end: int) -> tuple[str, int]:
        """A link that says "Continue reading: Summer fair" only repeats that page's heading."""
        bare = label.rstrip('"”’»')
        if self._layout.headlines and end <= origin + len(bare):
            for word in _WORD_START.finditer(bare, 1, start - origin + 1):
                if bare[word.start() :] in self._layout.headlines:
                    return bare[word.start() :], origin + word.start()
        return label, origin

    def _part(self, first: int, start: int, end: int, last: int) -> tuple[str, int, int]:
        """An excerpt of a long sentence around a match, and its start and end in the text."""
        text, before, after = self._text, "", ""
        if (far := start - _CONTEXT) > first:
            first, before = text.find(" ", far, start) + 1 or far, CUT
        if (far := end + _CONTEXT) < last - 1:
            space = text.rfind(" ", end, far)
            last, after = far if space < 0 else space, CUT
        return before + text[first:end] + text[end:last].rstrip() + after, first - len(before), last
