"""The evidence of a rendering, from what the tab and its traffic have shown."""

from typing import TYPE_CHECKING

from spidersvc.browser.traffic import Traffic
from spidersvc.content.html.links import PROMPT_SECONDS
from spidersvc.content.html.trackers import is_tracker
from spidersvc.evidence.page import PageContent
from spidersvc.evidence.rendering import FailedRequest, Rendering
from spidersvc.protocol.urls import identity

if TYPE_CHECKING:
    from spidersvc.browser.tab import Snapshot

# In characters: "You are being sent on" and little else.
_A_NOTICE = 300
_MOST_FAILURES = 200  # They travel in a header of the kept page.


def observed(
    url: str, before: PageContent, after: PageContent, snapshot: "Snapshot", traffic: Traffic
) -> Rendering:
    """`before` and `after` are the page as it reads without and with its scripts."""
    failures = [each._replace(url=each.url[:200]) for each in traffic.failures.values()]
    if (socket := snapshot["socket"]) and not is_tracker(f"http{socket[2:]}"):
        problem = "WebSockets are not opened."
        failures.append(FailedRequest(socket.partition("?")[0], "stream", False, 0, problem))
    unfinished = traffic.excess
    if len(failures) > _MOST_FAILURES:
        unfinished = unfinished or f"More than {_MOST_FAILURES} of its scripts' requests failed."
    if not snapshot["settled"]:
        unfinished = unfinished or "Its scripts keep adding to it, so it was read before their end."
    later = []
    for departure in snapshot["departures"]:
        is_prompt = departure["seconds"] <= PROMPT_SECONDS + 0.5
        is_all_it_does = snapshot["size"] <= _A_NOTICE
        try:
            target = identity(departure["url"])
        except ValueError:
            continue
        if departure["form"] or target == url.partition("#")[0]:
            if is_prompt and (is_all_it_does or not departure["form"]):
                what = "submits a form" if departure["form"] else "reloads the page"
                unfinished = unfinished or f"A script {what} at once, which is not done."
        elif is_prompt or is_all_it_does:
            return Rendering(ran=True, redirect=target)
        else:
            later.append(target)
    kept = dict(after.links)
    return Rendering(
        ran=True,
        trouble="failed" if unfinished else None,
        problem=unfinished or "",
        failures=sorted(failures)[:_MOST_FAILURES],
        threw=snapshot["threw"],
        was_expected=before.needs_scripts or before.scripts == "adding",
        words_added=after.words - before.words,
        adds_matches=sum(after.counts.values()) > sum(before.counts.values()),
        more_links=later[:1],
        drops_links=any(url not in kept for url, _ in before.links),
    )
