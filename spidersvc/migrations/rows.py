"""Rows before format 3 name no rule, so it is told from their other fields and their sentence."""

from collections.abc import Mapping
from typing import Any, cast

from spidersvc.judging.rules import RULES
from spidersvc.judging.verdict import gap_of, is_media
from spidersvc.protocol.rows import BLANK_ROW, Row

# For each outcome, the rules that these words in `detail` stood for.
_WORDS: dict[str, dict[str, str]] = {
    "blocked": {
        "a bot check": "bot_check",
        "log-in form in": "log_in",
        "asks for a password": "log_in",
        "one and the same page": "stand_in",
        "gave no other": "only_empty",
        "redirects to a wall": "to_wall",
    },
    "duplicate": {"tracking parameters": "tracking"},
    "excluded": {"middleware": "dropped"},
    "http_error": {'its "not found" page': "not_found_page", "scripts show": "dead_route"},
    "not_text": {"release 0.1": "left_unread", "only when there are keywords": "no_keywords"},
    "offsite": {"on a listed site": "unlinked", "and it answers": "checked"},
    "ok": {"looks like a wall": "maybe_wall"},
    "robots": {"no page is fetched": "robots_unread"},
    "view": {"was not requested": "unfetched_view"},
}
_BY_STATUS = {401: "credentials", 404: "not_there", 410: "not_there", 429: "too_many_requests"}


def upgraded_row(stored: Mapping[str, Any], has_keywords: bool) -> Row:
    """A row of today's format stays as it is."""
    if "rule" in stored:
        return cast(Row, stored)
    row = cast(Row, {**BLANK_ROW, **stored})
    is_format_1 = "missed" not in stored
    if is_format_1 and has_keywords and row["outcome"] == "not_text" and not is_media(row):
        row["rule"], row["detail"] = "left_unread", RULES["left_unread"].sentence
    elif row["outcome"] == "ok" and row["count"] is None:  # Reading it raised an exception.
        row["outcome"], row["rule"], row["detail"] = "unreadable", "unread", "It has not been read."
    else:
        row["rule"] = rule_of(row)
    row["missed"] = row["missed"] or (RULES[row["rule"]].missed if row["rule"] else None)
    row["gap"] = gap_of(row)
    return row


def rule_of(row: Row) -> str | None:
    outcome, detail, missed, status = (
        row["outcome"],
        row["detail"] or "",
        row["missed"],
        row["status"],
    )
    if missed == "outage":
        return f"outage_{outcome}" if f"outage_{outcome}" in RULES else "outage_connection"
    if outcome == "ok" and not (missed or row["needs_scripts"]):
        return None
    for words, rule in _WORDS.get(outcome, {}).items():
        if words in detail:
            return rule
    if outcome == "needs_scripts" or (outcome == "ok" and missed != "part"):
        return f"{'scripts' if outcome == 'ok' else 'empty'}_{trouble_in(detail)}"
    if outcome in ("blocked", "http_error") and status in _BY_STATUS:
        return _BY_STATUS[status]
    if outcome == "http_error" and status:
        return "page_for_asset" if status == 200 else "server_error" if status >= 500 else outcome
    if outcome == "bad_url" and not row["found_on"]:
        return "listed_bad_url"
    if outcome == "not_text" and row["kind"]:
        return "asset"
    rule = missed or outcome
    return rule if rule in RULES else "unread"


def trouble_in(sentence: str) -> Any:
    """The `trouble` of a Rendering."""
    if "No browser was found" in sentence:
        return "no_browser"
    return "off" if "render is never" in sentence else "failed"


def sitemap_rule(problem: str | None) -> str | None:
    """The `rule` of a SitemapNote. Only these problems left open whether the sitemap exists."""
    unsure = ("answered 429", "answered 5", " after", "connect", "stopped asking", "page's place")
    return problem and ("unread" if any(words in problem for words in unsure) else "sitemap")
