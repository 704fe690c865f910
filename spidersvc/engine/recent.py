"""An origin's last few answers. A page that repeats among them may be an outage's notice."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from spidersvc.judging.addresses import twin_key

_KEPT = 16

# A page's title and word count. An outage's notice (a "wall") has the same for every URL.
Look = tuple[str | None, int | None]


class Answer(NamedTuple):
    """One response or failure. Its request was sent at `asked_at`, and it arrived at `at`."""

    url: str
    asked_at: float
    at: float
    look: Look | None = None  # None for a failure
    likeness: Hashable = None  # Two pages are the same only if this matches as well as `look`.
    leads_to: str | None = None  # of a redirect


@dataclass(slots=True)
class RecentAnswers:
    is_wall: dict[Look, bool] = field(default_factory=dict)  # as probes have shown
    _answers: list[Answer] = field(default_factory=list)
    _doubted: tuple[str, ...] = ()

    def add(self, answer: Answer) -> None:
        self._answers.append(answer)
        del self._answers[:-_KEPT]

    def may_be_wall(self, page: Answer) -> bool:
        if page.look in self.is_wall:
            return self.is_wall[page.look]
        return page.likeness is not None and any(
            other is not page
            and other.look == page.look
            and other.likeness == page.likeness
            and twin_key(other.url) != twin_key(page.url)
            for other in self._answers
        )

    def take_doubtful(self, good_at: float, wall: Look | None) -> list[str]:
        """The URLs that an outage may have answered before it was noticed.

        Each is returned only once, since fetching it may be what takes the server down.
        """
        # Also take earlier redirects that lead where those since the last success do.
        notices = {each.leads_to for each in self._answers if each.at >= good_at} - {None}
        urls = [
            each.url
            for each in self._answers
            if (each.look == wall if each.look else each.at >= good_at or each.leads_to in notices)
            and each.url not in self._doubted
        ]
        self._doubted += tuple(urls)
        return urls
