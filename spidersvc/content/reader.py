"""Reads responses under one job's criteria."""

import re
import zlib
from dataclasses import replace

from spidersvc.content.body import Body
from spidersvc.content.criteria import Criteria
from spidersvc.content.errors import Unreadable
from spidersvc.content.formats import format_of
from spidersvc.content.matching.matcher import Matcher
from spidersvc.content.pictures.counting import Sights, with_pictures
from spidersvc.content.urls import Resolver
from spidersvc.evidence.page import PageContent, PageIdentity
from spidersvc.evidence.pictures import key_of
from spidersvc.protocol.rows import Kind

_SHORT_ERROR = 500  # bytes
_JSON_ERROR = re.compile(rb'\s*\{.*"(?:errors?|message|detail)"', re.DOTALL)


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
            content = replace(content, identity=_identity_of_file(body))
        if keys := [picture.key for picture in content.to_read]:
            content.identity["findings"] = key_of(repr((content.counts, keys)).encode())
        return content

    def with_pictures(self, content: PageContent, sights: Sights) -> PageContent:
        """Raises Unreadable."""
        return with_pictures(content, sights, self.matcher)


def _identity_of_file(data: bytes) -> PageIdentity:
    """For any format but HTML. Two files are the same only if their bytes are."""
    identity = PageIdentity(digest=zlib.crc32(data) + (len(data) << 32))
    if len(data) < _SHORT_ERROR and _JSON_ERROR.match(data):
        identity["likeness"] = identity["digest"]
    elif not data or data.isspace():
        identity["empty"] = True
    return identity
