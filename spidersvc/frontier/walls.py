"""What a wall at one URL means for others: those that redirect to it, and its own address."""

import re
from urllib.parse import unquote

from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Entry, Note, Reading
from spidersvc.judging import software
from spidersvc.protocol.rows import Outcome, Row
from spidersvc.protocol.urls import name_of, target_of

LOG_IN_FORM = "It is the log-in form, at its own address."
EDIT_FORM = Note(outcome="view", detail="It is the edit form of a page, closed to us.")
_LONGEST_LABEL = 25


def _is_log_in_address(url: str) -> bool:
    """Only the start of a query counts, as the rest often names where to go afterwards."""
    path, _, query = unquote(target_of(url)).partition("?")
    first = query.partition("&")[0].partition("/")[0]
    return bool(re.search(software.LOG_IN, f"{path} {first}", re.IGNORECASE))


def form_verdict(journal: Journal, entry: Entry, row: Row, reading: Reading) -> Note | None:
    """For a wall that hides no page, as a form is all that its link promised."""
    if row["outcome"] != "blocked" or row["missed"]:
        return None
    if is_edit_form(journal, entry):
        return EDIT_FORM
    # Without an identity, it is a refusal by its status.
    is_form = reading.identity and promises_log_in(journal, entry)
    return Note(outcome="view", detail=LOG_IN_FORM) if is_form else None


def is_log_in_form(journal: Journal, url: str) -> bool:
    """Whether the URL was taken for the log-in form: a view, or with `all_urls` a page."""
    if not (entry := journal.urls.get(url)):
        return False
    row = journal.readings.held_row(entry) or journal.rows.of(entry)
    return LOG_IN_FORM in (entry.note.get("detail"), row and row["detail"])


def is_edit_form(journal: Journal, entry: Entry) -> bool:
    """Whether the URL only adds `/edit` or the like to a nearer page that was read."""
    url = re.sub(software.EDITING, "", entry.url)
    pages = map(journal.urls.get, (url, f"{url}/")) if url != entry.url else ()
    return any(
        (page.depth or 0) < (entry.depth or 0)
        and journal.rows.outcome_of(page.url, entry.site) == "ok"
        for page in filter(None, pages)
    )


def promises_log_in(journal: Journal, entry: Entry) -> bool:
    if not entry.depth or not entry.found_on:
        return False
    if _is_log_in_address(entry.url):
        return True
    label = _link_text(journal, entry)
    return len(label) <= _LONGEST_LABEL and bool(re.match(software.LOG_IN, label, re.IGNORECASE))


def promises_a_refusal(journal: Journal, entry: Entry, shown_at: str) -> bool:
    """Whether the address or the link names a refusal, as /help/access-denied does.

    A page with such a heading is then an article, unless another URL has redirected to it.
    """
    if entry.hops or name_of(shown_at) != name_of(entry.url):
        return False
    address = re.sub(r"[\W_]+", " ", unquote(target_of(entry.url)))
    return bool(
        re.search(software.REFUSAL_HEADINGS, f"{address}\n{_link_text(journal, entry)}", re.I)
    )


def _link_text(journal: Journal, entry: Entry) -> str:
    finder = journal.urls.get(entry.found_on) if entry.found_on else None
    return dict(journal.readings.of(finder.id).links).get(entry.url, "") if finder else ""


def redirects_to_wall(steps: list[str], end: Outcome | None) -> bool:
    """For a chain of redirects whose last URL has that outcome, or None if it is off-site."""
    if _is_log_in_address(steps[0]):
        return False
    return end == "blocked" or (end != "ok" and any(map(_is_log_in_address, steps[1:])))
