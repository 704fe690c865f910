"""What becomes of the URLs that no site has claimed, once all sites have ended."""

from collections.abc import Iterator

import orjson

from spidersvc.frontier.assets import assets_to_check
from spidersvc.frontier.scope import Scope
from spidersvc.frontier.sites import Sites
from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Found, Note, State, noted, packed
from spidersvc.journal.judgements import page_behind
from spidersvc.judging.rules import by
from spidersvc.protocol.arguments import LinksArguments
from spidersvc.protocol.urls import origin_of


def outside_entries(
    journal: Journal, arguments: LinksArguments, scope: Scope, sites: Sites
) -> Iterator[Found]:
    """Other sites' pages and links that were not followed, and then assets."""
    checks = arguments.check_external
    for found in journal.urls.outside():
        note: Note = orjson.loads(found.stored_note or b"{}")
        if page := note.get("same_as"):
            note["same_as"] = page_behind(journal, page)
            yield found._replace(stored_note=packed(note))
        elif found.state != State.OFFSITE or not checks or scope.excludes(found.url):
            yield found
        elif why := scope.action_in(found.url):
            yield found._replace(stored_note=packed(noted(by("action", why))))
        else:
            yield found._replace(host=origin_of(found.url).host, state=State.QUEUED)
    if arguments.check_assets:
        yield from assets_to_check(journal, scope, sites, checks)
