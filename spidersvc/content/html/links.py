"""The links of a page."""

import re
from collections.abc import Callable
from contextlib import suppress

from ada_url import join_url
from selectolax.lexbor import LexborNode

from spidersvc.content.html.alternates import is_alternate
from spidersvc.content.html.document import Document, is_inside
from spidersvc.content.html.refresh import PROMPT_SECONDS, split_refresh
from spidersvc.content.text import BLOCK_END
from spidersvc.evidence.page import Link
from spidersvc.judging import software
from spidersvc.protocol.urls import route_of

LINK_TEXT = 100
# The attributes that can mark a link as acting. `onclick` seldom does, so its values are looked at.
_ACTING = frozenset(re.findall(r"\[([-\w]+)", software.ACTING_LINKS)) - {"onclick"}

Resolve = Callable[[str], str | None]


def base_url(document: Document, url: str) -> str:
    href = next((n.attrs.sget("href") for n in document.nodes["base"] if "href" in n.attrs), "")
    with suppress(ValueError):
        if href and not (base := join_url(url, href)).startswith(("data:", "javascript:")):
            return base
    return url


def refreshes(document: Document, url: str, resolve: Resolve) -> tuple[str | None, list[str]]:
    """The URL that the page at once redirects to, and its other refresh targets as written."""
    redirect, others, decided = None, [], False
    for node in document.nodes["meta"]:
        if node.attrs.sget("http-equiv").lower() != "refresh":
            continue
        if not (refresh := split_refresh(node.attrs.sget("content"))) or not refresh[1]:
            continue
        seconds, href = refresh
        # A refresh in <noscript> is no redirect: it usually leads to "please enable JavaScript".
        if not decided and seconds <= PROMPT_SECONDS and not is_inside(node, "noscript"):
            decided = True
            if (target := resolve(href)) and target != url.partition("#")[0]:
                redirect = target
                continue
        others.append(href)
    return redirect, others


def alternates(document: Document) -> list[str]:
    """The page in other languages and forms, and its neighbours, as written."""
    return [
        href
        for node in document.nodes["link"]
        if is_alternate(node.attrs.sget("rel"), node.attrs.sget("type"))
        and (href := node.attrs.sget("href"))
    ]


def collect(document: Document, more: list[str], resolve: Resolve) -> tuple[list[Link], list[Link]]:
    """The distinct links of a rendered document, and those that do not parse. `more` are added."""
    good: dict[str, str] = {}
    bad: dict[str, str] = {}
    for target in more:
        if url := resolve(target):
            good[url] = ""
        elif url is None:
            bad[target] = ""
    seen = set()
    for href, nodes in document.targets.items():
        # The "#" stays, as white space before it is part of the URL.
        path, mark, fragment = href.partition("#")
        key = path + mark
        is_route = fragment.startswith(("/", "!")) and (path or document.nodes["script"])
        if key in seen and not is_route:
            continue
        if url := resolve(key):
            if is_route:
                url += route_of(join_url(url, mark + fragment))
            if url not in good and not url.endswith(software.NO_LINKS):
                good[url] = _text(nodes[0])
        elif url is None:
            bad.setdefault(href, _text(nodes[0]))
            continue
        if not is_route:
            seen.add(key)
    return list(good.items()), list(bad.items())


def marked_actions(document: Document, url: str, resolve: Resolve) -> list[str]:
    """URLs that the page links to only in a way that changes something.

    Rails shows and deletes a record at one URL, so a plain link beside the marked one wins.
    """
    may_be_marked = any(node.tag == "a" for node in document.having(*_ACTING)) or any(
        "confirm(" in code for code in document.values_of("onclick")
    )
    acting_links = document.root.css(software.ACTING_LINKS) if may_be_marked else ()
    if not (marked := {node.mem_id for node in acting_links}):
        return []
    acting: set[str] = set()
    plain = {url}
    for href, nodes in document.targets.items():
        if href and (target := resolve(href)):
            for node in nodes:
                acts = node.mem_id in marked and not target.endswith(software.DOCUMENTS)
                (acting if acts else plain).add(target)
    return sorted(acting - plain)


def _text(node: LexborNode) -> str:
    words = node.text().replace(BLOCK_END, " ").split(None, LINK_TEXT)
    if not words:
        labelled = node.css_first("[alt], [aria-label], [title]")
        names = labelled.attributes if labelled else {}
        words = (names.get("alt") or names.get("aria-label") or names.get("title") or "").split()
    return " ".join(words)[:LINK_TEXT]
