"""Matches outside a URL's page: in pages on the way, its path, redirects and download's name."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from urllib.parse import unquote, urlsplit

from spidersvc.content.matching.matcher import Matcher
from spidersvc.content.text import tidy_plain
from spidersvc.content.urls import site_of
from spidersvc.evidence.fetch import Evidence
from spidersvc.evidence.page import PageContent
from spidersvc.judging.addresses import twin_key
from spidersvc.protocol.passages import (
    ADDRESS,
    DOWNLOAD,
    ON_THE_WAY,
    REDIRECT,
    PagePassage,
    pack,
    unpack,
)

_PROMINENCE = 100  # An address is edited at its own page, not where links repeat it.


def on_the_way(*readings: PageContent) -> list[PagePassage]:
    """The passages of a page that redirects at once, before and after its scripts."""
    return [each._replace(where=ON_THE_WAY) for page in readings for each in unpack(page.passages)]


def with_passed(page: PageContent | None, passed: Sequence[PagePassage]) -> PageContent:
    """A URL's page with what `on_the_way` gave for the pages that redirected to it."""
    page = page or PageContent()
    own = unpack(page.passages)
    # A page that redirects often repeats its target's address.
    addresses = {each[:2] for each in own if each.where in (ADDRESS, REDIRECT)}
    surest_last = sorted(passed, key=lambda each: not each.possible)
    more = {each[:2]: each for each in surest_last if each[:2] not in addresses}
    return replace(page, passages=pack([*own, *more.values()]))


def with_addresses(
    evidence: Evidence, visited: Sequence[str], matcher: Matcher
) -> PageContent | None:
    """Its page with the matches in those. `visited` are the URLs that were requested for it."""
    texts = {tidy_plain(name): where for name, where in _names(evidence, visited).items()}
    found = [
        PagePassage(keyword, text.shown, spans, where, len(spans), _PROMINENCE)
        for text, where in texts.items()
        for keyword, spans in matcher.spans_in(text).items()
    ]
    if not found:
        return None
    page, counted = evidence.page or PageContent(), (p for p in found if p.where != REDIRECT)
    matches = [(each.keyword, each.text, *span) for each in counted for span in each.spans]
    return replace(page, passages=pack([*unpack(page.passages), *found]), in_addresses=matches)


def _names(evidence: Evidence, visited: Sequence[str]) -> dict[str, str]:
    """Each text with its `where`. A site's own host is left out, as each of its pages has that."""
    answer, names = evidence.answer, {}
    steps = [*visited, evidence.redirect.url] if evidence.redirect else visited
    for source, target in pairwise(steps):
        if twin_key(source) != twin_key(target):  # It adds more than a slash or `https`.
            is_own = site_of(source) == site_of(target)
            names[_path(target) if is_own else unquote(target.partition("?")[0])] = REDIRECT
    if answer.url and 200 <= (answer.status or 0) < 300 and not evidence.redirect:
        names[path := _path(answer.url)] = ADDRESS
        if answer.file_name and not path.endswith(answer.file_name):
            names[answer.file_name] = DOWNLOAD
    return names


def _path(url: str) -> str:
    parts = urlsplit(url)
    return unquote(f"{parts.path}#{parts.fragment}" if parts.fragment else parts.path)
