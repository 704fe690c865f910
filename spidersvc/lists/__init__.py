"""Lists of URLs, keywords and approvals, from text, CSV and xlsx files as people save them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from spidersvc.lists.approvals import approvals_in_file
from spidersvc.lists.keywords import keywords_in
from spidersvc.lists.listing import Listing, ListKind
from spidersvc.lists.tables import Unusable
from spidersvc.lists.urls import urls_in
from spidersvc.protocol import limits, patterns
from spidersvc.protocol.approvals import Approval, packed
from spidersvc.protocol.arguments import Arguments
from spidersvc.protocol.cookie_files import read_cookie_file
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.text import printable

__all__ = [
    "ListKind",
    "Listing",
    "approvals_note",
    "read_approvals",
    "read_list",
    "with_files_read",
]

A = TypeVar("A", bound=Arguments)


def read_list(kind: ListKind, data: bytes, name: str, encoding: str | None = None) -> Listing:
    """Raises BadInput. An entry of a URL list that is no URL stays, so that it gets its row."""
    listing = Listing(kind, name)
    entries_in = urls_in if kind == "urls" else keywords_in
    try:
        for row, entries in entries_in(data, name, encoding):
            listing.add(row, entries)
    except Unusable as error:
        raise _refusal(error.argument or f"{kind}_file", name, str(error)) from None
    if not listing.entries:
        cause = f"no {listing.noun}s were found in it"
        if kind == "keywords" and listing.skipped:
            cause += "; to look for a word like a heading, put it below the heading 'keyword'"
        raise _refusal(f"{kind}_file", name, cause)
    return listing


def read_approvals(data: bytes, name: str, encoding: str | None = None) -> list[Approval]:
    """Raises BadInput."""
    try:
        return approvals_in_file(data, encoding)
    except Unusable as error:
        raise _refusal(error.argument or "approvals_file", name, str(error)) from None


def approvals_note(found: list[Approval], name: str) -> str:
    return printable(f"Read {len(found):,} approval{'s' * (len(found) != 1)} from {name}.")


def with_files_read(arguments: A, tell: Callable[[str], object] = lambda note: None) -> A:
    """The arguments with the entries of their files added to `urls` and `keyword`.

    `tell` gets a note for the user on what was read from each file.
    """

    def joined(kind: ListKind, name: str, given: list[str]) -> list[str]:
        listing = read_list(kind, _load(name, f"{kind}_file"), name, arguments.list_encoding)
        entries = list(dict.fromkeys([*given, *listing.entries]))
        if len(entries) > listing.limit:
            raise _refusal(f"{kind}_file", name, listing.too_many)
        tell(listing.note())
        return entries

    changes: dict[str, Any] = {"urls_file": None, "keywords_file": None, "list_encoding": None}
    if name := arguments.urls_file:
        changes["urls"] = joined("urls", name, arguments.urls)
    if name := arguments.keywords_file:
        changes["keyword"] = joined("keywords", name, arguments.keyword)
        try:
            patterns.check_keywords(changes["keyword"], arguments.match)
        except ValueError as error:
            raise _refusal("keywords_file", name, str(error)) from None
    if arguments.approvals_file:  # They take the place of those that a retried job had.
        approvals = []
        for name in arguments.approvals_file:
            found = read_approvals(_load(name, "approvals_file"), name, arguments.list_encoding)
            tell(approvals_note(found, name))
            approvals += found
        changes["approvals"], changes["approvals_file"] = packed(approvals), []
    if name := arguments.cookies_file:
        changes["cookies"], changes["cookies_file"] = read_cookie_file(name), None
    return arguments.model_copy(update=changes)


def _refusal(argument: str, name: str, cause: str) -> BadInput:
    return BadInput(printable(f"{argument}: {name}: {cause}"), argument)


def _load(name: str, argument: str) -> bytes:
    try:
        with Path(name).expanduser().open("rb") as file:
            return file.read(limits.MAX_LIST_BYTES + 1)
    except (OSError, ValueError, RuntimeError) as error:
        raise _refusal(argument, name, getattr(error, "strerror", None) or str(error)) from None
