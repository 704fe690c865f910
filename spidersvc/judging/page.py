"""What one URL's own answer shows. A page is `ok` only if every check here lets it through."""

from http import HTTPStatus

from spidersvc.evidence.fetch import Answer, Evidence
from spidersvc.evidence.page import PageContent
from spidersvc.judging import scripts, walls
from spidersvc.judging.rules import RULES, Judgement, by

_PHRASES = {status.value: f" {status.phrase}" for status in HTTPStatus}
_BY_STATUS = {401: "credentials", 404: "not_there", 410: "not_there", 429: "too_many_requests"}
_REFUSALS = (403, 451, 999)


def judge(evidence: Evidence) -> Judgement:
    asked, answer, failure, redirect, page = evidence[:5]
    if failure:
        return Judgement(failure.kind if failure.kind in RULES else "unread", failure.message)
    if redirect:
        return by("redirect", redirect.url)
    if refused := refusal(answer):
        return refused
    if answer.status and asked.purpose == "external":
        return by("checked")
    if answer.is_html:  # Many sites give a page of their own for any address.
        return by("page_for_asset")
    if answer.status and asked.purpose == "asset":
        return by("asset")
    return _read(evidence, page) if page else by("unread", "It has not been read.")


def refusal(answer: Answer) -> Judgement | None:
    """For an answer that plainly is not the page, whatever its body."""
    status = answer.status or 0
    if answer.from_firewall:
        return by("bot_check", f" (status {status})")
    if status < 300:
        return None
    said = f"{status}{_PHRASES.get(status, '')}"
    if answer.pause:
        said += f" and asked for a pause of {answer.pause:.0f} s"
    usual = "blocked" if status in _REFUSALS else "server_error" if status >= 500 else "http_error"
    return Judgement(_BY_STATUS.get(status, usual), f"The server answered {said}.")


def _read(evidence: Evidence, page: PageContent) -> Judgement:
    if scripts.is_dead_route(evidence):
        return by("dead_route")
    if wall := walls.wall_in(evidence):
        return wall
    missed = scripts.missed(page, evidence.rendering)
    if page.unread and not (missed and missed.outcome != "ok"):
        return by("part", f"{page.unread} {missed.detail}" if missed else page.unread)
    return missed or (by("pictures_pending") if page.to_read else Judgement(None, page.remark))
