"""Plain text, and formats that a browser shows as such: JSON, XML, scripts."""

from w3lib.encoding import html_to_unicode

from spidersvc.content.data import decoded_json, decoded_xml
from spidersvc.content.matcher import Matcher
from spidersvc.content.media import media_type
from spidersvc.content.page import Body, PageContent
from spidersvc.content.text import tidy_plain
from spidersvc.content.urls import Resolver


def read_plain(body: Body, matcher: Matcher, resolver: Resolver) -> PageContent:
    source = html_to_unicode(body.content_type, body.data, url=body.url)[1]
    media = media_type(body.content_type) if matcher.rules.look_in != "html" else ""
    if media.endswith("json"):
        source = decoded_json(source)
    elif media.endswith("xml"):
        source = decoded_xml(source)
    text = tidy_plain(source)
    return PageContent(None, *matcher.tally(text, text.words()))
