"""What a format's reader is given."""

from typing import NamedTuple

from spidersvc.protocol.rows import Kind


class Body(NamedTuple):
    data: bytes
    content_type: str  # the header, with its parameters
    url: str
    loaded_as: Kind | None = None  # if it is a file that a page loads
