"""Reads responses under one job's criteria."""

from dataclasses import replace

from spidersvc.content.body import Body
from spidersvc.content.criteria import Criteria
from spidersvc.content.errors import Unreadable
from spidersvc.content.formats import format_of
from spidersvc.content.html.identity import identity_of_file
from spidersvc.content.matching.matcher import Matcher
from spidersvc.content.urls import Resolver
from spidersvc.evidence.page import PageContent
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
        return content if content.identity else replace(content, identity=identity_of_file(body))
