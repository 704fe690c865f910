"""Rows of format 1, which had fewer columns and did not mark its gaps."""

from collections.abc import Mapping
from typing import Any, cast

from spidersvc.protocol.gaps import UNREAD_BEFORE, is_media
from spidersvc.protocol.rows import BLANK_ROW, Row


def upgraded_row(stored: Mapping[str, Any], has_keywords: bool) -> Row:
    """A row that has all of today's columns stays as it is."""
    if stored.keys() >= BLANK_ROW.keys():
        return cast(Row, stored)
    row = cast(Row, {**BLANK_ROW, **stored})
    if row["outcome"] == "not_text" and has_keywords and not is_media(row):
        row["missed"], row["detail"] = "format", UNREAD_BEFORE
    elif row["outcome"] == "robots" and "no page is fetched" in (row["detail"] or ""):
        row["missed"] = "robots_unread"
    return row
