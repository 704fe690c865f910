"""What a feed or a search description says of itself, as a feed reader or a browser shows it.

A feed's items repeat pages, and are left to those.
"""

import re

from w3lib.encoding import html_to_unicode

from spidersvc.content.body import Body
from spidersvc.content.data import decoded_xml, json_values
from spidersvc.content.extract import Extract
from spidersvc.content.matching.matcher import Matcher
from spidersvc.content.text import BLOCK_END
from spidersvc.content.urls import Resolver
from spidersvc.evidence.page import PageContent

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
            extract.add("feed", text)
    return PageContent(None, *extract.tally(matcher))
