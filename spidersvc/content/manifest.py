"""A web app's manifest: the names that a phone shows for the site, and its icons."""

import json
from collections.abc import Iterator
from typing import Any

from spidersvc.content.backstop.phrases import Phrase
from spidersvc.content.body import Body
from spidersvc.content.errors import Unreadable
from spidersvc.content.extract import Extract
from spidersvc.content.matching.matcher import Matcher
from spidersvc.content.urls import Resolver, file_name, name_of
from spidersvc.evidence.page import PageContent

_SHOWN = ("name", "short_name", "description", "label", "value", "categories")


def read_manifest(body: Body, matcher: Matcher, resolver: Resolver) -> PageContent:
    try:
        manifest = json.loads(body.data.strip() or b"{}")
    except ValueError:
        raise Unreadable("The manifest is not valid JSON.") from None
    extract, things, resolve = Extract(), [], resolver.against(body.url, "utf-8")
    for key, text in _strings("", manifest):
        if key.removesuffix("_localized") in _SHOWN:
            extract.add("manifest", text)
        elif key == "src":
            things.append(("picture", name := name_of(text, resolve)))
            extract.label("image file name", file_name(name))
        else:
            extract.held.append(("manifest", Phrase(text)))
    return PageContent(None, *extract.tally(matcher), unexamined=things)


def _strings(key: str, value: Any) -> Iterator[tuple[str, str]]:
    """Each with its key. A translation goes by the key above its language."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, list):
        for each in value:
            yield from _strings(key, each)
    elif isinstance(value, dict):
        for name, each in value.items():
            yield from _strings(key if key.endswith("_localized") else name, each)
