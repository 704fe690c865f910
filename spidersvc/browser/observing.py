"""The evidence of a rendering, from what the tab and its traffic have shown."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from spidersvc.browser.pressing import Opened
from spidersvc.browser.traffic import Traffic
from spidersvc.content.html.refresh import PROMPT_SECONDS
from spidersvc.content.html.trackers import is_tracker
from spidersvc.evidence.page import PageContent
from spidersvc.evidence.rendering import FailedRequest, Rendering
from spidersvc.protocol.urls import identity

if TYPE_CHECKING:
    from spidersvc.browser.tab import Snapshot

# In characters: "You are being sent on" and little else.
_A_NOTICE = 300
_MOST_FAILURES = 200  # They travel in a header of the kept page.
_WAITING = "Its scripts were still waiting for the browser when it was read."


def observed(
    url: str,
    before: PageContent,
    after: PageContent,
    snapshot: "Snapshot",
    traffic: Traffic,
    opened: Opened | None,
) -> Rendering:
    """`before` and `after` are the page as it reads without and with its scripts."""
    blotted = traffic.tokens.blotted_within
    failures = [
        each._replace(
            url=blotted(each.url)[:200],
            problem=blotted(each.problem),
            by_others=each.url in snapshot["askedByOthers"],
            is_ignored=each.is_ignored or not snapshot["isAwaited"].get(each.url, True),
        )
        for each in (*traffic.failures.values(), *_sockets(snapshot, traffic))
    ]
    unfinished = traffic.excess or (opened.unfinished if opened else None)
    if len(failures) > _MOST_FAILURES:
        unfinished = unfinished or f"More than {_MOST_FAILURES} of its scripts' requests failed."
    if not snapshot["settled"]:
        unfinished = unfinished or "Its scripts keep adding to it, so it was read before their end."
    later = []
    for departure in snapshot["departures"]:
        is_prompt = departure["seconds"] <= PROMPT_SECONDS + 0.5
        is_all_it_does = snapshot["size"] <= _A_NOTICE
        try:
            target = identity(blotted(departure["url"]))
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
    # A page that talks to its server over a WebSocket may do nothing when it is pressed here.
    is_pressed = snapshot["settled"] and not any(f.own and f.kind == "stream" for f in failures)
    failure = _WAITING if snapshot["isWaiting"] else opened.failure if opened else None
    return Rendering(
        ran=True,
        trouble="failed" if failure else "unfinished" if unfinished else None,
        problem=blotted(failure or unfinished or ""),
        failures=sorted(failures)[:_MOST_FAILURES],
        threw=snapshot["threw"],
        was_expected=before.needs_scripts or before.scripts == "adding",
        words_added=after.words - before.words,
        adds_matches=sum(after.counts.values()) > sum(before.counts.values()),
        more_links=later[:1],
        drops_links=any(url not in kept for url, _ in before.links),
        broke=snapshot["broke"],
        unpressed=blotted(_names(opened)) if opened and is_pressed else None,
    )


def _sockets(snapshot: "Snapshot", traffic: Traffic) -> Iterator[FailedRequest]:
    for url in {each.partition("?")[0] for each in snapshot["sockets"]}:
        if not is_tracker(as_http := f"http{url[2:]}"):
            own = traffic.is_own(as_http)
            yield FailedRequest(url, "stream", own, 0, "WebSockets are not opened.", lasting=True)


def _names(opened: Opened) -> list[str]:
    return sorted(opened.unpressed)[:_MOST_FAILURES]
