"""How a page's links look, for judging/commands.py. Only a job with a login needs it."""

from selectolax.lexbor import LexborNode

from spidersvc.content.html.document import Document
from spidersvc.content.html.links import Resolve
from spidersvc.content.html.refresh import split_refresh

_LONG_WAIT = 30  # seconds. A page that has moved does not make its visitors wait longer.
_LONGEST = 200
_IN_HEADINGS = ":is(h1, h2, h3, h4) a, a:has(h1, h2, h3, h4)"


def _timers(document: Document, resolve: Resolve) -> dict[str, str]:
    """The looks of the URLs that the page refreshes to after a long while."""
    metas = (node for node in document.nodes["meta"] if "http-equiv" in node.attrs)
    refreshes = filter(None, (split_refresh(node.attrs.sget("content")) for node in metas))
    late = (resolve(href) for seconds, href in refreshes if href and seconds > _LONG_WAIT)
    return dict.fromkeys(filter(None, late), "on-a-timer")


def looks_of_links(document: Document, resolve: Resolve) -> dict[str, str]:
    """For each URL, those of the first link to it."""
    in_headings = {node.mem_id for node in document.root.css(_IN_HEADINGS)}
    looks: dict[str, str] = {}
    for node in document.nodes["links"]:
        if (href := node.attrs.get("href")) and (url := resolve(href)) and url not in looks:
            looks[url] = "in-heading" if node.mem_id in in_headings else _looks(node)
    return {url: words for url, words in (_timers(document, resolve) | looks).items() if words}


def _looks(link: LexborNode) -> str:
    get = link.attrs.sget
    hints = [hint for hint in (get("title"), get("aria-label")) if len(hint.split()) <= 2]
    icons = [icon.attrs.sget("class") for icon in link.css("i, svg, span:empty, button")]
    pictures = [img.attrs.sget("src").rpartition("/")[2] for img in link.css("img")]
    words = [get("class"), get("role"), *hints, *icons, *(p for p in pictures if len(p) < 20)]
    return " ".join(filter(None, words))[:_LONGEST]
