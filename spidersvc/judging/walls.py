"""Tells a wall, such as a bot check or a log-in form, from a page that merely speaks of one.

A wall has few words of its own, and asks the visitor for something or refuses. Its matches are
listed all the same, so taking a page for a wall costs a gap and hides nothing.
"""

import re
from urllib.parse import unquote

from spidersvc.evidence.fetch import Asked, Evidence
from spidersvc.evidence.page import FEW_LINKS, NOTICE_WORDS, Outline
from spidersvc.judging import software
from spidersvc.judging.rules import Judgement, by
from spidersvc.protocol.urls import name_of, target_of

_A_FORM, _A_NOTICE = 120, NOTICE_WORDS  # A wall of that sort has fewer words of its own.
_LONGEST_LABEL = 25


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_LOG_IN, _LOG_IN_HEADING = _pattern(software.LOG_IN), _pattern(software.LOG_IN_HEADINGS)
_REFUSAL = _pattern(rf"(?:\d{{3}} )?(?:{software.REFUSAL_HEADINGS})")
_ERROR = _pattern(rf"(?:\d{{3}} )?(?:{software.ERROR_HEADINGS})")
_CHECKING, _SINGLE_SIGN_ON = _pattern(software.CHECKING), _pattern(software.SINGLE_SIGN_ON)
_AGE, _CONSENT = _pattern(software.AGE_QUESTIONS), _pattern(software.CONSENT_HEADINGS)
NOT_FOUND = re.compile(software.NOT_FOUND)


def wall_in(evidence: Evidence) -> Judgement | None:
    if not (outline := evidence.page and evidence.page.outline):
        return None
    asked = evidence.asked
    has_moved = name_of(asked.via or asked.url) != name_of(evidence.answer.url or asked.url)
    if _is_bot_check(outline):
        return by("bot_check", "")
    if is_log_in_form(evidence):
        return None if asked.all_urls and promises_log_in(asked) else by("log_in")
    # At /help/access-denied, a page with that heading is an article.
    if _refuses(outline) and (asked.via or has_moved or not _promises_a_refusal(asked)):
        return by("refusal")
    if _is_gate(outline, has_moved):
        return guess("gate", evidence)
    if _sends_to_log_in(outline) and not is_log_in_address(evidence.answer.url or asked.url):
        return guess("members_only", evidence)
    return None


def guess(rule: str, evidence: Evidence) -> Judgement:
    """For a rule that real pages may fit too: a page with a match stays counted, and is a gap."""
    return by("maybe_wall" if evidence.page and evidence.page.counts else rule)


def _is_bot_check(outline: Outline) -> bool:
    if outline.words >= _A_FORM:
        return False
    if "firewall" in outline.marks:
        return True
    if outline.has_menu or outline.fields or "article" in outline.marks:
        return False
    return "captcha" in outline.marks or bool(_CHECKING.search(outline.text))


def is_log_in_form(evidence: Evidence) -> bool:
    if not (outline := evidence.page and evidence.page.outline):
        return False
    fields, marks = outline.fields, outline.marks
    if "password" in fields:  # With more fields, it registers someone or changes a password.
        return fields.count("password") == 1 and len(fields) <= 3 and outline.words < _A_FORM
    # The first step of a log-in asks for no password yet.
    if outline.words >= _A_NOTICE or len(fields) > 1:
        return False
    if "hands_over" in marks or "asks_who" in marks:
        return True
    return bool(_LOG_IN_HEADING.fullmatch(outline.heading)) and (
        "user" in fields or any(map(_SINGLE_SIGN_ON.search, outline.targets))
    )


def _refuses(outline: Outline) -> bool:
    if "refusal" in outline.marks:
        return True
    if outline.words >= _A_NOTICE or "code" in outline.marks:
        return False
    if _ERROR.fullmatch(outline.heading):  # It may go on to say that the page is not there.
        return not NOT_FOUND.search(f"{outline.heading}\n{outline.text}".lower())
    return bool(_REFUSAL.fullmatch(outline.heading))


def _is_gate(outline: Outline, has_moved: bool) -> bool:
    """A dead end that only a button leads out of, as a consent page or an age gate is."""
    if outline.has_menu or outline.fields or "button" not in outline.marks:
        return False
    if has_moved and "form" in outline.marks:
        return True
    return bool(_CONSENT.search(outline.heading) or _AGE.search(outline.text))


def _sends_to_log_in(outline: Outline) -> bool:
    """All that it has to say is a sentence or two with a link to the log-in form."""
    is_brief = outline.words < _A_NOTICE and len(outline.targets) <= FEW_LINKS
    is_bare = "article" not in outline.marks and "matter" not in outline.marks
    return is_brief and is_bare and any(map(_LOG_IN.search, outline.cited))


def is_log_in_address(url: str) -> bool:
    """Only the start of a query counts, as the rest often names where to go afterwards."""
    path, _, query = unquote(target_of(url)).partition("?")
    return bool(_LOG_IN.search(f"{path} {query.partition('&')[0].partition('/')[0]}"))


def promises_log_in(asked: Asked) -> bool:
    """Whether a link led here, and its address or text said that the log-in form would come."""
    if (label := asked.label) is None:
        return False
    is_named = len(label) <= _LONGEST_LABEL and _LOG_IN.match(label)
    return bool(is_named) or is_log_in_address(asked.url)


def _promises_a_refusal(asked: Asked) -> bool:
    address = re.sub(r"[\W_]+", " ", unquote(target_of(asked.url)))
    return bool(_REFUSAL.search(f"{address}\n{asked.label or ''}"))
