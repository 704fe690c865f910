"""What a user allows to stay: a phrase, one whole passage, or a gap. And how a job stores that."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import orjson

from spidersvc.protocol import gaps, limits
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.letters import fold_keyword
from spidersvc.protocol.urls import listed_identity, with_scheme

NO_REASON = "no reason given"
_LONGEST = 20_000  # characters in any one field


class Approval(NamedTuple):
    """It has exactly one of `phrase`, `passage` and `gap`. The fields are a table's columns."""

    phrase: str = ""  # covers the matches that lie inside it
    url: str = ""  # blank is anywhere, /path is on any site, and * stands for any text
    gap: str = ""  # a cause
    reason: str = ""
    passage: str = ""  # covers a passage with just this text, and no longer one
    keyword: str = ""  # if given, only this keyword's matches are covered

    @property
    def subject(self) -> "Approval":
        """What it covers, whatever the reason."""
        return self._replace(reason="")

    def as_data(self) -> dict[str, str]:
        return {name: text for name, text in self._asdict().items() if text}

    def in_words(self) -> str:
        if self.gap:
            return f"the gap {self.gap} at {self.url}"
        return f"“{self.phrase or self.passage}”" + (f" on {self.url}" if self.url else "")


def checked(given: Approval) -> Approval:
    """In its stored form. Raises ValueError."""
    approval = Approval._make(" ".join(field.split()) for field in given)
    phrase, url, gap, reason, passage, _ = approval
    if any(len(field) > _LONGEST or re.search("[\ud800-\udfff]", field) for field in approval):
        raise ValueError(f"a value is not UTF-8, or is longer than {_LONGEST:,} characters")
    if len(phrase) > limits.MAX_KEYWORD_LENGTH:
        raise ValueError(f"the phrase is longer than {limits.MAX_KEYWORD_LENGTH:,} characters")
    if sum(map(bool, (phrase, passage, gap))) != 1:
        raise ValueError("give either a phrase, or a url and the cause of its gap")
    if gap:
        gaps.check_causes([gap := gap.lower().replace(" ", "_")])
        if not url:
            raise ValueError("a gap needs its url; `accept` lets all gaps of a cause pass")
    elif not fold_keyword(phrase or passage, fold_case=False, fold_accents=True):
        raise ValueError("the phrase has only invisible characters or accents")
    # The gap of a listed line that is no URL goes by that line.
    url = url if gap == "bad_url" else _checked_url(url)
    return approval._replace(url=url, gap=gap, reason=reason or NO_REASON)


def _checked_url(url: str) -> str:
    if not url or url.startswith(("*", "/")):
        return url
    if "*" in url:
        return re.sub(r"^[^/]*//[^/]*", lambda origin: origin[0].lower(), with_scheme(url))
    try:
        return listed_identity(url)
    except ValueError:
        raise ValueError(f"{url[:60]!r} is not a URL; leave it blank for anywhere") from None


def packed(approvals: Iterable[Approval]) -> str | None:
    """The value of the argument `approvals`. Of two that cover the same, the later one counts."""
    distinct = {each.subject: each for each in approvals}.values()
    if len(distinct) > limits.MAX_APPROVALS:
        raise BadInput(f"the approvals are more than the limit of {limits.MAX_APPROVALS:,}")
    listed = [each.as_data() for each in distinct]
    return orjson.dumps(listed).decode() if listed else None


def unpacked(text: str | None) -> list[Approval]:
    """Raises ValueError."""
    try:
        return [checked(Approval(**each)) for each in orjson.loads(text or "[]")]
    except (TypeError, AttributeError, orjson.JSONDecodeError):
        fields = ", ".join(Approval._fields)
        raise ValueError(f"give a JSON list of objects with texts named {fields}") from None


def approvals_in(arguments: Mapping[str, Any]) -> list[Approval]:
    """All that a job with these stored arguments has."""
    phrases = [checked(Approval(phrase)) for phrase in arguments.get("approve") or ()]
    listed = [*phrases, *unpacked(arguments.get("approvals"))]
    return list({each.subject: each for each in listed}.values())
