"""What a feed or a search description says of itself, as a feed reader or a browser shows it.

A feed's items repeat pages, and are left to those.
"""

import re
from dataclasses import replace

from w3lib.encoding import html_to_unicode

from spidersvc.content.body import Body
from spidersvc.content.data import decoded_xml, json_values
from spidersvc.content.extract import Extract
from spidersvc.content.matching.matcher import Matcher
from spidersvc.content.media import media_type
from spidersvc.content.text import BLOCK_END
from spidersvc.content.urls import Resolver
from spidersvc.evidence.page import PageContent
from spidersvc.judging.software import FEED_TYPES
from spidersvc.protocol.passages import FEED, pack, unpack

_ROOT = re.compile(rb"<(?:rss|feed|rdf:RDF)[\s>]")
_ITEM = re.compile(r"<(item|entry)[\s>].*?(?:</\1>|\Z)", re.DOTALL)
# Addresses and ids have the site's own host in them, which is no match on a page either.
_NO_TEXT = re.compile(r"\s*(?:<|(?:https?|tag|urn):\S*\s*$)")


def read_feed(body: Body, matcher: Matcher, resolver: Resolver) -> PageContent:
    source = html_to_unicode(body.content_type, body.data)[1].replace(BLOCK_END, "")
    if source.lstrip().startswith("{"):
        texts = json_values(source.partition('"items"')[0], without=())
    else:
        texts = decoded_xml(_ITEM.sub("", source)).split(BLOCK_END)
    extract = Extract()
    for text in texts:
        if not _NO_TEXT.match(text):
            extract.add(FEED, text)
    return PageContent(None, *extract.tally(matcher))


def is_feed(content_type: str, body: bytes) -> bool:
    label = media_type(content_type)
    return label in FEED_TYPES or (label.endswith("/xml") and bool(_ROOT.search(body, 0, 1024)))


def with_own_marked(whole: PageContent, own: PageContent) -> PageContent:
    """A feed that was read like a page, with the passages that `read_feed` gave set apart."""
    marked = {each[:2]: each._replace(occurrences=0) for each in unpack(own.passages)}
    passages = [
        each._replace(where=FEED) if marked.pop(each[:2], None) else each
        for each in unpack(whole.passages)
    ]
    return replace(whole, passages=pack([*passages, *marked.values()]))
