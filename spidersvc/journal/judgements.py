"""Judgements that take more than one URL's evidence: loading that, and storing the result.

Such a judgement is a note on its entry, and overrides what the URL's own answer shows. Where a
function takes a `site`, it ignores URLs that are not that site's; None stands for all sites.
"""

import re

from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Entry, State, Visit, noted
from spidersvc.judging import site as site_rules
from spidersvc.judging import software
from spidersvc.judging.rules import Judgement
from spidersvc.protocol.rows import Row


def give(journal: Journal, entry: Entry, judgement: Judgement) -> None:
    """If the entry's row has gone out already, it is sent again."""
    journal.urls.set_note(entry, entry.note | noted(judgement))
    journal.rows.mark_stale(entry)


def visit_at(journal: Journal, url: str, site: int | None = None) -> Visit | None:
    entry = journal.urls.get(url)
    is_fetched = entry and entry.state in (State.FETCHED, State.UNJUDGED)
    return (
        journal.evidence.visit(entry)
        if entry and is_fetched and site in (None, entry.site)
        else None
    )


def fetched_row(journal: Journal, entry: Entry, site: int | None = None) -> Row:
    visit = journal.evidence.visit(entry)
    judgement, evidence = visit.final_judgement, visit.evidence
    if evidence.redirect:
        steps = chain(journal, entry.url, site)
        end = visit_at(journal, steps[-1], site)
        judgement = (
            site_rules.redirect(steps, end and (end.evidence, end.final_judgement)) or judgement
        )
        if judgement.rule != "too_many_redirects":
            evidence = evidence._replace(answer=evidence.answer._replace(url=steps[-1]))
        if judgement.rule == "to_wall" and is_edit_form(journal, visit):
            judgement = site_rules.EDIT_FORM
    return entry.row(judgement, evidence)


def chain(journal: Journal, url: str, site: int | None = None) -> list[str]:
    """The URL and those it redirects through, as far as is known. A loop ends on a repeat."""
    steps = {url: None}
    while target := journal.evidence.redirect_of(url, site):
        if target in steps:
            return [*steps, target]
        steps[url := target] = None
    return list(steps)


def page_behind(journal: Journal, url: str) -> str:
    """The URL whose row has the page that this one redirects to or is a duplicate of."""
    entry = journal.urls.get(last := chain(journal, url)[-1])
    return (entry and entry.note.get("same_as")) or last


def is_edit_form(journal: Journal, visit: Visit) -> bool:
    """Whether the URL only adds `/edit` or the like to a nearer page that was read."""
    entry = visit.entry
    url = re.sub(software.EDITING, "", entry.url)
    if url == entry.url or visit.evidence.asked.all_urls:
        return False
    return any(
        (page.entry.depth or 0) < (entry.depth or 0) and page.final_judgement.outcome == "ok"
        for page in filter(None, (visit_at(journal, each, entry.site) for each in (url, f"{url}/")))
    )


def link_text(journal: Journal, entry: Entry) -> str | None:
    """Of the link that led to the entry, or None if none did."""
    finder = journal.urls.get(entry.found_on) if entry.depth and entry.found_on else None
    if not finder:
        return None
    page = journal.evidence.of(finder).page
    return dict(page.links).get(entry.url, "") if page else ""
