"""All that is known of earlier formats of the result folder.

Format 1 has no gaps, passages, pages or sites. Format 2 has no rules and nothing that is not
examined, and it lists only the passages of counted pages and of views.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, cast

import orjson

from spidersvc.judging.verdict import failing_closed
from spidersvc.migrations.rows import upgraded_row
from spidersvc.protocol.passages import PagePassage, pack
from spidersvc.protocol.record import StoredRow
from spidersvc.protocol.rows import Row
from spidersvc.protocol.summary import FORMAT_VERSION, Summary

COUNTED_DIFFERENTLY = (
    "One run is from release 0.1, which counted differently: it took every URL for a page, ran no "
    "scripts and read fewer kinds of text. Counts may differ on unchanged pages, and it has no "
    "passages to compare."
)
# In a table without rules, these words in a `not_text` row mark a document.
UNREAD_DOCUMENT = re.compile(
    r"is read only when there are keywords|is a document in a format|It may be a document"
    r"|, but application/\S*(?:word|excel|powerpoint|document|rtf)"
)
READ_LESS = (
    "One run is from release 0.2, which read less of each page. Passages that only the other run "
    "has are unknown."
)
_HAS_RULE = re.compile(rb'"rule":(?:null|"\w+"),"gap":')


def is_current(summary: Summary) -> bool:
    return summary["format_version"] == FORMAT_VERSION


def has_passages(summary: Summary) -> bool:
    return summary["format_version"] > 1


def lists_uncounted_passages(summary: Summary) -> bool:
    return summary["format_version"] > 2


def marks_external_rows(summary: Summary) -> bool:
    return summary["format_version"] > 1


def current_row(stored: Mapping[str, Any], has_keywords: bool) -> Row:
    """The same object, if there is nothing to change."""
    return failing_closed(upgraded_row(stored, has_keywords), has_keywords)


def current_line(line: bytes, has_keywords: bool) -> bytes:
    if _HAS_RULE.search(line):
        return line
    return orjson.dumps(current_row(orjson.loads(line), has_keywords))


def with_snippets_as_passages(row: Row) -> StoredRow:
    passages = (
        PagePassage(keyword, text, [span], "text", 1, 0)
        for keyword, texts in (row["snippets"] or {}).items()
        for text, span in zip(texts, (row["highlights"] or {})[keyword], strict=True)
    )
    return StoredRow(orjson.dumps(row), passages=pack(passages))


def upgraded_summary(stored: Summary, rows: Iterable[Row]) -> Summary:
    """With every field of today. It keeps its `format_version`, which describes the other files."""
    summary: dict[str, Any] = dict(stored)
    if not has_passages(stored):
        # It did not look for gaps, so it is never known to be clear. Its rows show most of them.
        keywords = stored["keywords"]
        summary |= {
            "verdict": ("found" if stored["matches"] else "unknown") if keywords else None,
            "conclusion": "",
            "gaps": dict(Counter(row["gap"] for row in rows if row["gap"])),
            "unlisted_matches": {word: n["count"] for word, n in keywords.items() if n["count"]},
            **{name: [] for name in ("gap_notes", "asides", "sites")},
            **dict.fromkeys(("passages", "view_matches", "view_passages", "folded"), 0),
            **dict.fromkeys(("site_count", "rendered", "scripts_not_run"), 0),
        }
    summary["sitemap_gaps"] = [
        {"url": url, "outcome": "unreadable", "detail": None, "gap": "sitemap"}
        for note in summary["gap_notes"]
        if note["cause"] == "sitemap"
        for url in note["urls"]
    ]
    summary |= {"not_examined": {}, "not_examined_notes": [], "not_there": {"count": 0, "urls": []}}
    summary |= dict.fromkeys(("documents", "uncounted_passages", "possible_passages"), 0)
    summary |= {"approved_passages": 0, "approved_gaps": 0}
    summary |= {"approved_gap_notes": [], "unused_approvals": []}
    summary |= {"files": {}, "files_with_matches": 0, "pictures": 0, "not_found_pages": []}
    had_login = any(stored["arguments"].get(name) for name in ("header", "cookies", "cookies_file"))
    summary["login"] = "unchecked" if had_login else None
    return cast(Summary, summary)


def current_passage(stored: dict[str, Any]) -> dict[str, Any]:
    """A line of passages.jsonl."""
    unapproved = {"approved": "", "approved_on": "", "approved_by": []}
    source = {"possible": False, "file": "", "picture": ""}
    return source | {"places": [stored.get("page")]} | unapproved | stored
