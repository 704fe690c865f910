"""Reads responses under one job's rules."""

from w3lib.encoding import html_to_unicode

from spidersvc.content.errors import Unreadable
from spidersvc.content.html import HtmlPage
from spidersvc.content.kinds import kind_of, media_type
from spidersvc.content.matcher import Matcher
from spidersvc.content.page import FinishedPage, Page, Tally
from spidersvc.content.rules import Rules
from spidersvc.content.text import tidy_plain
from spidersvc.content.urls import Resolver

__all__ = ["Page", "Reader", "Tally"]


class Reader:
    """Make one for a job: it holds the compiled keywords and the links resolved so far."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._matcher = Matcher(rules)
        self._resolver = Resolver()

    def parse(self, body: bytes, content_type: str, url: str) -> Page:
        """Parse a body, or raise Unreadable."""
        kind = kind_of(content_type, body[:1024])
        if kind is None:
            raise Unreadable("The content is not text.")
        if kind == "pdf":
            from spidersvc.content.pdf import read_pdf

            return read_pdf(body, self.rules, self._matcher)
        charset, source = html_to_unicode(content_type, body, url=url)
        if kind == "text":
            text = tidy_plain(source)
            return FinishedPage(None, self._matcher.tally(text, text.words()))
        xml = media_type(content_type).endswith("xml")
        page = HtmlPage(source, xml, url, charset, self.rules, self._matcher, self._resolver)
        # A pattern may run out of time, and only this method raises Unreadable.
        return page.finished() if self.rules.match == "regex" else page
