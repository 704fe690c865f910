"""Before format 3, a journal had a row and a "reading" of each fetch. They become its evidence."""

import zlib
from typing import Any

import orjson

from spidersvc.evidence.fetch import Answer, Asked, Evidence, Failure, Redirect
from spidersvc.evidence.page import Outline, PageContent
from spidersvc.evidence.rendering import FailedRequest, Rendering
from spidersvc.migrations.rows import rule_of, trouble_in
from spidersvc.protocol.rows import BLANK_ROW, Row

# A reading was a list of these, compressed, and then the passages. Format 1 had the first five.
_READING = (
    *("links", "bad_links", "dropped_links", "cookies", "sitemaps"),
    *("identity", "assets", "anchors", "tracked", "is_detour"),
)
_LOG_IN_FORM = Outline("", "", 0, False, (), (), ("password",), ())


def evidence_of(asked: Asked, row: Row, reading: bytes | None, redirect: str | None) -> Evidence:
    """From an upgraded row, as it was before any comparing. It is judged as that row was."""
    stream = zlib.decompressobj()
    parts = orjson.loads(stream.decompress(reading)) if reading else ()
    read: dict[str, Any] = dict(zip(_READING, parts, strict=False))
    cookies, sitemaps = read.pop("cookies", ()), read.pop("sitemaps", ())
    told = row["final_url"], row["status"], row["content_type"], row["bytes"], row["seconds"]
    answer = Answer(*told, is_detour=read.pop("is_detour", False))
    added = {name: value for name, value in row.items() if name not in BLANK_ROW} or None
    if redirect:
        return Evidence(asked, answer, redirect=Redirect(redirect, cookies), added=added)
    rule, detail = row["rule"], row["detail"] or ""
    if read.get("identity", {}).get("likeness") == 0 and not row["count"]:
        rule, detail = "members_only", "The site asks visitors to log in to read this."
    if rule == "log_in" or "the log-in form" in detail:
        read["outline"] = _LOG_IN_FORM
        asked = asked._replace(label="" if rule else "log in", all_urls=not rule)
    page = PageContent(
        row["title"],
        row["words"] or 0,
        row["counts"] or {},
        row["snippets"] or {},
        row["highlights"] or {},
        stream.unused_data,
        remark=row["detail"],
        scripts="some" if row["has_scripts"] else None,
        unmatched_skip=row["unmatched_skip"],
        **read,
    )
    failure = Failure(rule, detail) if rule else None
    rendering = Rendering(ran=True) if row["rendered"] else None
    return Evidence(asked, answer, failure, None, page, rendering, sitemaps, added)


def kept_rendering(header: dict[str, Any]) -> Rendering:
    """From the header of a kept page of format 1, which had a sentence in place of the facts."""
    missed = header.get("missed")
    return Rendering(
        header["ran"],
        missed and trouble_in(missed),
        missed or "",
        [FailedRequest("", "data", True, 404, "")] if header.get("is_dead_route") else (),
        redirect=header.get("redirect"),
        more_links=list(filter(None, [*header.get("passing_links", ()), header.get("leads_to")])),
        drops_links=header.get("drops_links", False),
    )


def kept_failure(failure: dict[str, Any]) -> dict[str, Any]:
    """In kept pages of format 1 it has the row's outcome, and no rule."""
    if "rule" in failure:
        return failure
    return {**failure, "rule": rule_of({**BLANK_ROW, "found_on": "?", **failure})}  # type: ignore[typeddict-item]
