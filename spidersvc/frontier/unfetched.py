"""The rule by which a crawl has left a known URL unfetched."""

from spidersvc.frontier.scope import Scope
from spidersvc.frontier.screening import Screening
from spidersvc.frontier.sites import Sites
from spidersvc.journal.entries import Entry, State
from spidersvc.judging.rules import Judgement, by
from spidersvc.protocol.arguments import LinksArguments


class Unfetched:
    def __init__(
        self, arguments: LinksArguments, scope: Scope, sites: Sites, screening: Screening
    ) -> None:
        self._scope, self._sites, self._screening = scope, sites, screening
        self._screens = not arguments.all_urls
        self._by_state: dict[int, Judgement] = {
            State.OVER_BUDGET: by("over_budget", arguments.max_pages),
            State.TOO_DEEP: by("too_deep", arguments.depth),
            State.EXCLUDED: by("excluded"),
            State.OFFSITE: by("offsite"),
        }

    def why(self, entry: Entry) -> Judgement:
        judgement = entry.judgement
        if self._screens and entry.state in (State.OVER_BUDGET, State.TOO_DEEP):
            judgement = self._screening.beyond_limits(self._sites[entry.site], entry)
        elif not judgement and entry.state == State.OFFSITE and self._scope.is_covered(entry.url):
            judgement = by("unlinked")
        return judgement or self._by_state.get(entry.state) or by("unread", "It was not fetched.")
