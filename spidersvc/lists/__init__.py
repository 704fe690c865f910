"""Lists of URLs and keywords, from text, CSV and xlsx files as people save them."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from spidersvc.lists.keywords import keywords_in
from spidersvc.lists.tables import Unusable
from spidersvc.lists.urls import urls_in
from spidersvc.protocol import limits, patterns
from spidersvc.protocol.arguments import Arguments
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.text import printable

__all__ = ["read_keywords", "read_urls", "with_files_read"]

A = TypeVar("A", bound=Arguments)


def read_urls(data: bytes, name: str) -> list[str]:
    """The distinct entries in order. One that is no URL stays, so that it gets its row."""
    return _read(urls_in, data, name, "urls_file", "URLs", limits.MAX_URLS)


def read_keywords(data: bytes, name: str) -> list[str]:
    keywords = _read(keywords_in, data, name, "keywords_file", "keywords", limits.MAX_KEYWORDS)
    for keyword in keywords:
        if "\ufffd" in keyword:
            raise _refusal("keywords_file", name, f"{keyword[:30]!r} is garbled; save it as UTF-8")
        if len(keyword) > limits.MAX_KEYWORD_LENGTH:
            cause = f"{keyword[:30]!r}... is longer than {limits.MAX_KEYWORD_LENGTH:,} characters"
            raise _refusal("keywords_file", name, cause)
    return keywords


def with_files_read(arguments: A) -> A:
    """The arguments with the entries of their files added to `urls` and `keyword`."""
    changes: dict[str, list[str] | None] = {}
    if name := arguments.urls_file:
        urls = arguments.urls + read_urls(_load(name, "urls_file"), name)
        changes["urls"] = _distinct(urls, name, "urls_file", "URLs", limits.MAX_URLS)
        changes["urls_file"] = None
    if name := arguments.keywords_file:
        keywords = read_keywords(_load(name, "keywords_file"), name)
        try:
            patterns.check_keywords(keywords, arguments.match)
        except ValueError as error:
            raise _refusal("keywords_file", name, str(error)) from None
        keywords = arguments.keyword + keywords
        changes["keyword"] = _distinct(
            keywords, name, "keywords_file", "keywords", limits.MAX_KEYWORDS
        )
        changes["keywords_file"] = None
    return arguments.model_copy(update=changes)


def _refusal(argument: str, name: str, cause: str) -> BadInput:
    return BadInput(printable(f"{argument}: {name}: {cause}"), argument)


def _load(name: str, argument: str) -> bytes:
    try:
        with Path(name).expanduser().open("rb") as file:
            return file.read(limits.MAX_LIST_BYTES + 1)
    except (OSError, ValueError, RuntimeError) as error:
        raise _refusal(argument, name, getattr(error, "strerror", None) or str(error)) from None


def _read(
    entries_in: Callable[[bytes, str], list[str]],
    data: bytes,
    name: str,
    argument: str,
    noun: str,
    limit: int,
) -> list[str]:
    try:
        entries = entries_in(data, name)
    except Unusable as error:
        raise _refusal(argument, name, str(error)) from None
    if not entries:
        raise _refusal(argument, name, f"no {noun} were found in it")
    return _distinct(entries, name, argument, noun, limit)


def _distinct(entries: list[str], name: str, argument: str, noun: str, limit: int) -> list[str]:
    entries = list(dict.fromkeys(entries))
    if len(entries) > limit:
        cause = f"{len(entries):,} {noun} are more than the limit of {limit:,}"
        raise _refusal(argument, name, cause)
    return entries
