"""Whether a page is whole, given what became of its scripts."""

from spidersvc.evidence.fetch import Evidence
from spidersvc.evidence.page import PageContent
from spidersvc.evidence.rendering import FailedRequest, Rendering
from spidersvc.judging.rules import Judgement, by

# In words: "Sorry, something went wrong" is not the text that the page was to get.
_AN_APOLOGY = 12
# In words: "Loading..." leaves a page as good as empty.
_A_SPINNER = 2
_NOT_THERE = (404, 410)
# The rules that a failed request gives.
FOR_LACK_OF_A_FILE = ("scripts_failed", "scripts_lacking", "empty_failed", "empty_lacking")


def is_dead_route(evidence: Evidence) -> bool:
    """A `#/route` that says "not found", because the file with its text is missing."""
    if not evidence.rendering or "not_found" not in evidence.identity:
        return False
    return "#" in (evidence.answer.url or "") and any(
        each.own and each.kind == "data" and each.status in _NOT_THERE
        for each in evidence.rendering.failures
    )


def missed(page: PageContent, rendering: Rendering | None) -> Judgement | None:
    if not rendering:
        return (
            by("empty_failed", "It is empty without its scripts.") if page.needs_scripts else None
        )
    state = "empty" if page.needs_scripts else "scripts"
    needed = [each for each in rendering.failures if _was_needed(each, page, rendering)]
    if failed := min(needed, key=lambda each: (each.lasting, not each.own, each.url), default=None):
        why = f"Its scripts need {failed.url[:200]}, which was not loaded. {failed.problem}"
        return by(f"{state}_{'lacking' if failed.lasting else 'failed'}", why)
    if rendering.trouble == "not_kept":  # What they showed was kept, and stays counted.
        return by("scripts_not_kept", rendering.problem)
    if rendering.trouble:
        return by(f"{state}_{rendering.trouble}", rendering.problem)
    if page.needs_scripts and (rendering.threw or page.words <= _A_SPINNER):
        return by("empty_unfinished", "Its scripts have run, but it is still empty.")
    return None


def needs(evidence: Evidence) -> list[str] | None:
    """The URLs whose failure makes the page a gap, unless it has another reason to be one."""
    page, rendering = evidence.page, evidence.rendering
    if not (page and rendering) or page.unread:
        return None
    other = missed(page, rendering._replace(failures=()))
    # That the page has stayed empty is what the failures have led to.
    if other and (rendering.trouble or not page.needs_scripts):
        return None
    urls = {each.url for each in rendering.failures if _was_needed(each, page, rendering)}
    return sorted(urls) or None


def unexamined(page: PageContent, rendering: Rendering) -> list[tuple[str, str]]:
    """The page's own list, with what only running its scripts has shown."""
    searched = {("prefetch", url) for url, _ in rendering.loaded or ()}
    things = [thing for thing in page.unexamined if thing not in searched]
    if rendering.unpressed is not None:
        things = [thing for thing in things if thing[0] != "control"]
        things += [("control", name) for name in rendering.unpressed]
    for each in rendering.failures:
        if each.kind == "write" and each.own and each.is_ignored:
            things.append(("action", each.url))
        elif not (each.own or _was_needed(each, page, rendering)):
            things.append(("other_site", "/".join(each.url.split("/")[:3])))
    return list(dict.fromkeys(things))


def _was_needed(failure: FailedRequest, page: PageContent, rendering: Rendering) -> bool:
    if failure.own and failure.kind == "script":
        # A script that is not there is missing for every visitor.
        return rendering.was_expected or failure.status not in _NOT_THERE
    if failure.own and failure.kind == "data" and failure.status != 401:
        return True
    if not failure.own and (failure.by_others or failure.kind in ("script", "write")):
        # Chat boxes and advertisements fail all the time. Their hosts are named as not examined.
        return page.needs_scripts or (failure.kind == "script" and rendering.broke)
    if failure.kind == "write" and failure.is_ignored and not page.needs_scripts:
        return False  # Such as a view counter. It is named as not examined.
    # The rest, such as "who is logged in?", matter if the page has not got what it was to get.
    has_grown = rendering.words_added > (_AN_APOLOGY if failure.kind == "data" else 0)
    has_come = (has_grown or rendering.adds_matches) and not page.needs_scripts
    return rendering.was_expected and (rendering.threw or not has_come)
