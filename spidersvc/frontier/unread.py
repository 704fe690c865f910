"""The rows of the URLs that a crawl knows of, but has not fetched."""

from spidersvc.frontier.scope import Scope
from spidersvc.frontier.screening import Screening
from spidersvc.frontier.sites import Sites
from spidersvc.frontier.verdicts import with_verdict
from spidersvc.journal.entries import Entry, State
from spidersvc.protocol.arguments import LinksArguments
from spidersvc.protocol.rows import UNLINKED_ON_ITS_SITE, Outcome, Row


class UnreadRows:
    def __init__(
        self, arguments: LinksArguments, scope: Scope, sites: Sites, screening: Screening
    ) -> None:
        self._scope, self._sites, self._screening = scope, sites, screening
        self._folds = not arguments.all_urls
        self._reasons: dict[int, tuple[Outcome, str]] = {
            State.OVER_BUDGET: (
                "over_budget",
                f"The site's limit of {arguments.max_pages:,} pages was reached.",
            ),
            State.TOO_DEEP: ("too_deep", f"It is deeper than the limit of {arguments.depth}."),
            State.EXCLUDED: ("excluded", "The include and exclude patterns leave it out."),
            State.OFFSITE: ("offsite", "It is outside the scope."),
            State.BAD: ("bad_url", ""),
            State.SKIPPED: ("view", ""),
        }

    def row(self, entry: Entry) -> Row:
        outcome, detail = self._reasons[entry.state]
        if outcome == "offsite" and self._scope.is_covered(entry.url):
            detail = UNLINKED_ON_ITS_SITE
        note = entry.note
        if self._folds and entry.state in (State.OVER_BUDGET, State.TOO_DEEP):
            note = self._screening.beyond_limits(self._sites[entry.site], entry)
        return with_verdict(entry.row(outcome, note.get("detail", detail)), note)
