"""Reads responses under one job's criteria."""

from dataclasses import replace

from spidersvc.content.body import Body
from spidersvc.content.criteria import Criteria
from spidersvc.content.errors import Unreadable
from spidersvc.content.formats import format_of
from spidersvc.content.html.identity import identity_of_file
from spidersvc.content.matching.matcher import Matcher
from spidersvc.content.pictures.counting import Sights, with_pictures
from spidersvc.content.urls import Resolver
from spidersvc.evidence.page import PageContent
from spidersvc.evidence.pictures import key_of
from spidersvc.protocol.rows import Kind


class Reader:
    """Make one for a job: it holds the compiled keywords and the links resolved so far."""

    def __init__(self, criteria: Criteria) -> None:
        self.criteria = criteria
        self.matcher = Matcher(criteria)
        self._resolver = Resolver()

    def read(
        self, body: bytes, content_type: str, url: str, loaded_as: Kind | None = None
    ) -> PageContent:
        """Raises Unreadable."""
        if not (found := format_of(content_type, body, loaded_as)):
            raise Unreadable("The content is not text.")
        content = found.read(Body(body, content_type, url, loaded_as), self.matcher, self._resolver)
        if not content.identity:
            content = replace(content, identity=identity_of_file(body))
        if keys := [picture.key for picture in content.to_read]:
            content.identity["findings"] = key_of(repr((content.counts, keys)).encode())
        return content

    def with_pictures(self, content: PageContent, sights: Sights) -> PageContent:
        """Raises Unreadable."""
        return with_pictures(content, sights, self.matcher)
