"""What only several URLs show: duplicates, views and where redirects end. See also stand_ins.py."""

from collections.abc import Callable

import orjson

from spidersvc.evidence.fetch import Evidence
from spidersvc.judging import software, views, walls
from spidersvc.judging.addresses import twin_key
from spidersvc.judging.rules import RULES, Judgement, by
from spidersvc.protocol.urls import origin_of

EDIT_FORM = by("view", "the edit form of a page", "closed to us")


def redirect(steps: list[str], end: tuple[Evidence, Judgement] | None) -> Judgement | None:
    """For a chain of redirects that fails. `end` is of its last URL, if that was fetched."""
    *before, last = steps
    outcome = end and end[1].outcome
    if last in before or outcome == "too_many_redirects":
        return by("too_many_redirects", "Its redirects do not end.")
    if walls.is_log_in_address(steps[0]):
        return None
    is_wall = outcome == "blocked" or (end and walls.is_log_in_form(end[0]))
    if is_wall or (outcome != "ok" and any(map(walls.is_log_in_address, steps[1:]))):
        return by("to_wall", last)
    return None


def content_key(url: str, evidence: Evidence, judgement: Judgement) -> str | None:
    """The same for two URLs that are one page. None if the page was not read in full."""
    page = evidence.page
    if (
        judgement.rule not in (None, "pictures_pending")
        or not page
        or "digest" not in page.identity
    ):
        return None
    findings = page.identity.get("findings") or orjson.dumps(page.counts)
    return f"{twin_key(url)} {page.identity['digest']} {findings!r}"


def canonical(evidence: Evidence) -> str | None:
    """The page on the same site that this one says it is, unless that is just a twin of it."""
    own, url = evidence.asked.url, evidence.identity.get("canonical")
    if not url or url == own or "#" in own:
        return None
    is_near = url.split("/", 3)[2].removeprefix("www.") == origin_of(own).site
    return url if is_near and twin_key(url) != twin_key(own) else None


def content_keys(evidence: Evidence, judgement: Judgement) -> dict[str, str]:
    """Those under which another URL may have this page, each with the reason in words."""
    reasons = {
        evidence.asked.url: "at nearly the same address",
        canonical(evidence): "and the same canonical address",
    }
    keys = ((url and content_key(url, evidence, judgement), why) for url, why in reasons.items())
    return {key: why for key, why in keys if key}


def duplicate(
    url: str, keys: dict[str, str], first_with: Callable[[str], str | None]
) -> Judgement | None:
    """`first_with` gives the page that was the first to have a content key."""
    for key, why in keys.items():
        if (page := first_with(key)) and page != url:
            return by("duplicate", page, why, same_as=page)
    return None


def evident_view(evidence: Evidence, judgement: Judgement, is_edit_form: bool) -> Judgement | None:
    """A view by its own answer. A wall hides no page if a form is all that its link promised."""
    outcome = judgement.outcome
    if outcome == "blocked" and not RULES[judgement.rule or ""].missed:
        if is_edit_form:
            return EDIT_FORM
        if evidence.identity and walls.promises_log_in(evidence.asked):
            return by("view", "the log-in form", "at its own address")
    if evidence.answer.content_type in software.FEED_TYPES and outcome in ("ok", "not_text"):
        return by("view", "a feed", "by its content type")
    what = evidence.identity.get("view")
    return by("view", what, "by its markup") if what and outcome == "ok" else None


def suspected_view(
    evidence: Evidence,
    judgement: Judgement,
    found: views.Suspect,
    finder: views.LinkingPage,
    indexable: bool,
) -> Judgement | None:
    """For a URL that looks like a view."""
    if judgement.rule == "not_there" or (judgement.outcome != "ok" and not found.is_sure):
        return None
    why = views.confirmation(evidence, found, finder, indexable)
    return by("view", found.view.what, why) if why else None
