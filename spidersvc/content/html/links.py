"""The links of a page."""

import re
from collections.abc import Callable

from ada_url import join_url
from selectolax.lexbor import LexborNode

from spidersvc.content.html.document import A_TAG, Document, embedded_document, is_inside
from spidersvc.content.html.refresh import split_refresh
from spidersvc.content.text import BLOCK_END
from spidersvc.evidence.page import Link
from spidersvc.judging import software
from spidersvc.protocol.urls import route_of

LINK_TEXT = 100
PROMPT_SECONDS = 1
_OTHER_PAGES = ("alternate", "amphtml", "next", "prev", "previous")
# Feeds and JSON repeat a page for programs.
_FOR_PEOPLE = re.compile(r"html|pdf|word|document|rtf|text/plain")

Resolve = Callable[[str], str | None]


def base_url(document: Document, url: str) -> str:
    href = next((n.attrs.sget("href") for n in document.nodes["base"] if "href" in n.attrs), "")
    for candidate in (href, ""):
        try:
            base = join_url(url, candidate)
        except ValueError:
            continue
        if not base.startswith(("data:", "javascript:")):
            return base
    return url


def target_of(node: LexborNode) -> str | None:
    """Where a link, a frame or an embedded document leads, as written."""
    if node.tag in ("embed", "object"):
        return embedded_document(node)
    attributes = node.attributes
    if node.tag in ("frame", "iframe"):
        # A script that loads frames late keeps their address in an attribute of its own.
        source = next(filter(None, map(attributes.get, ("data-src", "data-lazy-src", "src"))), "")
        return None if "srcdoc" in attributes else source.strip() or None
    for name in ("href", "xlink:href"):
        if name in attributes:
            return attributes[name] or ""
    return None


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


def is_alternate(rel: str, label: str) -> bool:
    """Whether a link element or header leads to a page or document, by its `rel` and `type`."""
    relations = set(rel.lower().split())
    is_data = label and not _FOR_PEOPLE.search(label.lower())
    return not (relations.isdisjoint(_OTHER_PAGES) or "stylesheet" in relations or is_data)


def alternates(document: Document) -> list[str]:
    """The page in other languages and forms, and its neighbours, as written."""
    found = (node.attrs.sget for node in document.nodes["link"])
    return [get("href") for get in found if get("href") and is_alternate(get("rel"), get("type"))]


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
    for node in document.nodes["links"]:
        href = node.attrs.get("href")
        if (href is None or node.tag_id != A_TAG) and (href := target_of(node)) is None:
            continue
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
                good[url] = _text(node)
        elif url is None:
            bad.setdefault(href, _text(node))
            continue
        if not is_route:
            seen.add(key)
    return list(good.items()), list(bad.items())


def marked_actions(document: Document, url: str, resolve: Resolve) -> list[str]:
    """URLs that the page links to only in a way that changes something.

    Rails shows and deletes a record at one URL, so a plain link beside the marked one wins.
    """
    attributes = set[str]().union(*(node.attrs for node in document.nodes["links"]))
    if not any(f"[{name}" in software.ACTING_LINKS for name in attributes):
        return []
    marked = {node.mem_id for node in document.root.css(software.ACTING_LINKS)}
    acting: set[str] = set()
    plain = {url}
    for node in document.nodes["links"]:
        if (href := target_of(node)) and (target := resolve(href)):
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
