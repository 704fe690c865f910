"""The text of a document, by where it is. Each format's extractor fills one in."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from spidersvc.content.backstop.phrases import Phrase
from spidersvc.content.backstop.search import possible_in
from spidersvc.content.errors import Unreadable
from spidersvc.content.matching.matcher import Findings, Matcher
from spidersvc.content.matching.passages import Layout, Place
from spidersvc.content.text import BLOCK_END, Text, tidy
from spidersvc.content.urls import Resolver
from spidersvc.evidence.page import Link
from spidersvc.protocol.explaining import unexplained

MOST_CHARACTERS = 100_000_000
# A file on a disk, a place in a workbook, or an address that lacks its scheme.
_NO_ADDRESS = re.compile(r"\\|^[^/]*[!@]|^www\.")
MASTER = "slide master"  # the place of what slides have in common


@dataclass
class Extract:
    title: str | None = None
    # Texts by where they are, such as "slide 3". Each is one or more blocks.
    blocks: dict[str, list[str]] = field(default_factory=dict)
    labels: dict[str, list[str]] = field(default_factory=dict)  # what `look_in=all` adds
    numbering: set[str] = field(default_factory=set)  # labels like "Article %1", in no count
    held: list[tuple[str, Phrase]] = field(default_factory=list)  # It may be shown. With `where`.
    unread: str | None = None  # a sentence, if a part is left out
    _size: int = 0

    def add(self, where: str, text: str, times: int = 1) -> None:
        if not text or text.isspace():
            return
        self._size += (len(text) + 1) * times
        if self._size > MOST_CHARACTERS:
            raise Unreadable(f"The document has more than {MOST_CHARACTERS:,} characters.")
        self.blocks.setdefault(where, []).append((text + BLOCK_END) * times)

    def add_once(self, where: str, text: str) -> None:
        """For a header or footer, which a file may store again for each of its sections."""
        if text + BLOCK_END not in self.blocks.get(where, ()):
            self.add(where, text)

    def label(self, where: str, text: str | None) -> None:
        if text:
            self.labels.setdefault(where, []).append(text)

    def links(self, url: str, resolver: Resolver) -> list[Link]:
        """The other web addresses that it links to."""
        resolve = resolver.against(url, "utf-8")
        targets = dict.fromkeys(target.strip() for target in self.labels.get("link target", ()))
        urls = (resolve(target) for target in targets if not _NO_ADDRESS.search(target))
        return [(found, "") for found in dict.fromkeys(urls) if found and found != url]

    def add_properties(self, values: Iterable[str]) -> None:
        """Such as the author, who is often named in several of them."""
        for value in dict.fromkeys(values):
            self.label("document properties", value if value != self.title else None)

    def tally(self, matcher: Matcher, running: Sequence[tuple[str, Text]] = ()) -> Findings:
        """Count in the blocks, after `running`: texts that a sentence may span (PDF pages)."""
        running = [(where, text) for where, text in running if text.shown]
        pieces = running + _tidied(self.blocks)
        words = sum(text.words() for _, text in pieces)
        labels, held = {**self.labels, "title": [self.title or ""]}, self.held
        if matcher.criteria.look_in == "all":
            pieces += _tidied(labels)
        else:
            held = held + [(where, Phrase(text)) for where in labels for text in labels[where]]
        texts = [text.shown for _, text in pieces]
        first = [" ".join(texts[: len(running)])] if running else []
        shown = "\n".join(first + texts[len(running) :])
        letters = frozenset[str]().union(*(text.letters for _, text in pieces))
        starts = [0, *accumulate(len(text) + 1 for text in texts[:-1])]
        layout = Layout(starts, [Place(where) for where, _ in pieces])
        found = matcher.tally(Text(shown, letters, words), words, lambda: layout, labelled=True)
        return found.with_possible(unexplained(possible_in(held, matcher), shown))


def _tidied(blocks: dict[str, list[str]]) -> list[tuple[str, Text]]:
    texts = [(where, tidy(BLOCK_END.join(listed))) for where, listed in blocks.items()]
    return [(where, text) for where, text in texts if text.shown]


def within(where: str, part: str) -> str:
    """As in "slide 3, notes". A text document has no larger unit, so there it is just "footer"."""
    return f"{where}, {part}" if where.startswith(("slide ", "sheet ")) else part
