"""Subtitles in WebVTT or SubRip."""

import re
from html import unescape

from w3lib.encoding import html_to_unicode

from spidersvc.content.body import Body
from spidersvc.content.extract import Extract
from spidersvc.content.matching.matcher import Matcher
from spidersvc.content.plain import read_plain
from spidersvc.content.text import tidy_plain
from spidersvc.content.urls import Resolver
from spidersvc.evidence.page import PageContent

# The line with its times, and the lines up to an empty one or the next times.
_CUE = re.compile(r"^[ \t]*((?:\d+:)?\d+:\d+)[.,]\d+\s*-->.*((?:\n(?!.*-->).+)*)", re.MULTILINE)
_SPEAKER = re.compile(r"<v[^\s<>]*+\s([^<>]*+)>")
_TAG = re.compile(r"<[^<>]*+>")


def read_subtitles(body: Body, matcher: Matcher, resolver: Resolver) -> PageContent:
    source = "\n".join(html_to_unicode(body.content_type, body.data)[1].splitlines())
    if not (cues := _CUE.findall(source)):  # Another format, such as TTML.
        return read_plain(body, matcher, resolver)
    extract = Extract()
    for speaker in dict.fromkeys(_SPEAKER.findall(source)):
        extract.label("subtitles, speaker", unescape(speaker))
    # A sentence, or a name, may run from one cue into the next.
    running = [(f"subtitles at {at}", tidy_plain(unescape(_TAG.sub("", cue)))) for at, cue in cues]
    return PageContent(None, *extract.tally(matcher, running))
