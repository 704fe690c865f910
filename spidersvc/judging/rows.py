"""A URL's row, from its evidence and its judgement. No other code sets an outcome or a gap."""

from typing import cast

from spidersvc.evidence.fetch import Evidence
from spidersvc.evidence.page import PageContent
from spidersvc.judging import scripts
from spidersvc.judging.rules import RULES, Judgement, by
from spidersvc.judging.verdict import gap_of
from spidersvc.protocol.rows import BLANK_ROW, Kind, Row


def row_of(
    url: str, judgement: Judgement, evidence: Evidence | None = None, kind: Kind | None = None
) -> Row:
    """Without `evidence`, the URL was not requested."""
    row = cast(Row, BLANK_ROW.copy())
    is_file = bool(evidence and evidence.asked.purpose == "file")
    # A file that has no kind is a picture that a crawl came to by a link.
    row["url"], row["kind"] = url, kind or ("image" if is_file else None)
    row["rule"], row["detail"], row["same_as"] = judgement
    row["outcome"] = judgement.outcome
    if evidence:
        _fill_in(row, evidence)
    if judgement.rule:
        row["missed"] = RULES[judgement.rule].missed
        row["gap"] = gap_of(row, is_file)
    if evidence and judgement.rule in scripts.FOR_LACK_OF_A_FILE:
        row["needs"] = scripts.needs(evidence)
    if evidence and evidence.added:
        row.update(cast(Row, evidence.added))
    return row


def pending_row(url: str) -> Row:
    """How the files show a URL that has no row yet."""
    return row_of(url, by("pending"))


def _fill_in(row: Row, evidence: Evidence) -> None:
    answer, page, rendering = evidence.answer, evidence.page, evidence.rendering
    row["final_url"], row["status"], row["content_type"], row["bytes"], row["seconds"] = answer[:5]
    if not page or (answer.status or 0) >= 300:  # An error page says nothing of the URL's own page.
        return
    row["title"], row["canonical"] = page.title, page.identity.get("canonical")
    row["noindex"] = page.identity.get("noindex", False)
    row["has_scripts"] = bool(page.scripts or rendering)
    row["rendered"] = bool(rendering and rendering.ran)
    row["needs_scripts"] = row["outcome"] == "needs_scripts"
    if row["outcome"] == "ok":
        row["words"], row["count"] = page.words, sum(page.counts.values())
        row["counts"], row["unmatched_skip"] = page.counts, page.unmatched_skip
        row["snippets"], row["highlights"] = page.snippets, page.highlights
        if page.in_addresses:
            _add_addresses(row, page)


def _add_addresses(row: Row, page: PageContent) -> None:
    counts, snippets, highlights = dict(page.counts), dict(page.snippets), dict(page.highlights)
    for keyword, text, start, end in page.in_addresses:
        counts[keyword] = counts.get(keyword, 0) + 1
        if keyword not in snippets:
            snippets[keyword], highlights[keyword] = [text], [(start, end)]
    row["count"], row["counts"] = sum(counts.values()), counts
    row["snippets"], row["highlights"] = snippets, highlights
