"""A feed or a search description, as a feed reader or a browser shows it.

What it says of itself is counted. Its items mostly repeat pages, so their matches are possible
passages, which are listed unless a page shows them.
"""

import re
from dataclasses import replace

from w3lib.encoding import html_to_unicode

from spidersvc.content.backstop.phrases import Phrase, Phrases
from spidersvc.content.body import Body
from spidersvc.content.data import decoded_xml, json_values
from spidersvc.content.extract import Extract
from spidersvc.content.matching.matcher import Matcher
from spidersvc.content.text import BLOCK_END
from spidersvc.content.urls import Resolver
from spidersvc.evidence.page import PageContent
from spidersvc.judging.software import HISTORY_FEEDS
from spidersvc.protocol.passages import FEED, pack, unpack

_ITEM = re.compile(r"<(item|entry)[\s>].*?(?:</\1>|\Z)", re.DOTALL)
# Addresses and ids have the site's own host in them, which is no match on a page either.
_ADDRESS = re.compile(r"\s*(?:https?|tag|urn):\S*\s*$")
_HISTORY = re.compile(HISTORY_FEEDS)


def read_feed(body: Body, matcher: Matcher, resolver: Resolver) -> PageContent:
    source = html_to_unicode(body.content_type, body.data)[1].replace(BLOCK_END, "")
    is_json = source.lstrip().startswith("{")
    own = source.partition('"items"')[0] if is_json else _ITEM.sub("", source)
    extract = Extract()
    for text in _blocks(own, is_json):
        if not text.lstrip().startswith("<"):
            extract.add(FEED, text)
    if _HISTORY.search(f"{body.url} {own}"):  # Nobody can edit what it quotes.
        things = [("feed", f"the changes in {body.url}")] * matcher.may_match(source)
        return PageContent(None, *extract.tally(matcher), unexamined=things)
    phrases = Phrases(matcher.may_match)
    for text in _blocks(source, is_json):
        held = phrases.of_markup(text) if "<" in text else [Phrase(text, is_text=True)]
        extract.held += [(FEED, phrase) for phrase in held]
    return PageContent(None, *extract.tally(matcher))


def _blocks(source: str, is_json: bool) -> list[str]:
    """Its texts and, of XML, its tags."""
    blocks = json_values(source, without=()) if is_json else decoded_xml(source).split(BLOCK_END)
    return [each for each in blocks if not _ADDRESS.match(each)]


def with_own_marked(whole: PageContent, own: PageContent) -> PageContent:
    """A feed that was read like a page, with the passages that `read_feed` gave set apart."""
    items = [each for each in unpack(own.passages) if each.possible]
    marked = {p[:2]: p._replace(occurrences=0) for p in unpack(own.passages) if not p.possible}
    passages = [
        each._replace(where=FEED) if marked.pop(each[:2], None) else each
        for each in unpack(whole.passages)
    ]
    return replace(whole, passages=pack([*passages, *marked.values(), *items]))
