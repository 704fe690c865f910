"""The possible passages in phrases, and in a file that a page has loaded."""

import re
from collections import defaultdict
from collections.abc import Iterable

from w3lib.encoding import html_to_unicode

from spidersvc.content.backstop.phrases import Phrase, Phrases
from spidersvc.content.backstop.prose import reads_like_prose
from spidersvc.content.body import Body
from spidersvc.content.matching.matcher import Matcher
from spidersvc.content.matching.passages import Layout, Place, passages_of
from spidersvc.content.media import media_type
from spidersvc.content.text import BLOCK_END, tidy
from spidersvc.content.urls import Resolver
from spidersvc.evidence.page import PageContent
from spidersvc.protocol.passages import PagePassage, pack

_CODE = re.compile(r"script|json|x-component")  # in a media type


def possible_in(phrases: Iterable[tuple[str, Phrase]], matcher: Matcher) -> list[PagePassage]:
    """Each phrase comes with its `where`."""
    groups: dict[tuple[str, bool], dict[str, None]] = defaultdict(dict)
    for where, (text, is_text) in phrases:
        groups[where, is_text][text] = None
    found: dict[tuple[str, str], PagePassage] = {}
    for (where, is_text), texts in groups.items():
        tidied = tidy(BLOCK_END.join(texts))
        matches = {
            keyword: [span for span in spans if is_text or reads_like_prose(tidied.shown, *span)]
            for keyword, spans in matcher.spans_in(tidied).items()
        }
        for fields in passages_of(tidied.shown, matches, Layout([0], [Place(where)])):
            found.setdefault(fields[:2], PagePassage(*fields, possible=True))
    return list(found.values())


def read_loaded(body: Body, matcher: Matcher, resolver: Resolver) -> PageContent:
    """A script, or an answer to one. It has only possible passages."""
    source = html_to_unicode(body.content_type, body.data)[1].replace(BLOCK_END, "")
    if not matcher.may_match(source):
        return PageContent()
    phrases, media = Phrases(matcher.may_match), media_type(body.content_type)
    if media == "text/css":
        where, found = "CSS content", phrases.of_style(source)
    elif _CODE.search(media):
        where, found = "script" if "script" in media else "data", phrases.of_code(source)
    else:
        where, found = "data", phrases.of_any(source)
    return PageContent(passages=pack(possible_in(((where, each) for each in found), matcher)))
