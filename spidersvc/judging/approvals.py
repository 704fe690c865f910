"""Which matches and gaps a job's approvals cover. None covers more than it says."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import translate
from functools import lru_cache
from urllib.parse import unquote

from spidersvc.protocol.approvals import Approval
from spidersvc.protocol.letters import fold_keyword
from spidersvc.protocol.passages import PagePassage, beginning
from spidersvc.protocol.rows import Row
from spidersvc.protocol.urls import identity, target_of, with_scheme

Span = tuple[int, int]
# Finds the approvals' phrases in a text, as the job finds its keywords.
PhraseFinder = Callable[[str], Mapping[str, list[Span]]]


@lru_cache(maxsize=4096)
def _spellings(url: str) -> tuple[str, str]:
    """The whole URL and its path, as an address bar shows them. A listed URL is as typed."""
    with suppress(ValueError):
        url = identity(with_scheme(url))
    return unquote(url), unquote(target_of(url) + "".join(url.partition("#")[1:]))


@lru_cache(maxsize=4096)
def _wildcards(pattern: str) -> re.Pattern[str]:
    """Only `*` is special. An asterisk itself is written %2A."""
    pieces = (re.sub(r"[*?[]", r"[\g<0>]", unquote(piece)) for piece in pattern.split("*"))
    return re.compile(translate("*".join(pieces)))


def _without_slash(url: str) -> str:
    """Without the one that ends its path: /trustees/ is the page that people call /trustees."""
    return re.sub(r"^([^?#]*)/(?=[?#]|$)", r"\1", url)


def _is_at(approval: Approval, url: str) -> bool:
    if approval.url in ("", url):
        return True
    whole, path = _spellings(url)
    text = path if approval.url.startswith("/") else whole
    if "*" in approval.url:
        return bool(_wildcards(approval.url).match(text))
    return _without_slash(unquote(approval.url)) == _without_slash(text)


def _key(passage: str) -> str:
    return fold_keyword(passage, fold_case=False, fold_accents=False)


class Approvals:
    def __init__(self, approvals: Sequence[Approval], find: PhraseFinder | None = None) -> None:
        self.all = approvals
        self.used: set[Approval] = set()
        self._by_phrase: dict[str, list[Approval]] = defaultdict(list)
        self._by_passage: dict[str, list[Approval]] = defaultdict(list)
        self._by_gap_url: dict[str, list[Approval]] = defaultdict(list)  # "*" has the patterns
        for each in approvals:
            if each.gap:
                key = "*" if "*" in each.url else _without_slash(unquote(each.url))
                self._by_gap_url[key].append(each)
            elif each.phrase:
                self._by_phrase[each.phrase].append(each)
            else:
                self._by_passage[_key(each.passage)].append(each)
        self._passages = sorted(self._by_passage)
        self._find = find
        self._in_text = lru_cache(maxsize=4096)(lambda text: list(self._look_in(text)))

    def _look_in(self, text: str) -> Iterator[tuple[Span, Approval]]:
        """Each stretch of the text that an approval names, on whatever page."""
        for phrase, spans in self._find(text).items() if self._find else ():
            yield from ((span, each) for span in spans for each in self._by_phrase[phrase])
        keys: Iterable[str] = [_key(text)] if self._passages else []
        # A list that quotes a sentence may cut it short. Both are one line in passages.csv.
        if start := _key(beginning(text) or ""):
            first, last = (
                bisect_left(self._passages, each) for each in (start, start + "\U0010ffff")
            )
            keys = {*keys, *self._passages[first:last]}
        for key in sorted(keys):
            yield from (((0, len(text)), each) for each in self._by_passage.get(key, ()))

    def of_passage(self, passage: PagePassage, url: str) -> tuple[list[Approval], list[Span]]:
        """The approvals that cover all of its matches on that page; or none, and the open ones."""
        urls = [url, passage.file] if passage.file else [url]
        # A logo is a passage of its own, even if a menu has the same words.
        needs_url = bool(passage.file) and not passage.possible
        here = [
            (span, each)
            for span, each in self._in_text(passage.text)
            if each.keyword in ("", passage.keyword)
            and any(_is_at(each, at) for at in urls)
            and (each.phrase or not needs_url or (each.url and _is_at(each, passage.file)))
        ]
        if passage.possible:
            whole = 0, len(passage.text)
            here += [(whole, each) for at in urls for each in self._of_url(at, "possible")]
        covering, left = [], []
        for start, end in passage.spans or [(0, len(passage.text))]:
            around = [each for (first, last), each in here if first <= start and end <= last]
            self.used.update(around)
            covering += around[-1:]
            if not around:
                left.append((start, end))
        return ([], left if passage.spans else []) if left else (list(dict.fromkeys(covering)), [])

    def of_gap(self, row: Row) -> list[Approval]:
        """One for the row's own URL, or one for each file that it lacked; otherwise none."""
        # Possible passages are approved one by one, before they become gaps.
        if not (cause := row["gap"]) or cause == "possible" or not self._by_gap_url:
            return []
        for urls in ([row["url"]], row["needs"] or ()):
            found = [self._of_url(url, cause) for url in urls]
            self.used.update(*found)
            if found and all(found):
                return list(dict.fromkeys(each[0] for each in found))
        return []

    def _of_url(self, url: str, cause: str) -> list[Approval]:
        keys = dict.fromkeys(map(_without_slash, (*_spellings(url), unquote(url), "*")))
        listed = (each for key in keys for each in self._by_gap_url.get(key, ()))
        return [each for each in listed if each.gap == cause and _is_at(each, url)]

    def unused(self) -> list[Approval]:
        return [each for each in self.all if each not in self.used]
