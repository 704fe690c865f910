"""A file that the browser was given for a page: a script, or an answer to one."""

from typing import NamedTuple


class Loaded(NamedTuple):
    url: str  # without its query, which may hold a token or the time
    content_type: str
    body: bytes
    method: str = "GET"
