"""What became of a page's scripts."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple


class FailedRequest(NamedTuple):
    url: str
    kind: str  # "script", "data", "stream" or "write"
    own: bool  # it is on the page's site
    status: int
    problem: str
    lasting: bool = False  # another try would fail in the same way
    by_others: bool = False  # only a script of another site asked for it
    is_ignored: bool = False  # no script waits for its answer, or it only counts a visit


# Why the scripts were not run, or not to their end; or in a recount, why they were not searched.
# `unfinished` is the page's own way, so another try would end the same.
Trouble = Literal["off", "no_browser", "failed", "unfinished", "not_kept"]


class Rendering(NamedTuple):
    """A kept page has it in a header, so that a recount gives the same row without a browser.

    It is stored by position, so a new field goes last and has a default.
    """

    ran: bool = False  # if not, the page is as its server sent it
    trouble: Trouble | None = None
    problem: str = ""  # the trouble, as a sentence
    failures: Sequence[FailedRequest] = ()
    threw: bool = False
    was_expected: bool = False  # the markup had a sign that scripts add to it
    words_added: int = 0
    adds_matches: bool = False
    # The URL and digest of each file that it has loaded. None if that is not known.
    # A page whose scripts were not run, as they were idle on its samples, has the files of those.
    loaded: Sequence[tuple[str, str]] | None = None
    redirect: str | None = None  # where a script sends the visitor in the page's place
    more_links: Sequence[str] = ()  # that scripts took away again, or lead to after a while
    drops_links: bool = False  # the page as it was served has links that this one lacks
    broke: bool = False  # unlike `threw`, only of the site's own scripts
    unpressed: Sequence[str] | None = None  # if its controls were pressed: the names of the rest
    is_idle: bool = False  # under `auto`: they asked for no data, and changed no word or link

    @classmethod
    def restored(cls, stored: list[Any]) -> "Rendering":
        """After a trip through JSON, which makes a list of each tuple."""
        rendering = cls(*stored)
        return rendering._replace(failures=[FailedRequest(*each) for each in rendering.failures])


class Sample(NamedTuple):
    """A rendered page, from which `auto` learns what to expect of others."""

    traits: Sequence[str]  # those that it is a sample of
    is_idle: bool
    # If it is: the URL and digest of each file that it has loaded, and its passages in Base64.
    files: Sequence[tuple[str, str, str]] = ()
    all_traits: Sequence[str] = ()
