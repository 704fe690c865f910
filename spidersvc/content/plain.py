"""Plain text, and formats that a browser shows as such: JSON, XML, scripts."""

from w3lib.encoding import html_to_unicode

from spidersvc.content.matcher import Matcher
from spidersvc.content.page import Body, PageContent
from spidersvc.content.text import tidy_plain
from spidersvc.content.urls import Resolver


def read_plain(body: Body, matcher: Matcher, resolver: Resolver) -> PageContent:
    text = tidy_plain(html_to_unicode(body.content_type, body.data, url=body.url)[1])
    return PageContent(None, *matcher.tally(text, text.words()))
