"""What a format's reader is given."""

from typing import NamedTuple


class Body(NamedTuple):
    data: bytes
    content_type: str  # the header, with its parameters
    url: str
