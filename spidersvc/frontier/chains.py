"""Chains of redirects, of which `links` fetches and lists each step as a URL of its own.

Where a function takes a `site`, the chain ends at the first URL that is not that site's.
"""

from spidersvc.frontier.walls import is_log_in_form, redirects_to_wall
from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Entry
from spidersvc.protocol.rows import Row


def chain(journal: Journal, url: str, site: int | None = None) -> list[str]:
    """The URL and those it leads through, as far as is known. A loop ends on a repeated URL."""
    steps = {url: None}
    while target := journal.readings.redirect_of(url, site):
        if target in steps:
            return [*steps, target]
        steps[url := target] = None
    return list(steps)


def page_behind(journal: Journal, url: str) -> str:
    """The URL whose row has the page that this one redirects to or is a duplicate of."""
    entry = journal.urls.get(last := chain(journal, url)[-1])
    return entry.note.get("same_as", last) if entry else last


def reopen_loop(journal: Journal, entry: Entry, site: int | None) -> None:
    """If `entry` closed a loop, have it fetched again in one go: a cookie may be its way out."""
    *members, last = chain(journal, entry.url, site)
    if last == entry.url and "loop" not in entry.note:
        journal.readings.reopen_loop(members)


def redirect_row(journal: Journal, entry: Entry, site: int | None) -> Row:
    row = journal.readings.held_row(entry)
    assert row
    *before, last = steps = chain(journal, entry.url, site)
    end = journal.rows.outcome_of(last, site)
    if last in before or end == "too_many_redirects":
        row["outcome"] = "too_many_redirects"
        row["detail"] = "Its redirects do not end."
    else:
        row["final_url"] = last
        if end in ("ok", "view") and is_log_in_form(journal, last):
            end = "blocked"
        if redirects_to_wall(steps, end):
            row["outcome"] = "blocked"
            row["detail"] = f"It redirects to a wall or a log-in form, at {last}"
    return entry.place(row)
