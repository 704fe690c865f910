"""Reads what a page says about itself."""

from spidersvc.content.document import Document
from spidersvc.content.links import Resolve, marked_actions
from spidersvc.content.text import Text
from spidersvc.protocol.identity import PageIdentity


def identity_of(document: Document, text: Text, url: str, resolve: Resolve) -> PageIdentity:
    """For a rendered document, whose whole text is `text`."""
    identity = PageIdentity()
    for node in document.nodes["meta"]:
        is_for_us = node.attrs.sget("name").lower() == "robots"
        if is_for_us and "noindex" in node.attrs.sget("content").lower():
            identity["noindex"] = True
    head = document.root.css_first("head")
    link = head and head.css_first("link[rel~=canonical i]")
    if link and (canonical := resolve(link.attrs.sget("href"))):
        identity["canonical"] = canonical
    if actions := marked_actions(document, url, resolve):
        identity["actions"] = actions
    return identity
