"""Whether a rendered page is whole, and whether it is only the way to another."""

from typing import TYPE_CHECKING

from spidersvc.browser.rendering import Rendering
from spidersvc.browser.traffic import Failure, Traffic
from spidersvc.content.html.links import PROMPT_SECONDS
from spidersvc.content.html.trackers import is_tracker
from spidersvc.evidence.page import PageContent
from spidersvc.protocol.gaps import HELD_BACK, PASSING
from spidersvc.protocol.urls import identity

if TYPE_CHECKING:
    from spidersvc.browser.tab import Departure, Snapshot

# In words: "Sorry, something went wrong" is not the text that the page was to get.
_AN_APOLOGY = 12
# In words: "Loading..." leaves a page as good as empty.
_A_SPINNER = 2
# In characters: "You are being sent on" and little else.
_A_NOTICE = 300


def judge(
    url: str, before: PageContent, after: PageContent, snapshot: "Snapshot", traffic: Traffic
) -> Rendering:
    """`before` and `after` are the page as it reads without and with its scripts."""
    failures = list(traffic.failures.values())
    if (socket := snapshot["socket"]) and not is_tracker(f"http{socket[2:]}"):
        failures.append(
            Failure(socket.partition("?")[0], "stream", False, 0, "WebSockets are not opened.")
        )
    if "#" in url and "not_found" in after.identity and any(map(_is_missing_data, failures)):
        return Rendering(ran=True, is_dead_route=True)
    missed = traffic.excess
    for failure in sorted(failures, key=lambda each: (not each.own, each.url)):
        if not missed and _was_needed(failure, before, after, snapshot["threw"]):
            missed = (
                f"Its scripts need {failure.url[:200]}, which was not loaded. {failure.problem}"
            )
    if not snapshot["settled"]:
        missed = missed or "Its scripts keep adding to it, so it was read before they had finished."
    leads_to = None
    for departure in snapshot["departures"]:
        is_prompt = departure["seconds"] <= PROMPT_SECONDS + 0.5
        is_all_it_does = snapshot["size"] <= _A_NOTICE
        if not (target := _target(departure)):
            continue
        if departure["form"] or target == url.partition("#")[0]:
            if is_prompt and (is_all_it_does or not departure["form"]):
                what = "submits a form" if departure["form"] else "reloads the page"
                missed = missed or f"A script {what} at once, which is not done."
        elif is_prompt or is_all_it_does:
            return Rendering(ran=True, redirect=target)
        else:
            leads_to = leads_to or target
    if after.needs_scripts and (snapshot["threw"] or after.words <= _A_SPINNER):
        missed = missed or "Its scripts have run, but it is still empty."
    return Rendering(ran=True, missed=missed, leads_to=leads_to)


def passing_match(gone: PageContent, after: PageContent) -> str | None:
    """A sentence, if a keyword was only in text that has `gone`, so that its zero is in doubt."""
    for keyword, snippets in gone.snippets.items():
        if snippets and keyword not in after.counts:
            return f"Its scripts show this {PASSING}, so it is not counted: {snippets[0]}"
    return None


def held_back(rows: PageContent, hides_links: bool) -> str | None:
    """A sentence, if it matters that a table keeps these rows for its next pages."""
    for snippets in filter(None, rows.snippets.values()):
        return f"{HELD_BACK}, so this is not counted: {snippets[0]}"
    return f"{HELD_BACK}, so their links are not known." if hides_links else None


def _target(departure: "Departure") -> str | None:
    try:
        return identity(departure["url"])
    except ValueError:
        return None


def _is_missing_data(failure: Failure) -> bool:
    return failure.own and failure.kind == "data" and failure.status in (404, 410)


def _was_needed(failure: Failure, before: PageContent, after: PageContent, threw: bool) -> bool:
    is_expected = before.needs_scripts or before.scripts == "adding"
    if failure.own and failure.kind == "script":
        return is_expected or failure.status not in (404, 410)  # No visitor gets those either.
    if failure.own and failure.kind == "data" and failure.status != 401:
        return True
    # Chat boxes and advertisements fail all the time, and so does "who is logged in?". They matter
    # only if the page has not got what it was expected to get.
    has_grown = after.words > before.words + (_AN_APOLOGY if failure.kind == "data" else 0)
    has_new_matches = sum(after.counts.values()) > sum(before.counts.values())
    return is_expected and (threw or after.needs_scripts or not (has_grown or has_new_matches))
